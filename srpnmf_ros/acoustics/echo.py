"""Takes what the robot plays out of what its microphones hear.

The echo is modelled in three parts, each learned at its own pace. The direct path is a lag and a
gain in each band, so one block shows it. The room's reflections take seconds. The loudspeaker's
distortion bends the playback before it takes either way. It all works on samples, so any
transform can follow, and it adds no delay.
"""

import math
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy.fft import irfft, next_fast_len, rfft

from srpnmf_ros.acoustics.spectra import TOP, Floats, Spectra, phat

BLOCK_TIME = 0.1  # s; also the length of a partition of the paths
PARTITIONS = 3  # what rings for longer is left in
LAG_BLOCKS = 4  # the longest that the echo may lag the playback
HEADROOM = 0.08  # of a block, kept ahead of the direct sound for the nearer microphones
EDGE = 0.1  # of a block, faded at each end so that loud bins don't leak into soft ones
SILENT = 1e-4  # of full scale; a playback channel that stays under it holds only dither
FAINT = 1e-12  # a bin's power, far under that of one bit; it keeps ratios finite

UNEXPLAINED = 0.5  # of the predicted echo's power; with more left over, the lag is in doubt
LIKELY_PEAK = 7.0  # deviations of the correlation, which chance seldom reaches
CLEAR_PEAK = 12.0  # nor do the room's reflections reach this
REDO = 0.05  # a block is cancelled anew if what it taught explains this share of its errors
JOIN_TIME = 0.003  # s

BAND = 32  # bins, or 160 Hz, that share a gain of the direct path
BAND_SAMPLES = 6.0  # how many independent values a band of speech holds in a block
BEST_FIT = 0.9  # any two tones in a band fit each other, so no fit is trusted beyond this
SURPRISE = 12.0  # variances; a fit further off than this means that the gain has changed
UNKNOWN_GAIN = 1e4  # variance
DIRECT_DRIFT = 1e-3  # of the direct path's power, in a block

ROOM_SHARE = 0.03  # the reflections' power over the direct sound's, until they are known
ROOM_DECAY = 0.2  # from one partition to the next
ROOM_DRIFT = 3e-4  # of the direct path's power, in a block
BOLDNESS = 1.4  # the errors overstate the noise, and a block tells less than its bins suggest

POWERS = np.array([2, 3])  # of the playback, in its distortion
DISTORTION_MEMORY = 0.98  # from one block to the next
NEWS = 0.1  # a block teaches the distortion if it adds this share to the loud sound remembered


