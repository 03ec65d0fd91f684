"""When a talker must or may be reported, and which source is theirs. Angles are in degrees."""

from __future__ import annotations

import math
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from srpnmf_ros.engine.estimate import Estimate, Source
from srpnmf_ros.evaluation.truth import Talker

TICK = 0.1  # s
TOLERANCE = 10.0  # deg
EPSILON = 1e-6  # keeps rounding from moving a time or an angle across a boundary

NOBODY = Estimate(time=0.0, sample=0, count_probabilities=(), sources=())


@dataclass(frozen=True)
class Timing:
    """The grace that a measure gives, in seconds."""

    first_tick: float
    onset: float  # after its start, in which a talker is optional
    release: float  # and after its end

    def ticks(self, duration: float) -> NDArray[np.float64]:
        return TICK * np.arange(round(self.first_tick / TICK), int(duration / TICK + EPSILON) + 1.0)

    def is_due(self, talker: Talker, time: float | NDArray[np.float64]) -> Any:
        """Whether it is an error not to report the talker."""
        return (talker.start + self.onset - EPSILON <= time) & (time <= talker.end + EPSILON)

    def is_allowed(self, talker: Talker, time: float | NDArray[np.float64]) -> Any:
        """Whether the talker may be reported."""
        return (talker.start - EPSILON <= time) & (time <= talker.end + self.release + EPSILON)

    def allowed_at(self, times: NDArray[np.float64], talkers: Sequence[Talker]) -> list[list[int]]:
        """For each time, the indices of the few talkers that matter then."""
        allowed: list[list[int]] = [[] for _ in times]
        for n, talker in enumerate(talkers):
            for index in np.flatnonzero(self.is_allowed(talker, times)):
                allowed[index].append(n)
        return allowed


PRESENT = Timing(first_tick=2.0, onset=0.5, release=2.5)  # who is there: all sources
NOW = Timing(first_tick=0.1, onset=0.3, release=0.6)  # who is speaking: the active ones
NOTICED = Timing(first_tick=0.0, onset=0.0, release=0.3)  # was it heard at all


def in_frame_of(entries: Sequence[Talker], estimates: Sequence[Estimate]) -> Sequence[Estimate]:
    """If the truth is in the fixed frame, the estimates with the angles of their rays."""
    if not any(entry.in_fixed_frame for entry in entries):
        return estimates

    def along_ray(source: Source) -> Source:
        x, y, z = source.ray or (math.nan,) * 3
        elevation = math.atan2(z, math.hypot(x, y)) if math.isfinite(source.elevation) else math.nan
        return replace(source, azimuth=math.atan2(y, x), elevation=elevation)

    return [
        replace(
            each, sources=(*map(along_ray, each.sources),), sounds=(*map(along_ray, each.sounds),)
        )
        for each in estimates
    ]


def latest(estimates: Sequence[Estimate], times: Iterable[float]) -> list[Estimate]:
    """The estimate that stands at each time."""
    made, standing = [estimate.time for estimate in estimates], [NOBODY, *estimates]
    return [standing[bisect_right(made, time + EPSILON)] for time in times]


def match(
    sources: Sequence[Source], azimuths: Sequence[float], held: Sequence[int | None] = ()
) -> list[tuple[Source, int]]:
    """Sources with the indices of true azimuths: as many pairs as can be made, then the closest.

    A talker keeps the id that it `held` while that source is near, even if another is nearer.
    """
    if not sources or not azimuths:
        return []
    errors = azimuth_errors(sources, azimuths)
    near = errors <= TOLERANCE + EPSILON
    for n, source_id in enumerate(held):
        errors[[source.id == source_id for source in sources], n] -= 360
    rows, columns = linear_sum_assignment(np.where(near, errors, 1e6))
    return [(sources[row], n) for row, n in zip(rows, columns, strict=True) if near[row, n]]


def azimuth_errors(sources: Sequence[Source], azimuths: Sequence[float]) -> NDArray[np.float64]:
    """[source, true azimuth]"""
    reported = np.degrees([source.azimuth for source in sources])
    return np.abs((reported[:, None] - np.array(azimuths) + 180) % 360 - 180)
