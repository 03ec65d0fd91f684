"""Laplacian mixtures on a histogram of azimuths: Escolano's, and ours for the other methods."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from srpnmf_ros.acoustics.spectra import Floats
from srpnmf_ros.engine.tracking.mixture import laplacians
from srpnmf_ros.engine.tracking.nested import Evidence, nested_sampling
from srpnmf_ros.published.clip import Arc

Doubles = NDArray[np.float64]


@dataclass(frozen=True)
class MixtureFit:
    """One count's mixture, fitted to a histogram."""

    evidence: Evidence
    bic: float  # with Escolano's sign: larger is better
    centres: Doubles  # [source], azimuths of the likeliest mixture
    centre_samples: Doubles  # [sample, source], from the posterior, in no fixed order
    curve: Doubles  # [bin], votes that the likeliest mixture expects


class HistogramMixture(ABC):
    """A model of the histogram. A point of the unit cube holds each source's centre, then each
    one's width, then each one's height, then `shared` more parameters."""

    shared = 0
    live: int

    def __init__(self, arc: Arc, azimuths: Doubles, votes: Doubles, unit: float) -> None:
        self.arc, self.azimuths, self.votes, self.unit = arc, azimuths, votes, unit
        self.heights = (votes / unit).astype(np.float32)

    @abstractmethod
    def curves(self, points: Floats) -> Floats:
        """The heights that each point expects, [point, bin]."""

    @abstractmethod
    def log_likelihood(self, points: Doubles) -> Doubles: ...

    @abstractmethod
    def posterior(self, log_evidence: Doubles) -> Doubles:
        """The probability of each count, from the evidence for 0, 1, 2, … sources."""

    def fit(self, count: int, seed: int = 0) -> MixtureFit:
        dimensions = 3 * count + self.shared
        evidence = nested_sampling(self.log_likelihood, dimensions, live=self.live, seed=seed)
        return MixtureFit(
            evidence,
            bic=2 * evidence.best_log_likelihood - dimensions * math.log(len(self.votes)),
            centres=self.arc.start + self.arc.span * evidence.best[:count],
            centre_samples=self.arc.start + self.arc.span * evidence.samples[:, :count],
            curve=self.unit * self.curves(evidence.best[None].astype(np.float32))[0].astype(float),
        )

    def sources(self, points: Floats) -> tuple[Floats, Floats, Floats]:
        """Each source's offsets[point, source, bin], and its width and height in the cube."""
        centres, widths, heights = np.split(points[:, : points.shape[1] - self.shared], 3, axis=1)
        span = np.float32(self.arc.span)
        bins = (self.azimuths - self.arc.start).astype(np.float32)
        offsets = np.abs(bins - span * centres[:, :, None])
        if self.arc.closed:
            offsets = np.minimum(offsets, span - offsets)
        return offsets, widths[:, :, None], heights[:, None, :]


class EscolanoMixture(HistogramMixture):
    """Section IV.B, with the Student-t likelihood. Escolano says only that priors are uniform."""

    live = 1000
    WIDTHS = (math.radians(1), math.radians(20))
    TALLEST = 2.0  # of the tallest bin, as a peak may lie between two bins
    COMPETITIVE = math.log(10)  # Table II's competitive models lie within 2, the others from 3.7

    def __init__(self, arc: Arc, azimuths: Doubles, votes: Doubles) -> None:
        bins = max(1, round(math.sqrt(votes.sum())))
        counts, edges = np.histogram(
            azimuths, bins, (arc.start, arc.start + arc.span), weights=votes
        )
        super().__init__(arc, (edges[:-1] + edges[1:]) / 2, counts, unit=counts.max())

    def curves(self, points: Floats) -> Floats:
        offsets, widths, heights = self.sources(points)
        narrow, wide = self.WIDTHS
        shapes = laplacians(offsets, narrow + (wide - narrow) * widths)
        return (self.TALLEST * heights @ shapes)[:, 0]

    def log_likelihood(self, points: Doubles) -> Doubles:
        """Equation 5."""
        misfit = self.curves(points.astype(np.float32)) - self.heights
        error = np.einsum("pb,pb->p", misfit, misfit).astype(float) + 1e-6  # never quite perfect
        half = len(self.votes) / 2
        return math.lgamma(half) - math.log(2) - half * np.log(error / (2 * np.pi))

    def posterior(self, log_evidence: Doubles) -> Doubles:
        """Equation 7. The simplest competitive model takes the others' share, as Escolano takes
        their further Laplacians for reflections."""
        shares = _normalised(log_evidence)
        competitive = log_evidence >= log_evidence.max() - self.COMPETITIVE
        probabilities = np.where(competitive, 0, shares)
        probabilities[competitive.argmax()] = shares[competitive].sum()
        return probabilities


