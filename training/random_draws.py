"""Random draws that the generators of clips, mixtures and scenes share."""

from collections.abc import Mapping
from typing import TypeVar

import numpy as np

from srpnmf_ros.acoustics.spectra import Floats

Random = np.random.Generator
Choice = TypeVar("Choice")


def between(random: Random, low: float, high: float) -> float:
    """Uniform in the logarithm."""
    return float(np.exp(random.uniform(np.log(low), np.log(high))))


def pick(random: Random, weights: Mapping[Choice, float]) -> Choice:
    chances = np.array(list(weights.values()))
    return list(weights)[random.choice(len(chances), p=chances / chances.sum())]


def wander(random: Random, length: int, knots: int | np.integer) -> Floats:
    """A line through so many normal values, evenly spaced."""
    places = np.linspace(0, length, knots)
    return np.interp(np.arange(length), places, random.standard_normal(knots)).astype(np.float32)
