"""The array's motion, and its view of the fixed frame at one instant.

Peaks are found in the array's own level frame, less its turns about its up axis: a *bearing* is an
angle about that axis, in turns, and a *height* is the sine of an elevation. A *ray* is a unit
vector in the fixed frame. A place on the floor is the complex number x + iy, in metres.
"""

from __future__ import annotations

import math

from srpnmf_ros.acoustics.geometry import Shape
from srpnmf_ros.acoustics.pose import Pose, Vector, transformed, untransformed
from srpnmf_ros.engine.mount import Mount

STEEPEST = 0.999  # as a height; a direction keeps its azimuth
FASTEST = 5.0  # m/s; a pose that moves faster was reset, or corrected on a map
UPRIGHT = math.radians(2)  # less tilt than this is a floor's unevenness
LEVEL = math.cos(math.radians(5))  # a plane this near to level hears only its facing side
USUAL_HEIGHT = 0.2  # of a talker
BEHIND = math.radians(2)  # a talker who is expected less far behind a flat array is before it
# Echoes make a flat array hear a talker at its edge up to EDGE off it. Past CLEAR it hears true.
EDGE, CLEAR = math.radians(25), math.radians(38)


class Trajectory:
    """The poses at the ends of the last two blocks, and between them."""

    def __init__(self) -> None:
        self._samples = 0, 0
        self._poses: tuple[Pose | None, Pose | None] = None, None

    def add(self, sample: int, pose: Pose | None) -> None:
        self._samples, self._poses = (self._samples[1], sample), (self._poses[1], pose)

    def at(self, sample: int) -> Pose | None:
        (start, end), (first, last) = self._samples, self._poses
        if first is None or last is None or sample == end:
            return last
        return first.toward(last, (sample - start) / (end - start))


class Viewpoint:
    """Where the array is, and how it got there from the viewpoint before.

    While the pose is unknown the array is taken to keep still. When it is known again it may be
    anywhere: it has `jumped`, and the talkers stay where the array hears them.
    """

    def __init__(self, mount: Mount) -> None:
        self.mount, self.rows = mount, mount.rows  # from the array's frame to the fixed one
        self.pose: Pose | None = None
        self.origin: complex | None = None
        self.step, self.driven = 0j, 0.0  # m since the viewpoint before, and in all
        self.turn, self.heading = 0.0, 0.0  # the same for turns about the array's up axis
        self.jumped = False
        self.moves_peaks = False  # by more than `heading` allows for
        self.is_plain = True  # turns are all that there is to allow for, or nothing is known

    def after(self, mount: Mount, pose: Pose | None, elapsed: float) -> Viewpoint:
        """The next viewpoint, `elapsed` seconds on."""
        view = Viewpoint(mount)
        view.pose, view.rows, view.is_plain = pose, self.rows, self.is_plain
        if pose:
            view.rows, view.origin = pose.rows, pose.position and complex(*pose.position[:2])
            view.is_plain = not mount.one_sided and math.dist(view.rows[2], mount.up) < UPRIGHT
            step = 0j if view.origin is None or self.origin is None else view.origin - self.origin
            if not self.pose or abs(step) > FASTEST * elapsed:
                view.jumped = True
            elif view.rows == self.rows:
                view.step, view.moves_peaks = step, bool(step)
            else:
                view.step, view.turn = step, self.pose.turn_to(pose, about=mount.up) / math.tau
                view.moves_peaks = bool(step) or not (view.is_plain and self.is_plain)
        view.heading = math.remainder(self.heading + view.turn, 1)
        view.driven = self.driven + abs(view.step)
        return view

    def direction(self, bearing: float, height: float) -> Vector:
        """A peak's unit vector in the array's frame, on its facing side."""
        level = ray_at(math.tau * (bearing - self.heading), height)
        return self.mount.folded(untransformed(self.mount.rows, level))

    def peak(self, ray: Vector) -> tuple[float, float]:
        """The bearing and the height at which a ray is heard."""
        direction = self.mount.folded(untransformed(self.rows, ray))
        ahead, left, height = transformed(self.mount.rows, direction)
        return math.atan2(left, ahead) / math.tau + self.heading, height

    def ray(
        self, direction: Vector, azimuth: float | None = None, height: float = USUAL_HEIGHT
    ) -> Vector:
        """Of the rays that sound like `direction`, the nearest to this azimuth and height."""
        ray, shape = transformed(self.rows, direction), self.mount.array.shape
        if self.is_plain or shape is Shape.SPACE:
            return ray
        normal = transformed(self.rows, self.mount.facing)
        if abs(normal[2]) > LEVEL and shape is Shape.PLANE:
            return ray
        off = _dot(ray, normal)
        edge = _sum(1, ray, -off, normal)  # what the array hears well: the part along itself
        if shape is Shape.LINE:  # it hears nothing else, so its talkers are taken to be level
            axis = azimuth_of(transformed(self.rows, self.mount.along))
            edge, side = ray_at(azimuth_of(edge), 0.0), ray_at(axis + math.pi / 2, 0.0)
            normal = side if _dot(side, normal) >= 0 else ray_at(axis - math.pi / 2, 0.0)
        length = math.hypot(*edge) + 1e-12
        expected = ray_at(azimuth_of(ray) if azimuth is None else azimuth, height)
        wanted = math.atan2(_dot(expected, normal), _dot(expected, edge) / length)
        heard = math.asin(max(0, min(off, 1)))
        angle = min(max(abs(wanted), (heard - EDGE) * CLEAR / (CLEAR - EDGE)), heard)
        angle = -angle if wanted < -BEHIND else angle
        return _sum(math.cos(angle) / length, edge, math.sin(angle), normal)


def ray_at(azimuth: float, height: float) -> Vector:
    height = max(-STEEPEST, min(height, STEEPEST))
    radius = math.sqrt(1 - height * height)
    return radius * math.cos(azimuth), radius * math.sin(azimuth), height


def azimuth_of(vector: Vector) -> float:
    return math.atan2(vector[1], vector[0])


def seen_after(ray: Vector, step: complex) -> Vector:
    """The ray to the same thing after a step, which is in units of its distance over the floor."""
    x, y, z = ray
    step *= math.hypot(x, y)
    x, y = x - step.real, y - step.imag
    norm = math.hypot(x, y, z) + 1e-12
    return x / norm, y / norm, z / norm


def _dot(first: Vector, second: Vector) -> float:
    return first[0] * second[0] + first[1] * second[1] + first[2] * second[2]


def _sum(a: float, first: Vector, b: float, second: Vector) -> Vector:
    (x, y, z), (u, v, w) = first, second
    return a * x + b * u, a * y + b * v, a * z + b * w
