"""A microphone array, and which directions its shape lets it tell apart."""

from __future__ import annotations

from collections.abc import Sequence
from enum import Enum
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from srpnmf_ros.errors import InputError
from srpnmf_ros.values import as_choice, as_list, as_numbers, as_vector, as_whole_number

MAX_MICROPHONES = 32
MAX_CHANNELS = 256
MAX_APERTURE = 3.0  # m; anything wider was typed in millimetres or centimetres
MIN_SPACING = 0.001  # m
BODIES = ("sphere",)
ROUNDNESS = 0.8  # on a sphere, the least distance from its centre as a share of the greatest
FLAT_SPREAD = 0.002  # m
FLAT_SHARE = 0.03  # of the aperture
LEVEL_TILT = np.radians(3)  # a plane within this of level has no mirror image in azimuth


class Shape(Enum):
    """How many dimensions the microphones span."""

    LINE = 1
    PLANE = 2
    SPACE = 3


class MicArray:
    """Microphone positions in metres, their channels in the stream, and the side they face.

    `stream_channels` is the width of the device's stream, where it is known. It lets a recording
    that holds only the microphones' channels be recognised. `playback_channels` carry what the
    robot itself plays. With `body="sphere"` the microphones lie on a solid ball about the origin.
    """

    def __init__(
        self,
        positions: ArrayLike,
        channels: ArrayLike | None = None,
        facing: ArrayLike | None = None,
        stream_channels: int | None = None,
        playback_channels: Sequence[int] = (),
        body: str | None = None,
    ) -> None:
        self.positions = _checked_positions(positions)  # [mic, xyz]
        self.playback_channels = _checked_channels("playback_channels", playback_channels)
        if channels is None and self.playback_channels:
            channels = range(len(self))
        self.channels = None if channels is None else _checked_channels("channels", channels)
        self.stream_channels = stream_channels
        self._check_stream()
        self.body = None if body is None else _checked_body(body, self.positions)
        self.aperture = float(distances(self.positions).max())

        centred = self.positions - self.positions.mean(axis=0)
        axes = np.linalg.svd(centred)[2]
        spread = np.ptp(centred @ axes.T, axis=0)
        flat = max(FLAT_SPREAD, FLAT_SHARE * self.aperture)
        self.shape = Shape(1 + int(np.count_nonzero(spread[1:] >= flat)))
        # Rows: the line, the facing side, their normal; or two in the plane and the facing normal.
        self.axes = _facing_axes(self.shape, axes, facing)
        self.facing = self.axes[1 if self.shape is Shape.LINE else 2]

    def __len__(self) -> int:
        return len(self.positions)

    def _check_stream(self) -> None:
        microphones = range(len(self)) if self.channels is None else self.channels
        if len(microphones) != len(self):
            raise InputError(
                f"`channels` must be {len(self)} different channels, one for each position; "
                f"got {list(microphones)}."
            )
        if both := set(microphones) & set(self.playback_channels):
            raise InputError(
                f"Channel {min(both)} is in `playback_channels`, but the microphones are on "
                f"{list(microphones)}. Correct that or `channels`; both count from 0."
            )
        last = max(*microphones, *self.playback_channels)
        if self.stream_channels and self.stream_channels <= last:
            raise InputError(
                f"`stream_channels` is {self.stream_channels}, too few for channel {last}. "
                "Channels count from 0."
            )

    def part(self, mics: list[int]) -> MicArray:
        """Some of the microphones, facing the same way if they keep the shape."""
        same_shape = MicArray(self.positions[mics]).shape is self.shape
        facing = self.facing if same_shape else None
        return MicArray(self.positions[mics], facing=facing, body=self.body)

    @cached_property
    def ambiguous(self) -> bool:
        """Whether each azimuth has a mirror image that sounds the same."""
        return self.is_mirrored_about(np.eye(3)[2])

    def is_mirrored_about(self, axis: NDArray[np.float64]) -> bool:
        """The same for angles about any unit vector."""
        tilted = self.shape is Shape.LINE or abs(self.facing @ axis) < np.cos(LEVEL_TILT)
        return self.shape is not Shape.SPACE and bool(tilted)

    def channels_in(self, width: int) -> list[int]:
        """Each microphone's column in a stream of `width` channels."""
        if self.channels is None:
            if width == len(self):
                return list(range(width))
            remedy = (
                "Add `channels` to the array, to say which are the microphones."
                if width > len(self)
                else "Record every microphone, or choose the array that made this audio."
            )
            raise InputError(
                f"The audio has {width} channel(s), but the array has {len(self)} microphones. "
                + remedy
            )
        if width > max(self.channels):
            return list(self.channels)
        if (self.stream_channels or self.playback_channels) and width == len(self):
            return [sorted(self.channels).index(channel) for channel in self.channels]
        raise InputError(
            f"The audio has {width} channel(s), but the array reads channels "
            f"{list(self.channels)}, counted from 0. Check the array and the device's firmware."
        )

    def playback_in(self, width: int) -> list[int]:
        """The playback channels that a stream of `width` channels has."""
        microphones = self.channels_in(width)
        return [each for each in self.playback_channels if each < width and each not in microphones]


