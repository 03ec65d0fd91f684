"""Where a talker stands, from the azimuths at which a moving robot has heard them.

The unknowns are the azimuth from the latest sighting and the *nearness*, which is one over the
range. Azimuths are nearly linear in both, and a range that nothing has shown is just a wide one.
"""

from __future__ import annotations

import cmath
import math
from typing import NamedTuple

import numpy as np

from srpnmf_ros.engine.estimate import Covariance
from srpnmf_ros.engine.tracking.mixture import WALK_LOG_ODDS, Mixture, around

NEARNESS, NEARNESS_SPREAD = 0.4, 0.3  # 1/m; the prior: most talkers are 1 to 10 m off
NEARNESS_LIMITS = 1 / 50, 1 / 0.5
SIGHTING_TIME = 0.3  # s of votes in a sighting
SIGHTINGS = 40
STAY = 0.05  # m; within this the robot has not moved
REACH = 8 / 360  # turns from a peak within which votes are its own
SHARPNESS = 6  # a vote counts by this power of its width: sharp ones hold the least of any echo
ONE_VOTE = 1.7 / 360  # turns; the error of a sighting that is worth one sure vote 1° wide
ECHO_STRETCH = 1.045  # walls draw bearings toward their normals, so that talkers seem farther off
MOUNTING_ERROR = math.radians(1.0)
SCALE_DRIFT = 0.03  # of the distance that odometry reports
HEADING_DRIFT = math.radians(1.5)  # for each metre driven
WALKING_SPEED = 0.6  # m/s along each axis; the prior for one who walks
WALKERS_ERROR = 1.5  # of the range, for a walker who is taken to stand
LONG_DRIVE = 1.5  # m
# The log odds by which sightings must favour standing: after a long drive, before, and after a walk.
LIKELY, SURE, CERTAIN = 1.0, 3.5, 5.0
GRACE = 2.0  # less that is asked of a position that has been given, so that it does not flicker
WORST_MISFIT = 1.7  # the sightings' RMS error, over what is expected
VAGUEST = 0.15  # the range's deviation over the range, past which it counts as unknown


class Sighting(NamedTuple):
    time: float  # s
    origin: complex  # where the array was
    driven: float  # m on the robot's odometer
    azimuth: float  # radians in the fixed frame
    error: float  # radians


def sharp_bearing(mixture: Mixture, bearing: float) -> tuple[float, float]:
    """Where the latest votes put a peak, and the error of that, in turns.

    The peak itself lags, and the wall behind a talker pulls it twice as far.
    """
    latest = slice(max(round(SIGHTING_TIME / mixture.period), 1))
    offsets = around(mixture.bearings[latest] - bearing)
    exponents = np.square(offsets) * (0.5 / REACH**2)
    exponents += SHARPNESS * np.log(mixture.widths[latest] * 360)
    says = mixture.weights[latest] * np.exp(-np.minimum(exponents, 30))
    total = float(says.sum()) + 1e-12
    # Votes share their echoes, so the error falls more slowly than with the root of their number.
    return bearing + float(np.vdot(says, offsets)) / total, ONE_VOTE * total**-0.25


