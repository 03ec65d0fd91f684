"""What the launch files are made of."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from ament_index_python import get_package_share_directory
from launch import Action, LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction, RegisterEventHandler, Shutdown
from launch.event_handlers import OnProcessIO
from launch.logging import get_logger
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from srpnmf_ros.config.node_parameters import NODES, Switch, array_from, is_for_other_node
from srpnmf_ros.config.parameters import read_parameters
from srpnmf_ros.config.settings import SETTINGS, Settings
from srpnmf_ros.errors import InputError, unknown
from srpnmf_ros.nodes import LISTENING

PACKAGE = "srpnmf_ros"
# Each argument's default and description. An empty one leaves the parameter file in charge.
ARGUMENTS = {
    "array": ("", "A preset's name (see `srpnmf arrays`) or an array file."),
    "params_file": ("", "A ROS parameter file. Arguments override it."),
    "namespace": ("", "The namespace of the nodes and their topics."),
    "frame_id": ("", "The array's TF frame."),
    "odometry_topic": ("", "nav_msgs/Odometry that tells how the robot turns."),
    "imu_topic": ("", "sensor_msgs/Imu, to use instead of odometry."),
    "topic": ("", "The audio topic, in a bag with several."),
    "heading_topic": ("", "Odometry or an IMU in the bag, or none. Empty picks one."),
    "use_sim_time": ("", "Follow /clock."),
    "rviz": ("false", "Show the talkers in RViz."),
}

Arguments = Mapping[str, str]


def describe(
    arguments: Mapping[str, tuple[str | None, str]], actions: Callable[[Arguments], list[Action]]
) -> LaunchDescription:
    """A launch description whose actions are a function of its arguments' values."""

    def expand(context: LaunchContext) -> list[Action]:
        given = context.launch_configurations
        for name in given.keys() - arguments.keys():
            # Not an error: it may belong to a launch file that includes this one.
            if any(name in definitions for definitions in NODES.values()):
                get_logger(PACKAGE).warning(f"Ignoring {name}:=. Set it in a params_file.")
            elif get_close_matches(name.lower(), arguments, cutoff=0.8):
                get_logger(PACKAGE).warning(str(unknown("launch argument", name, arguments)))
        return actions({name: given[name] for name in arguments})

    declarations = [
        DeclareLaunchArgument(name, default_value=default, description=description)
        for name, (default, description) in arguments.items()
    ]
    return LaunchDescription([*declarations, OpaqueFunction(function=expand)])


def is_on(arguments: Arguments, name: str) -> bool:
    """The value of an argument that is true or false."""
    return Switch(name, False, "").parse(arguments.get(name) or "false")


def in_namespace(arguments: Arguments, name: str) -> str:
    """A node's or a topic's full name."""
    namespace = "" if name.startswith("/") else arguments["namespace"]
    return "/" + "/".join(filter(None, f"{namespace}/{name}".split("/")))


def parameters_for(node: str, arguments: Arguments) -> dict[str, Any]:
    """A node's checked parameters, from the parameter file and the arguments.

    The file is read here because ROS's own parser refuses a list such as [0.032, 0, 0].
    """
    definitions = NODES[node]
    values = {}
    if arguments["params_file"]:
        path = Path(arguments["params_file"]).expanduser()
        values = read_parameters(path, node, arguments["namespace"])
        values = {key: value for key, value in values.items() if not is_for_other_node(key, node)}
    if arguments.get("array"):
        values = {name: value for name, value in values.items() if not name.startswith("array.")}
        values["array.name"] = arguments["array"]
    if arguments.get("device") or arguments.get("file"):
        values = {name: value for name, value in values.items() if name not in ("device", "file")}
    values |= {name: value for name, value in arguments.items() if value and name in definitions}
    if arguments.get("use_sim_time"):
        values["use_sim_time"] = is_on(arguments, "use_sim_time")

    for name in values.keys() & definitions.keys():
        values[name] = definitions[name].parse(values[name])
    Settings({name: values[name] for name in values.keys() & SETTINGS.keys()})
    if array_from(values) is None and node == "localization_node":
        raise InputError("Which array? Give array:= a preset (see `srpnmf arrays`) or a file.")
    return values


def node(
    name: str, arguments: Arguments, parameters: Mapping[str, Any] | None = None, **options: Any
) -> Node:
    """One of the package's nodes. When it ends, so does the launch."""
    # Untyped, text such as "007" would be read as a number. ROS has no empty lists.
    typed = {
        key: ParameterValue(value, value_type=str) if isinstance(value, str) else value
        for key, value in (parameters or {}).items()
        if value not in ((), [], None)
    }
    return Node(
        package=PACKAGE,
        executable=name,
        name=name,
        namespace=arguments["namespace"] or None,
        parameters=[typed] if typed else None,
        output="screen",
        on_exit=lambda _, context: None if context.is_shutdown else [Shutdown()],
        **options,
    )


def once_listening(localizer: Node, player: Action) -> Action:
    """Start the player when the localization node has subscribed. List this before the node."""
    waiting = [player]

    def on_output(event: Any) -> Action | None:
        return waiting.pop() if waiting and LISTENING.encode() in event.text else None

    return RegisterEventHandler(OnProcessIO(target_action=localizer, on_stdout=on_output))


def rviz(arguments: Arguments, frame_id: str) -> list[Action]:
    """RViz on the markers, if it is asked for."""
    if not is_on(arguments, "rviz"):
        return []
    configuration = Path(get_package_share_directory(PACKAGE), "resource", "talkers.rviz")
    return [
        Node(
            package="rviz2",
            executable="rviz2",
            arguments=["-d", str(configuration), "-f", frame_id or "mic_array"],
            remappings=[("/markers", in_namespace(arguments, "markers"))],
            parameters=[{"use_sim_time": is_on(arguments, "use_sim_time")}],
        )
    ]
