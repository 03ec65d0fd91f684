"""Measures the delays between microphones by GCC-PHAT, with no geometry assumed."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.fft import irfft, next_fast_len

from srpnmf_ros.acoustics.spectra import TINY, Floats, phat, stft

Reals = NDArray[np.float64]

FRAME_TIME = 0.032  # s; half of it is the longest delay that can be seen
MOST_FRAMES = 6  # a longer stretch is seldom one talker's
BAND = 250.0, 7500.0  # Hz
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
        block = np.ix_(rows, mics)
        paths, peaks = self.paths[block], self.peaks[block]
        real = peaks != 0
        if not real.any() or self.rivals[block][real].mean() > RIVAL_PEAK:
            return None
        peak = float(np.abs(peaks[real]).mean())
        if peak < max(CLEAR_PEAK, CLEAR_SCORE * self.chance):
            return None

        # Each anchor gives its own view of the leads and the polarities. They must be one view.
        views = paths - paths.mean(axis=1, keepdims=True)
        signs = np.where(peaks < 0, -1, 1)
        signs *= signs[:, :1]
        leads, inverted = np.median(views, axis=0), signs.sum(axis=0) < 0
        agree = (np.abs(views - leads) < CLOSURE / 2) & ((signs < 0) == inverted)
        if agree.mean() < AGREEING or not agree.any(axis=0).all():
            return None
        slope = leads.dot(self.levels[mics]) / (leads.dot(leads) + TINY)
        inverted ^= inverted.mean() > 0.5
        return Arrival(leads, inverted, float(slope * np.ptp(leads)), peak)


class DelayMeter:
    """Correlates the sound that has just begun."""

    def __init__(self, rate: float, speed_of_sound: float) -> None:
        size = next_fast_len(round(FRAME_TIME * rate), real=True)
        self._window, self._hop = np.hanning(size).astype(np.float32), size // 2
        self._span = size + (MOST_FRAMES - 1) * self._hop
        self._lag = size / rate * speed_of_sound / LAGS  # m
        frequencies = np.arange(0, min(BAND[1], 0.47 * rate), rate / size, dtype=np.float32)
        # High frequencies time a wave better, and diffuse sound is less coherent there.
        self._emphasis = (frequencies**0.25 * (frequencies > BAND[0]))[:, None]

    def measure(self, samples: Floats, trusted: Sequence[int]) -> Correlations | None:
        """Of samples[sample, mic], with the `trusted` microphones as anchors. None if none rose."""
        spectra = stft(samples[-self._span :], self._window, self._hop)[: len(self._emphasis)]
        magnitudes = np.abs(spectra)  # [bin, frame, mic]
        # Each microphone has an equal say, so that one loud and broken can't drown the rest.
        power = np.square(magnitudes.dot(1 / (magnitudes.sum(axis=(0, 1)) + TINY)))
        power += TINY
        stale = RISE * (power[:, :-1] + DYNAMIC_RANGE * power.mean())
        weights = np.maximum(power[:, 1:] - stale, 0) / power[:, 1:] * self._emphasis
        if not (total := weights.sum()):
            return None
        weights /= total

        count = samples.shape[1]
        spread = trusted[:: max(1, len(trusted) // ANCHORS)]
        order = list(dict.fromkeys([*spread, *trusted, *range(count)]))
        anchors = order[:ANCHORS]
        rows, later = np.triu_indices(len(anchors), 1, count)
        mics = np.take(order, later)
        phases = phat(spectra[:, 1:], magnitudes[:, 1:])
        cross = (phases[..., anchors] * weights[..., None]).swapaxes(1, 2) @ phases.conj()
        correlations = irfft(cross[:, rows, mics].T, LAGS) * (LAGS / 2)  # [pair, lag]

        top, bottom = correlations.max(axis=1), correlations.min(axis=1)
        peaks = np.where(top > -bottom, top, bottom)
        lags = (np.abs(correlations).argmax(axis=1) + LAGS // 2) % LAGS - LAGS // 2
        table = np.zeros((3, len(anchors), count))
        table[:, rows, mics] = (
            lags * self._lag,
            peaks,
            np.minimum(top, -bottom) / (abs(peaks) + TINY),
        )
        mirrored = table[:, :, anchors].swapaxes(1, 2)
        mirrored[0] *= -1
        table[:, :, anchors] += mirrored
        chance = float(np.linalg.norm(weights)) / np.sqrt(2)
        levels = np.tensordot(weights, np.log(magnitudes[:, 1:] + TINY), axes=2)
        return Correlations(anchors, table[0], table[1], table[2], chance, levels.astype(float))
