"""One talker, or one other sound: its peak, and whether that peak is still its own."""

from __future__ import annotations

import math

from srpnmf_ros.acoustics.geometry import Shape
from srpnmf_ros.acoustics.pose import Vector
from srpnmf_ros.engine.estimate import Source
from srpnmf_ros.engine.motion import Viewpoint, azimuth_of, ray_at, seen_after
from srpnmf_ros.engine.tracking.counting import Peak
from srpnmf_ros.engine.tracking.mixture import Mixture
from srpnmf_ros.engine.tracking.place import sharp_bearing
from srpnmf_ros.engine.tracking.seat import SETTLING, SWAY, Seat
from srpnmf_ros.engine.tracking.triangulation import Sighting

ASTRAY = math.radians(8)  # a peak farther from its seat has walked, or is now a neighbour's
PROBATION = 1.2  # s after an onset in which a peak may turn out to be a neighbour's
HOP, HOP_TIME = math.radians(11), 0.45  # farther than one who sits gets within this many s
SEATED = 1.0  # s of speech from one place, after which a talker is taken to stay there
LAPSE = 1.5  # s for which a walker who has lost their peak is still near where that peak went
WALKERS_SWAY = math.radians(8)
CLOSE = 0.8  # 1/m; a walker may seem nearer than this, and carrying their peak so would lose them
VAGUE = 12 / 360  # turns; a sighting with a larger error holds no vote of its talker


class Track:
    def __init__(self, id_: int, peak: Peak, time: float, view: Viewpoint) -> None:
        self.id, self.peak, self.reported = id_, peak, time  # as last reported, and when
        self._born = self._onset = time
        self._spoken = 0.0  # s in all
        self.settle(view)

    def settle(self, view: Viewpoint) -> None:
        """Forget where it was, and start afresh from its last peak."""
        self._direction = view.direction(self.peak.bearing, self.peak.height)
        self.ray = view.ray(self._direction)
        self._seat, self._has_walked = Seat(self.ray, view), False
        self._miss = 0.0  # radians by which the peak is off the seat, unless the seat has followed

    def update(
        self, peak: Peak, time: float, seconds: float, view: Viewpoint, mixture: Mixture
    ) -> None:
        """Take its peak after so many more `seconds` of sound."""
        seat, resumes = self._seat, peak.serial != self.peak.serial or not self.peak.active
        self.peak, self.reported = peak, time
        self._direction = view.direction(peak.bearing, peak.height)
        expected, doubt = seat.expected(view)
        self.ray = view.ray(self._direction, expected, seat.height)
        if not peak.active:
            return
        if resumes and self._miss <= ASTRAY:
            self._onset = time
        self._spoken += seconds
        self._miss = abs(math.remainder(azimuth_of(self.ray) - expected, math.tau)) - 2 * doubt
        if self._miss > ASTRAY:
            if self.is_doubtful(time):
                return
            seat.stayed, self._has_walked, self._miss = 0.0, True, 0.0
        seat.confirm(self.ray, view, seconds)
        if view.origin is not None and seat.place.is_due(time):
            bearing, error = sharp_bearing(mixture, peak.bearing)
            if error < VAGUE:
                ray = view.ray(view.direction(bearing, peak.height), expected, seat.height)
                midway = view.origin - view.step / 2  # the newest votes are half a period old
                seat.place.add(
                    Sighting(time, midway, view.driven, azimuth_of(ray), math.tau * error)
                )

    def is_new(self, time: float) -> bool:
        """Whether its first bearings, which are the worst, may have hidden who it is."""
        return time - self._born < HOP_TIME

    def is_doubtful(self, time: float) -> bool:
        """Whether its peak left the seat as speech began, as it does for a neighbour's speech."""
        return self._miss > ASTRAY and not self._walks() and time - self._onset < PROBATION

    def has_hopped(self, time: float) -> bool:
        """Whether it did so faster than one who sat there could have."""
        sat = self._seat.stayed >= (SETTLING if self._has_walked else SEATED)
        return sat and self._miss > HOP and time - self._onset < HOP_TIME

    def release(self) -> None:
        """Its peak was a neighbour's."""
        self._miss = 0.0

    def surprise(self, peak: Peak, time: float, view: Viewpoint, gate: float) -> float:
        """Minus the log of the chance that a peak is its own; infinite past `gate` deviations."""
        expected, doubt = self._seat.expected(view)
        spread, direction = math.hypot(SWAY, doubt), view.direction(peak.bearing, peak.height)
        heard = azimuth_of(view.ray(direction, expected, self._seat.height))
        if (self._walks() or self._miss > ASTRAY) and time - self.reported < LAPSE:
            expected, spread = azimuth_of(self.ray), max(spread, WALKERS_SWAY)
        elif not self._seat.could_be(heard, view):
            return math.inf
        misfit = abs(math.remainder(heard - expected, math.tau)) / spread
        prior = min(self._spoken, SETTLING) + 0.1  # a ghost of a moment must not outbid a talker
        return misfit**2 / 2 + math.log(spread / prior) if misfit < gate else math.inf

    def next_ray(self, view: Viewpoint) -> Vector:
        """Where it will be from the next viewpoint. In a pause, one who stands stays in place."""
        place = self._seat.place
        if place.position is None:
            return seen_after(self.ray, view.step * min(place.nearness, CLOSE))
        if view.step and not self.peak.active:
            return ray_at(self._seat.expected(view)[0], self.ray[2])
        return seen_after(self.ray, view.step * place.nearness)

    def source(self, view: Viewpoint) -> Source:
        peak, array, place = self.peak, view.mount.array, self._seat.place
        x, y, z = self._direction
        azimuth = math.atan2(y, x)
        position = None if view.origin is None else place.position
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
            None if position is None else place.covariance(self.reported, view.driven),
        )

    def _walks(self) -> bool:
        return self._has_walked and self._seat.stayed < SEATED
