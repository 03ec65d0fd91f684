"""One vote for a direction from each active atom in each frame (equations 17 and 18)."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from srpnmf_ros.engine.geometry import MicArray, Shape
from srpnmf_ros.engine.grid import Grid
from srpnmf_ros.engine.linear import product
from srpnmf_ros.engine.mount import Mount, in_sectors
from srpnmf_ros.engine.network import logistic
from srpnmf_ros.engine.salience import Salience
from srpnmf_ros.engine.spectra import TINY, Floats, Framing, Spectra
from srpnmf_ros.engine.steering import SteeredResponse

VOTES_PER_FRAME = 10  # on average; the atoms with the most fresh sound are the active ones
NARROWEST, WIDEST = 1 / 360, 14 / 360  # turns
CUES = 20
HEIGHT = 14


@dataclass(frozen=True)
class Votes:
    """One period's votes."""

    directions: Floats  # [vote, xyz] in the array's frame
    bearings: Floats  # [vote], turns
    weights: Floats  # [vote]
    widths: Floats  # [vote], turns
    ages: Floats  # [vote], s before the period's end
    cues: Floats  # [cue, vote]: what tells a talker's vote from a stray one

    def outside(self, sectors: Sequence[float]) -> Votes:
        return replace(self, weights=self.weights * ~in_sectors(self.directions, sectors))


def trust_and_width(outputs: Floats) -> tuple[Floats, Floats]:
    """From the fitted function: the chance that a vote is a talker's, and its spread if so."""
    trust, breadth = logistic(outputs)
    return trust, NARROWEST * (WIDEST / NARROWEST) ** breadth


class Voter:
    def __init__(
        self,
        array: MicArray,
        up_axis: Sequence[float],
        framing: Framing,
        speed_of_sound: float,
        trust: Callable[[Floats], Floats],
    ) -> None:
        self.array, self.mount = array, Mount(array, up_axis)
        self.capacity = VOTES_PER_FRAME * framing.frames
        self._trust, self._ages, frequencies = trust, framing.ages, framing.frequencies
        self._grid = Grid(array, speed_of_sound / frequencies[-1])
        self._response = SteeredResponse(
            array.positions, self._grid.directions, frequencies, speed_of_sound
        )
        octaves = np.log2(frequencies / 2000)
        self._pitch = np.array([np.ones_like(octaves), octaves, octaves**2], np.float32)[:, None]
        self._cell_cues = _cell_cues(array, self._grid.directions, self.mount)

    def vote(
        self, spectra: Spectra, salience: Salience, atoms: Floats, activations: Floats
    ) -> Votes:
        """Steer each active atom's share of the bins, and take its best direction."""
        bins, frames, _ = spectra.shape
        # An atom's share of a bin is atoms * activations / model. Dividing the bins by the model
        # leaves a plain product with the atoms.
        planes = np.empty((9, frames, bins), np.float32)
        per_model = np.divide(1, activations.T @ atoms.T + TINY, out=planes[5])
        fresh = salience.mask * per_model
        np.multiply(fresh, self._pitch, out=planes[:3])
        np.multiply(fresh, salience.rises[:2], out=planes[3:5])
        np.multiply(per_model, salience.rises, out=planes[6:])
        sums = (planes @ atoms).reshape(len(planes), -1)  # [plane, frame * atom]

        fresh_bins = sums[0] * activations.T.ravel()
        count = min(self.capacity, len(fresh_bins))
        active = fresh_bins.argpartition(-count)[-count:]
        frame, atom = np.divmod(active, atoms.shape[1])
        sums = sums.take(active, axis=1) + 1e-9

        pooled = product(atoms.T, self._response.at_probes(spectra, fresh.T))
        pooled = pooled.reshape(len(pooled), frames, -1)[atom, frame] / sums[0, :, None]
        cells, directions, heights, drops = self._grid.peaks(self._response.on_grid(pooled))
        level = (directions @ self.mount.to_level).T

        cues = np.empty((CUES, count), np.float32)
        cues[0] = fresh_bins[active]
        cues[1] = salience.mask.sum(axis=1)[frame]
        cues[2] = drops[:, 0] + drops[:, 1]
        cues[3] = np.maximum(1.02 - heights, 0)
        np.log(cues[:4] + 1e-3, out=cues[:4])
        cues[4] = heights
        cues[5] = pooled.sum(axis=1) / pooled.shape[1]
        cues[6] = sums[0] / sums[5]
        np.divide(sums[1:5], sums[0], out=cues[7:11])
        np.divide(sums[6:], sums[5], out=cues[11:14])
        cues[14] = level[2]
        cues[15:] = self._cell_cues.take(cells, axis=1)
        bearings = np.arctan2(level[1], level[0]) / (2 * np.pi)
        trust, widths = trust_and_width(self._trust(cues))
        return Votes(directions, bearings, np.square(trust), widths, self._ages[frame], cues)


def _cell_cues(array: MicArray, directions: Floats, mount: Mount) -> Floats:
    """What the geometry says about a vote for each cell, [cue, cell]."""
    offsets = array.positions - array.positions.mean(axis=0)
    sideways = np.cross(
        mount.to_level[:, 2] if array.shape is not Shape.LINE else [0, 0, 1], directions
    )
    resolution = np.sqrt(np.mean(np.square(sideways @ offsets.T), axis=1)) / array.aperture
    cues = np.broadcast_arrays(
        np.log(resolution + 0.03),
        np.linalg.norm(directions, axis=1),
        1 / len(array),
        np.log(array.aperture / 0.1),
        mount.one_sided,
    )
    return np.array(cues, np.float32)
