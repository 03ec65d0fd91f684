"""What supports each peak of the mixture: how much, when, and what kind of votes.

To add a cue, add a line to one of the tables here and run `make model`.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from srpnmf_ros.acoustics.spectra import Floats
from srpnmf_ros.engine.network import Cues, read
from srpnmf_ros.engine.tracking.mixture import PEAKS, Fit, Mixture, around, laplacians
from srpnmf_ros.engine.tracking.window import TRAITS

SPANS = {"now": 0.12, "syllable": 0.35, "phrase": 1.0, "window": math.inf}  # s
GROWN = 3.0  # s, after which a peak's age says no more
LONG_REST = 0.5  # s, likewise for the time since the last look
HINDSIGHT = 0.25  # s; speech is often plain only this long after its onset, which has the votes
USUAL_PERIOD = 0.1  # s; masses are scaled to it
SMALL = 3e-3  # an amount that is as good as none
STRAYS = 0.3  # weight; a period with so little is nobody's
# Degrees from a source at which clutter lies, and how widely. Two sources blend between them.
CLUTTER = {
    "shoulders": (0, 10),
    "skirts": (0, 30),
    "opposite": (180, 15),
    "left": (40, 20),
    "right": (-40, 20),
}
_AT, _WIDTH = np.array(list(CLUTTER.values()), np.float32).T[:, :, None, None] / 360
_OTHERS = 1 - np.eye(PEAKS, dtype=np.float32)
# Traits whose sign is hidden, so that an array hears the same when it is mounted upside down.
MIRRORED = np.isin(TRAITS, ["height", "side"])[:, None]


class History(NamedTuple):
    """The window, period by period. Each is [period, peak] or [period, 1]."""

    masses: Floats
    spoken: Floats  # the part of the masses that is speech
    totals: Floats  # of all peaks and the background
    shares: Floats  # of the totals
    voiced: Floats  # the chance that anyone had just spoken
    confirmed: Floats  # the same, with hindsight
    plainness: Floats  # minus the log of the doubt in that, which tells 0.9 from 0.999


class Standing(NamedTuple):
    """Each peak now, beside the others. Each is [peak]."""

    history: History
    masses: Floats
    rates: Floats  # turns/s
    gains: Floats  # in the votes' log likelihood, for having the peak
    near: dict[str, Floats]  # the mass of the others whose `CLUTTER` it may be
    ages: NDArray[np.float64]  # s
    rest: float  # s since the last look at them
    window: float  # s


# The network sees each of these averaged over each of `SPANS`.
SERIES: Cues[History] = {
    "mass": lambda past: past.masses,
    "share": lambda past: past.shares,  # a talker has the floor at times, and an echo never
    "presence": lambda past: np.sqrt(past.masses),  # many small periods count for more than one
    "floor": lambda past: past.masses * past.shares,  # mass won while it had the floor
    "total": lambda past: past.totals,
    "spoken": lambda past: past.spoken,
    "unspoken": lambda past: np.abs(past.masses - past.spoken),
    "confirmed": lambda past: past.masses * past.confirmed,
    "plain": lambda past: past.masses * past.plainness,
    "voiced": lambda past: past.voiced,
}

AMOUNTS: Cues[Standing] = {
    "best_mass": lambda peak: peak.history.masses.max(axis=0),
    "best_share": lambda peak: peak.history.shares.max(axis=0),
    "best_spoken": lambda peak: peak.history.spoken.max(axis=0),
    "best_plain": lambda peak: (peak.history.shares * peak.history.plainness).max(axis=0),
    "shoulders": lambda peak: peak.near["shoulders"],
    "skirts": lambda peak: peak.near["skirts"],
    "opposite": lambda peak: peak.near["opposite"],
    "between": lambda peak: np.minimum(peak.near["left"], peak.near["right"]),
    "strongest": lambda peak: max(peak.masses.tolist()),  # of all the peaks
    "echoing": lambda peak: _echoing(peak.history.masses, peak.masses),
    "speed": lambda peak: np.abs(peak.rates),
    "distinctness": lambda peak: np.maximum(peak.gains, 0) / (peak.masses + 0.1),
    "age": lambda peak: np.minimum(peak.ages, GROWN),
    "rest": lambda peak: min(peak.rest, LONG_REST),
    "window": lambda peak: peak.window,
}

# It sees those by their logarithms, and then its votes' mean traits beside all peaks' mean.
NAMES = [
    *(f"{name} over {span}" for span in SPANS for name in SERIES),
    *AMOUNTS,
    *TRAITS,
    *(f"{name} beside the others" for name in TRAITS),
]


def _echoing(series: Floats, masses: Floats) -> Floats:
    """How closely each peak rises and falls with a stronger one, from 0 to 1."""
    products = series.T.dot(series)
    norms = np.sqrt(products.diagonal()) + 1e-3
    return (products * (masses[:, None] > masses) / norms[:, None]).max(axis=0) / norms


class Support:
    """Sums up each peak's support as cues."""

    def __init__(self, mixture: Mixture) -> None:
        self._mixture, ages = mixture, mixture.window.ages
        spans = np.exp(-ages / np.array(list(SPANS.values()), np.float32)[:, None])
        self._spans = spans / spans.sum(axis=1, keepdims=True)
        later = np.arange(1 + round(HINDSIGHT / mixture.period))[:, None]
        self._later = (np.arange(len(ages)) - later).clip(0)  # periods run from the newest
        self._looked = mixture.now

    def cues(self, fit: Fit) -> Floats:
        """[cue, peak], in the order of `NAMES`."""
        mixture, history = self._mixture, self._history(fit)
        series = read(SERIES, history, *history.masses.shape)
        by_span = (self._spans @ series).swapaxes(0, 1)
        masses = by_span[list(SPANS).index("window"), list(SERIES).index("mass")]
        rest, self._looked = mixture.now - self._looked, mixture.now

        offsets = around(mixture.centres[:, None] - mixture.centres - _AT)
        near = dict(zip(CLUTTER, (laplacians(offsets, _WIDTH) * _OTHERS) @ masses, strict=True))
        gains = fit.gains * (USUAL_PERIOD / mixture.period / len(history.masses))
        ages = mixture.now - mixture.born
        standing = Standing(
            history, masses, mixture.rates, gains, near, ages, rest, mixture.ages[-1]
        )
        amounts = np.concatenate([*by_span, read(AMOUNTS, standing, PEAKS)])
        traits = np.where(MIRRORED, np.abs(fit.traits), fit.traits)
        overall = traits.dot(masses)[:, None] / (sum(masses.tolist()) + 1e-6)
        return np.concatenate([np.log(amounts + SMALL), traits, traits - overall])

    def _history(self, fit: Fit) -> History:
        scale, voiced = USUAL_PERIOD / self._mixture.period, self._mixture.window.voiced
        masses, totals = fit.masses.T * scale, fit.totals[:, None] * scale
        confirmed = voiced.take(self._later).max(axis=0)[:, None]
        spoken, shares = fit.spoken.T * scale, masses / (totals + STRAYS)
        return History(
            masses, spoken, totals, shares, voiced[:, None], confirmed, -np.log1p(-confirmed)
        )