class EchoCanceller:
    """Give it every sample in order, best in blocks of `BLOCK_TIME`: a shorter one costs as much.

    What it learns depends on where the blocks end, so cut them at fixed places in the stream.
    """

    def __init__(self, mics: int, playbacks: int, rate: float) -> None:
        block = self._block = next_fast_len(math.ceil(BLOCK_TIME * rate), real=True)
        bands = min(block, int(TOP * 2 * block / rate)) // BAND
        self._bin_width = rate / (2 * block)  # Hz
        self._shape, self._bins = (playbacks, mics, bands), bands * BAND
        self._played = np.zeros((playbacks, (LAG_BLOCKS + PARTITIONS + 1) * block), np.float32)
        self._silent_for = self._played.shape[1]
        self._peak_to_beat = LIKELY_PEAK
        self._last_echo = np.zeros(mics, np.float32)
        self._settling = (
            np.maximum(1 - np.arange(block, dtype=np.float32) / (JOIN_TIME * rate), 0) ** 2
        )
        self._start_over(lag=0)

    @property
    def gains(self) -> Spectra:
        """The direct path, [playback, mic, band]."""
        return self._direct.gains

    def places(self, frequencies: NDArray[np.floating]) -> tuple[NDArray[np.intp], ...]:
        """The band and the bin that each frequency lies in."""
        bins = np.minimum(np.rint(frequencies / self._bin_width).astype(int), self._bins - 1)
        return bins // BAND, bins

    def unlearned(self, bins: NDArray[np.intp]) -> Floats:
        """The share of the echo's power that reflections not yet learned leave in these bins."""
        return self._paths.variances[:, 0].take(bins, axis=1).min(axis=0)

    def skip(self) -> None:
        """Samples were lost. The paths are kept."""
        self._played[:] = 0

    def cancel(self, heard: Floats, playback: Floats) -> Floats:
        """heard[sample, mic] less the echo of playback[sample, channel].

        While nothing has been played lately, it returns `heard` itself.
        """
        loud = np.abs(playback).max(initial=0) > SILENT
        if not len(heard) or (not loud and self._silent_for >= self._played.shape[1]):
            return heard
        self._silent_for = 0 if loud else self._silent_for + len(heard)
        left = np.empty(heard.shape[::-1], np.float32)
        size = math.ceil(len(heard) / math.ceil(len(heard) / self._block))
        for start in range(0, len(heard), size):
            part = slice(start, start + size)
            left[:, part] = self._cancel_block(heard[part].T, playback[part].T)
        return left.T

    def _start_over(self, lag: int) -> None:
        self._lag, self._ahead = lag, min(lag, round(HEADROOM * self._block))
        self._direct, self._distortion = DirectPath(*self._shape), Distortion()
        self._paths = EchoPaths(*self._shape[:2], self._bins, self._block)
        turns = self._ahead / (2 * self._block) * np.arange(self._bins)
        self._direct_delay = np.exp(-2j * np.pi * turns).astype(np.complex64)

    def _cancel_block(self, heard: Floats, playback: Floats) -> Floats:
        """Both are [channel, sample]."""
        new = heard.shape[1]
        self._played[:, :-new] = self._played[:, new:]
        self._played[:, -new:] = self._distortion.apply(playback)
        partitions = self._windows(PARTITIONS, self._lag - self._ahead)
        echo = self._paths.echo(partitions)
        errors = self._spectra(heard - echo[:, -new:])
        unexplained = _energy(heard - echo[:, -new:]) > UNEXPLAINED * _energy(echo[:, -new:])
        if unexplained and (lag := self._find_lag(errors)) >= 0:
            self._start_over(lag)
            partitions = self._windows(PARTITIONS, self._lag - self._ahead)
            echo, errors = 0 * echo, self._spectra(heard)

        end = self._played.shape[1] - self._lag
        arriving = self._played[:, end - new : end]
        direct = self._spectra(arriving)
        change, explained = self._direct.learn(errors, direct, new / self._block)
        self._paths.spectra[:, 0] += change * self._direct_delay
        if explained > REDO:
            echo = self._paths.echo(partitions)
        if self._distortion.is_news(arriving):
            bent = self._spectra(arriving[:, None] ** POWERS[:, None].astype(np.float32))
            self._distortion.learn(errors, direct, bent, self._direct.gains)
        self._paths.learn(errors, partitions, self._direct.power, new / self._block)
        return heard - self._joined(echo, new)

    def _joined(self, echo: Floats, new: int) -> Floats:
        """The new samples, bent to meet the block before: changed paths would leave a click."""
        step, self._last_echo = self._last_echo - echo[:, -new - 1], echo[:, -1]
        return echo[:, -new:] + step[:, None] * self._settling[:new]

    def _windows(self, count: int, lag: int) -> Spectra:
        """[playback, window, bin]: two blocks each, a block apart, the first ending `lag` ago."""
        ends = self._played.shape[1] - lag - self._block * np.arange(count)
        windows = np.stack([self._played[:, end - 2 * self._block : end] for end in ends], axis=1)
        return rfft(windows)[..., : self._bins]

    def _spectra(self, samples: Floats) -> Spectra:
        """Of a block that lies at the end of a window."""
        new = samples.shape[-1]
        padded = np.zeros((*samples.shape[:-1], 2 * self._block), np.float32)
        np.multiply(samples, _fades(new), out=padded[..., -new:])
        return np.ascontiguousarray(rfft(padded)[..., : self._bins])

    def _find_lag(self, errors: Spectra) -> int:
        """Where the playback shows clearly in the errors, by GCC-PHAT; -1 if nowhere."""
        loudest = max(errors, key=_energy)
        cross = phat(loudest * self._windows(LAG_BLOCKS, 0).conj())
        correlation = np.abs(irfft(cross, 2 * self._block)[..., : self._block])
        peak = int(correlation.argmax())
        height = correlation.flat[peak] * self._block / math.sqrt(self._bins / 2)
        if height <= self._peak_to_beat:
            return -1
        self._peak_to_beat = min(height, CLEAR_PEAK)
        return peak % (LAG_BLOCKS * self._block)


class DirectPath:
    """A Kalman filter for each band's gain from the loudspeakers straight to the microphones."""

    def __init__(self, playbacks: int, mics: int, bands: int) -> None:
        self.gains = np.zeros((playbacks, mics, bands), np.complex64)
        self.power = np.zeros(bands, np.float32)  # of the gains, as far as it is sure
        self._variances = np.full((playbacks, bands), UNKNOWN_GAIN, np.float32)

    def learn(self, errors: Spectra, direct: Spectra, blocks: float) -> tuple[Spectra, float]:
        """The change[playback, mic, bin] in the gains, whose effect it takes out of `errors`."""
        changes, explained = [], 0.0
        for gains, variance, played in zip(self.gains, self._variances, direct, strict=True):
            strength = _by_band(power(played)) + FAINT
            fit = _by_band(errors * played.conj()) / strength
            misfit = _mean_power(fit)
            whole = (_by_band(_mean_power(errors)) + FAINT) / strength
            noise = (whole - BEST_FIT * misfit) / (BAND_SAMPLES * blocks) + FAINT
            np.maximum(variance, misfit - SURPRISE * blocks * noise, out=variance)
            trust = variance / (variance + noise)
            variance[:] = trust * noise
            explained += float(trust.dot(misfit / whole)) / len(trust)
            fit *= trust
            gains += fit
            changes.append(fit.repeat(BAND, axis=1))
            errors -= changes[-1] * played
        self.power = np.maximum(_mean_power(self.gains) - 2 * self._variances, 0).sum(axis=0)
        self._variances += DIRECT_DRIFT * blocks * self.power
        return np.array(changes), explained


