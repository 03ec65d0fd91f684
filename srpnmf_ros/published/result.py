"""From a histogram or an angular spectrum to an estimate."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np

from srpnmf_ros.acoustics.geometry import unit_vectors, wrap
from srpnmf_ros.engine.estimate import Estimate, Source
from srpnmf_ros.published.clip import GRID_STEP
from srpnmf_ros.published.counting import Doubles, HistogramMixture, MixtureFit

NEAR = np.radians(10)  # azimuths this close belong to one talker


@dataclass(frozen=True)
class Profile:
    """What a method reads the talkers from: a histogram or an angular spectrum."""

    azimuths: Doubles  # ascending, and so not wrapped
    heights: Doubles
    quantity: str  # what the heights are
    fits: Mapping[int, MixtureFit] = field(
        default_factory=dict
    )  # by count, where mixtures were fitted


@dataclass(frozen=True)
class Result:
    """A method's estimate for a whole clip, and what it was read from."""

    method: str
    estimate: Estimate
    profile: Profile


@dataclass(frozen=True)
class Direction:
    """A talker's azimuth."""

    azimuth: float
    spread: float
    probability: float = 1.0


@dataclass(frozen=True)
class Answer:
    """What a method makes of a clip."""

    peaks: list[Direction]
    profile: Profile
    probabilities: Doubles | None = None  # of each count, if the method counted


def highest_peaks(azimuths: Doubles, heights: Doubles, count: int) -> list[Direction]:
    """Up to `count` local maxima, highest first. A peak's spread is its width above its foot."""
    offsets = np.abs(wrap(azimuths[:, None] - azimuths))
    beside = np.where(offsets < 1.5 * GRID_STEP, heights, -np.inf).max(axis=1)
    free = (heights >= beside) & (heights > heights.min() + 1e-5 * np.abs(heights).max())
    peaks: list[Direction] = []
    while free.any() and len(peaks) < count:
        top = np.where(free, heights, -np.inf).argmax()
        near = offsets[top] < NEAR - GRID_STEP / 2
        excess = heights[near] - heights[near].min() + np.finfo(float).tiny
        variance = np.average(offsets[top, near] ** 2, weights=excess) + GRID_STEP**2 / 12
        peaks.append(Direction(azimuths[top], np.sqrt(variance)))
        free &= ~near
    return peaks


def fitted(mixture: HistogramMixture, counts: Iterable[int]) -> Answer:
    """The centres of the most probable count's mixture, with their posterior spread.

    A centre's probability is that of a talker near it, over all counts.
    """
    fits = {count: mixture.fit(count) for count in counts}
    log_evidence = np.full(max(fits) + 1, -np.inf)
    log_evidence[list(fits)] = [fit.evidence.log_evidence for fit in fits.values()]
    probabilities = mixture.posterior(log_evidence)
    best = int(probabilities.argmax())
    rounding = mixture.arc.span / len(mixture.azimuths) / np.sqrt(12)  # of a vote to its bin
    peaks = []
    for centre in fits[best].centres.tolist():
        # Quantiles, because some samples have put their Laplacians on other peaks.
        centre += np.median(_nearest(fits[best], centre))
        spread = np.hypot(np.quantile(np.abs(_nearest(fits[best], centre)), 0.68), rounding)
        near = {n: np.mean(np.abs(_nearest(fit, centre)) < NEAR) for n, fit in fits.items() if n}
        belief = sum(probabilities[n] * share for n, share in near.items())
        peaks.append(Direction(centre, float(spread), min(1.0, float(belief))))
    peaks.sort(key=lambda peak: -peak.probability)
    return Answer(peaks, Profile(mixture.azimuths, mixture.votes, "votes", fits), probabilities)


def _nearest(fit: MixtureFit, azimuth: float) -> Doubles:
    """From an azimuth to each posterior sample's nearest centre."""
    offsets = wrap(fit.centre_samples - azimuth)
    return offsets[np.arange(len(offsets)), np.abs(offsets).argmin(axis=1)]


def sources_at(peaks: Iterable[Direction], ambiguous: bool) -> tuple[Source, ...]:
    """Only level directions are searched, so elevation is unknown."""
    return tuple(
        Source(
            id=number,
            direction=tuple(unit_vectors(peak.azimuth).tolist()),
            azimuth=float(wrap(peak.azimuth)),
            elevation=np.nan,
            azimuth_stddev=float(peak.spread),
            probability=peak.probability,
            active=True,
            ambiguous=ambiguous,
        )
        for number, peak in enumerate(peaks, 1)
    )
