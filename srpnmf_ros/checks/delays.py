"""Measures the delays between microphones by GCC-PHAT, with no geometry assumed."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.fft import irfft, next_fast_len

from srpnmf_ros.acoustics.spectra import TINY, Floats, Spectra, stft

Reals = NDArray[np.float64]
Indices = NDArray[np.intp]

FRAME_TIME = 0.032  # s; half of it is the longest delay that can be seen
MOST_FRAMES = 6  # a longer stretch is seldom one talker's
BAND = 250.0, 7500.0  # Hz
LOW_BAND = 400.0, 1500.0  # Hz
RISE = 3.0  # power over the frame before; what rises so is direct sound more than echo
DYNAMIC_RANGE = 1e-7  # of the mean power; weaker bins hold only leakage and rounding
LAGS = 2048  # over a frame: 5 mm of path each
ANCHORS = 4  # every microphone is compared with so many, which keeps the cost linear
CLEAR_PEAK = 0.4  # of a perfect one
CLEAR_SCORE = 4.5  # deviations of chance
RIVAL_PEAK = 0.85  # of the top; a trough as deep as this means a narrow band, which slips cycles
CLOSURE = 0.012  # m; pairs that disagree by more have locked on to different sources
AGREEING = 0.8  # share of the pairs


class Arrival(NamedTuple):
    """One clear wave front."""

    leads: Reals  # [mic]: metres of path ahead of the mean
    inverted: NDArray[np.bool_]  # [mic]: of the opposite polarity to most
    fading: float  # nepers by which it is weaker at the last microphone than at the first
    peak: float  # of the correlations, on average


class Correlations(NamedTuple):
    """The highest peak of each pair, as [anchor, mic]. An anchor with itself has none."""

    anchors: list[int]
    paths: Reals  # m by which the microphone leads the anchor
    peaks: Reals  # up to 1; negative for opposite polarity
    rivals: Reals  # the highest of the other sign, as a share of the peak
    chance: float  # the deviation of the correlation between unrelated signals
    levels: Reals  # [mic] in nepers

    def scores(self) -> list[float]:
        """How surely each microphone hears what some other does, in deviations of chance."""
        heights = np.abs(self.peaks)
        best = heights.max(axis=0)
        best[self.anchors] = heights.max(axis=1)
        return (best / self.chance).tolist()

    def arrival(self, mics: list[int]) -> Arrival | None:
        """At these microphones, if they all heard one clear wave front."""
        rows = [row for row, anchor in enumerate(self.anchors) if anchor in mics]
        paths, peaks, rivals = (
            each.take(rows, axis=0).take(mics, axis=1)
            for each in (self.paths, self.peaks, self.rivals)
        )
        pairs = np.count_nonzero(peaks)
        if not pairs or rivals.sum() > RIVAL_PEAK * pairs:
            return None
        peak = float(np.abs(peaks).sum() / pairs)
        if peak < max(CLEAR_PEAK, CLEAR_SCORE * self.chance):
            return None

        # Each anchor gives its own view of the leads and the polarities. They must be one view.
        views = paths - paths.sum(axis=1, keepdims=True) / len(mics)
        ranked = np.sort(views, axis=0)
        leads = (ranked[len(rows) // 2] + ranked[(len(rows) - 1) // 2]) / 2  # the median
        opposite = (peaks < 0) ^ (peaks[:, :1] < 0)  # to the first microphone
        inverted = opposite.sum(axis=0) > len(rows) / 2
        agreeing = ((np.abs(views - leads) < CLOSURE / 2) & (opposite == inverted)).sum(axis=0)
        if agreeing.sum() < AGREEING * views.size or agreeing.min() < len(rows) / 2:
            return None
        leads -= leads.sum() / len(mics)
        slope = leads.dot(self.levels.take(mics)) / (leads.dot(leads) + TINY)
        inverted ^= np.count_nonzero(inverted) > len(mics) / 2
        return Arrival(leads, inverted, float(slope * (leads.max() - leads.min())), peak)


class DelayMeter:
    """Correlates the sound that has just begun."""

    def __init__(self, rate: float, speed_of_sound: float) -> None:
        size = next_fast_len(round(FRAME_TIME * rate), real=True)
        self._window, self._hop = np.hanning(size).astype(np.float32), size // 2
        self._span = size + (MOST_FRAMES - 1) * self._hop
        self._lag = size / rate * speed_of_sound / LAGS  # m
        frequencies = np.arange(0, min(BAND[1], 0.47 * rate), rate / size, dtype=np.float32)
        self._low_bins = slice(*np.searchsorted(frequencies, LOW_BAND))
        # High frequencies time a wave better, and diffuse sound is less coherent there.
        self._emphasis = frequencies**0.25 * (frequencies > BAND[0])

    def measure(self, samples: Floats, trusted: Sequence[int]) -> Correlations | None:
        """Of samples[sample, mic], with the `trusted` microphones as anchors. None if none rose."""
        spectra = self._spectra(samples)[: len(self._emphasis)].T.copy()  # [mic, frame, bin]
        magnitudes = np.abs(spectra) + TINY
        weights = self._weights(magnitudes)
        if weights is None:
            return None
        anchors, rows, mics = _pairs(tuple(trusted), len(spectra))
        phases = spectra[:, 1:] * np.reciprocal(magnitudes[:, 1:])
        cross = ((phases[anchors] * weights)[rows] * phases.conj()[mics]).sum(axis=1)
        correlations = irfft(cross * (LAGS / 2), LAGS)  # [pair, lag]

        top, depth = correlations.max(axis=1), -correlations.min(axis=1)
        lags = (np.abs(correlations).argmax(axis=1) + LAGS // 2) % LAGS - LAGS // 2
        rivals = np.minimum(top, depth) / (np.maximum(top, depth) + TINY)
        table = np.zeros((3, len(anchors), len(spectra)))
        table[:, rows, mics] = lags * self._lag, np.where(top > depth, top, -depth), rivals
        paths, peaks, rivals = table
        # Two anchors were compared once. The other way round, only the lead changes its sign.
        mirrored = table[:, :, anchors].swapaxes(1, 2)
        mirrored[0] *= -1
        table[:, :, anchors] += mirrored
        weights = weights.ravel()
        levels = np.log(magnitudes[:, 1:]).reshape(len(spectra), -1).dot(weights)
        chance = math.sqrt(weights.dot(weights) / 2)
        return Correlations(anchors, paths, peaks, rivals, chance, levels)

    def differences(self, samples: Floats) -> Floats:
        """One less the squared coherence, [mic, mic], in a band where that grows with distance."""
        spectra = self._spectra(samples)[self._low_bins].astype(complex)
        products = np.abs(spectra.swapaxes(1, 2) @ spectra.conj())
        powers = products.diagonal(axis1=1, axis2=2) + TINY
        return 1 - (products**2 / powers[:, None] / powers[..., None]).mean(axis=0)

    def _spectra(self, samples: Floats) -> Spectra:
        return stft(samples[-self._span :], self._window, self._hop)

    def _weights(self, magnitudes: Floats) -> Floats | None:
        """weights[frame, bin] from the second frame on, which add up to 1."""
        # Each microphone has an equal say, so that one loud and broken can't drown the rest.
        flat = magnitudes.reshape(len(magnitudes), -1)
        power = np.square(np.reciprocal(flat.sum(axis=1)).dot(flat)).reshape(magnitudes.shape[1:])
        power += DYNAMIC_RANGE * power.sum() / power.size
        weights = np.maximum(1 - RISE * power[:-1] / power[1:], 0) * self._emphasis
        return weights / total if (total := weights.sum()) else None


@lru_cache(maxsize=8)
def _pairs(trusted: tuple[int, ...], count: int) -> tuple[list[int], Indices, Indices]:
    """The anchors, and for each pair its anchor's place among them and its other microphone."""
    spread = trusted[:: max(1, len(trusted) // ANCHORS)]
    order = list(dict.fromkeys([*spread, *trusted, *range(count)]))
    rows, later = np.triu_indices(min(ANCHORS, count), 1, count)
    return order[:ANCHORS], rows, np.take(order, later)
