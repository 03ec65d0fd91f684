"""The directions that an array's shape lets it search."""

import numpy as np
from numpy.typing import NDArray

from srpnmf_ros.acoustics.geometry import MicArray, Shape, unit_vectors
from srpnmf_ros.acoustics.spectra import Floats

COARSEST_STEP = 0.16  # as a direction cosine, or in radians
MAX_LOBES = {Shape.LINE: 70.0, Shape.PLANE: 6.0, Shape.SPACE: 3.8}  # bounds the number of cells
DETOUR = 1.3  # the way round a sphere from side to side, over the way through it

# What a stencil gives: along each coordinate a slope and a curvature; the height; both curvatures.
_SLOPES, _CURVATURES, _HEIGHT, _SHARPNESS = slice(0, 2), slice(2, 4), 4, 5
_PARABOLAS = np.array(
    [
        [0, -0.5, 0.5, 0, 0],
        [0, 0, 0, -0.5, 0.5],
        [2, -1, -1, 0, 0],
        [2, 0, 0, -1, -1],
        [1, 0, 0, 0, 0],
        [4, -1, -1, -1, -1],
    ],
    np.float32,
)


def shortest_wavelength(array: MicArray) -> float:
    """Wide arrays give up their top frequencies, which position errors blur first."""
    return array.aperture * (DETOUR if array.body else 1) / MAX_LOBES[array.shape]


def _cells_per_lobe(array: MicArray) -> float:
    """Few microphones need more: an alias on a cell would beat a true top between two."""
    return 5.0 if array.shape is Shape.LINE else 2 + 5 / len(array)


class Grid:
    """A lattice on which the steered response is smooth.

    Its coordinates are direction cosines along a line or in a plane, and azimuth and elevation in
    space. Cosines run a cell past ±1, so that a talker at the horizon is a peak and not an edge.
    Round a solid body, delays grow with the angle itself, so there 1 stands for a right angle.
    """

    def __init__(self, array: MicArray, wavelength: float) -> None:
        self._shape = array.shape
        self._axes = array.axes[:2].T.astype(np.float32)
        self._facing = array.facing[:, None].astype(np.float32)
        self._step = min(COARSEST_STEP, wavelength / array.aperture / _cells_per_lobe(array))
        self._on_body = array.body is not None and array.shape is not Shape.SPACE
        self._step /= np.pi / 2 if self._on_body else 1
        reach = {Shape.LINE: (1, 0), Shape.PLANE: (1, 1), Shape.SPACE: (np.pi, np.pi / 2)}
        first, second = (int(np.ceil(r / self._step)) + bool(r) for r in reach[array.shape])
        cells = np.mgrid[-first : first + 1, -second : second + 1].reshape(2, -1).T
        if array.shape is Shape.PLANE:
            cells = cells[np.hypot(*cells.T) <= 1 / self._step + 1.5]
        self._cells = np.ascontiguousarray(cells.T, np.float32)

        index = {(i, j): n for n, (i, j) in enumerate(cells.tolist())}
        # [5, cell]: itself, then the cell before and after it along each coordinate.
        sides = ((0, 0), (-1, 0), (1, 0), (0, -1), (0, 1))
        self._stencils = np.array(
            [[index.get((i + a, j + b), n) for a, b in sides] for (i, j), n in index.items()]
        ).T.copy()
        self.directions = self._directions(self._cells)

    def peaks(self, responses: Floats) -> tuple[NDArray[np.intp], Floats, Floats, Floats]:
        """For responses[vote, cell]: the best cell, the top's direction, height and sharpness."""
        best = responses.argmax(axis=1)
        rows = np.arange(0, responses.size, responses.shape[1])
        fit = _PARABOLAS.dot(responses.take(self._stencils.take(best, axis=1) + rows))
        cells = self._cells.take(best, axis=1) + fit[_SLOPES] / np.maximum(fit[_CURVATURES], 1e-6)
        return best, self._directions(cells), fit[_HEIGHT], fit[_SHARPNESS]

    def _directions(self, cells: Floats) -> Floats:
        """[xyz, cell]"""
        coordinates = cells * self._step
        if self._shape is Shape.SPACE:
            return unit_vectors(*coordinates).T.astype(np.float32)
        radius = np.hypot(*coordinates)
        if self._on_body:
            coordinates = coordinates * (np.pi / 2 * np.sinc(radius / 2))
            outward = np.abs(np.cos(np.pi / 2 * radius))
        else:
            outward = np.sqrt(np.maximum(1 - radius**2, 0))
        return self._axes.dot(coordinates) + self._facing * outward
