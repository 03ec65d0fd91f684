"""What each peak is expected to be, before its votes are weighed."""

from collections.abc import Sequence

import numpy as np

from srpnmf_ros.acoustics.spectra import Floats
from srpnmf_ros.engine.tracking.mixture import PEAKS, Fit

KINDS = ("absent", "clutter", "sound", "talker")

HARD_WALL = 10.0  # times the odds of clutter opposite a source; real walls outdo simulated ones
OPPOSITE = 12 / 360  # turns
FAR_STRONGER = 7.0  # times the mass
HABIT = 5.0  # odds for staying a sound or a talker
ESTABLISHED = 1.0  # s
LEAK = 10.0  # more odds for staying a sound beside a talker, whose speech leaks into it
PROVEN = 2.0  # s as a sound before that; a high voice can pass for one for less


class Prior:
    """The kinds' `shares` in training, moved by where a peak lies and by what it has been."""

    def __init__(self, shares: Sequence[float]) -> None:
        self._shares = np.array(shares, np.float32)[:, None].repeat(PEAKS, axis=1)
        self._lasted = np.zeros((2, PEAKS))  # s for which each has been a sound, and a talker

    def odds(self, fit: Fit, masses: Floats) -> Floats:
        """[kind, peak]"""
        _, clutter, sound, _ = odds = self._shares.copy()
        facing = (abs(fit.apart - 0.5) < OPPOSITE).dot(masses)
        clutter[facing > FAR_STRONGER * masses] *= HARD_WALL
        self._lasted *= fit.same
        as_sound, as_talker = self._lasted
        sound[as_sound > ESTABLISHED] *= HABIT
        sound[as_talker > ESTABLISHED] /= HABIT
        if as_talker.any():
            sound[as_sound > PROVEN] *= LEAK
        return odds

    def remember(self, sound: Floats, talker: Floats, elapsed: float) -> None:
        """Take each peak's chances, so many seconds after the last time."""
        self._lasted = (self._lasted + elapsed) * [sound > 0.5, talker > 0.5]
