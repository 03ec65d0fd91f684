"""Takes what the robot plays out of what its microphones hear.

It works on samples, so any transform can follow, and it adds no delay. This file cuts the stream
into blocks and finds how far the echo lags; `echo_model` learns the rest.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import NDArray
from scipy.fft import irfft, next_fast_len, rfft

from srpnmf_ros.acoustics.echo_model import (
    BAND,
    EDGE,
    PARTITIONS,
    DirectPath,
    Distortion,
    EchoPaths,
    energy,
    power,
)
from srpnmf_ros.acoustics.spectra import TOP, Floats, Spectra, phat

BLOCK_TIME = 0.1  # s
WINDOWS = 4  # blocks by which the echo may lag the playback
HEADROOM = 0.08  # of a block, kept ahead of the direct sound for the nearer microphones
JOIN_TIME = 0.003  # s in which one block's echo settles onto the next one's

SILENT = 1e-4  # of full scale; a playback channel that stays under it holds only dither
OFFSET_SHOWN = 0.4  # of a block; no sound stays on one side of zero for so long
FADED = 0.03  # of the loudest playback; less may be the channel's own hiss, which has no echo
LOUDEST_MEMORY = 0.995  # from one block to the next
LOUDER = 3.0  # times the loudest playback so far: it has begun
UNSURE_BLOCKS = 3  # after that, or after a gap, in which an echo may come unforeseen

UNEXPLAINED = 0.33  # of the power heard; with more left over, the lag is in doubt
LIKELY_PEAK = 7.0  # deviations of the correlation, which chance seldom reaches
CLEAR_PEAK = 12.0  # nor do the room's reflections reach this
EAGER_BLOCKS = 30  # in so many after the lag is found, every one is learned from
STRIDE = 3  # and then one in so many, to save time
REDO = 0.12  # a block is cancelled anew if what it taught explains this share of its errors


class Signature(NamedTuple):
    """What tells the residue from other sound."""

    vectors: Spectra  # [playback, mic, bin]: the direct path's, of unit length
    unlearned: Floats  # [bin]: the share of the echo's power that unknown reflections leave


class EchoCanceller:
    """Give it every sample in order, best in blocks of `BLOCK_TIME`: a shorter one costs as much.

    What it learns depends on where the blocks end, so cut them at fixed places in the stream.
    `unsure` says that the latest samples may still hold the whole echo.
    """

    def __init__(self, mics: int, playbacks: int, rate: float) -> None:
        block = self._block = next_fast_len(math.ceil(BLOCK_TIME * rate), real=True)
        self._bin_width = rate / (2 * block)  # Hz
        bands = min(block, int(TOP / self._bin_width)) // BAND
        self._shape, self._bins = (playbacks, mics, bands), bands * BAND
        self._history = np.zeros((2, playbacks, (2 * WINDOWS + 1) * block), np.float32)
        self._sent, self._played = self._history  # before and after the distortion
        self._last_echo = np.zeros(mics, np.float32)
        self._settling = np.square(1 - (np.arange(block) / (JOIN_TIME * rate)).clip(max=1))
        self._settling = self._settling.astype(np.float32)
        self._silent_for, self._loudest = self._sent.shape[1], 0.0
        self._offsets = np.zeros(playbacks, np.float32)
        self.unsure, self._unsure_for = False, 0
        self._found = 0.0  # how clearly the lag showed, in deviations
        self.fresh_starts = 0  # how often the path was found to be new
        self._signature: Signature | None = None
        self._start_over(lag=0)

    def signature(self, frequencies: NDArray[np.floating]) -> Signature:
        """What is known at these frequencies. Ask for the same ones each time."""
        if self._signature is None:
            bins = np.minimum((frequencies / self._bin_width + 0.5).astype(int), self._bins - 1)
            vectors = self._direct.vectors().take(bins // BAND, axis=2)
            self._signature = Signature(vectors, self._paths.unlearned(bins))
        return self._signature

    def skip(self) -> None:
        """Samples were lost. What was learned is kept."""
        self._history[:], self._last_echo[:] = 0, 0
        self._unsure_for = UNSURE_BLOCKS * self._block

    def cancel(self, heard: Floats, playback: Floats) -> Floats:
        """heard[sample, mic] less the echo of playback[sample, channel].

        While nothing has been played lately, it returns `heard` itself.
        """
        blocks = len(heard) / self._block
        playback, peak = self._centred(playback)
        if not self._found and peak > max(LOUDER * self._loudest, SILENT):
            self._unsure_for = UNSURE_BLOCKS * self._block
        self._loudest = max(self._loudest * LOUDEST_MEMORY**blocks, peak)
        self.unsure, self._unsure_for = self._unsure_for > 0, self._unsure_for - len(heard)
        if not blocks or (peak <= SILENT and self._silent_for >= self._sent.shape[1]):
            return heard
        self._silent_for = 0 if peak > SILENT else self._silent_for + len(heard)

        left = np.empty(heard.shape[::-1], np.float32)
        size = math.ceil(len(heard) / math.ceil(blocks))
        for start in range(0, len(heard), size):
            part = slice(start, start + size)
            block = heard[part].T
            np.subtract(block, self._echo_in(block, playback[part].T), out=left[:, part])
        return left.T

    def _centred(self, playback: Floats) -> tuple[Floats, float]:
        """The playback less its converter's offset, which no loudspeaker plays, and its peak."""
        centred = playback - self._offsets
        peak = float(np.abs(centred).max(initial=0))
        if peak > SILENT and len(playback) >= OFFSET_SHOWN * self._block:
            is_off = centred.min(axis=0) * centred.max(axis=0) > 0  # sound swings both ways
            if is_off.any():
                self._offsets[is_off] = playback[:, is_off].mean(axis=0)
                centred = playback - self._offsets
                peak = float(np.abs(centred).max())
        return centred, min(peak, 1)  # more would be corruption

    def _start_over(self, lag: int) -> None:
        ahead = min(lag, round(HEADROOM * self._block))
        self._lag, self._paths_lag, self._age = lag, lag - ahead, 0
        self._direct, self._distortion = DirectPath(*self._shape), Distortion()
        self._paths = EchoPaths(*self._shape, self._block, ahead)

    def _echo_in(self, heard: Floats, playback: Floats) -> Floats:
        """Predict one block's echo, and learn from it. All three are [channel, sample]."""
        new = heard.shape[1]
        self._history[..., :-new] = self._history[..., new:]
        self._sent[:, -new:], self._played[:, -new:] = playback, self._distortion.apply(playback)
        partitions = self._windows(PARTITIONS, self._paths_lag)
        echo = self._paths.echo(partitions)
        sent, played = self._arriving(new)
        # Nothing is to be learned from hiss, nor from the echo of playback that was lost.
        if self._found and (self.unsure or np.abs(sent).max() < FADED * self._loudest):
            return self._joined(echo, new)

        left = heard - echo[:, -new:]
        lost = energy(left) > UNEXPLAINED * energy(heard)
        self._age += 1
        due = self._age <= EAGER_BLOCKS or self._age % STRIDE == 0
        if not (due or lost or self._direct.is_news(power(partitions[:, 0]))):
            return self._joined(echo, new)

        errors, self._signature = self._spectra(left), None
        if lost and self._relocate(errors):
            partitions = self._windows(PARTITIONS, self._paths_lag)
            errors, (sent, played) = self._spectra(heard), self._arriving(new)

        direct, blocks = self._spectra(played), new / self._block
        change, explained = self._direct.learn(errors, direct, blocks)
        self._paths.add_direct(change)
        if explained > REDO or self.unsure:
            echo = self._paths.echo(partitions)
        if self._distortion.is_news(sent):
            bent = self._spectra(self._distortion.bends(sent))
            self._distortion.learn(errors, direct, bent, self._direct.gains)
        if due:
            self._paths.learn(errors, partitions, self._direct.power, blocks)
        return self._joined(echo, new)

    def _relocate(self, errors: Spectra) -> bool:
        """Start over if GCC-PHAT shows the playback in the errors: the path is new, or gone."""
        cross = phat(max(errors, key=energy) * self._windows(WINDOWS, lag=0).conj())
        correlation = np.abs(irfft(cross, 2 * self._block)[..., : self._block])
        peak = int(correlation.argmax())
        deviations = float(correlation.flat[peak]) * self._block / math.sqrt(self._bins / 2)
        if deviations <= max(LIKELY_PEAK, min(self._found, CLEAR_PEAK)):
            return False
        self._found, self.fresh_starts = deviations, self.fresh_starts + 1
        self.unsure, self._unsure_for = True, 0
        self._start_over(lag=peak % (WINDOWS * self._block))
        return True

    def _arriving(self, new: int) -> Floats:
        """The history whose direct sound is in the latest samples."""
        return self._history[..., -self._lag - new :][..., :new]

    def _windows(self, count: int, lag: int) -> Spectra:
        """[playback, window, bin]: two blocks each, a block apart, the first ending `lag` ago."""
        channel, sample = self._played.strides
        first = self._played[:, -lag - 2 * self._block :]
        shape = len(first), count, 2 * self._block
        windows = as_strided(first, shape, (channel, -self._block * sample, sample))
        return rfft(windows)[..., : self._bins]

    def _spectra(self, samples: Floats) -> Spectra:
        """Of a block that lies at the end of a window."""
        new = samples.shape[-1]
        padded = np.zeros((*samples.shape[:-1], 2 * self._block), np.float32)
        np.multiply(samples, _fades(new), out=padded[..., -new:])
        return np.ascontiguousarray(rfft(padded)[..., : self._bins])

    def _joined(self, echo: Floats, new: int) -> Floats:
        """The new samples, bent to meet the block before: changed paths would leave a click."""
        step, self._last_echo = self._last_echo - echo[:, -new - 1], echo[:, -1]
        return echo[:, -new:] + step[:, None] * self._settling[:new]


@lru_cache(maxsize=8)
def _fades(length: int) -> Floats:
    from_end = np.minimum(np.arange(length), np.arange(length)[::-1]) + 0.5
    return np.sin(np.pi / 2 * np.minimum(from_end / (EDGE * length), 1), dtype=np.float32) ** 2
