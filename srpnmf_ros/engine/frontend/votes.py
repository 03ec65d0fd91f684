"""One vote for a direction from each active atom in each frame (equations 17 and 18)."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from srpnmf_ros.acoustics.geometry import MicArray
from srpnmf_ros.acoustics.matrix_products import product
from srpnmf_ros.acoustics.response import Response
from srpnmf_ros.acoustics.spectra import HOP_TIME, TINY, Floats, Framing, Spectra
from srpnmf_ros.engine.frontend import cues
from srpnmf_ros.engine.frontend.grid import Grid
from srpnmf_ros.engine.frontend.salience import Salience
from srpnmf_ros.engine.frontend.speech import Speech
from srpnmf_ros.engine.frontend.steering import SteeredResponse
from srpnmf_ros.engine.mount import Mount
from srpnmf_ros.engine.network import Network, read

VOTES_PER_FRAME = 7  # on average; the atoms with the most fresh sound are the active ones
NARROWEST, WIDEST = 1 / 360, 14 / 360  # turns; a vote any vaguer is a stray
LEAN = 5 / 360  # turns; the scale of the pull that floor and ceiling echoes have on a line


class Votes(NamedTuple):
    """The votes of one or more periods: equally many for each, from the oldest period on."""

    bearings: Floats  # turns
    heights: Floats  # the sine of the elevation
    sides: Floats  # the sine of the angle from broadside; 0 for an array that hears all round
    ages: Floats  # s before the last period's end
    cues: Floats  # [cue, vote], in the order of `cues.NAMES`
    voiced: Floats  # [period]: the chance that anyone has just spoken, from any direction
    weights: Floats | float = 1.0
    widths: Floats | float = WIDEST  # turns

    def weighed(self, trust: Network) -> Votes:
        """With the chance that each is a source's and, if so, its spread and its lean undone."""
        odds, breadth, pull = trust(self.cues)
        return self._replace(
            bearings=self.bearings + LEAN * pull * self.sides,
            weights=expit(odds) ** 2,  # squared, since neighbouring votes err together
            widths=NARROWEST * (WIDEST / NARROWEST) ** expit(breadth),
        )


class Voter:
    def __init__(
        self, array: MicArray, response: Response, up_axis: Sequence[float], framing: Framing
    ) -> None:
        self.mount = Mount(array, up_axis)
        self.capacity = VOTES_PER_FRAME * framing.frames
        self._framing, frequencies = framing, framing.frequencies
        self._grid = Grid(array, response.speed_of_sound / frequencies[-1])
        self._steering = SteeredResponse(response, self._grid.directions.T, frequencies)
        self._octaves = np.log2(frequencies / 2000, dtype=np.float32)
        self._sides, self._cell_cues = self._survey()

    def vote(
        self,
        phases: Spectra,
        salience: Salience,
        speech: Speech,
        atoms: Floats,
        activations: Floats,
    ) -> Votes:
        """Steer each active atom's share of the bins, and take its best direction."""
        framing, frames = self._framing, len(speech.now)
        # An atom's share of a group is atoms * activations / model. Dividing the groups by the
        # model leaves a plain product with the atoms.
        per_model = np.reciprocal(activations.T.dot(atoms.T) + TINY)  # [frame, group]
        fresh = salience.fresh * per_model
        by_atom = fresh.dot(atoms)
        active = self._active(by_atom * activations.T)
        frame, atom = np.divmod(active, atoms.shape[1])
        scale = activations.T.take(active)
        held = by_atom.take(active) + TINY

        weights = salience.mask.reshape(*per_model.shape, -1) * per_model[:, :, None]
        probed = self._steering.at_probes(phases, weights)
        pooled = product(atoms.T, probed.reshape(len(atoms), -1))
        pooled = pooled.reshape(activations.size, -1).take(atom * frames + frame, axis=0)
        responses = self._steering.on_grid(pooled / held[:, None])
        cells, directions, coherence, sharpness = self._grid.peaks(responses)
        ahead, left, heights = self.mount.to_level.dot(directions)

        fresh_bins, ages = held * scale + 1e-3, framing.ages(frames)
        nearness = np.exp(np.abs(ages[:, None] - ages) / -HOP_TIME).take(frame, axis=1)
        nearby = nearness.dot(fresh_bins)
        company = (nearness * fresh_bins / nearby[:, None]).take(frame, axis=0)
        at_others = responses.take(cells, axis=1) / (coherence[:, None] + 1e-6)
        tops = cues.Top(
            fresh_bins, coherence, sharpness, heights, nearby.take(frame), company, at_others
        )
        heard = cues.Spectrum(salience, speech, self._octaves)
        of_bins = read(cues.OF_BINS, heard, *fresh.shape) * fresh
        of_atoms = product(of_bins.reshape(-1, len(atoms)), atoms).reshape(len(of_bins), -1)
        table = [
            of_atoms.take(active, axis=1) / held,
            read(cues.OF_FRAMES, heard, frames).take(frame, axis=1),
            read(cues.OF_TOPS, tops, len(active)),
            self._cell_cues.take(cells, axis=1),
        ]
        bearings, sides = np.arctan2(left, ahead) / (2 * np.pi), self._sides.take(cells)
        voiced = expit(speech.lately[framing.frames - 1 :: framing.frames])
        return Votes(bearings, heights, sides, ages.take(frame), np.concatenate(table), voiced)

    def strongest(self, phases: Spectra, weights: Floats) -> tuple[Floats, float]:
        """The direction [xyz] that suits weights[frame, bin] best, and its coherence."""
        by_group = weights.reshape(len(weights), -1, self._framing.group_size)
        pooled = self._steering.at_probes(phases, by_group).sum(axis=(0, 1))[None]
        responses = self._steering.on_grid(pooled / (weights.sum() + 1e-3))
        _, directions, coherence, _ = self._grid.peaks(responses)
        return directions[:, 0], coherence.item()

    def _active(self, fresh_bins: Floats) -> NDArray[np.intp]:
        """Flat indices of each period's largest of fresh_bins[frame, atom]."""
        by_period = fresh_bins.reshape(-1, self._framing.frames * fresh_bins.shape[1])
        starts = np.arange(0, by_period.size, by_period.shape[1])[:, None]
        return (starts + by_period.argsort()[:, -self.capacity :]).ravel()

    def _survey(self) -> tuple[Floats, Floats]:
        """Which way each cell lies from broadside, and its cues."""
        array, mount, directions = self.mount.array, self.mount, self._grid.directions
        sideways = np.cross([0, 0, 1], (mount.to_level @ directions).T)
        sides = -sideways @ mount.to_level @ array.facing * mount.one_sided
        offsets = mount.to_level @ (array.positions - array.positions.mean(axis=0)).T
        breadths = np.sqrt(np.mean(np.square(sideways @ offsets), axis=1))
        cells = cues.Cells(array, mount.one_sided, directions, breadths)
        return sides.astype(np.float32), read(cues.OF_CELLS, cells, len(sides))
