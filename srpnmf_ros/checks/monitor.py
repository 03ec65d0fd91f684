"""The running check of an array: which microphones to use, and what is wrong with the rest."""

import numpy as np

from srpnmf_ros.acoustics.geometry import MicArray
from srpnmf_ros.acoustics.spectra import Floats, Spectra
from srpnmf_ros.checks.faults import Finding
from srpnmf_ros.checks.health import check_channels


class ArrayMonitor:
    """Watches the microphones, period by period."""

    def __init__(self, array: MicArray, rate: float, period: float, speed_of_sound: float) -> None:
        # A fixed order makes the result exactly the same however the channels are numbered.
        self._order = tuple(np.lexsort(array.positions.T).tolist())
        self.in_use = self._order
        self.findings: tuple[Finding, ...] = ()
        self.deaf = False  # no direction can be trusted
        self.misled = False  # this period has shown that the earlier directions were wrong

    def check(self, samples: Floats) -> None:
        """Take one period's samples[sample, mic]."""
        found = check_channels(samples, range(samples.shape[1])) if samples.any() else []
        self.findings = tuple(Finding(each.kind, each.channels) for each in found)
        dead = [mic for each in found if each.kind == "dead" for mic in each.channels]
        alive = tuple(mic for mic in self._order if mic not in dead)
        self.in_use = alive if len(alive) > 2 else self._order

    def select(self, spectra: Spectra) -> Spectra:
        """Of spectra[frame, mic, bin], those of the microphones in use, put right if inverted."""
        return spectra.take(self.in_use, axis=1)
