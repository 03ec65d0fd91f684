"""How an array is turned on its robot, from speech at the robot's front and at its left."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from srpnmf_ros.acoustics.geometry import MicArray, unit_vectors, wrap
from srpnmf_ros.errors import InputError

SAME_TALKER = math.radians(15)
LEAST_HEARD = 5  # estimates
RIVAL = 0.7  # a direction heard this much as the commonest leaves it unclear who is meant
SQUARE = math.radians(35)  # how far from a right angle the two places may be


@dataclass(frozen=True)
class Orientation:
    """Where the robot's front is in the array's frame, and whether its left is clockwise of it."""

    front: float  # rad
    mirrored: bool

    def correct(self, array: MicArray) -> MicArray:
        """The same microphones in the robot's frame."""
        left = self.front + (-math.pi / 2 if self.mirrored else math.pi / 2)
        axes = np.array([unit_vectors(self.front), unit_vectors(left), [0, 0, 1]])
        positions, facing = array.positions @ axes.T, axes @ array.facing
        return MicArray(
            positions,
            array.channels,
            facing,
            array.stream_channels,
            array.playback_channels,
            array.body,
        )


def talker_azimuth(azimuths: Sequence[float], side: str) -> float:
    """Of the one who speaks most, from the azimuths of the active sources in each estimate."""
    heard = np.array(azimuths)
    apart = wrap(heard[:, None] - heard)
    near = np.abs(apart) < SAME_TALKER
    support = near.sum(axis=1)
    if support.max(initial=0) < LEAST_HEARD:
        raise InputError(
            f"Nobody was heard at the {side}. Speak up and keep speaking; "
            "if that doesn't help, run `srpnmf doctor`."
        )
    best = support.argmax()
    if support[np.abs(apart[best]) > 2 * SAME_TALKER].max(initial=0) > RIVAL * support[best]:
        raise InputError(
            f"Speech came from several directions at the {side}. Stand still, "
            "away from walls, and let only one person speak."
        )
    return float(wrap(heard[best] - np.median(apart[best, near[best]])))


def find_orientation(array: MicArray, front: float, left: float) -> Orientation:
    """The orientation that puts the azimuths measured for the front and the left at 0° and 90°."""
    if array.ambiguous:
        return _from_one_side(array, front, left)
    turn = float(wrap(left - front))
    if abs(abs(turn) - math.pi / 2) > SQUARE:
        raise _not_square(front, left)
    return Orientation(front, mirrored=turn < 0)


def _from_one_side(array: MicArray, front: float, left: float) -> Orientation:
    """An array with a mirror image hears only how far along it each talker is.

    For the front and the left, that gives the array's own axis in the robot's frame.
    """
    facing = math.atan2(array.facing[1], array.facing[0])
    along_x, along_y = math.sin(front - facing), math.sin(left - facing)
    if abs(along_x**2 + along_y**2 - 1) > math.sin(SQUARE):
        raise _not_square(front, left)
    # It faces a quarter turn clockwise of its axis, or else is mirrored. Of the two sides,
    # take the front, or the left for an array that runs from front to back.
    normal_x, normal_y = along_y, -along_x
    mirrored = 4 * normal_x + normal_y < 0
    return Orientation(
        float(wrap(facing + math.atan2(along_x, -normal_x if mirrored else normal_x))), mirrored
    )


def _not_square(front: float, left: float) -> InputError:
    return InputError(
        f"The front was heard at {math.degrees(front):.0f}° and the left at "
        f"{math.degrees(left):.0f}°, which are not a quarter turn apart. Try again; if it "
        "repeats, the array's channels or positions are wrong, which `srpnmf doctor` checks."
    )
