"""Capture and localization: ros2 launch srpnmf_ros localization.launch.py array:=PRESET"""

import math
import posixpath
import re
import shlex

from launch.actions import ExecuteProcess

from srpnmf_ros.config.node_parameters import DEFAULT_FRAME, heading_topic_in
from srpnmf_ros.errors import InputError
from srpnmf_ros.nodes import BAG_HEADING, launching
from srpnmf_ros.values import as_path, as_vector

ARGUMENTS = launching.ARGUMENTS | {
    "device": ("", "Words of the sound device's name, if not the array's own."),
    "file": ("", "An audio file or bag to play instead of a device."),
    "raw": ("", "The format, rate and channels of a headerless file, such as s16le:16000:6."),
    "loop": ("", "Play the file over and over."),
    "speed": ("", "How many times faster than real time to play the file."),
    "capture": ("true", "Start the capture node. False beside another driver or host."),
    "localize": ("true", "Start the localization node. False implies share_audio:=true."),
    "autostart": ("", "False leaves the nodes unconfigured, for a lifecycle manager."),
    "audio_topic": ("audio", "The audio's topic."),
    "record": ("", "A new folder in which to record audio, poses and results as a bag."),
    "xyz": ("", "The array's place in parent_frame, in metres, such as '0.1 0 0.6'."),
    "rpy": ("", "Its roll, pitch and yaw in radians. Either of the two publishes the transform."),
    "parent_frame": ("base_link", "The frame that the array is mounted on."),
}
SWITCHES = {"localization_node": "localize", "capture_node": "capture", "separation_node": "voices"}
RESULTS = ("doa", "source_count", "other_sounds", "talkers")


def generate_launch_description():
    return launching.describe(ARGUMENTS, actions)


def actions(arguments):
    names = [name for name, switch in SWITCHES.items() if arguments.is_on(switch)]
    if not names:
        raise InputError("With capture:=false and localize:=false there is nothing to start.")
    if "localization_node" not in names:  # so it is on another host
        arguments["share_audio"] = arguments["share_audio"] or "true"
    parameters = launching.parameters_for(names, arguments)
    values = {key: value for each in parameters.values() for key, value in each.items() if value}
    frame_id = parameters[names[0]].get("frame_id") or values.get("frame_id", DEFAULT_FRAME)
    if "capture_node" in parameters:
        parameters["capture_node"].setdefault("heading_topic", heading_topic_in(values))
    return [
        *recorder(arguments, values),
        *transform(arguments, frame_id),
        *launching.rviz(arguments, values.get("fixed_frame", frame_id)),
        *(node(name, arguments, parameters) for name in names),
    ]


def node(name, arguments, parameters):
    own = parameters[name]
    listeners = [
        other for other, each in parameters.items() if other != name and each.get("autostart", True)
    ]
    options = {"remappings": list(audio_topics(arguments).items())}
    if own.get("file") and listeners:  # or a recorder's subscription would start the file
        options["prefix"] = shlex.join(launching.once_active(listeners, arguments))
    return launching.node(name, arguments, own, **options)


def audio_topics(arguments):
    """Drivers that describe their audio on a second topic put it beside the first."""
    audio = arguments["audio_topic"]
    return {"audio": audio, "audio_info": posixpath.join(posixpath.dirname(audio), "audio_info")}


def recorder(arguments, values):
    if not arguments["record"]:
        return []
    folder = as_path(arguments["record"]).absolute()
    if folder.exists():
        raise InputError(f"{folder} exists already. Give record:= a new folder.")
    poses = filter(None, (heading_topic_in(values), BAG_HEADING, "/tf", "/tf_static"))
    topics = [*audio_topics(arguments).values(), *RESULTS, *poses]
    # Distributions disagree on how to list topics, but all take a regular expression.
    pattern = "|".join(re.escape(arguments.topic(topic)) for topic in topics)
    command = ["ros2", "bag", "record", "--output", str(folder), "--regex", f"^({pattern})$"]
    return [ExecuteProcess(cmd=command, name="record", output="screen")]


def transform(arguments, frame_id):
    if not arguments["xyz"] and not arguments["rpy"]:
        return []
    options = ["--frame-id", arguments["parent_frame"], "--child-frame-id", frame_id]
    for name, axes, limit, unit in (
        ("xyz", ("x", "y", "z"), 20.0, "m"),
        ("rpy", ("roll", "pitch", "yaw"), round(math.tau, 1), "radians"),
    ):
        numbers = as_vector(name, arguments[name] or "0 0 0", (-limit, limit), unit)
        for axis, number in zip(axes, numbers, strict=True):
            options += [f"--{axis}", str(number)]
    place = {"name": "array_mount", "namespace": arguments.namespace}
    return [
        launching.other_node("tf2_ros", "static_transform_publisher", arguments=options, **place)
    ]
