"""Examples for the speech network: tracks added up, each at a new time, level and colour."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import maximum_filter1d

from srpnmf_ros.acoustics.spectra import Floats
from srpnmf_ros.engine.frontend.bands import BAND_EDGES, BANDS, Levels
from srpnmf_ros.engine.frontend.speech import REGIONS
from training.random_draws import Random, between, pick, wander
from training.speech_tracks import FRAMES, PERIOD, PERIODS

CENTRES = (BAND_EDGES[1:] + BAND_EDGES[:-1]).astype(np.float32) / 2  # Hz
_NEAREST = np.abs(np.log(CENTRES[:, None] / REGIONS)).argmin(axis=1)
TO_REGIONS = (np.eye(len(REGIONS))[_NEAREST] * np.diff(BAND_EDGES)[:, None]).astype(np.float32)
LATELY = 12  # frames
AUDIBLE = 0.3  # speech's share of the power, in its three best regions
PAUSE = 0.01  # of the loudest frame of speech


class Tracks(NamedTuple):
    """Each [track, frame, band]."""

    voices: Floats
    sounds: Floats
    noises: Floats


class Mixtures(NamedTuple):
    levels: Floats  # [frame, example, input]
    targets: Floats  # [frame, example, output]: speech's share of each region, `now` and `lately`
    weights: Floats  # of each target


def mixtures(tracks: Tracks, random: Random, count: int) -> Mixtures:
    speech, others, noise = np.stack([_parts(tracks, random) for _ in range(count)], axis=2)
    levels = Levels(PERIOD)
    heard = [levels.of(period) for period in np.split(speech + others + noise, PERIODS)]
    labels = _labels(speech @ TO_REGIONS, others @ TO_REGIONS, noise @ TO_REGIONS)
    return Mixtures(np.concatenate(heard), *labels)


def _parts(tracks: Tracks, random: Random) -> Floats:
    """Speech, other sounds and noise, [part, frame, band]."""
    parts = speech, others, noise = np.zeros((3, FRAMES, BANDS), np.float32)
    voices = pick(random, {0: 30, 1: 45, 2: 13, 3: 8, 4: 4})
    sounds = pick(random, {0: 35, 1: 55, 2: 10} if voices else {1: 3, 2: 1})
    for part, bank, count, quietest_db, loudest_db in (
        (speech, tracks.voices, voices, -5, 5),
        (others, tracks.sounds, sounds, -14, 8),
    ):
        for track in random.integers(len(bank), size=count):
            late = max(0, int(random.integers(-FRAMES // 8, FRAMES // 2)))
            gain = 10 ** (random.uniform(quietest_db, loudest_db) / 10) * _colour(random, 0.7)
            part[late:] += _drawn_out(bank[track], random)[: FRAMES - late] * gain
    slope = _colour(random, 0.8) / (1 + (CENTRES / between(random, 100, 8000)) ** 2)
    below_db = pick(random, {0: 2, 12: 4, 24: 2, 40: 1}) + random.uniform(0, 12)
    slope *= 10 ** (-below_db / 10) / np.average(slope, weights=np.diff(BAND_EDGES))
    noise += tracks.noises[random.integers(len(tracks.noises))] * slope

    microphone = _colour(random, 1.0) / (1 + (between(random, 20, 350) / CENTRES) ** 4)
    if random.random() < 0.15:  # a low sample rate, or a codec
        top = random.choice([3950, random.uniform(3000, 7000)])
        microphone[np.searchsorted(CENTRES, top) :] *= random.choice([0, 1e-4])
    parts *= microphone
    return parts


def _drawn_out(track: Floats, random: Random) -> Floats:
    """Sometimes slower at the same pitch, as someone who calls out is."""
    if random.random() > 0.2:
        return track
    share, before = np.modf(np.arange(FRAMES, dtype=np.float32) / random.uniform(1.3, 3.5))
    earlier, later = track[before.astype(int)], track[before.astype(int) + 1]
    return earlier + share[:, None] * (later - earlier)


def _colour(random: Random, depth: float) -> Floats:
    """A gain in power for each band: a tilt, and ripples."""
    tilt = random.normal(0, 0.6) * np.log(CENTRES / 1000 + 0.3)
    return np.exp(depth * (tilt + wander(random, BANDS, random.integers(4, 16))), dtype=np.float32)


def _labels(speech: Floats, others: Floats, noise: Floats) -> tuple[Floats, Floats]:
    """From power[frame, example, region]. Steady noise never votes, so it matters little."""
    total = speech + others + noise + 1e-12
    shares = speech / (total - 0.7 * noise)
    audible = np.sort(speech / total)[..., -3:].mean(axis=-1) > AUDIBLE
    loudness = speech.sum(axis=-1)
    now = audible & (loudness > PAUSE * loudness.max(axis=0))
    lately = maximum_filter1d(now, LATELY, axis=0, mode="constant", origin=(LATELY - 1) // 2)
    matters = 0.05 + (1 - noise / total) * (total / total.max(axis=0)) ** 0.15
    always = np.ones_like(loudness)
    return np.dstack([shares, now, lately]), np.dstack([matters, always, always])
