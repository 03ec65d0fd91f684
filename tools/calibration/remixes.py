"""Scenes from real rooms: recordings of one talker, moved round by the array's symmetry and mixed.

Recordings with several talkers are never used, so they stay a fair test.
"""

from dataclasses import replace
from itertools import permutations
from pathlib import Path

import numpy as np
from scenes import PERIOD, Drawn, Random, speaking

from srpnmf_ros import MicArray, load_array
from srpnmf_ros.acoustics.geometry import distances, unit_vectors, wrap
from srpnmf_ros.acoustics.spectra import Floats
from srpnmf_ros.evaluation.scene import SEPARATION, Scene, Speaker
from srpnmf_ros.evaluation.truth import Recording, read_truth
from srpnmf_ros.io.audio import read_audio

DURATION = 12.0  # s


def solos(truth: Path) -> list[Recording]:
    return [each for each in read_truth(truth) if len(each.talkers) == 1]


def draw(seed: int, sets: list[list[Recording]]) -> Drawn:
    """Up to four talkers from the solos of one set, which share an array."""
    random = np.random.default_rng(seed)
    recordings = sets[random.integers(len(sets))]
    array = load_array(recordings[0].array)
    speakers: list[Speaker] = []
    images = []
    for _ in range(random.choice([1, 1, 2, 3, 4])):
        recording = recordings[random.integers(len(recordings))]
        order, azimuth = _symmetry(array, recording.talkers[0].azimuth_deg, random)
        apart = wrap(np.radians([azimuth - each.azimuth_deg for each in speakers]))
        if (np.abs(apart) > np.radians(SEPARATION)).all():
            samples, rate = read_audio(recording.file)
            images.append(_looped(samples, rate, random)[:, order])
            speakers.append(Speaker(recording.file, azimuth, elevation_deg=np.nan))
    scene = replace(Scene(array, tuple(speakers)), duration=DURATION, sample_rate=rate)
    return scene, np.sum(images, axis=0), speaking(scene, images)


def _symmetry(array: MicArray, azimuth_deg: float, random: Random) -> tuple[list[int], float]:
    """An order of the channels that keeps the array's shape, and where it puts the talker."""
    apart = distances(array.positions)
    orders = map(list, permutations(range(len(array))))
    kept = [each for each in orders if np.allclose(apart[each][:, each], apart, atol=1e-3)]
    order = kept[random.integers(len(kept))]
    centred = array.positions - array.positions.mean(axis=0)
    leads = centred[order] @ unit_vectors(np.radians(azimuth_deg))
    x, y, _ = np.linalg.lstsq(centred, leads, rcond=1e-2)[0]
    return order, float(np.degrees(np.arctan2(y, x)))


def _looped(samples: Floats, rate: int, random: Random) -> Floats:
    """The spoken part, from a random place in it and at a random level."""
    size = round(PERIOD * rate)
    periods = samples[: len(samples) // size * size].reshape(-1, size, samples.shape[1])
    power = periods.var(axis=(1, 2))
    first, last = np.flatnonzero(power > power.mean() / 2)[[0, -1]]
    spoken = np.roll(periods[first : last + 1], random.integers(len(periods)), axis=0)
    gain = 0.03 * 10 ** random.uniform(-0.2, 0.2) / spoken.std()
    return np.float32(gain) * np.resize(spoken, (round(DURATION * rate), samples.shape[1]))
