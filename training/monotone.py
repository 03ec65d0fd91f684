"""Speech on one note, as when someone chants or calls out. Read speech has next to none."""

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.signal import istft, stft

from srpnmf_ros.acoustics.spectra import TINY, Floats, Spectra
from training.random_draws import Random, between, wander
from training.synthesis import RATE

FRAME = 512  # samples
FORMANT = 90.0  # Hz; smoothing by this much leaves the formants and little of the pitch
VOWELS_BELOW = 2500.0  # Hz
WAVER = 0.012  # of the pitch


def monotone(voice: Floats, random: Random) -> Floats:
    """A vocoder: each vowel's formants shape a steady buzz. Consonants stay as they were."""
    voice = np.pad(voice, (0, FRAME))
    drift = wander(random, len(voice), 3 + 6 * len(voice) // RATE)
    pitch = between(random, 100, 500) * np.exp(WAVER * drift)
    buzz = (np.cumsum(pitch) / RATE) % 1 - 0.5 + random.normal(0, 0.01, len(voice))
    frequencies, _, (spoken, sung) = stft([voice, buzz], RATE, nperseg=FRAME)
    sung *= _envelope(spoken, FORMANT) / (_envelope(sung, pitch[0]) + TINY)
    power = np.square(np.abs(spoken))
    is_vowel = power[frequencies < VOWELS_BELOW].sum(axis=0) > power.sum(axis=0) / 2
    return istft(np.where(is_vowel, sung, spoken))[1].astype(np.float32)


def _envelope(spectra: Spectra, width: float) -> Floats:
    """Of spectra[bin, frame], smoothed over so many Hz."""
    return np.sqrt(gaussian_filter1d(np.square(np.abs(spectra)), width * FRAME / RATE, axis=0))
