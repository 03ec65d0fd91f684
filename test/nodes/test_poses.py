"""The localization node on a robot that moves: TF, odometry, IMUs and a played bag's poses."""

import math
import time

import numpy as np
import pytest
from scenes import ARRAY, PRESET, RATE, Talker, assert_same, demo, hears

pytest.importorskip("srpnmf_ros.msg", reason="needs ROS: run the tests through tools/ros-env")

from nav_msgs.msg import Odometry
from rclpy.duration import Duration
from rclpy.time import Time
from ros_harness import EPOCH_NS, LATCHED, PATIENCE, audio_frames, stamp_ns, transform
from running import Running
from sensor_msgs.msg import Imu
from srpnmf_ros.msg import TalkerArray
from visualization_msgs.msg import MarkerArray

from srpnmf_ros import Localizer, load_array
from srpnmf_ros.acoustics.pose import Pose
from srpnmf_ros.nodes.diagnostics import WARN


def deliver(publisher, messages):
    for message in messages:
        publisher.publish(message)
    assert publisher.wait_for_all_acked(Duration(seconds=PATIENCE))


def reliably(ros, topic):
    return {f"qos_overrides.{ros.namespace}/{topic}.subscription.reliability": "reliable"}


def turned(step):
    """Odometry after so many periods of turning at 1 rad/s."""
    reading = Odometry()
    reading.header.stamp = Time(nanoseconds=EPOCH_NS + step * 10**8).to_msg()
    orientation = reading.pose.pose.orientation
    orientation.z, orientation.w = math.sin(0.05 * step), math.cos(0.05 * step)
    return reading


def gyrated(step):
    """The same from a camera's bare gyroscope, whose y axis points down."""
    reading = Imu(header=turned(step).header)
    reading.orientation_covariance[0] = -1.0
    reading.angular_velocity.y, reading.linear_acceleration.y = -1.0, -9.8
    return reading


@pytest.mark.parametrize(
    ("parameter", "make"), [("odometry_topic", turned), ("imu_topic", gyrated)]
)
def test_turns_are_compensated(ros, parameter, make):
    node = Running(ros, ARRAY | {parameter: "heading"} | reliably(ros, "heading"))
    deliver(ros.publisher(type(make(0)), "heading"), map(make, range(31)))
    ros.status(lambda status: status.message.startswith("No heading"))

    talker, localizer = Talker(), Localizer(load_array(PRESET), RATE)
    yaws = 0.1 * np.arange(1, 31)
    blocks = [talker.block(1.0 - (yaw - 0.05)) for yaw in yaws]
    node.hear(audio_frames(np.concatenate(blocks)))
    estimates = [localizer.push(block, yaw=yaw)[0] for block, yaw in zip(blocks, yaws, strict=True)]
    assert_same(node.doa, estimates)
    assert hears(node.doa[-1], math.degrees(1.0 - 3.0))


def test_a_talker_is_placed_from_tf_and_faults_of_tf_are_survived(ros, foreign):
    talkers, markers = ros.collect(TalkerArray, "talkers"), ros.collect(MarkerArray, "markers")
    parameters = ARRAY | {"fixed_frame": "odom"} | reliably(ros, "tf")
    own_tree = ["-r", "/tf:=tf", "-r", "/tf_static:=tf_static"]
    node = Running(ros, parameters, arguments=own_tree, env=foreign.env)
    place, voice, since = np.array([1.5, 1.5]), Talker(), time.time_ns()

    def head_at(step):
        """It drives past at 0.5 m/s, and pans."""
        return Pose.from_angles(0.02 * step, position=(0.05 * step, 0.0, 1.0))

    def hear(start, end):
        heads = [head_at(step + 0.5) for step in range(start, end)]
        bearings = [np.angle(complex(*(place - each.position[:2]))) - each.yaw for each in heads]
        samples = np.concatenate([voice.block(each) for each in bearings])
        return node.hear(audio_frames(samples, first_sample=1600 * start))

    def sent(*arguments):
        return foreign.tf_message(transforms=[transform(*arguments)])

    moves = [sent("odom", "head", head_at(n), EPOCH_NS + n * 10**8) for n in range(61)]
    deliver(ros.publisher(foreign.tf_message, "tf"), moves)
    hear(0, 1)
    ros.status(lambda status: "TF has no frame 'ears'" in status.message, since=since)

    mount = sent("head", "ears", Pose(position=(0.0, 0.0, 0.2)))
    deliver(ros.publisher(foreign.tf_message, "tf_static", LATCHED), [mount])
    results = hear(1, 60)
    ros.wait(lambda: len(talkers) == len(results) == len(markers) - 1, "talkers and markers")
    assert {source.id for result in results for source in result.sources} == {1}
    first = next(message.talkers[0] for message in talkers if message.talkers)
    assert not first.has_position and math.isnan(first.position.x)

    header, (last,) = talkers[-1].header, talkers[-1].talkers
    assert (header.frame_id, header.stamp) == ("odom", results[-1].header.stamp)
    assert (last.origin.x, last.origin.y, last.origin.z) == pytest.approx((3.0, 0.0, 1.2))
    assert math.atan2(last.direction.y, last.direction.x) == pytest.approx(0.75 * math.pi, abs=0.1)
    assert last.has_position and math.dist((last.position.x, last.position.y), place) < 0.15
    assert 0 < last.position_covariance[0] < 0.1
    shown = {marker.ns: marker for marker in markers[-1].markers}
    assert shown["rays"].header == header and shown["rays"].points == [last.origin, last.position]
    assert shown["places"].pose.position == last.position

    assert hear(60, 70)[-1].sources  # the transforms have stopped
    assert ros.status(lambda status: "is stale" in status.message, since=since).level == WARN
    assert stamp_ns(talkers[-1]) < stamp_ns(node.doa[-1])


def test_a_played_bags_pose_is_awaited_when_its_audio_overtakes_it(ros):
    node = Running(ros)
    heading = ros.publisher(Odometry, "bag_heading")
    localizer, estimates = Localizer(load_array(PRESET), RATE), []
    for step, frame in enumerate(audio_frames(demo(1, 3)), start=1):
        if step == 1:  # as the capture node does
            deliver(heading, [turned(step)])
            node.audio.publish(frame)
        else:
            node.audio.publish(frame)
            time.sleep(0.02)  # the fault itself
            heading.publish(turned(step))
        node.await_results(EPOCH_NS + step * 10**8)
        estimates += localizer.push(np.reshape(frame.data, (-1, 6)), yaw=0.1 * step)
    assert_same(node.doa, estimates)
