"""Takes what the robot plays out of what its microphones hear.

A Kalman filter learns the paths from each playback channel to each microphone, in the frequency
domain and in partitions of their length. It works on samples, so any transform can follow it, and
it adds no delay.
"""

import math

import numpy as np
from scipy.fft import irfft, next_fast_len, rfft

from srpnmf_ros.acoustics.spectra import TINY, TOP, Floats

PARTITION_TIME = 0.1  # s
PARTITIONS = 4  # together they hold the playback's lead and the room's echoes
SILENT = 1e-4  # of full scale; a playback channel that stays under it holds only dither
PRIOR = 3.0  # a path's power gain, before anything is known of it
DRIFT = 1e-3  # share of a path's power that may change in a partition's time


class EchoCanceller:
    """Give it every sample in order, best in blocks of `PARTITION_TIME`: each costs that much.

    What it learns depends on where the blocks end, so cut them at fixed places in the stream.
    """

    def __init__(self, mics: int, playbacks: int, rate: float) -> None:
        self._taps = next_fast_len(math.ceil(PARTITION_TIME * rate), real=True)
        bins = min(self._taps, int(TOP * 2 * self._taps / rate)) + 1
        self._played = np.zeros((playbacks, (PARTITIONS + 1) * self._taps), np.float32)
        self._silent_for = self._played.shape[1]
        self._paths = np.zeros((PARTITIONS * playbacks, mics, bins), np.complex64)
        self._variances = np.full((PARTITIONS * playbacks, bins), PRIOR, np.float32)
        self._turn = 0

    def skip(self) -> None:
        """Samples were lost. The paths are kept."""
        self._played[:] = 0

    def cancel(self, heard: Floats, playback: Floats) -> Floats:
        """heard[sample, mic] less the echo of playback[sample, channel].

        While nothing has been played lately, it returns `heard` itself.
        """
        if np.abs(playback).max(initial=0) > SILENT:
            self._silent_for = 0
        elif self._silent_for >= PARTITIONS * self._taps or not len(heard):
            return heard
        else:
            self._silent_for += len(heard)
        pieces = math.ceil(len(heard) / self._taps)
        parts = map(self._step, *(np.array_split(each.T, pieces, 1) for each in (heard, playback)))
        return np.concatenate(list(parts), axis=1).T

    def _step(self, heard: Floats, playback: Floats) -> Floats:
        taps, new, bins = self._taps, heard.shape[1], self._paths.shape[2]
        self._played[:, :-new] = self._played[:, new:]
        self._played[:, -new:] = playback
        windows = np.lib.stride_tricks.sliding_window_view(self._played, 2 * taps, axis=1)
        played = rfft(windows[:, ::taps])[..., :bins].reshape(-1, bins)
        echo = irfft((self._paths * played[:, None]).sum(axis=0), 2 * taps)[:, -new:]
        padded = np.zeros((len(heard), 2 * taps), np.float32)
        left = np.subtract(heard, echo, out=padded[:, -new:])
        errors = rfft(padded)[:, :bins]

        share = new / (2 * taps)
        doubts = self._variances * np.square(np.abs(played))
        total = doubts.sum(axis=0) + np.square(np.abs(errors)).mean(axis=0) / share + TINY
        self._paths += (self._variances / total * played.conj())[:, None] * errors
        self._variances *= 1 - share * doubts / total
        self._variances += 2 * share * DRIFT * np.square(np.abs(self._paths)).mean(axis=1)
        responses = irfft(self._paths, 2 * taps)[..., :taps]
        self._paths[:] = rfft(responses, 2 * taps)[..., :bins]
        return left
