"""The example node in a closed loop: its commands turn the array that it listens through."""

import itertools
import math

import pytest
from scenes import ARRAY, Talker

pytest.importorskip("srpnmf_ros.msg", reason="needs ROS: run the tests through tools/ros-env")

from geometry_msgs.msg import Twist
from nav_msgs.msg import Odometry
from rclpy.time import Time
from ros_harness import EPOCH_NS, audio_frames
from rosgraph_msgs.msg import Clock
from srpnmf_ros.msg import AudioFrame, DoaArray


def test_robot_turns_to_each_speaker_and_stops(ros):
    ros.start("localization_node", ARRAY | {"odometry_topic": "odom"})
    # On our clock its watchdog keeps quiet, so each command answers one estimate. They go through
    # here because only our own topics can be known to be matched.
    remaps = ("-r", "/clock:=clock", "-r", "doa:=relayed")
    attention = ros.start("attention_node", {"use_sim_time": True}, arguments=remaps)
    commands, clock = ros.collect(Twist, "cmd_vel"), ros.publisher(Clock, "clock")
    ros.node.create_subscription(DoaArray, "doa", ros.publisher(DoaArray, "relayed").publish, 10)
    audio, odometry = ros.publisher(AudioFrame, "audio"), ros.publisher(Odometry, "odom")
    ros.meet("localization_node")
    ros.meet("attention_node")

    yaw = speed = 0.0
    step = 0
    for voice, bearing in enumerate([2.0, 0.3]):
        talker = Talker(voice)
        errors = []
        for _ in range(60):
            block = talker.block(bearing - (yaw + 0.05 * speed))
            yaw += 0.1 * speed
            reading = Odometry()
            reading.header.stamp = Time(nanoseconds=EPOCH_NS + (step + 1) * 10**8).to_msg()
            orientation = reading.pose.pose.orientation
            orientation.z, orientation.w = math.sin(yaw / 2), math.cos(yaw / 2)
            odometry.publish(reading)
            audio.publish(*audio_frames(block, first_sample=step * 1600))
            speed = ros.wait(lambda: commands).pop().angular.z
            step += 1
            errors.append(abs(yaw - bearing))
        assert max(errors[45:]) < math.radians(4)
        assert speed == 0

    def answer_to_silence():
        clock.publish(Clock(clock=Time(nanoseconds=next(ticks)).to_msg()))
        return commands

    ticks = itertools.count(10**8, 10**8)
    assert ros.wait(answer_to_silence)[0] == Twist()  # with no estimates, it holds the robot still
    assert attention.interrupt() == 0
