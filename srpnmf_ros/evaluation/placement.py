"""Random places for talkers: apart, inside the room, and where the array can report them."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import ArrayLike

from srpnmf_ros.acoustics.geometry import MicArray, Shape, unit_vectors, wrap
from srpnmf_ros.errors import InputError

WALL_CLEARANCE = 0.3  # m
SEPARATION = 20.0  # deg between talkers as they start
SIDE_CLEARANCE = 20.0  # deg from the ends of a line or the edge of an upright plane


def _front(array: MicArray) -> tuple[float, float]:
    """The middle and the half-width of the azimuths that the array reports, in degrees."""
    if not array.ambiguous:
        return 0.0, 180.0
    return math.degrees(math.atan2(array.facing[1], array.facing[0])), 90.0 - SIDE_CLEARANCE


def azimuths(array: MicArray, count: int, rng: np.random.Generator) -> list[float]:
    middle, half = _front(array)
    slack = 2 * half - SEPARATION * (count - array.ambiguous)
    if slack < 0:
        raise InputError(f"{count} talkers don't fit {SEPARATION:g}° apart. Ask for fewer.")
    spaced = np.sort(rng.uniform(0, slack, count)) + SEPARATION * np.arange(count)
    first = middle - half if array.ambiguous else rng.uniform(-180, 180)
    return [round(first + azimuth, 1) for azimuth in rng.permutation(spaced)]


def free_azimuth(array: MicArray, taken: list[float], rng: np.random.Generator) -> float:
    """One that is clear of those taken, or as clear as can be."""
    middle, half = _front(array)
    tries = middle + rng.uniform(-half, half, 100)
    apart = np.degrees(np.abs(wrap(np.radians(tries[:, None] - taken))))
    return round(float(tries[apart.min(axis=1, initial=SEPARATION).argmax()]), 1)


def elevation(array: MicArray, rng: np.random.Generator) -> float:
    if array.shape is Shape.LINE:
        return 0.0  # a line hears elevation as a change of azimuth
    if array.shape is Shape.PLANE and not array.ambiguous:
        return round(rng.uniform(0, 40) * np.sign(array.facing[2]), 1)
    return round(rng.uniform(-10, 30) * (-1 if array.facing[2] < -0.5 else 1), 1)


def pace(array: MicArray, azimuth: float, duration: float, rng: np.random.Generator) -> float:
    """A walker's degrees a second, slow enough to stay on the side that the array faces."""
    rate = rng.uniform(10, 30)
    if not array.ambiguous:
        return round(rate * rng.choice([-1, 1]), 1)
    middle, half = _front(array)
    to_middle = math.degrees(wrap(math.radians(middle - azimuth)))
    return round(math.copysign(min(rate, (half + abs(to_middle)) / duration), to_middle), 4)


def reach(room: ArrayLike, place: ArrayLike, azimuth: ArrayLike, elevation_deg: float) -> float:
    """The greatest distance that is clear of the walls in all these directions."""
    directions = unit_vectors(np.radians(azimuth), np.radians(elevation_deg))
    space = np.where(directions > 0, np.subtract(room, place), place) - WALL_CLEARANCE
    return float(1 / (np.abs(directions) / space).max())
