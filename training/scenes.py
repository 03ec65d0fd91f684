"""Simulated scenes that are more varied than any one robot's, with their truth."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import fft
from scipy.signal import istft, stft

from srpnmf_ros.acoustics.geometry import MicArray, Shape
from srpnmf_ros.acoustics.spectra import Floats
from srpnmf_ros.errors import InputError
from srpnmf_ros.evaluation import placement
from srpnmf_ros.evaluation.excerpt import excerpt
from srpnmf_ros.evaluation.render import TALKER_RMS, render
from srpnmf_ros.evaluation.room import Room
from srpnmf_ros.evaluation.scene import Scene, Sound, Speaker
from training.arrays import FEW_MICROPHONES, KINDS, as_described, degraded, random_array
from training.clips import Clips, Use
from training.random_draws import Random, between, pick
from training.scene_casts import LONG_VOICES, Casting, Source
from training.speech_tracks import PERIOD
from training.synthesis import RATE

PAUSE = 0.02  # of a source's mean power


class Actor(NamedTuple):
    """The truth about one talker's turn, or another source."""

    is_talker: bool
    start: float  # s
    end: float
    elevation: float  # rad
    bearings: NDArray[np.floating]  # [period], in turns at the period's end
    sounding: NDArray[np.bool_]  # [period]


class Take(NamedTuple):
    array: MicArray
    actors: list[Actor]
    ordinary: bool  # as `srpnmf simulate` makes them, which is what probabilities should be true of
    samples: NDArray[np.int16]


def take(clips: Clips, uses: dict[Use, float], seed: int) -> Take:
    """Any array, any cast and any room."""
    random = np.random.default_rng([4, seed])
    casting = Casting(clips, uses, random)
    cast = pick(random, {casting.meeting: 58, casting.household: 32, casting.conversation: 10})
    # Ideal is with no room and no faults, as in a first trial at a desk.
    setting = pick(random, {"ideal": 4, "ordinary": 26, "varied": 70})
    return _shot(lambda: cast(random_array(random, KINDS)), setting, casting, random)


def crowded_take(clips: Clips, uses: dict[Use, float], seed: int) -> Take:
    """Several talkers on few microphones, where a faint one is hardest to tell from an echo."""
    random = np.random.default_rng([5, seed])
    casting = Casting(clips, uses, random)
    return _shot(
        lambda: casting.crowd(random_array(random, FEW_MICROPHONES)), "as cast", casting, random
    )


def _shot(cast: Callable[[], Scene], setting: str, casting: Casting, random: Random) -> Take:
    while True:
        try:
            scene = cast()
            if setting == "ideal":
                scene = replace(scene, t60=0, snr_db=random.uniform(15, 70))
            elif setting == "varied":
                scene = _in_a_room(scene, random)
            echoes = _strong_echoes(scene, random) if setting == "varied" else ()
            heard = render(replace(scene, speakers=scene.speakers + echoes), clean=True)
            break
        except InputError:  # someone stood outside the room
            continue
    samples = heard.samples
    if setting == "varied" and random.random() < 0.09:
        samples = samples + _babble(scene, casting, random)
    if setting == "varied":
        samples = degraded(samples, RATE, random)
    if setting != "ordinary" and random.random() < 0.04:
        samples = samples + _interference(len(samples), random)
    actors = _actors(scene, [*heard.clean[: len(scene.speakers)], *heard.sounds])
    scale = np.iinfo(np.int16).max / np.abs(samples).max()
    array = as_described(scene.array, random) if setting == "varied" else scene.array
    return Take(array, actors, setting == "ordinary", (samples * scale).round().astype("i2"))


def _actors(scene: Scene, images: list[Floats]) -> list[Actor]:
    times = PERIOD * np.arange(1, round(scene.duration / PERIOD) + 1, dtype=np.float32)
    actors = []
    sources: list[Speaker | Sound] = [*scene.speakers, *scene.sounds]
    for source, image in zip(sources, images, strict=True):
        end = min(scene.end_of(source), scene.duration)
        power = image[:, 0].reshape(len(times), -1).var(axis=1)
        sounding = power > PAUSE * power.sum() * PERIOD / max(end - source.start, PERIOD)
        bearings = (source.azimuth_deg + source.azimuth_rate_deg * (times - source.start)) / 360
        elevation, is_talker = np.radians(source.elevation_deg), isinstance(source, Speaker)
        sounding &= times < end + PERIOD  # its echoes don't count
        actors.append(Actor(is_talker, source.start, end, elevation, bearings, sounding))
    for machine in scene.machines:
        running = np.interp(times, *np.transpose(machine.speeds)) > 0.2
        bearings = np.full_like(times, machine.azimuth_deg / 360)
        elevation = np.radians(machine.elevation_deg)
        actors.append(Actor(False, 0, scene.duration, elevation, bearings, running))
    return actors


