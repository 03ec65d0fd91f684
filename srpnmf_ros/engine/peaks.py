"""What supports each peak of the mixture: how much, when, and what kind of votes."""

from dataclasses import dataclass

import numpy as np

from srpnmf_ros.engine.mixture import PEAKS, Fit, Mixture, around
from srpnmf_ros.engine.spectra import Floats
from srpnmf_ros.engine.votes import CUES, HEIGHT

MEMORY_TIME = 4.0  # s over which a peak's past still speaks for it
SPANS = (0.12, 0.35, 1.0, 1e3)  # s: now, this syllable, this phrase, the window
NEIGHBOURHOODS = np.array([10, 30], np.float32)[:, None, None] / 360  # turns


@dataclass(frozen=True)
class Support:
    cues: Floats  # [cue, peak]
    heights: Floats  # [peak]: the sine of the elevation


class Witness:
    """Sums up each peak's support, and remembers it for longer than the window does."""

    def __init__(self, mixture: Mixture) -> None:
        self._mixture, period = mixture, mixture.period
        self._keep = np.exp(-period / MEMORY_TIME)
        kernels = np.exp(-mixture.ages / np.array(SPANS)[:, None])
        self._kernels = (kernels / kernels.sum(axis=1, keepdims=True)).astype(np.float32)
        self._per_period = 0.1 / period
        self._memory = np.zeros((6, PEAKS), np.float32)
        self._serials = list(mixture.serials)
        self._others = 1 - np.eye(PEAKS, dtype=np.float32)
        self._heard = 0.0

    def support(self, fit: Fit, evidence: Floats) -> Support:
        mixture = self._mixture
        for peak, serial in enumerate(mixture.serials):
            if serial != self._serials[peak]:
                self._serials[peak], self._memory[:, peak] = serial, 0

        masses = fit.masses.T * self._per_period  # [period, peak]
        totals = mixture.weights.sum(axis=1, keepdims=True) * self._per_period
        shares = masses / (totals + 0.3)
        claims = fit.claims.reshape(PEAKS, -1)
        mass = mixture.masses + 1e-3
        sums = mixture.cues.reshape(CUES + 2, -1) @ claims.T
        means = sums / mass
        apart = np.abs(around(mixture.centres[:, None] - mixture.centres))

        amounts = np.empty((28, PEAKS), np.float32)
        amounts[0:4] = self._kernels @ masses
        amounts[4:8] = self._kernels @ shares
        amounts[8] = np.square(self._kernels[3] @ np.sqrt(masses))
        amounts[9] = self._kernels[3] @ (masses * shares)
        amounts[10] = shares.max(axis=0)
        amounts[11] = masses.max(axis=0)
        amounts[12:14] = (np.exp(apart / -NEIGHBOURHOODS) * self._others) @ amounts[3]
        amounts[14:18] = self._kernels @ totals
        amounts[18] = amounts[3].max()
        amounts[19] = np.maximum(evidence, 0) / len(masses) * self._per_period
        amounts[20] = np.einsum("kn,kn->k", claims, fit.misfits.reshape(PEAKS, -1)) / mass
        amounts[21] = np.abs(mixture.rates)
        self._memory *= self._keep
        self._memory[:5] += (1 - self._keep) * amounts[[1, 5, 9, 15, 19]]
        self._memory[5] += 1 - self._keep
        amounts[22:] = self._memory

        self._heard = min(1.0, self._heard + 1 / len(masses))
        overall = sums[:CONTEXT].sum(axis=1, keepdims=True) / mass.sum()
        filled = np.full((1, PEAKS), self._heard, np.float32)
        cues = np.concatenate([np.log(amounts + 3e-3), means, means[:CONTEXT] - overall, filled])
        return Support(cues, means[HEIGHT + 2])


CONTEXT = 17
