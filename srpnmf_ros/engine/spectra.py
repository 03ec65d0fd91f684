"""Samples to short-time spectra."""

import numpy as np
from numpy.typing import NDArray
from scipy.fft import rfft

Floats = NDArray[np.float32]
Spectra = NDArray[np.complex64]

TINY = np.float32(1e-30)  # keeps silence from dividing by zero, and is not a denormal


def stft(samples: Floats, window: Floats, hop: int) -> Spectra:
    """spectra[bin, frame, mic] of samples[sample, mic], for each frame that fits whole."""
    channels = np.ascontiguousarray(samples.T, dtype=np.float32)
    frames = max(0, (len(samples) - len(window)) // hop + 1)
    shape = (frames, len(channels), len(window))
    framed = np.ndarray(shape, np.float32, channels, strides=(4 * hop, *channels.strides))
    return rfft(framed * window.astype(np.float32, copy=False)).transpose(2, 0, 1)


def phat(spectra: Spectra) -> Spectra:
    """The phase transform: every value scaled to unit magnitude."""
    return spectra * (1 / (np.abs(spectra) + TINY))
