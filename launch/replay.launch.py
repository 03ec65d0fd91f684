"""A bag through the localization node: ros2 launch srpnmf_ros replay.launch.py bag:=… array:=…"""

from pathlib import Path
from tempfile import NamedTemporaryFile

import yaml
from launch.actions import ExecuteProcess, Shutdown, TimerAction

from srpnmf_ros.config.node_parameters import heading_topic_in
from srpnmf_ros.config.settings import Setting
from srpnmf_ros.errors import InputError
from srpnmf_ros.io.bags.audio import AudioBag
from srpnmf_ros.io.bags.types import ODOMETRY
from srpnmf_ros.nodes import launching

LIVE_ONLY = ("odometry_topic", "imu_topic")
ARGUMENTS = {name: each for name, each in launching.ARGUMENTS.items() if name not in LIVE_ONLY} | {
    "bag": (None, "A ROS 2 bag."),
    "rate": ("1.0", "How many times faster than real time to play it."),
    # Fast DDS announces a process every 3 s, and may take that long to connect two.
    "delay": ("5.0", "Seconds for the player to connect before its first message."),
}
DRAIN = 3.0  # s for the node to finish after the player has


def generate_launch_description():
    return launching.describe(ARGUMENTS, actions)


def actions(arguments):
    path = Path(arguments["bag"]).expanduser().absolute()
    if not path.exists():
        raise InputError(f"There is no bag at {path}.")
    parameters = launching.parameters_for("localization_node", arguments)
    heading_topic = arguments["heading_topic"] or heading_topic_in(parameters)
    bag = AudioBag(path, arguments["topic"], heading_topic)
    if bag.storage.is_ros1:
        raise InputError("rosbag2 can't play a ROS 1 bag. Give it to localization.launch.py file:=")

    node = localizer(arguments, parameters, bag)
    return [
        launching.once_listening(node, player(arguments, path, bag)),
        *launching.rviz(arguments, arguments["frame_id"] or bag.frame_id),
        node,
    ]


def localizer(arguments, parameters, bag):
    """The node, subscribed to the bag's own topics, and reliably so that it loses nothing."""
    parameters |= {"audio_type": bag.storage.topics[bag.topic].type}
    parameters |= {"odometry_topic": "", "imu_topic": ""}
    if bag.heading_topic:
        is_odometry = bag.storage.topics[bag.heading_topic].type == ODOMETRY
        parameters["odometry_topic" if is_odometry else "imu_topic"] = bag.heading_topic
    for topic in filter(None, (bag.topic, bag.heading_topic)):
        parameters[f"qos_overrides.{topic}.subscription.reliability"] = "reliable"
    remappings = [("audio", bag.topic), ("audio_info", bag.info_topic or "audio_info")]
    return launching.node("localization_node", arguments, parameters, remappings=remappings)


def player(arguments, path, bag):
    """`ros2 bag play` on the node's inputs. The launch ends soon after it does."""
    rate = Setting("rate", 1.0, "", (0.01, 100.0)).parse(arguments["rate"])
    delay = Setting("delay", 0.0, "", (0.0, 600.0), "s").parse(arguments["delay"])
    topics = list(filter(None, (bag.topic, bag.info_topic, bag.heading_topic)))
    # Left to itself, the player keeps only ten messages for a subscriber that is behind.
    qos = {"history": "keep_last", "depth": 300, "reliability": "reliable"}
    profiles = {
        topic: qos | {"durability": "transient_local" if topic == bag.info_topic else "volatile"}
        for topic in topics
    }
    with NamedTemporaryFile("w", prefix="replay_qos_", suffix=".yaml", delete=False) as file:
        yaml.safe_dump(profiles, file)

    def finish(_, context):
        Path(file.name).unlink()
        return None if context.is_shutdown else [TimerAction(period=DRAIN, actions=[Shutdown()])]

    command = [
        *("ros2", "bag", "play", str(path), "--topics", *topics),
        *("--rate", str(rate), "--delay", str(delay)),
        *("--qos-profile-overrides-path", file.name),
        *("--wait-for-all-acked", "5000", "--disable-keyboard-controls"),
        *(["--clock"] if launching.is_on(arguments, "use_sim_time") else []),
    ]
    return ExecuteProcess(cmd=command, name="play", output="screen", on_exit=finish)
