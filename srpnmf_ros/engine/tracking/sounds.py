"""Which peaks are reported as other sounds."""

import math

from srpnmf_ros.engine.frontend.steady import Hum
from srpnmf_ros.engine.tracking.counting import Peak
from srpnmf_ros.engine.tracking.mixture import BESIDE

LIKELY = 0.9  # that two looks which agree have found a real source
ERROR = 5 / 360  # turns
PROOF = 0.15  # s that a peak must stay a sound; the first moments of a word can pass for one


class OtherSounds:
    def __init__(self) -> None:
        self._since: dict[int, float] = {}  # s, by the peak's serial
        self._hum: Hum | None = None
        self._bearing = 0.0  # turns, with the heading of the latest look

    def among(self, peaks: list[Peak], time: float) -> list[Peak]:
        """Of peaks that are not counted, the likeliest first, with `sound` as their probability."""
        sounds = [peak._replace(probability=peak.sound) for peak in peaks if peak.sound > 0.5]
        since = self._since = {peak.serial: self._since.get(peak.serial, time) for peak in sounds}
        return sorted((peak for peak in sounds if time - since[peak.serial] > PROOF), reverse=True)

    def with_hum(self, peaks: list[Peak], hum: Hum | None, heading: float) -> list[Peak]:
        """A steady sound joins the peaks, to be masked as they are, unless it is one of them."""
        if hum is None:
            return peaks
        if hum is not self._hum:
            self._hum, self._bearing = hum, hum.bearing + heading
        real = (peak for peak in peaks if peak.probability + peak.sound > 0.5)
        if any(abs(math.remainder(peak.bearing - self._bearing, 1)) < BESIDE for peak in real):
            return peaks
        return [*peaks, Peak(0.0, -hum.serial, self._bearing, hum.height, ERROR, True, LIKELY)]
