"""The message types in a bag: from its own definitions, or from ours where it has none."""

from __future__ import annotations

import re
from functools import cache
from pathlib import Path
from typing import Any

from rosbags.interfaces import Nodetype
from rosbags.typesys import (
    Stores,
    TypesysError,
    get_types_from_idl,
    get_types_from_msg,
    get_typestore,
)
from rosbags.typesys.store import Typestore

from srpnmf_ros.io.bags.scan import Topic
from srpnmf_ros.io.messages import AUDIO_FIELDS, INFO_FIELDS

ODOMETRY, IMU = "nav_msgs/msg/Odometry", "sensor_msgs/msg/Imu"
TRANSFORMS = ("tf2_msgs/msg/TFMessage", "tf/msg/tfMessage")
_BYTES = (Nodetype.SEQUENCE, ((Nodetype.BASE, ("uint8", 0)), 0))  # uint8[]

# rosbag2 stored no definitions in sqlite3 until Iron. Each family is a set of its own, since two
# of them share names; a name that both have is taken from the first.
_FAMILIES = (
    {
        "audio_common_msgs/msg/AudioData": "uint8[] data",
        "audio_common_msgs/msg/AudioDataStamped": "std_msgs/Header header; AudioData audio",
        "audio_common_msgs/msg/AudioInfo": "uint8 channels; uint32 sample_rate; "
        "string sample_format; uint32 bitrate; string coding_format",
    },
    {
        "audio_common_msgs/msg/AudioStamped": "std_msgs/Header header; Audio audio",
        "audio_common_msgs/msg/Audio": "AudioData audio_data; AudioInfo info",
        "audio_common_msgs/msg/AudioData": "float32[] float32_data; int32[] int32_data; "
        "int16[] int16_data; int8[] int8_data; uint8[] uint8_data",
        "audio_common_msgs/msg/AudioInfo": "int32 format; int32 channels; int32 rate; int32 chunk",
    },
    {
        f"{package}/msg/AudioFrame": "std_msgs/Header header; string format; uint32 channel_count; "
        "uint32 sampling_frequency; uint32 frame_sample_count; uint8[] data"
        for package in ("audio_utils_msgs", "audio_utils")
    },
)


@cache
def our_types() -> Typestore:
    """This package's messages, on top of the standard ones."""
    files = Path(__file__).with_name("msg").glob("*.msg")
    return _standard_with({f"srpnmf_ros/msg/{f.stem}": f.read_text("utf-8") for f in files})


@cache
def types_of(topic: Topic) -> Typestore:
    """A store that can deserialize a topic's messages. Raises TypesysError."""
    if not topic.definition.strip():
        family = next((each for each in _FAMILIES if topic.type in each), None)
        if family is None:
            return our_types()
        return _standard_with({name: text.replace("; ", "\n") for name, text in family.items()})
    types: dict[str, Any] = {}
    if re.search(r"^\s*module \w+\s*\{", topic.definition, re.M):
        for part in filter(str.strip, re.split(r"={80}\nIDL: .*\n", topic.definition)):
            types |= get_types_from_idl(re.sub(r"(?m)^#include.*", "", part))
    else:
        types = get_types_from_msg(topic.definition, topic.type)
    store = get_typestore(Stores.EMPTY)
    store.register(types)
    return store


def role_of(topic: Topic) -> str | None:
    """What a topic carries: "audio", "info" about audio, a "heading", "tf", or None of these."""
    if topic.type in (ODOMETRY, IMU):
        return "heading"
    if topic.type in TRANSFORMS:
        return "tf"
    # Parsing is slow, and a robot's bag has a hundred types.
    if not re.search(r"(?i)audio|channel|uint8\[\]\s+data", topic.type + topic.definition):
        return None
    try:
        fields = dict(types_of(topic).fielddefs[topic.type][1])
    except (TypesysError, KeyError):
        return None
    only_bytes = fields == {"data": _BYTES}
    if only_bytes or any(set(fields) >= each for each in AUDIO_FIELDS):
        return "audio"
    return "info" if set(fields) >= INFO_FIELDS else None


def _standard_with(definitions: dict[str, str]) -> Typestore:
    store = get_typestore(Stores.ROS2_HUMBLE)
    for name, text in definitions.items():
        store.register(get_types_from_msg(text, name))
    return store
