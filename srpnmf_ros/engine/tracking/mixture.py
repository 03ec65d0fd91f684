"""The window's votes as a mixture: Laplacian peaks, each free to walk, over a flat background.

Bearings are in turns, so that wrapping is rounding. Each refit takes one step of
expectation-maximisation from the last fit, which makes a peak a track as well.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from srpnmf_ros.acoustics.matrix_products import product
from srpnmf_ros.acoustics.spectra import Floats
from srpnmf_ros.engine.frontend.votes import Votes
from srpnmf_ros.engine.tracking.window import TRAITS, Window

PEAKS = 8
BINS = 72  # of the histogram in which new peaks are sought
SEED_WIDTH = 6 / 360  # turns over which unexplained votes pool
SEED_TIME = 0.6  # s over which unexplained votes gather into a new peak
FIT_TIME = 1.3  # s over which a walk is taken to be steady
WALK_RATE = 25 / 360  # turns/s: the prior's spread for one who walks
WALK_LOG_ODDS = -2.0  # most talkers keep still
FULL_SAY = 0.08  # of a peak's mass; a period with less counts for less
LATELY = 0.15  # s; how long a vote is news
FULL_STEP = 2.5  # weight; with less news than this, a peak moves only part of the way to its fit
JITTER = 2 / 360  # turns: the error that all votes of one period share
TRIAL_RATES = np.arange(-36, 37, 9, dtype=np.float32) / 360  # turns/s
STROLL = 8 / 360  # turns/s; a slower peak may only be settling
SYLLABLE = 1.5  # weight; less is too little to tell a walk by
NEWCOMER = 1.2  # s; an older peak has shown whether it walks
EMPTY = 0.5  # weight; half of one sure vote
LEAST_BACKGROUND = 0.2  # weight, so that a vote far from every peak can still be a stray
SAME_PEAK = 9 / 360  # turns; nearer than two heads side by side at 2 m
FAR_SIDE = 0.7  # the sine from broadside; up to it, a line spreads angles and so SAME_PEAK grows
BESIDE = 20 / 360  # turns; how far a walker gets in a pause between words


def laplacians(offsets: NDArray[Any], widths: NDArray[Any] | float) -> NDArray[Any]:
    """Laplacians of height 1, at `offsets` from their centres."""
    return _decay(np.abs(offsets) / widths)


def _decay(misfits: NDArray[Any]) -> NDArray[Any]:
    return np.exp(-np.minimum(misfits, 30))  # farther tails would become denormals, which are slow


def around(turns: NDArray[Any]) -> NDArray[Any]:
    """The shorter way round."""
    return turns - np.rint(turns)


class Fit(NamedTuple):
    """How the peaks share the window's votes. Periods run from the newest to the oldest."""

    shares: Floats  # [peak, vote]: the chance that each vote is each peak's
    masses: Floats  # [peak, period]
    totals: Floats  # [period], the background included
    spoken: Floats  # [peak, period]: the part of the masses that is speech
    traits: Floats  # [trait, peak]: the means of its votes
    gains: Floats  # [peak]: how much likelier the votes are with it than without, as a logarithm
    walks: Floats  # [peak]: turns that it has walked since the mean time of its votes
    same: NDArray[np.bool_]  # [peak]: whether it was there at the last fit
    precisions: Floats  # [peak], of the centres, per turn squared
    apart: Floats  # [peak, peak], turns; a peak is a whole turn from itself


