"""Samples to short-time spectra."""

import math

import numpy as np
from numpy.typing import NDArray
from scipy.fft import next_fast_len, rfft

Floats = NDArray[np.float32]
Spectra = NDArray[np.complex64]

TINY = np.float32(1e-30)  # keeps silence from dividing by zero, and is not a denormal
FRAME_TIME = 0.048  # s; resolves the harmonics of a voice
# Hz. Where harmonics blur, neighbouring bins say much the same: every second, then third, serves.
THINNING = (2000.0, 4000.0)
HOP_TIME = 0.025  # s, at most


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
    """Frames set in seconds, so that any sample rate gives much the same bins."""

    def __init__(self, rate: float, band: tuple[float, float], period: float = 0.1) -> None:
        length = next_fast_len(round(FRAME_TIME * rate), real=True)
        self.frames = math.ceil(period / HOP_TIME - 1e-9)  # in a period
        self._hop = int(period * rate / self.frames)
        self.span = length + (self.frames - 1) * self._hop  # samples that those frames cover
        # How long before the period's end each frame is centred, in seconds.
        self.ages = (length / 2 + self._hop * np.arange(self.frames, dtype=np.float32)[::-1]) / rate
        self._window = np.hanning(length + 1)[:-1].astype(np.float32)
        frequencies = np.fft.rfftfreq(length, 1 / rate)
        bins = np.arange(*np.searchsorted(frequencies, band))
        self._bins = bins[bins % (1 + np.searchsorted(THINNING, frequencies[bins])) == 0]
        self.frequencies = frequencies[self._bins]

    def spectra(self, samples: Floats) -> Spectra:
        by_frame = stft(samples, self._window, self._hop).transpose(1, 2, 0)
        return by_frame.take(self._bins, axis=2).transpose(2, 0, 1)
