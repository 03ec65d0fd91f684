"""Arrays of every kind that the engine takes, and what real microphones make of a scene."""

import numpy as np
from numpy.typing import NDArray
from scipy import fft
from scipy.spatial.distance import pdist

from srpnmf_ros.acoustics.geometry import MicArray, Shape, unit_vectors
from srpnmf_ros.acoustics.spectra import Floats
from training.random_draws import Random, between, pick, wander

KINDS = {"ring": 47, "scatter": 6, "pair": 10, "line": 16, "upright": 4, "solid": 5, "head": 12}
FEW_MICROPHONES = {"ring": 36, "short pair": 26, "pair": 6, "line": 32}
PAIRS = {"pair": (0.05, 1.2), "short pair": (0.08, 0.25)}  # m
SPANS = {"scatter": [1, 1, 0], "upright": [0, 1, 1], "solid": [1, 1, 1]}


def random_array(random: Random, kinds: dict[str, int]) -> MicArray:
    kind = pick(random, kinds)
    if kind == "head":
        return _head(random)
    if kind in PAIRS:
        return MicArray(np.outer([0, between(random, *PAIRS[kind])], [1, 0, 0]))
    if kind == "line":
        places = np.linspace(0, between(random, 0.06, 0.45), random.choice([3, 4, 4, 5, 6, 8]))
        return MicArray(np.outer(places, [1, 0, 0]))
    if kind == "ring":
        mics = pick(random, {3: 2.5, 4: 4, 6: 3, 8: 1})
        ring = _ring(random, mics) * between(random, 0.025, pick(random, {0.06: 1, 0.16: 1}))
        centre = mics > 4 and random.random() < 0.3
        return MicArray(np.vstack([ring, [0, 0, 0]]) if centre else ring)
    radius, mics = between(random, 0.025, 0.16), random.choice([4, 4, 5, 6, 7, 8, 12, 16])
    tries = random.uniform(-radius, radius, (20, mics, 3)) * SPANS[kind]
    return MicArray(max(tries, key=lambda positions: pdist(positions).min()))


def _ring(random: Random, mics: int, elevation: float = 0) -> NDArray[np.float64]:
    return unit_vectors(np.arange(mics) * 2 * np.pi / mics + random.random(), elevation)


def _head(random: Random) -> MicArray:
    """Two ears, a belt or a crown."""
    radius = random.uniform(0.06, 0.15)
    if random.random() < 0.45:
        return MicArray(
            np.outer([1, -1], [0, min(radius, random.uniform(0.08, 0.1)), 0]), body="sphere"
        )
    elevation = random.uniform(0.3, 1) * (random.random() < 0.4)
    ring = _ring(random, pick(random, {3: 1, 4: 4, 6: 1, 8: 2}), elevation)
    return MicArray(radius * ring, body="sphere")


def as_described(array: MicArray, random: Random) -> MicArray:
    """What its owner says of it, who may have left out a head or a housing."""
    if array.body and len(array) == 2 and random.random() < 0.2:
        return MicArray(array.positions * random.uniform(1, 1.15))
    if array.shape is Shape.LINE and not array.body and random.random() < 0.25:
        return MicArray(array.positions * random.uniform(0.9, 1.03))
    return array


def degraded(samples: Floats, rate: int, random: Random) -> Floats:
    """Colour the sound, mismatch the microphones as a housing does, and sometimes spoil more."""
    frequencies = fft.rfftfreq(len(samples), 1 / rate).astype(np.float32)

    def ripple() -> Floats:
        return wander(random, len(frequencies), 12)

    mismatch = between(random, 0.02, 0.35) * np.sqrt(frequencies / 4000)
    spectrum = fft.rfft(np.ascontiguousarray(samples.T)) * np.exp(0.4 * ripple())
    for channel in spectrum:
        phase = mismatch * ripple()
        channel *= np.exp(mismatch * ripple()) * (np.cos(phase) + 1j * np.sin(phase))
    if random.random() < 0.12:
        spectrum[:, frequencies > random.uniform(3000, 6000)] = 0
    samples = fft.irfft(spectrum, len(samples)).T
    if random.random() < 0.06:
        limit = samples.std() * random.uniform(0.3, 2)
        samples = samples.clip(-limit, limit)
    return samples
