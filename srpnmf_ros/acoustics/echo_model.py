"""The way from the playback to the microphones, in three parts that each learn at their own pace.

The direct path is a gain in each band, so one block shows it. The room's reflections take seconds.
The loudspeaker's distortion bends the playback before it takes either way. All learn from
errors[mic, bin], the spectra of what the prediction left in a block; `blocks` is its length, as a
share of a full one.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.fft import irfft, rfft

from srpnmf_ros.acoustics.spectra import TINY, Floats, Spectra

EDGE = 0.1  # of a block, faded at each end so that loud bins don't leak into soft ones
FAINT = 1e-12  # a bin's power, far under that of one bit; it keeps ratios finite

BAND = 32  # bins, or 160 Hz, that share a gain of the direct path
BAND_SAMPLES = 6.0  # how many independent values a band of speech holds in a block
BEST_FIT = 0.9  # any two tones in a band fit each other, so no fit is trusted beyond this
SURPRISE = 12.0  # variances; a fit further off than this means that the gain has changed
WEAK_BAND = 0.005  # of the playback's mean power; such a band's echo is mostly distortion
UNKNOWN_GAIN = 1e4  # variance
DIRECT_DRIFT = 1e-3  # of the direct path's power, in a block
KNOWN = 0.03  # of a gain's power; with less variance, it can wait for an update
AUDIBLE = 1e-3  # of the loudest band's echo

PARTITIONS = 3  # blocks; what rings for longer is left in
ROOM_SHARE = 0.03  # the reflections' power over the direct sound's, until they are known
ROOM_DECAY = 0.2  # from one partition to the next
ROOM_DRIFT = 6e-4  # of the direct path's power, from one update to the next
CAUTION = 0.7  # the errors overstate the noise, and a block tells less than its bins suggest

ORDERS = np.array([2, 2, 3])  # of the bends
BENDS = len(ORDERS)
REACH = 2.0  # times the loudest sample learned from; they are trusted so far
DISTORTION_MEMORY = 0.98  # from one block to the next
NEWS = 0.1  # a block teaches the distortion if it adds this share to the loud sound remembered

_ONES = np.ones(BAND, np.float32)  # a product sums faster than `sum` does


class DirectPath:
    """A Kalman filter for each band's gain from the loudspeakers straight to the microphones."""

    def __init__(self, playbacks: int, mics: int, bands: int) -> None:
        self.gains = np.zeros((playbacks, mics, bands), np.complex64)
        self.power = np.zeros(bands, np.float32)  # of the gains, as far as it is sure
        self._variances = np.full((playbacks, bands), UNKNOWN_GAIN, np.float32)

    def vectors(self) -> Spectra:
        """The gains, scaled to unit length over the microphones."""
        return self.gains / np.sqrt(power(self.gains).sum(axis=1, keepdims=True) + TINY)

    def is_news(self, played: Floats) -> bool:
        """Whether the power played[playback, bin] is high in a band whose gain is unknown."""
        strength = _by_band(played)
        doubt = (self._variances - KNOWN * self.power) * strength
        return bool(doubt.max() > AUDIBLE * (self.power * strength).max())

    def learn(self, errors: Spectra, direct: Spectra, blocks: float) -> tuple[Spectra, float]:
        """Fit direct[playback, bin] to the errors, and take it out of them.

        Returns the gains' change[playback, mic, bin], and the share of a band that it explained.
        """
        changes, explained = [], 0.0
        for gains, variance, played in zip(self.gains, self._variances, direct, strict=True):
            strength = _by_band(power(played)) + FAINT
            fit = _by_band(errors * played.conj()) / strength
            misfit = _mean_power(fit)
            whole = (_by_band(_mean_power(errors)) + FAINT) / strength
            noise = (whole - BEST_FIT * misfit) / (BAND_SAMPLES * blocks) + FAINT
            noise *= _weakness(strength)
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
    """The whole paths, in partitions, with a Kalman filter in each bin for their reflections.

    The direct sound comes `ahead` samples into the first partition.
    """

    def __init__(self, playbacks: int, mics: int, bands: int, block: int, ahead: int) -> None:
        bins = bands * BAND
        self._spectra = np.zeros((playbacks, PARTITIONS, mics, bins), np.complex64)
        self._direct = np.exp(-1j * np.pi * ahead / block * np.arange(bins)).astype(np.complex64)
        self._decay = ROOM_DECAY ** np.arange(PARTITIONS, dtype=np.float32)[:, None]
        # As shares of the direct path's power, so that a muted loudspeaker has no room to learn.
        self._variances = np.tile(ROOM_SHARE * self._decay, (playbacks, 1, bins))
        self._block, self._turn = block, 0

    def echo(self, partitions: Spectra) -> Floats:
        """[mic, sample] over a window, by overlap-save: only its second block is valid."""
        spectra = (self._spectra * partitions[:, :, None]).sum(axis=(0, 1))
        return irfft(spectra, 2 * self._block)

    def unlearned(self, bins: NDArray[np.intp]) -> Floats:
        return self._variances[:, 0].take(bins, axis=1).min(axis=0)

    def add_direct(self, change: Spectra) -> None:
        self._spectra[:, 0] += change * self._direct

    def learn(self, errors: Spectra, partitions: Spectra, direct: Floats, blocks: float) -> None:
        """From the playback's partitions[playback, partition, bin], and direct[band], a power."""
        filled = blocks * (1 - EDGE) / 2  # the share of a window that the errors fill
        variances = self._variances * direct.repeat(BAND)
        doubts = variances * power(partitions)
        noise = _mean_power(errors) * (CAUTION / filled) + FAINT
        precision = 1 / (doubts.sum(axis=(0, 1)) + noise)
        self._spectra += (variances * precision * partitions.conj())[:, :, None] * errors
        self._variances *= 1 - doubts * (CAUTION * filled * precision)
        self._variances += ROOM_DRIFT * blocks * self._decay

        # Learning spreads a partition beyond its block. Trimming one at a time is enough.
        self._turn = (self._turn + 1) % PARTITIONS
        trimmed = self._spectra[:, self._turn]
        responses = irfft(trimmed, 2 * self._block)
        responses[..., self._block :] = 0
        trimmed[:] = rfft(responses)[..., : errors.shape[1]]


