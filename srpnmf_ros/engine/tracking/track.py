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
from srpnmf_ros.engine.tracking.place import Place, sharp_bearing
from srpnmf_ros.engine.tracking.triangulation import Sighting

SWAY = math.radians(4)  # how far from their seat someone who keeps it is heard
ASTRAY = math.radians(8)  # a peak farther from its seat has walked, or is now a neighbour's
SETTLING = 2.0  # s of speech over which a seat is averaged
WELL_KNOWN = 2.0  # s of speech
SEATED = 1.0  # s of speech from one place, after which a talker is taken to stay there
PROBATION = 1.2  # s after an onset in which a peak may turn out to be somebody else's
HOP_TIME, HOP = 0.45, math.radians(11)  # s after an onset, and more than a seated talker moves
LAPSE = 1.5  # s for which a walker who has lost their peak is still near where that peak went
WALKERS_SWAY = math.radians(8)
CLOSE = 0.8  # 1/m; a walker may seem nearer than this, and carrying their peak so would lose them
VAGUE = math.radians(12)  # a sighting with a larger error holds no vote of its talker


class Track:
    """Its *seat* is the ray along which it has been heard. Azimuths are in the fixed frame."""

    def __init__(self, id_: int, peak: Peak, time: float, view: Viewpoint) -> None:
        self.id, self.peak, self.reported = id_, peak, time  # as last reported, and when
        self._born = self._onset = time
        self._spoken = 0.0  # s
        self.settle(view)

    def settle(self, view: Viewpoint) -> None:
        """Start afresh from the last peak."""
        self._direction = view.direction(self.peak.bearing, self.peak.height)
        self.ray = view.ray(self._direction)
        self._azimuth, self._height, self._origin = azimuth_of(self.ray), self.ray[2], view.origin
        self._stayed = 0.0  # s of speech from the seat
        self._has_walked = self._is_astray = False
        self._miss = 0.0  # by how much the peak misses the seat, beyond what its range explains
        self.place = Place()

    @property
    def walks(self) -> bool:
        return self._has_walked and self._stayed < SEATED

    def is_new(self, time: float) -> bool:
        """Whether its first bearings, which are the worst, may have hidden who it is."""
        return time - self._born < HOP_TIME

    def is_doubtful(self, time: float) -> bool:
        """Whether its peak has left the seat as speech began, as it does for a neighbour's."""
        return self._is_astray and not self.walks and time - self._onset < PROBATION

    def has_hopped(self, time: float) -> bool:
        """Whether it did so faster than one who sat there could have."""
        sat = self._stayed >= SEATED and not self._has_walked
        return sat and self._miss > HOP and time - self._onset < HOP_TIME

    def update(self, peak: Peak, time: float, view: Viewpoint, mixture: Mixture) -> None:
        resumes = peak.serial != self.peak.serial or not self.peak.active
        if peak.active and resumes and not self._is_astray:
            self._onset = time
        self.peak, self.reported = peak, time
        self._direction = view.direction(peak.bearing, peak.height)
        expected, doubt = self._expected(view.origin)
        self.ray = view.ray(self._direction, expected, self._height)
        if not peak.active:
            return
        self._spoken += mixture.period
        offset = math.remainder(azimuth_of(self.ray) - expected, math.tau)
        self._miss = abs(offset) - 2 * doubt
        self._is_astray = self._miss > ASTRAY
        if self.is_doubtful(time):
            return
        if self._is_astray:
            self._stayed, self._has_walked, self._is_astray = 0.0, True, False
        self._stayed += mixture.period
        gain = min(mixture.period / min(self._stayed, SETTLING), 1)
        self._azimuth = expected + min(gain + 2 * doubt / SWAY, 1) * offset
        self._height += gain * (self.ray[2] - self._height)
        self._origin = view.origin
        if view.origin is not None and self.place.is_due(time):
            bearing, error = sharp_bearing(mixture, peak.bearing)
            ray = view.ray(view.direction(bearing, peak.height), expected, self._height)
            midway = view.origin - view.step / 2  # the newest votes are half a period old
            if math.tau * error < VAGUE:
                self.place.add(Sighting(time, midway, view.driven, azimuth_of(ray), math.tau * error))

    def next_ray(self, view: Viewpoint) -> Vector:
        """Where it will be from the next viewpoint. In a pause, one who stands stays in place."""
        stands = self.place.position is not None
        if view.step and stands and not self.peak.active:
            return ray_at(self._expected(view.origin)[0], self.ray[2])
        nearness = self.place.nearness
        return seen_after(self.ray, view.step * (nearness if stands else min(nearness, CLOSE)))

    def surprise(self, peak: Peak, time: float, view: Viewpoint, gate: float) -> float:
        """How unlikely it is that this is its peak, as a negative log. Infinite if it is not."""
        expected, doubt = self._expected(view.origin)
        spread = math.hypot(SWAY, doubt)
        if (self.walks or self._is_astray) and time - self.reported < LAPSE:
            expected, spread = azimuth_of(self.ray), max(spread, WALKERS_SWAY)
        ray = view.ray(view.direction(peak.bearing, peak.height), expected, self._height)
        misfit = abs(math.remainder(azimuth_of(ray) - expected, math.tau)) / spread
        prior = min(self._spoken, WELL_KNOWN) + 0.1  # a ghost of a moment must not outbid a talker
        return misfit**2 / 2 + math.log(spread / prior) if misfit < gate else math.inf

    def release(self) -> None:
        """Its peak was a neighbour's."""
        self._is_astray = False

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
