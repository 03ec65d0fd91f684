"""Learns each place from its share of the sound, and steers a beam at each talker."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from srpnmf_ros.acoustics.spectra import Floats, Spectra
from srpnmf_ros.separation.frames import FRAMES
from srpnmf_ros.separation.masks import Shapes
from srpnmf_ros.separation.matrices import (
    SILENCE,
    diagonals,
    outer_products,
    real_diagonal,
    solve,
    traces,
    unpack,
)
from srpnmf_ros.separation.places import Acoustics, Direction, Place

BACKGROUND = 0  # among the ids
REMEMBERED = 16  # places of sources that have gone, which are known at once if they come back
KEEP = np.float32(0.988)  # of what has been learned, from one step to the next
REFIT = 4  # steps between two fits
LOADING = 1e-5
OWN_SHARE = 1e-3  # of a talker's sound, counted with the rest; it bounds the one over the other
FAINT = 0.01  # a beam fades in bands where its talker is this weak beside the rest

# Beams null less well if a few loud frames outweigh the others, and a bang would for long.
LOUD = np.float32(200)  # times a band's usual power, beyond which a frame counts for no more
USUAL_FITS = 6  # over which that power is taken
FALL, RISE = 3.0, 8.0  # in its logarithm; these limits keep digital silence from dragging it down

# Low sound differs so little between microphones that a decibel of gain would hide its direction.
GAIN_BAND = (100.0, 600.0)  # Hz, in which all should hear the same level
GAIN_KEEP = np.float32(0.95)  # from one fit to the next

LEAST_GAIN = 0.25  # of a band that is not the talker's; less would distort more than it cleans
MOMENT = (2, 3, 4)  # hops back, to the frames that were a moment ago
RISING = 4.0  # times the power of a moment ago, which noise and reverberation seldom reach


class Share(NamedTuple):
    """A source's part in a step."""

    mask: Floats  # [frame, band]
    presence: float  # the share of the bands that rise with its sound, in its best frame


class Beams:
    """No method changes an array in place, so a shallow copy is a snapshot to go back to."""

    _shapes: Floats  # these two are [band, place, mic²], for the places that are there now
    _covariances: Floats

    def __init__(self, acoustics: Acoustics) -> None:
        self._acoustics, bands = acoustics, len(acoustics.frequencies)
        self._gain_bands = slice(*np.searchsorted(acoustics.frequencies, GAIN_BAND))
        self._levels = np.full(acoustics.mics, 0.5, np.float32)
        self._powers = np.zeros((2 * FRAMES, bands), np.float32)  # of the last two steps
        self._log_usual, self._fits = np.full(bands, np.log(SILENCE)), 0
        self._known: dict[int, Place] = {}
        self._weights: dict[int, Spectra] = {}  # made when they are needed
        self._arrange({BACKGROUND: acoustics.background})

    def aim(self, directions: Mapping[int, Direction]) -> None:
        """Say which sources are there now, by id."""
        places = {BACKGROUND: self._known[BACKGROUND]}
        for id_, direction in sorted(directions.items()):
            place = self._known.get(id_) or self._acoustics.place(direction)
            places[id_] = self._acoustics.moved(place, direction)
        if list(places) != self._ids or any(places[n] is not self._known[n] for n in places):
            self._arrange(places)

    def learn(self, spectra: Spectra) -> dict[int, Share]:
        """Divide spectra[frame, mic, bin] among the places."""
        products = self._acoustics.by_band(outer_products(spectra))
        powers = traces(products).T + SILENCE
        self._powers = np.concatenate([self._powers[FRAMES:] if self._fits else powers, powers])
        if self._age % REFIT == 0:
            self._follow_levels(products, powers)
            gains = np.sqrt(self._levels / self._levels.mean())
            self._judge = Shapes(self._shapes + self._priors * np.outer(gains, gains).ravel()).judge
        if self._age % REFIT == REFIT // 2:  # by turns, to even out the load
            self._weights = {}
        self._age += 1

        before = sum(self._powers[FRAMES - hops : -hops] for hops in MOMENT) / len(MOMENT)
        masks, needed = self._judge(products, before / powers)
        weights = masks / (1 + powers / (LOUD * np.exp(self._log_usual)))
        self._shapes = KEEP * self._shapes + _sums(masks / needed, products)
        self._covariances = KEEP * self._covariances + _sums(weights, products)
        self._known = self._known | {
            id_: self._known[id_]._replace(
                shape=self._shapes[:, n, None], covariance=self._covariances[:, n, None]
            )
            for n, id_ in enumerate(self._ids)
        }
        rising = np.einsum("ptb,tb->pt", masks, np.float32(powers > RISING * before))
        presences = [max(each) / len(products) for each in rising.tolist()]
        return dict(zip(self._ids, map(Share, masks, presences), strict=True))

    def listen(self, id_: int, spectra: Spectra, share: Share) -> Spectra:
        """A talker's voice [frame, bin] in spectra[frame, mic, bin]."""
        self._weights = self._weights or self._steer()
        gains = (LEAST_GAIN + (1 - LEAST_GAIN) * share.mask).astype(np.complex64)
        return (self._weights[id_] * spectra).sum(axis=1) * self._acoustics.by_bin(gains)

    def nearest(self, id_: int) -> int:
        """The microphone as which a talker is heard."""
        return self._known[id_].nearest

    def clutter(self, id_: int) -> float:
        """The share of all the sound that is diffuse, or not from this talker."""
        total = self._covariances.sum(axis=1, keepdims=True)
        own = traces(self._known[id_].covariance).sum() / (traces(total).sum() + SILENCE)
        return self._acoustics.diffuseness(total) + 1 - float(own)

    def _arrange(self, places: dict[int, Place]) -> None:
        gone = [(id_, place) for id_, place in self._known.items() if id_ not in places]
        self._known, self._ids, self._age = dict(gone[-REMEMBERED:]) | places, list(places), 0
        _, _, *matrices = zip(*places.values(), strict=True)
        self._priors, self._shapes, self._covariances = map(np.hstack, matrices)
        self._weights = {}

    def _follow_levels(self, products: Floats, powers: Floats) -> None:
        low = self._gain_bands
        shares = (diagonals(products[low]) + SILENCE) / powers.T[low, :, None]
        self._levels = GAIN_KEEP * self._levels + shares.mean(axis=(0, 1))
        self._fits += 1
        now = np.log(powers.sum(axis=0) / FRAMES)
        change = np.maximum(now - self._log_usual, -FALL) / min(self._fits, USUAL_FITS)
        self._log_usual = np.maximum(self._log_usual + change, now - RISE)

    def _steer(self) -> dict[int, Spectra]:
        """Each source's MVDR weights [mic, bin], in Souden's form: from covariances alone."""
        ids = self._ids[1:]
        others = 1 - (1 - OWN_SHARE) * np.eye(len(self._ids), dtype=np.float32)[1:]
        rest, own = unpack(others @ self._covariances), unpack(self._covariances[:, 1:])
        ratios, _ = solve(rest, own, LOADING)
        columns = ratios[:, [self.nearest(id_) for id_ in ids], np.arange(len(ids))]
        weights = columns.conj() / (np.abs(real_diagonal(ratios).sum(axis=0)) + FAINT)
        return dict(zip(ids, self._acoustics.by_bin(weights.swapaxes(0, 1)), strict=True))


def _sums(weights: Floats, products: Floats) -> Floats:
    """[band, place, mic²], of products[band, frame, mic²] by weights[place, frame, band]."""
    return weights.transpose(2, 0, 1).copy() @ products
