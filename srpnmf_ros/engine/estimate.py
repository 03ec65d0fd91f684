"""What the engine reports. Angles are radians in the array's frame (REP-103)."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Source:
    """A talker, or another sound, heard within the window."""

    id: int  # from 1, never reused
    direction: tuple[float, float, float]  # unit vector
    azimuth: float  # counter-clockwise from +x, in (-pi, pi]
    elevation: float  # up from the xy plane; NaN where the array can't observe it
    azimuth_stddev: float
    probability: float  # that this is a real talker
    active: bool  # speaking now
    ambiguous: bool  # the array can't tell the azimuth from its mirror image


@dataclass(frozen=True)
class Estimate:
    """Who was talking, at the end of one period."""

    time: float  # seconds from the first sample
    sample: int  # the same instant as an index into the stream, as `first_sample` counts
    count_probabilities: tuple[float, ...]  # indexed by count
    sources: tuple[Source, ...]  # most probable first
    sounds: tuple[Source, ...] = ()  # directional, but not speech; never counted

    @property
    def count(self) -> int:
        """The number of sources, which is the most probable count."""
        return len(self.sources)