def distances(positions: NDArray[np.floating]) -> NDArray[np.float64]:
    """Distance between each two microphones, [mic, mic]."""
    return np.linalg.norm(positions[:, None] - positions, axis=-1)


def unit_vectors(azimuth: ArrayLike, elevation: ArrayLike = 0.0) -> NDArray[np.float64]:
    """Directions [..., xyz] from angles in radians."""
    azimuth, elevation = np.broadcast_arrays(azimuth, elevation)
    level = np.cos(elevation)
    return np.stack([level * np.cos(azimuth), level * np.sin(azimuth), np.sin(elevation)], axis=-1)


def wrap(angle: ArrayLike) -> NDArray[np.float64]:
    """The same angle in (-pi, pi]."""
    return np.pi - (np.pi - np.asarray(angle)) % (2 * np.pi)


def _checked_positions(value: ArrayLike) -> NDArray[np.float64]:
    rows = as_list("positions", value)
    positions = np.array([as_vector(f"positions[{mic}]", row) for mic, row in enumerate(rows)])
    if not 2 <= len(positions) <= MAX_MICROPHONES:
        raise InputError(
            f"An array needs 2 to {MAX_MICROPHONES} microphones; `positions` has {len(positions)}."
        )
    apart = distances(positions)
    if apart.max() > MAX_APERTURE:
        raise InputError(
            f"The array is {apart.max():g} m wide, and the limit is {MAX_APERTURE:g} m. "
            "Are the positions in millimetres or centimetres? Give them in metres."
        )
    together = np.argwhere(np.triu(apart < MIN_SPACING, k=1))
    if len(together):
        raise InputError(
            f"Microphones {together[0, 0]} and {together[0, 1]} are at the same place. "
            "Give each its own position, in metres."
        )
    return positions


def _checked_channels(name: str, value: object) -> tuple[int, ...]:
    limits = 0, MAX_CHANNELS - 1
    channels = [as_whole_number(name, each, limits) for each in as_numbers(name, value, limits)]
    if len(set(channels)) < len(channels):
        raise InputError(f"`{name}` has channel {max(channels, key=channels.count)} twice.")
    return tuple(channels)


def _checked_body(value: str, positions: NDArray[np.float64]) -> str:
    body = as_choice("body", value, BODIES)
    radii = np.linalg.norm(positions, axis=1)
    if radii.min() < ROUNDNESS * radii.max():
        raise InputError(
            f"With `body: sphere` the microphones must be equally far from the origin; these are "
            f"{radii.min():.3f} to {radii.max():.3f} m from it. Measure `positions` from the "
            "sphere's centre, or leave out `body`."
        )
    return body


def _facing_axes(
    shape: Shape, axes: NDArray[np.float64], facing: ArrayLike | None
) -> NDArray[np.float64]:
    """Right-handed axes of the array, turned to the side that it faces."""
    x, y, z = np.eye(3)
    if facing is not None:
        facing = np.array(as_vector("facing", facing))
        if not np.linalg.norm(facing):
            raise InputError("`facing` must be an [x, y, z] vector that is not zero.")
        facing = facing / np.linalg.norm(facing)
    if shape is Shape.SPACE:
        return np.eye(3)

    if shape is Shape.LINE:
        level = np.cross(z, axes[0])
        if np.linalg.norm(level) < np.sin(np.radians(10)):
            raise InputError("A vertical line of microphones can't hear azimuth. Mount it level.")
        normal = level / np.linalg.norm(level)
        defaults = [side for side in (x, y) if abs(side @ axes[0]) <= np.sqrt(0.5) + 1e-9]
    else:
        normal = axes[2]
        defaults = [side for side in (z, x, y) if abs(side @ normal) >= np.sqrt(0.5) - 1e-9]
    if facing is None:
        facing = next(iter(defaults), y if abs(y @ normal) > 0.1 else x)
    if abs(facing @ normal) < 0.05:
        raise InputError(
            f"`facing` must point to one side of the array's {shape.name.lower()}, such as "
            f"{(normal.round(2) + 0).tolist()}; {(facing.round(2) + 0).tolist()} picks neither."
        )
    normal = normal * np.sign(facing @ normal)

    if shape is Shape.LINE:
        return np.array([np.cross(normal, z), normal, z])
    along = x if abs(normal[0]) < 0.9 else y
    along = along - normal * (along @ normal)
    along = along / np.linalg.norm(along)
    return np.array([along, np.cross(normal, along), normal])
