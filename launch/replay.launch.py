"""A bag through the localization node: ros2 launch srpnmf_ros replay.launch.py bag:=… array:=…"""

from pathlib import Path
from tempfile import NamedTemporaryFile

import yaml
from launch.actions import ExecuteProcess

from srpnmf_ros.config.node_parameters import heading_topic_in
from srpnmf_ros.errors import InputError
from srpnmf_ros.io.audio import open_audio
from srpnmf_ros.io.bags.storage import Storage
from srpnmf_ros.io.bags.topics import BagTopics
from srpnmf_ros.io.bags.types import ODOMETRY
from srpnmf_ros.nodes import dds, launching
from srpnmf_ros.nodes.supervision import BagPlayer
from srpnmf_ros.values import as_number, as_path

LIVE_ONLY = ("odometry_topic", "imu_topic")
ARGUMENTS = {name: each for name, each in launching.ARGUMENTS.items() if name not in LIVE_ONLY} | {
    "bag": ("", "A ROS 2 bag. Required."),
    "rate": ("1.0", "How many times faster than real time to play it."),
    "delay": ("0", "Seconds for which the player waits at least, for subscribers of your own."),
}
PLAYER = "replay_player"


def generate_launch_description():
    return launching.describe(ARGUMENTS, actions)


def actions(arguments):
    path = as_path(arguments["bag"]).absolute()
    if not arguments["bag"] or not path.exists():
        raise InputError(f"There is no bag at {arguments['bag']!r}. Give bag:= its folder.")
    names = ["localization_node", *(["separation_node"] if arguments.is_on("voices") else [])]
    parameters = launching.parameters_for(names, arguments)
    values = parameters["localization_node"]
    storage = Storage(path)
    if storage.is_ros1:
        raise InputError("rosbag2 can't play a ROS 1 bag. Give it to localization.launch.py file:=")
    heading_topic = arguments["heading_topic"] or heading_topic_in(values)
    bag = BagTopics(storage, arguments["topic"], heading_topic)
    # This refuses a bag whose audio can't be used.
    frame_id = open_audio(path, bag.audio, heading_topic="none").frame_id
    if not bag.heading and not values.get("fixed_frame"):
        bag.tf = bag.tf_static = None

    resume = [*launching.once_active(names, arguments), f"--resume={arguments.full_name(PLAYER)}"]
    return [
        *launching.rviz(arguments, values.get("fixed_frame") or values.get("frame_id") or frame_id),
        *(listener(name, arguments, parameters[name], storage, bag) for name in names),
        player(arguments, path, bag, values.get("share_audio")),
        ExecuteProcess(cmd=resume, name="resume", output="screen"),
    ]


def listener(name, arguments, parameters, storage, bag):
    """A node, subscribed to the bag's own topics, and reliably so that it loses nothing."""
    parameters["audio_type"] = storage.topics[bag.audio].type
    streams = [bag.audio]
    if name == "localization_node":
        streams += [bag.heading, bag.tf]
        parameters |= {"odometry_topic": "", "imu_topic": ""}
        if bag.heading:
            is_odometry = storage.topics[bag.heading].type == ODOMETRY
            parameters["odometry_topic" if is_odometry else "imu_topic"] = bag.heading
    for topic in filter(None, streams):
        parameters[f"qos_overrides.{topic}.subscription.reliability"] = "reliable"
    recorded = {
        "audio": bag.audio,
        "audio_info": bag.info,
        "/tf": bag.tf,
        "/tf_static": bag.tf_static,
    }
    remappings = [(ours, theirs) for ours, theirs in recorded.items() if theirs]
    return launching.node(name, arguments, parameters, remappings=remappings)


def player(arguments, path, bag, share_audio):
    """`ros2 bag play` on the nodes' inputs. It is paused until they are connected to it."""
    rate = as_number("rate", arguments["rate"], (0.01, 100.0))
    delay = as_number("delay", arguments["delay"], (0.0, 600.0), "s")
    latched = (bag.info, bag.tf_static)
    topics = list(filter(None, (bag.audio, bag.heading, bag.tf, *latched)))
    # Left to itself, the player keeps only ten messages for a subscriber that is behind.
    qos = {"history": "keep_last", "depth": 300, "reliability": "reliable"}
    profiles = {
        topic: qos | {"durability": "transient_local" if topic in latched else "volatile"}
        for topic in topics
    }
    with NamedTemporaryFile("w", prefix="replay_qos_", suffix=".yaml", delete=False) as file:
        yaml.safe_dump(profiles, file)

    command = [
        *("ros2", "bag", "play", str(path), "--topics", *topics),
        *("--start-paused", "--rate", str(rate)),
        *(["--delay", str(delay)] if delay else []),  # it refuses 0
        *("--remap", f"__ns:={arguments.namespace}", f"__node:={PLAYER}"),
        *("--qos-profile-overrides-path", file.name),
        *("--wait-for-all-acked", "5000", "--disable-keyboard-controls"),
        *(["--clock"] if arguments.is_on("use_sim_time") else []),
    ]
    is_confined = not share_audio and dds.can_confine(launching.warn)
    return BagPlayer(
        cmd=command,
        name="play",
        output="screen",
        additional_env=dds.loopback_environment() if is_confined else None,
        on_exit=lambda *_: Path(file.name).unlink(),
    )
