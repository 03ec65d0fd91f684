"""One talker, or one other sound: where it is reported, and where it is remembered."""

from __future__ import annotations

import cmath
import math

from srpnmf_ros.acoustics.geometry import Shape
from srpnmf_ros.acoustics.pose import Vector
from srpnmf_ros.engine.estimate import Source
from srpnmf_ros.engine.motion import Viewpoint, azimuth_of, ray_at, seen_after
from srpnmf_ros.engine.tracking.counting import Peak
from srpnmf_ros.engine.tracking.mixture import Mixture
from srpnmf_ros.engine.tracking.place import Place, Sighting, sharp_bearing

SETTLING = 0.25  # the share of the way that the remembered azimuth goes toward each new one
RISING = 0.03  # the same for the height, which a tilted plane of microphones may get wrong
SWAY = math.radians(4)  # how far from their last azimuth someone who keeps their seat is heard
GATE = 3.0  # deviations
STROLL = math.radians(3)  # by which a walker runs ahead of their remembered azimuth
LAPSE = 1.5  # s for which a walker who has lost their peak is still near where that peak went
SAME_WALKER = math.radians(25)


class Track:
    """Its azimuths are radians in the fixed frame."""

    def __init__(self, id_: int, peak: Peak, time: float, view: Viewpoint) -> None:
        self.id, self.peak, self.reported = id_, peak, time  # as last reported, and when
        self.settle(view)

    def settle(self, view: Viewpoint) -> None:
        """Start afresh from the last peak."""
        self._direction = view.direction(self.peak.bearing, self.peak.height)
        self.ray = view.ray(self._direction)
        # Where it was last heard, and from where:
        self._azimuth, self._height, self._origin = azimuth_of(self.ray), self.ray[2], view.origin
        self._lead = 0.0  # by which its peak then ran ahead of that azimuth
        self.place = Place()

    def update(self, peak: Peak, time: float, view: Viewpoint, mixture: Mixture) -> None:
        self.peak, self.reported = peak, time
        self._direction = view.direction(peak.bearing, peak.height)
        expected, doubt = self._expected(view.origin)
        self.ray = view.ray(self._direction, expected, self._height)
        if not peak.active:
            return
        self._lead = math.remainder(azimuth_of(self.ray) - expected, math.tau)
        self._azimuth = expected + (SETTLING if doubt < SWAY else 1) * self._lead
        self._height += RISING * (self.ray[2] - self._height)
        self._origin = view.origin
        if view.origin is not None and self.place.is_due(time):
            bearing, error = sharp_bearing(mixture, peak.bearing)
            ray = view.ray(view.direction(bearing, peak.height), expected, self._height)
            midway = view.origin - view.step / 2  # the newest votes are half a period old
            self.place.add(Sighting(time, midway, view.driven, azimuth_of(ray), math.tau * error))

    def next_ray(self, view: Viewpoint) -> Vector:
        """Where it will be from the next viewpoint. In a pause, one who stands stays in place."""
        if view.step and not self.peak.active and self.place.position is not None:
            return ray_at(self._expected(view.origin)[0], self.ray[2])
        return seen_after(self.ray, view.step * self.place.nearness)

    def surprise(self, peak: Peak, time: float, view: Viewpoint) -> float:
        """How unlikely it is that this is its peak, as a negative log. Infinite if it is not."""
        expected, doubt = self._expected(view.origin)
        spread = math.hypot(SWAY, doubt)
        if abs(self._lead) > STROLL and time - self.reported < LAPSE:
            expected, spread = azimuth_of(self.ray), max(spread, SAME_WALKER / GATE)
        ray = view.ray(view.direction(peak.bearing, peak.height), expected, self._height)
        misfit = abs(math.remainder(azimuth_of(ray) - expected, math.tau)) / spread
        return misfit**2 / 2 + math.log(spread) if misfit < GATE else math.inf

    def source(self, view: Viewpoint) -> Source:
        peak, array = self.peak, view.mount.array
        x, y, z = self._direction
        azimuth = math.atan2(y, x)
        position = None if view.origin is None else self.place.position
        return Source(
            self.id,
            self._direction,
            azimuth if azimuth > -math.pi else math.pi,
            math.nan if array.shape is Shape.LINE else math.atan2(z, math.hypot(x, y)),
            math.tau * peak.stddev,
            peak.probability,
            peak.active,
            array.ambiguous,
            self.ray if view.pose else None,
            None if position is None else (position.real, position.imag),
            None if position is None else self.place.covariance(view.driven),
        )

    def _expected(self, origin: complex | None) -> tuple[float, float]:
        """Its azimuth from there if it has not moved, and the deviation that its range leaves."""
        if origin is None or self._origin is None or origin == self._origin:
            return self._azimuth, 0.0
        moved = (origin - self._origin) * cmath.rect(1, -self._azimuth)
        nearness, spread = self.place.nearness, self.place.nearness_spread
        nearest, farthest = 1 - (nearness + spread) * moved, 1 - (nearness - spread) * moved
        doubt = abs(cmath.phase(nearest * farthest.conjugate())) / 2
        return self._azimuth + cmath.phase(1 - nearness * moved), doubt
