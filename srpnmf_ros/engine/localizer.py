"""The public face of the engine: blocks of samples in, estimates out."""

import math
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
from srpnmf_ros.engine.model import Model, shipped_model
from srpnmf_ros.engine.motion import Trajectory
from srpnmf_ros.engine.mount import mounting
from srpnmf_ros.engine.pipeline import Pipeline
from srpnmf_ros.engine.tracking.mixture import BINS
from srpnmf_ros.errors import InputError
from srpnmf_ros.values import as_sample_rate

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
        model: Model | None = None,
    ) -> None:
        if not isinstance(array, MicArray):
            raise InputError("The array must be a MicArray, such as `load_array` returns.")
        as_sample_rate(sample_rate)
        self.array, self.sample_rate = array, sample_rate
        self._pipeline = Pipeline(array, sample_rate, Settings(settings), model or shipped_model())
        self._pipeline.tracker.next_id = first_id
        self._channels = list(array.channels or range(len(array)))
        self._periods: Periods | None = None
        self._trajectory, self._mounting = Trajectory(), mounting(self.settings["up_axis"])
        self._diagnosis = Diagnosis(array, on_fault)

    @property
    def settings(self) -> Settings:
        return self._pipeline.settings

    @property
    def next_id(self) -> int:
        return self._pipeline.tracker.next_id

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
        starts a new stream. `pose` is the array's at the block's end. If only the robot's heading
        is known, give `yaw` in radians instead.
        """
        block, pose = checked_block(block), self._array_pose(pose, yaw)
        self._channels = self.array.channels_in(block.shape[1])
        periods = self._seek(first_sample)
        self._trajectory.add(periods.cursor + len(block), pose)
        estimates = []
        for period in periods.fill(block, self._channels, self.array.playback_in(block.shape[1])):
            estimates.append(self._pipeline.estimate(period, self._trajectory.at(period.end)))
            findings = self._pipeline.front_end.microphones.findings
            self._diagnosis.update(findings, block.shape[1], self.settings["ignore_sectors"])
        return estimates

    def configure(self, settings: Mapping[str, object]) -> None:
        """Change live settings, from the next estimate on."""
        changed = Settings({**self.settings, **settings})
        for name, value in changed.items():
            if value != self.settings[name] and not SETTINGS[name].live:
                raise InputError(f"{name} can't change while running. Restart with the new value.")
        self._pipeline.configure(changed)

    def restart(self) -> None:
        """Forget the stream. Time starts again, and ids go on."""
        self._pipeline.restart()
        self._periods, self._trajectory = None, Trajectory()

    def vote_map(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Azimuths round the circle, and their votes' weight a period, as last heard."""
        window, view = self._pipeline.tracker.mixture.window, self._pipeline.tracker.view
        bearings, heights, weights = (
            each[: window.newest].ravel()
            for each in (window.bearings, window.heights, window.weights)
        )
        x, y, _ = np.transpose(list(map(view.direction, bearings.tolist(), heights.tolist())))
        edges = np.linspace(-np.pi, np.pi, 2 * BINS + 1)
        mass, _ = np.histogram(wrap(np.arctan2(y, x)), edges, weights=weights / window.newest)
        return (edges[1:] + edges[:-1]) / 2, mass.astype(float)

    def _array_pose(self, pose: Pose | None, yaw: float | None) -> Pose | None:
        """None if it is unknown, as it is when it is not finite."""
        if pose is None:
            if yaw is None or not math.isfinite(yaw):
                return None
            pose = Pose.from_yaw(yaw)
        elif yaw is not None or not isinstance(pose, Pose):
            raise InputError("Give either `pose`, which is a srpnmf_ros.Pose, or `yaw`.")
        try:
            pose = pose.normalized()
        except (TypeError, ValueError):
            raise InputError("A Pose takes a quaternion (x, y, z, w) and (x, y, z).") from None
        return pose @ self._mounting if pose and pose.of_base else pose

    def _seek(self, first_sample: int | None) -> Periods:
        if first_sample is not None:
            first_sample = checked_index(first_sample)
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


def checked_index(first_sample: int) -> int:
    if not (0 <= first_sample < 2**64 and first_sample == int(first_sample)):
        raise InputError(f"first_sample must be a whole number from 0; got {first_sample}.")
    return int(first_sample)


def checked_block(block: ArrayLike) -> NDArray[np.number]:
    block = np.asarray(block)
    if block.ndim != 2 or block.shape[1] > MAX_CHANNELS:
        raise InputError(f"A block must be [frames, channels]; this one has shape {block.shape}.")
    if block.dtype.kind not in "fi":
        raise InputError(f"Samples must be float or signed integer PCM; these are {block.dtype}.")
    return block
