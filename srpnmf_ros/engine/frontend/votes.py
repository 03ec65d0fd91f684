"""One vote for a direction from each active atom in each frame (equations 17 and 18)."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from srpnmf_ros.acoustics.geometry import MicArray
from srpnmf_ros.acoustics.linear import product
from srpnmf_ros.acoustics.response import response_of
from srpnmf_ros.acoustics.spectra import HOP_TIME, TINY, Floats, Framing, Spectra
from srpnmf_ros.engine.frontend.grid import Grid
from srpnmf_ros.engine.frontend.salience import Salience
from srpnmf_ros.engine.frontend.steering import SteeredResponse
from srpnmf_ros.engine.mount import Mount

VOTES_PER_FRAME = 7  # on average; the atoms with the most fresh sound are the active ones
NARROWEST, WIDEST = 1 / 360, 14 / 360  # turns; a vote any vaguer is a stray
LEAN = 5 / 360  # turns; the scale of the pull that floor and ceiling echoes have on a line
CUES = 23


class Votes(NamedTuple):
    """One period's votes."""

    bearings: Floats  # turns
    weights: Floats
    widths: Floats  # turns
    heights: Floats  # the sine of the elevation
    sides: Floats  # the sine of the angle from broadside; 0 for an array that hears all round
    cues: Floats  # [cue, vote]: what tells a talker's vote from a stray one
    ages: Floats  # s before the period's end
    directions: Floats  # [xyz, vote] in the array's frame


def read_trust(outputs: Floats) -> tuple[Floats, Floats, Floats]:
    """The chance that each vote is a talker's and, if so, its spread and its pull to broadside."""
    trust, breadth = expit(outputs[:2])
    return trust, NARROWEST * (WIDEST / NARROWEST) ** breadth, LEAN * outputs[2]


class Voter:
    def __init__(
        self,
        array: MicArray,
        up_axis: Sequence[float],
        framing: Framing,
        speed_of_sound: float,
        trust: Callable[[Floats], Floats],
    ) -> None:
        self.mount = Mount(array, up_axis)
        self.capacity = VOTES_PER_FRAME * framing.frames
        self._trust, self._ages, frequencies = trust, framing.ages, framing.frequencies
        self._grid = Grid(array, speed_of_sound / frequencies[-1])
        response = response_of(array, speed_of_sound)
        self._response = SteeredResponse(response, self._grid.directions.T, frequencies)
        self._company = np.exp(np.abs(self._ages[:, None] - self._ages) / -HOP_TIME)
        self._geometry = self._geometric_cues()

    def vote(
        self, phases: Spectra, salience: Salience, atoms: Floats, activations: Floats
    ) -> Votes:
        """Steer each active atom's share of the bins, and take its best direction."""
        # An atom's share of a group is atoms * activations / model. Dividing the groups by the
        # model leaves a plain product with the atoms.
        per_model = np.reciprocal(activations.T.dot(atoms.T) + TINY)
        by_group = (salience.sums * per_model).reshape(-1, len(atoms))
        sums = product(by_group, atoms).reshape(-1, activations.size)  # [sum, frame * atom]
        fresh_bins = sums[1] * activations.T.ravel()
        active = fresh_bins.argsort()[-self.capacity :]
        frame, atom = np.divmod(active, atoms.shape[1])
        sums, fresh_bins = sums.take(active, axis=1) + 1e-9, fresh_bins[active] + 1e-3

        weights = salience.mask.reshape(*per_model.shape, -1) * per_model[:, :, None]
        probed = self._response.at_probes(phases, weights)
        pooled = product(atoms.T, probed.reshape(len(atoms), -1))
        pooled = pooled.reshape(activations.size, -1).take(atom * len(per_model) + frame, axis=0)
        responses = self._response.on_grid(pooled / sums[1, :, None])
        cells, directions, coherence, sharpness = self._grid.peaks(responses)
        ahead, left, heights = self.mount.to_level.dot(directions)
        geometry = self._geometry.take(cells, axis=1)

        # How well each vote's direction suits the other atoms that sound at about the same time.
        company = self._company.take(frame, axis=0).take(frame, axis=1)
        nearby = fresh_bins.dot(company)
        suits = (fresh_bins / (coherence + 1e-6)).dot(responses.take(cells, axis=1) * company)

        cues = np.empty((CUES, len(active)), np.float32)
        cues[0], cues[1], cues[2], cues[3] = fresh_bins, nearby, sharpness, 1.02 - coherence
        cues[:4] = np.log(np.maximum(cues[:4], 1e-3))
        cues[4], cues[5], cues[6] = coherence, suits / nearby, np.abs(heights)
        cues[7:14] = sums[2:] / sums[1]  # means over the atom's fresh bins
        cues[14], cues[15:18] = sums[1] / sums[0], salience.depths.take(frame, axis=1)
        sides, cues[18:] = geometry[0], geometry[1:]
        trust, widths, pulls = read_trust(self._trust(cues))
        bearings = np.arctan2(left, ahead) / (2 * np.pi) + pulls * sides
        return Votes(
            bearings, trust**2, widths, heights, sides, cues, self._ages[frame], directions
        )

    def _geometric_cues(self) -> Floats:
        """Which way each cell lies from broadside, and then what the shape says of its votes."""
        array, mount, directions = self.mount.array, self.mount, self._grid.directions
        level = mount.to_level @ directions
        sideways = np.cross([0, 0, 1], level.T)
        offsets = mount.to_level @ (array.positions - array.positions.mean(axis=0)).T
        resolution = np.sqrt(np.mean(np.square(sideways @ offsets), axis=1)) / array.aperture
        rows = np.broadcast_arrays(
            -sideways @ mount.to_level @ array.facing * mount.one_sided,
            np.log(resolution + 0.03),
            np.linalg.norm(directions, axis=0),  # over 1 past the horizon
            1 / len(array),
            np.log(array.aperture / 0.1),
            mount.one_sided,
        )
        return np.array(rows, np.float32)
