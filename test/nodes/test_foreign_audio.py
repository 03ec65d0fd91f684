"""The node beside another package's driver."""

import array
from itertools import cycle

import numpy as np
import pytest
from scenes import ARRAY, demo, hears

pytest.importorskip("srpnmf_ros.msg", reason="needs ROS: run the tests through tools/ros-env")

from rclpy.qos import qos_profile_sensor_data
from rclpy.time import Time
from ros_harness import LATCHED, stamp_ns, values_of
from srpnmf_ros.msg import DoaArray

START_NS, STEP_NS = 10**12, 50_000_000


def drive(ros, classes, name, samples):
    """Publish the samples over and over, in real time, whenever the harness waits."""
    info = classes.AudioInfo(
        channels=6, sample_rate=16000, sample_format="S16LE", coding_format="wave"
    )
    ros.node.create_publisher(classes.AudioInfo, "audio_info", LATCHED).publish(info)
    kind = getattr(classes, name)
    audio = ros.node.create_publisher(kind, "audio", qos_profile_sensor_data)
    blocks = enumerate(cycle(np.split(samples, len(samples) // 800)))

    def send():
        number, block = next(blocks)
        data = array.array("B", (block * 32768).astype("<i2").tobytes())
        if name == "AudioFrame":
            message = kind(format="signed_16", channel_count=6, sampling_frequency=16000, data=data)
        else:
            message = kind(audio=classes.AudioData(data=data))
        message.header.stamp = Time(nanoseconds=START_NS + number * STEP_NS).to_msg()
        audio.publish(message)

    ros.node.create_timer(STEP_NS / 1e9, send)


@pytest.mark.parametrize("kind", ["AudioFrame", "AudioDataStamped"])
def test_localizes_a_drivers_own_messages(ros, foreign, kind):
    ros.start("localization_node", ARRAY, env=foreign.env)
    results = ros.collect(DoaArray, "doa")
    drive(ros, foreign.classes, kind, demo(5, 7))
    ros.wait(lambda: results and hears(results[-1], 30) and hears(results[-1], -100), "both")
    assert (stamp_ns(results[-1]) - START_NS) % STEP_NS == 0  # on the driver's clock


def test_names_a_dead_microphone_behind_a_driver(ros, foreign):
    parameters = ARRAY | {"audio_type": "driver_msgs/AudioDataStamped"}
    process = ros.start("localization_node", parameters, env=foreign.env)
    samples = demo(5, 7)
    samples[:, 3] = 0
    drive(ros, foreign.classes, "AudioDataStamped", samples)
    status = ros.status(lambda status: "Channel 3 is dead" in status.message)
    assert status.name.endswith("array") and "Check the wiring" in status.message
    assert values_of(status) == {"dead": "[3]"} and "Channel 3 is dead" in process.output


def test_names_a_type_that_is_not_installed(ros, foreign):
    ros.start("localization_node", ARRAY)
    drive(ros, foreign.classes, "AudioFrame", demo(5, 6))
    ros.status(lambda status: "driver_msgs/msg/AudioFrame is not installed" in status.message)
