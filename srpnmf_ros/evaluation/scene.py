"""What a simulated scene holds, and how to draw one at random.

Azimuths here are in the room's frame, which is the array's until the array turns. Distances are
metres from the array's centre. A level of 0 dB is that of an ordinary talker at the microphones.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from srpnmf_ros.acoustics.geometry import MicArray, Shape, unit_vectors, wrap
from srpnmf_ros.acoustics.pose import Pose
from srpnmf_ros.errors import InputError
from srpnmf_ros.evaluation.excerpt import Audio, Samples, excerpt
from srpnmf_ros.evaluation.truth import Talker

Vector = tuple[float, float, float]

VOICES = sorted((Path(__file__).parent / "voices").glob("*.ogg"))
WALL_CLEARANCE = 0.3  # m
SEPARATION = 20.0  # deg between talkers as they start
SIDE_CLEARANCE = 20.0  # deg from the ends of a line or the edge of an upright plane


@dataclass(frozen=True)
class Playing:
    """Where and when a recording is played, standing or walking round the array."""

    azimuth_deg: float  # at `start`
    elevation_deg: float = 0.0
    distance: float = 1.5
    start: float = 0.0
    end: float = math.inf
    azimuth_rate_deg: float = 0.0
    level_db: float = 0.0  # its mean while it plays
    offset: float = 0.0  # s into the recording
    loop: bool = True  # or it is played once, and may be over before `end`
    facing_deg: float | None = None  # 0 faces the array and 180 away; None is alike all round


@dataclass(frozen=True)
class _Speech:
    speech: Audio


@dataclass(frozen=True)
class _Noise:
    audio: Audio


@dataclass(frozen=True)
class Speaker(Playing, _Speech):
    """Someone who talks: `Speaker(speech, azimuth_deg, ...)`."""

    person: str | None = None  # ties the turns of one person together


@dataclass(frozen=True)
class Sound(Playing, _Noise):
    """Anything but speech, such as clatter or music: `Sound(audio, azimuth_deg, ...)`."""


@dataclass(frozen=True)
class Machine:
    """A fan (rushing air with a blade tone) or a motor (a whine of harmonics)."""

    kind: Literal["fan", "motor"]
    azimuth_deg: float
    elevation_deg: float = 0.0
    distance: float = 1.0
    level_db: float = 0.0
    pitch: float = 120.0  # Hz at speed 1
    speeds: tuple[tuple[float, float], ...] = ((0.0, 1.0),)  # (time, speed), joined by ramps
    air_db: float = 0.0  # more or less rushing noise than is usual for its kind
    onboard: bool = False  # it turns with the array


@dataclass(frozen=True)
class Scene:
    """A shoebox room with an array in it."""

    array: MicArray
    speakers: tuple[Speaker, ...] = ()
    machines: tuple[Machine, ...] = ()
    duration: float = 6.0
    sample_rate: int = 16000
    room: Vector = (6.0, 5.0, 3.0)
    place: Vector = (2.8, 2.4, 1.0)  # of the array's centre
    t60: float = 0.4  # s; 0 for no echoes
    snr_db: float = 25.0  # diffuse noise lies this far under an ordinary talker
    noise_corner: float = 500.0  # Hz above which it falls 6 dB an octave
    yaw_rate_deg: float = 0.0  # the array turns counter-clockwise, from a yaw of 0
    gain_error_db: float = 0.0  # each microphone's gain is off by up to this
    position_error: float = 0.0  # each microphone is this far from where the array says
    temperature: float = 20.0  # °C
    seed: int = 0
    sounds: tuple[Sound, ...] = ()

    @property
    def centre(self) -> NDArray[np.float64]:
        """The point of the array's frame that stands at `place`."""
        return np.zeros(3) if self.array.body else self.array.positions.mean(axis=0)

    @property
    def still(self) -> bool:
        return not self.yaw_rate_deg

    def pose_at(self, time: float) -> Pose:
        """The array's centre and axes, from where it starts."""
        cos, sin = math.cos(self.yaw_at(time)), math.sin(self.yaw_at(time))
        return Pose(np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]]), np.zeros(3))

    def dry(self, source: Speaker | Sound) -> Samples:
        """What it plays from its start, before the room has changed it."""
        rate = self.sample_rate
        first, last = (round(min(t, self.duration) * rate) for t in (source.start, source.end))
        if last <= first:
            raise InputError("Each talker or sound must start before its end, and the scene's.")
        audio = source.speech if isinstance(source, Speaker) else source.audio
        return excerpt(audio, rate, source.offset, last - first, loop=source.loop)

    def end_of(self, source: Speaker | Sound) -> float:
        """When it really stops."""
        return (
            source.end if source.loop else source.start + len(self.dry(source)) / self.sample_rate
        )

    def yaw_at(self, time: float) -> float:
        """The array's heading in radians, as `Localizer.push` takes it."""
        return math.radians(self.yaw_rate_deg * time)

    @property
    def talkers(self) -> tuple[Talker, ...]:
        """The truth, in the array's frame."""
        return tuple(
            Talker(
                math.degrees(wrap(math.radians(each.azimuth_deg) - self.yaw_at(each.start))),
                each.elevation_deg,
                each.start,
                self.end_of(each),
                each.azimuth_rate_deg - self.yaw_rate_deg,
            )
            for each in self.speakers
        )


