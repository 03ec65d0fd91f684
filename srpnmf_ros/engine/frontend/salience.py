"""How much of each bin is fresh sound, rather than steady noise or a reverberant tail."""

from functools import cache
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
DEEPEST = 0.05  # a group this far under its past is simply buried; the bound rules out overflow
DYNAMIC_RANGE = 1e-7  # of a frame's mean power; weaker bins hold only leakage and rounding
MUTED = 1e-29  # mean power; a lost or muted stretch says nothing about the room's noise
_TIMES = TAIL_TIME, LEVEL_TIME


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
        self._carried = np.zeros((len(_TIMES), bins), np.float32)  # the tail and the level so far
        self._hop = period / frames

    def separate(self, power: Floats, keep: Bins | None = None) -> Salience | None:
        """Compare whole periods' power[frame, bin] with what came before. None if none stands out.

        `keep` says which bins may count as fresh at all.
        """
        power = power + TINY
        means = self._mean @ power.reshape(-1, len(self._mean), power.shape[1])  # [period, bin]
        loudness = (means.sum(axis=1) / power.shape[1]).tolist()
        if min(loudness) < MUTED:
            return None
        if not self._periods:
            self._carried[:] = means[0]
        for mean in means:
            self._minima[self._periods % len(self._minima)] = mean
            self._periods += 1
        self._floor = self._minima.min(axis=0) + DYNAMIC_RANGE * max(loudness)

        history = np.concatenate([self._carried, power])
        averages = _running_averages(len(power), self._hop).dot(history)
        averages = averages.reshape(len(_TIMES), len(power) + 1, -1)
        self._carried = averages[:, -1]
        if np.count_nonzero(power > PROMINENT * self._floor) < QUIET * power.size / len(means):
            return None
        return self._compare(power, averages[:, :-1], keep)

    def steady(self, power: Floats) -> Floats:
        """1 for each bin of power[frame, bin] that holds little but the steady noise."""
        return (power < STEADY * self._floor).astype(np.float32)

    def _compare(self, power: Floats, averages: Floats, keep: Bins | None) -> Salience:
        (tail, level), by_group = averages, self._framing.by_group
        stale = FLOOR_MARGIN * self._floor + tail
        mask = 1 - stale / np.maximum(power, stale)
        if keep is not None:
            mask *= keep
        fresh, in_groups = by_group(mask), by_group(power)
        purity = by_group(mask * mask) / (fresh + 1e-9)
        floor = by_group(self._floor[None]).repeat(len(power), axis=0)
        pasts = np.array([floor, by_group(tail), by_group(level)])
        groups = _depths(pasts, in_groups)
        frames = _depths(pasts.sum(axis=2), in_groups.sum(axis=1))
        return Salience(mask, in_groups, fresh, purity, groups, frames)


def _depths(pasts: Floats, power: Floats) -> Depths:
    return Depths(*np.log(pasts / np.maximum(power, pasts * DEEPEST) + 1e-3))


@cache
def _running_averages(frames: int, hop: float) -> Floats:
    """From the carried averages and the frames: each average before each frame, and after all."""
    history, rows = np.eye(len(_TIMES) + frames), []
    for carried, time in zip(history, _TIMES, strict=False):
        rows.append(carried)
        for frame in history[-frames:]:
            rows.append(frame + np.exp(-hop / time) * (rows[-1] - frame))
    return np.array(rows, np.float32)
