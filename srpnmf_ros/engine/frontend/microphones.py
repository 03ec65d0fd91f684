"""Leaves dead microphones out, so that the others can go on without them."""

from contextlib import suppress

import numpy as np

from srpnmf_ros.acoustics.geometry import MicArray
from srpnmf_ros.acoustics.spectra import Framing, Spectra
from srpnmf_ros.checks.health import DEAD_BELOW
from srpnmf_ros.errors import InputError

ALIVE_ABOVE = 0.25
PATIENCE = 2  # checks, which come every other period


class Microphones:
    """The microphones in use."""

    def __init__(self, array: MicArray, framing: Framing) -> None:
        # A fixed order makes the result exactly the same however the channels are numbered.
        self._order = np.lexsort(array.positions.T).tolist()
        self._array, self._band = array, framing.band
        self._alive = self.in_use = tuple(self._order)
        self._doubts = self._periods = 0
        self.findings, self.misled = (), False

    def listen(self, spectra: Spectra) -> Spectra:
        """Of spectra[frame, mic, bin], those of the microphones in use."""
        self._periods += 1
        if self._periods % 2:
            self._check(np.abs(spectra[-1, :, self._band]).sum(axis=1).tolist())
        return spectra.take(self.in_use, axis=1)

    def _check(self, levels: list[float]) -> None:
        median = sorted(levels)[len(levels) // 2] or max(levels)
        alive = tuple(
            mic
            for mic in self._order
            if levels[mic] >= median * (DEAD_BELOW if mic in self._alive else ALIVE_ABOVE)
        )
        self._doubts = 0 if alive == self._alive else self._doubts + 1
        if self._doubts >= PATIENCE:
            self._alive, self._doubts = alive, 0
            with suppress(InputError):  # too few remain to make an array
                self._array.part(list(alive))
                self.in_use = alive
