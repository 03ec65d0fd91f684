"""Simulated scenes that are more varied than any one robot's: arrays, rooms, voices and faults."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy import fft
from scipy.signal import istft, stft
from scipy.spatial.distance import pdist

from srpnmf_ros.acoustics.geometry import MicArray, Shape, unit_vectors
from srpnmf_ros.acoustics.spectra import Floats
from srpnmf_ros.errors import InputError
from srpnmf_ros.evaluation.render import TALKER_RMS, render
from srpnmf_ros.evaluation.room import Room
from srpnmf_ros.evaluation.scene import Machine, Scene, Speaker, random_scene
from srpnmf_ros.io.audio import read_voice

PERIOD = 0.1  # s
PAUSE = 0.02  # of a talker's mean power
Random = np.random.Generator
Drawn = tuple[Scene, Floats, NDArray[np.bool_]]


def draw(seed: int, speech: list[Path]) -> Drawn:
    """A scene, what imperfect microphones make of it, and speaking[period, talker]."""
    random = np.random.default_rng(seed)
    ideal = seed % 12 == 0  # no room and no faults, as in a first trial at a desk
    while True:
        try:
            scene = _scene(random, speech)
            if ideal:
                scene = replace(scene, t60=0, snr_db=random.uniform(15, 90))
                scene = replace(scene, gain_error_db=0, position_error=0, temperature=20)
            if seed % 5 == 1:
                scene = _after_a_silence(scene, random.uniform(0.5, 2))
            if seed % 30 == 7 and scene.speakers and not scene.array.ambiguous:
                above = replace(scene.speakers[0], elevation_deg=random.uniform(72, 90), distance=1)
                scene = replace(scene, speakers=(above, *scene.speakers[1:]))
            if seed % 10 == 4 and scene.speakers:
                scene = _with_a_fan_beside(scene, random)
            if seed % 10 == 2:
                scene = _with_a_servo(scene, random)
            if seed % 40 == 6:
                scene = replace(scene, speakers=())
            echoes = () if ideal else _echoes(scene, random)
            sound = render(replace(scene, speakers=scene.speakers + echoes), clean=True)
        except InputError:  # someone stood outside the room
            continue
        samples = sound.samples if ideal else _degrade(sound.samples, scene.sample_rate, random)
        if seed % 9 == 5:
            samples = samples + _babble(scene, speech, random)
        if seed % 20 == 6:
            samples = samples + _interference(len(samples), scene.sample_rate, random)
        return scene, samples, speaking(scene, sound.clean[: len(scene.speakers)])


def speaking(scene: Scene, images: Sequence[Floats]) -> NDArray[np.bool_]:
    """[period, talker], from each talker's own sound."""
    shape = len(images), round(scene.duration / PERIOD), round(PERIOD * scene.sample_rate)
    power = np.reshape([each[:, 0] for each in images], shape).var(axis=2).T
    return power > PAUSE * power.sum(axis=0) / np.count_nonzero(power, axis=0)


def draw_ordinary(seed: int, speech: list[Path]) -> Drawn:
    """A scene as `srpnmf simulate` makes them, which is what probabilities should be true of."""
    random = np.random.default_rng(seed)
    scene = random_scene(_array(random), seed, speech, talkers=seed % 4 + 1)
    scene = replace(scene, noise_corner=_between(random, 500, 3000))
    return scene, render(scene).samples, np.ones((round(scene.duration / PERIOD), 4), bool)


def _between(random: Random, low: float, high: float) -> float:
    return float(np.exp(random.uniform(np.log(low), np.log(high))))


def _array(random: Random) -> MicArray:
    kinds = {
        "ring": 0.46,
        "scatter": 0.1,
        "pair": 0.15,
        "line": 0.15,
        "upright": 0.07,
        "solid": 0.07,
    }
    kind = random.choice(list(kinds), p=list(kinds.values()))
    if kind == "pair":
        return MicArray([[0, 0, 0], [_between(random, 0.05, 1.2), 0, 0]])
    if kind == "line":
        places = np.linspace(0, _between(random, 0.06, 0.45), random.integers(3, 7))
        return MicArray(np.outer(places, [1, 0, 0]))
    radius = _between(random, 0.025, 0.16)
    if kind == "ring":
        mics = random.choice([3, 3, 4, 4, 4, 6, 6, 8])
        ring = radius * unit_vectors(np.arange(mics) * 2 * np.pi / mics + random.uniform(0, 7))
        return MicArray(
            np.vstack([ring, [0, 0, 0]]) if mics > 4 and random.random() < 0.3 else ring
        )
    extent = {"scatter": [1, 1, 0], "upright": [0, 1, 1], "solid": [1, 1, 1]}[kind]
    mics = random.choice([4, 5, 6, 8, 12, 16])
    tries = random.uniform(-radius, radius, (20, mics, 3)) * extent
    return MicArray(max(tries, key=lambda positions: pdist(positions).min()))


