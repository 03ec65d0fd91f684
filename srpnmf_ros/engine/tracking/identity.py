"""Who is who: ids that outlast a peak, a pause and the robot's motion."""

import math
from collections.abc import Callable

from srpnmf_ros.engine.motion import Viewpoint
from srpnmf_ros.engine.tracking.counting import Peak
from srpnmf_ros.engine.tracking.track import LAPSE, Track

MOST_REMEMBERED = 64
GATE = 3.0  # deviations from a seat within which a new peak is its talker's
SURE = 1.3  # the same for a peak that would have to be taken from another talker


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
            track = self.by_serial.get(peak.serial)
            if track and not (track.is_new(time) or track.is_doubtful(time)):
                continue
            self._forget(before=time - max(memory, LAPSE))
            keeps = track and not track.has_hopped(time)
            other = self._recall(peak, time, view, SURE if keeps else GATE)
            if keeps and not other:
                continue
            if track and track.is_new(time):
                self.remembered.remove(track)
            elif track:
                track.release()
            if not other:
                other = Track(self._new_id(), peak, time, view)
                self.remembered.append(other)
            self.by_serial[peak.serial] = other
        return [self.by_serial[peak.serial] for peak in peaks]

    def _forget(self, before: float) -> None:
        self.remembered.sort(key=lambda track: track.reported)
        self.remembered = [t for t in self.remembered[-MOST_REMEMBERED:] if t.reported > before]

    def _recall(self, peak: Peak, time: float, view: Viewpoint, gate: float) -> Track | None:
        """The track without a peak that was last heard from here, if there is one."""
        free = [track for track in self.remembered if track not in self.by_serial.values()]
        surprises = [track.surprise(peak, time, view, gate) for track in free]
        if min(surprises, default=math.inf) < math.inf:
            return free[surprises.index(min(surprises))]
        return None
