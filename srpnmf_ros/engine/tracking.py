"""Peaks to sources: directions in the array's frame, and ids that last."""

import math
from collections.abc import Sequence

import numpy as np

from srpnmf_ros.engine.counting import Peak
from srpnmf_ros.engine.estimate import Source
from srpnmf_ros.engine.geometry import MicArray, Shape
from srpnmf_ros.engine.mount import Vector, in_sectors
from srpnmf_ros.engine.votes import Voter

ID_MEMORY = 1.5  # s for which a source that was lost can come back under its id
SAME_TALKER = 20 / 360  # turns

Placed = tuple[Peak, Vector]


class Tracker:
    def __init__(self) -> None:
        self.next_id = 1
        self._known: dict[int, tuple[Peak, float]] = {}  # by id: the last report, and its time

    def forget(self) -> None:
        self._known = {}

    @staticmethod
    def place(
        peaks: list[Peak], voter: Voter, heading: float, ignored: Sequence[float]
    ) -> list[Placed]:
        """Each peak with its direction now, but for those in ignored sectors."""
        placed = [(p, voter.mount.direction(p.bearing - heading, p.height)) for p in peaks]
        if not (ignored and placed):
            return placed
        hidden = in_sectors(np.array([direction for _, direction in placed]), ignored)
        return [each for each, hide in zip(placed, hidden, strict=True) if not hide]

    def follow(self, talkers: list[Placed], time: float, array: MicArray) -> tuple[Source, ...]:
        self._known = {id_: last for id_, last in self._known.items() if time - last[1] < ID_MEMORY}
        serials = {peak.serial: id_ for id_, (peak, _) in self._known.items()}
        ids = [serials.get(peak.serial) for peak, _ in talkers]
        sources = []
        for n, (peak, direction) in enumerate(talkers):
            id_ = ids[n] = ids[n] or self._recall(peak, ids)
            self._known[id_] = peak, time
            x, y, z = direction
            azimuth = math.atan2(y + 0.0, x)  # adding zero keeps -0.0 from giving -pi
            elevation = math.nan if array.shape is Shape.LINE else math.atan2(z, math.hypot(x, y))
            belief = peak.stddev, peak.probability, peak.active
            sources.append(Source(id_, direction, azimuth, elevation, *belief, array.ambiguous))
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
