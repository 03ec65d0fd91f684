"""The public face of the separator: blocks of samples and their estimates in, voices out."""

from collections import deque
from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from srpnmf_ros.acoustics.echo import EchoCanceller
from srpnmf_ros.acoustics.geometry import MicArray, distances
from srpnmf_ros.acoustics.periods import Period, Periods
from srpnmf_ros.acoustics.spectra import Floats
from srpnmf_ros.checks.monitor import ArrayMonitor
from srpnmf_ros.config.settings import Settings
from srpnmf_ros.engine.estimate import Estimate
from srpnmf_ros.engine.localizer import checked_block, checked_index
from srpnmf_ros.errors import InputError
from srpnmf_ros.separation.frames import LAG, OVERLAP, RATE, STEP, STEP_TIME, Analysis
from srpnmf_ros.separation.pipeline import Talkers, Voice
from srpnmf_ros.values import as_sample_rate

MAX_MICROPHONES = 8  # the cost grows with their cube, and more take too long to learn
STALE = 1.5  # s after which an estimate no longer says who is there


class Separator:
    """Gives each talker's voice, less the other talkers, other sounds and the room's echoes.

    Of `settings`, which are those of a `Localizer`, it uses the speed of sound.
    """

    def __init__(
        self, array: MicArray, sample_rate: float, settings: Mapping[str, object] | None = None
    ) -> None:
        if not isinstance(array, MicArray):
            raise InputError("The array must be a MicArray, such as `load_array` returns.")
        as_sample_rate(sample_rate)
        self.array, self.sample_rate = array, sample_rate
        self._speed = Settings(settings)["speed_of_sound"]
        self._analysis = Analysis(sample_rate)
        self._periods: Periods | None = None
        self._restart()

    @property
    def complete(self) -> int:
        """The sample, at 16 kHz, up to which the running voices have been given."""
        return max(0, self._steps * STEP - LAG)

    def push(
        self, block: ArrayLike, estimates: Iterable[Estimate], *, first_sample: int | None = None
    ) -> list[Voice]:
        """The pieces of voice that block[frame, channel] completes.

        Give each block to a `Localizer` first, and then here with the estimates that it returned.
        As there, a jump ahead in `first_sample` is a gap, and a jump back starts a new stream.
        """
        block = checked_block(block)
        width, voices = block.shape[1], []
        microphones, playback = self.array.channels_in(width), self.array.playback_in(width)
        if first_sample is not None:
            first_sample = checked_index(first_sample)
            if self._periods and first_sample < self._periods.cursor:
                voices = self.finish()
            elif self._periods and first_sample > self._periods.cursor:
                self._periods.skip_to(first_sample)
        if not self._periods:
            self._origin, span = first_sample or 0, self._analysis.span
            self._periods = Periods(
                len(self.array), self.sample_rate, STEP_TIME, span, self._origin
            )
        self._width = width
        self._estimates.extend(estimates)
        for period in self._periods.fill(block, microphones, playback):
            voices += self._separate(period)
        return _between(voices, 0, None)

    def finish(self) -> list[Voice]:
        """The rest of each voice, to the stream's end. The next block starts a new stream."""
        if not self._periods:
            return []
        end = round((self._periods.cursor - self._origin) * RATE / self.sample_rate)
        voices = self.push(np.zeros((self._analysis.span, self._width), np.float32), [])
        voices += self._talkers.stop()
        self._restart()
        return _between(voices, 0, end)

    def _restart(self) -> None:
        self._periods = None
        self._estimates: deque[Estimate] = deque()
        self._steps = 0
        self._monitor = ArrayMonitor(self.array, self.sample_rate, STEP_TIME, self._speed)
        self._use(self._monitor.array)

    def _use(self, array: MicArray) -> None:
        """Start learning anew, with some or all of the microphones that work."""
        self._working, self._chosen = array, _spread(array)
        part = array.part(self._chosen)
        self._talkers = Talkers(part, self._speed, self._analysis.frequencies)
        self._canceller: EchoCanceller | None = None
        self._samples = np.zeros((self._analysis.span, len(part)), np.float32)
        self._end = -1  # the index at which those samples end

    def _separate(self, period: Period) -> list[Voice]:
        index = self._steps + period.skipped
        self._steps = index + 1
        while len(self._estimates) > 1 and self._estimates[1].sample <= period.end:
            self._estimates.popleft()
        self._monitor.check(period)
        voices = []
        if self._monitor.array is not self._working:
            voices = self._talkers.stop()
            self._use(self._monitor.array)
        is_broken = len(self._monitor.in_use) != len(self._working)  # too few are left
        if is_broken or not period.samples.any():  # or the audio is lost or muted
            self._end = -1
            return voices + self._talkers.stop()

        is_resumed = index > 0 and (self._end < 0 or period.skipped > 0)
        late = period.end - self._origin - self._steps * STEP_TIME * self.sample_rate
        spectra = self._analysis.spectra(self._without_own_voice(period, is_resumed), late)
        if is_resumed:
            spectra[: OVERLAP - 1] = 0  # they hold the gap's edge, which would click
        latest = self._estimates[0] if self._estimates else None
        if latest and 0 <= period.end - latest.sample < STALE * self.sample_rate:
            return voices + self._talkers.separate(index, spectra, latest.sources, latest.sounds)
        return voices + self._talkers.separate(index, spectra, (), ())

    def _without_own_voice(self, period: Period, is_resumed: bool) -> Floats:
        """samples[sample, mic] of the chosen microphones."""
        samples = self._monitor.select(period.samples).take(self._chosen, axis=1)
        new = round(STEP_TIME * self.sample_rate)
        new, self._end = new if is_resumed or self._end < 0 else period.end - self._end, period.end
        if period.playback is None:
            self._canceller = None
            return samples
        if not self._canceller:
            playbacks = period.playback.shape[1]
            self._canceller = EchoCanceller(len(self._chosen), playbacks, self.sample_rate)
        if is_resumed:
            self._canceller.skip()
        cancelled = self._canceller.cancel(samples[-new:], period.playback[-new:])
        self._samples = np.concatenate([self._samples[new:], cancelled])
        return self._samples


def _spread(array: MicArray) -> list[int]:
    """The microphones to use: all, or those that lie farthest apart."""
    apart = distances(array.positions)
    chosen = [int(apart.max(axis=1).argmax())]
    while len(chosen) < min(len(array), MAX_MICROPHONES):
        chosen.append(int(apart[chosen].min(axis=0).argmax()))
    return sorted(chosen)


def _between(voices: list[Voice], first: int, last: int | None) -> list[Voice]:
    """Without what lies outside the stream."""
    kept = []
    for voice in voices:
        start = max(voice.start, first)
        end = voice.end if last is None else min(voice.end, last)
        if start < end:
            samples = voice.samples[start - voice.start : end - voice.start]
            kept.append(replace(voice, start=start, samples=samples))
    return kept
