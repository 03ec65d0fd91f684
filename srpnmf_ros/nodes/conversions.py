"""Estimates as ROS messages."""

from __future__ import annotations

from colorsys import hsv_to_rgb

from builtin_interfaces.msg import Duration, Time
from geometry_msgs.msg import Point, Vector3
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from srpnmf_ros.engine.estimate import Estimate, Source
from srpnmf_ros.io.stream import NS
from srpnmf_ros.msg import Doa, DoaArray, SourceCount

HUE_STEP = 0.618  # the golden ratio keeps the colours of consecutive ids far apart
LAST_SECOND = 2**31 - 1  # that a stamp can hold


def header_at(stamp_ns: int, frame_id: str) -> Header:
    """A header with a stamp in ns."""
    sec, nanosec = divmod(stamp_ns, NS)
    return Header(stamp=Time(sec=min(sec, LAST_SECOND), nanosec=nanosec), frame_id=frame_id)


def doa_message(estimate: Estimate, header: Header) -> DoaArray:
    """The sources."""
    return DoaArray(header=header, sources=[_doa(source) for source in estimate.sources])


def count_message(estimate: Estimate, header: Header) -> SourceCount:
    """The count and its posterior."""
    return SourceCount(
        header=header, count=estimate.count, probabilities=estimate.count_probabilities
    )


def marker_message(estimate: Estimate, header: Header, lifetime: float) -> MarkerArray:
    """An arrow of 1 m for each source, coloured by id and faint in a pause."""
    sec, nanosec = divmod(round(lifetime * NS), NS)
    markers = []
    for source in estimate.sources:
        x, y, z = source.direction
        red, green, blue = hsv_to_rgb(source.id * HUE_STEP % 1, 0.8, 1.0)
        markers.append(
            Marker(
                header=header,
                ns="talkers",
                id=source.id,
                type=Marker.ARROW,
                points=[Point(), Point(x=x, y=y, z=z)],
                scale=Vector3(x=0.03, y=0.08, z=0.12),
                color=ColorRGBA(r=red, g=green, b=blue, a=1.0 if source.active else 0.35),
                lifetime=Duration(sec=sec, nanosec=nanosec),
            )
        )
    return MarkerArray(markers=markers)


def _doa(source: Source) -> Doa:
    x, y, z = source.direction
    return Doa(
        id=source.id,
        direction=Vector3(x=x, y=y, z=z),
        azimuth=source.azimuth,
        elevation=source.elevation,
        azimuth_stddev=source.azimuth_stddev,
        probability=source.probability,
        active=source.active,
        ambiguous=source.ambiguous,
    )
