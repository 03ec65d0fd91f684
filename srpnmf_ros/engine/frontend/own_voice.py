"""Makes the room sound as if the robot were silent.

The canceller leaves a residue that can still be louder than a person. Most of it comes straight
from the loudspeaker, so in each bin it lies along one vector over the microphones. A person, even
on the loudspeaker's side, is further off and also has power across that vector. Only a frame with
such power is heard, and in it only the bins that the residue does not explain.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from srpnmf_ros.acoustics.echo import EchoCanceller, power
from srpnmf_ros.acoustics.periods import Period
from srpnmf_ros.acoustics.spectra import TINY, Floats, Framing, Spectra

ALONG, ACROSS = range(2)  # the loudspeaker's vector

UNSEEN_TIME = 0.3  # s after a gap in which the echo may be of playback that was lost
NOISE_PERIODS = 20  # the room's noise is the least power in so many
IDLE_STRIDE = 5  # while nothing plays, one period in so many is enough for that
NOISE_MARGIN = 1.5  # steady noise's power over its minimum

CLEARLY = 8.0  # power across, over the residue expected there, that shows another source
ABOVE_NOISE = 3.0
SPILL = 0.03  # share of the power along that errors in the vector put across
WITNESSES = 12  # bins of a frame that must show it
MOSTLY = 1.5  # power over the residue at which a bin is mostly that source's
ALIGNED = 0.8  # a bin with this share of its power along looks like the loudspeaker's
BURST = 10.0  # and then must be this far over the residue, which comes in bursts

BAND = 32  # bins that share the weights of the residue's causes
RING_TIME = 0.07  # s for the room's echoes to fall by e; that of a hall
PEAK_TIME = 10.0  # s for which the loudest echo is remembered
# Each cause's weight at first, and at least.
CAUSES = {
    "unlearned room": (3.0, 0.3),
    "echo": (1e-3, 1e-5),
    "ringing": (1e-3, 1e-5),
    "distortion": (1e-3, 1e-6),
}
OUTLIER = 1.7  # power over the expected, past which a bin counts no more: it may be a person's
RELAXING = 0.2  # weights fall more slowly than they rise


class Heard(NamedTuple):
    spectra: Spectra  # [frame, mic, bin], with the residue brought down to the room's noise
    others: NDArray[np.bool_] | None  # [frame, bin]: which may vote; None while nothing plays


class OwnVoice:
    """Stands in for the plain STFT, and is just that while the playback channels are silent."""

    def __init__(self, framing: Framing, rate: float, period: float) -> None:
        self._framing, self._rate, self._period = framing, rate, period
        self._shape: tuple[int, ...] = ()  # of the playback

    def remove(self, period: Period) -> Heard:
        framing, samples = self._framing, period.samples
        if period.playback is None:
            return Heard(framing.spectra(samples), None)
        if period.playback.shape != self._shape:
            self._start(period, period.playback)
        echo = self._follow(period, period.playback)
        if echo is None:
            spectra = framing.spectra(samples)
            self._idle += 1
            if self._idle % IDLE_STRIDE == 1:
                self._noise(power(spectra).sum(axis=1))
            return Heard(spectra, None)

        spectra = framing.spectra(samples - echo.T)
        total = power(spectra).sum(axis=1) + TINY
        noise = self._noise(total)
        others = self._others(spectra, total, noise, echo)
        if period.time <= self._unseen_until:
            others[:] = False
        spectra *= np.sqrt(np.maximum(np.minimum(noise / total, 1), others))[:, None]
        return Heard(spectra, others)

    def _start(self, period: Period, playback: Floats) -> None:
        self._shape, self._end, self._idle = playback.shape, -1, 0
        self._canceller = EchoCanceller(period.samples.shape[1], playback.shape[1], self._rate)
        self._residue = Residue(self._framing, self._period)
        self._echo = np.zeros(period.samples.shape[::-1], np.float32)
        frequencies = self._framing.bin_frequencies
        self._minima = np.full((NOISE_PERIODS, len(frequencies)), np.inf, np.float32)
        self._oldest = 0
        self._bands, self._bins = self._canceller.places(frequencies)

    def _follow(self, period: Period, playback: Floats) -> Floats | None:
        """The predicted echo[mic, sample] beside the period's samples, unless nothing plays."""
        new, self._end = period.end - self._end, period.end
        lost = not period.samples[-1].any() and not period.samples.any()
        if lost or period.skipped or new > len(playback) or not self._oldest + self._idle:
            new = round(self._period * self._rate)
            self._canceller.skip()
            self._echo[:] = 0
            self._unseen_until = period.time + UNSEEN_TIME
        heard = period.samples[-new:]
        if lost or (left := self._canceller.cancel(heard, playback[-new:])) is heard:
            return None
        self._echo[:, :-new] = self._echo[:, new:]
        np.subtract(heard.T, left.T, out=self._echo[:, -new:])
        return self._echo

    def _noise(self, total: Floats) -> Floats:
        """The room's steady power in each bin, given the latest total[frame, bin]."""
        if total.any():
            self._minima[self._oldest % NOISE_PERIODS] = total.sum(axis=0)
            self._oldest += 1
        return self._minima.min(axis=0) * (NOISE_MARGIN / len(total))

    def _others(
        self, spectra: Spectra, total: Floats, noise: Floats, echo: Floats
    ) -> NDArray[np.bool_]:
        """[frame, bin]: those that hold something other than the robot."""
        gains = self._canceller.gains
        strengths = power(gains)
        vectors = gains.conj() / np.sqrt(strengths.sum(axis=1, keepdims=True) + TINY)
        beams = (spectra * vectors.take(self._bands, axis=2)[:, None]).sum(axis=2)
        along = power(beams).max(axis=0)
        across = np.maximum(total - along, 0)

        loudest = echo[np.einsum("ms,ms->m", echo, echo).argmax(), :, None]
        played = power(self._framing.spectra(loudest)[:, 0]) * len(echo)
        unlearned = self._canceller.unlearned(self._bins)
        residue, most = self._residue.expect(played, unlearned, (along, across), noise)

        shown = across > CLEARLY * residue[ACROSS] + ABOVE_NOISE * noise + SPILL * along
        present = shown[:, self._framing.band].sum(axis=1, keepdims=True) >= WITNESSES
        outweighs = total > MOSTLY * (residue[ALONG] + residue[ACROSS])
        suspect = (along > ALIGNED * total) & (along < BURST * residue[ALONG])
        return (present & outweighs & ~suspect) | (most < noise)


