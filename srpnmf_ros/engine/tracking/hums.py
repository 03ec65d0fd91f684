"""A steady sound as a peak, so that it is masked, given an id and reported as others are."""

import math

from srpnmf_ros.engine.frontend.steady import Hum
from srpnmf_ros.engine.tracking.counting import Peak
from srpnmf_ros.engine.tracking.mixture import BESIDE

LIKELY = 0.9  # that two looks which agree have found a real source
ERROR = 5 / 360  # turns


class Hums:
    def __init__(self) -> None:
        self._hum: Hum | None = None
        self._bearing = 0.0  # turns, with the heading of the latest look

    def beside(self, peaks: list[Peak], hum: Hum | None, heading: float) -> list[Peak]:
        """The peaks, and the hum unless one of them is that sound already."""
        if hum is None:
            return peaks
        if hum is not self._hum:
            self._hum, self._bearing = hum, hum.bearing + heading
        for peak in peaks:
            if peak.sound > 0.5 and abs(math.remainder(peak.bearing - self._bearing, 1)) < BESIDE:
                return peaks
        return [*peaks, Peak(0.0, -hum.serial, self._bearing, hum.height, ERROR, True, LIKELY)]
