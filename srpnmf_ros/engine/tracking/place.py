"""Where a talker stands, from the azimuths at which a moving robot has heard them."""

import cmath
import math

import numpy as np

from srpnmf_ros.engine.estimate import Covariance
from srpnmf_ros.engine.tracking.mixture import WALK_LOG_ODDS, Mixture, around
from srpnmf_ros.engine.tracking.triangulation import (
    NEARNESS,
    NEARNESS_SPREAD,
    Sighting,
    Triangulation,
    triangulate,
)

SIGHTING_TIME = 0.3  # s of votes in a sighting
REACH = 10 / 360  # turns from a peak within which votes are its own
SHARPNESS = 6  # a vote counts by this power of its width: sharp ones hold the least of any echo
ONE_VOTE = 1.7 / 360  # turns; the error of a sighting that is worth one sure vote 1° wide
SIGHTINGS = 40  # that are kept
FEW = 6  # with more sightings than this, every second one is worth a new fit
STAY = 0.05  # m; within this the robot has not moved
NEARNESS_LIMITS = 1 / 50, 1 / 0.5  # 1/m
CONVERGED = 0.05  # 1/m

ECHO_STRETCH = 1.045  # walls draw azimuths toward their normals, so that talkers seem farther off
MOUNTING_ERROR = math.radians(1.0)
SCALE_DRIFT = 0.03  # of the distance that odometry reports
HEADING_DRIFT = math.radians(1.5)  # for each metre driven
RESTLESS = 0.01  # m/s by which a talker may have shifted along the ray, unheard
WALKERS_ERROR = 1.5  # of the range, for a walker who is taken to stand

VAGUEST = 0.15  # the range's deviation over the range, past which it counts as unknown
WORST_MISFIT = 1.7  # at twice this, the talker has moved
LONG_DRIVE = 1.5  # m
# Log odds by which sightings must favour standing: after a long drive, before, and after a walk.
LIKELY, SURE, CERTAIN = 1.0, 3.5, 5.0
GRACE = 2.0  # less that is asked of a position that has been given, so that it does not flicker


def sharp_bearing(mixture: Mixture, bearing: float) -> tuple[float, float]:
    """Where the latest votes put a peak, and the error of that, in turns.

    The peak itself lags, and the wall behind a talker pulls it twice as far.
    """
    latest = slice(max(round(SIGHTING_TIME / mixture.period), 1))
    offsets = around(mixture.window.bearings[latest] - bearing)
    says = mixture.window.weights[latest] * (np.abs(offsets) < REACH)
    says /= (360 * mixture.window.widths[latest]) ** SHARPNESS
    total = float(says.sum()) + 1e-12
    # Votes share their echoes, so the error falls more slowly than with the root of their number.
    return bearing + float(np.vdot(says, offsets)) / total, ONE_VOTE * total**-0.25


class Standpoint:
    """`position` is None until the sightings show both the range and that the talker stands."""

    def __init__(self) -> None:
        self.nearness, self.nearness_spread = NEARNESS, NEARNESS_SPREAD
        self.position: complex | None = None
        self._sightings: list[Sighting] = []
        self._is_fitted = self._has_walked = False
        self._ranged = 0.0  # s; when a sighting last came from a new place
        self._variances = 0.0, 0.0  # m², along and across the latest ray

    def is_due(self, time: float) -> bool:
        """Whether the last sighting's votes have passed."""
        return not self._sightings or time - self._sightings[-1].time > 0.99 * SIGHTING_TIME

    def add(self, sighting: Sighting) -> None:
        sightings = self._sightings
        if len(sightings) > 2 and abs(sighting.origin - sightings[-3].origin) < STAY:
            # A long stay must not push out the drive. Its start and its end show a walk.
            del sightings[-1 if sightings[-1].error > sightings[-2].error else -2]
        else:
            self._ranged = sighting.time
        sightings.append(sighting)
        del sightings[:-SIGHTINGS]
        self._is_fitted = len(sightings) <= FEW or not self._is_fitted
        if self._is_fitted and sighting.driven - sightings[0].driven > STAY:
            self._judge(self._fit())

    def covariance(self, time: float, driven: float) -> Covariance:
        """Of `position`. The odometry drifts, and a robot at rest can't hear a change of range."""
        last = self._sightings[-1]
        drift = (driven - last.driven) * math.hypot(SCALE_DRIFT, HEADING_DRIFT / self.nearness)
        restless = RESTLESS * (time - self._ranged)
        along, across = self._variances[0] + drift**2 + restless**2, self._variances[1] + drift**2
        cos, sin = math.cos(last.azimuth), math.sin(last.azimuth)
        xx, yy = along * cos**2 + across * sin**2, along * sin**2 + across * cos**2
        xy = (along - across) * cos * sin
        return (xx, xy), (xy, yy)

    def _fit(self) -> Triangulation:
        azimuth, (least, most) = self._sightings[-1].azimuth, NEARNESS_LIMITS
        for _ in range(5):
            fit = triangulate(self._sightings, azimuth, self.nearness)
            azimuth, before = fit.azimuth, self.nearness
            self.nearness = min(max(fit.nearness, least), most)
            if abs(self.nearness - before) < CONVERGED:
                break
        self.nearness_spread = math.sqrt(fit.nearness_variance)
        return fit

    def _judge(self, fit: Triangulation) -> None:
        first, last = self._sightings[0], self._sightings[-1]
        distance, driven = 1 / self.nearness, last.driven - first.driven
        # A heading that drifts looks like more or less of the sweep that shows the range.
        drift = HEADING_DRIFT * driven / (fit.sweep + 1e-6)
        vagueness = math.hypot(self.nearness_spread * distance, SCALE_DRIFT, drift)
        if fit.misfit > 2 * WORST_MISFIT:  # they may now stand somewhere new
            del self._sightings[: len(self._sightings) // 2]
            self._has_walked = True
        needed = CERTAIN if self._has_walked else LIKELY if driven > LONG_DRIVE else SURE
        needed -= GRACE * (self.position is not None)
        self.position = None
        fits = fit.misfit < WORST_MISFIT and fit.nearness == self.nearness
        if fits and fit.standing_log_odds > needed and vagueness < VAGUEST:
            walks = 1 / (1 + math.exp(fit.standing_log_odds - WALK_LOG_ODDS))
            along = vagueness**2 + walks * WALKERS_ERROR**2
            across = fit.azimuth_variance + MOUNTING_ERROR**2
            self._variances = along * distance**2, across * distance**2
            apparent = last.origin + cmath.rect(distance, fit.azimuth)
            middle = (first.origin + last.origin) / 2
            self.position = middle + (apparent - middle) / ECHO_STRETCH
