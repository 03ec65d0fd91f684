"""Capture and localization: ros2 launch srpnmf_ros localization.launch.py array:=PRESET"""

import math
import posixpath
import re
from pathlib import Path

from launch.actions import ExecuteProcess
from launch_ros.actions import Node

from srpnmf_ros.config.node_parameters import array_from, heading_topic_in
from srpnmf_ros.config.settings import Setting
from srpnmf_ros.errors import InputError
from srpnmf_ros.nodes import BAG_HEADING, launching
from srpnmf_ros.nodes.launching import in_namespace, is_on

ARGUMENTS = launching.ARGUMENTS | {
    "device": ("", "Words of the sound device's name, if not the array's own."),
    "file": ("", "An audio file or bag to play instead of a device."),
    "loop": ("", "Play the file over and over."),
    "speed": ("", "How many times faster than real time to play the file."),
    "capture": ("true", "Start the capture node. False beside another driver or host."),
    "localize": ("true", "Start the localization node. False on a host that only captures."),
    "audio_topic": ("audio", "The audio's topic."),
    "record": ("", "A new folder in which to record audio and results as a bag."),
    "xyz": ("", "The array's place in parent_frame, in metres, such as '0.1 0 0.6'."),
    "rpy": ("", "Its roll, pitch and yaw in radians. Either of the two publishes the transform."),
    "parent_frame": ("base_link", "The frame that the array is mounted on."),
}


def generate_launch_description():
    return launching.describe(ARGUMENTS, actions)


def actions(arguments):
    switches = {"capture_node": "capture", "localization_node": "localize"}
    parameters = {
        name: launching.parameters_for(name, arguments)
        for name, switch in switches.items()
        if is_on(arguments, switch)
    }
    if not parameters:
        raise InputError("With capture:=false and localize:=false there is nothing to start.")
    values = {key: value for each in parameters.values() for key, value in each.items() if value}
    if "capture_node" in parameters:
        inherit(parameters["capture_node"], values)
    frame_id = values.get("frame_id", "mic_array")
    remappings = list(audio_topics(arguments).items())
    nodes = [
        launching.node(name, arguments, each, remappings=remappings)
        for name, each in parameters.items()
    ]
    if "file" in values and len(nodes) == 2:  # or a recorder's subscription would start the file
        player, localizer = nodes
        nodes = [launching.once_listening(localizer, player), localizer]
    return [
        *recorder(arguments, values),
        *transform(arguments, frame_id),
        *launching.rviz(arguments, frame_id),
        *nodes,
    ]


def inherit(capture, values):
    """Give the capture node what only the localization node was told, and both need."""
    capture.setdefault("heading_topic", heading_topic_in(values))
    if "period" in values:  # one message an estimate
        capture.setdefault("period", values["period"])
    if array_from(capture) is None:
        capture.update({key: value for key, value in values.items() if key.startswith("array.")})


def audio_topics(arguments):
    """Drivers that describe their audio on a second topic put it beside the first."""
    audio = arguments["audio_topic"]
    return {"audio": audio, "audio_info": posixpath.join(posixpath.dirname(audio), "audio_info")}


def recorder(arguments, values):
    if not arguments["record"]:
        return []
    folder = Path(arguments["record"]).expanduser().absolute()
    if folder.exists():
        raise InputError(f"{folder} exists already. Give record:= a new folder.")
    heading = filter(None, (heading_topic_in(values), BAG_HEADING))
    topics = [*audio_topics(arguments).values(), "doa", "source_count", *heading]
    # Distributions disagree on how to list topics, but all take a regular expression.
    pattern = "|".join(re.escape(in_namespace(arguments, topic)) for topic in topics)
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
        numbers = Setting(name, (), "", (-limit, limit), unit).parse(arguments[name] or "0 0 0")
        if len(numbers) != 3:
            raise InputError(f"{name} takes three numbers, such as {name}:='0 0 0.5'.")
        for axis, number in zip(axes, numbers, strict=True):
            options += [f"--{axis}", str(number)]
    return [
        Node(
            package="tf2_ros",
            executable="static_transform_publisher",
            name="array_mount",
            namespace=arguments["namespace"] or None,
            arguments=options,
        )
    ]
