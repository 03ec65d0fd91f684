"""Gives each block of audio the array's pose: from TF, odometry, an IMU or a played bag."""

from __future__ import annotations

from collections import deque
from dataclasses import replace
from typing import Any

from nav_msgs.msg import Odometry
from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import Imu

from srpnmf_ros.acoustics.pose import Pose
from srpnmf_ros.errors import InputError
from srpnmf_ros.io.poses import PoseHistory
from srpnmf_ros.io.stream import Block
from srpnmf_ros.io.transforms import stamp_of
from srpnmf_ros.nodes import BAG_HEADING, RESEND_WAIT
from srpnmf_ros.nodes.audio_topic import from_any_publisher, message_class
from srpnmf_ros.nodes.base import QUEUE_DEPTH, BaseNode
from srpnmf_ros.nodes.conversions import pose_in
from srpnmf_ros.nodes.diagnostics import OK, WARN, Status
from srpnmf_ros.nodes.rclpy_private import waiting


class PoseInput:
    """Its subscriptions are read when audio comes: a wake-up costs as much as an estimate."""

    def __init__(self, node: BaseNode) -> None:
        self._node = node
        self._history = PoseHistory(node.values["fixed_frame"])
        self._bag = _BagPoses(node)
        self._readings = self._subscribe_readings()
        self._transforms: list[tuple[Any, bool]] = []  # each with whether it is static
        self._lacks_tf = ""
        self._source = "/tf" if node.values["fixed_frame"] else ""
        if self._readings:
            self._source = self._source or self._readings.topic_name
        if self._source:
            self._subscribe_transforms()
        self._found = self._missed = 0  # blocks with and without a pose, since the last report
        self._problem = ""
        self.fixed_frame = ""  # that the latest pose is in; an IMU's has no name

    def attach(self, block: Block, frame: str, waited: float) -> Block | None:
        """The block with the pose of `frame` at its end, or None if a pose is still on its way.

        The block has already been held for `waited` seconds.
        """
        end_ns = block.end_stamp_ns or 0
        played = self._bag.take(end_ns)
        if played is None and waited < RESEND_WAIT and self._bag.is_due(end_ns):
            return None
        self._bag.is_playing = played is not None
        pose: Pose | None
        if played is not None:
            pose, self.fixed_frame, self._problem = pose_in(played), played.header.frame_id, ""
        elif self._source:
            pose = self._look_up(end_ns, frame)
        else:
            return block
        self._found += pose is not None
        self._missed += pose is None
        return replace(block, pose=pose)

    def statuses(self) -> list[Status]:
        """How the poses have done since the last call, if any are asked for."""
        found, missed, self._found, self._missed = self._found, self._missed, 0, 0
        if not self._source:
            return []
        values = {"source": self._source, "fixed_frame": self.fixed_frame}
        if not found:
            cause = self._problem if missed else "There is no audio."
            message = f"No heading on {self._source} for the audio's stamps. {cause}"
            return [Status("heading", WARN, message, values, logged=bool(missed))]
        source = BAG_HEADING if self._bag.is_playing else self._source
        if self._problem:
            return [Status("heading", WARN, self._problem, values)]
        return [Status("heading", OK, f"Compensating turns from {source}.", values)]

    def _look_up(self, stamp_ns: int, frame: str) -> Pose | None:
        history, now = self._history, self._node.now_ns()
        for subscription, is_static in self._transforms:
            for data in waiting(subscription):
                history.transforms.add(data, now, static=is_static)
        if self._readings:
            for reading in waiting(self._readings):
                history.add(reading, now)
        pose = history.at(stamp_ns, frame)
        self.fixed_frame = history.fixed_frame
        self._problem = history.problem and (self._lacks_tf or history.problem)
        return pose

    def _subscribe_readings(self) -> Any:
        odometry, imu = self._node.values["odometry_topic"], self._node.values["imu_topic"]
        if odometry and imu:
            raise InputError("Both odometry_topic and imu_topic are set. Keep one.")
        if not odometry and not imu:
            return None
        kind = Odometry if odometry else Imu
        return self._node.subscription(kind, odometry or imu, from_any_publisher())

    def _subscribe_transforms(self) -> None:
        try:
            kind = message_class("tf2_msgs/msg/TFMessage")
        except InputError as error:  # a played bag or odometry may still give the pose
            self._lacks_tf = str(error) if self._node.values["fixed_frame"] else ""
            return
        latched = QoSProfile(depth=QUEUE_DEPTH, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self._transforms = [
            (self._node.subscription(kind, "/tf_static", latched, raw=True), True),
            (self._node.subscription(kind, "/tf", from_any_publisher(), raw=True), False),
        ]


class _BagPoses:
    """A played bag's poses, matched to its audio by stamp so that timing can't change results."""

    def __init__(self, node: BaseNode) -> None:
        qos = QoSProfile(depth=QUEUE_DEPTH)
        self._subscription = node.subscription(Odometry, BAG_HEADING, qos, overridable=False)
        self._poses: deque[tuple[int, Odometry]] = deque(maxlen=2 * QUEUE_DEPTH)
        self.is_playing = False  # the last block had one

    def take(self, stamp_ns: int) -> Odometry | None:
        self._poses.extend((stamp_of(each, 0), each) for each in waiting(self._subscription))
        for index, (its_stamp_ns, message) in enumerate(self._poses):
            if its_stamp_ns == stamp_ns:
                del self._poses[index]  # the bag may be played again without
                return message
        return None

    def is_due(self, stamp_ns: int) -> bool:
        """Each pose is sent ahead of its audio, but is overtaken if DDS has to send it again."""
        # They come in order, so a later one means that this block has none.
        return self.is_playing and not (self._poses and self._poses[-1][0] > stamp_ns)
