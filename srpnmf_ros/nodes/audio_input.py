"""The localization node's subscriptions: audio of any known type, and the robot's heading."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import replace
from importlib import import_module
from typing import Any

from nav_msgs.msg import Odometry
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import Imu

from srpnmf_ros.errors import InputError
from srpnmf_ros.io.heading import stamp_of, yaw_of
from srpnmf_ros.io.messages import Decoder
from srpnmf_ros.io.stream import Block
from srpnmf_ros.nodes import BAG_HEADING, RESEND_WAIT
from srpnmf_ros.nodes.base import QUEUE_DEPTH, BaseNode, Unattended

OUR_TYPE = "srpnmf_ros/msg/AudioFrame"


class AudioInput:
    """Subscribes to `audio` and to what describes it, and makes blocks of the messages."""

    def __init__(self, node: BaseNode, on_audio: Callable[[list[Any]], None]) -> None:
        self._node, self._on_audio = node, on_audio
        self._decoder = Decoder()
        self._infos: list[Any] = []
        self.topic = node.resolve_topic_name("audio")
        self.heading = self._subscribe_heading()
        reliable = QoSProfile(depth=QUEUE_DEPTH)
        self._bag_yaws = _BagYaws(_poll(node.create_subscription, Odometry, BAG_HEADING, reliable))
        self._subscribe(node.values["audio_type"] or OUR_TYPE, node.subscription)

    def decode(self, message: Any) -> list[Block]:
        """The blocks that a message completes. Raises InputError."""
        may_lack_stamps = self.heading or self.type != OUR_TYPE
        now = self._node.get_clock().now().nanoseconds if may_lack_stamps else 0
        for subscription in self._infos:
            for info in _waiting(subscription):
                self._decoder.info = info
        if self.heading:
            for reading in _waiting(self.heading):
                self._decoder.heading.add(reading, now)
        return [self._bag_yaws.apply(block) for block in self._decoder.decode(message, now)]

    def flush(self) -> list[Block]:
        """The blocks held back to see whether audio was lost before them."""
        return self._decoder.flush()

    def search(self) -> str:
        """While no audio comes: switch to the type that is on offer, and name the likely cause."""
        offers = self._node.get_publishers_info_by_topic(self.topic)
        ours = [offer for offer in offers if offer.topic_type == self.type]
        if not offers:
            return f"Nobody publishes it. {self._other_topics()}"
        if not ours:
            return self._switch(offers[0].topic_type)
        if self._audio.qos_profile.reliability == ReliabilityPolicy.RELIABLE and all(
            offer.qos_profile.reliability == ReliabilityPolicy.BEST_EFFORT for offer in ours
        ):
            return (
                "QoS mismatch: it is published best-effort and subscribed reliable. Set "
                f"qos_overrides.{self.topic}.subscription.reliability to best_effort."
            )
        return f"{ours[0].node_name} is connected but sends nothing. See its log."

    def _other_topics(self) -> str:
        others = [
            name
            for name, types in self._node.get_topic_names_and_types()
            if "/msg/Audio" in types[0]
            and not types[0].endswith("Info")
            and self._node.count_publishers(name)
        ]
        if others:
            return f"There is audio on {', '.join(others)}: check the namespace, or remap `audio`."
        return "Start the capture node, with the same ROS_DOMAIN_ID."

    def _switch(self, offered: str) -> str:
        if self._node.values["audio_type"] or "Audio" not in offered:
            return f"It carries {offered}, not {self.type}."
        try:
            _message_class(offered)
        except InputError as error:
            return str(error)
        for subscription in (self._audio, *self._infos):
            self._node.destroy_subscription(subscription)
        # The QoS parameters are read-only, and were declared for the first type.
        self._subscribe(offered, self._node.create_subscription)
        return f"It carries {offered}; subscribing to that."

    def _subscribe(self, name: str, create: Callable[..., Any]) -> None:
        def on_message(message: Any) -> None:
            self._on_audio([message, *_waiting(self._audio)])

        kind = _message_class(name)
        package = name.partition("/")[0]
        self.type = f"{package}/msg/{kind.__name__}"
        qos = QoSProfile(depth=QUEUE_DEPTH) if self.type == OUR_TYPE else _any_publisher()
        self._audio = create(kind, "audio", on_message, qos)
        self._infos = []
        if kind.__name__ in ("AudioData", "AudioDataStamped"):
            # A latched description and a repeated one each need their own QoS.
            latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
            info = _message_class(f"{package}/msg/AudioInfo")
            self._infos = [
                _poll(self._node.create_subscription, info, "audio_info", each)
                for each in (latched, _any_publisher())
            ]

    def _subscribe_heading(self) -> Any:
        odometry, imu = self._node.values["odometry_topic"], self._node.values["imu_topic"]
        if odometry and imu:
            raise InputError("Both odometry_topic and imu_topic are set. Keep one.")
        if not odometry and not imu:
            return None
        kind = Odometry if odometry else Imu
        return _poll(self._node.subscription, kind, odometry or imu, _any_publisher())


class _BagYaws:
    """A played bag's heading, matched to its audio by stamp so that timing can't change results."""

    def __init__(self, subscription: Any) -> None:
        self._subscription = subscription
        self._yaws: deque[tuple[int, float]] = deque(maxlen=2 * QUEUE_DEPTH)
        self._is_expected = False

    def apply(self, block: Block) -> Block:
        """Each yaw is sent ahead of its audio, but is overtaken if DDS has to send it again."""
        end_ns = block.end_stamp_ns or 0
        deadline = time.monotonic() + RESEND_WAIT * self._is_expected
        while (yaw := self._take(end_ns)) is None and time.monotonic() < deadline:
            if self._yaws and self._yaws[-1][0] > end_ns:
                break  # they come in order, so this block has none
            time.sleep(0.01)
        self._is_expected = yaw is not None
        return block if yaw is None else replace(block, yaw=yaw)

    def _take(self, end_ns: int) -> float | None:
        for reading in _waiting(self._subscription):
            self._yaws.append((stamp_of(reading, 0), yaw_of(reading.pose.pose.orientation)))
        for stamp_ns, yaw in self._yaws:
            if stamp_ns == end_ns:
                self._yaws.remove((stamp_ns, yaw))  # the bag may be played again without
                return yaw
        return None


def _poll(create: Callable[..., Any], kind: type, topic: str, qos: QoSProfile) -> Any:
    """A subscription that is read when audio comes: a wake-up costs as much as an estimate."""
    return create(kind, topic, lambda _: None, qos, callback_group=Unattended())


def _any_publisher() -> QoSProfile:
    return QoSProfile(depth=QUEUE_DEPTH, reliability=ReliabilityPolicy.BEST_EFFORT)


def _waiting(subscription: Any) -> Iterator[Any]:
    """Take the messages that have arrived, as the executor would."""
    for _ in range(QUEUE_DEPTH):
        with subscription.handle:
            taken = subscription.handle.take_message(subscription.msg_type, False)
        if taken is None:
            return
        yield taken[0]


def _message_class(name: str) -> Any:
    package, kind = name.partition("/")[0], name.rpartition("/")[2]
    try:
        return getattr(import_module(f"{package}.msg"), kind)
    except (ImportError, AttributeError, TypeError):
        raise InputError(
            f"The message type {name} is not installed here. Install its package and source it."
        ) from None
