"""One voice, one other sound or steady noise at a time, as band powers, for the speech network.

Direction plays no part there, so a room is only a burst of echoes and a track is quick to make.
"""

from collections.abc import Callable

import numpy as np
import soundfile
from scipy import fft

from srpnmf_ros.acoustics.spectra import Floats, Framing, Spectra
from srpnmf_ros.engine.frontend.bands import Bands
from training.clips import SOUNDS, SPEECH, Clips, Use
from training.monotone import monotone
from training.random_draws import Random, between, pick
from training.synthesis import RATE

PERIOD = 0.1  # s
PERIODS = 48
LENGTH = 81_920  # samples: those periods, and a little more
FRAMING = Framing(RATE, (0, RATE), PERIOD, delay=1)
FRAMES = PERIODS * FRAMING.frames


def voice(clips: Clips, seed: int) -> Floats:
    random = np.random.default_rng([1, seed])
    seconds = random.uniform(0.25, 1, 5) if random.random() < 0.35 else [5] * 3  # a word or two
    pieces = [_excerpt(clips, SPEECH, random, each) for each in seconds]
    if random.random() < 0.12:
        pieces = [monotone(each, random) for each in pieces]
    return _heard(random, _in_a_row(random, pieces, between(random, 0.85, 1.18)))


def sound(clips: Clips, seed: int) -> Floats:
    """Several in a row teach more onsets, which is where a judge errs."""
    random = np.random.default_rng([2, seed])
    seconds = random.uniform(0.3, 2, 4) if random.random() < 0.4 else [7] * 3
    pieces = [_excerpt(clips, SOUNDS, random, each) for each in seconds]
    pieces = [piece[::-1] if random.random() < 0.1 else piece for piece in pieces]
    return _heard(random, _in_a_row(random, pieces, between(random, 0.6, 1.5)))


def noise(_: Clips, seed: int) -> Floats:
    """White, and sometimes with a hum."""
    random = np.random.default_rng([3, seed])
    spectrum = fft.rfft(random.standard_normal((pick(random, {1: 1, 2: 1, 4: 1}), LENGTH)))
    if random.random() < 0.2:
        pitch = random.integers(200, 2000)  # in bins
        spectrum[:, pitch : random.integers(2, 12) * pitch : pitch] *= between(random, 10, 100)
    return _bands(fft.irfft(spectrum))


def several(kind: Callable[[Clips, int], Floats], clips: Clips, seeds: range) -> Floats:
    return np.array([kind(clips, seed) for seed in seeds], np.float32)


def _excerpt(clips: Clips, kinds: dict[str, float], random: Random, seconds: float) -> Floats:
    """At unit power, unless it is cut from a pause."""
    with soundfile.SoundFile(clips.draw(random, kinds, {Use.BOTH: 1})) as file:
        length = min(int(seconds * RATE), len(file))
        file.seek(random.integers(len(file) - length + 1) * (random.random() < 0.7))
        piece = file.read(length, "float32")
    fade = np.linspace(0, 1, min(int(between(random, 30, 500)), length // 2))
    piece[: len(fade)] *= fade
    piece[-len(fade) :] *= fade[::-1]
    return piece / piece.std() if np.abs(piece).max() > 0.1 else piece


def _in_a_row(random: Random, pieces: list[Floats], speed: float) -> Spectra:
    """The spectrum of the pieces with pauses between, played at this speed."""
    track = np.zeros(fft.next_fast_len(int(LENGTH * speed), real=True), np.float32)
    start = 0
    for piece in pieces:
        piece = piece[: max(0, len(track) - start)]
        track[start : start + len(piece)] = piece
        start += len(piece) + int(between(random, 0.1, 1.5) * RATE)
    spectrum = fft.rfft(track)[: LENGTH // 2 + 1]
    return np.pad(spectrum, (0, LENGTH // 2 + 1 - len(spectrum)))


def _heard(random: Random, spectrum: Spectra) -> Floats:
    """By one or two microphones: the direct sound, and a tail that thickens as it dies."""
    t60, mics = between(random, 0.12, 1.3), pick(random, {1: 2, 2: 3})
    times = np.arange(int(min(t60, 0.8) * RATE), dtype=np.float32) / RATE
    present = random.random(len(times)) < (times / 0.05) ** 2 + 0.004
    tail = random.standard_normal((mics, len(times)), np.float32) * present * 1e-3 ** (times / t60)
    echoes = tail * float(between(random, 0.1, 4) * np.sqrt(t60) / np.linalg.norm(tail[0]))
    echoes[:, 0] += 1
    size = LENGTH + LENGTH // 4  # room for the echoes
    dry = fft.rfft(fft.irfft(spectrum), size)
    samples = fft.irfft(dry * fft.rfft(echoes / np.linalg.norm(echoes[0]), size))
    if random.random() < 0.05:
        limit = samples.std() * random.uniform(0.3, 3)
        samples = samples.clip(-limit, limit)
    return _bands(samples)


def _bands(samples: Floats) -> Floats:
    """[frame, band] of samples[mic, sample]."""
    spectra = FRAMING.spectra(samples[:, :LENGTH].T)[:FRAMES]
    return Bands(FRAMING.bin_frequencies).of(np.square(np.abs(spectra).mean(axis=1)))
