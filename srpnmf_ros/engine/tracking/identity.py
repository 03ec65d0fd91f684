"""Peaks to sources: directions in the array's frame, and ids that last."""

import math
from collections.abc import Sequence
from itertools import compress

import numpy as np

from srpnmf_ros.acoustics.geometry import Shape
from srpnmf_ros.engine.estimate import Source
from srpnmf_ros.engine.mount import Mount, in_sectors
from srpnmf_ros.engine.tracking.counting import Peak

ID_MEMORY = 1.5  # s for which a source that was lost can come back under its id
SAME_TALKER = 25 / 360  # turns


class Identities:
    def __init__(self) -> None:
        self.next_id = 1
        self._known: dict[int, tuple[Peak, float]] = {}  # by id: the last report, and its time

    def forget(self) -> None:
        self._known = {}

    def follow(
        self, talkers: list[Peak], time: float, mount: Mount, heading: float
    ) -> tuple[Source, ...]:
        self._known = {id_: last for id_, last in self._known.items() if time - last[1] < ID_MEMORY}
        serials = {peak.serial: id_ for id_, (peak, _) in self._known.items()}
        ids = [serials.get(peak.serial) for peak in talkers]
        sources = []
        for n, peak in enumerate(talkers):
            id_ = ids[n] = ids[n] or self._recall(peak, ids)
            self._known[id_] = peak, time
            sources.append(_source(id_, peak, mount, heading))
        return tuple(sources)

    def _recall(self, peak: Peak, taken: list[int | None]) -> int:
        """The id of a source just lost from about here, or else a new one."""
        lost = [
            (abs(math.remainder(last.bearing - peak.bearing, 1)), id_)
            for id_, (last, _) in self._known.items()
            if id_ not in taken
        ]
        if lost and min(lost)[0] < SAME_TALKER:
            return min(lost)[1]
        self.next_id += 1
        return self.next_id - 1


def outside(
    sectors: Sequence[float], peaks: list[Peak], mount: Mount, heading: float
) -> list[Peak]:
    """The peaks that lie in none of the sectors."""
    if not (sectors and peaks):
        return peaks
    directions = [mount.direction(peak.bearing - heading, peak.height) for peak in peaks]
    return list(compress(peaks, ~in_sectors(np.array(directions), sectors)))


def _source(id_: int, peak: Peak, mount: Mount, heading: float) -> Source:
    x, y, z = direction = mount.direction(peak.bearing - heading, peak.height)
    azimuth = math.atan2(y, x)
    return Source(
        id_,
        direction,
        azimuth if azimuth > -math.pi else math.pi,
        math.nan if mount.array.shape is Shape.LINE else math.atan2(z, math.hypot(x, y)),
        math.tau * peak.stddev,
        peak.probability,
        peak.active,
        mount.array.ambiguous,
    )
