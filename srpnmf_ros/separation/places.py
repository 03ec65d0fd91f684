"""How sound from one place is spread over the microphones: as geometry says, and as learned."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from srpnmf_ros.acoustics.geometry import MicArray
from srpnmf_ros.acoustics.response import response_of
from srpnmf_ros.acoustics.spectra import GROUP_PHASE, Floats, phat
from srpnmf_ros.separation.matrices import normalized, outer_products, pack, traces, unpack

Direction = tuple[float, float, float]

FINE_TOP = 2000.0  # Hz; up to here, where most of speech's power is, each bin is a band
WIDEST_BAND = 200.0  # Hz, above that
SOURCE_PRIOR = 3.0  # frames' worth of trust in a source's direction
BACKGROUND_PRIOR = 5.0  # the same, in the background's being diffuse
REVERBERANT = 0.2  # a source's diffuse power, over its direct power
SELF_NOISE = 0.002  # each microphone's own, over the diffuse power
STILL = 0.07  # rad; a track wanders this far by itself


class Place(NamedTuple):
    """A source, or the background. Its matrices are packed as [band, 1, mic²]."""

    direction: Direction
    nearest: int  # the microphone as which a talker here is heard
    prior: Floats  # the shape that geometry gives
    shape: Floats  # the covariance of its frames, whatever their level
    covariance: Floats  # that in which loud frames count for more


class Acoustics:
    """An array's bands of frequency, and the places around it."""

    def __init__(
        self, array: MicArray, speed_of_sound: float, frequencies: NDArray[np.floating]
    ) -> None:
        self.mics, self._response = len(array), response_of(array, speed_of_sound)
        width = min(WIDEST_BAND, GROUP_PHASE * speed_of_sound / array.aperture)
        self._width = max(1, int(width / frequencies[1]))
        wide = np.count_nonzero(frequencies > FINE_TOP) // self._width
        self._fine = len(frequencies) - wide * self._width
        widths = np.repeat([1, self._width], [self._fine, wide])
        self._bands = np.arange(len(widths)).repeat(widths)  # of each bin
        self.frequencies = self.by_band(frequencies) / widths

        centred = array.positions - array.positions.mean(axis=0)
        radius = np.linalg.norm(centred, axis=1).mean()
        self._offsets = centred / radius
        # A move spoils the echoes that were learned, and the more so the shorter the wave.
        size = 2 * np.pi * self.frequencies * radius / speed_of_sound
        self._spoiling = (1 + size).astype(np.float32)[:, None, None]
        diffuse = self._response.diffuse(self.frequencies) + SELF_NOISE * np.eye(self.mics)
        self._diffuse = np.float32(diffuse).reshape(len(diffuse), 1, -1)
        self._nothing = nothing = np.zeros_like(self._diffuse)
        prior = BACKGROUND_PRIOR * self._diffuse
        self.background = Place((0.0, 0.0, 0.0), 0, prior, nothing, nothing)

    def by_band(self, values: NDArray) -> NDArray:
        """sums[band, ...] of values[bin, ...]."""
        wide = values[self._fine :].reshape(-1, self._width, *values.shape[1:])
        return np.concatenate([values[: self._fine], wide.sum(axis=1)])

    def by_bin(self, values: NDArray) -> NDArray:
        """values[..., band] repeated for each band's bins."""
        return values.take(self._bands, axis=-1)

    def place(self, direction: Direction) -> Place:
        """One of which nothing has been learned."""
        steering = outer_products(self._response.towards(np.array([direction]), self.frequencies).T)
        prior = normalized(steering) + np.float32(REVERBERANT) * self._diffuse
        prior *= SOURCE_PRIOR
        nearest = int((self._offsets @ direction).argmax())
        return Place(direction, nearest, prior, self._nothing, self._nothing)

    def moved(self, place: Place, direction: Direction) -> Place:
        """The same place, unless the source has left it. Then what was learned turns with it."""
        angle = float(np.abs(self._offsets @ np.subtract(direction, place.direction)).max())
        if angle < STILL:
            return place
        new, old = self._response.towards(
            np.array([direction, place.direction]), self.frequencies
        ).T
        turn = unpack(outer_products(phat(new * old.conj())[None]))
        kept = np.exp(-angle * self._spoiling)
        return self.place(direction)._replace(
            nearest=place.nearest,
            shape=kept * pack(turn * unpack(place.shape)),
            covariance=kept * pack(turn * unpack(place.covariance)),
        )

    def diffuseness(self, covariance: Floats) -> float:
        """The share of covariance[band, 1, mic²] that is diffuse, if the rest is one source."""
        powers = traces(covariance)
        spread = [
            np.vdot(powers, 1 - np.square(each / traces(each)[..., None]).sum(axis=2))
            for each in (covariance + 1e-9 * self._diffuse, self._diffuse)
        ]
        return float(spread[0] / (spread[1] + 1e-9))