class Distortion:
    """How much of each of the `bends` a loudspeaker adds, by recursive least squares."""

    def __init__(self) -> None:
        self._weights = np.zeros(BENDS, np.float32)
        self._information = np.zeros((BENDS, BENDS))
        self._loudness, self._reach = 0.0, 0.0

    def apply(self, playback: Floats) -> Floats:
        return playback + self._weights @ self.bends(playback)

    def bends(self, playback: Floats) -> Floats:
        """[channel, bend, sample]: one that is lopsided, and two that saturate."""
        within = playback.clip(-self._reach, self._reach)[:, None]  # further out, they'd explode
        return within * np.concatenate([within, np.abs(within), within * within], axis=1)

    def is_news(self, playback: Floats) -> bool:
        """Whether a block is loud enough to add to what is known."""
        loudness = energy(np.minimum(playback * playback, 1))
        self._loudness *= DISTORTION_MEMORY
        self._information *= DISTORTION_MEMORY
        if loudness <= NEWS * self._loudness:
            return False
        self._loudness += loudness
        self._reach = max(self._reach, min(REACH * float(np.abs(playback).max()), 1))
        return True

    def learn(self, errors: Spectra, direct: Spectra, bent: Spectra, gains: Spectra) -> None:
        """From direct[playback, bin], and its bends bent[playback, bend, bin]."""
        # What the bends have in common with the playback is the gains' to explain.
        strengths = _by_band(power(direct)) + FAINT
        common = _by_band(bent * direct[:, None].conj()) / strengths[:, None]
        bent = bent - common.repeat(BAND, axis=2) * direct[:, None]
        scale = np.sqrt(BAND_SAMPLES / (_by_band(power(errors)).sum(axis=0) + FAINT))
        scale /= _weakness(strengths.sum(axis=0))
        effects = (bent[:, :, None] * (gains * scale).repeat(BAND, axis=2)[:, None]).sum(axis=0)
        effects = effects.reshape(BENDS, -1).view(np.float32).astype(float)
        scaled = (errors * scale.repeat(BAND)).ravel().view(np.float32)
        self._information += np.einsum("in,jn->ij", effects, effects)
        pull = np.einsum("in,n->i", effects, scaled)
        prior = np.diag(self._reach ** (2 * ORDERS - 2.0) + TINY)  # no bend outgrows the sound
        self._weights += np.linalg.solve(self._information + prior, pull)


def power(spectra: Spectra) -> Floats:
    return np.square(np.abs(spectra))


def energy(values: Floats | Spectra) -> float:
    return float(np.vdot(values, values).real)


def _weakness(strength: Floats) -> Floats:
    """From 1 up: how much less a band of this strength[band] is to be trusted."""
    return 1 + WEAK_BAND * float(strength.sum()) / len(strength) / strength


def _mean_power(spectra: Spectra) -> Floats:
    """Over the microphones of spectra[..., mic, bin]."""
    return power(spectra).sum(axis=-2) / spectra.shape[-2]


def _by_band(values: NDArray[Any]) -> NDArray[Any]:
    """A channel at a time: one complex product of them all would wake OpenBLAS's threads."""
    return values.reshape(*values.shape[:-1], -1, BAND) @ _ONES
