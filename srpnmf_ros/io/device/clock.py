"""Time stamps from the sample count, held to the computer's clock."""

import math
from collections import deque

EPOCH = 1.0  # s; a backlog is worked off, and some block comes on time, well within this
EPOCH_BLOCKS = 5  # at least
SLEW = 500e-6  # five times the error of a poor crystal
STEP = 0.008  # s; a larger error is corrected at once
LOST = 0.075  # s; later than this for a whole epoch is more than a sound server's buffering


class SampleClock:
    """Gives each block its place in the stream and the time of its first sample.

    A block's arrival, less the duration of the stream so far, implies when the stream began.
    Scheduling can only delay a block, so the earliest of the recent answers is the right one.
    """

    def __init__(self, sample_rate: int) -> None:
        self.sample_rate = sample_rate
        self.lost = 0  # samples in all gaps so far
        self._next = 0
        self._origin = math.nan  # when sample 0 was taken
        self._earliest = deque([math.inf], maxlen=4)  # the origin implied by each recent epoch
        self._epoch_start, self._epoch_blocks = 0.0, 0

    def skip(self, frames: int) -> None:
        """Leave a gap of known length."""
        self._next += frames
        self.lost += frames

    def place(self, frames: int, arrival: float, *, after_gap: bool = False) -> tuple[int, float]:
        """The index and time of a block's first sample. A gap's length is read off the clock."""
        if math.isnan(self._origin):
            self._origin = self._implied(frames, arrival)
        elif after_gap:
            self._close_gap(self._implied(frames, arrival))

        if not self._epoch_blocks:
            self._epoch_start = arrival
        self._epoch_blocks += 1
        self._earliest[-1] = min(self._earliest[-1], self._implied(frames, arrival))
        if arrival - self._epoch_start >= EPOCH and self._epoch_blocks >= EPOCH_BLOCKS:
            if self._earliest[-1] - self._origin > LOST:  # and the driver did not say so
                self._close_gap(self._earliest[-1])
            self._earliest.append(math.inf)
            self._epoch_blocks = 0

        error = min(self._earliest) - self._origin
        limit = SLEW * frames / self.sample_rate
        self._origin += error if abs(error) > STEP else max(-limit, min(error, limit))
        first, self._next = self._next, self._next + frames
        return first, self._origin + first / self.sample_rate

    def _implied(self, frames: int, arrival: float) -> float:
        return arrival - (self._next + frames) / self.sample_rate

    def _close_gap(self, implied: float) -> None:
        self.skip(max(1, round((implied - self._origin) * self.sample_rate)))
        self._earliest[-1] = self._origin


class ClockOffset:
    """Carries monotonic times over to a clock that may be stepped, such as ROS's."""

    TOLERANCE = 1_000_000  # ns; reading two clocks in turn is about this exact at worst

    def __init__(self) -> None:
        self._offset = 0

    def update(self, before: int, other: int, after: int) -> int:
        """The offset in ns, given the other clock read between two monotonic readings."""
        if not other - after - self.TOLERANCE <= self._offset <= other - before + self.TOLERANCE:
            self._offset = other - (before + after) // 2
        return self._offset
