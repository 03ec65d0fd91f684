"""When the engine may leave a period waiting, and repeat its last estimate.

Much of a period's cost is per call and not per sample, the more so when the caches have cooled. So
while nothing changes, periods wait to be heard together. They are delayed, and not skipped.
"""

import math
from operator import add

import numpy as np

from srpnmf_ros.acoustics.pose import Pose
from srpnmf_ros.acoustics.spectra import Floats
from srpnmf_ros.engine.tracking.counting import Peak

TOGETHER = 0.3  # s of periods, at the most
DOUBT = 0.2  # a talker's probability within this of 0 or 1 is settled
PITCHES = np.array([500, 1000, 1700, 2800])  # Hz, of the bands in which it keeps an ear open
SNATCH = 0.004  # s of samples that each band's filter takes
ONSET = 2.0  # a band's power over the period before; steady noise hardly ever rises so
HUSH = 0.1  # all bands' power over the period before, when speech has stopped
JITTER_ANGLE, JITTER_STEP = math.radians(0.3), 0.005  # rad and m; a pose that changes less is still


def most_together(period: float) -> int:
    return int(TOGETHER / period + 1e-9)


class Rest:
    def __init__(self, rate: float, period: float) -> None:
        self._most = most_together(period)
        times = np.arange(round(SNATCH * rate)) / rate
        filters = np.hanning(len(times))[:, None] * np.exp(2j * np.pi * np.outer(times, PITCHES))
        self._filters = (filters - filters.mean(axis=0)).astype(np.complex64).view(np.float32)
        self._before = self._levels = [0.0] * len(PITCHES)

    def listen(self, samples: Floats) -> None:
        """To each period in turn, at one microphone."""
        snatches = samples[len(samples) % len(self._filters) :].reshape(-1, len(self._filters))
        parts = snatches.dot(self._filters)  # each band in phase, and then in quadrature
        powers = parts.T.dot(parts).diagonal().tolist()
        self._before, self._levels = self._levels, list(map(add, powers[::2], powers[1::2]))

    def goes_on(self, waiting: int, peaks: list[Peak]) -> bool:
        """Whether so many periods may wait longer, given the peaks that were last heard."""
        before = self._before
        if waiting >= self._most or any(map(_may_change, peaks)):
            return False
        if any(peak.heard for peak in peaks):
            return sum(self._levels) > HUSH * sum(before)
        if any(peak.active and peak.probability > 0.5 for peak in peaks):
            return False  # a pause, which may be an end
        return all(now < ONSET * then for now, then in zip(self._levels, before, strict=True))


def _may_change(peak: Peak) -> bool:
    if peak.probability > 1 - DOUBT:
        return peak.moving or (peak.heard and not peak.active)
    return peak.heard or peak.probability > DOUBT


def keeps_still(before: Pose | None, now: Pose | None) -> bool:
    if before is None or now is None or (before.position is None) != (now.position is None):
        return before is now
    turned = max(map(math.dist, before.rows, now.rows))
    moved = math.dist(before.position or (), now.position or ())
    return turned < JITTER_ANGLE and moved < JITTER_STEP
