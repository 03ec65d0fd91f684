"""What supports each peak of the mixture: how much, when, and what kind of votes."""

import math

import numpy as np

from srpnmf_ros.acoustics.spectra import Floats
from srpnmf_ros.engine.tracking.mixture import PEAKS, Fit, Mixture, laplacians

MEMORY_TIME = 3.0  # s over which a peak's past still speaks for it
SPANS = (0.12, 0.35, 1.0, math.inf)  # s: now, this syllable, this phrase, the window
# Turns from a talker at which its clutter lies, and how widely: shoulders, skirts, the far wall.
CLUTTER = np.array([[0, 0, 180], [10, 30, 15]], np.float32)[:, :, None, None] / 360


class Support:
    """Sums up each peak's support as cues, and remembers it for longer than the window does."""

    def __init__(self, mixture: Mixture) -> None:
        self._mixture = mixture
        self._forgetting = 1 - math.exp(-mixture.period / MEMORY_TIME)
        spans = np.exp(-mixture.ages / np.array(SPANS, np.float32)[:, None])
        self._spans = spans / spans.sum(axis=1, keepdims=True)
        self._memory = np.zeros((6, PEAKS), np.float32)
        self._serials = list(mixture.serials)

    def cues(self, fit: Fit, evidence: Floats) -> Floats:
        """[cue, peak]; the last is the evidence, where it is in doubt."""
        mixture = self._mixture
        periods = len(mixture.ages)
        for peak, serial in enumerate(mixture.serials):
            if serial != self._serials[peak]:
                self._serials[peak], self._memory[:, peak] = serial, 0

        # A talker has the floor at times. An echo's share of the votes stays small.
        series = np.empty((5, periods, PEAKS), np.float32)
        masses, shares, roots, held, totals = series
        np.multiply(fit.masses.T, 0.1 / mixture.period, out=masses)
        np.multiply(fit.totals[:, None], 0.1 / mixture.period, out=totals)
        np.divide(masses, totals + 0.3, out=shares)
        np.sqrt(masses, out=roots)
        np.multiply(masses, shares, out=held)
        recent = self._spans @ series  # [series, span, peak]
        mass = recent[0, -1]

        amounts = np.empty((34, PEAKS), np.float32)
        amounts[:20] = recent.swapaxes(0, 1).reshape(-1, PEAKS)
        amounts[20:22] = series[:2].max(axis=1)
        amounts[22:25] = laplacians(fit.apart - CLUTTER[0], CLUTTER[1]) @ mass
        amounts[25], amounts[26] = max(mass.tolist()), np.abs(mixture.rates)
        amounts[27] = np.maximum(evidence, 0) * (0.1 / mixture.period / periods)
        self._memory *= 1 - self._forgetting
        self._memory[:5] += self._forgetting * amounts[5:10]  # the series over a syllable
        self._memory[5] += self._forgetting  # its age
        amounts[28:] = self._memory
        traits = fit.means[2:]
        overall = traits.dot(mass)[:, None] / (sum(mass.tolist()) + 1e-6)
        doubt = np.minimum(evidence, 10)[None]
        return np.concatenate([np.log(amounts + 3e-3), traits, traits - overall, doubt])
