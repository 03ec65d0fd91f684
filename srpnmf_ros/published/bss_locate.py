"""The angular spectra of Blandin, Ozerov and Vincent (2012), summed over pairs of microphones.

Each gives [frame, azimuth], to be pooled over frames by sum or by maximum.
"""

from collections.abc import Iterator
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import convolve1d

from srpnmf_ros.acoustics.spectra import TINY, Floats, Spectra, phat
from srpnmf_ros.published.clip import PAPER_RATE, Clip

NEIGHBOURS = (15, 3)  # bins and frames over which MVDRW estimates a covariance
LEAST_NOISE = 1e-6  # of the power; float32 resolves no higher signal-to-noise ratio


def gcc_nonlin(clip: Clip) -> NDArray[np.float64]:
    """GCC-PHAT with its lobes narrowed: 1 - tanh(α · |observed phasor - steered phasor|)."""
    spectrum = np.zeros((clip.spectra.shape[1], len(clip.azimuths)))
    for first, second, spacing, steering in _pairs(clip):
        alpha = 10 / (spacing * PAPER_RATE)
        cross = phat(first) * phat(second).conj()
        for frames in clip.chunks():
            distance = np.sqrt(np.abs(2 - 2 * _steered(cross[:, frames], steering)))
            spectrum[frames] += np.sum(1 - np.tanh(alpha * distance), axis=0)
    return spectrum


def mvdrw(clip: Clip) -> NDArray[np.float64]:
    """The signal-to-noise ratio of an MVDR beamformer, weighted against a diffuse field."""
    spectrum = np.zeros((clip.spectra.shape[1], len(clip.azimuths)))
    for first, second, spacing, steering in _pairs(clip):
        powers = _local_mean(np.abs(first) ** 2), _local_mean(np.abs(second) ** 2)
        scale = 1 / (powers[0] + powers[1] + TINY)  # makes the covariance's trace 1
        cross = _local_mean(first * second.conj()) * scale
        determinant = (powers[0] * scale) * (powers[1] * scale) - np.abs(cross) ** 2
        determinant = np.maximum(determinant, LEAST_NOISE)[:, :, None]
        diffuse = np.sinc(2 * clip.frequencies * spacing)
        for frames in clip.chunks():
            # The beam's power is determinant / blocked, and the noise is what remains of 1/2.
            blocked = 1 - 2 * _steered(cross[:, frames], steering)
            noise = np.maximum(blocked / 2 - determinant[:, frames], LEAST_NOISE)
            ratio = determinant[:, frames] / noise
            spectrum[frames] += np.tensordot(((1 - diffuse) / 2).astype(np.float32), ratio, axes=1)
        spectrum -= np.sum((1 + diffuse) / 2)
    return spectrum


def _pairs(clip: Clip) -> Iterator[tuple[Spectra, Spectra, float, Floats]]:
    """Each pair's two spectra[bin, frame], spacing in seconds, and phasors[bin, 2, azimuth]."""
    for i, j in combinations(range(len(clip.array)), 2):
        phasors = clip.steering[:, i] * clip.steering[:, j].conj()
        steering = np.stack([phasors.real, phasors.imag], axis=1)
        yield clip.spectra[:, :, i], clip.spectra[:, :, j], float(clip.spacings[i, j]), steering


def _steered(cross: Spectra, steering: Floats) -> Floats:
    """The real part of a cross-spectrum turned to each azimuth, [bin, frame, azimuth]."""
    return np.stack([cross.real, cross.imag], axis=-1) @ steering


def _local_mean(values: NDArray[Any]) -> NDArray[Any]:
    """values[bin, frame] under a Hann window. Its scale cancels in every use."""
    for axis, size in enumerate(NEIGHBOURS):
        values = convolve1d(values, np.hanning(size + 2)[1:-1], axis, mode="constant")
    return values
