"""Decides over time which channels carry a working microphone of their own."""

import math
from statistics import median, median_high

import numpy as np

from srpnmf_ros.acoustics.geometry import MicArray, distances
from srpnmf_ros.checks.channels import QUIET, ChannelLevels
from srpnmf_ros.checks.faults import Finding

# Scores of correlation, in deviations of chance. Over all lags, chance itself reaches about 4.
UNHEARD, HEARD, PLAIN = 4.6, 5.7, 6.5
FLOOR_RISE = 1.05  # in each look
FLAT, LOUD = 1.3, 4.0  # levels over a microphone's floor
NEIGHBOUR = 0.2  # m; a microphone with none so near may share little with the rest
CONVINCED = 6  # doubts that condemn a microphone; a weak sign is one, and a strong sign half
CREDIT = -10  # the doubts of one that has just been heard
DUPLICATED_LOOKS = 3
CLIPPED_LOOKS = 4  # a door that slams stays below it
CLIPPING_MEMORY = 10.0  # s


class Wiring:
    """Gathers doubts about each microphone, and drops them when it is heard to work."""

    def __init__(self, array: MicArray) -> None:
        apart = distances(array.positions) + np.diag(np.full(len(array), np.inf))
        self._has_neighbour = (apart.min(axis=1) < NEIGHBOUR).tolist()
        self._doubts = [0] * len(array)
        self._floors = [math.inf] * len(array)
        self.rises = [1.0] * len(array)  # each one's level over its floor
        self._quiet: set[int] = set()
        self._alike_for = self._clipped_for = 0  # looks
        self._clipped_at = 0.0
        self._clipped: set[int] = set()
        self.broken: dict[int, str] = {}  # the kind of each one's fault
        self.duplicated: set[int] = set()
        self.clipping: set[int] = set()
        self.suspect = False  # channels are alike, and not yet for long enough to be sure
        self.restless = False  # the next period's levels may change the verdict
        self.uneasy = False  # the next correlations may

    def follow(self, levels: ChannelLevels) -> None:
        """Track the level that each microphone falls back to between sounds."""
        floors = [
            min(now, FLOOR_RISE * low) for now, low in zip(levels.each, self._floors, strict=True)
        ]
        self._floors = [low or math.inf for low in floors]
        self.rises = [now / low for now, low in zip(levels.each, self._floors, strict=True)]

    def see(self, levels: ChannelLevels, time: float, symmetric: bool) -> None:
        """`symmetric` says that the source's direction explains why two channels are alike."""
        quiet = levels.quiet()
        faint = levels.faint() - self.broken.keys() if quiet else quiet
        for mic in faint:
            self._doubts[mic] = max(self._doubts[mic], 0)
            self._doubt(mic, CONVINCED // 2, "dead")
        self.uneasy |= quiet != self._quiet
        self._quiet = quiet

        # In a simulation with no noise, two microphones as far from the source hear the same.
        alike = levels.duplicated(self.duplicated) - self.broken.keys()
        excused = symmetric and len(alike) < len(self._doubts)
        self._alike_for = self._alike_for + 1 if alike and not excused else 0
        if not alike or self._alike_for >= DUPLICATED_LOOKS:
            self.duplicated = alike

        if clipped := levels.clipping():
            self._clipped |= clipped
            self._clipped_for, self._clipped_at = self._clipped_for + 1, time
            if self._clipped_for % CLIPPED_LOOKS == 0:
                self.clipping = set(self._clipped)
        elif not 0 <= time - self._clipped_at < (CLIPPING_MEMORY if self.clipping else 1):
            self._clipped_for, self._clipped, self.clipping = 0, set(), set()
        self.suspect = self._alike_for > 0 and not self.duplicated
        self.restless = bool(faint or self.suspect or (self._clipped and not self.clipping))

    def hear(self, scores: list[float], levels: ChannelLevels) -> None:
        """Take how surely each microphone hears what some other does."""
        plain, loud = median(scores) > PLAIN, median_high(self.rises) > LOUD
        self.uneasy = False
        for mic, score in enumerate(scores):
            left_behind = plain or (loud and self.rises[mic] < FLAT)
            if score > HEARD and mic not in self.broken:
                self._doubts[mic] = CREDIT
            elif score > HEARD and levels.each[mic] > QUIET * levels.middle:
                self._doubt(mic, -CONVINCED // 2, "")
            elif score < UNHEARD and mic in self._quiet:
                self._doubt(mic, 1, "dead")
            elif score < UNHEARD and left_behind and self._has_neighbour[mic]:
                self._doubt(mic, 1, "unrelated")

    def findings(self) -> list[Finding]:
        found = {
            kind: {mic for mic, each in self.broken.items() if each == kind}
            for kind in ("dead", "unrelated")
        }
        found.update(duplicated=self.duplicated, clipping=self.clipping)
        return [
            Finding(kind, tuple(sorted(mics)), left_out=kind != "clipping")
            for kind, mics in found.items()
            if mics
        ]

    def _doubt(self, mic: int, more: int, kind: str) -> None:
        before, self._doubts[mic] = self._doubts[mic], min(self._doubts[mic] + more, CONVINCED)
        self.uneasy |= self._doubts[mic] != before
        if self._doubts[mic] == CONVINCED:
            self.broken.setdefault(mic, kind)
        elif self._doubts[mic] <= 0:
            self.broken.pop(mic, None)
