"""The array's pose at any recent instant, from TF, odometry or an IMU."""

from __future__ import annotations

import math
from contextlib import suppress
from typing import Any

from srpnmf_ros.acoustics.pose import ORIGIN, Pose, Vector
from srpnmf_ros.io.stream import NS
from srpnmf_ros.io.transforms import (
    STALE,
    Link,
    NoPoseError,
    TransformTree,
    UnconnectedError,
    pose_of,
    reading_of,
    stamp_of,
)

GRAVITY = (7.0, 13.0)  # m/s²; an accelerometer that reads otherwise does not show which way is up
SETTLING = 1.0  # s over which the robot's own accelerations average out


class PoseHistory:
    """Collects messages, from rclpy or from a bag. Those of TF go to `transforms.add`.

    With a `fixed_frame` the pose comes from TF. Otherwise it comes from odometry, with TF for the
    array's place on the robot if it has that, or else from an IMU, which gives only the turns.
    """

    def __init__(self, fixed_frame: str = "") -> None:
        self.transforms = TransformTree()
        self.problem = ""  # why the latest `at` gave no pose, or what it had to assume
        self._fixed_frame = fixed_frame.lstrip("/")
        self._odometry: Link | None = None
        self._base = ""  # the odometry's child frame
        self._imu: ImuTurns | None = None

    @property
    def fixed_frame(self) -> str:
        """The frame that the poses are in. An IMU's has no name."""
        return self._fixed_frame or (self._odometry.parent if self._odometry else "")

    def add(self, message: Any, received_ns: int = 0) -> None:
        """Take a `nav_msgs/Odometry` or a `sensor_msgs/Imu`."""
        stamp_ns = stamp_of(message, received_ns)
        if hasattr(message, "angular_velocity"):
            self._imu = self._imu or ImuTurns(self.transforms)
            self._imu.add(message, stamp_ns)
            return
        self._odometry = self._odometry or Link("The odometry", message.header.frame_id.lstrip("/"))
        self._base, pose = message.child_frame_id, message.pose.pose
        self._odometry.add(stamp_ns, reading_of(pose.position, pose.orientation))

    def at(self, stamp_ns: int, frame: str = "") -> Pose | None:
        """The pose of the array, whose TF frame is `frame`. If it is None, see `problem`."""
        self.problem = ""
        try:
            return self._find(stamp_ns, frame)
        except NoPoseError as error:
            self.problem = str(error)
            return None

    def _find(self, stamp_ns: int, frame: str) -> Pose:
        if self._fixed_frame:
            try:
                return self.transforms.lookup(self._fixed_frame, frame, stamp_ns)
            except UnconnectedError:  # not every base sends its odometry to TF too
                if not self._odometry or self._odometry.parent != self._fixed_frame:
                    raise
        if self._odometry:
            base = self._odometry.at(stamp_ns)
            try:
                return base @ self.transforms.lookup(self._base, frame, stamp_ns)
            except UnconnectedError as error:
                if self._fixed_frame:
                    self.problem = f"The array is taken to sit at {self._base}. {error}"
                return Pose(base.orientation, base.position, of_base=True)
        if self._imu:
            self.problem = self._imu.doubt
            return Pose(self._imu.link.at(stamp_ns).orientation, of_base=True)
        raise NoPoseError("No odometry or IMU message has come.")


class ImuTurns:
    """Adds up an IMU's turns about the vertical, however it is mounted."""

    def __init__(self, transforms: TransformTree) -> None:
        self.link, self.doubt = Link("The IMU's reading"), ""
        self._transforms = transforms
        self._stamp_ns: int | None = None
        self._yaw = 0.0
        self._attitude: Pose | None = None
        self._gravity = ORIGIN  # in the sensor's frame; it reads upward

    def add(self, message: Any, stamp_ns: int) -> None:
        """A reading that is out of order or not finite is left out."""
        elapsed = 0.0 if self._stamp_ns is None else (stamp_ns - self._stamp_ns) / NS
        if self._stamp_ns is not None and -STALE < elapsed <= 0:
            return
        q = message.orientation
        # A bare gyroscope says so in its covariance, or leaves the orientation as it was made.
        is_bare = message.orientation_covariance[0] == -1 or q.x == q.y == q.z == 0
        if is_bare and not (self._attitude and q.w):  # but an IMU may pass through that pose
            elapsed = max(0.0, min(elapsed, STALE))
            rate, (x, y, z) = message.angular_velocity, self._up(message, stamp_ns, elapsed)
            turn, self._attitude = (rate.x * x + rate.y * y + rate.z * z) * elapsed, None
        else:
            turn, self.doubt = self._turn_to(pose_of((*ORIGIN, q.x, q.y, q.z, q.w))), ""
        if math.isfinite(turn):
            self._stamp_ns, self._yaw = stamp_ns, self._yaw + turn
            self.link.add(stamp_ns, (*ORIGIN, *Pose.from_yaw(self._yaw).orientation))

    def _turn_to(self, attitude: Pose | None) -> float:
        if attitude is None:
            return math.nan
        last, self._attitude = self._attitude, attitude
        return last.turn_to(attitude, about=last.rows[2]) if last else attitude.yaw - self._yaw

    def _up(self, message: Any, stamp_ns: int, elapsed: float) -> Vector:
        """The vertical in the sensor's frame (REP-145)."""
        self.doubt, frame, felt = "", message.header.frame_id, message.linear_acceleration
        if GRAVITY[0] < math.hypot(felt.x, felt.y, felt.z) < GRAVITY[1]:
            (x, y, z), kept = self._gravity, math.exp(-elapsed / SETTLING)
            self._gravity = kept * x + felt.x, kept * y + felt.y, kept * z + felt.z
        if norm := math.hypot(*self._gravity):
            x, y, z = self._gravity
            return x / norm, y / norm, z / norm
        with suppress(NoPoseError):
            root = self._transforms.ancestry(frame)[-1]
            if root != frame.lstrip("/"):
                return self._transforms.lookup(root, frame, stamp_ns).rows[2]
        axis, up = ("-y", (0.0, -1.0, 0.0)) if "optical" in frame else ("z", (0.0, 0.0, 1.0))
        self.doubt = (
            f"The IMU gives neither orientation nor gravity, and TF lacks its frame '{frame}', so "
            f"its {axis} axis is taken to point up. Publish that transform, or its accelerometer."
        )
        return up
