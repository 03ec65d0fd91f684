"""What the engine reports. Angles are radians in the array's frame (REP-103)."""

import math
from dataclasses import dataclass

from srpnmf_ros.acoustics.pose import Pose, Vector

Covariance = tuple[tuple[float, float], tuple[float, float]]


@dataclass(frozen=True)
class Source:
    """A talker, or another sound, heard within the window."""

    id: int  # from 1; a talker who speaks again from the same place keeps theirs
    direction: Vector  # unit vector
    azimuth: float  # counter-clockwise from +x, in (-pi, pi]
    elevation: float  # up from the xy plane; NaN where the array can't observe it
    azimuth_stddev: float
    probability: float  # that this is a real talker; for a sound, that it is a real sound
    active: bool  # speaking now
    ambiguous: bool  # the array can't tell the azimuth from its mirror image
    # In the fixed frame, where the array's pose is known:
    ray: Vector | None = None  # unit vector from the array
    position: tuple[float, float] | None = None  # x and y in m, once motion has shown the range
    position_covariance: Covariance | None = None  # m²

    @property
    def position_stddev(self) -> float | None:
        """The root of the mean squared distance from `position` to the truth, in metres."""
        if self.position_covariance is None:
            return None
        (xx, _), (_, yy) = self.position_covariance
        return math.sqrt(xx + yy)


@dataclass(frozen=True)
class Estimate:
    """Who was talking, at the end of one period."""

    time: float  # seconds from the first sample
    sample: int  # the same instant as an index into the stream, as `first_sample` counts
    count_probabilities: tuple[float, ...]  # indexed by count
    sources: tuple[Source, ...]  # most probable first
    sounds: tuple[Source, ...] = ()  # directional, but not speech; never counted
    pose: Pose | None = None  # at this instant, if known; rays start at its position

    @property
    def count(self) -> int:
        """The number of sources, which is the most probable count."""
        return len(self.sources)
