"""What each microphone of an array hears of a far source, in free air or on a solid body."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.special import eval_legendre, spherical_jn, spherical_yn

from srpnmf_ros.acoustics.geometry import MicArray, distances
from srpnmf_ros.acoustics.spectra import Spectra

Reals = NDArray[np.floating]

SPARE_ORDERS = 10  # a sphere's series dies away within so many terms past order k·a


class FreeField:
    """Microphones with nothing between them."""

    def __init__(self, positions: Reals, speed_of_sound: float) -> None:
        self.positions, self.speed_of_sound = positions, speed_of_sound

    def towards(self, directions: Reals, frequencies: Reals) -> Spectra:
        """Equation 3: steering vectors [frequency, mic, direction] for directions[n, xyz]."""
        lead = (self.positions - self.positions.mean(axis=0)) @ directions.T / self.speed_of_sound
        phase = np.float32(2 * np.pi * frequencies[:, None, None]) * np.float32(lead)
        vectors = np.empty(phase.shape, np.complex64)
        vectors.real, vectors.imag = np.cos(phase), np.sin(phase)
        return vectors

    def diffuse(self, frequencies: Reals) -> Reals:
        """The coherence [frequency, mic, mic] of sound that comes from everywhere."""
        return np.sinc(
            2 * frequencies[:, None, None] * distances(self.positions) / self.speed_of_sound
        )


class Sphere:
    """Microphones on a rigid sphere about the origin, which delays and shadows the far side.

    The response is Rayleigh's series in the angle between a microphone and the source.
    """

    def __init__(self, positions: Reals, speed_of_sound: float) -> None:
        self.positions, self.speed_of_sound = positions, speed_of_sound

    @cached_property
    def _radius(self) -> float:
        return float(np.linalg.norm(self.positions, axis=1).mean())

    @cached_property
    def _normals(self) -> Reals:
        return self.positions / np.linalg.norm(self.positions, axis=1, keepdims=True)

    def towards(self, directions: Reals, frequencies: Reals) -> Spectra:
        """Steering vectors [frequency, mic, direction], relative to free air at the centre."""
        return _series(self._modes(frequencies), self._normals @ directions.T).astype(np.complex64)

    def diffuse(self, frequencies: Reals) -> Reals:
        """The coherence [frequency, mic, mic] of sound that comes from everywhere."""
        powers = np.abs(self._modes(frequencies)) ** 2
        covariance = _series(powers, self._normals @ self._normals.T)
        return covariance / covariance[:, :1, :1]

    def _modes(self, frequencies: Reals) -> NDArray[np.complex128]:
        """The strength [frequency, order] of each spherical harmonic on the surface."""
        size = np.maximum(
            2 * np.pi * frequencies[:, None] * self._radius / self.speed_of_sound, 0.01
        )
        order = np.arange(int(size.max()) + SPARE_ORDERS)
        needed = order < size + SPARE_ORDERS  # the rest would overflow
        slope = spherical_jn(order * needed, size, True) - 1j * spherical_yn(
            order * needed, size, True
        )
        return needed * 1j ** (order - 1) / (size**2 * slope)


Response = FreeField | Sphere


def response_of(array: MicArray, speed_of_sound: float) -> Response:
    return (Sphere if array.body == "sphere" else FreeField)(array.positions, speed_of_sound)


def _series(modes: NDArray[np.inexact], cosines: Reals) -> NDArray:
    """Σ (2n + 1) modes[frequency, n] Pₙ(cosines), as [frequency, *cosines.shape]."""
    order = np.arange(modes.shape[1])
    polynomials = eval_legendre(order[:, None, None], cosines.clip(-1, 1))
    return np.tensordot((2 * order + 1) * modes, polynomials, axes=1)
