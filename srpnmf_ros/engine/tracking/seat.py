"""Where a talker is remembered: the ray along which they have been heard, and how far along it."""

from __future__ import annotations

import cmath
import math

from srpnmf_ros.acoustics.pose import Vector
from srpnmf_ros.engine.motion import Viewpoint, azimuth_of
from srpnmf_ros.engine.tracking.place import HEADING_DRIFT, NEARNESS_LIMITS, Standpoint

SWAY = math.radians(4)  # how far from their seat someone who keeps it is heard
SETTLING = 2.0  # s of speech over which a seat is averaged
RANGE_BIAS = 0.08  # of the range; what echoes and odometry may add to the fit's own error


class Seat:
    """Its azimuths are radians in the fixed frame."""

    def __init__(self, ray: Vector, view: Viewpoint) -> None:
        self._azimuth, self.height, self._view = azimuth_of(ray), ray[2], view
        self.stayed = 0.0  # s of speech from here
        self.place = Standpoint()

    def expected(self, view: Viewpoint) -> tuple[float, float]:
        """Its azimuth from a viewpoint, and the deviation that the drive there leaves in that."""
        origin, then = view.origin, self._view.origin
        if origin is None or then is None or origin == then:
            return self._azimuth, 0.0
        moved = (origin - then) * cmath.rect(1, -self._azimuth)
        nearness = self.place.nearness
        spread = math.hypot(self.place.nearness_spread, RANGE_BIAS * nearness)
        nearest, farthest = 1 - (nearness + spread) * moved, 1 - (nearness - spread) * moved
        doubt = abs(cmath.phase(nearest * farthest.conjugate())) / 2
        drift = HEADING_DRIFT * (view.driven - self._view.driven)
        return self._azimuth + cmath.phase(1 - nearness * moved), math.hypot(doubt, drift)

    def could_be(self, azimuth: float, view: Viewpoint) -> bool:
        """Whether a ray from there meets ours, or at least runs beside it."""
        if view.origin is None or self._view.origin is None:
            return True
        moved = (view.origin - self._view.origin) * cmath.rect(1, -self._azimuth)
        most = cmath.phase(1 - NEARNESS_LIMITS[1] * moved)  # of parallax
        slack = 3 * SWAY + HEADING_DRIFT * (view.driven - self._view.driven)
        parallax = math.remainder(azimuth - self._azimuth, math.tau)
        return min(most, 0) - slack < parallax < max(most, 0) + slack

    def confirm(self, ray: Vector, view: Viewpoint, seconds: float) -> None:
        """Take so much more speech from along this ray."""
        expected, doubt = self.expected(view)
        self.stayed += seconds
        gain = min(seconds / min(self.stayed, SETTLING), 1)
        offset = math.remainder(azimuth_of(ray) - expected, math.tau)
        self._azimuth = expected + min(gain + 2 * doubt / SWAY, 1) * offset
        self.height += gain * (ray[2] - self.height)
        self._view = view
