"""The window's votes as a mixture: Laplacian peaks, each free to walk, over a flat background.

Bearings are in turns, so that wrapping is rounding. Each period takes one step of
expectation-maximisation from the last period's fit, which makes a peak a track as well.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from srpnmf_ros.engine.spectra import Floats
from srpnmf_ros.engine.votes import CUES, HEIGHT, Votes

PEAKS = 9
BINS = 72  # of the histogram in which new peaks are sought
SEED_TIME = 0.6  # s over which unexplained votes gather into a new peak
FIT_TIME = 1.2  # s over which a walk is taken to be steady
WALK_RATE = 25 / 360  # turns/s: the prior's spread for one who walks
WALK_LOG_ODDS = -3.0  # most talkers keep still
JITTER = 2 / 360  # turns: the error that all votes of one period share
SAME_PEAK = 8 / 360  # turns


def laplacians(offsets: NDArray[Any], widths: NDArray[Any]) -> NDArray[Any]:
    """Laplacians of height 1, at `offsets` from their centres."""
    # The clamp keeps far tails from becoming denormals.
    return np.exp(np.maximum(np.abs(offsets) / -widths, -30))


def around(turns: NDArray[Any]) -> NDArray[Any]:
    """The shorter way round."""
    return turns - np.rint(turns)


@dataclass(frozen=True)
class Fit:
    """How the peaks share the window's votes, newest period first."""

    intensities: Floats  # [peak, period, vote]: each peak's expected mass per turn at each vote
    total: Floats  # [period, vote]: the same for the whole mixture
    masses: Floats  # [peak, period]
    claims: Floats  # [peak, period, vote]: the weight that each peak takes
    misfits: Floats  # [peak, period, vote]: in widths


class Mixture:
    def __init__(self, periods: int, period: float, votes: int, one_sided: bool) -> None:
        self.ages = (np.arange(periods, dtype=np.float32) + 0.5) * period  # s
        self.period, self._span = period, 0.5 if one_sided else 1.0
        self._votes = np.zeros((5 + CUES, periods, votes), np.float32)
        self.bearings, self.weights, self.widths = self._votes[:3]
        self.cues = self._votes[3:]
        self.heights = self.cues[2 + HEIGHT]
        self.widths[:] = 1

        self.centres = np.zeros(PEAKS, np.float32)  # now
        self.rates = np.zeros(PEAKS, np.float32)  # turns/s
        self.masses = np.zeros(PEAKS, np.float32)
        self.serials = list(range(PEAKS))  # changes when a peak is replaced
        self._background = 1.0
        self._unexplained = np.zeros(BINS)
        self._recency = np.exp(-self.ages / FIT_TIME)
        self._powers = np.vander(-self.ages, 3, increasing=True).astype(np.float32)
        bins = np.arange(BINS) / BINS
        self._smoothing = laplacians(around(bins[:, None] - bins), np.array(1.2 / BINS))
        self._twice = np.tri(PEAKS, dtype=np.float32)

    def advance(self, periods: int) -> None:
        """Age the window. The new periods have no votes yet."""
        periods = min(periods, len(self.ages))
        self._votes[:, periods:] = self._votes[:, :-periods]
        self.weights[:periods] = 0
        self.centres = around(self.centres + periods * self.period * self.rates)
        self._unexplained *= math.exp(-periods * self.period / SEED_TIME)

    def add(self, votes: Votes, headings: Floats) -> None:
        """Take this period's votes. Those that no peak explains may start one."""
        bearings, weights, widths = votes.bearings + headings, votes.weights, votes.widths
        new = self._votes[:, 0, : len(weights)]
        new[0], new[1], new[2], new[3], new[4] = (
            bearings,
            weights,
            widths,
            weights,
            np.log(50 * widths),
        )
        new[5:] = votes.cues
        heights = self.masses @ laplacians(around(bearings - self.centres[:, None]), widths)
        stray = weights * self._background / (self._background + heights / (2 * widths))
        bins = np.rint(bearings * BINS).astype(np.intp) % BINS
        self._unexplained += np.bincount(bins, stray, BINS)
        gathered = self._smoothing @ self._unexplained
        best, weakest = gathered.argmax(), self.masses.argmin()
        if gathered[best] > self.masses[weakest]:
            self.centres[weakest], self.rates[weakest] = best / BINS, 0
            self.masses[weakest] = gathered[best]
            self.serials[weakest] += PEAKS
            self._unexplained *= 1 - np.sqrt(self._smoothing[best])

    def refit(self) -> Fit:
        self._merge()
        walked = self.rates[:, None] * -self.ages
        offsets = around(self.bearings - (self.centres[:, None] + walked)[:, :, None])
        sharpness = 1 / self.widths
        intensities = laplacians(offsets, self.widths)
        intensities *= sharpness
        intensities *= self.masses[:, None, None] / 2
        total = intensities.sum(axis=0) + self._background
        claims = intensities * (self.weights / total)
        ones = np.ones(claims.shape[2], np.float32)
        masses = claims @ ones
        self.masses = masses.sum(axis=1)
        self.masses *= self.masses > 1e-4
        self._background = (float(self.weights.sum() - self.masses.sum()) + 0.2) / self._span

        # The median, which fits a Laplacian, is a mean whose weights fall with the offset.
        misfits = np.abs(offsets) * sharpness
        pulls = claims * np.square(sharpness) / (1 + misfits)
        pull = pulls @ ones + 1e-3
        self._walk((pulls * offsets) @ ones / pull + walked, pull)
        return Fit(intensities, total, masses, claims, misfits)

    def _walk(self, offsets: Floats, precisions: Floats) -> None:
        """Fit each peak's offsets[peak, period] with a walk, as far as they show one."""
        weights = self._recency / (1 / precisions + JITTER**2)
        weight, time, time_squared = (weights @ self._powers).T
        offset, moment = ((weights * offsets) @ self._powers[:, :2]).T
        mean_time = time / weight
        trend = moment - mean_time * offset
        certainty = np.maximum(time_squared - mean_time * time, 0) * WALK_RATE**2 + 1
        rates = trend * WALK_RATE**2 / certainty
        odds_against = np.sqrt(certainty) * np.exp(
            -WALK_LOG_ODDS - np.minimum(trend * rates, 60) / 2
        )
        self.rates = rates / (1 + odds_against)
        self.centres = self.centres + offset / weight - self.rates * mean_time

    def _merge(self) -> None:
        """Make one of two peaks that have been together for a second. Crossing ones stay two."""
        now = around(self.centres[:, None] - self.centres)
        apart = np.maximum(np.abs(now), np.abs(now - self.rates[:, None] + self.rates))
        apart += self._twice + (self.masses[:, None] * self.masses == 0)
        first, second = divmod(int(apart.argmin()), PEAKS)
        if apart[first, second] < SAME_PEAK:
            if self.masses[first] < self.masses[second]:
                first, second = second, first
            self.masses[first] += self.masses[second]
            self.masses[second] = 0
            self.serials[second] += PEAKS
