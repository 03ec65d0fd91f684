"""Puts what the checks find into words, and tells of each fault when it begins."""

from collections.abc import Callable, Sequence

from srpnmf_ros.acoustics.geometry import MicArray
from srpnmf_ros.checks.faults import Fault, Finding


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
        self.faults = tuple(each.in_stream(self._array.channels_in(width)) for each in findings)
        for fault in self.faults:
            if fault not in before:
                self._on_fault(fault)