def _scene(random: Random, speech: list[Path]) -> Scene:
    array = _array(random)
    talkers = random.choice(6, p=[0.1, 0.23, 0.24, 0.23, 0.16, 0.04])
    scene = random_scene(
        array,
        int(random.integers(1 << 30)),
        speech,
        talkers=talkers,
        walkers=min(talkers, random.choice(3, p=[0.78, 0.17, 0.05])),
        machines=random.choice(3, p=[0.72, 0.2, 0.08] if talkers else [0.15, 0.5, 0.35]),
        turns=random.random() < 0.3,
        duration=7.0 if random.random() < 0.65 else 16.0,
    )
    nearness = 1 if random.random() < 0.6 else random.uniform(0.3, 1)
    raised = (
        random.uniform(1, 1.8) if array.shape is not Shape.LINE and random.random() < 0.3 else 1
    )
    speakers = tuple(
        replace(
            each,
            distance=max(each.distance * nearness, 0.4, 1.2 * array.aperture),
            elevation_deg=each.elevation_deg * raised,
            level_db=each.level_db * random.uniform(0.7, 1.8),
        )
        for each in scene.speakers
    )
    if talkers > 1 and random.random() < 0.06:
        beside = speakers[0].azimuth_deg + random.uniform(12, 20)
        speakers = (*speakers[:-1], replace(speakers[-1], azimuth_deg=beside, azimuth_rate_deg=0))
    place = np.array(scene.place)
    if random.random() < 0.15:
        place[random.integers(2)] = random.uniform(0.15, 1.2)
    return replace(
        scene,
        speakers=speakers,
        machines=tuple(_restless(each, scene, random) for each in scene.machines),
        place=tuple(place),
        t60=random.uniform(0.2, 0.75) if random.random() < 0.75 else random.uniform(0.05, 0.2),
        snr_db=random.uniform(4, 28) if random.random() < 0.8 else random.uniform(28, 55),
        noise_corner=_between(random, 300, 6000),
        gain_error_db=random.uniform(0, 3),
        position_error=random.uniform(0, 0.002),
        temperature=random.uniform(5, 35),
    )


def _after_a_silence(scene: Scene, seconds: float) -> Scene:
    """People who all start at once are not each other's echoes."""
    late = (replace(each, start=each.start or seconds) for each in scene.speakers)
    return replace(scene, speakers=tuple(late))


def _with_a_fan_beside(scene: Scene, random: Random) -> Scene:
    talker = scene.speakers[0]
    azimuth = talker.azimuth_deg + random.uniform(-25, 25)
    fan = Machine("fan", azimuth, level_db=talker.level_db + random.uniform(-6, 2))
    return replace(scene, machines=(fan,))


def _with_a_servo(scene: Scene, random: Random) -> Scene:
    """A motor's pure whine, gliding from speed to speed, is the nearest thing to a voice."""
    times = np.cumsum(random.uniform(0.3, 2.5, 16))
    speeds = np.repeat(random.uniform(0.4, 1.6, 8) * (random.random(8) < 0.7), 2)
    servo = Machine(
        "motor",
        random.uniform(-180, 180),
        random.uniform(-10, 30),
        distance=random.uniform(0.3, 1),
        level_db=random.uniform(-10, 4),
        pitch=_between(random, 70, 600),
        speeds=tuple(zip(times, speeds, strict=True)),
        air_db=random.uniform(-35, 0),
    )
    return replace(scene, speakers=scene.speakers[: random.integers(2)], machines=(servo,))


