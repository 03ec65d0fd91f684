"""The public face of the engine: blocks of samples in, estimates out."""

from collections.abc import Callable, Mapping

import numpy as np
from numpy.typing import ArrayLike, NDArray

from srpnmf_ros.acoustics.geometry import MAX_CHANNELS, MicArray, wrap
from srpnmf_ros.acoustics.periods import Periods
from srpnmf_ros.acoustics.pose import Pose
from srpnmf_ros.checks.faults import Fault, warn
from srpnmf_ros.config.settings import SETTINGS, Settings
from srpnmf_ros.engine.diagnosis import Diagnosis
from srpnmf_ros.engine.estimate import Estimate
from srpnmf_ros.engine.mount import Heading
from srpnmf_ros.engine.network import shipped_calibration
from srpnmf_ros.engine.pipeline import Pipeline
from srpnmf_ros.engine.tracking.mixture import BINS
from srpnmf_ros.errors import InputError

MIN_RATE, MAX_RATE = 8_000, 96_000  # Hz
LONGEST_GAP = 365 * 86_400  # s; a longer one is a corrupt index


class Localizer:
    """Says how many people are talking, and from where, once for each period of samples.

    `settings` maps names such as "counting.max_sources" to values. Ids start at `first_id`.
    `on_fault` is called when a fault of the array begins; by default it issues a `FaultWarning`.
    """

    def __init__(
        self,
        array: MicArray,
        sample_rate: float,
        settings: Mapping[str, object] | None = None,
        *,
        first_id: int = 1,
        on_fault: Callable[[Fault], object] = warn,
    ) -> None:
        if not isinstance(array, MicArray):
            raise InputError("The array must be a MicArray, such as `load_array` returns.")
        if not MIN_RATE <= sample_rate <= MAX_RATE:
            raise InputError(
                f"The sample rate is {sample_rate} Hz, and must be from {MIN_RATE} to {MAX_RATE}. "
                "Resample the audio, or record at a rate in that range."
            )
        self.array, self.sample_rate = array, sample_rate
        self._pipeline = Pipeline(array, sample_rate, Settings(settings), shipped_calibration())
        self._pipeline.tracker.identities.next_id = first_id
        self._channels = list(array.channels or range(len(array)))
        self._periods: Periods | None = None
        self._heading = Heading()
        self._diagnosis = Diagnosis(array, on_fault)

    @property
    def settings(self) -> Settings:
        return self._pipeline.settings

    @property
    def next_id(self) -> int:
        return self._pipeline.tracker.identities.next_id

    @property
    def faults(self) -> tuple[Fault, ...]:
        """What is wrong with the array now."""
        return self._diagnosis.faults

    @property
    def dead_channels(self) -> list[int]:
        """The stream's channels whose microphones are left out."""
        alive = self._pipeline.front_end.microphones.in_use
        return [channel for mic, channel in enumerate(self._channels) if mic not in alive]

    def push(
        self,
        block: ArrayLike,
        *,
        first_sample: int | None = None,
        pose: Pose | None = None,
        yaw: float | None = None,
    ) -> list[Estimate]:
        """The estimates that block[frame, channel] completes: float or signed integer PCM.

        `first_sample` is the block's index in the stream. A jump ahead is a gap, and a jump back
        starts a new stream. `yaw` is the array's heading at the block's end, in radians.
        """
        block = _checked(block)
        self._channels = self.array.channels_in(block.shape[1])
        periods = self._seek(first_sample)
        self._heading.update(periods.cursor + len(block), pose.yaw if pose else yaw)
        turning = self._heading.rate * self.sample_rate
        estimates = []
        for period in periods.fill(block, self._channels, self.array.playback_in(block.shape[1])):
            estimates.append(self._pipeline.estimate(period, self._heading.at(period.end), turning))
            findings = self._pipeline.front_end.microphones.findings
            self._diagnosis.update(findings, block.shape[1], self.settings["ignore_sectors"])
        return estimates

    def configure(self, settings: Mapping[str, object]) -> None:
        """Change live settings, from the next estimate on."""
        changed = Settings({**self.settings, **settings})
        for name, value in changed.items():
            if value != self.settings[name] and not SETTINGS[name].live:
                raise InputError(f"{name} can't change while running. Restart with the new value.")
        self._pipeline.settings = changed

    def restart(self) -> None:
        """Forget the stream. Time starts again, and ids go on."""
        self._pipeline.restart()
        self._periods, self._heading = None, Heading()

    def vote_map(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Azimuths round the circle, and the weight of the latest period's votes for each."""
        mixture, mount = self._pipeline.tracker.mixture, self._pipeline.front_end.voter.mount
        heading = self._heading.at(self._periods.cursor) if self._periods else 0.0
        bearings = (mixture.bearings[0] - heading).tolist()
        x, y, _ = np.transpose(list(map(mount.direction, bearings, mixture.heights[0].tolist())))
        edges = np.linspace(-np.pi, np.pi, 2 * BINS + 1)
        mass, _ = np.histogram(wrap(np.arctan2(y, x)), edges, weights=mixture.weights[0])
        return (edges[1:] + edges[:-1]) / 2, mass.astype(float)

    def _seek(self, first_sample: int | None) -> Periods:
        if first_sample is not None:
            if not (0 <= first_sample < 2**64 and first_sample == int(first_sample)):
                raise InputError(f"first_sample must be a whole number from 0; got {first_sample}.")
            first_sample = int(first_sample)
            gap = first_sample - self._periods.cursor if self._periods else 0
            if not 0 <= gap <= LONGEST_GAP * self.sample_rate:
                self.restart()
            elif gap and self._periods:
                self._periods.skip_to(first_sample)
        if not self._periods:
            length, span = self.settings["period"], self._pipeline.front_end.framing.span
            self._periods = Periods(
                len(self.array), self.sample_rate, length, span, first_sample or 0
            )
        return self._periods


def _checked(block: ArrayLike) -> NDArray[np.number]:
    block = np.asarray(block)
    if block.ndim != 2 or block.shape[1] > MAX_CHANNELS:
        raise InputError(f"A block must be [frames, channels]; this one has shape {block.shape}.")
    if block.dtype.kind not in "fi":
        raise InputError(f"Samples must be float or signed integer PCM; these are {block.dtype}.")
    return block
