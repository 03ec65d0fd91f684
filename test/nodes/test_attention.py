"""The example node in a closed loop: its commands turn the array that it listens through."""

import math

import pytest
from scenes import ARRAY, Talker

pytest.importorskip("rclpy", reason="needs ROS: run the tests through tools/ros-env")

from geometry_msgs.msg import Twist
from nav_msgs.msg import Odometry
from rclpy.time import Time
from ros_harness import EPOCH_NS, audio_frames
from srpnmf_ros.msg import AudioFrame


def test_robot_turns_to_each_speaker_and_stops(ros):
    ros.start("localization_node", ARRAY | {"odometry_topic": "odom"})
    attention = ros.start("attention_node")
    commands = ros.connect(Twist, "cmd_vel")
    audio, odometry = ros.publisher(AudioFrame, "audio"), ros.publisher(Odometry, "odom")
    ros.wait(lambda: commands)  # with no estimates yet, it holds the robot still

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
            commands.clear()
            audio.publish(*audio_frames(block, first_sample=step * 1600))
            speed = ros.wait(lambda: commands)[-1].angular.z
            step += 1
            errors.append(abs(yaw - bearing))
        assert max(errors[45:]) < math.radians(4)
        assert speed == 0
    assert attention.interrupt() == 0
