"""Sounds that are not speech, made up at random: there are too few free recordings of them."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy import fft
from scipy.signal import istft, oaconvolve, stft

from srpnmf_ros.acoustics.spectra import Floats
from training.random_draws import Random, between, pick, wander

RATE = 16000
LENGTH = 4 * RATE
TIMES = np.arange(LENGTH, dtype=np.float32) / RATE
DRUMS, DRUM_KEYS = 9, (35, 82)  # General MIDI's channel, and its range
SCALES = ((0, 2, 4, 5, 7, 9, 11), (0, 2, 3, 5, 7, 8, 10), (0, 3, 5, 7, 10))


def alarm(random: Random) -> Floats:
    """A siren, a beeper, a horn or a ringer."""
    turns = TIMES * between(random, 0.15, 12) + random.random()
    sweep = [
        np.sin(2 * np.pi * turns),
        turns % 1,
        -(turns % 1),
        np.abs(turns % 1 - 0.5) * 2,
        np.floor(2 * turns) % 2,
        random.random(64)[turns.astype(int) % 64],
        0 * turns,
    ][random.integers(7)]
    pitch = between(random, 150, 3500) * 2 ** (sweep * random.uniform(0.05, 1))
    sound = _harmonics(random, pitch)
    if random.random() < 0.3:
        sound += _harmonics(random, pitch * random.uniform(1.05, 1.6))
    if random.random() < 0.5:
        sound *= (TIMES * between(random, 1, 25)) % 1 < random.uniform(0.3, 0.8)
    return _resonant(
        random, sound * (_bursts(random, 0.1, 2) > 0.1 if random.random() < 0.5 else 1)
    )


def call(random: Random) -> Floats:
    """An animal's call or a hinge's creak: a voice of a kind, but with no syllables."""
    lowest = pick(random, {25.0: 1, 350.0: 3, 800.0: 1})  # at an adult's pitch it would be a vowel
    envelope = _bursts(random, 0.12, 1.5) if lowest > 300 else _bursts(random, 0.7, 2.5)
    course = envelope * random.uniform(0, 0.7) + wander(random, LENGTH, random.integers(3, 30)) / 7
    tremble = wander(random, LENGTH, random.integers(40, 1500)) * between(random, 0.002, 0.08)
    sound = _harmonics(random, lowest * random.uniform(1, 2) * 2 ** (course + tremble))
    sound += between(random, 0.01, 1) * sound.std() * random.standard_normal(LENGTH)
    return _resonant(random, sound * envelope, moving=random.uniform(0, 0.3))


def impacts(random: Random) -> Floats:
    """Knocks, steps, dishes, claps, keys, drips or bells."""
    sound = np.zeros(LENGTH, np.float32)
    interval, irregular = between(random, 0.06, 1.5), random.random()
    for _ in range(random.integers(1, 4)):
        decay, lowest = between(random, 0.004, 0.5), between(random, 70, 2500)
        times = TIMES[: int(5 * decay * RATE)]
        glide = times * (1 + (random.random() < 0.15) * random.uniform(-0.1, 0.3) * times / decay)
        hit = between(random, 0.02, 3) * random.standard_normal(len(times))
        hit *= np.exp(-times / min(decay, between(random, 0.002, 0.08)))
        for mode in random.uniform(lowest, min(8 * lowest, 7500), random.integers(1, 12)):
            fading = np.exp(-times / (decay * random.uniform(0.2, 1)))
            hit += random.random() * np.sin(2 * np.pi * mode * glide) * fading
        starts = np.cumsum(interval * (1 + irregular * random.uniform(-1, 1, 60))) - interval / 2
        train = np.zeros(LENGTH)
        train[(starts.clip(0) * RATE).astype(int)[: random.integers(1, 60)] % LENGTH] = 1
        sound += oaconvolve(train * np.exp(wander(random, LENGTH, 40) / 2), hit)[:LENGTH]
    return _resonant(random, sound)


def rush(random: Random) -> Floats:
    """Sawing, brushing, pouring, breathing, coughing, snoring or a motor."""
    sound = random.standard_normal(LENGTH)
    if random.random() < 0.5:
        speed = 2 ** (wander(random, LENGTH, random.integers(2, 8)) * between(random, 0.005, 0.5))
        hum = _harmonics(random, between(random, 20, 400) * speed)
        sound = sound * (1 + np.abs(hum) / hum.std()) if random.random() < 0.4 else sound
        sound = sound + between(random, 0.3, 5) * hum / hum.std()
    sound *= np.exp(wander(random, LENGTH, int(between(random, 4, 800))) * random.uniform(0, 1))
    if random.random() < 0.6:
        sound *= _bursts(random, 0.08, 1.5)
    return _resonant(random, sound, moving=between(random, 0.01, 0.4))


GENERATORS: tuple[Callable[[Random], Floats], ...] = (alarm, call, impacts, rush)


class Band:
    """Plays random tunes on a General MIDI sound font."""

    def __init__(self, sound_font: Path) -> None:
        from tinysoundfont import Synth

        self._synth = Synth(gain=-10, samplerate=2 * RATE)  # it aliases at the lower rate
        self._synth.sfload(str(sound_font))

    def tune(self, random: Random, seconds: float = 8) -> Floats:
        synth, beat = self._synth, between(random, 0.08, 0.3)
        scale = SCALES[random.integers(len(SCALES))]
        keys = random.integers(12) + np.add.outer(12 * np.arange(2, 8), scale).ravel()
        parts = [*range(pick(random, {1: 3, 2: 2, 3: 2, 4: 1})), *[DRUMS] * (random.random() < 0.4)]
        places = random.integers(len(keys), size=DRUMS + 1)
        busy = random.uniform(0.15, 0.9, DRUMS + 1)
        notes_at_once = random.choice([1, 1, 1, 2, 3], DRUMS + 1)
        synth.sounds_off()
        for part in parts:
            synth.program_change(part, 0 if part == DRUMS else random.integers(128), part == DRUMS)
        blocks = []
        for step in range(int(seconds / beat)):
            for part in (each for each in parts if not step or random.random() < busy[each]):
                synth.notes_off(part)
                places[part] = np.clip(places[part] + random.integers(-3, 4), 0, len(keys) - 5)
                chord = keys[places[part] :: 2][: notes_at_once[part]]
                for key in random.integers(*DRUM_KEYS, 2) if part == DRUMS else chord:
                    synth.noteon(part, int(key), int(random.integers(50, 125)))
            blocks.append(np.frombuffer(synth.generate_simple(int(2 * RATE * beat)), np.float32))
        stereo = np.concatenate(blocks).reshape(-1, 2)
        return faster(stereo.mean(axis=1), 2)


def faster(sound: Floats, speed: float) -> Floats:
    """As from a tape played at this speed: pitch and formants move with it."""
    before = fft.next_fast_len(len(sound), real=True)
    return fft.irfft(fft.rfft(sound, before), fft.next_fast_len(int(before / speed), real=True))


def _harmonics(random: Random, pitch: NDArray[np.floating]) -> Floats:
    phase = (2 * np.pi * (np.cumsum(pitch / RATE) % 1)).astype(np.float32)
    slope, step = random.uniform(0, 2.5), pick(random, {1: 4, 2: 1})
    orders = range(1, min(60, int(RATE / 2 / pitch.max())) + 1, step) or [1]
    return np.sum([np.sin(n * phase) * np.float32(n**-slope) for n in orders], axis=0)


def _bursts(random: Random, shortest: float, longest: float) -> Floats:
    """An envelope that rises and falls, with pauses between."""
    envelope = np.zeros(LENGTH, np.float32)
    usual, pause, rise = (
        between(random, shortest, longest),
        between(random, 0.03, 1),
        random.random(),
    )
    start = 0.0
    while start < TIMES[-1]:
        length = usual * random.uniform(0.7, 1.4)
        knots = start + length * np.array([0, 0.5 * rise**2 + 0.01, 0.5, 1])
        envelope += np.interp(TIMES, knots, [0, 1, random.uniform(0.3, 1), 0])
        start += length + pause * random.uniform(0.5, 1.5)
    return envelope


def _resonant(random: Random, sound: NDArray[np.floating], moving: float = 0) -> Floats:
    """Through a few resonances, which wander by about `moving` octaves."""
    frequencies, _, spectra = stft(sound.astype(np.float32), RATE, nperseg=256)
    octaves = np.log2(frequencies + 30)[:, None]
    gains = np.full(spectra.shape, between(random, 0.01, 0.5))
    for _ in range(random.integers(1, 6)):
        course = moving * wander(random, spectra.shape[1], random.integers(3, 12))
        away = (octaves - np.log2(between(random, 200, 6000)) - course) / between(random, 0.04, 0.8)
        gains += random.random() / (1 + away**2)
    return istft(spectra * gains, RATE)[1][:LENGTH].astype(np.float32)
