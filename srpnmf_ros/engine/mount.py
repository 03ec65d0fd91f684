"""How the array sits on the robot, and which directions it can report."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from srpnmf_ros.acoustics.geometry import MicArray, Shape
from srpnmf_ros.acoustics.pose import ORIGIN, Pose, Vector
from srpnmf_ros.errors import InputError


class Mount:
    """`rows` takes a vector from the array's frame to the robot's, whose z axis is up."""

    def __init__(self, array: MicArray, up_axis: Sequence[float]) -> None:
        self.array, self.rows = array, mounting(up_axis).rows
        self.up = self.rows[2]
        self.along, self.facing = tuple(array.axes[0].tolist()), tuple(array.facing.tolist())
        self.one_sided = array.is_mirrored_about(np.array(self.up))
        level = np.array(self.rows)
        if array.shape is Shape.LINE:
            # A line hears only the angle to itself, so its talkers are taken to be level.
            side = np.cross(self.up, self.along)
            if np.linalg.norm(side) < 0.2:
                raise InputError("up_axis runs along the line of microphones. Mount it level.")
            side *= (1 if side @ self.facing >= 0 else -1) / np.linalg.norm(side)
            level = level @ (np.outer(self.along, self.along) + np.outer(side, self.facing))
        self.to_level: NDArray[np.float32] = level.astype(np.float32)  # for votes

    def folded(self, direction: Vector) -> Vector:
        """The unit vector on the array's facing side that sounds the same as `direction`."""
        if self.array.shape is Shape.SPACE:
            return direction
        (x, y, z), (fx, fy, fz) = direction, self.facing
        if self.array.shape is Shape.PLANE:
            behind = 2 * min(x * fx + y * fy + z * fz, 0)
            return x - behind * fx, y - behind * fy, z - behind * fz
        ax, ay, az = self.along
        along = x * ax + y * ay + z * az
        across = math.sqrt(max(1 - along * along, 0))
        return along * ax + across * fx, along * ay + across * fy, along * az + across * fz


def mounting(up_axis: Sequence[float]) -> Pose:
    """The array on the robot, with its x axis as far ahead as can be, or y if x is nearly up."""
    x, y, z = (each / math.hypot(*up_axis) for each in up_axis)
    pitch, roll = math.atan2(-x, math.hypot(y, z)), math.atan2(y, z)
    ahead, left, _ = Pose.from_angles(0.0, pitch, roll).rotation[:, 1]
    yaw = 0.0 if abs(x) < 0.9 else -math.atan2(left, ahead)
    return Pose.from_angles(yaw, pitch, roll, ORIGIN)
