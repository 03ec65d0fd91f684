"""Puts what the checks find into words, and tells of each fault when it begins."""

from collections.abc import Callable, Sequence

import numpy as np

from srpnmf_ros.acoustics.geometry import MicArray, unit_vectors
from srpnmf_ros.checks.faults import Fault, Finding
from srpnmf_ros.engine.tracking.masks import in_sectors

MOST_HIDDEN = 0.8  # of the azimuths that the array reports


class Diagnosis:
    """The faults of one stream."""

    def __init__(self, array: MicArray, on_fault: Callable[[Fault], object]) -> None:
        self._array, self._on_fault = array, on_fault
        self._known: object = None
        self.faults: tuple[Fault, ...] = ()

    def update(self, findings: Sequence[Finding], width: int, sectors: Sequence[float]) -> None:
        """Take the latest findings in a stream of `width` channels, and the ignored sectors."""
        if (findings, width, sectors) == self._known:
            return
        self._known, before = (findings, width, sectors), self.faults
        if (hidden := self._hidden_by(sectors)) > MOST_HIDDEN:
            findings = [*findings, Finding("sectors", (), detail=f"{100 * hidden:.0f} %")]
        self.faults = tuple(each.in_stream(self._array.channels_in(width)) for each in findings)
        for fault in self.faults:
            if fault not in before:
                self._on_fault(fault)

    def _hidden_by(self, sectors: Sequence[float]) -> float:
        directions = unit_vectors(np.radians(np.arange(0.5, 360)))
        if self._array.ambiguous and abs(self._array.facing[2]) < 0.5:
            directions = directions[directions @ self._array.facing >= 0]
        return sum(in_sectors(each, sectors) for each in directions.tolist()) / len(directions)