def random_scene(
    array: MicArray,
    seed: int,
    speech: Sequence[Path] = VOICES,
    *,
    talkers: int | Sequence[float] | None = None,
    walkers: int = 0,
    machines: int = 0,
    turns: bool = False,
    duration: float = 6.0,
    room: Vector | None = None,
) -> Scene:
    """A scene that depends on its arguments alone. Change the rest with `dataclasses.replace`.

    There are 1 to 3 talkers unless `talkers` gives their number or their azimuths. The first
    `walkers` of them walk. With `turns`, those who stand come and go.
    """
    rng = np.random.default_rng(seed)
    size = rng.uniform([4.5, 4.0, 2.5], [8.0, 6.5, 3.3]) if room is None else np.array(room)
    place = size * rng.uniform([0.38, 0.38, 0.25], [0.62, 0.62, 0.42])
    if array.facing[2] < -0.5:
        place[2] = size[2] - place[2]
    t60, snr_db = rng.uniform(0.25, 0.65), rng.uniform(10, 25)

    if talkers is None:
        talkers = max(walkers, int(rng.integers(1, 4)))
    voices = rng.permutation(len(speech))
    azimuths = talkers if isinstance(talkers, Sequence) else _azimuths(array, talkers, rng)
    count = len(azimuths)
    if walkers > count:
        raise InputError(f"{walkers} walkers are more than the {count} talker(s).")
    speakers = []
    for n, azimuth in enumerate(azimuths):
        speaker = Speaker(
            speech[voices[n % len(speech)]],
            azimuth,
            _elevation(array, rng),
            level_db=rng.uniform(-3, 3),
            offset=rng.uniform(0, 10),
        )
        if n < walkers:
            speaker = replace(speaker, azimuth_rate_deg=_pace(array, azimuth, duration, rng))
        elif turns:
            start = duration * (n - walkers + rng.uniform(0.1, 0.6)) / (count - walkers + 1)
            length = duration * rng.uniform(0.7, 1.4) / (count - walkers + 1)
            speaker = replace(speaker, start=round(start, 2), end=round(start + length, 2))
        path = azimuth + speaker.azimuth_rate_deg * np.linspace(0, duration, 360)
        reach = _reach(size, place, path, speaker.elevation_deg)
        speakers.append(replace(speaker, distance=min(rng.uniform(1.0, 2.5), reach)))

    return Scene(
        array,
        tuple(speakers),
        tuple(_machine(duration, size, place, rng) for _ in range(machines)),
        duration,
        room=tuple(size),
        place=tuple(place),
        t60=t60,
        snr_db=snr_db,
        seed=seed,
    )


def _front(array: MicArray) -> tuple[float, float]:
    """The middle and the half-width of the azimuths that the array reports, in degrees."""
    if not array.ambiguous:
        return 0.0, 180.0
    return math.degrees(math.atan2(array.facing[1], array.facing[0])), 90.0 - SIDE_CLEARANCE


def _azimuths(array: MicArray, count: int, rng: np.random.Generator) -> list[float]:
    middle, half = _front(array)
    slack = 2 * half - SEPARATION * (count - array.ambiguous)
    if slack < 0:
        raise InputError(f"{count} talkers don't fit {SEPARATION:g}° apart. Ask for fewer.")
    spaced = np.sort(rng.uniform(0, slack, count)) + SEPARATION * np.arange(count)
    first = middle - half if array.ambiguous else rng.uniform(-180, 180)
    return [round(first + azimuth, 1) for azimuth in rng.permutation(spaced)]


def _elevation(array: MicArray, rng: np.random.Generator) -> float:
    if array.shape is Shape.LINE:
        return 0.0  # a line hears elevation as a change of azimuth
    if array.shape is Shape.PLANE and not array.ambiguous:
        return round(rng.uniform(0, 40) * np.sign(array.facing[2]), 1)
    return round(rng.uniform(-10, 30) * (-1 if array.facing[2] < -0.5 else 1), 1)


def _pace(array: MicArray, azimuth: float, duration: float, rng: np.random.Generator) -> float:
    """A walker's degrees a second, slow enough to stay on the side that the array faces."""
    pace = rng.uniform(10, 30)
    if not array.ambiguous:
        return round(pace * rng.choice([-1, 1]), 1)
    middle, half = _front(array)
    to_middle = math.degrees(wrap(math.radians(middle - azimuth)))
    return round(math.copysign(min(pace, (half + abs(to_middle)) / duration), to_middle), 4)


def _reach(
    room: NDArray[np.float64],
    place: NDArray[np.float64],
    azimuths: NDArray[np.float64],
    elevation: float,
) -> float:
    """The greatest distance that is clear of the walls in all these directions."""
    directions = unit_vectors(np.radians(azimuths), np.radians(elevation))
    space = np.where(directions > 0, room - place, place) - WALL_CLEARANCE
    return float(1 / (np.abs(directions) / space).max())


def _machine(
    duration: float, room: NDArray[np.float64], place: NDArray[np.float64], rng: np.random.Generator
) -> Machine:
    """One that runs steadily, switches on, or changes speed."""
    change = duration * rng.uniform(0.3, 0.7)
    before = rng.choice([1.0, 0.0, 0.6])
    machine = Machine(
        "fan" if rng.random() < 0.6 else "motor",
        rng.uniform(-180, 180),
        rng.uniform(-10, 30),
        distance=rng.uniform(0.3, 1.2),
        level_db=rng.uniform(-12, 0),
        pitch=rng.uniform(70, 350),
        speeds=((change, before), (change + rng.uniform(0.1, 1.5), 1.0)),
    )
    reach = _reach(room, place, np.arange(360.0), machine.elevation_deg)
    return replace(machine, distance=min(machine.distance, reach))