class Mixture:
    def __init__(self, periods: int, period: float, votes: int, one_sided: bool) -> None:
        self.period, self._span = period, 0.5 if one_sided else 1.0
        self.window = Window(periods, period, votes)
        self.ages = self.window.ages

        self._paths = np.zeros((2, PEAKS), np.float32)
        self.centres, self.rates = self._paths  # turns now, and turns/s
        self.masses = np.zeros(PEAKS, np.float32)
        self.now = 0.0  # s
        self._fitted = -math.inf  # s
        self.born = np.zeros(PEAKS)  # s
        self.serials = list(range(PEAKS))  # a peak that is replaced gets a new one
        self._background = 1.0  # mass per turn
        self._sides = np.zeros(PEAKS, np.float32)  # the mean of each peak's votes
        self._unexplained = np.zeros(BINS)
        self._shares = np.zeros((PEAKS, periods * votes), np.float32)  # of the last fit

        self._recency = np.exp(-self.ages / FIT_TIME)
        self._lately = np.exp((self.ages[0] - self.ages) / LATELY) / FULL_STEP
        self._powers = np.vander(-self.ages, 3, increasing=True).astype(np.float32)
        self._times = self._powers[:, :2].T.repeat(votes, axis=1)
        bins = np.arange(BINS) / BINS
        self._smoothing = laplacians(around(bins[:, None] - bins), SEED_WIDTH)
        self._ones = np.ones(votes, np.float32)  # a product sums faster than `sum` does
        self._all_peaks = np.ones(PEAKS, np.float32)
        self._same = np.eye(PEAKS, dtype=np.float32)

    def carry(self, shifts: Floats) -> None:
        """Move each peak's votes by shifts[bearing and height, peak], before the next `advance`."""
        owners = self._shares + 1e-20  # a vote that is nobody's goes with the mean
        turns, lifts = shifts.dot(owners) / self._all_peaks.dot(owners)
        self.centres += shifts[0]
        self.window.bearings += turns.reshape(self.window.bearings.shape)
        self.window.heights += lifts.reshape(self.window.heights.shape)

    def advance(self, periods: int) -> None:
        """Age the window. The new periods have no votes yet."""
        periods = min(periods, len(self.ages))
        self.now += periods * self.period
        self.window.advance(periods)
        self.centres[:] = around(self.centres + periods * self.period * self.rates)
        self._unexplained *= math.exp(-periods * self.period / SEED_TIME)

    def add(self, votes: Votes, headings: Floats | float) -> None:
        """Take the new periods' votes. Those that no peak explains may start one."""
        bearings, weights, widths = votes.bearings + headings, votes.weights, votes.widths
        heights = laplacians(around(bearings - self.centres[:, None]), widths)
        background = self._background * widths
        intensity = self.masses.dot(heights) / 2 + background
        self.window.add(votes, bearings, intensity)
        stray = background * weights / intensity
        bins = np.rint(bearings * BINS).astype(np.intp) % BINS
        self._unexplained += np.bincount(bins, stray, BINS)
        gathered = self._smoothing.dot(self._unexplained)
        best = int(gathered.argmax())
        if self._seed(best / BINS, float(gathered[best])):
            self._unexplained *= 1 - np.sqrt(self._smoothing[best])

    def _seed(self, centre: float, mass: float) -> bool:
        """Start a peak in place of the weakest, unless the votes are a neighbour's who moves."""
        masses = self.masses.tolist()
        peak = masses.index(min(masses))
        if mass <= masses[peak]:
            return False
        neighbours = [
            other
            for other, place in enumerate(self.centres.tolist())
            if masses[other] > mass and abs(math.remainder(place - centre, 1)) < BESIDE
        ]
        if any(abs(self.rates[other]) > STROLL for other in neighbours):
            return False  # a walker has stopped or turned back, and their peak will follow
        rate = self._likeliest_rate(centre, mass) if mass > SYLLABLE else 0
        if rate and neighbours and all(map(self._is_new, neighbours)):
            peak = max(neighbours, key=masses.__getitem__)  # a newcomer turns out to be walking
        else:
            self.masses[peak], self.born[peak] = mass, self.now
            self.serials[peak] += PEAKS
        self._paths[:, peak] = centre, rate
        return True

    def _is_new(self, peak: int) -> bool:
        return self.now - self.born[peak] < NEWCOMER

    def _likeliest_rate(self, centre: float, mass: float) -> float:
        """A soft walker is heard in snatches, which only a peak born walking joins up."""
        paths = centre - TRIAL_RATES[:, None] * self.ages
        heights = laplacians(around(self.window.bearings - paths[:, :, None]), self.window.widths)
        gains = np.log1p(heights * (2 * mass / self.window.intensity)).reshape(len(paths), -1)
        log_odds = gains @ self.window.weights.ravel() + WALK_LOG_ODDS * (TRIAL_RATES != 0)
        return TRIAL_RATES[log_odds.argmax()]

    def refit(self) -> Fit | None:
        """None if the window holds next to nothing."""
        window = self.window
        totals = window.weights.dot(self._ones)
        total = sum(totals.tolist())
        if total < EMPTY:
            self.masses[:] = 0
            return None
        apart = self._merge()
        bearings, weights, widths = (
            window.bearings.ravel(),
            window.weights.ravel(),
            window.widths.ravel(),
        )
        offsets = around(bearings - self._paths.T.dot(self._times))
        sharpness = 1 / widths
        misfits = np.abs(offsets) * sharpness
        shares = _decay(misfits)
        shares *= 0.5 * self.masses[:, None]
        # All in mass per width, which spares scaling each Laplacian to unit area.
        intensity = window.intensity.ravel()
        np.add(self._all_peaks.dot(shares), self._background * widths, out=intensity)
        shares /= intensity
        self._shares = shares

        # The median, which fits a Laplacian, is a mean whose weights fall with the misfit.
        claims, speech, holds, tugs = terms = np.empty((4, *shares.shape), np.float32)
        np.multiply(shares, weights, out=claims)
        np.multiply(claims, window.speech.ravel(), out=speech)
        np.divide(claims * np.square(sharpness), 1 + misfits, out=holds)
        np.multiply(holds, offsets, out=tugs)
        by_period = (terms.reshape(-1, len(self._ones)).dot(self._ones)).reshape(4, PEAKS, -1)
        masses, spoken, precisions, pulls = by_period
        self._walk(masses, precisions, pulls)

        mass, _, precision, _ = by_period.sum(axis=2)
        self.masses = mass * (mass > 1e-3)
        self._background = (max(total - sum(mass.tolist()), 0) + LEAST_BACKGROUND) / self._span
        per_mass = np.reciprocal(mass + 1e-3)
        traits = product(window.traits, claims.T) * per_mass
        self._sides = traits[TRAITS.index("side")]
        gains = -np.log(1.000001 - shares).dot(weights)
        walks = self.rates * masses.dot(self.ages) * per_mass
        same, self._fitted = self.born <= self._fitted, self.now
        return Fit(shares, masses, totals, spoken, traits, gains, walks, same, precision, apart)

    def _walk(self, masses: Floats, precisions: Floats, pulls: Floats) -> None:
        """Move each peak toward its votes, [peak, period], and let it walk as far as they show."""
        # A stray or two in a pause must not outweigh the speech before it.
        say = np.minimum(masses / (FULL_SAY * self.masses[:, None] + 1e-6), 1)
        trust = say * self._recency / (1 + JITTER**2 * precisions)
        moments, pulled = (trust * precisions).dot(self._powers), (trust * pulls).dot(self._powers)
        # In a pause the window only loses votes, so a peak keeps to the path that more had shown.
        for peak, news in enumerate(masses.dot(self._lately).tolist()):
            if news < 0.01:  # not worth the arithmetic
                continue
            weight, time, time_squared = moments[peak].tolist()
            pull, moment, _ = pulled[peak].tolist()
            rate = self.rates.item(peak)
            # A weighted line through the periods, its slope shrunk by the chance of a walk.
            weight += 0.01
            mean_time = time / weight
            spread = max(time_squared - mean_time * time, 0)
            trend = moment - mean_time * pull + rate * spread
            certainty = spread * WALK_RATE**2 + 1
            walking = trend * WALK_RATE**2 / certainty
            walking /= 1 + math.sqrt(certainty) * math.exp(-WALK_LOG_ODDS - trend * walking / 2)
            step = min(news, 1)
            self.centres[peak] += step * (pull / weight + (rate - walking) * mean_time)
            self.rates[peak] = rate + step * (walking - rate)

    def _merge(self) -> Floats:
        """Make one of two peaks that have been together for a second. Crossing ones stay two."""
        now = around(self.centres[:, None] - self.centres)
        apart = np.abs(now) + self._same
        reach = SAME_PEAK / np.sqrt(1 - np.minimum(self._sides**2, FAR_SIDE**2))
        for kept, lost in zip(*(apart < reach[:, None]).nonzero(), strict=True):
            if not 0 < self.masses[lost] <= self.masses[kept]:
                continue
            before = now[kept, lost] - self.rates[kept] + self.rates[lost]
            if abs(before) < reach[kept] or self._is_new(lost):
                self.masses[kept] += self.masses[lost]
                self.masses[lost] = 0
                self.serials[lost] += PEAKS
        return apart
