"""Where an array is. For one pose at a time, plain floats are several times quicker than numpy."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Vector = tuple[float, float, float]
Matrix = tuple[Vector, Vector, Vector]  # rows
Quaternion = tuple[float, float, float, float]  # x, y, z, w, as in ROS

ORIGIN = (0.0, 0.0, 0.0)
FARTHEST = 1e9  # m; a position past this is corrupt


class Pose(NamedTuple):
    """The array's frame in one that stands still and whose z axis is up."""

    orientation: Quaternion = (0.0, 0.0, 0.0, 1.0)
    position: Vector | None = None  # m; None if only the orientation is known
    of_base: bool = False  # the pose is the robot's, and the array sits there as `up_axis` says

    @classmethod
    def from_angles(
        cls, yaw: float, pitch: float = 0.0, roll: float = 0.0, position: Vector | None = None
    ) -> Pose:
        """Radians about z, then the new y, then the new x. A positive pitch looks down."""
        turn = (0.0, 0.0, math.sin(yaw / 2), math.cos(yaw / 2))
        nod = (0.0, math.sin(pitch / 2), 0.0, math.cos(pitch / 2))
        lean = (math.sin(roll / 2), 0.0, 0.0, math.cos(roll / 2))
        return cls(_product(_product(turn, nod), lean), position)

    @classmethod
    def from_yaw(cls, yaw: float) -> Pose:
        """A robot of which only the heading is known, in radians."""
        return cls((0.0, 0.0, math.sin(yaw / 2), math.cos(yaw / 2)), None, True)

    @property
    def rotation(self) -> NDArray[np.float64]:
        """[3, 3], from the array's frame to the fixed one."""
        return np.array(self.rows)

    @property
    def rows(self) -> Matrix:
        """The same in plain floats."""
        x, y, z, w = self.orientation
        return (
            (1 - 2 * (y * y + z * z), 2 * (x * y - z * w), 2 * (x * z + y * w)),
            (2 * (x * y + z * w), 1 - 2 * (x * x + z * z), 2 * (y * z - x * w)),
            (2 * (x * z - y * w), 2 * (y * z + x * w), 1 - 2 * (x * x + y * y)),
        )

    @property
    def yaw(self) -> float:
        """The azimuth of the x axis in the fixed frame, in radians."""
        x, y, z, w = self.orientation
        return math.atan2(2 * (w * z + x * y), w * w + x * x - y * y - z * z)

    def turn_to(self, other: Pose, about: Vector) -> float:
        """The part of the rotation to `other` that is about an axis of this frame, in radians."""
        (x, y, z, w), (a, b, c) = self.orientation, about
        x, y, z, w = _product((-x, -y, -z, w), other.orientation)
        return math.remainder(2 * math.atan2(x * a + y * b + z * c, w), math.tau)

    def normalized(self) -> Pose | None:
        """With plain floats and a unit quaternion. None if it is corrupt or has no rotation."""
        x, y, z, w = map(float, self.orientation)
        norm, position = math.hypot(x, y, z, w), None
        if self.position is not None:
            east, north, up = map(float, self.position)
            position = east, north, up
        if not (0 < norm < math.inf and math.hypot(*position or ORIGIN) < FARTHEST):
            return None
        return Pose((x / norm, y / norm, z / norm, w / norm), position, self.of_base)

    def __matmul__(self, inner: Pose) -> Pose:
        """`inner`, which is given in this pose's own frame, in the fixed frame."""
        orientation = _product(self.orientation, inner.orientation)
        if self.position is None or inner.position is None:
            return Pose(orientation)
        (x, y, z), (dx, dy, dz) = self.position, transformed(self.rows, inner.position)
        return Pose(orientation, (x + dx, y + dy, z + dz))

    def inverse(self) -> Pose:
        x, y, z, w = self.orientation
        back = Pose((-x, -y, -z, w))
        if self.position is None:
            return back
        x, y, z = self.position
        return Pose(back.orientation, transformed(back.rows, (-x, -y, -z)))

    def toward(self, other: Pose, share: float) -> Pose:
        """This share of the way to `other`, at a steady speed and rate of turn. It may pass 1."""
        (x, y, z, w), (a, b, c, d) = self.orientation, other.orientation
        cosine = x * a + y * b + z * c + w * d
        angle = math.acos(min(abs(cosine), 1)) + 1e-9  # of half the shorter way round
        mine = math.sin((1 - share) * angle) / math.sin(angle)
        theirs = math.sin(share * angle) / math.copysign(math.sin(angle), cosine)
        orientation = (
            mine * x + theirs * a,
            mine * y + theirs * b,
            mine * z + theirs * c,
            mine * w + theirs * d,
        )
        if self.position is None or other.position is None:
            return Pose(orientation, other.position, other.of_base)
        (x, y, z), (a, b, c) = self.position, other.position
        position = x + share * (a - x), y + share * (b - y), z + share * (c - z)
        return Pose(orientation, position, other.of_base)


def transformed(matrix: Sequence[Sequence[float]], vector: Vector) -> Vector:
    """A 3 × 3 matrix times a vector."""
    x, y, z = vector
    (a, b, c), (d, e, f), (g, h, i) = matrix
    return a * x + b * y + c * z, d * x + e * y + f * z, g * x + h * y + i * z


def untransformed(matrix: Sequence[Sequence[float]], vector: Vector) -> Vector:
    """Its transpose times a vector, which undoes a rotation."""
    x, y, z = vector
    (a, b, c), (d, e, f), (g, h, i) = matrix
    return a * x + d * y + g * z, b * x + e * y + h * z, c * x + f * y + i * z


def _product(first: Quaternion, second: Quaternion) -> Quaternion:
    (x, y, z, w), (a, b, c, d) = first, second
    return (
        w * a + x * d + y * c - z * b,
        w * b - x * c + y * d + z * a,
        w * c + x * b - y * a + z * d,
        w * d - x * a - y * b - z * c,
    )
