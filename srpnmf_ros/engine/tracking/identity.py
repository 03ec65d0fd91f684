"""Who is who: ids that outlast a peak, a pause and the robot's motion."""

import math
from collections.abc import Callable

from srpnmf_ros.engine.motion import Viewpoint
from srpnmf_ros.engine.tracking.counting import Peak
from srpnmf_ros.engine.tracking.track import LAPSE, Track

MOST_REMEMBERED = 64


class Identities:
    """The tracks of one kind. `new_id` is shared, so that no sound has a talker's id."""

    def __init__(self, new_id: Callable[[], int]) -> None:
        self._new_id = new_id
        self.remembered: list[Track] = []
        self.by_serial: dict[int, Track] = {}  # those that were last reported, by their peaks

    def match(self, peaks: list[Peak], time: float, view: Viewpoint, memory: float) -> list[Track]:
        """Each peak's track. One that is no longer reported is kept for `memory` seconds."""
        known = self.by_serial
        self.by_serial = {peak.serial: known[peak.serial] for peak in peaks if peak.serial in known}
        for peak in peaks:
            if peak.serial not in self.by_serial:
                self._forget(before=time - max(memory, LAPSE))
                self.by_serial[peak.serial] = self._recall(peak, time, view)
        return [self.by_serial[peak.serial] for peak in peaks]

    def _forget(self, before: float) -> None:
        self.remembered.sort(key=lambda track: track.reported)
        self.remembered = [t for t in self.remembered[-MOST_REMEMBERED:] if t.reported > before]

    def _recall(self, peak: Peak, time: float, view: Viewpoint) -> Track:
        """The track that was last heard from here, or else a new one."""
        free = [track for track in self.remembered if track not in self.by_serial.values()]
        surprises = [track.surprise(peak, time, view) for track in free]
        if min(surprises, default=math.inf) < math.inf:
            return free[surprises.index(min(surprises))]
        self.remembered.append(Track(self._new_id(), peak, time, view))
        return self.remembered[-1]
