"""The nodes' own parameters. Free of ROS, so that the command line can read the same files."""

from collections.abc import Mapping
from difflib import get_close_matches
from typing import Any

from srpnmf_ros.acoustics.geometry import MAX_CHANNELS, MicArray
from srpnmf_ros.config.arrays import ArrayFile, load_array_file
from srpnmf_ros.config.settings import SETTINGS, Setting
from srpnmf_ros.errors import InputError, unknown
from srpnmf_ros.values import SAMPLE_RATES, as_text

DEFAULT_FRAME = "mic_array"  # of audio that names none


class Paths(Setting):
    """A parameter that is one path, or a list of them."""

    def parse(self, value: object) -> Any:
        if isinstance(value, list | tuple):
            return tuple(as_text(self.name, each) for each in value)
        return super().parse(value)


EVERY_NODE = (
    Setting("autostart", True, "Configure and activate at start; false for a lifecycle manager."),
    Setting("share_audio", False, "Let other hosts receive the audio and the voices."),
)
ARRAY = (
    Setting("array.name", "", "A preset's name, or the path of an array file."),
    Setting(
        "array.positions",
        (),
        "Instead of `array.name`: x, y, z of each microphone, in one flat list.",
        unit="m",
    ),
    Setting(
        "array.channels",
        (),
        "The stream's channel for each of `array.positions`, from 0.",
        (0, MAX_CHANNELS - 1),
    ),
    Setting("array.facing", (), "An x, y, z vector to the side that a flat array listens on."),
    Setting(
        "array.playback_channels",
        (),
        "The stream's channels that carry what the robot itself plays.",
        (0, MAX_CHANNELS - 1),
    ),
    Setting("array.body", "", "`sphere` if the microphones lie on a solid ball, such as a head."),
)
DEVICE = (
    Setting("device", "", "Whole words of the sound device's name; empty for the array's own."),
    Setting("channels", 0, "How many channels to open; 0 finds it out.", (0, MAX_CHANNELS)),
    Setting("sample_rate", 0, "The rate to record at; 0 finds it out.", (0, SAMPLE_RATES[1]), "Hz"),
)
FIXED_FRAME = Setting(
    "fixed_frame", "", "The frame that stands still, such as odom. TF gives the array's pose in it."
)
AUDIO_TYPE = Setting(
    "audio_type",
    "",
    "The type of `audio`, such as audio_utils_msgs/msg/AudioFrame; empty to find it out.",
)
CAPTURE = (
    *DEVICE,
    Paths("file", "", "An audio file, a list of mono files or a bag to play, instead of a device."),
    Setting("raw", "", "The format, rate and channels of a headerless file: `s16le:16000:6`."),
    Setting("topic", "", "The audio topic to play, if `file` is a bag with several."),
    Setting("heading_topic", "", "The bag's odometry or IMU topic, or `none`; empty picks one."),
    Setting("speed", 1.0, "How many times faster than real time to play the file.", (0.1, 100.0)),
    Setting("loop", False, "Start the file again when it ends."),
    Setting("frame_id", DEFAULT_FRAME, "The array's TF frame."),
)
LOCALIZATION = (
    Setting("frame_id", "", "The frame of the results; empty for that of the audio.", live=True),
    AUDIO_TYPE,
    FIXED_FRAME,
    Setting("odometry_topic", "", "nav_msgs/Odometry that tells how the robot moves."),
    Setting("imu_topic", "", "sensor_msgs/Imu, to use instead of odometry."),
)
SEPARATION = (
    AUDIO_TYPE,
    Setting(
        "speech_id",
        0,
        "The talker that `speech` carries; 0 follows whoever has the floor.",
        (0, 2**32 - 1),
        live=True,
    ),
    Setting(
        "ros4hri",
        False,
        "Also publish ROS4HRI's /humans/voices; needs hri_msgs and audio_common_msgs.",
    ),
)
# Each node's parameters by name.
NODES = {
    node: {each.name: each for each in (*EVERY_NODE, *ARRAY, *own)}
    for node, own in {
        "localization_node": (*LOCALIZATION, *SETTINGS.values()),
        "capture_node": (*CAPTURE, FIXED_FRAME, SETTINGS["period"]),
        "separation_node": (*SEPARATION, SETTINGS["speed_of_sound"]),
    }.items()
}

_OURS = {name for definitions in NODES.values() for name in definitions}
_GROUPS = {name.partition(".")[0] for name in _OURS if "." in name}
_ROS = {"use_sim_time", "start_type_description_service"}


def is_known(name: str, *, shared: bool) -> bool:
    """Whether any of our nodes has this parameter, since one file often serves them all.

    Any other is refused, unless it is `shared` with other nodes and looks like none of ours.
    """
    if name in _OURS | _ROS or name.startswith("qos_overrides."):
        return True
    if shared and not resembles_ours(name):
        return False
    raise unknown("parameter", name, _OURS | _ROS)


def is_left_empty(name: str, value: object) -> bool:
    """Whether one of our parameters has no value, or a group has all its lines commented out."""
    return value is None and name in _OURS | _GROUPS


def is_for_other_node(name: str, node: str) -> bool:
    """Whether this is a parameter of ours that `node` doesn't take."""
    return name in _OURS and name not in NODES[node]


def resembles_ours(name: str) -> bool:
    """Under a wildcard, a name that looks like none of ours may be meant for another node."""
    name = name.lower()
    return name.partition(".")[0] in _GROUPS or bool(get_close_matches(name, _OURS, cutoff=0.75))


def heading_topic_in(values: Mapping[str, Any]) -> str:
    """The topic that the localization node's parameters take the heading from, if any."""
    return str(values.get("odometry_topic") or values.get("imu_topic") or "")


def array_from(values: Mapping[str, Any]) -> ArrayFile | None:
    """The array that the `array.*` parameters describe, if they describe one."""
    given: list[Any] = [each.parse(values.get(each.name, each.default)) for each in ARRAY]
    name, positions, channels, facing, playback, body = given
    if name and positions:
        raise InputError("Both array.name and array.positions are set. Keep one.")
    if not positions:
        if channels or facing or playback or body:
            raise InputError(
                "array.channels, facing, playback_channels and body go with array.positions. To "
                "change a preset's, write an array file and give its path as array.name."
            )
        return load_array_file(str(name)) if name else None
    if len(positions) % 3:
        raise InputError(
            f"array.positions has {len(positions)} numbers. Give x, y, z for each microphone."
        )
    rows = [positions[start : start + 3] for start in range(0, len(positions), 3)]
    return ArrayFile(MicArray(rows, channels or None, facing or None, None, playback, body or None))


def required_array(values: Mapping[str, Any]) -> ArrayFile:
    """The same, for a node that can't do without."""
    if described := array_from(values):
        return described
    raise InputError(
        "Which array? Set array.name to a preset (see `srpnmf arrays`) or an array file, or set "
        "array.positions."
    )
