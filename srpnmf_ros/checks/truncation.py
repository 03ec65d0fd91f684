"""Whether a recording holds a device's first channels, where its microphones come later.

`arecord -c 4` on a six-channel ReSpeaker gives the processed channel and three microphones. That
is as wide as a recording of the four microphones alone, and from some directions the delays fit.
"""

from collections import deque
from statistics import median

import numpy as np

from srpnmf_ros.acoustics.geometry import MicArray
from srpnmf_ros.acoustics.spectra import Floats
from srpnmf_ros.checks.faults import Finding
from srpnmf_ros.checks.layout import ENOUGH, MEMORY

MIXED = 0.75  # a mix of microphones differs from each of them less than any real one does
AT_THE_RIM = 0.9  # of the farthest microphone's distance from the centre
OWN_CAUSES = "dead", "clipping", "size"  # which a processed channel doesn't explain


class Truncation:
    """For audio that is taken to hold only an array's microphones, on `columns`."""

    def __init__(self, array: MicArray, columns: tuple[int, ...]) -> None:
        self._array, self._first = array, columns.index(0)
        first_microphone = min(array.channels or [0])
        self._processed = {mic for mic, column in enumerate(columns) if column < first_microphone}
        reach = np.linalg.norm(array.positions - array.positions.mean(axis=0), axis=1)
        self._comparable = len(array) > 3 and reach[self._first] > AT_THE_RIM * reach.max()
        self._shares: deque[float] = deque(maxlen=MEMORY)
        self.suspect = self.found = False

    def hear(self, differences: Floats) -> None:
        """Take how far from coherent each two channels are, as [mic, mic]."""
        own = differences.sum(axis=1)
        others = differences.sum() / 2 - own
        if not (self._comparable and self._processed and own.all() and others.all()):
            return
        ratios = own / others
        self._shares.append(ratios[self._first] / np.delete(ratios, self._first).min())
        mixed, enough = median(self._shares) < MIXED, len(self._shares) >= ENOUGH
        self.suspect, self.found = mixed and not enough, mixed and enough

    def explain(self, findings: list[Finding]) -> list[Finding]:
        """The findings, or in their place the truncation that would cause them."""
        everyone = tuple(range(len(self._array)))
        if not self._processed or Finding("duplicated", everyone, left_out=True) in findings:
            return findings
        follows = any(
            each.kind not in OWN_CAUSES and (each.fatal or self._processed & set(each.mics))
            for each in findings
        )
        width = str(self._array.stream_channels)
        return [Finding("truncated", everyone, True, width)] if follows or self.found else findings