def _in_a_room(scene: Scene, random: Random) -> Scene:
    """A studio, a living room or a hall, with the array sometimes near a wall."""
    room, place = np.array(scene.room), np.array(scene.place)
    t60 = random.uniform(0.2, 0.75) if random.random() < 0.8 else random.uniform(0.05, 0.2)
    farness = 1 if random.random() < 0.65 else random.uniform(0.25, 1)
    if random.random() < 0.08:
        larger = np.array([2.5, 2.5, 1.5]) * random.uniform(0.7, 1.4)
        room, place = room * larger, place * [*larger[:2], 1]
        t60, farness = random.uniform(0.7, 1.6), random.uniform(1, 4)
    elif random.random() < 0.12:
        place[random.integers(2)] = random.uniform(0.15, 1.2)
    scene = replace(
        scene,
        room=tuple(room),
        place=tuple(place),
        t60=t60,
        snr_db=pick(random, {-2: 1, 8: 4, 18: 4, 28: 1, 40: 1}) + random.uniform(0, 10),
        noise_corner=between(random, 300, 6000),
        gain_error_db=random.uniform(0, 3),
        position_error=random.uniform(0, 0.002),
        temperature=random.uniform(5, 35),
    )
    raised = pick(random, {random.uniform(0, 0.2): 2.5, 1.0: 5, random.uniform(1, 1.8): 2.5})
    beamed, uneven = random.random() < 0.5, random.uniform(0.7, 2.2)
    facings = random.permutation([0, 0, 30, 60, 100, 150, 180]).tolist()

    def moved(source: Source, *, beamed: bool = False) -> Source:
        elevation = source.elevation_deg * raised
        if not scene.array.ambiguous and random.random() < 0.008:
            elevation = random.uniform(72, 90)
        path = source.azimuth_deg + source.azimuth_rate_deg * np.linspace(0, scene.duration)
        reach = placement.reach(room, place, path, elevation)
        distance = max(min(source.distance * farness, reach), 0.3, 1.2 * scene.array.aperture)
        # A person faces the same way in each of their turns.
        facing = facings[int(source.azimuth_deg) % len(facings)]
        beamed &= not source.azimuth_rate_deg
        return replace(
            source,
            elevation_deg=elevation,
            distance=distance,
            level_db=source.level_db * (uneven if isinstance(source, Speaker) else 1),
            facing_deg=facing if beamed else None,
        )

    if scene.array.shape is Shape.LINE and scene.array.body:  # ears hear to the sides too
        wider = random.uniform(1, 1.28)
        speakers = (replace(each, azimuth_deg=each.azimuth_deg * wider) for each in scene.speakers)
        if not any(each.azimuth_rate_deg for each in scene.speakers):
            scene = replace(scene, speakers=tuple(speakers))
    return replace(
        scene,
        speakers=tuple(moved(each, beamed=beamed) for each in scene.speakers),
        sounds=tuple(map(moved, scene.sounds)),
    )


def _strong_echoes(scene: Scene, random: Random) -> tuple[Speaker, ...]:
    """A window or a cupboard can answer far louder than a shoebox's walls."""
    if random.random() > 0.33:
        return ()
    echoes = []
    for _ in range(pick(random, {1: 3, 2: 1})):
        for each in scene.speakers[:4]:
            if each.azimuth_rate_deg or random.random() < 0.3:
                continue
            from_behind, from_anywhere = random.normal(180, 7), random.uniform(30, 330)
            turn = pick(random, {from_behind: 3, from_anywhere: 1})
            late = between(random, 0.004, 0.04)
            echoes.append(
                replace(
                    each,
                    azimuth_deg=each.azimuth_deg + turn,
                    elevation_deg=each.elevation_deg / 2,
                    distance=min(each.distance, 1.2),
                    start=each.start + late,
                    end=each.end + late,
                    level_db=each.level_db - random.uniform(4, 14),
                    facing_deg=None,
                )
            )
    return tuple(echoes)


def _babble(scene: Scene, casting: Casting, random: Random) -> Floats:
    """A crowd's murmur rises and falls as speech does, but comes from everywhere."""
    frames = round(scene.duration * RATE)
    voices = [
        excerpt(casting.clip(LONG_VOICES), RATE, 0, frames, loop=True)
        for _ in range(random.integers(3, 12))
    ]
    crowd = np.sum([voice / voice.std() for voice in voices], axis=0)
    diffuse = Room(scene, random).diffuse(frames).T
    spectra = stft(diffuse, nperseg=512)[2] * np.abs(stft(crowd, nperseg=512)[2])
    babble = istft(spectra)[1].T[:frames]
    return babble * float(TALKER_RMS * between(random, 0.2, 1.2) / babble.std())


def _interference(frames: int, random: Random) -> Floats:
    """Noise that is the same on every channel, as from a power supply. It may start midway."""
    tilt = (fft.rfftfreq(frames, 1 / RATE) + 50) ** -random.uniform(0, 0.8)
    noise = fft.irfft(fft.rfft(random.standard_normal(frames)) * tilt, frames)
    noise *= between(random, 0.003, 0.06) / noise.std()
    noise[: max(0, random.integers(-frames, frames // 2))] = 0
    return noise[:, None].astype(np.float32)
