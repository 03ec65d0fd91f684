"""Voices and music as a moving array hears them without a room, a period at a time."""

import cmath
import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np
import soundfile

from srpnmf_ros.evaluation.scene import VOICES

RATE, PERIOD = 16000, 1600
MARGIN = 64  # samples either side of a period, which take the delays' wrap-around


@cache
def voice(number):
    samples = soundfile.read(VOICES[number])[0]
    return samples / samples.std()


@cache
def music():
    """Struck chords, four a second."""
    rng, times = np.random.default_rng(0), np.arange(RATE // 4) / RATE
    pitches = 220 * 2 ** (rng.choice([0, 2, 4, 7, 9, 12, 14, 16], (24, 3)) / 12)
    partials = np.arange(1, 11)[:, None]
    tones = np.sin(math.tau * pitches[..., None, None] * partials * times)
    samples = (tones * np.exp(-(4 + partials) * times) / partials).sum(axis=(1, 2)).ravel()
    return samples / samples.std()


def at(azimuth_deg, distance=2.0):
    return cmath.rect(distance, math.radians(azimuth_deg))


@dataclass
class Emitter:
    """A place is x + iy in the fixed frame, or a function of the time that gives one."""

    samples: np.ndarray
    place: complex | Callable[[float], complex]
    spans: tuple = ((0, math.inf),)
    height: float = 0.4
    level: float = 0.03

    def point(self, time):
        place = self.place(time) if callable(self.place) else self.place
        return np.array([place.real, place.imag, self.height])


def period_of(array, sources, number, pose):
    """samples[frame, channel] of that period, in the middle of which the array has this pose."""
    time = (number + 0.5) * PERIOD / RATE
    span = np.arange(-MARGIN, PERIOD + MARGIN) + number * PERIOD
    stream = np.random.default_rng(number).normal(
        0, 1e-3, (PERIOD, array.stream_channels or len(array))
    )
    stream[:, array.playback_in(stream.shape[1])] = 0
    for source in sources:
        if any(start <= time < end for start, end in source.spans):
            offset = pose.rotation.T @ (source.point(time) - (pose.position or 0))
            leads = array.positions @ offset / np.linalg.norm(offset) / 343 * RATE
            shifts = np.exp(1j * math.tau * np.fft.rfftfreq(len(span))[:, None] * leads)
            spectrum = np.fft.rfft(source.level * source.samples.take(span, mode="wrap"))
            heard = np.fft.irfft(spectrum[:, None] * shifts, axis=0)[MARGIN:-MARGIN]
            stream[:, array.channels_in(stream.shape[1])] += heard
    return stream.astype(np.float32)
