"""A whole recording, and the azimuths that the published methods search in it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from srpnmf_ros.acoustics.geometry import MicArray, distances, unit_vectors
from srpnmf_ros.acoustics.response import FreeField
from srpnmf_ros.acoustics.spectra import Floats, Spectra, stft

PAPER_RATE = 16000  # Hz; audio at other rates is cut into the same milliseconds and band
GRID_STEP = np.radians(2.5)


@dataclass(frozen=True)
class Arc:
    """The level directions that an array tells apart: the circle, or the half that it faces."""

    start: float  # azimuth; the arc runs counter-clockwise from here
    closed: bool

    @classmethod
    def of(cls, array: MicArray) -> "Arc":
        x, y, z = array.facing
        if np.hypot(x, y) > abs(z):
            return cls(float(np.arctan2(y, x) - np.pi / 2), closed=False)
        return cls(-np.pi, closed=True)

    @property
    def span(self) -> float:
        return 2 * np.pi if self.closed else np.pi

    def grid(self, step: float = GRID_STEP) -> NDArray[np.float64]:
        """Azimuths from end to end, with none twice."""
        return self.start + step * np.arange(round(self.span / step) + (not self.closed))


@dataclass(frozen=True)
class ClipFraming:
    """Frames at half overlap, under a power of the periodic Hann window."""

    duration: float = 1024 / PAPER_RATE  # s
    hann_power: float = 0.5

    def hop(self, sample_rate: float) -> int:
        return round(self.duration * sample_rate / 2)

    def frequencies(self, sample_rate: float) -> NDArray[np.float64]:
        """Each bin's frequency. 0 Hz is left out, for it has no direction."""
        bins = self.hop(min(sample_rate, PAPER_RATE))
        return np.arange(1, bins + 1) * sample_rate / (2 * self.hop(sample_rate))

    def spectrum(self, signal: Floats, sample_rate: float) -> Spectra:
        """[bin, frame] of one channel."""
        hop = self.hop(sample_rate)
        window = (np.hanning(2 * hop + 1)[:-1] ** self.hann_power).astype(np.float32)
        bins = len(self.frequencies(sample_rate))
        return stft(signal[:, None], window, hop)[1 : bins + 1, :, 0].copy()


@dataclass(frozen=True)
class Clip:
    """A recording's spectra, and where to look for its talkers."""

    spectra: Spectra  # [bin, frame, mic]
    frequencies: NDArray[np.float64]
    azimuths: NDArray[np.float64]
    array: MicArray
    speed_of_sound: float

    @classmethod
    def of(
        cls,
        samples: Floats,
        sample_rate: float,
        array: MicArray,
        speed_of_sound: float,
        framing: ClipFraming,
        step: float,
    ) -> "Clip":
        """From samples[sample, mic], with azimuths `step` apart."""
        spectra = np.stack([framing.spectrum(each, sample_rate) for each in samples.T], axis=-1)
        frequencies = framing.frequencies(sample_rate)
        return cls(spectra, frequencies, Arc.of(array).grid(step), array, speed_of_sound)

    @cached_property
    def steering(self) -> Spectra:
        """[bin, mic, azimuth]."""
        return FreeField(self.array.positions, self.speed_of_sound).towards(
            unit_vectors(self.azimuths), self.frequencies
        )

    @property
    def spacings(self) -> NDArray[np.float64]:
        """Seconds that sound takes between each two microphones."""
        return distances(self.array.positions) / self.speed_of_sound

    def chunks(self, frames: int = 16) -> Iterator[slice]:
        """The frames, a few at a time, as a value for every bin and azimuth is large."""
        return (slice(first, first + frames) for first in range(0, self.spectra.shape[1], frames))

    def noise(self, diffuse: float, frames: int = 400) -> "Clip":
        """Noise of this clip's colour: a `diffuse` share from all around, the rest hiss."""
        coherence = np.sinc(2 * self.frequencies[:, None, None] * self.spacings)
        mixing = np.linalg.cholesky(diffuse * coherence + (1 - diffuse) * np.eye(len(self.array)))
        mixing *= np.abs(self.spectra).mean(axis=(1, 2), keepdims=True)
        shape = (len(self.frequencies), frames, 2 * len(self.array))
        noise = np.random.default_rng(0).standard_normal(shape, np.float32).view(np.complex64)
        return replace(self, spectra=noise @ mixing.transpose(0, 2, 1).astype(np.complex64))
