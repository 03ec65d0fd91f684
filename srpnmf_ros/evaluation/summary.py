"""Who spoke from where, over a whole input: the tracks, gathered by direction."""

from __future__ import annotations

import math
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from srpnmf_ros.engine.estimate import Estimate, Source

SAME_PLACE = math.radians(10)  # a new track this near an ended one is the same talker
CONVINCING = 2.0  # s; any real remark keeps its source that long, and ghosts are briefer
PAUSE_WEIGHT = 0.1  # of a direction that is only remembered, beside one that is heard


@dataclass
class Talker:
    """Running sums over one track, or over several from the same place."""

    sample: Source  # any one of its reports, for what never changes
    start: float
    end: float = 0.0
    spoke: float = 0.0  # s that it was active
    reported: float = 0.0  # s
    belief: float = 0.0  # the sum of probability × time, over its best track
    probability: float = 0.0  # and the mean
    # Weighted sums of 1, the direction's z, the azimuth's cosine and sine, and its variance.
    sums: NDArray[np.float64] = field(default_factory=lambda: np.zeros(5))

    def add(self, source: Source, time: float, period: float) -> None:
        self.end = time
        self.spoke += source.active * period
        self.reported += period
        self.belief += source.probability * period
        self.probability = self.belief / self.reported
        level = math.cos(source.azimuth), math.sin(source.azimuth)
        weight = 1.0 if source.active else PAUSE_WEIGHT
        self.sums += weight * np.array([1, source.direction[2], *level, source.azimuth_stddev**2])

    def absorb(self, later: Talker) -> None:
        self.end = later.end
        self.spoke += later.spoke
        self.sums += later.sums
        if later.belief > self.belief:
            if self.belief < CONVINCING:  # else the talker keeps its first id
                self.sample = later.sample
            self.belief, self.probability = later.belief, later.probability

    @property
    def azimuth(self) -> float:
        return math.atan2(self.sums[3], self.sums[2])

    def source(self, convincing: float) -> Source:
        """The mean direction. The spread covers both its uncertainty and its movement."""
        _, z, cosine, sine, variance = (self.sums / self.sums[0]).tolist()
        scatter = 2 * max(0.0, 1 - math.hypot(cosine, sine))
        height = max(-1.0, min(1.0, z))
        elevation = math.nan if math.isnan(self.sample.elevation) else math.asin(height)
        level = math.sqrt(1 - height**2)
        return Source(
            id=self.sample.id,
            direction=(level * math.cos(self.azimuth), level * math.sin(self.azimuth), height),
            azimuth=self.azimuth,
            elevation=elevation,
            azimuth_stddev=math.sqrt(variance + scatter),
            probability=min(self.probability, self.belief / convincing),
            active=self.spoke > 0,
            ambiguous=self.sample.ambiguous,
        )


class Summary:
    """Takes estimates one by one, and keeps only a few numbers for each talker."""

    def __init__(self, period: float = 0.1) -> None:
        self._period = period
        self._tracks: dict[int, Talker] = {}
        self._talkers: list[Talker] = []
        self._last = Estimate(0.0, 0, (1.0,), ())

    def add(self, estimate: Estimate) -> None:
        """Take the next estimate."""
        self._last = estimate
        for source in estimate.sources:
            if source.id not in self._tracks:
                self._tracks[source.id] = Talker(source, estimate.time)
            self._tracks[source.id].add(source, estimate.time, self._period)
        # A track may drop out of the count for a moment, and come back.
        for key, track in list(self._tracks.items()):
            if track.end < estimate.time - CONVINCING:
                self._gather(self._tracks.pop(key))

    def finish(self) -> tuple[Estimate, list[Talker]]:
        """One estimate for all the input, and the talker behind each of its sources."""
        for key in list(self._tracks):
            self._gather(self._tracks.pop(key))
        convincing = min(CONVINCING, self._last.time / 2)
        pairs = [(talker.source(convincing), talker) for talker in self._talkers]
        pairs.sort(key=lambda pair: -pair[0].probability)
        counts = np.ones(1)
        for source, _ in pairs:  # taking each to be real or not independently
            counts = np.convolve(counts, [1 - source.probability, source.probability])
        counts = np.pad(counts, (0, max(0, len(self._last.count_probabilities) - len(counts))))
        pairs = pairs[: counts.argmax()]
        sources = tuple(source for source, _ in pairs)
        estimate = Estimate(self._last.time, self._last.sample, tuple(counts.tolist()), sources)
        return estimate, [talker for _, talker in pairs]

    def _gather(self, track: Talker) -> None:
        def apart(talker: Talker) -> float:
            return abs(math.remainder(talker.azimuth - track.azimuth, math.tau))

        earlier = [talker for talker in self._talkers if talker.end < track.start]
        if earlier and apart(nearest := min(earlier, key=apart)) < SAME_PLACE:
            nearest.absorb(track)
        else:
            self._talkers.append(track)
