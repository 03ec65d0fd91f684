"""Where steady noise comes from. It never votes, since it is not fresh, so it is sought apart."""

import math
from typing import NamedTuple

from srpnmf_ros.acoustics.spectra import Floats, Spectra
from srpnmf_ros.engine.frontend.steering import MOST_STEERED
from srpnmf_ros.engine.frontend.votes import Voter

INTERVAL = 1.0  # s between looks
DIRECTIONAL = 0.16  # of the way from chance to a plane wave; diffuse noise reaches 0.07 to 0.12
SAME_PLACE = 0.98  # the cosine between two looks that agree
COMMON_MODE = 0.99  # the cosine from the facing axis, within which it may be electrical noise
LEAST_STEADY = 0.6  # share of the bins; with fewer, speech hides the noise and nothing is learned


class Hum(NamedTuple):
    bearing: float  # turns, in the array's level frame
    height: float  # the sine of the elevation
    serial: int  # changes when it is another one


class SteadySound:
    """The strongest one, such as a fan, once two looks in a row agree on it."""

    def __init__(self, period: float) -> None:
        self._every, self._periods, self._serial = round(INTERVAL / period), 0, 0
        self.forget()

    def forget(self) -> None:
        self.found: Hum | None = None
        self._last: Floats | None = None

    def is_due(self, periods: int) -> bool:
        """After so many more periods."""
        intervals, self._periods = divmod(self._periods + periods, self._every)
        return intervals > 0

    def look(self, voter: Voter, phases: Spectra, weights: Floats) -> None:
        """At the bins of phases[frame, mic, bin] that weights[frame, bin] marks as steady."""
        if weights.mean() < LEAST_STEADY:
            return
        array, (direction, coherence) = voter.mount.array, voter.strongest(phases, weights)
        diffuse = 1 / min(len(array), MOST_STEERED)
        if (
            coherence < diffuse + DIRECTIONAL * (1 - diffuse)
            or direction @ array.facing > COMMON_MODE
        ):
            self.forget()
            return
        last, self._last = self._last, direction
        if last is None or last @ direction < SAME_PLACE:
            self.found, self._serial = None, self._serial + 1
            return
        ahead, left, height = voter.mount.to_level.dot(direction).tolist()
        self.found = Hum(math.atan2(left, ahead) / math.tau, height, self._serial)
