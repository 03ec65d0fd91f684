"""Leaves dead microphones out, so that the others can go on without them."""

from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache

import numpy as np

from srpnmf_ros.engine.geometry import MicArray
from srpnmf_ros.engine.spectra import Floats, Spectra, phat
from srpnmf_ros.engine.votes import Voter
from srpnmf_ros.errors import InputError

DEAD_BELOW = 0.07  # of the median microphone's level: 23 dB down, which no shadow explains
ALIVE_ABOVE = 0.25
PATIENCE = 2  # checks, which come every other period


class Microphones:
    """The microphones in use, and the voter for the array that they make."""

    def __init__(self, array: MicArray, make_voter: Callable[[MicArray], Voter]) -> None:
        # A fixed order makes the result exactly the same however the channels are numbered.
        self._order = np.lexsort(array.positions.T).tolist()
        self._voter_for = lru_cache(maxsize=3)(lambda mics: make_voter(array.part(list(mics))))
        self._alive = self.in_use = tuple(self._order)
        self.voter = self._voter_for(self.in_use)
        self._doubts = self._periods = 0

    def listen(self, spectra: Spectra) -> tuple[Spectra, Floats]:
        """Phases[bin, frame, mic] of those in use, and their power[frame, bin] (equation 14)."""
        by_mic = spectra.transpose(1, 2, 0)
        self._periods += 1
        if self._periods % 2:
            self._check(np.abs(by_mic[-1]).sum(axis=1).tolist())
        by_mic = by_mic.take(self.in_use, axis=1)
        magnitudes = np.abs(by_mic)
        return phat(by_mic, magnitudes).transpose(2, 0, 1), np.square(magnitudes.sum(axis=1))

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
                self.voter, self.in_use = self._voter_for(alive), alive
