"""Keeps what the robot plays from voting.

The canceller leaves a residue that can still be louder than a person. Most of it comes straight
from the loudspeaker, so in each bin it lies along one vector over the microphones. A person, even
on the loudspeaker's side, is further off and also has power across that vector. Only a frame with
such power is heard, and in it only the bins that the residue does not explain.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from srpnmf_ros.acoustics.echo import EchoCanceller
from srpnmf_ros.acoustics.echo_model import energy, power
from srpnmf_ros.acoustics.periods import Period
from srpnmf_ros.acoustics.spectra import TINY, Floats, Framing, Spectra
from srpnmf_ros.engine.frontend.residue import Residue

NOISE_PERIODS = 20  # the room's noise is the least power in so many
IDLE_STRIDE = 5  # while nothing plays, one period in so many is enough for that
NOISE_MARGIN = 1.5  # steady noise's power over its minimum

CLEARLY = 14.0  # power across, over the residue expected there, that shows another source
ABOVE_NOISE = 3.0  # and over the noise
SPILL = 0.03  # share of the power along that errors in the vector put across
UNCANCELLED = 0.05  # share of the echo's power that a weak band's poor gains can leave
WITNESSES = 7  # bins of a frame that must show it
LASTING = 0.09  # s of such frames lately; the residue slips through in shorter bursts
LATELY = 0.5  # s
MOSTLY = 1.5  # power over the residue at which a bin is mostly that source's
ALIGNED = 0.85  # a bin with this share of its power along looks like the loudspeaker's
BURST = 10.0  # and then must be this far over the residue, which comes in bursts


class Heard(NamedTuple):
    spectra: Spectra  # [frame, mic, bin], less the echo
    others: NDArray[np.bool_] | None = None  # [frame, bin]: which may vote; None if nothing plays
    hush: Floats | float = 1.0  # [frame, bin]: the gain in power that turns the residue into noise


def joined(parts: list[Heard]) -> Heard:
    """Consecutive periods as one."""
    if len(parts) == 1:
        return parts[0]
    spectra = np.concatenate([each.spectra for each in parts])
    if all(each.others is None for each in parts):
        return Heard(spectra)
    everything = np.ones(parts[0].spectra[:, 0].shape, bool)
    others = [everything if each.others is None else each.others for each in parts]
    hush = [np.multiply(each.hush, everything, dtype=np.float32) for each in parts]
    return Heard(spectra, np.concatenate(others), np.concatenate(hush))


class OwnVoice:
    """Stands in for the plain STFT, and is just that while the playback channels are silent."""

    def __init__(self, framing: Framing, rate: float, period: float) -> None:
        self._framing, self._rate, self._period = framing, rate, period
        self._shape: tuple[int, ...] = ()  # of the playback

    def remove(self, period: Period) -> Heard:
        framing, samples = self._framing, period.samples
        if period.playback is None:
            return Heard(framing.spectra(samples))
        if period.playback.shape != self._shape:
            self._start(period.samples, period.playback)
        echo = self._follow(period, period.playback)
        if echo is None:
            spectra = framing.spectra(samples)
            self._idle += 1
            if self._idle % IDLE_STRIDE == 1:
                self._noise(power(spectra).sum(axis=1))
            return Heard(spectra)

        spectra, played = self._transform(samples, echo)
        total = power(spectra).sum(axis=1) + TINY
        noise = self._noise(total)
        others = self._others(spectra, total, noise, played)
        return Heard(spectra, others, np.maximum(np.minimum(noise, total) / total, others))

    def _start(self, samples: Floats, playback: Floats) -> None:
        self._shape, self._idle, self._present_for = playback.shape, 0, 0.0
        self._end: int | None = None
        self._canceller = EchoCanceller(samples.shape[1], playback.shape[1], self._rate)
        self._residue = Residue(self._framing, self._period)
        self._echo = np.zeros(samples.shape[::-1], np.float32)
        frequencies = self._framing.bin_frequencies
        self._minima = np.full((NOISE_PERIODS, len(frequencies)), np.inf, np.float32)
        self._oldest = 0

    def _follow(self, period: Period, playback: Floats) -> Floats | None:
        """The predicted echo[mic, sample] beside the period's samples, unless nothing plays."""
        previous, self._end = self._end, period.end
        lost = period.is_blank
        if previous is not None and not (lost or period.skipped):
            new = period.end - previous
        else:
            new = round(self._period * self._rate)
            self._canceller.skip()
            self._echo[:] = 0
        heard, starts = period.samples[-new:], self._canceller.fresh_starts
        if lost or (left := self._canceller.cancel(heard, playback[-new:])) is heard:
            return None
        if self._canceller.fresh_starts > starts:
            self._residue.forget()
        self._echo[:, :-new] = self._echo[:, new:]
        np.subtract(heard.T, left.T, out=self._echo[:, -new:])
        return self._echo

    def _transform(self, samples: Floats, echo: Floats) -> tuple[Spectra, Floats]:
        """The spectra less the echo, and the echo's power[frame, bin] over all microphones."""
        energies = [energy(each) + float(TINY) for each in echo]
        loudest = max(energies)  # that microphone's echo stands for all
        spectra = self._framing.spectra(
            np.vstack([samples.T - echo, echo[energies.index(loudest)]]).T
        )
        return spectra[:, :-1], power(spectra[:, -1]) * (sum(energies) / loudest)

    def _noise(self, total: Floats) -> Floats:
        """The room's steady power in each bin, given the latest total[frame, bin]."""
        if total.any():
            self._minima[self._oldest % NOISE_PERIODS] = total.sum(axis=0)
            self._oldest += 1
        return self._minima.min(axis=0) * (NOISE_MARGIN / len(total))

    def _others(
        self, spectra: Spectra, total: Floats, noise: Floats, played: Floats
    ) -> NDArray[np.bool_]:
        """[frame, bin]: those that hold something other than the robot."""
        vectors, unlearned = self._canceller.signature(self._framing.bin_frequencies)
        beams = (spectra * vectors.conj()[:, None]).sum(axis=2)
        along = power(beams).max(axis=0)
        across = np.maximum(total - along, 0)
        expected = self._residue.expect(
            played, unlearned, along, across, noise, learn=not self._canceller.unsure
        )
        if self._canceller.unsure:
            return np.zeros(total.shape, bool)

        spilled = SPILL * along + UNCANCELLED * played
        shown = across > CLEARLY * expected.across + ABOVE_NOISE * noise + spilled
        present = shown[:, self._framing.band].sum(axis=1, keepdims=True) >= WITNESSES
        self._present_for *= math.exp(-self._period / LATELY)
        if frames := np.count_nonzero(present):
            self._residue.has_company()
            self._present_for += self._period * frames / len(present)
        present &= self._present_for > LASTING
        outweighs = total > MOSTLY * (expected.along + expected.across)
        suspect = (along > ALIGNED * total) & (along < BURST * expected.along)
        return (present & outweighs & ~suspect) | (expected.echo < noise)
