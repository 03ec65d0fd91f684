"""Between the array's frame and a level one that keeps still while the robot turns."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from srpnmf_ros.acoustics.geometry import MicArray, Shape
from srpnmf_ros.errors import InputError

Vector = tuple[float, float, float]

STEEPEST = 0.999  # as a sine; a direction keeps its azimuth


class Mount:
    """How the array sits on the robot. A *bearing* is an angle about the up axis, in turns."""

    def __init__(self, array: MicArray, up_axis: Sequence[float]) -> None:
        up = np.array(up_axis) / np.linalg.norm(up_axis)
        ahead = np.eye(3)[0 if abs(up[0]) < 0.9 else 1]
        ahead = ahead - up * (ahead @ up)
        ahead /= np.linalg.norm(ahead)
        level = np.array([ahead, np.cross(up, ahead), up])
        self.to_level: NDArray[np.float32] = level.astype(np.float32)
        self.array = array
        self.one_sided = array.is_mirrored_about(up)
        if array.shape is Shape.LINE:
            # A line hears only the angle to itself, so its talkers are taken to be level.
            along, facing, _ = array.axes
            side = np.cross(up, along)
            if np.linalg.norm(side) < 0.2:
                raise InputError("up_axis runs along the line of microphones. Mount it level.")
            side *= (1 if side @ facing >= 0 else -1) / np.linalg.norm(side)
            laid_level = np.outer(along, along) + np.outer(side, facing)
            self.to_level = (level @ laid_level).astype(np.float32)
        self._level_to_axes = (array.axes @ level.T).tolist()
        self._axes_to_array = array.axes.T.tolist()

    def direction(self, bearing: float, height: float) -> Vector:
        """The unit vector in the array's frame, on its facing side. `height` is along up."""
        height = max(-STEEPEST, min(height, STEEPEST))
        radius = math.sqrt(1 - height * height)
        level = radius * math.cos(math.tau * bearing), radius * math.sin(math.tau * bearing), height
        a, b, c = _apply(self._level_to_axes, level)
        if self.array.shape is Shape.LINE:
            b, c = math.hypot(b, c), 0.0
        elif self.array.shape is Shape.PLANE:
            c = abs(c)
        return _apply(self._axes_to_array, (a, b, c))


def _apply(matrix: list[list[float]], vector: Vector) -> Vector:
    """For one vector, plain arithmetic is several times quicker than numpy."""
    x, y, z = vector
    (a, b, c), (d, e, f), (g, h, i) = matrix
    return a * x + b * y + c * z, d * x + e * y + f * z, g * x + h * y + i * z


class Heading:
    """How far the robot has turned, in turns. It keeps still while the yaw is unknown."""

    def __init__(self) -> None:
        self._yaw: float | None = None
        self._sample = 0
        self._turned = 0.0
        self.rate = 0.0  # turns a sample

    def update(self, sample: int, yaw: float | None) -> None:
        """Take the yaw, in radians, at a later sample."""
        if yaw is not None and not math.isfinite(yaw):
            yaw = None
        change = 0.0
        if yaw is not None and self._yaw is not None:
            change = math.remainder((yaw - self._yaw) / math.tau, 1)
        self.rate = change / max(sample - self._sample, 1)
        self._turned = math.remainder(self._turned + change, 1)
        self._yaw, self._sample = yaw, sample

    def at(self, sample: int) -> float:
        """Interpolated between the last two updates."""
        return self._turned - self.rate * (self._sample - sample)


def in_sectors(directions: NDArray[np.floating], sectors: Sequence[float]) -> NDArray[np.bool_]:
    """Which directions[n, xyz] lie in any of the sectors (from and to, in degrees)."""
    starts, ends = np.array(sectors).reshape(-1, 2).T
    widths = np.where(ends - starts >= 360, 360, (ends - starts) % 360)
    azimuths = np.degrees(np.arctan2(directions[:, 1:2], directions[:, :1]))
    return ((azimuths - starts) % 360 <= widths).any(axis=1)
