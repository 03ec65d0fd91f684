"""A simulated room with an array and its sources, and how to draw one at random."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from srpnmf_ros.acoustics.geometry import MicArray, wrap
from srpnmf_ros.acoustics.pose import Pose, Vector
from srpnmf_ros.errors import InputError
from srpnmf_ros.evaluation import placement
from srpnmf_ros.evaluation.excerpt import Samples, excerpt
from srpnmf_ros.evaluation.sources import Loudspeaker, Machine, Sound, Speaker
from srpnmf_ros.evaluation.truth import Talker

VOICES = sorted((Path(__file__).parent / "voices").glob("*.ogg"))


@dataclass(frozen=True)
class Scene:
    """A shoebox room with an array in it.

    The fixed frame has the room's axes, and its origin where the array's centre starts.
    """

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
    loudspeaker: Loudspeaker | None = None
    # The robot's moves, joined by ramps. A positive tilt looks down.
    route: tuple[tuple[float, float, float, float], ...] = ()  # (time, x, y, yaw in degrees)
    head: tuple[tuple[float, float, float], ...] = ()  # (time, pan, tilt) in degrees
    raw: str | None = None  # format, rate and channels of its recordings, if they have no header

    @property
    def centre(self) -> NDArray[np.float64]:
        """The point of the array's frame that stands at `place`."""
        return np.zeros(3) if self.array.body else self.array.positions.mean(axis=0)

    @property
    def still(self) -> bool:
        return not (self.yaw_rate_deg or self.route or self.head)

    @property
    def in_fixed_frame(self) -> bool:
        """Whether its truth is, because directions from the array don't change at steady rates."""
        walking = any(any(each.velocity) for each in self.speakers + self.sounds)
        return bool(self.route or self.head or walking)

    def yaw_at(self, time: float) -> float:
        """The robot's heading in radians, as `Localizer.push` takes it."""
        return math.radians(self.yaw_rate_deg * time + _ramps(self.route, time, 3)[2])

    def base_at(self, time: float) -> Pose:
        """The robot in the fixed frame."""
        x, y, _ = _ramps(self.route, time, 3)
        return Pose.from_angles(self.yaw_at(time), position=(x, y, 0.0))

    def head_at(self, time: float) -> Pose:
        """The array's centre and axes on the robot."""
        pan, tilt = map(math.radians, _ramps(self.head, time, 2))
        return Pose.from_angles(pan, tilt, position=(0.0, 0.0, 0.0))

    def pose_at(self, time: float) -> Pose:
        """The array's centre and axes in the fixed frame, as `Localizer.push` takes them."""
        return self.base_at(time) @ self.head_at(time)

    def dry(self, source: Speaker | Sound) -> Samples:
        """What it plays from its start, before the room has changed it."""
        rate = self.sample_rate
        first, last = (round(min(t, self.duration) * rate) for t in (source.start, source.end))
        if last <= first:
            raise InputError("Each talker or sound must start before its end, and the scene's.")
        audio = source.speech if isinstance(source, Speaker) else source.audio
        raw = None if isinstance(audio, Path) and audio in VOICES else self.raw
        return excerpt(audio, rate, source.offset, last - first, loop=source.loop, raw=raw)

    def end_of(self, source: Speaker | Sound) -> float:
        """When it really stops."""
        return (
            source.end if source.loop else source.start + len(self.dry(source)) / self.sample_rate
        )

    @property
    def talkers(self) -> tuple[Talker, ...]:
        """The truth of the speakers."""
        return tuple(replace(self._truth(each), person=each.person) for each in self.speakers)

    @property
    def other_sounds(self) -> tuple[Talker, ...]:
        """The truth of the sounds."""
        return tuple(map(self._truth, self.sounds))

    def _truth(self, source: Speaker | Sound) -> Talker:
        turn = Talker(start=source.start, end=self.end_of(source))
        rate = source.azimuth_rate_deg
        if not self.in_fixed_frame:
            azimuth = wrap(math.radians(source.azimuth_deg) - self.yaw_at(source.start))
            turn = replace(
                turn, azimuth_deg=math.degrees(azimuth), elevation_deg=source.elevation_deg
            )
            return replace(turn, azimuth_rate_deg=rate - self.yaw_rate_deg)
        if not rate:
            position = tuple(source.place_at(source.start).tolist())
            return replace(turn, position_m=position, velocity_m_s=source.velocity)
        if self.route or any(source.velocity):
            raise InputError("Where the robot drives, give a walker a `velocity` and no rate.")
        turn = replace(turn, bearing_deg=source.azimuth_deg, elevation_deg=source.elevation_deg)
        return replace(turn, azimuth_rate_deg=rate)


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
    azimuths = talkers if isinstance(talkers, Sequence) else placement.azimuths(array, talkers, rng)
    count = len(azimuths)
    if walkers > count:
        raise InputError(f"{walkers} walkers are more than the {count} talker(s).")
    speakers = []
    for n, azimuth in enumerate(azimuths):
        speaker = Speaker(
            speech[voices[n % len(speech)]],
            azimuth,
            placement.elevation(array, rng),
            level_db=rng.uniform(-3, 3),
            offset=rng.uniform(0, 10),
        )
        if n < walkers:
            speaker = replace(
                speaker, azimuth_rate_deg=placement.pace(array, azimuth, duration, rng)
            )
        elif turns:
            start = duration * (n - walkers + rng.uniform(0.1, 0.6)) / (count - walkers + 1)
            length = duration * rng.uniform(0.7, 1.4) / (count - walkers + 1)
            speaker = replace(speaker, start=round(start, 2), end=round(start + length, 2))
        path = azimuth + speaker.azimuth_rate_deg * np.linspace(0, duration, 360)
        reach = placement.reach(size, place, path, speaker.elevation_deg)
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


def _ramps(knots: Sequence[Sequence[float]], time: float, values: int) -> list[float]:
    """The values between knots of (time, *values); zeros if there are no knots."""
    if not knots:
        return [0.0] * values
    times, *columns = zip(*knots, strict=True)
    return [float(np.interp(time, times, column)) for column in columns]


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
    reach = placement.reach(room, place, np.arange(360.0), machine.elevation_deg)
    return replace(machine, distance=min(machine.distance, reach))
