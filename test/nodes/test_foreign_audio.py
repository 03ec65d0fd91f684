"""The node beside another package's driver, whose messages are built here."""

import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
from scenes import ARRAY, demo, hears

pytest.importorskip("srpnmf_ros.msg", reason="needs ROS: run the tests through tools/ros-env")

from ros_harness import stamp_ns
from srpnmf_ros.msg import DoaArray

FILES = {
    "msg/AudioFrame.msg": "std_msgs/Header header\nstring format\nuint32 channel_count\n"
    "uint32 sampling_frequency\nuint32 frame_sample_count\nuint8[] data",
    "msg/AudioData.msg": "uint8[] data",
    "msg/AudioDataStamped.msg": "std_msgs/Header header\nAudioData audio",
    "msg/AudioInfo.msg": "uint8 channels\nuint32 sample_rate\nstring sample_format\n"
    "uint32 bitrate\nstring coding_format",
    "package.xml": """<package format="3"><name>driver_msgs</name><version>0.0.0</version>
        <description>Test</description><license>Apache-2.0</license>
        <maintainer email="test@example.org">Test</maintainer><depend>std_msgs</depend>
        <member_of_group>rosidl_interface_packages</member_of_group>
        <export><build_type>ament_cmake</build_type></export></package>""",
    "CMakeLists.txt": """cmake_minimum_required(VERSION 3.16)
        project(driver_msgs)
        find_package(ament_cmake REQUIRED)
        find_package(rosidl_default_generators REQUIRED)
        find_package(std_msgs REQUIRED)
        file(GLOB messages RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} msg/*)
        rosidl_generate_interfaces(driver_msgs ${messages} DEPENDENCIES std_msgs)
        ament_package()""",
}
# A process of its own, because ROS finds a message's libraries only on the path it started with.
DRIVER = """
import array, itertools, sys, time, numpy, rclpy
from driver_msgs.msg import AudioData, AudioDataStamped, AudioFrame, AudioInfo
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.time import Time

kind, namespace, samples = globals()[sys.argv[1]], sys.argv[2], numpy.load(sys.argv[3])
rclpy.init()
node = rclpy.create_node("driver", namespace=namespace)
latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
info = node.create_publisher(AudioInfo, "audio_info", latched)
info.publish(AudioInfo(channels=6, sample_rate=16000, sample_format="S16LE", coding_format="wave"))
audio = node.create_publisher(kind, "audio", rclpy.qos.qos_profile_sensor_data)
for number, block in enumerate(itertools.cycle(numpy.split(samples, len(samples) // 800))):
    data = array.array("B", (block * 32768).astype("<i2").tobytes())
    if kind is AudioFrame:
        message = kind(format="signed_16", channel_count=6, sampling_frequency=16000, data=data)
    else:
        message = kind(audio=AudioData(data=data))
    message.header.stamp = Time(nanoseconds=10**12 + number * 50_000_000).to_msg()
    time.sleep(0.05)
    audio.publish(message)
"""


@pytest.fixture(scope="module")
def driver_env(tmp_path_factory):
    if not shutil.which("colcon"):
        pytest.skip("needs colcon")
    workspace = tmp_path_factory.mktemp("driver")
    (workspace / "src/msg").mkdir(parents=True)
    for name, text in FILES.items():
        (workspace / "src" / name).write_text(text + "\n")
    subprocess.run(["colcon", "build", "--merge-install"], cwd=workspace, check=True)
    install = workspace / "install"
    package = next(install.glob("**/*-packages"))
    paths = {"PYTHONPATH": package, "LD_LIBRARY_PATH": install / "lib"}
    return {name: f"{path}:{os.environ[name]}" for name, path in paths.items()}


@pytest.mark.parametrize(
    ("kind", "parameters"),
    [
        ("AudioFrame", {}),
        ("AudioDataStamped", {}),
        ("AudioDataStamped", {"audio_type": "driver_msgs/AudioDataStamped"}),
    ],
)
def test_localizes_a_drivers_own_messages(ros, driver_env, tmp_path, kind, parameters):
    ros.start("localization_node", ARRAY | parameters, env=driver_env)
    results = ros.connect(DoaArray, "doa")
    np.save(tmp_path / "samples.npy", demo(5, 7))
    arguments = (kind, ros.namespace, tmp_path / "samples.npy")
    ros.run(sys.executable, "-c", DRIVER, *arguments, env=driver_env)
    ros.wait(lambda: results and hears(results[-1], 30) and hears(results[-1], -100), "both")
    assert (stamp_ns(results[-1]) - 10**12) % 50_000_000 == 0  # on the driver's clock


def test_names_a_type_that_is_not_installed(ros, driver_env, tmp_path):
    ros.start("localization_node", ARRAY)
    np.save(tmp_path / "samples.npy", demo(5, 6))
    arguments = ("AudioFrame", ros.namespace, tmp_path / "samples.npy")
    ros.run(sys.executable, "-c", DRIVER, *arguments, env=driver_env)
    ros.status(lambda status: "driver_msgs/msg/AudioFrame is not installed" in status.message)
