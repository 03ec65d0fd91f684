"""How much of each bin is fresh sound, rather than steady noise or a reverberant tail."""

from typing import NamedTuple

import numpy as np

from srpnmf_ros.acoustics.spectra import TINY, Floats, Framing

FLOOR_MEMORY = 1.5  # s; speech leaves each bin alone at least this often
FLOOR_MARGIN = 2.0  # steady noise's power over its tracked minimum
TAIL_TIME = 0.025  # s for the early echoes' power to fall by e
TAIL_SHARE = 1.0  # of the recent power, taken to be still ringing
LEVEL_TIME = 0.5  # s; a few syllables
PROMINENT = 27.0  # power over the tracked minimum that steady noise hardly ever reaches
QUIET = 0.005  # with a smaller share of prominent bins, a period holds nothing to locate
DEEPEST = 0.05  # a bin this far under its past is simply buried; the bound rules out overflow
DYNAMIC_RANGE = 1e-7  # of a frame's mean power; weaker bins hold only leakage and rounding


class Salience(NamedTuple):
    """A depth is the log of the noise floor, the tail or the level over the power."""

    mask: Floats  # [frame, bin]: the fresh share of the power
    power: Floats  # [frame, group]
    # [sum, frame, group]: of 1, of the mask, and of the mask times each of: itself, the bin's first
    # two depths, and the group's pitch and three depths.
    sums: Floats
    depths: Floats  # [3, frame], of whole frames


class Background:
    """Tracks the steady noise and the recent level of each bin."""

    def __init__(self, framing: Framing, period: float) -> None:
        self._framing, bins, frames = framing, framing.bins, framing.frames
        self._octaves = np.log2(framing.frequencies / 2000, dtype=np.float32)
        self._minima = np.full((max(2, round(FLOOR_MEMORY / period)), bins), np.inf, np.float32)
        self._periods = 0
        self._stale = np.array([FLOOR_MARGIN, TAIL_SHARE, 0], np.float32)
        self._mean = np.full(frames, 1 / frames, np.float32)
        # Rows: the tail and the level as the last period left them, then this period's frames.
        self._history = np.zeros((2 + frames, bins), np.float32)
        self._averages = np.concatenate(
            [
                _running_average(frames, period / frames / time, state)
                for state, time in enumerate((TAIL_TIME, LEVEL_TIME))
            ]
        )

    def separate(self, power: Floats, keep: Floats | None) -> Salience | None:
        """Compare power[frame, bin] with what came before it. None if nothing stands out."""
        frames = len(power)
        power = np.add(power, TINY, out=self._history[2:])
        mean = self._mean.dot(power)
        level = float(mean.sum()) / len(mean)
        if level < 10 * TINY:
            return None  # a lost or muted stretch says nothing about the room's noise
        if not self._periods:
            self._history[:2] = mean
        self._minima[self._periods % len(self._minima)] = mean
        self._periods += 1
        floor = self._minima.min(axis=0) + DYNAMIC_RANGE * level

        averages = self._averages.dot(self._history).reshape(2, frames + 1, -1)
        self._history[:2] = averages[:, -1]
        if np.count_nonzero(power > PROMINENT * floor) < QUIET * power.size:
            return None
        by_bin = np.empty((8, *power.shape), np.float32)
        by_bin[0], by_bin[1], by_bin[2:4] = power, floor, averages[:, :-1]
        ratios = _ratios(by_bin[1:4], power)
        stale = self._stale.dot(ratios.reshape(3, -1)).reshape(power.shape)
        mask = by_bin[4:6] = np.maximum(1 - stale, 0) * (1 if keep is None else keep)
        np.log(ratios[:2], out=by_bin[6:])
        by_bin[5:] *= mask
        by_group = self._framing.by_group(by_bin)

        # A whine that glides is fresh in each bin that it enters, but not in a group or a frame.
        sums = np.empty((9, *by_group.shape[1:]), np.float32)
        sums[0], sums[1:5], sums[5] = self._framing.group_size, by_group[4:], self._octaves
        np.log(_ratios(by_group[1:4], by_group[0]), out=sums[6:])
        sums[5:] *= sums[1]
        by_frame = by_group[:4].sum(axis=2)
        return Salience(mask, by_group[0], sums, np.log(_ratios(by_frame[1:], by_frame[0])))


def _ratios(pasts: Floats, power: Floats) -> Floats:
    return pasts / np.maximum(power, pasts * DEEPEST) + 1e-3


def _running_average(frames: int, rate: float, state: int) -> Floats:
    """The matrix that takes the history to a leaky average before each frame, and after all."""
    rows = [np.eye(2 + frames)[state]]
    for frame in np.eye(2 + frames)[2:]:
        rows.append(frame + np.exp(-rate) * (rows[-1] - frame))
    return np.array(rows, np.float32)
