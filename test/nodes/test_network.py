"""What crosses from one host to another, and what must not: two network namespaces."""

import json
import os
import shutil
import subprocess
import sys
import uuid

import numpy as np
import pytest
import soundfile
from scenes import ARRAY, RATE, Talker

pytest.importorskip("srpnmf_ros.msg", reason="needs ROS: run the tests through tools/ros-env")

from srpnmf_ros.nodes import dds

ENV = {
    "ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET",  # the subnet is the link between the two
    "ROS_LOCALHOST_ONLY": "0",
    "RMW_IMPLEMENTATION": "rmw_fastrtps_cpp",
}
ROBOT_ADDRESS = "10.99.0.1"
# Prints a line of JSON for each message on the topics that it is given.
OBSERVER = """
import json, math, sys, rclpy
from diagnostic_msgs.msg import DiagnosticArray
from srpnmf_ros.msg import AudioFrame, DoaArray, Voice

def show(topic, message):
    stamp = message.header.stamp
    record = {"topic": topic, "stamp": stamp.sec + stamp.nanosec / 1e9}
    record["azimuths"] = [math.degrees(each.azimuth) for each in getattr(message, "sources", [])]
    record["status"] = [f"{each.name}: {each.message}" for each in getattr(message, "status", [])]
    print(json.dumps(record), flush=True)

rclpy.init()
node = rclpy.create_node("observer", namespace=sys.argv[1])
kinds = {"audio": AudioFrame, "voices": Voice, "doa": DoaArray, "diagnostics": DiagnosticArray}
for topic in sys.argv[2:]:
    kind = kinds[topic.split("/")[-1]]
    node.create_subscription(kind, topic, lambda message, topic=topic: show(topic, message), 1000)
rclpy.spin(node)
"""


class Observer:
    def __init__(self, ros, host, *topics, **env):
        command = (*host, sys.executable, "-c", OBSERVER, ros.namespace, *topics)
        self._process = ros.run(*command, env=ENV | env)

    def seen(self, topic):
        lines = (line for line in self._process.output.split("\n")[:-1] if line.startswith("{"))
        return [record for record in map(json.loads, lines) if record["topic"] == topic]

    def was_told(self, words, start=0):
        return any(words in str(each["status"]) for each in self.seen("/diagnostics")[start:])


def ip(*words):
    subprocess.run(["ip", *words], check=True)


@pytest.fixture
def hosts(ros):
    """Two command prefixes, each of which runs a command on one end of a veth pair."""
    if os.geteuid() or not (shutil.which("ip") and shutil.which("nft")):
        pytest.skip("needs root, iproute2 and nftables")
    names = [f"srpnmf-{uuid.uuid4().hex[:8]}" for _ in range(2)]
    if subprocess.run(["ip", "netns", "add", names[0]]).returncode:
        pytest.skip("can't make network namespaces here")
    try:
        ip("netns", "add", names[1])
        ip("-n", names[0], "link", "add", "eth0", "type", "veth", "peer", "eth0", "netns", names[1])
        for number, name in enumerate(names, start=1):
            ip("-n", name, "address", "add", f"10.99.0.{number}/24", "dev", "eth0")
            ip("-n", name, "link", "set", "eth0", "up")
            ip("-n", name, "link", "set", "lo", "up")
        # Fast DDS passes over an interface that is not running yet when it starts.
        shown = [["ip", "-n", name, "link", "show", "eth0"] for name in names]
        ros.wait(lambda: all(b"state UP" in subprocess.check_output(each) for each in shown))
        yield [("ip", "netns", "exec", name) for name in names]
    finally:
        for name in names:
            subprocess.run(["ip", "netns", "delete", name])


def lose(hosts, percent):
    """Drop packets in both directions, as a radio would: before fragments are put together."""
    rules = f"""flush ruleset
        table netdev link {{ chain lossy {{ type filter hook ingress device eth0 priority 0;
            numgen random mod 100 >= {100 - percent} drop; }}; }}"""
    for host in hosts:
        subprocess.run([*host, "nft", "-f", "-"], input=rules + "\n", text=True, check=True)


@pytest.fixture
def playing(tmp_path):
    """The capture node's parameters for an endless talker at 50°."""
    talker = Talker()
    speech = np.concatenate([talker.block(np.radians(50)) for _ in range(80)])
    soundfile.write(tmp_path / "talker.wav", speech / 2, RATE)
    return {"file": str(tmp_path / "talker.wav"), "loop": True}


