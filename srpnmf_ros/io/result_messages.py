"""Estimates as messages, in rclpy's classes or rosbags', so that a node and a bag agree."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from srpnmf_ros.acoustics.pose import ORIGIN, Vector
from srpnmf_ros.engine.estimate import Estimate, Source
from srpnmf_ros.io.stream import NS

LAST_SECOND = 2**31 - 1  # that a stamp can hold
HEIGHT_VARIANCE = 1.0  # m²; a talker's height is not estimated, but taken to be the array's


class ResultMessages:
    """Builds messages of `classes`, which are given by bare name, such as "Doa" or "Header".

    `numbers(values, dtype)` makes a field that is an array of floats.
    """

    def __init__(
        self,
        classes: Mapping[str, Any],
        numbers: Callable[[Sequence[float], str], Any] = lambda values, _: values,
    ) -> None:
        self._classes, self._numbers = classes, numbers

    def header(self, stamp_ns: int, frame_id: str) -> Any:
        sec, nanosec = divmod(max(stamp_ns, 0), NS)
        stamp = self._classes["Time"](sec=min(sec, LAST_SECOND), nanosec=nanosec)
        return self._classes["Header"](stamp=stamp, frame_id=frame_id)

    def directions(self, sources: Iterable[Source], header: Any) -> Any:
        """For `doa` and `other_sounds`."""
        return self._classes["DoaArray"](header=header, sources=list(map(self._doa, sources)))

    def count(self, estimate: Estimate, header: Any) -> Any:
        """For `source_count`."""
        probabilities = self._numbers(estimate.count_probabilities, "float32")
        return self._classes["SourceCount"](
            header=header, count=estimate.count, probabilities=probabilities
        )

    def talkers(self, estimate: Estimate, header: Any) -> Any:
        """For `talkers`, with a header in the fixed frame."""
        origin = (estimate.pose and estimate.pose.position) or ORIGIN
        talkers = [self._talker(each, origin, each.ray) for each in estimate.sources if each.ray]
        return self._classes["TalkerArray"](header=header, talkers=talkers)

    def xyz(self, name: str, vector: Vector) -> Any:
        """A "Point" or a "Vector3"."""
        x, y, z = vector
        return self._classes[name](x=x, y=y, z=z)

    def _doa(self, source: Source) -> Any:
        return self._classes["Doa"](
            id=source.id,
            direction=self.xyz("Vector3", source.direction),
            azimuth=source.azimuth,
            elevation=source.elevation,
            azimuth_stddev=source.azimuth_stddev,
            probability=source.probability,
            active=source.active,
            ambiguous=source.ambiguous,
        )

    def _talker(self, source: Source, origin: Vector, ray: Vector) -> Any:
        position, covariance = (math.nan, math.nan, math.nan), [math.nan] * 9
        if source.position and source.position_covariance:
            along_x, along_y = source.position_covariance
            position = *source.position, origin[2]
            covariance = [*along_x, 0.0, *along_y, 0.0, 0.0, 0.0, HEIGHT_VARIANCE]
        return self._classes["Talker"](
            id=source.id,
            active=source.active,
            probability=source.probability,
            origin=self.xyz("Point", origin),
            direction=self.xyz("Vector3", ray),
            bearing_stddev=source.azimuth_stddev,
            ambiguous=source.ambiguous,
            has_position=source.position is not None,
            position=self.xyz("Point", position),
            position_covariance=self._numbers(covariance, "float64"),
        )
