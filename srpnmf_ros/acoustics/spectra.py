"""Samples to short-time spectra."""

import math

import numpy as np
from numpy.typing import NDArray
from scipy.fft import next_fast_len, rfft

Floats = NDArray[np.float32]
Spectra = NDArray[np.complex64]

TINY = np.float32(1e-30)  # keeps silence from dividing by zero, and is not a denormal
FRAME_TIME = 0.048  # s; resolves the harmonics of a voice
HOP_TIME = 0.025  # s, at most
TOP = 8000.0  # Hz; speech has little above it
GROUP_WIDTH = 170.0  # Hz, at most; finer than a formant
GROUP_PHASE = 0.15  # turns, at most, from one end of a group to the other


def stft(samples: Floats, window: Floats, hop: int) -> Spectra:
    """spectra[bin, frame, mic] of samples[sample, mic], for each frame that fits whole."""
    channels = np.ascontiguousarray(samples.T, dtype=np.float32)
    frames = max(0, (len(samples) - len(window)) // hop + 1)
    shape = (frames, len(channels), len(window))
    framed = np.ndarray(shape, np.float32, channels, strides=(4 * hop, *channels.strides))
    return rfft(framed * window.astype(np.float32, copy=False)).transpose(2, 0, 1)


def phat(spectra: Spectra, magnitudes: Floats | None = None) -> Spectra:
    """The phase transform: every value scaled to unit magnitude."""
    return spectra * np.reciprocal((np.abs(spectra) if magnitudes is None else magnitudes) + TINY)


class Framing:
    """Frames set in seconds, so that any sample rate gives much the same bins.

    Neighbouring bins form groups, narrow enough to share one steering vector when the microphones
    are up to `delay` seconds apart.
    """

    def __init__(self, rate: float, band: tuple[float, float], period: float, delay: float) -> None:
        length = next_fast_len(round(FRAME_TIME * rate), real=True)
        self.frames = math.ceil(period / HOP_TIME - 1e-9)  # in a period
        self._hop = int(period * rate / self.frames)
        self.span = length + (self.frames - 1) * self._hop  # samples that those frames cover
        self._rate = rate
        # A sine, which tapers less than Hann's window and so gives more independent bins.
        self._window = np.sin(np.pi * np.arange(length) / length).astype(np.float32)

        frequencies = np.fft.rfftfreq(length, 1 / rate)
        size = self.group_size = max(1, int(min(GROUP_WIDTH, GROUP_PHASE / delay) / frequencies[1]))
        first, last = np.searchsorted(frequencies, band)
        self.band = slice(first, last - (last - first) % size)  # the bins that are steered
        self.bins = self.band.stop - first
        self.bin_frequencies = frequencies[frequencies <= TOP]
        self._ones = np.ones(size, np.float32)  # a product sums faster than `sum` does
        self.frequencies = frequencies[self.band].reshape(-1, size).mean(axis=1)  # of the groups

    def spectra(self, samples: Floats) -> Spectra:
        """spectra[frame, mic, bin] of samples[sample, mic], at `bin_frequencies`."""
        spectra = stft(samples, self._window, self._hop)
        return spectra[: len(self.bin_frequencies)].transpose(1, 2, 0)

    def ages(self, frames: int) -> Floats:
        """How many seconds before their end each of so many frames is centred."""
        later = np.arange(frames - 1, -1, -1, dtype=np.float32)
        return later * (self._hop / self._rate) + len(self._window) / 2 / self._rate

    def by_group(self, values: Floats) -> Floats:
        """sums[frame, group] of values[frame, bin]."""
        return values.reshape(-1, self.group_size).dot(self._ones).reshape(len(values), -1)
