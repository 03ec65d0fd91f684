"""From samples at any rate to spectra, and from spectra to samples at `RATE`."""

import numpy as np
from scipy.fft import irfft

from srpnmf_ros.acoustics.spectra import Floats, Spectra, stft

RATE = 16_000  # Hz; what speech recognisers take
STEP_TIME = 0.1  # s that are separated at once
FRAMES = 4  # in a step
OVERLAP = 3  # hops in a frame; 75 ms holds a room's first echoes, so that a beam can null them
STEP = round(STEP_TIME * RATE)
HOP = STEP // FRAMES
LENGTH = OVERLAP * HOP
LAG = LENGTH - HOP  # samples at a step's end that wait for the next step's frames


def _sine(length: int) -> Floats:
    return np.sin(np.pi * (np.arange(length, dtype=np.float32) + 0.5) / length)


class Analysis:
    """Frames set in seconds, so that every sample rate gives the same bins."""

    def __init__(self, rate: float) -> None:
        length, self._exact_hop = round(LENGTH * rate / RATE), HOP * rate / RATE
        self._hop = round(self._exact_hop)
        self.span = length + (FRAMES - 1) * self._hop  # samples that a step's frames cover
        self._window = _sine(length) * np.float32(LENGTH / length)
        self.frequencies = np.fft.rfftfreq(LENGTH, 1 / RATE)[: length // 2 + 1]
        self._rate = rate

    def spectra(self, samples: Floats, late: float) -> Spectra:
        """spectra[frame, mic, bin] of samples[sample, mic] that end `late` samples after a step."""
        spectra = stft(samples, self._window, self._hop)[: len(self.frequencies)].transpose(1, 2, 0)
        if self._hop != self._exact_hop:  # as at 11025 Hz: move each frame to its exact time
            lateness = late + (self._exact_hop - self._hop) * np.arange(FRAMES)[::-1, None, None]
            spectra = spectra * np.exp(-2j * np.pi * self.frequencies * lateness / self._rate)
        return np.ascontiguousarray(spectra, np.complex64)


class Synthesis:
    """Overlaps and adds one voice's frames, which also fades it in and out."""

    _WINDOW = _sine(LENGTH) * np.float32(2 / OVERLAP)

    def __init__(self) -> None:
        self.tail = np.zeros(LAG, np.float32)

    def samples(self, spectra: Spectra) -> Floats:
        """The samples that a step's spectra[frame, bin] complete. They start `LAG` before it."""
        samples = np.zeros(STEP + LAG, np.float32)
        samples[:LAG] = self.tail
        for n, frame in enumerate(irfft(spectra, LENGTH) * self._WINDOW):
            samples[n * HOP : n * HOP + LENGTH] += frame
        self.tail = samples[STEP:]
        return samples[:STEP]
