"""What makes sound in a simulated scene.

Places are given from where the array starts, in the room's frame, which is the array's until it
moves. A level of 0 dB is that of an ordinary talker at the microphones.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from srpnmf_ros.acoustics.geometry import unit_vectors
from srpnmf_ros.evaluation.excerpt import Audio


@dataclass(frozen=True)
class Playing:
    """Where and when a recording is played."""

    azimuth_deg: float  # at `start`
    elevation_deg: float = 0.0
    distance: float = 1.5  # m
    start: float = 0.0
    end: float = math.inf
    azimuth_rate_deg: float = 0.0  # it walks round the array
    level_db: float = 0.0  # its mean while it plays
    offset: float = 0.0  # s into the recording
    loop: bool = True  # or it is played once, and may be over before `end`
    facing_deg: float | None = None  # 0 faces the array and 180 away; None is alike all round
    velocity: tuple[float, float] = (0.0, 0.0)  # m/s along x and y: it walks in a straight line

    def place_at(self, time: ArrayLike) -> NDArray[np.float64]:
        """[..., xyz] in metres."""
        elapsed = np.subtract(time, self.start)
        azimuth = np.radians(self.azimuth_deg + self.azimuth_rate_deg * elapsed)
        walked = np.multiply.outer(elapsed, (*self.velocity, 0))
        return self.distance * unit_vectors(azimuth, np.radians(self.elevation_deg)) + walked


# These two are bases so that the recording comes first among the arguments.
@dataclass(frozen=True)
class _Speech:
    speech: Audio


@dataclass(frozen=True)
class _Audio:
    audio: Audio


@dataclass(frozen=True)
class Speaker(Playing, _Speech):
    """Someone who talks: `Speaker(speech, azimuth_deg, ...)`."""

    person: str | None = None  # ties the turns of one person together


@dataclass(frozen=True)
class Sound(Playing, _Audio):
    """Anything but speech, such as clatter or music: `Sound(audio, azimuth_deg, ...)`."""


@dataclass(frozen=True)
class Loudspeaker(Sound):
    """The robot's own. It moves with the array, whose playback channels carry what it is sent."""

    elevation_deg: float = -30.0
    distance: float = 0.2
    level_db: float = 15.0
    delay: float = 0.02  # s from the playback channel to the air
    distortion: float = 0.03  # the share of its amplitude that no filter of the playback explains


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
    onboard: bool = False  # it moves with the array
