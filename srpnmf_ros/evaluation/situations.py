"""Ways to turn a random scene, in which everybody talks at once, into one from a robot's life."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

import numpy as np
from numpy.random import Generator

from srpnmf_ros.acoustics.geometry import MicArray
from srpnmf_ros.evaluation import placement
from srpnmf_ros.evaluation.scene import Scene
from srpnmf_ros.evaluation.sources import Loudspeaker, Sound, Speaker

LONGEST_WORD = 1.5  # s; a shorter recording is played whole, and a word is cut from a longer one
SHORTEST_TURN = 0.4  # s
SHORT_TURNS = 0.25  # of a conversation's turns are a word or two
TURNING_SPACE = 0.7  # m from a wall at which the robot reverses
PASSING = 1.3, 2.3  # m between the robot's way and a talker
HEAD_SPEED = 60.0  # deg/s

Placed = TypeVar("Placed", Speaker, Sound)


def with_sounds(scene: Scene, rng: Generator, files: Sequence[Path], count: int) -> Scene:
    """Each is played once, about as loud as a talker, from a direction in which there is none."""
    taken, sounds = [each.azimuth_deg for each in scene.speakers], []
    for number, choice in enumerate(np.resize(rng.permutation(len(files)), count).tolist()):
        azimuth = placement.free_azimuth(scene.array, taken, rng)
        elevation = placement.elevation(scene.array, rng)
        reach = placement.reach(scene.room, scene.place, azimuth, elevation)
        start = round(scene.duration * (number + rng.uniform(0, 0.4)) / count, 2)
        sound = Sound(files[choice], azimuth, elevation, min(rng.uniform(1.0, 2.5), reach), start)
        end = scene.duration * (number + 1) / count
        sounds.append(replace(sound, end=end, level_db=rng.uniform(-6, 3), loop=False))
        taken.append(azimuth)
    return replace(scene, sounds=tuple(sounds))


def with_loudspeaker(
    scene: Scene, rng: Generator, speech: Sequence[Path], level_db: float
) -> Scene:
    """The robot talks throughout, in a voice that no talker has if there is one.

    An array with no playback channel gets one, after its others.
    """
    array = scene.array
    if not array.playback_channels:
        channels = array.channels or range(len(array))
        playback = [array.stream_channels or max(channels) + 1]
        array = MicArray(array.positions, channels, array.facing, None, playback, array.body)
    unused = [file for file in speech if all(file != each.speech for each in scene.speakers)]
    loudspeaker = Loudspeaker(
        rng.choice(np.array(unused or speech)),
        rng.uniform(-180, 180),
        distance=max(0.2, scene.array.aperture),
        level_db=level_db,
        offset=rng.uniform(0, 10),
        delay=rng.uniform(0.002, 0.04),
    )
    return replace(scene, array=array, loudspeaker=loudspeaker)


def conversation(scene: Scene, rng: Generator) -> Scene:
    """The talkers answer each other, with a pause or a little overlap."""
    people, turns, time, last = _people(scene), [], rng.uniform(0.3, 0.6), None
    while people and time < scene.duration - SHORTEST_TURN:
        last = rng.choice([n for n in range(len(people)) if n != last] or [0])
        length = rng.uniform(0.5, 1) if rng.random() < SHORT_TURNS else rng.uniform(1.5, 5)
        turns.append(_turn(people[last], time, min(length, scene.duration - time), rng))
        time += length + (rng.uniform(-0.2, 1.2) if len(people) > 1 else rng.uniform(1, 5))
    return replace(scene, speakers=tuple(turns))


def words(scene: Scene, rng: Generator) -> Scene:
    """One of the talkers says a word every few seconds."""
    people, turns, time = _people(scene), [], rng.uniform(0.3, 0.6)
    while people and time < scene.duration - SHORTEST_TURN:
        person = people[rng.integers(len(people))]
        whole = replace(person, start=round(time, 2), offset=0.0, loop=False)
        is_word = scene.end_of(whole) <= time + LONGEST_WORD
        length = min(rng.uniform(SHORTEST_TURN, 0.7), scene.duration - time)
        turns.append(whole if is_word else _turn(person, time, length, rng))
        time += rng.uniform(3, 4.5)
    return replace(scene, speakers=tuple(turns))


def driving(scene: Scene, rng: Generator, speed: float) -> Scene:
    """The robot drives up and down the room with its machines, and everybody else lines its way."""
    length = scene.room[0] - 2 * TURNING_SPACE
    legs = range(math.ceil(scene.duration * speed / length) + 1)
    route = tuple((leg * length / speed, length * (leg % 2), 0.0, 0.0) for leg in legs)
    passed = min(length, speed * scene.duration)
    count = len(scene.speakers + scene.sounds)
    slots = iter(rng.permutation(count))
    facing_side = np.sign(round(scene.array.facing[1])) if scene.array.ambiguous else 0

    def by_the_way(source: Placed) -> Placed:
        slot = next(slots)
        side = facing_side or (-1) ** slot
        wall = scene.room[1] - scene.place[1] if side > 0 else scene.place[1]
        x = passed * (slot + rng.uniform(0.3, 0.7)) / count
        y = side * min(rng.uniform(*PASSING), wall - placement.WALL_CLEARANCE)
        z = source.place_at(source.start)[2]
        pace = (rng.uniform(0, length) - x) / scene.duration if source.azimuth_rate_deg else 0.0
        return replace(
            source,
            azimuth_deg=math.degrees(math.atan2(y, x)),
            elevation_deg=math.degrees(math.atan2(z, math.hypot(x, y))),
            distance=math.hypot(x, y, z),
            azimuth_rate_deg=0.0,
            velocity=(pace, 0.0),
        )

    return replace(
        scene,
        speakers=tuple(by_the_way(each) for each in scene.speakers),
        sounds=tuple(by_the_way(each) for each in scene.sounds),
        machines=tuple(replace(each, distance=0.3, onboard=True) for each in scene.machines),
        place=(TURNING_SPACE, *scene.place[1:]),
        route=route,
    )


def looking_about(scene: Scene, rng: Generator, pan_deg: float, tilt_deg: float) -> Scene:
    """The head rests, turns to the other side by up to these angles, and rests again."""
    head, time, side = [(0.0, 0.0, 0.0)], 0.0, rng.choice([-1, 1])
    while time < scene.duration:
        _, pan, tilt = head[-1]
        time += rng.uniform(1, 3)
        head.append((time, pan, tilt))
        side = -side
        to_pan, to_tilt = side * pan_deg * rng.uniform(0.5, 1), tilt_deg * rng.uniform(-1, 1)
        time += math.hypot(to_pan - pan, to_tilt - tilt) / HEAD_SPEED
        head.append((time, to_pan, to_tilt))
    return replace(scene, head=tuple(head))


def _people(scene: Scene) -> list[Speaker]:
    return [replace(each, person=chr(ord("a") + n)) for n, each in enumerate(scene.speakers)]


def _turn(person: Speaker, start: float, length: float, rng: Generator) -> Speaker:
    end = round(start + length, 2)
    return replace(person, start=round(start, 2), end=end, offset=rng.uniform(0, 30))
