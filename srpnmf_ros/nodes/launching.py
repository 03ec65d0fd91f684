"""What the launch files are made of: their arguments, and the nodes' parameters from those."""

from __future__ import annotations

import re
import sys
from collections.abc import Callable, Iterable, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from ament_index_python import get_package_share_directory, get_packages_with_prefixes
from launch import Action, LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, GroupAction, OpaqueFunction
from launch.logging import get_logger
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from srpnmf_ros.config.node_parameters import DEFAULT_FRAME, NODES, array_from, is_for_other_node
from srpnmf_ros.config.parameters import read_parameters
from srpnmf_ros.config.settings import SETTINGS, Settings
from srpnmf_ros.errors import InputError, unknown
from srpnmf_ros.nodes.supervision import RespawningNode, failure, supervised
from srpnmf_ros.values import as_path, as_switch

PACKAGE = "srpnmf_ros"
# Each argument's default and description. An empty one leaves the parameter file in charge.
ARGUMENTS = {
    "array": ("", "A preset's name (see `srpnmf arrays`) or an array file."),
    "params_file": ("", "A ROS parameter file. Arguments override it."),
    "namespace": ("", "The namespace of the nodes and their topics."),
    "frame_id": ("", "The array's TF frame."),
    "fixed_frame": ("", "The frame that stands still, such as odom. TF gives the pose in it."),
    "odometry_topic": ("", "nav_msgs/Odometry that tells how the robot moves."),
    "imu_topic": ("", "sensor_msgs/Imu, to use instead of odometry."),
    "topic": ("", "The audio topic, in a bag with several."),
    "heading_topic": ("", "Odometry or an IMU in the bag, or none. Empty picks one."),
    "voices": ("false", "Start the separation node, which gives each talker's voice."),
    "share_audio": ("", "True lets other hosts receive the audio and the voices."),
    "use_sim_time": ("", "Follow /clock."),
    "rviz": ("false", "Show the talkers in RViz."),
}


class Arguments(dict[str, str]):
    """A launch file's arguments, with the namespace and remappings of one that includes it."""

    def __init__(self, names: Iterable[str], configurations: Mapping[str, Any]) -> None:
        super().__init__({name: configurations[name] for name in names})
        own, pushed = self["namespace"], configurations.get("ros_namespace", "")
        if own.startswith("/"):
            self.namespace = _joined(own)
        elif _joined(pushed).endswith(_joined(own)):  # a parent's argument, which it has pushed
            self.namespace = _joined(pushed)
        else:
            self.namespace = _joined(pushed, own)
        if not re.fullmatch(r"/|(/[A-Za-z_]\w*)+", self.namespace, re.ASCII):
            raise InputError(f"The namespace {own!r} must be names such as robot_1/head.")
        self._remaps = configurations.get("ros_remaps", [])

    def is_on(self, name: str) -> bool:
        """The value of an argument that is true or false."""
        return as_switch(name, self.get(name) or "false")

    def full_name(self, name: str) -> str:
        """A node's or a topic's name, in the namespace."""
        return _joined("" if name.startswith("/") else self.namespace, name)

    def topic(self, name: str) -> str:
        """A topic's full name, after the parent's remappings."""
        name = self.full_name(name)
        remapped = (to for source, to in self._remaps if self.full_name(source) == name)
        return self.full_name(next(remapped, name))


def describe(
    declared: Mapping[str, tuple[str, str]], actions: Callable[[Arguments], list[Action]]
) -> LaunchDescription:
    """A launch description whose actions are a function of its arguments' values."""

    def expand(context: LaunchContext) -> list[Action]:
        given = context.launch_configurations
        for name in given.keys() - declared.keys() - {"ros_namespace"}:
            # Not an error: it may belong to a launch file that includes this one.
            if any(name in definitions for definitions in NODES.values()):
                warn(f"Ignoring {name}:=. Set it in a params_file.")
            elif get_close_matches(name.lower(), declared, cutoff=0.8):
                warn(str(unknown("launch argument", name, declared)))
        try:
            return supervised(actions(Arguments(declared, given)))
        except (InputError, OSError) as error:
            return failure(str(error))

    declarations = [
        DeclareLaunchArgument(name, default_value=default, description=description)
        for name, (default, description) in declared.items()
    ]
    # In a group, our defaults don't become those of files that are included later.
    return LaunchDescription([GroupAction([*declarations, OpaqueFunction(function=expand)])])


def warn(message: str) -> None:
    """Log a warning in the launch's own output."""
    get_logger(PACKAGE).warning(message)