class Residue:
    """Learns how much residue each of its `CAUSES` leaves, as Itakura-Saito NMF would."""

    def __init__(self, framing: Framing, period: float) -> None:
        frames, self._bins = framing.frames, len(framing.bin_frequencies)
        bands = math.ceil(self._bins / BAND)
        first, self._least = np.array(list(CAUSES.values()), np.float32).T
        self._weights = np.tile(first, (bands, 2, 1))  # [band, along or across, cause]
        # Rows: each cause, then the power along and across, then the noise. Bins fill whole bands.
        self._table = np.zeros((len(CAUSES) + 3, bands * BAND, frames), np.float32)
        self._ringing = np.zeros(self._bins, np.float32)
        self._peak, self._forgetting = 0.0, math.exp(-period / PEAK_TIME)
        self._decay = math.exp(-period / frames / RING_TIME)
        self._bent = 0.0

    def expect(
        self, played: Floats, unlearned: Floats, found: tuple[Floats, Floats], noise: Floats
    ) -> tuple[Floats, Floats]:
        """residue[along or across, frame, bin], and the most that it could be."""
        rows = self._table[:, : self._bins].swapaxes(1, 2)
        room, echo, ringing, distortion, along, across, steady = rows
        echo[:], (along[:], across[:]), steady[:] = played, found, noise / 2 + TINY
        levels = (played.sum(axis=1) / self._bins).tolist()
        self._peak = max(self._forgetting * self._peak, *levels, float(TINY))
        for frame, level in enumerate(levels):
            ringing[frame] = self._ringing
            self._ringing = played[frame] + self._decay * (self._ringing - played[frame])
            bent = level * level / self._peak
            distortion[frame] = bent + self._bent
            self._bent = bent + self._decay * (self._bent - bent)
        sounding = echo + ringing
        np.multiply(sounding, unlearned, out=room)

        by_band = self._table.reshape(len(rows), len(self._weights), -1).swapaxes(0, 1)
        causes, powers, floor = by_band[:, :-3], by_band[:, -3:-1], by_band[:, -1:]
        precision = 1 / (self._weights @ causes + floor + TINY)
        surprise = np.minimum(powers * precision, OUTLIER) * precision
        sums = np.concatenate([surprise, precision], axis=1) @ causes.swapaxes(1, 2)
        factor = (self._weights * sums[:, :2] + 1) / (self._weights * sums[:, 2:] + 1)
        self._weights *= np.maximum(factor, factor**RELAXING)
        self._weights.clip(self._least, 10, out=self._weights)
        residue = (self._weights @ causes).swapaxes(0, 1).reshape(2, -1, len(played))
        return residue[:, : self._bins].swapaxes(1, 2), sounding + distortion