def test_shared_audio_survives_packet_loss_and_a_partition(hosts, ros, playing):
    robot, computer = hosts
    observer = Observer(ros, computer, "doa", "/diagnostics")
    # Namespaces share their memory, which Fast DDS 3 would use to get around the link.
    by_link = ENV | {"FASTDDS_BUILTIN_TRANSPORTS": "UDPv4"}
    nodes = [
        ros.start("localization_node", ARRAY, prefix=computer, env=by_link),
        ros.start("capture_node", playing | {"share_audio": True}, prefix=robot, env=ENV),
    ]
    source = Observer(ros, robot, "audio")

    def next_results(count):
        start = len(observer.seen("doa"))
        ros.wait(lambda: len(observer.seen("doa")) >= start + count, "results")
        return observer.seen("doa")[start : start + count]

    def share_right(results):
        return np.mean([each["azimuths"] == pytest.approx([50], abs=10) for each in results])

    def sent():
        return ros.wait(lambda: source.seen("audio"))[-1]["stamp"]

    next_results(20)
    lose(hosts, 5)
    lossy = next_results(40)
    assert np.diff([each["stamp"] for each in lossy]) == pytest.approx(0.1, abs=1e-3)
    assert share_right(lossy) > 0.9

    lose(hosts, 100)
    cut, last_sent = len(observer.seen("/diagnostics")), sent()
    ros.wait(lambda: sent() > last_sent + 7, "more audio than the publisher keeps")
    ros.wait(lambda: observer.was_told("No audio on topic", cut))
    lose(hosts, 5)
    assert share_right(next_results(70)[20:]) > 0.9
    ros.wait(lambda: observer.was_told("A gap", cut))
    ros.wait(lambda: observer.seen("doa")[-1]["stamp"] > sent() - 2, "no lag")
    assert [node.interrupt() for node in nodes] == [0, 0]


@pytest.mark.parametrize("discovery_range", ["SUBNET", "LOCALHOST"])
def test_another_host_gets_the_results_and_no_audio(hosts, ros, playing, discovery_range):
    if os.environ.get("ROS_DISTRO") == "humble" and discovery_range == "LOCALHOST":
        pytest.skip("Humble has no discovery range")
    robot, computer = hosts
    settings = {"ROS_AUTOMATIC_DISCOVERY_RANGE": discovery_range}
    audio = ("audio", "voices", "player/audio", "shared/audio")
    peers = settings | {"ROS_STATIC_PEERS": ROBOT_ADDRESS}
    remote = Observer(ros, computer, *audio, "doa", "/diagnostics", **peers)
    local = Observer(ros, robot, *audio, **settings)
    for node in ("localization_node", "separation_node"):
        ros.start(node, ARRAY, prefix=robot, env=ENV | settings)
    for space, share, env in (
        ("", {}, {}),
        ("/player", {"share_audio": True}, dds.loopback_environment()),  # as for `ros2 bag play`
        ("/shared", {"share_audio": True}, {}),
    ):
        where = {"namespace": ros.namespace + space, "prefix": robot}
        ros.start("capture_node", playing | share, env=ENV | settings | env, **where)

    ros.wait(lambda: all(len(local.seen(topic)) > 10 for topic in audio), "audio on the robot")
    ros.wait(lambda: len(remote.seen("doa")) > 10 and len(remote.seen("shared/audio")) > 10)
    for node in ("capture_node", "localization_node", "separation_node"):
        ros.wait(lambda node=node: remote.was_told(f"{ros.namespace[1:]}/{node}"), node)
    assert [topic for topic in audio if remote.seen(topic)] == ["shared/audio"]


@pytest.fixture
def environment(monkeypatch, tmp_path):
    """A copy of the variables, with no profile named, in an empty folder."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith("FAST")}
    monkeypatch.setattr(os, "environ", kept)
    monkeypatch.chdir(tmp_path)
    return kept


def test_our_profile_gives_way_only_to_one_that_is_read(environment, tmp_path):
    (tmp_path / "own.xml").write_text("<profiles/>")
    environment["FASTDDS_DEFAULT_PROFILES_FILE"] = "own.xml"
    dds.use_profile()
    assert environment["FASTDDS_DEFAULT_PROFILES_FILE"] == "own.xml"
    is_ours_named = "FASTRTPS_DEFAULT_PROFILES_FILE" in environment
    assert is_ours_named == (dds.fast_dds_version() == 2)


@pytest.mark.parametrize(
    ("name", "value", "is_confined"),
    [
        ("FASTRTPS_DEFAULT_PROFILES_FILE", "tuning.xml", True),
        ("FASTRTPS_DEFAULT_PROFILES_FILE", "routing.xml", False),
        ("ROS_DISCOVERY_SERVER", ";127.0.0.1:11811;", True),
        ("ROS_DISCOVERY_SERVER", "127.0.0.1;10.99.0.2:11811", False),
        ("FASTDDS_BUILTIN_TRANSPORTS", "UDPv4", True),
        ("FASTDDS_BUILTIN_TRANSPORTS", "LARGE_DATA", False),
    ],
)
def test_what_stops_confinement_is_named(environment, tmp_path, name, value, is_confined):
    (tmp_path / "tuning.xml").write_text("<profiles><!-- no transport --><publisher/></profiles>")
    (tmp_path / "routing.xml").write_text("<profiles><transport_descriptors/></profiles>")
    environment[name] = value
    warnings = []
    assert dds.can_confine(warnings.append) == is_confined
    assert [value in each for each in warnings] == ([] if is_confined else [True])


def test_a_node_that_cant_confine_its_audio_says_so(hosts, ros, playing):
    robot, _ = hosts
    transports = {"FASTDDS_BUILTIN_TRANSPORTS": "UDPv6"}
    node = ros.start("capture_node", playing, prefix=robot, env=ENV | transports)
    ros.wait(lambda: "Other hosts may be able to listen" in node.output)
    assert node.interrupt() == 0
