"""Least squares for a talker's place from their azimuths, and the test of whether they stand.

The unknowns are the azimuth from the latest sighting and the *nearness*, which is one over the
range. Azimuths are nearly linear in both, and a range that nothing has shown is just a wide one.
"""

import cmath
import math
from itertools import chain
from typing import NamedTuple

import numpy as np

NEARNESS, NEARNESS_SPREAD = 0.4, 0.3  # 1/m; the prior: most talkers are 1 to 10 m off
WALKING_SPEED = 0.6  # m/s along each axis; the prior for one who walks
# The least information on azimuth, nearness, the walk along x and y, and the misfit.
_PRIOR = np.diag([1e-6, NEARNESS_SPREAD**-2, 1, 1, 1e-6])


class Sighting(NamedTuple):
    time: float  # s
    origin: complex  # where the array was
    driven: float  # m on the robot's odometer
    azimuth: float  # radians in the fixed frame
    error: float  # radians


class Triangulation(NamedTuple):
    azimuth: float
    nearness: float
    azimuth_variance: float
    nearness_variance: float
    misfit: float  # the sightings' RMS error, over what is expected
    sweep: float  # radians between the outermost azimuths
    standing_log_odds: float  # the Bayes factor against a straight walk


def triangulate(sightings: list[Sighting], azimuth: float, nearness: float) -> Triangulation:
    """One Gauss-Newton step from this azimuth and nearness."""
    last, ray = sightings[-1], cmath.rect(1, azimuth)
    slopes, turns = [], []
    for time, origin, _, heard, error in sightings:
        moved, walked = (origin - last.origin) / ray, WALKING_SPEED * nearness * (time - last.time)
        offset = 1 - nearness * moved or 1e-9  # to the talker, in ranges along the ray
        turns.append(cmath.phase(offset))
        # The azimuth changes by the imaginary part of the offset's change over the offset.
        scale = 1 / (offset * error)
        misfit = math.remainder(heard - azimuth - turns[-1], math.tau) / error
        slopes.append(
            (scale.real, -(moved * scale).imag, walked * scale.imag, walked * scale.real, misfit)
        )
    rows = np.fromiter(chain.from_iterable(slopes), float).reshape(len(slopes), -1)
    information = rows.T.dot(rows) + _PRIOR
    off_prior = (NEARNESS - nearness) / NEARNESS_SPREAD
    information[-1, 1] += off_prior / NEARNESS_SPREAD
    information[-1, -1] += off_prior**2
    # Each row of the Cholesky factor is an unknown given those before it, so the fit of one who
    # stands comes first, and then what a walk would add.
    by_azimuth, by_nearness, by_x, by_y, pulls = np.linalg.cholesky(information).tolist()
    azimuth_pull, nearness_pull, x_pull, y_pull, rest = pulls
    sharpness, (coupling, depth, *_) = by_azimuth[0], by_nearness
    step, walk_gain = nearness_pull / depth, x_pull**2 + y_pull**2
    return Triangulation(
        azimuth=azimuth + (azimuth_pull - coupling * step) / sharpness,
        nearness=nearness + step,
        azimuth_variance=(1 + (coupling / depth) ** 2) / sharpness**2,
        nearness_variance=depth**-2,
        misfit=math.sqrt((rest**2 + walk_gain) / len(sightings)),
        sweep=max(turns) - min(turns),
        standing_log_odds=math.log(by_x[2] * by_y[3]) - walk_gain / 2,
    )
