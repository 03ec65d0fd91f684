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
HEIGHT_SAY = 0.4  # beside an azimuth, which arrays hear better
FACING_ODDS = 0.05  # radians; how much better the far side must fit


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
    """Where the array is, and how it got there from the viewpoint `before`, `elapsed` s ago.

    While the pose is unknown the array is taken to keep still. When it is known again it may be
    anywhere: it has `jumped`, and the talkers stay where the array hears them.
    """

    def __init__(
        self,
        mount: Mount,
        pose: Pose | None = None,
        before: Viewpoint | None = None,
        elapsed: float = 0.0,
    ) -> None:
        self.mount, self.pose = mount, pose
        self.origin = complex(*pose.position[:2]) if pose and pose.position else None
        self.step = 0j  # m since `before`
        self.turn = 0.0  # turns about the array's up axis since `before`
        self.jumped = False
        if pose and before:
            if self.origin is not None and before.origin is not None:
                self.step = self.origin - before.origin
            self.jumped = before.pose is None or abs(self.step) > FASTEST * elapsed
            if self.jumped:
                self.step = 0j
            elif before.pose and pose.orientation != before.pose.orientation:
                self.turn = before.pose.turn_to(pose, about=mount.up) / math.tau
        self.heading: float = math.remainder(before.heading + self.turn, 1) if before else 0.0
        self.driven: float = before.driven + abs(self.step) if before else 0.0  # m in all
        self.rows = pose.rows if pose else before.rows if before else mount.rows
        self._is_posed: bool = bool(pose or (before and before._is_posed))
        # `heading` takes care of an upright array that only turns, if it hears all round.
        self._is_simple: bool = not mount.one_sided and math.dist(self.rows[2], mount.up) < UPRIGHT
        self.moves_peaks = bool(
            self.step
            or ((pose and before and self.rows != before.rows)
            and not (self._is_simple and before and before._is_simple))
        )

    def direction(self, bearing: float, height: float) -> Vector:
        """A peak's unit vector in the array's frame, on its facing side."""
        level = ray_at(math.tau * (bearing - self.heading), height)
        return self.mount.folded(untransformed(self.mount.rows, level))

    def ray(
        self, direction: Vector, azimuth: float | None = None, height: float = USUAL_HEIGHT
    ) -> Vector:
        """The same in the fixed frame, or its mirror image if that is more as expected."""
        shape = self.mount.array.shape
        x, y, z = ray = transformed(self.rows, direction)
        if self._is_simple or shape is Shape.SPACE or not self._is_posed:
            return ray
        nx, ny, nz = transformed(self.rows, self.mount.facing)
        if shape is Shape.LINE:
            # A line hears only the angle to itself, so its talkers are taken to be level.
            ax, ay, az = transformed(self.rows, self.mount.along)
            along, level = x * ax + y * ay + z * az, math.hypot(ax, ay) + 1e-9
            across = math.copysign(math.sqrt(max(1 - along * along, 0)), ax * ny - ay * nx)
            nx, ny, nz = -ay / level, ax / level, 0.0
            x, y, z = ray = along * ny + across * nx, across * ny - along * nx, 0.0
        elif abs(nz) > LEVEL:
            return ray
        twice = 2 * (x * nx + y * ny + z * nz)
        mirrored = x - twice * nx, y - twice * ny, z - twice * nz

        def miss(each: Vector) -> float:
            turn = 0.0 if azimuth is None else math.remainder(azimuth_of(each) - azimuth, math.tau)
            return math.hypot(turn, HEIGHT_SAY * (each[2] - height))

        return mirrored if miss(mirrored) + FACING_ODDS < miss(ray) else ray

    def peak(self, ray: Vector) -> tuple[float, float]:
        """The bearing and the height at which a ray is heard."""
        direction = self.mount.folded(untransformed(self.rows, ray))
        ahead, left, height = transformed(self.mount.rows, direction)
        return math.atan2(left, ahead) / math.tau + self.heading, height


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
