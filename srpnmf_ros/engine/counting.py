"""The posterior over how many people are talking."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from srpnmf_ros.engine.mixture import PEAKS, Fit, Mixture
from srpnmf_ros.engine.network import logistic
from srpnmf_ros.engine.peaks import Witness
from srpnmf_ros.engine.spectra import Floats

TYPICAL_MASS = 20.0  # the mean of the exponential prior on a peak's mass
ACTIVE_TIME = 0.3  # s
ACTIVE_MASS = 0.5


class Peak(NamedTuple):
    probability: float  # that it is a talker
    serial: int
    bearing: float  # turns
    height: float  # the sine of the elevation
    stddev: float  # radians
    active: bool


class Counter:
    def __init__(self, mixture: Mixture, talker: Callable[[Floats], Floats]) -> None:
        self._mixture, self._talker, self._witness = mixture, talker, Witness(mixture)
        self._recent = math.ceil(ACTIVE_TIME / mixture.period - 1e-9)

    def weigh(self, method: str) -> list[Peak]:
        """The peaks that may be talkers, the most probable first."""
        mixture = self._mixture
        fit = mixture.refit()
        evidence = laplace_evidence(mixture, fit)
        support = self._witness.support(fit, evidence)
        log_odds, log_stddev = self._talker(support.cues)
        columns = (
            (logistic(log_odds) * (mixture.masses > 0.02) * 0.9999).tolist(),
            mixture.serials,
            mixture.centres.tolist(),
            support.heights.tolist(),
            (np.exp(np.minimum(log_stddev, 3.5)) * math.radians(2)).tolist(),
            (fit.masses[:, : self._recent].sum(axis=1) > ACTIVE_MASS).tolist(),
        )
        return sorted(
            (Peak(*row) for row in zip(*columns, strict=True) if row[0] > 1e-3), reverse=True
        )


def laplace_evidence(mixture: Mixture, fit: Fit) -> Floats:
    """Each peak's log Bayes factor, against the mixture without it."""
    without = np.maximum(1 - fit.intensities / fit.total, 1e-6).reshape(PEAKS, -1)
    gain = -(np.log(without) @ mixture.weights.ravel()) - mixture.masses
    precision = fit.claims.reshape(PEAKS, -1) @ (1 / np.square(mixture.widths)).ravel()
    spreads = (mixture.masses + 0.5) / (precision + 2 * np.pi)
    occam = np.log(2 * np.pi / TYPICAL_MASS * np.sqrt(spreads)) - mixture.masses / TYPICAL_MASS
    return gain + occam


def count_posterior(beliefs: list[float], most: int) -> list[float]:
    """P(0), P(1), … P(`most`): a count's evidence sums over which peaks are its talkers."""
    posterior = [1.0] + [0.0] * most
    for belief in beliefs:
        for count in range(most, 0, -1):
            posterior[count] += belief * (posterior[count - 1] - posterior[count])
        posterior[0] *= 1 - belief
    total = sum(posterior)
    return [probability / total for probability in posterior]