class Place:
    """`position` is None until the sightings show both the range and that the talker stands."""

    def __init__(self) -> None:
        self.nearness, self.nearness_spread = NEARNESS, NEARNESS_SPREAD
        self.position: complex | None = None
        self._sightings: list[Sighting] = []
        self._has_walked = False
        self._variances = 0.0, 0.0  # m², along and across the latest ray

    def is_due(self, time: float) -> bool:
        """Whether the last sighting's votes have passed."""
        return not self._sightings or time - self._sightings[-1].time > 0.99 * SIGHTING_TIME

    def add(self, sighting: Sighting) -> None:
        sightings = self._sightings
        if len(sightings) > 2 and abs(sighting.origin - sightings[-3].origin) < STAY:
            # A long stay must not push out the drive. Its start and its end show a walk.
            del sightings[-1 if sightings[-1].error > sightings[-2].error else -2]
        sightings.append(sighting)
        del sightings[:-SIGHTINGS]
        if sighting.driven - sightings[0].driven > STAY:
            self._fit()

    def covariance(self, driven: float) -> Covariance:
        """Of `position`, which drifts with the odometry after the last sighting."""
        last = self._sightings[-1]
        drift = (driven - last.driven) * math.hypot(SCALE_DRIFT, HEADING_DRIFT / self.nearness)
        along, across = (each + drift**2 for each in self._variances)
        cos, sin = math.cos(last.azimuth), math.sin(last.azimuth)
        xx, yy = along * cos**2 + across * sin**2, along * sin**2 + across * cos**2
        xy = (along - across) * cos * sin
        return (xx, xy), (xy, yy)

    def _fit(self) -> None:
        first, last = self._sightings[0], self._sightings[-1]
        azimuth = last.azimuth
        for _ in range(5):
            fit = _solve(self._sightings, azimuth, self.nearness)
            azimuth, change = fit.azimuth, fit.nearness - self.nearness
            self.nearness = min(max(fit.nearness, NEARNESS_LIMITS[0]), NEARNESS_LIMITS[1])
            if abs(change) < 0.03 or self.nearness != fit.nearness:
                break
        self.nearness_spread, distance = math.sqrt(fit.nearness_variance), 1 / self.nearness
        # A heading that drifts looks like more or less of the sweep that shows the range.
        driven = last.driven - first.driven
        drift = HEADING_DRIFT * driven / (fit.sweep + 1e-6)
        vagueness = math.hypot(self.nearness_spread * distance, SCALE_DRIFT, drift)
        self.debug = fit.standing_log_odds, fit.misfit, vagueness
        was_placed, self.position = self.position is not None, None
        if fit.misfit > 2 * WORST_MISFIT:  # they have moved, and may stand somewhere new
            del self._sightings[: len(self._sightings) // 2]
            self._has_walked = True
        needed = CERTAIN if self._has_walked else LIKELY if driven > LONG_DRIVE else SURE
        stands = fit.standing_log_odds > needed - GRACE * was_placed and fit.misfit < WORST_MISFIT
        if stands and vagueness < VAGUEST:
            walks = 1 / (1 + math.exp(fit.standing_log_odds - WALK_LOG_ODDS))
            along = vagueness**2 + walks * WALKERS_ERROR**2
            across = fit.azimuth_variance + MOUNTING_ERROR**2
            self._variances = along * distance**2, across * distance**2
            apparent = last.origin + cmath.rect(distance, fit.azimuth)
            middle = (first.origin + last.origin) / 2
            self.position = middle + (apparent - middle) / ECHO_STRETCH


class Triangulation(NamedTuple):
    azimuth: float
    nearness: float
    azimuth_variance: float
    nearness_variance: float
    misfit: float  # the sightings' RMS error, over what is expected
    sweep: float  # radians between the outermost azimuths
    standing_log_odds: float  # the Bayes factor against a straight walk


def _solve(sightings: list[Sighting], azimuth: float, nearness: float) -> Triangulation:
    """One Gauss-Newton step from this azimuth and nearness."""
    last = sightings[-1]
    times, origins, _, azimuths, errors = np.array(sightings).T
    times, origins = times - last.time, origins - last.origin
    ray, speed = cmath.rect(1, azimuth), WALKING_SPEED * nearness
    offsets = ray - nearness * origins  # to the talker, in ranges
    expected = np.angle(offsets / ray)
    misfits = around((azimuths.real - azimuth - expected) / math.tau) * math.tau
    # How the offsets change with azimuth, nearness and a walk along x and y; then the misfits.
    changes = np.empty((5, len(times)), complex)
    changes[0], changes[1], changes[2], changes[3] = (
        1j * ray,
        -origins,
        speed * times,
        speed * 1j * times,
    )
    slopes = (changes / offsets).imag
    slopes[4] = misfits
    slopes /= errors.real
    prior = np.array([0, 1, 0, 0, NEARNESS - nearness]) / NEARNESS_SPREAD
    information = slopes @ slopes.T + np.outer(prior, prior) + _WALK_PRIOR
    # Each row of the Cholesky factor is an unknown, given those before it.
    (a, *_), (b, c, *_), (_, _, x, *_), (_, _, _, y, _), pulls = np.linalg.cholesky(
        information
    ).tolist()
    azimuth_pull, nearness_pull, x_pull, y_pull, rest = pulls
    walk_gain = x_pull**2 + y_pull**2
    step = nearness_pull / c
    return Triangulation(
        azimuth=azimuth + (azimuth_pull - b * step) / a,
        nearness=nearness + step,
        azimuth_variance=(1 + (b / c) ** 2) / a**2,
        nearness_variance=1 / c**2,
        misfit=math.sqrt((rest**2 + walk_gain) / len(times)),
        sweep=float(np.ptp(expected)),
        standing_log_odds=math.log(x * y) - walk_gain / 2,
    )


_WALK_PRIOR = np.diag([1e-6, 0, 1, 1, 1e-6])  # the small ones keep the matrix definite
