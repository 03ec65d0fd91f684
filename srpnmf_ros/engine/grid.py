"""The directions that an array's shape lets it search."""

import numpy as np
from numpy.typing import NDArray

from srpnmf_ros.engine.geometry import MicArray, Shape, unit_vectors
from srpnmf_ros.engine.spectra import Floats

CELLS_PER_LOBE = 2.5  # at the shortest wavelength; enough for a parabola to find the top
COARSEST_STEP = 0.16  # as a direction cosine, or in radians
MAX_LOBES = {Shape.LINE: 70.0, Shape.PLANE: 6.0, Shape.SPACE: 3.8}  # bounds the number of cells


def shortest_wavelength(array: MicArray) -> float:
    """Wide arrays give up their top frequencies, which position errors blur first."""
    return array.aperture / MAX_LOBES[array.shape]


class Grid:
    """A lattice on which the steered response is smooth.

    Its coordinates are direction cosines along a line or in a plane, and azimuth and elevation in
    space. Cosines run a cell past ±1, so that a talker at the horizon is a peak and not an edge.
    """

    def __init__(self, array: MicArray, wavelength: float) -> None:
        self._shape = array.shape
        self._axes = array.axes.astype(np.float32)
        self._step = min(COARSEST_STEP, wavelength / array.aperture / CELLS_PER_LOBE)
        reach = {Shape.LINE: (1, 0), Shape.PLANE: (1, 1), Shape.SPACE: (np.pi, np.pi / 2)}
        first, second = (int(np.ceil(r / self._step)) + bool(r) for r in reach[array.shape])
        cells = np.mgrid[-first : first + 1, -second : second + 1].reshape(2, -1).T
        if array.shape is Shape.PLANE:
            cells = cells[np.hypot(*cells.T) <= 1 / self._step + 1.5]
        self._cells = cells.astype(np.float32)

        index = {(i, j): n for n, (i, j) in enumerate(cells.tolist())}
        # [cell, 5]: itself, then the cell before and after it along each coordinate.
        sides = ((0, 0), (-1, 0), (1, 0), (0, -1), (0, 1))
        self._stencils = np.array(
            [[index.get((i + a, j + b), n) for a, b in sides] for (i, j), n in index.items()]
        )
        self.directions = self._directions(self._cells)

    def peaks(self, responses: Floats) -> tuple[NDArray[np.intp], Floats, Floats, Floats]:
        """Each row's best cell, direction between cells, height, and drop to the next cells."""
        best = responses.argmax(axis=1)
        around = responses[np.arange(len(best))[:, None], self._stencils[best]]
        slope_and_drop = around @ _DIFFERENCES
        drop = slope_and_drop[:, 2:]
        offsets = slope_and_drop[:, :2] / np.maximum(drop, 1e-6)
        return best, self._directions(self._cells[best] + offsets), around[:, 0], drop

    def _directions(self, cells: Floats) -> Floats:
        coordinates = cells * self._step
        if self._shape is Shape.SPACE:
            return unit_vectors(*coordinates.T).astype(np.float32)
        spanned = self._shape.value
        outward = np.sqrt(np.maximum(1 - np.square(coordinates).sum(axis=1, keepdims=True), 0))
        return coordinates[:, :spanned] @ self._axes[:spanned] + outward * self._axes[spanned]


_DIFFERENCES = np.array(
    [[0, -0.5, 0.5, 0, 0], [0, 0, 0, -0.5, 0.5], [2, -1, -1, 0, 0], [2, 0, 0, -1, -1]], np.float32
).T
