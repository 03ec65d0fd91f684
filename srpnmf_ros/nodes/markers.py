"""An estimate as RViz markers."""

from __future__ import annotations

import math
from collections.abc import Iterator
from colorsys import hsv_to_rgb

import numpy as np
from geometry_msgs.msg import Vector3
from rclpy.duration import Duration
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from srpnmf_ros.acoustics.pose import ORIGIN, Vector
from srpnmf_ros.engine.estimate import Estimate, Source
from srpnmf_ros.nodes.conversions import point

HUE_STEP = 0.618  # the golden ratio keeps the colours of consecutive ids far apart
GREY = (0.6, 0.6, 0.6)
FAINT = 0.35  # opacity in a pause
RAY_LENGTH = 5.0  # m, while the range is unknown
SMALLEST_PLACE = 0.1  # m across, to be seen


def marker_message(
    estimate: Estimate, header: Header, fixed_frame: str, lifetime: float
) -> MarkerArray:
    """Arrows in the array's frame, and with a fixed one the talkers' rays and places."""
    markers = [_arrow(each, header, "talkers", _colour(each)) for each in estimate.sources]
    markers += [_arrow(each, header, "sounds", _colour(each, GREY)) for each in estimate.sounds]
    if fixed_frame and estimate.pose:
        fixed = Header(stamp=header.stamp, frame_id=fixed_frame)
        for source in estimate.sources:
            markers += _in_room(source, fixed, estimate.pose.position or ORIGIN)
    for marker in markers:
        marker.lifetime = Duration(seconds=lifetime).to_msg()
    return MarkerArray(markers=markers)


def _colour(source: Source, rgb: Vector | None = None) -> ColorRGBA:
    red, green, blue = rgb or hsv_to_rgb(source.id * HUE_STEP % 1, 0.8, 1.0)
    return ColorRGBA(r=red, g=green, b=blue, a=1.0 if source.active else FAINT)


def _arrow(source: Source, header: Header, group: str, colour: ColorRGBA) -> Marker:
    arrow = Marker(header=header, ns=group, id=source.id, type=Marker.ARROW, color=colour)
    arrow.points = [point(ORIGIN), point(source.direction)]
    arrow.scale = Vector3(x=0.03, y=0.08, z=0.12)  # the shaft's width, the head's, and its length
    return arrow


def _in_room(source: Source, header: Header, origin: Vector) -> Iterator[Marker]:
    """A line along the ray, and round a known place an ellipse of two deviations."""
    if source.ray is None:
        return
    common = {"header": header, "id": source.id, "color": _colour(source)}
    x, y, z = np.add(origin, np.multiply(RAY_LENGTH, source.ray)).tolist()
    if source.position and source.position_covariance:
        (x, y), z = source.position, origin[2]
        variances, axes = np.linalg.eigh(source.position_covariance)
        narrow, wide = (max(4 * math.sqrt(max(each, 0)), SMALLEST_PLACE) for each in variances)
        heading = math.atan2(axes[1, 0], axes[0, 0])  # of the narrow axis
        place = Marker(**common, ns="places", type=Marker.CYLINDER)
        place.scale = Vector3(x=narrow, y=wide, z=0.02)
        place.pose.position = point((x, y, z))
        turn = place.pose.orientation
        turn.z, turn.w = math.sin(heading / 2), math.cos(heading / 2)
        yield place
    ends = [point(origin), point((x, y, z))]
    yield Marker(**common, ns="rays", type=Marker.LINE_STRIP, points=ends, scale=Vector3(x=0.01))
