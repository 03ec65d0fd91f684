"""A bag through the localization node: ros2 launch srpnmf_ros replay.launch.py bag:=… array:=…"""

from pathlib import Path
from tempfile import NamedTemporaryFile

import yaml
from launch.actions import ExecuteProcess

from srpnmf_ros.config.node_parameters import heading_topic_in
from srpnmf_ros.errors import InputError
from srpnmf_ros.io.bags.audio import AudioBag
from srpnmf_ros.io.bags.types import ODOMETRY
from srpnmf_ros.nodes import dds, launching
from srpnmf_ros.nodes.supervision import BagPlayer
from srpnmf_ros.values import as_number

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
    path = Path(arguments["bag"]).expanduser().absolute()
    if not arguments["bag"] or not path.exists():
        raise InputError(f"There is no bag at {arguments['bag']!r}. Give bag:= its folder.")
    names = ["localization_node", *(["separation_node"] if arguments.is_on("voices") else [])]
    parameters = launching.parameters_for(names, arguments)
    values = parameters["localization_node"]
    bag = AudioBag(path, arguments["topic"], arguments["heading_topic"] or heading_topic_in(values))
    if bag.storage.is_ros1:
        raise InputError("rosbag2 can't play a ROS 1 bag. Give it to localization.launch.py file:=")

    resume = [*launching.once_active(names, arguments), f"--resume={arguments.full_name(PLAYER)}"]
    frame_id = values.get("fixed_frame") or values.get("frame_id") or bag.frame_id
    return [
        *launching.rviz(arguments, frame_id),
        *(listener(name, arguments, parameters[name], bag) for name in names),
        player(arguments, path, bag, values),
        ExecuteProcess(cmd=resume, name="resume", output="screen"),
    ]


def listener(name, arguments, parameters, bag):
    """A node, subscribed to the bag's own topics, and reliably so that it loses nothing."""
    parameters |= {"audio_type": bag.storage.topics[bag.topic].type}
    topics = [bag.topic]
    if name == "localization_node":
        parameters |= {"odometry_topic": "", "imu_topic": ""}
        if bag.heading_topic:
            is_odometry = bag.storage.topics[bag.heading_topic].type == ODOMETRY
            parameters["odometry_topic" if is_odometry else "imu_topic"] = bag.heading_topic
            topics.append(bag.heading_topic)
        if bag.heading_topic or parameters.get("fixed_frame"):
            topics.append("/tf")
    for topic in topics:
        parameters[f"qos_overrides.{topic}.subscription.reliability"] = "reliable"
    remappings = [("audio", bag.topic), ("audio_info", bag.info_topic or "audio_info")]
    return launching.node(name, arguments, parameters, remappings=remappings)


def player(arguments, path, bag, values):
    """`ros2 bag play` on the nodes' inputs. It is paused until they are connected to it."""
    rate = as_number("rate", arguments["rate"], (0.01, 100.0))
    delay = as_number("delay", arguments["delay"], (0.0, 600.0), "s")
    topics = list(filter(None, (bag.topic, bag.info_topic, bag.heading_topic)))
    if values.get("fixed_frame") or bag.heading_topic:
        topics += [topic for topic in launching.TF_TOPICS if topic in bag.storage.topics]
    latched = (bag.info_topic, "/tf_static")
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
    is_confined = not values.get("share_audio") and dds.can_confine(launching.warn)
    return BagPlayer(
        cmd=command,
        name="play",
        output="screen",
        additional_env=dds.loopback_environment() if is_confined else None,
        on_exit=lambda *_: Path(file.name).unlink(),
    )
