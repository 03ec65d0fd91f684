"""How much of the robot's own sound the canceller leaves in each bin."""

import math
from typing import NamedTuple

import numpy as np

from srpnmf_ros.acoustics.spectra import TINY, Floats, Framing

BAND = 32  # bins that share the causes' weights
RING_TIME = 0.07  # s for the room's echoes to fall by e; that of a hall
PEAK_TIME = 10.0  # s for which the loudest echo is remembered
# What leaves a residue, with its weight at first and at least.
CAUSES = {
    "reflections not yet learned": (3.0, 0.3),
    "the echo": (1e-3, 1e-5),
    "its ringing": (1e-3, 1e-5),
    "distortion, which fills the loudest frames": (1e-3, 1e-6),
}
COMPANY_TIME = 0.35  # s
HEAVIEST = 10.0  # weight
OUTLIER = 1.7  # power over the expected, past which a bin counts no more: it may be a person's
RELAXING = 0.2  # weights fall this much more slowly than they rise


class Expected(NamedTuple):
    """Powers [frame, bin], summed over the microphones."""

    along: Floats  # the residue that lies along the loudspeaker's vector
    across: Floats  # and the rest of it
    echo: Floats  # all that there would be, with nothing cancelled


class Residue:
    """Weighs the `CAUSES` in each band, by the multiplicative update of Itakura-Saito NMF."""

    def __init__(self, framing: Framing, period: float) -> None:
        frames, self._bins = framing.frames, len(framing.bin_frequencies)
        bands = math.ceil(self._bins / BAND)
        self._first, self._least = np.array(list(CAUSES.values()), np.float32).T
        self._weights = np.tile(self._first, (bands, 2, 1))  # [band, along or across, cause]
        # One table is written by frame and read by band: each cause, along, across and the noise.
        table = np.zeros((len(CAUSES) + 3, bands * BAND, frames), np.float32)
        self._rows = list(table[:, : self._bins].swapaxes(1, 2))
        by_band = table.reshape(len(table), bands, -1).swapaxes(0, 1)
        self._causes, self._found, self._noise = np.split(by_band, [len(CAUSES), -1], axis=1)
        self._period, self._company_for = period, 0.0
        self._peak, self._forgetting = 0.0, math.exp(-period / PEAK_TIME)
        self._decay = math.exp(-period / frames / RING_TIME)
        self._ringing, self._distorted = np.zeros(self._bins, np.float32), 0.0

    def forget(self) -> None:
        self._weights[:] = self._first

    def has_company(self) -> None:
        """Someone else is there, perhaps on the loudspeaker's side: don't learn them as residue."""
        self._company_for = COMPANY_TIME

    def expect(
        self,
        played: Floats,
        unlearned: Floats,
        along: Floats,
        across: Floats,
        noise: Floats,
        *,
        learn: bool,
    ) -> Expected:
        """Given the predicted echo's power played[frame, bin], and the powers that were found."""
        room, echo, ringing, distortion, found_along, found_across, steady = self._rows
        echo[:], found_along[:], found_across[:], steady[:] = played, along, across, noise / 2
        levels = (played.sum(axis=1) / self._bins).tolist()
        self._peak = max(self._forgetting * self._peak, *levels, float(TINY))
        for frame, level in enumerate(levels):
            ringing[frame] = self._ringing
            self._ringing = played[frame] + self._decay * (self._ringing - played[frame])
            distorted = level * level / self._peak
            distortion[frame] = distorted + self._distorted
            self._distorted = distorted + self._decay * (self._distorted - distorted)
        sounding = echo + ringing
        np.multiply(sounding, unlearned, out=room)

        if learn:
            self._learn()
        residue = (self._weights @ self._causes).swapaxes(0, 1).reshape(2, -1, len(played))
        along, across = np.ascontiguousarray(residue[:, : self._bins].swapaxes(1, 2))
        return Expected(along, across, sounding + distortion)

    def _learn(self) -> None:
        weights, causes = self._weights, self._causes.swapaxes(1, 2)
        precision = 1 / (weights @ self._causes + self._noise + TINY)
        surprise = np.minimum(self._found * precision, OUTLIER) * precision
        factor = (weights * (surprise @ causes) + 1) / (weights * (precision @ causes) + 1)
        self._company_for -= self._period
        if self._company_for > 0:
            factor[:, 0].clip(max=1, out=factor[:, 0])
        weights *= np.maximum(factor, factor**RELAXING)
        weights.clip(self._least, HEAVIEST, out=weights)
