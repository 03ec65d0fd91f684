"""Whether a driver has moved the microphones along the stream, past the array's channels.

On a ring, those that are left then fit the geometry well, turned by a wrong angle. Only the
stream's other channels show it.
"""

import numpy as np

from srpnmf_ros.acoustics.geometry import MicArray
from srpnmf_ros.acoustics.periods import Period
from srpnmf_ros.checks.channels import ChannelLevels
from srpnmf_ros.checks.delays import DelayMeter
from srpnmf_ros.checks.faults import Finding
from srpnmf_ros.checks.fit import Geometry

SURE = 3.0  # belief, either way
FITS, DOES_NOT_FIT, UNCLEAR = 1.0, -1.5, -0.2  # what one wave front adds to it


class Shift:
    """Tries the shifts that would take the array off its `broken` microphones' channels."""

    def __init__(self, array: MicArray, broken: frozenset[int]) -> None:
        self._array, self._broken = array, broken
        self._geometry, self._belief = Geometry(array), 0.0
        self.fault: Finding | None = None
        self.suspect = False

    def hear(self, period: Period, meter: DelayMeter, clear: bool) -> None:
        """`clear` says that the microphones which still work have heard a wave front."""
        self.suspect = False
        if period.stream is None:
            return
        for channels in self._candidates(period.channels):
            samples = period.stream[:, [period.channels.index(each) for each in channels]]
            levels, mics = ChannelLevels(samples), list(range(len(channels)))
            if levels.quiet() or levels.duplicated():
                continue
            heard = meter.measure(samples, mics)
            arrival = heard.arrival(mics) if heard else None
            if arrival and not self._geometry.fit(arrival.leads, np.array(arrival.fading)).wrong:
                self._belief = min(self._belief + FITS, SURE)
            elif clear or not self.fault:
                self._belief = max(self._belief + (DOES_NOT_FIT if clear else UNCLEAR), -SURE)
            if self._belief == SURE:
                self.fault = Finding("shifted", tuple(mics), True, ", ".join(map(str, channels)))
            elif self._belief == -SURE:
                self.fault = None
            self.suspect = not self.fault and self._belief > -SURE
            return

    def _candidates(self, columns: tuple[int, ...]) -> list[list[int]]:
        array, own, width = self._array, columns[: len(self._array)], max(columns) + 1
        # A device that is known in full has no microphone on its processed channels.
        spare = set(array.playback_channels if array.stream_channels else columns)
        open_to = (set(own) | spare & set(columns)) - {own[mic] for mic in self._broken}
        shifted = ([(channel + step) % width for channel in own] for step in range(1, width))
        return [each for each in shifted if open_to.issuperset(each)]
