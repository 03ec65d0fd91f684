"""The subscription to `audio`, of whichever known type it carries."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from importlib import import_module
from typing import Any

from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message

from srpnmf_ros.errors import InputError
from srpnmf_ros.nodes import cdr
from srpnmf_ros.nodes.base import QUEUE_DEPTH, BaseNode
from srpnmf_ros.nodes.rclpy_private import Doorbell, waiting

OUR_TYPE = "srpnmf_ros/msg/AudioFrame"


class AudioTopic:
    """Takes messages from `audio` and `audio_info`, and knows why none come."""

    def __init__(self, node: BaseNode) -> None:
        self._node = node
        self.name = node.resolve_topic_name("audio")
        self._subscribe(node.values["audio_type"] or OUR_TYPE, overridable=True)

    def messages(self, patience: float) -> Iterator[bytes]:
        """The audio that has come, or that comes within so many seconds, still serialized."""
        self._doorbell.wait(patience)
        return waiting(self._audio)

    def unpack(self, data: bytes) -> Any:
        """One of `messages`, with its fields."""
        try:
            if self.type == OUR_TYPE and data.startswith(cdr.LITTLE_ENDIAN):
                return cdr.read_audio_frame(data)
            return deserialize_message(data, self._audio.msg_type)
        except (RuntimeError, ValueError, struct.error):
            raise InputError(
                f"A message is not a {self.type} as it is installed here. Use one version of its "
                "package on both sides."
            ) from None

    def infos(self) -> list[Any]:
        """The new descriptions of a driver's bare bytes."""
        return [info for subscription in self._infos for info in waiting(subscription)]

    def publishers(self) -> list[str]:
        """The names of the nodes that publish it."""
        return [_name_of(offer) for offer in self._node.get_publishers_info_by_topic(self.name)]

    def search(self) -> str:
        """While no audio comes: switch to the type that is on offer, and name the likely cause."""
        offers = self._node.get_publishers_info_by_topic(self.name)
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
                f"qos_overrides.{self.name}.subscription.reliability to best_effort."
            )
        return f"{_name_of(ours[0])} is connected but sends nothing. Is it active? See its log."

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
        return (
            "Start the capture node, with the same ROS_DOMAIN_ID, and with share_audio:=true if "
            "it runs on another host."
        )

    def _switch(self, offered: str) -> str:
        if self._node.values["audio_type"] or "Audio" not in offered:
            return f"It carries {offered}, not {self.type}."
        try:
            message_class(offered)
        except InputError as error:
            return str(error)
        for subscription in (self._audio, *self._infos):
            self._node.destroy_subscription(subscription)
        del self._doorbell, self._audio  # one process can't hold a topic in two types
        # The QoS parameters are read-only, and were declared for the first type.
        self._subscribe(offered, overridable=False)
        return f"It carries {offered}; subscribing to that."

    def _subscribe(self, name: str, overridable: bool) -> None:
        node, kind, package = self._node, message_class(name), name.partition("/")[0]
        self.type = f"{package}/msg/{kind.__name__}"
        qos = QoSProfile(depth=QUEUE_DEPTH) if self.type == OUR_TYPE else from_any_publisher()
        self._audio = node.subscription(kind, "audio", qos, overridable, raw=True)
        self._doorbell = Doorbell(node, self._audio)
        self._infos = []
        if kind.__name__ in ("AudioData", "AudioDataStamped"):
            # A latched description and a repeated one each need their own QoS.
            latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
            info = message_class(f"{package}/msg/AudioInfo")
            self._infos = [
                node.subscription(info, "audio_info", each, overridable=False)
                for each in (latched, from_any_publisher())
            ]


def from_any_publisher() -> QoSProfile:
    """The QoS that matches reliable and best-effort publishers alike."""
    return QoSProfile(depth=QUEUE_DEPTH, reliability=ReliabilityPolicy.BEST_EFFORT)


def message_class(name: str) -> Any:
    """The class of a type such as "tf2_msgs/msg/TFMessage". Raises InputError."""
    package, kind = name.partition("/")[0], name.rpartition("/")[2]
    try:
        return getattr(import_module(f"{package}.msg"), kind)
    except (ImportError, AttributeError, TypeError, ValueError):
        raise InputError(
            f"The message type {name} is not installed here. Install its package and source it."
        ) from None


def _name_of(offer: Any) -> str:
    """A node that keeps its audio on the host publishes it as a hidden `_NAME_audio`."""
    name = offer.node_name
    return name[1:].removesuffix("_audio") if name.startswith("_") else name
