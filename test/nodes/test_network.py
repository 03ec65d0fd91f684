"""Capture on one host and localization on another: two network namespaces and a bad link."""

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

from srpnmf_ros.nodes import has_fast_dds_2

ENV = {
    "ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET",  # the subnet is the link between the two
    "ROS_LOCALHOST_ONLY": "0",
    "RMW_IMPLEMENTATION": "rmw_fastrtps_cpp",
}
OBSERVER = """
import json, math, sys, rclpy
from diagnostic_msgs.msg import DiagnosticArray
from srpnmf_ros.io.heading import stamp_of
from srpnmf_ros.msg import AudioFrame, DoaArray

def on_audio(message):
    print(json.dumps({"sent": stamp_of(message, 0) / 1e9}), flush=True)

def on_doa(message):
    azimuths = [math.degrees(source.azimuth) for source in message.sources]
    print(json.dumps({"stamp": stamp_of(message, 0) / 1e9, "azimuths": azimuths}), flush=True)

def on_diagnostics(message):
    for status in message.status:
        print(json.dumps({"status": status.message}), flush=True)

rclpy.init()
node = rclpy.create_node("observer", namespace=sys.argv[1])
if "audio" in sys.argv:
    node.create_subscription(AudioFrame, "audio", on_audio, 1)
else:
    node.create_subscription(DoaArray, "doa", on_doa, 1000)
    node.create_subscription(DiagnosticArray, "/diagnostics", on_diagnostics, 100)
rclpy.spin(node)
"""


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


@pytest.mark.skipif(not has_fast_dds_2(), reason="the nodes' profile is for Fast DDS 2")
def test_survives_packet_loss_and_a_partition(hosts, ros, tmp_path):
    talker = Talker()
    speech = np.concatenate([talker.block(np.radians(50)) for _ in range(80)])
    soundfile.write(tmp_path / "talker.wav", speech / 2, RATE)
    robot, computer = hosts
    observer = ros.run(*computer, sys.executable, "-c", OBSERVER, ros.namespace, env=ENV)
    looped = {"file": str(tmp_path / "talker.wav"), "loop": True}
    nodes = [
        ros.start("localization_node", ARRAY, prefix=computer, env=ENV),
        ros.start("capture_node", looped, prefix=robot, env=ENV),
    ]
    source = ros.run(*robot, sys.executable, "-c", OBSERVER, ros.namespace, "audio", env=ENV)

    def seen(key, by=observer):
        lines = (line for line in by.output.split("\n")[:-1] if line.startswith("{"))
        return [record for record in map(json.loads, lines) if key in record]

    def next_results(count):
        start = len(seen("stamp"))
        ros.wait(lambda: len(seen("stamp")) >= start + count, "results")
        return seen("stamp")[start : start + count]

    def share_right(results):
        return np.mean([each["azimuths"] == pytest.approx([50], abs=10) for each in results])

    def await_status(words, start):
        ros.wait(lambda: any(words in each["status"] for each in seen("status")[start:]), words)

    await_status("Receiving audio", 0)
    next_results(20)
    lose(hosts, 5)
    lossy = next_results(60)
    assert np.diff([each["stamp"] for each in lossy]) == pytest.approx(0.1, abs=1e-3)
    assert share_right(lossy) > 0.9

    lose(hosts, 100)
    cut, sent = len(seen("status")), ros.wait(lambda: seen("sent", source))[-1]["sent"]
    ros.wait(lambda: seen("sent", source)[-1]["sent"] > sent + 10, "10 s of audio")
    await_status("No audio on topic", cut)
    lose(hosts, 5)
    after = next_results(90)
    assert share_right(after[20:]) > 0.9
    await_status("A gap", cut)
    ros.wait(lambda: seen("stamp")[-1]["stamp"] > seen("sent", source)[-1]["sent"] - 2, "no lag")
    assert [node.interrupt() for node in nodes] == [0, 0]


def test_a_node_confined_to_its_host_is_not_heard_from_another(hosts, ros):
    robot, computer = hosts
    confined = ENV | {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST", "ROS_LOCALHOST_ONLY": "1"}
    if os.environ.get("ROS_DISTRO") != "humble":
        confined["ROS_LOCALHOST_ONLY"] = "0"
    observer = ros.run(*computer, sys.executable, "-c", OBSERVER, ros.namespace, env=ENV)
    for name, env in (("confined", confined), ("open", ENV)):
        node = ros.start("localization_node", ARRAY, namespace=f"/{name}", prefix=robot, env=env)
        ros.wait(lambda node=node: "Listening" in node.output)
    ros.wait(lambda: observer.output.count("No audio on topic /open/") >= 4)
    assert "No audio on topic /confined/" not in observer.output
