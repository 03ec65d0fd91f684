"""How much of each bin is fresh sound, rather than steady noise or a reverberant tail."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from srpnmf_ros.acoustics.spectra import TINY, Floats, Framing

Bins = NDArray[np.bool_]  # [frame, bin]

FLOOR_MEMORY = 1.5  # s; speech leaves each bin alone at least this often
FLOOR_MARGIN = 2.0  # steady noise's power over its tracked minimum
TAIL_TIME = 0.025  # s for the early echoes' power to fall by e
LEVEL_TIME = 0.5  # s; a few syllables
PROMINENT = 27.0  # power over the tracked minimum that steady noise hardly ever reaches
STEADY = 6.0  # and that it stays under most of the time
QUIET = 0.005  # with a smaller share of prominent bins, a period holds nothing to locate
DEEPEST = 0.05  # a bin this far under its past is simply buried; the bound rules out overflow
DYNAMIC_RANGE = 1e-7  # of a frame's mean power; weaker bins hold only leakage and rounding


class Depths(NamedTuple):
    """The logarithm of what came before, over the power now."""

    floor: Floats  # of the steady noise
    tail: Floats  # of the last few hundredths of a second, which are still ringing
    level: Floats  # of the last few syllables


class Salience(NamedTuple):
    mask: Floats  # [frame, bin]: the fresh share of the power
    power: Floats  # [frame, group]
    fresh: Floats  # [frame, group]: the mask's sum
    purity: Floats  # [frame, group]: the mask's mean where it is fresh
    bin_floor: Floats  # [frame, group]: the bins' mean depth of floor, where they are fresh
    bin_tail: Floats  # the same for the tail
    # A whine that glides is fresh in each bin that it enters, but not in a group or a frame.
    groups: Depths  # each [frame, group]
    frames: Depths  # each [frame]


class Background:
    """Tracks the steady noise and the recent level of each bin."""

    def __init__(self, framing: Framing, period: float) -> None:
        self._framing, bins, frames = framing, framing.bins, framing.frames
        self._minima = np.full((max(2, round(FLOOR_MEMORY / period)), bins), np.inf, np.float32)
        self._periods = 0
        self._floor = np.zeros(bins, np.float32)  # the least power of each bin lately
        self._mean = np.full(frames, 1 / frames, np.float32)
        # The tail and the level as the last period left them, and then this period's frames.
        self._history = np.zeros((2 + frames, bins), np.float32)
        self._carried, self._power = np.split(self._history, [2])
        self._averages = np.concatenate(
            [
                _running_average(frames, period / frames / time, row)
                for row, time in enumerate((TAIL_TIME, LEVEL_TIME))
            ]
        )

    def separate(self, power: Floats, keep: Bins | None = None) -> Salience | None:
        """Compare power[frame, bin] with what came before it. None if nothing stands out.

        `keep` says which bins may count as fresh at all.
        """
        power = np.add(power, TINY, out=self._power)
        mean = self._mean.dot(power)
        loudness = float(mean.sum()) / len(mean)
        if loudness < 10 * TINY:
            return None  # a lost or muted stretch says nothing about the room's noise
        if not self._periods:
            self._carried[:] = mean
        self._minima[self._periods % len(self._minima)] = mean
        self._periods += 1
        self._floor = self._minima.min(axis=0) + DYNAMIC_RANGE * loudness

        averages = self._averages.dot(self._history).reshape(2, len(power) + 1, -1)
        self._carried[:] = averages[:, -1]
        if np.count_nonzero(power > PROMINENT * self._floor) < QUIET * power.size:
            return None
        return self._compare(power, averages[:, :-1], keep)

    def steady(self, power: Floats) -> Floats:
        """1 for each bin of power[frame, bin] that holds little but the steady noise."""
        return (power < STEADY * self._floor).astype(np.float32)

    def _compare(self, power: Floats, averages: Floats, keep: Bins | None) -> Salience:
        # All that is summed by group lies in one array, so that one product sums it.
        by_bin = np.empty((8, *power.shape), np.float32)
        by_bin[_POWER], by_bin[_FLOOR], by_bin[_AVERAGES] = power, self._floor, averages
        floor, tail = ratios = _ratios(by_bin[_STALE], power)
        mask = np.maximum(1 - FLOOR_MARGIN * floor - tail, 0, out=by_bin[_MASK])
        if keep is not None:
            mask *= keep
        by_bin[_PURITY] = mask
        np.log(ratios, out=by_bin[_DEPTHS])
        by_bin[_WHERE_FRESH] *= mask

        by_group = self._framing.by_group(by_bin)
        by_frame = by_group.sum(axis=2)
        purity, bin_floor, bin_tail = by_group[_WHERE_FRESH] / (by_group[_MASK] + 1e-9)
        groups, frames = (
            Depths(*np.log(_ratios(each[_PASTS], each[_POWER]))) for each in (by_group, by_frame)
        )
        return Salience(
            mask, by_group[_POWER], by_group[_MASK], purity, bin_floor, bin_tail, groups, frames
        )


# The rows of that array, and runs of them.
_POWER, _FLOOR, _TAIL, _LEVEL, _MASK, _PURITY = range(6)
_STALE, _AVERAGES, _PASTS = slice(_FLOOR, _LEVEL), slice(_TAIL, _MASK), slice(_FLOOR, _MASK)
_WHERE_FRESH, _DEPTHS = slice(_PURITY, None), slice(_PURITY + 1, None)


def _ratios(pasts: Floats, power: Floats) -> Floats:
    return pasts / np.maximum(power, pasts * DEEPEST) + 1e-3


def _running_average(frames: int, rate: float, row: int) -> Floats:
    """The matrix that takes the history to a leaky average before each frame, and after all."""
    history = np.eye(2 + frames)
    rows = [history[row]]
    for frame in history[-frames:]:
        rows.append(frame + np.exp(-rate) * (rows[-1] - frame))
    return np.array(rows, np.float32)
