"""Checks an array's geometry against the delays between its microphones."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray
from scipy.fft import irfft, rfft

from srpnmf_ros.acoustics.geometry import MicArray
from srpnmf_ros.checks.health import Finding
from srpnmf_ros.config.settings import Settings

FRAME = 0.064  # s; half of it is the longest delay that can be seen
FRAMES = 4  # in a stretch, which one talker usually dominates
BAND = 200.0, 7200.0  # Hz in which a voice stands out
LAG_STEP = 0.002  # m of path
CLEAR_PEAK = 0.2  # of a perfect GCC-PHAT peak
LEAST_STRETCHES = 3
TOLERANCE = 0.006, 0.05  # m and share of the aperture; for reflections, nearness and warm air


def check_delays(
    samples: NDArray[np.float32], sample_rate: int, array: MicArray, microphones: list[int]
) -> list[Finding] | None:
    """Whether some direction explains the delays between the working `microphones`.

    None if there was no sound from one clear direction to judge by.
    """
    channels = np.array(array.channels_in(samples.shape[1]))[microphones]
    positions = array.positions[microphones] - array.positions[microphones].mean(axis=0)
    tolerance = TOLERANCE[0] + TOLERANCE[1] * array.aperture
    size = round(FRAME * sample_rate)
    count = len(samples) // (FRAMES * size)
    stretches = samples[: count * FRAMES * size, channels].reshape(
        count, FRAMES, size, len(channels)
    )
    measured = (_leads(np.nan_to_num(each), sample_rate, tolerance) for each in stretches)
    leads = [each for each in measured if each is not None]
    if len(leads) < LEAST_STRETCHES:
        return None

    # A far source leads by position · direction, and a direction is at most of length 1.
    directions = np.array(leads) @ np.linalg.pinv(positions, rcond=0.03).T
    directions /= np.maximum(1, np.linalg.norm(directions, axis=1, keepdims=True))
    misfit = np.median(np.ptp(leads - directions @ positions.T, axis=1))
    if misfit <= tolerance:
        return []
    widest = np.median(np.ptp(leads, axis=1))
    if widest > array.aperture + tolerance:
        cause = (
            f"Sound travels {widest * 1000:.0f} mm between microphones that are at most "
            f"{array.aperture * 1000:.0f} mm apart. Measure the positions again, and check that "
            "all channels come from one sound card."
        )
    else:
        cause = (
            f"No direction fits them to within {misfit * 1000:.0f} mm of path. Check that "
            "`channels` and `positions` are in the same order; tap each microphone to find it."
        )
    message = f"The geometry can't explain the delays between the microphones. {cause}"
    return [Finding("delays", tuple(channels.tolist()), message)]


def _leads(
    frames: NDArray[np.float32], sample_rate: int, tolerance: float
) -> NDArray[np.float64] | None:
    """Metres of path by which each microphone leads the mean, from frames[frame, sample, mic].

    No geometry is assumed. None unless all pairs have a clear delay, and these agree.
    """
    _, size, microphones = frames.shape
    frequencies = np.arange(size // 2 + 1) * sample_rate / size
    band = (frequencies > BAND[0]) & (frequencies < BAND[1])
    spectra = rfft(frames * np.hanning(size)[:, None], axis=1) * band[:, None]
    phases = spectra / (np.abs(spectra) + 1e-30)
    first, second = np.triu_indices(microphones, k=1)
    cross = (phases[..., first].conj() * phases[..., second]).mean(axis=0).T  # [pair, bin]

    lags = round(size / sample_rate * Settings()["speed_of_sound"] / LAG_STEP)
    correlation = irfft(cross.astype(np.complex64), lags) * lags / (2 * band.sum())
    if correlation.max(axis=1).mean() < CLEAR_PEAK:
        return None
    paths = np.zeros((microphones, microphones))
    paths[first, second] = ((correlation.argmax(axis=1) + lags // 2) % lags - lags // 2) * LAG_STEP
    paths -= paths.T
    leads = paths.mean(axis=1)
    return leads if np.abs(paths - (leads[:, None] - leads)).max() <= tolerance else None