def parameters_for(nodes: Iterable[str], arguments: Arguments) -> dict[str, dict[str, Any]]:
    """Each node's checked parameters, from the parameter file and the arguments.

    The file is read here because ROS's own parser refuses a list such as [0.032, 0, 0].
    """
    path = as_path(arguments["params_file"]) if arguments["params_file"] else None
    if path and path.is_file() and not _mentions_us(path):
        warn(f"Ignoring {path}, which has no section for {', '.join(NODES)} or /**.")
        path = None
    parameters = {node: _given(node, path, arguments) for node in nodes}
    # What the nodes must agree on need be written only for one of them.
    array = next((each for each in map(_array_in, parameters.values()) if each), {})
    for node, values in parameters.items():
        if not _array_in(values):
            values |= array
        for name in ("period", "fixed_frame", "audio_type", "speed_of_sound"):
            if name in NODES[node] and name in parameters.get("localization_node", {}):
                values.setdefault(name, parameters["localization_node"][name])
        if array_from(values) is None and node != "capture_node":
            raise InputError("Which array? Give array:= a preset (see `srpnmf arrays`) or a file.")
    return parameters


def node(
    name: str, arguments: Arguments, parameters: Mapping[str, Any] | None = None, **options: Any
) -> Node:
    """One of the package's nodes."""
    # Untyped, text such as "007" would be read as a number. ROS has no empty lists.
    typed = {
        key: ParameterValue(value, value_type=str) if isinstance(value, str) else value
        for key, value in (parameters or {}).items()
        if value not in ((), [], None)
    }
    return RespawningNode(
        package=PACKAGE,
        executable=name,
        name=name,
        exec_name=name,  # in the log, also behind a prefix
        namespace=arguments.namespace,
        parameters=[typed] if typed else None,
        output="screen",
        **options,
    )


def other_node(package: str, executable: str, **options: Any) -> Node:
    """Another package's node. Its absence would end a launch that includes us."""
    if package not in get_packages_with_prefixes():
        raise InputError(f"The package {package} is not installed. Install it, and source it.")
    return Node(package=package, executable=executable, **options)


def once_active(nodes: Iterable[str], arguments: Arguments) -> list[str]:
    """The start of a command that waits until the nodes are active; ready.py has the rest."""
    options = [f"--node={arguments.full_name(name)}" for name in nodes]
    return [sys.executable, "-m", "srpnmf_ros.nodes.ready", *options]


def rviz(arguments: Arguments, frame_id: str = "") -> list[Action]:
    """RViz on the markers, if it is asked for."""
    if not arguments.is_on("rviz"):
        return []
    configuration = Path(get_package_share_directory(PACKAGE), "resource", "talkers.rviz")
    return [
        other_node(
            "rviz2",
            "rviz2",
            arguments=["-d", str(configuration), "-f", frame_id or DEFAULT_FRAME],
            remappings=[("/markers", arguments.topic("markers"))],
            parameters=[{"use_sim_time": arguments.is_on("use_sim_time")}],
        )
    ]


def _given(node: str, path: Path | None, arguments: Arguments) -> dict[str, Any]:
    definitions = NODES[node]
    values = read_parameters(path, node, arguments.namespace) if path else {}
    values = {name: value for name, value in values.items() if not is_for_other_node(name, node)}
    if arguments.get("array"):
        values = {name: value for name, value in values.items() if not name.startswith("array.")}
        values["array.name"] = arguments["array"]
    if arguments.get("device") or arguments.get("file"):
        values = {name: value for name, value in values.items() if name not in ("device", "file")}
    values |= {name: value for name, value in arguments.items() if value and name in definitions}
    if arguments.get("use_sim_time"):
        values["use_sim_time"] = arguments.is_on("use_sim_time")

    for name in values.keys() & definitions.keys():
        values[name] = definitions[name].parse(values[name])
    Settings({name: values[name] for name in values.keys() & SETTINGS.keys()})
    return values


def _array_in(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if name.startswith("array.") and value}


def _mentions_us(path: Path) -> bool:
    """A parent's own params_file reaches us too. It need not be one that we could parse."""
    text = path.read_bytes().replace(b"\0", b"").decode(errors="replace")  # UTF-16 too
    keys = set(re.findall(r"(\w+|\*)['\"]?\s*:", re.sub("#.*", "", text)))
    return any(key == "*" or get_close_matches(key, NODES, cutoff=0.9) for key in keys)


def _joined(*names: str) -> str:
    return "/" + "/".join(filter(None, "/".join(names).split("/")))
