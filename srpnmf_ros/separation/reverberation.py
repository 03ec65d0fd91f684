"""Takes out late reverberation by weighted prediction error (WPE).

In each bin, what earlier frames of all the microphones predict of this one is the room's echo.
"""

import numpy as np
from numpy.typing import NDArray

from srpnmf_ros.acoustics.echo_model import power
from srpnmf_ros.acoustics.spectra import Floats, Spectra
from srpnmf_ros.separation.frames import FRAMES
from srpnmf_ros.separation.matrices import SILENCE, solve

DELAYS = (2, 3, 4)  # hops back; a nearer frame would predict the voice itself
MAX_TAPS = 18  # over all microphones; more take too long to learn
TOP = 2000.0  # Hz; above it the beams leave little reverberation
KEEP = 0.93  # of what has been learned, from one fit to the next
LEVEL_FITS = 6  # over which a bin's usual power is taken
SOFTEST = 0.02  # of that power; a softer frame counts for no more
EMPHASIS = 0.8  # on soft frames; 1 is the likelihood's, which trusts the noisiest too much
LOADING = 1e-4
CAUTION = 0.02  # more loading at first, while a few frames could be fitted by chance
REFIT = 5  # steps between two fits


class Dereverberation:
    """One filter for all sources, which keeps the differences between the microphones."""

    def __init__(self, mics: int, frequencies: NDArray[np.floating]) -> None:
        delays = DELAYS[: MAX_TAPS // mics]
        bins = self._bins = int(np.searchsorted(frequencies, TOP))
        taps = self._taps = mics * len(delays)
        self._frames = np.zeros((max(delays) + FRAMES, mics, bins), np.complex64)
        self._earlier = max(delays) + np.arange(FRAMES)[:, None] - delays  # [frame, delay]
        # Of the earlier frames with themselves, and then with the present one.
        self._correlations = np.zeros((bins, taps, taps + mics), np.complex64)
        self._filters = np.zeros((taps, mics, bins), np.complex64)
        self._level = np.zeros(bins, np.float32)
        self._lessons: list[tuple[Spectra, Spectra, Floats]] = []  # since the last fit
        self._fits = 0

    def apply(self, spectra: Spectra, learn: bool) -> Spectra:
        """spectra[frame, mic, bin] less their echoes. Only speech shows those, so `learn` then."""
        heard = spectra[..., : self._bins]
        self._frames = np.concatenate([self._frames[FRAMES:], heard])
        earlier = self._frames[self._earlier].reshape(FRAMES, self._taps, -1)
        result = spectra.copy()
        dry = result[..., : self._bins]
        dry -= (earlier[:, :, None] * self._filters).sum(axis=1)
        if learn:
            self._lessons.append((earlier, heard, power(dry).sum(axis=1)))
            if len(self._lessons) == REFIT:
                self._fit(*map(np.concatenate, zip(*self._lessons, strict=True)))
                self._lessons.clear()
        return result

    def _fit(self, earlier: Spectra, heard: Spectra, powers: Floats) -> None:
        """Least squares, in which a frame counts for less the more power its own sound has."""
        self._fits += 1
        self._level += (powers.mean(axis=0) + SILENCE - self._level) / min(self._fits, LEVEL_FITS)
        weights = (powers / self._level + SOFTEST) ** -EMPHASIS / self._level
        weighted = (earlier.conj() * weights[:, None]).T.copy()
        both = np.concatenate([earlier, heard], axis=1).transpose(2, 0, 1).copy()
        self._correlations = np.float32(KEEP) * self._correlations + weighted @ both
        among, ahead = np.split(self._correlations.transpose(1, 2, 0), [self._taps], axis=1)
        self._filters, _ = solve(among, ahead, LOADING + CAUTION / self._fits**2)
