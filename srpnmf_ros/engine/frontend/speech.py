"""How much of each part of the spectrum is speech, by a small causal convolutional network.

It knows nothing of direction. A vote takes the share of its own bins, and a peak that of its votes.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from srpnmf_ros.acoustics.spectra import HOP_TIME, Floats, Framing
from srpnmf_ros.engine.frontend.bands import Bands, Levels
from srpnmf_ros.engine.network import Network

REGIONS = np.geomspace(300, 7000, 10)  # Hz; the network gives the share of speech about each
DILATIONS = (1, 3, 8)  # frames between the taps of each convolution
TAPS = 4
SILENCE = 1e-9  # of a period's loudest band; stands in for digital silence, which it never met
SUREST = 9.0  # log odds
MEMORY = (TAPS - 1) * sum(DILATIONS) * HOP_TIME  # s that the network looks back


class Speech(NamedTuple):
    shares: Floats  # [frame, group]: the part of the sound that is speech, steady noise aside
    now: Floats  # [frame]: the log odds that someone is speaking
    lately: Floats  # [frame]: the same for the last few tenths of a second


class SpeechJudge:
    """Runs the network on a stream."""

    def __init__(self, network: Network, framing: Framing, period: float) -> None:
        self._bands, self._levels = Bands(framing.bin_frequencies), Levels(period)
        self._period, self._quiet_for = period, 0.0
        frames, groups = framing.frames, framing.frequencies
        self._first, *self._convolutions, self._last = (
            (np.ascontiguousarray(weights.T), biases.T) for weights, biases in network.layers
        )
        width = self._first[1].size
        reach = (TAPS - 1) * max(DILATIONS)
        self._pasts = np.zeros((len(DILATIONS), reach + frames, width), np.float32)
        taps = np.arange(1 - TAPS, 1)
        self._taps = [reach + np.arange(frames)[:, None] + step * taps for step in DILATIONS]
        self._to_groups = np.array(
            [np.interp(np.log(groups), np.log(REGIONS), region) for region in np.eye(len(REGIONS))],
            np.float32,
        )

    def judge(self, power: Floats) -> Speech:
        """For the next period's power[frame, bin]."""
        self._quiet_for = 0.0
        return self._run(power)

    def overhear(self, power: Floats) -> None:
        """The same for a quiet period. Once all that it remembers is quiet, more adds nothing."""
        self._quiet_for += self._period
        if self._quiet_for < MEMORY and power.any():
            self._run(power)

    def _run(self, power: Floats) -> Speech:
        bands, frames = self._bands.of(power), len(power)
        levels = self._levels.of(bands + SILENCE * bands.max())
        self._pasts[:, :-frames] = self._pasts[:, frames:]
        weights, biases = self._first
        values = np.maximum(levels.dot(weights) + biases, 0)
        layers = zip(self._pasts, self._taps, self._convolutions, strict=True)
        for past, taps, (weights, biases) in layers:
            past[-frames:] = values
            context = past.take(taps, axis=0).reshape(frames, -1)
            values += np.maximum(context.dot(weights) + biases, 0)
        weights, biases = self._last
        outputs = (values.dot(weights) + biases).clip(-SUREST, SUREST)
        now, lately = outputs[:, len(REGIONS) :].T
        return Speech(expit(outputs[:, : len(REGIONS)]).dot(self._to_groups), now, lately)
