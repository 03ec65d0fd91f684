"""How well an array's geometry explains wave fronts, and what else would."""

from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from srpnmf_ros.acoustics.geometry import MicArray, Shape
from srpnmf_ros.checks.delays import Reals
from srpnmf_ros.checks.faults import Finding
from srpnmf_ros.errors import InputError

# Real boards are this far off, by their converters' skew, their cases and their drawings.
TOLERANCE = 0.007, 0.02  # m, and share of the aperture
GROSS = 2.0  # tolerances; a smaller misfit is no fault unless something explains it
EXPLAINED = 0.6  # tolerances
LONGEST = 1.55  # sound goes round a solid body, which makes an array seem up to 1.5 times its size
LONGEST_SHADOWED = 1.85  # ears, when their distance is guessed
LONGEST_LINE = 1.3  # three or more in a line have no body between them
SHADOW = 0.5  # nepers of fading that show a body
SHORTEST = 0.62  # of an array in space; a flat one that is smaller only raises the elevation
THINNEST = 0.004  # m; a smaller spread of the microphones says little of a direction
BODY_BEND = 0.3  # of a front that wraps round a ball, in inverse radii
FADING_SLACK = 0.25  # nepers by which unequal gains may hide a source's nearness
NEAREST = 0.3  # m; a source may be so near a microphone, however little it fades


class DelayFit(NamedTuple):
    """For each wave front."""

    misfit: Reals  # in tolerances
    length: Reals  # of the direction: 1 at most for an array of the right size
    too_long: NDArray[np.bool_]
    too_short: NDArray[np.bool_]

    @property
    def wrong(self) -> NDArray[np.bool_]:
        return (self.misfit > 1) | self.too_long | self.too_short


class Geometry:
    """A far source leads by position · direction, and a near one or a body bends that front."""

    def __init__(self, array: MicArray) -> None:
        self._array = array
        centred = array.positions - array.positions.mean(axis=0)
        self._squares = np.square(centred).sum(axis=1)
        self._radius = float(np.sqrt(self._squares.mean()))
        places = centred @ array.axes[: array.shape.value].T
        self._solid = array.shape is Shape.SPACE and np.linalg.norm(places, -2) > 5 * THINNEST
        damping = THINNEST**2 * np.eye(array.shape.value)
        self._to_direction = places @ np.linalg.inv(places.T @ places + damping)
        plane = np.column_stack([places, np.ones(len(array))])
        self._to_residue = np.eye(len(array)) - plane @ np.linalg.pinv(plane)
        self._freedom = np.maximum(self._to_residue.diagonal(), 0.05)
        self.spare = len(array) - plane.shape[1]  # microphones more than a direction needs
        self._longest = LONGEST_LINE if array.shape is Shape.LINE and self.spare else LONGEST
        self._tolerance = TOLERANCE[0] + TOLERANCE[1] * array.aperture

    def fit(self, leads: Reals, fading: Reals) -> DelayFit:
        """To leads[..., front, mic] and fading[front]."""
        leads = leads - leads.mean(axis=-1, keepdims=True)
        span = np.ptp(leads, axis=-1)
        # At a range R, leads + (position² - leads²) / 2R is a plane. The fading bounds R.
        nearest = span / np.expm1(2 * fading.clip(0, 5) + FADING_SLACK)
        least_range = np.maximum(leads.max(axis=-1) + np.minimum(nearest, NEAREST), self._radius)
        residue = leads @ self._to_residue
        possible = np.minimum(np.abs(leads), self._array.aperture)
        bent = (self._squares - possible**2) @ self._to_residue / 2
        bend = -(residue * bent).sum(axis=-1) / (np.square(bent).sum(axis=-1) + 1e-18)
        residue += bend.clip(-BODY_BEND / self._radius, 1 / least_range)[..., None] * bent

        # Among many microphones, one that is far off hardly moves the mean.
        overall = np.square(residue).sum(axis=-1) / max(self.spare, 1)
        worst = (np.square(residue) / self._freedom).max(axis=-1)
        misfit = np.sqrt(np.maximum(overall, worst / 4)) / self._tolerance

        length = np.linalg.norm(leads @ self._to_direction, axis=-1)
        shadowed = (fading > SHADOW) | (self._array.body is not None)
        too_long = length > np.where(shadowed, LONGEST_SHADOWED, self._longest)
        too_short = (length < SHORTEST) & (np.abs(fading) < SHADOW / 2) & self._solid
        # Fronts that are over by little, or all but simultaneous, say nothing of the size.
        too_long &= span * (1 - 1 / np.maximum(length, 1)) > 2 * self._tolerance
        return DelayFit(misfit, length, too_long, too_short & (span > 2 * self._tolerance))

    def explain(self, leads: Reals, fading: Reals) -> Finding | None:
        """The simplest cause of wave fronts that are wrong. None if they are only a little off."""
        fit, everyone = self.fit(leads, fading), tuple(range(len(self._array)))
        misfit = float(np.median(fit.misfit))
        swapped, swap_misfit = self._swapped(leads, fading) if misfit > 1 else ((), np.inf)
        without = [self._without(mic, leads, fading) for mic in everyone]
        best, second = np.sort(without)[:2]
        # With no microphone to spare, the rest fit whatever the fault. Only a gross one counts.
        checked = self.spare > 1 or fit.too_long.all()
        if checked and best < min(np.clip(misfit / 3, EXPLAINED, 1), swap_misfit, second / 1.5):
            return Finding("misplaced", (int(np.argmin(without)),), left_out=True)
        if swapped:
            return Finding("swapped", swapped, fatal=True)
        length = float(np.median(fit.length))
        if np.mean(fit.too_long | fit.too_short) > 0.5 and misfit < max(length, 1):
            size = "far larger" if length > 1 else "far smaller"
            return Finding("size", everyone, fatal=True, detail=size)
        if misfit > GROSS or fit.too_long.mean() > 0.5:
            return Finding("geometry", everyone, fatal=True)
        return None

    def _swapped(self, leads: Reals, fading: Reals) -> tuple[tuple[int, ...], float]:
        """The microphones of the swaps that explain the fronts best, and the misfit then."""
        pairs = np.array(list(combinations(range(len(self._array)), 2)))
        orders = np.tile(np.arange(len(self._array)), (len(pairs), 1))
        np.put_along_axis(orders, pairs, pairs[:, ::-1], axis=1)
        fit = self.fit(leads[:, orders].swapaxes(0, 1), fading)
        misfits = np.where(fit.too_long, GROSS, fit.misfit).mean(axis=1)
        good = misfits < min(EXPLAINED, misfits.min() + 0.1)
        return tuple(np.unique(pairs[good]).tolist()), float(misfits.min())

    def _without(self, mic: int, leads: Reals, fading: Reals) -> float:
        """The misfit of the other microphones."""
        others = [each for each in range(len(self._array)) if each != mic]
        if not (part := usable_part(self._array, others)):
            return np.inf
        fit = Geometry(part).fit(leads[:, others], fading)
        too_long = fit.length > (1 + self._longest) / 2
        return float(np.where(too_long, GROSS, fit.misfit + 0.1).mean())


def usable_part(array: MicArray, mics: list[int]) -> MicArray | None:
    """The array of these microphones, unless it would confuse directions that the whole tells."""
    try:
        part = array.part(mics)
    except InputError:
        return None
    if part.shape is Shape.LINE and array.shape is not Shape.LINE:
        return None
    same_side = array.ambiguous and part.facing @ array.facing > 0.7
    return part if same_side or not part.ambiguous else None
