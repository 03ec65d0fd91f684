"""How much of each part of the spectrum is speech, by a small causal convolutional network.

It knows nothing of direction. A vote takes the share of its own bins, and a peak that of its votes.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from srpnmf_ros.acoustics.matrix_products import product
from srpnmf_ros.acoustics.spectra import Floats, Framing
from srpnmf_ros.engine.frontend.bands import BANDS, Bands, Levels
from srpnmf_ros.engine.network import Network

REGIONS = np.geomspace(300, 7000, 10)  # Hz; the network gives the share of speech about each
DILATIONS = (1, 3, 8)  # frames between the taps of each convolution
TAPS = 4
SILENCE = 1e-9  # of the loudest band; stands in for digital silence, which it never met
SUREST = 9.0  # log odds
MEMORY = (TAPS - 1) * sum(DILATIONS)  # frames that the network looks back


class Speech(NamedTuple):
    shares: Floats  # [frame, group]: the part of the sound that is speech, steady noise aside
    now: Floats  # [frame]: the log odds that someone is speaking
    lately: Floats  # [frame]: the same for the last few tenths of a second


class SpeechJudge:
    """Runs the network on a stream. It is asked only when there is something to locate."""

    def __init__(self, network: Network, framing: Framing, period: float) -> None:
        self._bands, self._levels = Bands(framing.bin_frequencies), Levels(period)
        self._frames, groups = framing.frames, framing.frequencies
        self._first, *self._convolutions, self._last = (
            (np.ascontiguousarray(weights.T), biases.T) for weights, biases in network.layers
        )
        inputs, width = self._first[0].shape
        self._unjudged = np.zeros((0, inputs), np.float32)
        self._pasts = [np.zeros(((TAPS - 1) * step, width), np.float32) for step in DILATIONS]
        self._to_groups = np.array(
            [np.interp(np.log(groups), np.log(REGIONS), region) for region in np.eye(len(REGIONS))],
            np.float32,
        )

    def hear(self, power: Floats) -> None:
        """Take the next periods' power[frame, bin]."""
        bands = self._bands.of(power)
        if loudest := bands.max():
            periods = (bands + SILENCE * loudest).reshape(-1, self._frames, BANDS)
            levels = map(self._levels.of, periods)
            self._unjudged = np.concatenate([self._unjudged[-MEMORY:], *levels])

    def judge(self, frames: int) -> Speech:
        """For so many of the frames last heard."""
        levels, self._unjudged = self._unjudged, self._unjudged[:0]
        weights, biases = self._first
        values = np.maximum(product(levels, weights) + biases, 0)
        for layer, (weights, biases) in enumerate(self._convolutions):
            history = np.concatenate([self._pasts[layer], values])
            self._pasts[layer] = history[len(values) :]
            context = history.take(_taps(len(values), DILATIONS[layer]), axis=0)
            values += np.maximum(product(context.reshape(len(values), -1), weights) + biases, 0)
        weights, biases = self._last
        outputs = np.minimum(np.maximum(values[-frames:].dot(weights) + biases, -SUREST), SUREST)
        now, lately = outputs[:, len(REGIONS) :].T
        return Speech(expit(outputs[:, : len(REGIONS)]).dot(self._to_groups), now, lately)


@cache
def _taps(frames: int, step: int) -> NDArray[np.intp]:
    """[frame, tap]: rows of a history that begins with the first frame's earliest tap."""
    return np.arange(frames)[:, None] + step * np.arange(TAPS)
