"""Decides over many wave fronts whether the microphones are where they are said to be."""

from collections import deque

import numpy as np

from srpnmf_ros.acoustics.geometry import MicArray, Shape
from srpnmf_ros.checks.delays import Arrival
from srpnmf_ros.checks.faults import Finding
from srpnmf_ros.checks.fit import EXPLAINED, Geometry

MEMORY = 10  # wave fronts
ENOUGH = 3  # wave fronts that make a fault; one or two may be a mixture of sources
WRONG_SHARE = 0.4  # some directions fit even a wrong geometry
WRONG_ONCE_PROVEN = 7  # wave fronts; an array that has fitted seldom stops fitting
DIFFUSE_PEAK = 0.6  # echoes alone correlate up to this, with short leads that fit nothing
STRETCHED = 1.2  # an array in space that seems this much larger has ghosts in its side lobes


class Layout:
    """Weighs the latest wave fronts at some of an array's microphones, which make `part`."""

    def __init__(self, part: MicArray, mics: list[int]) -> None:
        self.mics, self._geometry, self._aperture = mics, Geometry(part), part.aperture
        self._stretches = part.shape is Shape.SPACE and not part.body
        self._arrivals: deque[Arrival] = deque(maxlen=MEMORY)
        self._fitted = 0
        self.fault: Finding | None = None
        self.inverted: tuple[int, ...] = ()
        self.stretch = 1.0  # how much larger than its positions the array sounds
        self.suspect = False  # what little has been heard points to a fault
        self.uneasy = True  # another wave front may change the verdict
        self.exact = False  # the latest front fits too well for chance

    @property
    def proven(self) -> bool:
        return self._fitted >= MEMORY

    @property
    def judged(self) -> bool:
        return len(self._arrivals) >= ENOUGH

    def is_telling(self, arrival: Arrival) -> bool:
        """Whether it is more than a room's echoes can feign."""
        if arrival.peak > DIFFUSE_PEAK or arrival.inverted.any():
            return True
        return bool(np.ptp(arrival.leads) > self._aperture / 2)

    def add(self, arrival: Arrival) -> None:
        self._arrivals.append(arrival)
        leads, inverted, fading, _ = map(np.array, zip(*self._arrivals, strict=True))
        fit = self._geometry.fit(leads, fading)
        wrong = fit.wrong
        self._fitted += not wrong[-1]
        self.exact = self._geometry.spare > 0 and fit.misfit[-1] < EXPLAINED / 2

        votes = inverted[-(2 * ENOUGH - 1) :].sum(axis=0)
        self.inverted = tuple(np.compress(votes >= ENOUGH, self.mics).tolist())
        self.suspect = len(leads) < ENOUGH and bool(inverted.all(axis=0).any())
        self.uneasy = bool((inverted[-1] != (votes >= ENOUGH)).any())

        count = int(wrong.sum())
        needed = WRONG_ONCE_PROVEN if self.proven else WRONG_SHARE * len(leads)
        if self.fault and count <= 1:
            self.fault, self._fitted = None, 0
        elif count >= needed and wrong[-1]:
            cause = self._geometry.explain(leads[wrong], fading[wrong])
            if cause:
                self._accuse(cause._replace(mics=tuple(self.mics[i] for i in cause.mics)), count)
        changing = wrong[-1] != bool(self.fault) and not wrong.all()
        self.uneasy |= bool(changing) or len(leads) < MEMORY
        if self._stretches and np.count_nonzero(~wrong) >= ENOUGH:
            self._restretch(float(np.median(fit.length[~wrong])))

    def _accuse(self, cause: Finding, count: int) -> None:
        if count < ENOUGH:
            self.suspect = not self.fault
        elif self.fault and self.fault.fatal:
            # One fatal cause is told, and not every guess at it. Only a sure and mild one ends it.
            self.fault = cause if count == MEMORY and not cause.fatal else self.fault
        elif not self.fault or count >= 2 * ENOUGH:
            self.fault = cause

    def _restretch(self, length: float) -> None:
        if abs(length - self.stretch) > STRETCHED - 1:
            self.stretch = round(length, 2) if length > STRETCHED else 1.0
