"""The spectrum as the speech network hears it."""

import math

import numpy as np
from numpy.typing import NDArray

from srpnmf_ros.acoustics.spectra import FRAME_TIME, TINY, Floats

# Hz. A band is one bin wide as far up as harmonics show a voice's pitch, and 4 % from there on.
BAND_EDGES = np.append(np.arange(3.5, 51) / FRAME_TIME, np.geomspace(51.5 / FRAME_TIME, 7600, 49))
BANDS = len(BAND_EDGES) - 1
AVERAGE_TIME = 1.0  # s over which a band's level is usual
DEPTH = 1e-6  # of a frame's mean power; anything weaker is leakage


class Bands:
    """Pools a spectrum's bins into the network's bands."""

    def __init__(self, bin_frequencies: NDArray[np.floating]) -> None:
        edges = np.searchsorted(bin_frequencies, BAND_EDGES)
        self._edges = edges[edges < len(bin_frequencies)]  # a low sample rate lacks the top bands
        self._widths = np.diff(self._edges).astype(np.float32)

    def of(self, power: Floats) -> Floats:
        """The mean [frame, band] of power[frame, bin]."""
        bands = np.zeros((len(power), BANDS), np.float32)
        sums = np.add.reduceat(power, self._edges, axis=1)[:, :-1]
        np.divide(sums, self._widths, out=bands[:, : len(self._widths)])
        return bands


class Levels:
    """What the network hears of the bands. Neither part depends on the microphone's gain."""

    def __init__(self, period: float) -> None:
        self._mean = np.full((BANDS, 1), 1 / BANDS, np.float32)
        self._forgetting = 1 - math.exp(-period / AVERAGE_TIME)
        self._usual: Floats | None = None

    def of(self, bands: Floats) -> Floats:
        """For one period's bands[frame, ..., band]: their shape, and then their rise over usual."""
        levels = np.log(bands + (DEPTH * (bands @ self._mean) + TINY))
        if self._usual is None:
            self._usual = levels[-1]
        rise = levels - self._usual
        self._usual = self._usual + self._forgetting * rise[-1]
        return np.concatenate([levels - levels @ self._mean, rise], axis=-1)
