"""The robot's heading at any recent instant, from odometry or an IMU."""

from __future__ import annotations

import math
from bisect import bisect_left
from typing import Any

from srpnmf_ros.io.stream import NS

STALE = 0.5  # s without a reading, after which the heading is unknown
MEMORY = 15.0  # s; longer than audio is ever held back


def stamp_of(message: Any, received_ns: int) -> int:
    """A message's stamp in ns, or the time of its arrival if it has none or leaves it at zero."""
    if not hasattr(message, "header"):
        return received_ns
    return int(message.header.stamp.sec * NS + message.header.stamp.nanosec) or received_ns


def yaw_of(q: Any) -> float:
    """A quaternion's turn about z in radians, or NaN if it has none."""
    sine, cosine = 2 * (q.w * q.z + q.x * q.y), q.w * q.w + q.x * q.x - q.y * q.y - q.z * q.z
    is_usable = (sine or cosine) and math.isfinite(sine + cosine)
    return math.atan2(sine, cosine) if is_usable else math.nan


class Heading:
    """Collects `nav_msgs/Odometry` or `sensor_msgs/Imu`, and interpolates between them."""

    def __init__(self) -> None:
        self._stamps: list[int] = []
        self._yaws: list[float] = []  # unwrapped

    def add(self, message: Any, received_ns: int = 0) -> None:
        """Take a reading. One that is out of order or not finite is left out."""
        stamp = stamp_of(message, received_ns)
        if self._stamps and stamp <= self._stamps[-1]:
            if stamp > self._stamps[-1] - STALE * NS:
                return
            self._stamps, self._yaws = [], []  # the clock was set back
        last_stamp, last_yaw = (self._stamps[-1], self._yaws[-1]) if self._stamps else (stamp, 0.0)

        is_imu = hasattr(message, "angular_velocity")
        q = message.orientation if is_imu else message.pose.pose.orientation
        # A bare gyroscope says so in its covariance, or leaves the orientation as it was made.
        if is_imu and (message.orientation_covariance[0] == -1 or q.x == q.y == q.z == 0):
            turn = message.angular_velocity.z * min((stamp - last_stamp) / NS, STALE)
        else:
            turn = math.remainder(yaw_of(q) - last_yaw, math.tau)
        if not math.isfinite(turn):
            return
        self._stamps.append(stamp)
        self._yaws.append(last_yaw + turn)
        if stamp - self._stamps[0] > 2 * MEMORY * NS:
            old = bisect_left(self._stamps, stamp - MEMORY * NS)
            del self._stamps[:old], self._yaws[:old]

    def at(self, stamp_ns: int) -> float | None:
        """The yaw in radians, or None if no reading is near enough."""
        if not self._stamps:
            return None
        after = bisect_left(self._stamps, stamp_ns)
        nearby = self._stamps[max(after - 1, 0) : after + 1]
        if min(abs(stamp - stamp_ns) for stamp in nearby) > STALE * NS:
            return None
        yaw = self._between(stamp_ns)
        if after == len(self._stamps):  # ahead of the readings: the turn goes on as it went
            yaw += yaw - self._between(2 * self._stamps[-1] - stamp_ns)
        return math.remainder(yaw, math.tau)

    def _between(self, stamp_ns: int) -> float:
        after = bisect_left(self._stamps, stamp_ns)
        if after in (0, len(self._stamps)):
            return self._yaws[-1 if after else 0]
        start, end = self._stamps[after - 1 : after + 1]
        first, second = self._yaws[after - 1 : after + 1]
        return first + (second - first) * (stamp_ns - start) / (end - start)
