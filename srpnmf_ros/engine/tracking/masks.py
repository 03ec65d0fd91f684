"""What the user has asked not to hear: sectors on the robot, and places in the room.

Their votes stay in the mixture, where their peaks soak up the strays and explain the echoes.
"""

import cmath
import math
from collections.abc import Sequence

from srpnmf_ros.acoustics.pose import Vector
from srpnmf_ros.config.settings import Settings
from srpnmf_ros.engine.motion import Viewpoint, azimuth_of
from srpnmf_ros.engine.tracking.counting import Peak

MARGIN = math.radians(5)  # by which a ray may miss the thing that it comes from


class Masks:
    """Also tells which peaks, by serial, have been heard from behind a mask."""

    def __init__(self) -> None:
        self.on_board: set[int] = set()
        self.nearness: dict[int, float] = {}  # of a masked place, per metre

    def visible(self, peaks: list[Peak], view: Viewpoint, settings: Settings) -> list[Peak]:
        sectors = settings["ignore_sectors"]
        places = settings["ignore_places"] if view.origin is not None else ()
        if not (sectors or places or self.on_board or self.nearness):
            return peaks
        visible, was_on_board, self.on_board, self.nearness = [], self.on_board, set(), {}
        for peak in peaks:
            direction = view.direction(peak.bearing, peak.height)
            if in_sectors(direction, sectors):
                if peak.active or peak.serial in was_on_board:
                    self.on_board.add(peak.serial)
            elif places and (nearness := _nearness_along(view.ray(direction), view, places)):
                self.nearness[peak.serial] = nearness
            else:
                visible.append(peak)
        return visible


def in_sectors(direction: Vector, sectors: Sequence[float]) -> bool:
    """Whether a direction in the array's frame lies in any sector (from and to, in degrees)."""
    azimuth = math.degrees(azimuth_of(direction))
    return any(
        end - start >= 360 or (azimuth - start) % 360 <= (end - start) % 360
        for start, end in zip(sectors[::2], sectors[1::2], strict=True)
    )


def _nearness_along(ray: Vector, view: Viewpoint, places: Sequence[float]) -> float | None:
    """One over the distance to a place (x, y and radius) that the ray meets, if there is one."""
    for x, y, radius in zip(places[::3], places[1::3], places[2::3], strict=True):
        distance, azimuth = cmath.polar(complex(x, y) - (view.origin or 0))
        nearness = 1 / max(distance, radius)
        miss = abs(math.remainder(azimuth_of(ray) - azimuth, math.tau))
        if miss <= math.asin(min(radius * nearness, 1)) + MARGIN:
            return nearness
    return None