class BackgroundMixture(HistogramMixture):
    """Escolano's mixture, with what it lacks to count in a room.

    Under the Laplacians lies a background: a level floor, and the votes that this array casts in
    diffuse noise and in its own hiss. Each Laplacian stands on a skirt, a wider one of the votes
    that echoes push aside. Shared: the three backgrounds' heights, the skirts' width and mass.
    """

    shared = 5
    live = 128
    WIDTHS = (math.radians(1), math.radians(6))
    SKIRT_WIDTHS = (math.radians(10), math.radians(60))
    SKIRT_MASS = 2.0  # at most, in masses of its peak
    LEAST_MASS = 0.07  # of the votes that diffuse noise doesn't explain; less is a reflection
    MOST = 1.2  # of all votes, for any one part, so that the prior doesn't end at the truth
    SEPARATION = math.radians(15)  # Laplacians any closer are one talker's lopsided peak
    INDEPENDENT_BINS = 90  # neighbouring bins err together, so a histogram is worth this many
    CLUTTER = 0.1  # share of a histogram's variance that no mixture is expected to explain
    RAGGEDNESS = 2.0  # chance bumps are this much taller than the usual step between bins
    CHANCE = 0.05  # more variance, over the votes in a bin: a handful of votes proves little

    def __init__(
        self, arc: Arc, azimuths: Doubles, votes: Doubles, diffuse: Doubles, hiss: Doubles
    ) -> None:
        super().__init__(arc, azimuths, votes, unit=votes.mean())
        shapes = np.ones(len(votes)), diffuse, hiss
        self._backgrounds = np.array([each / each.mean() for each in shapes], np.float32)
        unexplained = float(np.abs(self.heights - self._backgrounds[1]).mean())
        self._masses = (self.LEAST_MASS * max(unexplained, 0.05), self.MOST)
        self._roots = _evened(self.heights)
        self._least_error = float(
            self.CLUTTER * self._roots.var()
            + (self.RAGGEDNESS * np.median(np.abs(np.diff(self._roots)))) ** 2
            + self.CHANCE / self.unit
        )

    def curves(self, points: Floats) -> Floats:
        offsets, widths, masses = self.sources(points)
        skirt_width, skirt_mass = points[:, -2, None, None], points[:, -1, None, None]
        widths = _log_uniform(widths, *self.WIDTHS)
        skirt_width = _log_uniform(skirt_width, *self.SKIRT_WIDTHS)
        areas = _log_uniform(masses, *self._masses) * (self.arc.span / 2)
        peaks = (areas / widths.swapaxes(1, 2)) @ laplacians(offsets, widths)
        skirts = (areas * self.SKIRT_MASS * skirt_mass / skirt_width) @ laplacians(
            offsets, skirt_width
        )
        return (peaks + skirts)[:, 0] + self.MOST * points[:, -5:-2] ** 2 @ self._backgrounds

    def log_likelihood(self, points: Doubles) -> Doubles:
        """Equation 5 on the heights' roots, less a steep price for talkers that crowd."""
        misfit = _evened(self.curves(points.astype(np.float32))) - self._roots
        error = np.einsum("pb,pb->p", misfit, misfit).astype(float) / len(self.votes)
        centres = np.sort(points[:, : (points.shape[1] - self.shared) // 3]) * self.arc.span
        gaps = np.diff(centres, append=centres[:, :1] + 2 * np.pi)
        crowding = np.maximum(self.SEPARATION - gaps, 0).sum(axis=1)
        return -self.INDEPENDENT_BINS / 2 * np.log(error + self._least_error) - 1e4 * crowding

    def posterior(self, log_evidence: Doubles) -> Doubles:
        return _normalised(log_evidence)


def _evened(heights: Floats) -> Floats:
    """A scale on which tall and low bins are about equally noisy."""
    return np.sqrt(heights + 0.25)


def _log_uniform(shares: Floats, low: float, high: float) -> Floats:
    return low * np.exp(math.log(high / low) * shares)


def _normalised(log_evidence: Doubles) -> Doubles:
    return np.exp(log_evidence - np.logaddexp.reduce(log_evidence))
