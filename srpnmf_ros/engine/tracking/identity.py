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
            track = known.get(peak.serial)
            if not track or track.is_new(time) or track.is_doubtful(time):
                self._forget(before=time - max(memory, LAPSE))
                self.by_serial[peak.serial] = self._owner(peak, track, time, view)
        return [self.by_serial[peak.serial] for peak in peaks]

    def _owner(self, peak: Peak, holder: Track | None, time: float, view: Viewpoint) -> Track:
        """Whose the peak is: someone's who is remembered there, its holder's, or a stranger's."""
        may_keep = holder and not holder.has_hopped(time)
        free = [track for track in self.remembered if track not in self.by_serial.values()]
        surprises = [track.surprise(peak, time, view, SURE if may_keep else GATE) for track in free]
        if min(surprises, default=math.inf) < math.inf:
            owner = free[surprises.index(min(surprises))]
        elif holder and may_keep:
            return holder
        else:
            owner = Track(self._new_id(), peak, time, view)
            self.remembered.append(owner)
        if holder and holder.is_new(time):
            self.remembered = [track for track in self.remembered if track is not holder]
        elif holder:
            holder.release()
        return owner

    def _forget(self, before: float) -> None:
        self.remembered.sort(key=lambda track: track.reported)
        self.remembered = [t for t in self.remembered[-MOST_REMEMBERED:] if t.reported > before]
