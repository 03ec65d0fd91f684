"""Place in time the audio of drivers that don't count their samples.

Their stamps are the only sign of lost audio, but they jitter, drift and arrive in bursts. What
tells a loss from a delay is what follows: a delayed stream catches up, and one that lost audio
stays late. So late blocks are held back until the one or the other has happened.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable
from itertools import pairwise
from statistics import median

import numpy as np
from numpy.typing import NDArray

from srpnmf_ros.io.stream import NS, Block

PATIENCE = 0.5  # s of staying late, with no catching up, that mean a loss
MAX_HELD = 10.0  # s; no driver buffers more
CLOCK_RESET = 1.0  # s; a stamp this far back starts a new stream
CLOCK_SET = 3600.0  # s; so does one this far ahead, as when a robot first reaches a time server
JITTER_MARGIN = 3.0  # times the usual jitter, under which lateness means nothing
HISTORY = 32  # blocks; few enough to follow a sound card's drift

_Arrival = tuple[NDArray[np.float32], int]  # samples and stamp


class Timeline:
    """Gives stamped samples their `first_sample`, which jumps where audio was lost."""

    def __init__(self) -> None:
        self._last_ns = 0
        self._start(sample_rate=0, stamp_ns=0)

    def place(self, samples: NDArray[np.float32], sample_rate: int, stamp_ns: int) -> list[Block]:
        """The blocks whose place is now known: as a rule just this one."""
        placed = []
        step = (stamp_ns - self._last_ns) / NS
        if sample_rate != self._rate or not -CLOCK_RESET <= step <= CLOCK_SET:
            placed = self.flush()
            self._start(sample_rate, stamp_ns)
        self._last_ns = stamp_ns
        return placed + self._take(deque([(samples, stamp_ns)]))

    def flush(self) -> list[Block]:
        """The blocks still held when the stream ends."""
        placed = []
        # There is no waiting now, so a loss must be later than any delay, and not catching up.
        while (
            self._held
            and min(self._lateness) > max(self._history)
            and self._best_ns < self._held[-1][1]
        ):
            rest: deque[_Arrival] = deque()
            placed += self._judge(rest) + self._take(rest)
        return placed + self._release()

    def _start(self, sample_rate: int, stamp_ns: int) -> None:
        self._rate = sample_rate
        self._origin_ns = stamp_ns
        self._next = 0  # the index of the first sample not yet placed
        # Lateness: how many samples a block's stamp is ahead of the count of samples.
        self._history: deque[float] = deque(maxlen=HISTORY)
        self._held: list[_Arrival] = []
        self._lateness: list[float] = []  # of each held block
        self._held_samples = 0
        self._best, self._best_ns = 0.0, 0  # the last real gain among the held blocks

    def _take(self, arrivals: deque[_Arrival]) -> list[Block]:
        placed = []
        while arrivals:
            samples, stamp_ns = arrivals.popleft()
            late = (stamp_ns - self._origin_ns) * self._rate / NS - self._next - self._held_samples
            if not self._held or late < self._best - len(samples) / 2:
                self._best, self._best_ns = late, stamp_ns
            self._held.append((samples, stamp_ns))
            self._lateness.append(late)
            self._held_samples += len(samples)
            if not self._loss(late, self._history):
                placed += self._release()
            elif (
                stamp_ns - self._best_ns > PATIENCE * NS
                or self._held_samples > MAX_HELD * self._rate
            ):
                placed += self._judge(arrivals)
        return placed

    def _loss(self, late: float, recent: Iterable[float]) -> int:
        """The samples that this lateness would mean were lost before the first held block."""
        if not self._history:
            return 0
        # Nearly the lowest: delays only add, but one stamp that is too early must not count.
        excess = late - sorted(self._history)[len(self._history) // 8]
        size = len(self._held[0][0])
        if excess <= size / 2:
            return 0
        steps = [abs(after - before) for before, after in pairwise(recent)]
        noise = JITTER_MARGIN * median(steps) if len(steps) > 2 else 0.0
        if excess <= noise:
            return 0
        whole_blocks = round(excess / size) * size
        doubt = max(noise, 2 * (max(self._history) - min(self._history)))
        return whole_blocks if abs(excess - whole_blocks) <= doubt else round(excess)

    def _judge(self, arrivals: deque[_Arrival]) -> list[Block]:
        """Place the first held block, after any gap. The rest go back: they may hide more gaps."""
        lost = self._loss(min(self._lateness), [*self._history, *self._lateness])
        arrivals.extendleft(reversed(self._held[1:]))
        self._held, self._lateness = self._held[:1], [self._lateness[0] - lost]
        self._next += lost
        return self._release()

    def _release(self) -> list[Block]:
        placed = []
        for samples, stamp_ns in self._held:
            placed.append(Block(samples, self._rate, self._next, stamp_ns))
            self._next += len(samples)
        self._history.extend(self._lateness)
        self._held, self._lateness, self._held_samples = [], [], 0
        return placed
