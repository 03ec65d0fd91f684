"""Which peaks are talkers, and the posterior over how many people are talking.

Each peak is absent, clutter (an echo or an alias), another sound, or a talker. Bayes' rule weighs
those four from three factors:

    prior          how often such a peak is each kind
    evidence       the mixture's Bayes factor for a peak there against none, from the directions
    learned ratio  how much likelier its support is for a sound or a talker than for clutter
"""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from srpnmf_ros.acoustics.spectra import Floats
from srpnmf_ros.engine.frontend.votes import LEAN
from srpnmf_ros.engine.network import Recurrent
from srpnmf_ros.engine.tracking.evidence import NestedEvidence, laplace_evidence
from srpnmf_ros.engine.tracking.mixture import BESIDE, PEAKS, STROLL, Fit, Mixture
from srpnmf_ros.engine.tracking.prior import Prior
from srpnmf_ros.engine.tracking.support import Support
from srpnmf_ros.engine.tracking.window import TRAITS

if TYPE_CHECKING:
    from srpnmf_ros.engine.model import Model

DECISIVE = 30.0  # in log odds; more changes nothing, and could overflow
CERTAIN = 0.9999  # so that more sure peaks than `max_sources` still leave a posterior
TYPICAL_ERROR = 2 / 360  # turns
VAGUEST = 3.0  # the log of the most by which an error exceeds that
MOUNTING_ERROR = 0.8 / 360  # turns; how well anyone knows which way an array points
UNLIKELY = 0.025  # a peak that is less likely to be a source is left out
NEWS = 8.0  # weight of votes a second; less is only the trickle of strays


class Peak(NamedTuple):
    probability: float  # that it is a talker
    serial: int
    bearing: float  # turns
    height: float  # the sine of the elevation
    stddev: float  # turns
    active: bool
    sound: float = 0.0  # the chance that it is a real source, but not speech
    heard: bool = False  # it won votes in the latest period
    moving: bool = False


class Verdict(NamedTuple):
    """The peak network's outputs, each [peak]."""

    sound: Floats  # the log likelihood ratio against clutter
    talker: Floats
    active: Floats  # log odds
    spread: Floats  # the log of the error over the typical one
    raised: Floats  # how much of its height to add, for what echoes did to it
    pulled: Floats  # the same for the pull toward broadside
    drifted: Floats  # how much of its walk since its votes to take back


class Reading(NamedTuple):
    """What a verdict corrects, each [peak]."""

    height: Floats
    side: Floats
    walk: Floats  # turns

    @classmethod
    def of(cls, fit: Fit) -> Reading:
        return cls(fit.traits[TRAITS.index("height")], fit.traits[TRAITS.index("side")], fit.walks)

    def corrected(self, verdict: Verdict) -> tuple[Floats, Floats]:
        """The height, and the shift of bearing. Training calls this on tensors too."""
        shift = LEAN * self.side * verdict.pulled - self.walk * verdict.drifted
        return self.height * (1 + verdict.raised), shift


class Counter:
    def __init__(self, mixture: Mixture, model: Model) -> None:
        self._mixture, self._network = mixture, Recurrent(model.peaks, PEAKS)
        self._prior = Prior(model.prior)
        self._support, self._nested = Support(mixture), NestedEvidence(mixture)
        self._judged = 0.0  # s
        self._walked = np.zeros(PEAKS, np.float32)  # turns, while heard and without a stop

    def weigh(self, method: str) -> list[Peak]:
        """The peaks that may be talkers or other sounds, the likeliest talker first."""
        mixture = self._mixture
        elapsed, self._judged = mixture.now - self._judged, mixture.now
        fit = mixture.refit()
        if fit is None:
            return []
        evidence = laplace_evidence(mixture, fit)
        if method == "nested":
            evidence = self._nested.refine(fit, evidence)
        verdict = Verdict(*self._network(self._support.cues(fit), fit.same))
        posterior = self._posterior(fit, evidence, verdict)
        _, _, sound, talker = posterior * (CERTAIN * (mixture.masses > 0))
        self._prior.remember(sound, talker, elapsed)

        active, moving = verdict.active > 0, abs(mixture.rates) > STROLL
        self._walked = (self._walked + mixture.rates * active * elapsed) * (fit.same & moving)
        # A still talker's peak may drift off in a pause, but one who has walked goes on.
        drifts = fit.walks * (abs(self._walked) <= BESIDE)
        heights, shifts = Reading.of(fit)._replace(walk=drifts).corrected(verdict)
        stddev = np.hypot(
            TYPICAL_ERROR * np.exp(np.minimum(verdict.spread, VAGUEST)), MOUNTING_ERROR
        )
        heard = fit.masses[:, 0] > NEWS * mixture.period
        fields = mixture.centres + shifts, heights, stddev, active, sound, heard, moving
        peaks = map(Peak, talker.tolist(), mixture.serials, *(each.tolist() for each in fields))
        return sorted(
            (each for each in peaks if each.probability + each.sound > UNLIKELY), reverse=True
        )

    def _posterior(self, fit: Fit, evidence: Floats, verdict: Verdict) -> Floats:
        """[kind, peak], from each kind's likelihood over that of clutter."""
        ratios = np.array([-evidence, 0 * evidence, verdict.sound, verdict.talker])
        odds = self._prior.odds(fit, self._mixture.masses) * np.exp(np.minimum(ratios, DECISIVE))
        return odds / odds.sum(axis=0)


def count_posterior(peaks: list[Peak], most: int) -> list[float]:
    """P(0), P(1), … P(`most`): a count's evidence sums over which peaks are its talkers."""
    posterior = [1.0] + [0.0] * most
    for seen, peak in enumerate(peaks, start=1):
        for count in range(min(seen, most), 0, -1):
            posterior[count] += peak.probability * (posterior[count - 1] - posterior[count])
        posterior[0] *= 1 - peak.probability
    total = sum(posterior)
    return [probability / total for probability in posterior]
