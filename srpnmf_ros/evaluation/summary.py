"""Who spoke from where, over a whole input: the tracks, gathered by direction."""

from __future__ import annotations

import cmath
import math
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from srpnmf_ros.engine.estimate import Estimate, Source

SAME_PLACE = math.radians(10)  # a new track this near an ended one is the same talker
CONVINCING = 2.0  # s; any real remark keeps its source that long, and ghosts are briefer
BRIEFEST_SOUND = 0.5  # s; the same for a knock, where a voice not yet judged is briefer
PAUSE_WEIGHT = 0.1  # of a direction that is only remembered, beside one that is heard


@dataclass
class TrackSums:
    """Running sums over one track, or over several from the same place."""

    latest: Source  # its last report
    start: float
    ids: list[int]  # the first is the one that it goes by
    end: float = 0.0
    placed: Source | None = None  # its last report with a position
    rays: complex = 0j  # the sum of their x + iy, or of the direction's where there is no pose
    spoke: float = 0.0  # s that it was active
    reported: float = 0.0  # s
    belief: float = 0.0  # the sum of probability × time, over its best track
    probability: float = 0.0  # and the mean
    # Weighted sums of 1, the direction's z, the azimuth's cosine and sine, and its variance.
    sums: NDArray[np.float64] = field(default_factory=lambda: np.zeros(5))

    def add(self, source: Source, time: float, period: float) -> None:
        self.latest, self.end = source, time
        self.placed = source if source.position else self.placed
        self.spoke += source.active * period
        self.reported += period
        self.belief += source.probability * period
        self.probability = self.belief / self.reported
        level = math.cos(source.azimuth), math.sin(source.azimuth)
        weight = 1.0 if source.active else PAUSE_WEIGHT
        self.rays += weight * complex(*(source.ray[:2] if source.ray else level))
        self.sums += weight * np.array([1, source.direction[2], *level, source.azimuth_stddev**2])

    def absorb(self, later: TrackSums) -> None:
        self.latest, self.end, self.placed = later.latest, later.end, later.placed or self.placed
        self.spoke += later.spoke
        self.sums += later.sums
        self.rays += later.rays
        was_ghost = self.belief < min(CONVINCING, later.belief)  # else it keeps its first id
        self.ids = list(dict.fromkeys(later.ids + self.ids if was_ghost else self.ids + later.ids))
        if later.belief > self.belief:
            self.belief, self.probability = later.belief, later.probability

    def source(self, convincing: float) -> Source:
        """The mean direction. The spread covers both its uncertainty and its movement."""
        _, z, cosine, sine, variance = (self.sums / self.sums[0]).tolist()
        azimuth, placed = math.atan2(sine, cosine), self.placed or self.latest
        scatter = 2 * max(0.0, 1 - math.hypot(cosine, sine))
        height = max(-1.0, min(1.0, z))
        elevation = math.nan if math.isnan(self.latest.elevation) else math.asin(height)
        level = math.sqrt(1 - height**2)
        return replace(
            self.latest,
            id=self.ids[0],
            direction=(level * math.cos(azimuth), level * math.sin(azimuth), height),
            azimuth=azimuth,
            elevation=elevation,
            azimuth_stddev=math.sqrt(variance + scatter),
            probability=min(self.probability, self.belief / convincing),
            active=self.spoke > 0,
            position=placed.position,
            position_covariance=placed.position_covariance,
        )


class _Tracks:
    """Gathers reports by id, and ended tracks by id or by place."""

    def __init__(self, period: float) -> None:
        self._period = period
        self._open: dict[int, TrackSums] = {}
        self._ended: list[TrackSums] = []

    def add(self, sources: Iterable[Source], time: float) -> None:
        for source in sources:
            if source.id not in self._open:
                self._open[source.id] = TrackSums(source, time, [source.id])
            self._open[source.id].add(source, time, self._period)
        # A track may drop out of the count for a moment, and come back.
        self._end_before(time - CONVINCING)

    def ranked(self, convincing: float) -> list[tuple[Source, TrackSums]]:
        self._end_before(math.inf)
        pairs = [(track.source(convincing), track) for track in self._ended]
        return sorted(pairs, key=lambda pair: -pair[0].probability)

    def _end_before(self, time: float) -> None:
        for key in [key for key, track in self._open.items() if track.end < time]:
            self._gather(self._open.pop(key))

    def _gather(self, track: TrackSums) -> None:
        def apart(other: TrackSums) -> float:
            if track.latest.id in other.ids:
                return -math.inf
            turn = abs(cmath.phase(other.rays * track.rays.conjugate()))
            return turn if other.end < track.start else math.inf

        if self._ended and apart(nearest := min(self._ended, key=apart)) < SAME_PLACE:
            nearest.absorb(track)
        else:
            self._ended.append(track)


class Summary:
    """Takes estimates one by one, and keeps only a few numbers for each talker and sound."""

    def __init__(self, period: float = 0.1) -> None:
        self._talkers, self._sounds = _Tracks(period), _Tracks(period)
        self._last = Estimate(0.0, 0, (1.0,), ())
        self._pose = self._last.pose  # the last that was known

    def add(self, estimate: Estimate) -> None:
        """Take the next estimate."""
        self._last, self._pose = estimate, estimate.pose or self._pose
        self._talkers.add(estimate.sources, estimate.time)
        self._sounds.add(estimate.sounds, estimate.time)

    def finish(self) -> tuple[Estimate, list[TrackSums]]:
        """One estimate for all the input, and the sums behind its sources and then its sounds."""
        talkers = self._talkers.ranked(min(CONVINCING, self._last.time / 2))
        counts = np.ones(1)
        for source, _ in talkers:  # taking each to be real or not independently
            counts = np.convolve(counts, [1 - source.probability, source.probability])
        counts = np.pad(counts, (0, max(0, len(self._last.count_probabilities) - len(counts))))
        talkers = talkers[: counts.argmax()]
        sounds = [
            pair for pair in self._sounds.ranked(BRIEFEST_SOUND) if pair[0].probability >= 0.5
        ]
        estimate = replace(
            self._last,
            count_probabilities=tuple(counts.tolist()),
            sources=tuple(source for source, _ in talkers),
            sounds=tuple(sound for sound, _ in sounds),
            pose=self._pose,
        )
        return estimate, [track for _, track in talkers + sounds]
