"""Blocks of audio in, stamped estimates out.

Files, bags and the live node all pass through here, which is why their results agree.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from srpnmf_ros.acoustics.geometry import MicArray
from srpnmf_ros.acoustics.pose import Pose
from srpnmf_ros.checks.faults import Fault, warn
from srpnmf_ros.engine.estimate import Estimate

if TYPE_CHECKING:
    from srpnmf_ros.engine.localizer import Localizer

NS = 10**9  # in a second

Stamped = tuple[Estimate, int | None]  # with its stamp in ns, if the audio had one


@dataclass(frozen=True)
class Block:
    """Consecutive samples of every channel, and their place in time."""

    samples: NDArray[np.float32]  # [frame, channel], full scale ±1
    sample_rate: int
    first_sample: int
    stamp_ns: int | None = None  # of the first sample
    pose: Pose | None = None  # the array's, at the block's end

    @property
    def end_sample(self) -> int:
        """Where the next block starts, if nothing is lost."""
        return self.first_sample + len(self.samples)

    @property
    def end_stamp_ns(self) -> int | None:
        """The stamp of `end_sample`, which is when `pose` holds."""
        return self.stamp_at(self.end_sample)

    def stamp_at(self, sample: int) -> int | None:
        """The stamp of an index into the stream."""
        if self.stamp_ns is None:
            return None
        return self.stamp_ns + round((sample - self.first_sample) * NS / self.sample_rate)


@dataclass
class Continuity:
    """A running account of the breaks in a stream."""

    gaps: int = 0
    lost_samples: int = 0
    restarts: int = 0
    elapsed: float = 0.0  # s, lost audio included
    _last: Block | None = None

    def add(self, block: Block) -> int:
        """Take the next block, and return how many samples were lost just before it."""
        last, self._last = self._last, block
        lost = block.first_sample - last.end_sample if last else 0
        if lost < 0 or (last and last.sample_rate != block.sample_rate):
            self.restarts += 1
            lost = 0
        self.gaps += lost > 0
        self.lost_samples += lost
        self.elapsed += (lost + len(block.samples)) / block.sample_rate
        return lost


class Stream:
    """A localizer that takes its sample rate from the audio, and stamps its estimates."""

    def __init__(
        self,
        array: MicArray,
        settings: Mapping[str, object] | None = None,
        *,
        on_fault: Callable[[Fault], object] = warn,
    ) -> None:
        self.array, self.settings, self._on_fault = array, settings, on_fault
        self.localizer: Localizer | None = None  # made for the first block
        self._continuity = Continuity()
        self._origin = 0.0  # s before the latest restart, at which the localizer's time starts anew

    @property
    def faults(self) -> tuple[Fault, ...]:
        """What is wrong with the array now."""
        return self.localizer.faults if self.localizer else ()

    def configure(self, settings: Mapping[str, object]) -> None:
        """Change live settings, from the next estimate on."""
        if self.localizer:
            self.localizer.configure(settings)
        self.settings = {**(self.settings or {}), **settings}

    def push(self, block: Block) -> list[Stamped]:
        """The estimates that this block completes. Ids and time outlast a restart or a new rate."""
        if self.localizer is None or block.sample_rate != self.localizer.sample_rate:
            from srpnmf_ros.engine.localizer import Localizer  # capture needs blocks, no engine

            first_id = 1 if self.localizer is None else self.localizer.next_id
            self.localizer = Localizer(
                self.array,
                block.sample_rate,
                self.settings,
                first_id=first_id,
                on_fault=self._on_fault,
            )
        elapsed, restarts = self._continuity.elapsed, self._continuity.restarts
        self._continuity.add(block)
        if self._continuity.restarts > restarts:
            self._origin = elapsed
        estimates = self.localizer.push(
            block.samples, first_sample=block.first_sample, pose=block.pose
        )
        return [
            (replace(each, time=self._origin + each.time), block.stamp_at(each.sample))
            for each in estimates
        ]
