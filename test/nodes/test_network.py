"""Capture on one host and localization on another: two network namespaces and a bad link."""

import json
import os
import shutil
import subprocess
import sys
import uuid
from pathlib import Path

import numpy as np
import pytest
import soundfile
from scenes import ARRAY, RATE, demo

pytest.importorskip("rclpy", reason="needs ROS: run the tests through tools/ros-env")

PROFILE = Path(__file__).resolve().parents[2] / "config" / "fastdds_lossy_link.xml"
ENV = {
    "ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET",  # the subnet is the link between the two
    "ROS_LOCALHOST_ONLY": "0",
    "RMW_IMPLEMENTATION": "rmw_fastrtps_cpp",
    "FASTRTPS_DEFAULT_PROFILES_FILE": str(PROFILE),
}
OBSERVER = """
import json, math, sys, time, rclpy
from diagnostic_msgs.msg import DiagnosticArray
from srpnmf_ros.msg import DoaArray

def on_doa(message):
    stamp = message.header.stamp.sec + message.header.stamp.nanosec / 1e9
    azimuths = [math.degrees(source.azimuth) for source in message.sources]
    print(json.dumps({"stamp": stamp, "arrival": time.time(), "azimuths": azimuths}), flush=True)

def on_diagnostics(message):
    for status in message.status:
        print(json.dumps({"status": status.message}), flush=True)

rclpy.init()
node = rclpy.create_node("observer", namespace=sys.argv[1])
node.create_subscription(DoaArray, "doa", on_doa, 100)
node.create_subscription(DiagnosticArray, "/diagnostics", on_diagnostics, 100)
rclpy.spin(node)
"""


def ip(*words):
    subprocess.run(["ip", *words], check=True)


@pytest.fixture
def hosts():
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


def test_survives_packet_loss_and_a_partition(hosts, ros, tmp_path):
    soundfile.write(tmp_path / "talker.wav", demo(1.2, 4.4), RATE)
    robot, computer = hosts
    observer = ros.run(*computer, sys.executable, "-c", OBSERVER, ros.namespace, env=ENV)
    source = {"file": str(tmp_path / "talker.wav"), "loop": True}
    nodes = [
        ros.start("localization_node", ARRAY, prefix=computer, env=ENV),
        ros.start("capture_node", source, prefix=robot, env=ENV),
    ]

    def seen(key):
        lines = (line for line in observer.output.split("\n")[:-1] if line.startswith("{"))
        return [record for record in map(json.loads, lines) if key in record]

    def next_results(count):
        start = len(seen("stamp"))
        ros.wait(lambda: len(seen("stamp")) >= start + count, "results")
        return seen("stamp")[start : start + count]

    def share_right(results):
        return np.mean([each["azimuths"] == pytest.approx([30], abs=10) for each in results])

    next_results(20)
    lose(hosts, 5)
    lossy = next_results(60)
    assert np.diff([each["stamp"] for each in lossy]) == pytest.approx(0.1, abs=1e-3)
    assert share_right(lossy) > 0.9

    lose(hosts, 100)
    with pytest.raises(subprocess.TimeoutExpired):
        nodes[0].wait(10)
    assert any("No audio on topic" in each["status"] for each in seen("status"))
    lose(hosts, 5)
    after = next_results(90)
    assert share_right(after[20:]) > 0.9
    assert any(each["status"].startswith("A gap") for each in seen("status"))
    ros.wait(lambda: (last := seen("stamp")[-1])["arrival"] - last["stamp"] < 2, "current results")
    assert [node.interrupt() for node in nodes] == [0, 0]
