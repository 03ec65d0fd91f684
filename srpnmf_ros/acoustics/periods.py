"""Cuts a stream into equal periods, whatever the size of the blocks that it arrives in."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from srpnmf_ros.acoustics.spectra import Floats

LOUDEST = 1e10  # no sample format reaches this, so anything beyond it is corruption


class Period(NamedTuple):
    """One estimate's share of the stream."""

    time: float  # of its end, in seconds from the first sample
    end: int  # as a sample index
    skipped: int  # whole periods lost just before it
    samples: Floats  # [sample, mic]; silence if some were lost
    playback: Floats | None = None  # [sample, channel] beside them, if the stream has any
    stream: Floats | None = None  # [sample, column]: microphones, playback, then spare channels
    channels: tuple[int, ...] = ()  # each column's channel in the stream

    @property
    def is_blank(self) -> bool:
        """Lost, or muted."""
        return not (self.samples[-1].any() or self.samples.any())  # the first look is quick


class Periods:
    """Holds the last `span` samples, which reach a little into the period before."""

    def __init__(self, mics: int, rate: float, period: float, span: int, origin: int) -> None:
        self.cursor = self._origin = self._whole_since = origin
        self._rate, self._length = rate, period * rate
        self._mics, self._buffer = mics, np.zeros((mics, span), np.float32)
        self._index = self._skipped = 0

    def skip_to(self, sample: int) -> None:
        """Leave a gap before `sample`."""
        index = int((sample - self._origin) / self._length)
        index += self._start(index + 1) <= sample
        self._skipped += index - self._index
        self._index, self.cursor, self._whole_since = index, sample, sample
        self._buffer[:] = 0

    def fill(
        self, samples: NDArray[np.number], microphones: Sequence[int], playback: Sequence[int] = ()
    ) -> Iterator[Period]:
        """The periods that these channels of samples[sample, channel] complete."""
        mics, span = self._mics, self._buffer.shape[1]
        channels = (*microphones, *playback)
        played = slice(mics, len(channels))
        if samples.shape[1] - len(channels) <= mics:  # a wide sound card's are of no interest
            channels += tuple(each for each in range(samples.shape[1]) if each not in channels)
        if len(channels) != len(self._buffer):
            self._buffer = np.pad(self._buffer[:mics], ((0, len(channels) - mics), (0, 0)))
        while len(samples):
            end = self._start(self._index + 1)
            missing = end - self.cursor
            part, samples = samples[:missing], samples[missing:]
            self._buffer[:, span - missing : span - missing + len(part)] = _floats(
                part.T.take(channels, axis=0)
            )
            self.cursor += len(part)
            if self.cursor < end:
                return
            whole = self._whole_since <= self._start(self._index)
            time = (end - self._origin) / self._rate
            stream = self._buffer.T if whole else 0 * self._buffer.T
            own = stream[:, played] if playback else None
            yield Period(time, end, self._skipped, stream[:, :mics], own, stream, channels)
            self._index, self._skipped = self._index + 1, 0
            step = self._start(self._index + 1) - end
            last = self._buffer  # stays the period's own
            self._buffer = np.empty_like(last)
            self._buffer[:, :-step] = last[:, step:]

    def _start(self, index: int) -> int:
        return self._origin + round(index * self._length)


def _floats(samples: NDArray[np.number]) -> NDArray[np.number]:
    """At full scale ±1, with silence in place of NaN and other corruption."""
    if samples.dtype.kind == "i":
        return samples * np.float32(2.0 ** (1 - 8 * samples.itemsize))
    if float(np.abs(samples).max()) < LOUDEST:
        return samples
    return np.where(np.abs(samples, dtype=float) < LOUDEST, samples, 0)