def _echoes(scene: Scene, random: Random) -> tuple[Speaker, ...]:
    """A real voice is beamed forward, so one wall can answer far louder than the others."""
    return tuple(
        replace(
            each,
            azimuth_deg=each.azimuth_deg + random.choice([180, random.uniform(30, 330)]),
            elevation_deg=each.elevation_deg / 2,
            distance=min(each.distance, 1.6),
            start=each.start + _between(random, 0.006, 0.025),
            level_db=each.level_db - random.uniform(6, 16),
        )
        for each in scene.speakers
        if not each.azimuth_rate_deg and random.random() < 0.15
    )


def _restless(machine: Machine, scene: Scene, random: Random) -> Machine:
    """Half the machines knock or change speed often, and may be loud where nobody talks."""
    if random.random() < 0.5:
        return machine
    if random.random() < 0.2:
        knocks = np.arange(random.uniform(0.5, 3), scene.duration, random.uniform(2, 5))
        shape = (0, 0), (0.001, 1), (random.uniform(0.01, 0.1), 0)
        speeds = tuple((time + delay, speed) for time in knocks for delay, speed in shape)
        return replace(machine, kind="fan", speeds=speeds, level_db=machine.level_db - 6)
    times = np.arange(random.uniform(0.5, 3), scene.duration, random.uniform(2, 5))
    levels = random.uniform(0.5, 1.3, len(times) + 1) * (random.random(len(times) + 1) < 0.7)
    knots = [
        knot
        for time, before, after in zip(times, levels, levels[1:], strict=False)
        for knot in ((time, before), (time + _between(random, 0.003, 2), after))
    ]
    louder = 0 if scene.speakers else random.uniform(0, 12)
    return replace(machine, speeds=tuple(knots), level_db=machine.level_db + louder)


def _babble(scene: Scene, speech: list[Path], random: Random) -> Floats:
    """A crowd's murmur rises and falls as speech does, but comes from everywhere."""
    frames, rate = round(scene.duration * scene.sample_rate), scene.sample_rate
    voices = [read_voice(each, rate, 30) for each in random.choice(speech, random.integers(3, 12))]
    crowd = sum(np.resize(np.roll(v, random.integers(len(v))), frames) / v.std() for v in voices)
    diffuse = Room(scene, random).diffuse(frames).T
    spectra = stft(diffuse, nperseg=512)[2] * np.abs(stft(crowd, nperseg=512)[2])
    babble = istft(spectra)[1].T[:frames]
    return babble * float(TALKER_RMS * _between(random, 0.2, 1.2) / babble.std())


def _interference(frames: int, rate: int, random: Random) -> Floats:
    """Noise that is the same on every channel, as from a power supply. It may start midway."""
    tilt = (fft.rfftfreq(frames, 1 / rate) + 50) ** -random.uniform(0, 0.8)
    noise = fft.irfft(fft.rfft(random.standard_normal(frames)) * tilt, frames)
    noise *= _between(random, 0.003, 0.06) / noise.std()
    noise[: max(0, random.integers(-frames, frames // 2))] = 0
    return noise[:, None].astype(np.float32)


def _degrade(samples: Floats, rate: int, random: Random) -> Floats:
    """Colour the sound, mismatch the microphones as a housing does, and sometimes spoil more."""
    frequencies = fft.rfftfreq(len(samples), 1 / rate)
    knots = np.linspace(0, rate / 2, 12)

    def ripple(size: float) -> Floats:
        return np.interp(frequencies, knots, random.normal(0, size, len(knots))).astype(np.float32)

    mismatch = _between(random, 0.02, 0.3) * np.sqrt(frequencies / 4000, dtype=np.float32)
    spectrum = fft.rfft(samples.T) * np.exp(ripple(0.4))
    for channel in spectrum:
        channel *= np.exp(mismatch * (ripple(1) + 1j * ripple(1)))
    if random.random() < 0.12:
        spectrum[:, frequencies > random.uniform(3000, 6000)] = 0
    samples = fft.irfft(spectrum, len(samples)).T
    if random.random() < 0.06:
        limit = samples.std() * random.uniform(0.3, 2)
        samples = samples.clip(-limit, limit)
    hiss = samples.std() * _between(random, 1e-4, 2e-2)
    return samples + hiss * random.standard_normal(samples.shape, dtype=np.float32)