class EchoPaths:
    """The whole paths, in partitions, with a Kalman filter in each bin for their reflections."""

    def __init__(self, playbacks: int, mics: int, bins: int, block: int) -> None:
        self.spectra = np.zeros((playbacks, PARTITIONS, mics, bins), np.complex64)
        self._decay = ROOM_DECAY ** np.arange(PARTITIONS, dtype=np.float32)[:, None]
        # As shares of the direct path's power, so that a muted loudspeaker has no room to learn.
        self.variances = np.tile(ROOM_SHARE * self._decay, (playbacks, 1, bins))
        self._block, self._turn = block, 0

    def echo(self, partitions: Spectra) -> Floats:
        """[mic, sample] over a window, by overlap-save: only its second block is valid."""
        spectra = (self.spectra * partitions[:, :, None]).sum(axis=(0, 1))
        return irfft(spectra, 2 * self._block)

    def learn(self, errors: Spectra, partitions: Spectra, direct: Floats, blocks: float) -> None:
        filled = blocks * (1 - EDGE) / 2  # the share of a window that the errors fill
        variances = self.variances * direct.repeat(BAND)
        doubts = variances * power(partitions)
        precision = 1 / (
            doubts.sum(axis=(0, 1)) + _mean_power(errors) * (1 / BOLDNESS / filled) + FAINT
        )
        self.spectra += (variances * precision * partitions.conj())[:, :, None] * errors
        self.variances *= 1 - doubts * (filled / BOLDNESS * precision)
        self.variances += ROOM_DRIFT * blocks * self._decay

        # Learning spreads a partition beyond its block. Trimming one at a time is enough.
        self._turn = (self._turn + 1) % PARTITIONS
        responses = irfft(self.spectra[:, self._turn], 2 * self._block)
        responses[..., self._block :] = 0
        self.spectra[:, self._turn] = rfft(responses)[..., : errors.shape[1]]


class Distortion:
    """The square and the cube that a loudspeaker adds, by recursive least squares."""

    def __init__(self) -> None:
        self._weights = np.zeros(len(POWERS))
        self._information = np.zeros((len(POWERS), len(POWERS)))
        self._loudness = 0.0

    def apply(self, playback: Floats) -> Floats:
        square, cube = self._weights.tolist()
        within = playback.clip(-1, 1)  # past full scale, a cube would only explode
        return playback + within * within * (square + cube * within)

    def is_news(self, arriving: Floats) -> bool:
        """Whether a block is loud enough to add to what is known."""
        loudness = _energy(arriving * arriving)
        self._loudness *= DISTORTION_MEMORY
        self._information *= DISTORTION_MEMORY
        if loudness <= NEWS * self._loudness:
            return False
        self._loudness += loudness
        return True

    def learn(self, errors: Spectra, direct: Spectra, bent: Spectra, gains: Spectra) -> None:
        """From direct[playback, bin], and its powers bent[playback, power, bin]."""
        # What the powers have in common with the playback is the gains' to explain.
        common = _by_band(bent * direct[:, None].conj()) / (
            _by_band(power(direct))[:, None] + FAINT
        )
        bent = bent - common.repeat(BAND, axis=2) * direct[:, None]
        scale = np.sqrt(BAND_SAMPLES / (_by_band(_mean_power(errors)) * len(errors) + FAINT))
        effects = (bent[:, :, None] * (gains * scale).repeat(BAND, axis=2)[:, None]).sum(axis=0)
        effects = effects.reshape(len(POWERS), -1).view(np.float32)
        scaled = (errors * scale.repeat(BAND)).ravel().view(np.float32)
        self._information += np.einsum("in,jn->ij", effects, effects)
        pull = np.einsum("in,n->i", effects, scaled)
        self._weights += np.linalg.solve(self._information + np.eye(len(POWERS)), pull)


def power(spectra: Spectra) -> Floats:
    return np.square(np.abs(spectra))


def _mean_power(spectra: Spectra) -> Floats:
    """Over the microphones of spectra[..., mic, bin]."""
    return power(spectra).sum(axis=-2) / spectra.shape[-2]


def _energy(values: Floats | Spectra) -> float:
    return float(np.vdot(values, values).real)


def _by_band(values: np.ndarray) -> np.ndarray:
    return np.add.reduceat(values, np.arange(0, values.shape[-1], BAND), axis=-1)


@lru_cache(maxsize=8)
def _fades(length: int) -> Floats:
    from_end = np.minimum(np.arange(length), np.arange(length)[::-1]) + 0.5
    return np.sin(np.pi / 2 * np.minimum(from_end / (EDGE * length), 1), dtype=np.float32) ** 2
