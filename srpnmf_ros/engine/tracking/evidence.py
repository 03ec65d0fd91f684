"""How strongly the votes call for each peak: its log Bayes factor against the mixture without it.

Votes are a weighted Poisson sample of the mixture. A peak's mass has an exponential prior, its
centre is anywhere on the circle, and the other peaks stay as they were fitted.
"""

from collections.abc import Iterator
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from srpnmf_ros.acoustics.spectra import Floats
from srpnmf_ros.engine.tracking.mixture import PEAKS, SAME_PEAK, Fit, Mixture, around, laplacians
from srpnmf_ros.engine.tracking.nested import nested_rounds

TYPICAL_MASS = 20.0  # the prior's mean
NESTED_INTERVAL = 1.0  # s of samples, at least, between the starts of two runs
NESTED_ROUNDS = 12  # in one estimate: a few milliseconds, so that the audio never waits
LIVE_POINTS = 64


def laplace_evidence(mixture: Mixture, fit: Fit) -> Floats:
    """By Laplace's method: the gain in likelihood, less the share of the prior that is left."""
    variances = (mixture.masses + 0.5) / (fit.precisions + 2 * np.pi)
    occam = 0.5 * np.log(variances * (2 * np.pi / TYPICAL_MASS) ** 2)
    return fit.gains + occam - mixture.masses * (1 + 1 / TYPICAL_MASS)


class NestedEvidence:
    """The same integral by nested sampling, spread over the estimates that follow a run's start.

    The window has moved on when a result is ready, so it stands as a correction to Laplace's.
    """

    def __init__(self, mixture: Mixture) -> None:
        self._mixture = mixture
        self._corrections: dict[int, float] = {}  # by the peak's serial
        self._run: Iterator[bool] = iter(())
        self._due = 0.0  # s

    def refine(self, fit: Fit, evidence: Floats) -> Floats:
        if not any(list(islice(self._run, NESTED_ROUNDS))) and self._mixture.now >= self._due:
            self._due = self._mixture.now + NESTED_INTERVAL
            self._run = self._start(fit, evidence)
        serials = self._mixture.serials
        self._corrections = {each: self._corrections.get(each, 0.0) for each in serials}
        return evidence + np.array(list(self._corrections.values()), np.float32)

    def _start(self, fit: Fit, evidence: Floats) -> Iterator[bool]:
        mixture = self._mixture
        problems = [
            (mixture.serials[peak], _Likelihood(mixture, fit, peak), float(evidence[peak]))
            for peak in range(PEAKS)
            if mixture.masses[peak]
        ]

        def rounds() -> Iterator[bool]:
            for serial, likelihood, laplace in problems:
                for result in nested_rounds(likelihood, 2, live=LIVE_POINTS, steps=8):
                    if result:
                        nested = result.log_evidence + np.log(2 * SAME_PEAK)
                        self._corrections[serial] = nested - laplace
                    yield True

        return rounds()


class _Likelihood:
    """Of one peak's centre and mass. A centre farther off than SAME_PEAK is another peak."""

    def __init__(self, mixture: Mixture, fit: Fit, peak: int) -> None:
        path = mixture.centres[peak] - mixture.rates[peak] * mixture.ages
        offsets = around(mixture.window.bearings - path[:, None])
        others = mixture.window.intensity * (1.000001 - fit.shares[peak].reshape(offsets.shape))
        near = (mixture.window.weights > 1e-3) & (
            np.abs(offsets) < SAME_PEAK + 10 * mixture.window.widths
        )
        self._offsets, self._others = offsets[near], others[near]
        self._weights, self._widths = mixture.window.weights[near], mixture.window.widths[near]

    def __call__(self, points: NDArray[np.float64]) -> NDArray[np.float64]:
        centres = (SAME_PEAK * (2 * points[:, :1] - 1)).astype(np.float32)
        masses = (-TYPICAL_MASS * np.log1p(-points[:, 1:])).astype(np.float32)
        added = laplacians(self._offsets - centres, self._widths) * masses / (2 * self._others)
        return np.einsum("pv,v->p", np.log1p(added), self._weights) - masses[:, 0]
