"""Which peaks are talkers, and the posterior over how many people are talking.

Each peak is absent, clutter or a talker. The mixture's evidence weighs absent against the other
two. Echoes and aliases are real peaks too, so their support decides between those.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from srpnmf_ros.acoustics.spectra import Floats
from srpnmf_ros.engine.frontend.votes import LEAN
from srpnmf_ros.engine.tracking.evidence import NestedEvidence, laplace_evidence
from srpnmf_ros.engine.tracking.mixture import PEAKS, Mixture
from srpnmf_ros.engine.tracking.support import Support

PRESENCE_LOG_ODDS = 5.0  # prior; a room's echoes leave few directions without some peak
CERTAIN = 0.9999  # so that more sure peaks than `max_sources` still leave a posterior
TYPICAL_ERROR = 2 / 360  # turns
MOUNTING_ERROR = 0.8 / 360  # turns; how well anyone knows which way an array points
UNLIKELY = 3e-3


class Peak(NamedTuple):
    probability: float  # that it is a talker
    serial: int
    bearing: float  # turns
    height: float  # the sine of the elevation
    stddev: float  # turns
    active: bool
    sound: float = 0.0  # the chance that it is a real source, but not speech


def read_talker(outputs: Floats, evidence: Floats, places: Floats) -> tuple[Floats, ...]:
    """Each peak's chance of being a talker, its spread, and its height and shift less echoes.

    `places` holds the mean height and side of its votes.
    """
    belief = CERTAIN * expit(evidence + PRESENCE_LOG_ODDS) * expit(outputs[0])
    stddev = np.hypot(TYPICAL_ERROR * np.exp(np.minimum(outputs[1], 3)), MOUNTING_ERROR)
    raised, pulled = places * outputs[3:]
    return belief, stddev, places[0] + raised, LEAN * pulled


class Counter:
    def __init__(self, mixture: Mixture, talker: Callable[[Floats], Floats]) -> None:
        self._mixture, self._talker = mixture, talker
        self._support, self._nested = Support(mixture), NestedEvidence(mixture)
        self.places = np.zeros((2, PEAKS), np.float32)

    def weigh(self, method: str) -> list[Peak]:
        """The peaks that may be talkers, the most probable first."""
        mixture = self._mixture
        fit = mixture.refit()
        if fit is None:
            return []
        evidence = laplace_evidence(mixture, fit)
        if method == "nested":
            evidence = self._nested.refine(fit, evidence)
        outputs = self._talker(self._support.cues(fit, evidence))
        self.places = fit.means[:2]
        belief, stddev, heights, shifts = read_talker(outputs, evidence, self.places)
        bearings = mixture.centres + shifts
        columns = belief * (mixture.masses > 0), bearings, heights, stddev, outputs[2]
        rows = zip(mixture.serials, np.array(columns).T.tolist(), strict=True)
        peaks = [
            Peak(probability, serial, bearing, height, spread, active > 0)
            for serial, (probability, bearing, height, spread, active) in rows
            if probability > UNLIKELY
        ]
        return sorted(peaks, reverse=True)


def count_posterior(peaks: list[Peak], most: int) -> list[float]:
    """P(0), P(1), … P(`most`): a count's evidence sums over which peaks are its talkers."""
    posterior = [1.0] + [0.0] * most
    for seen, peak in enumerate(peaks, start=1):
        for count in range(min(seen, most), 0, -1):
            posterior[count] += peak.probability * (posterior[count - 1] - posterior[count])
        posterior[0] *= 1 - peak.probability
    total = sum(posterior)
    return [probability / total for probability in posterior]
