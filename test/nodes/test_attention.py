"""The examples in a closed loop, with music playing: they move the array that they hear by."""

import cmath
import itertools
import math

import pytest
from open_air import Emitter, at, music, period_of, voice
from scenes import ARRAY, PRESET

pytest.importorskip("srpnmf_ros.msg", reason="needs ROS: run the tests through tools/ros-env")

from geometry_msgs.msg import PoseStamped, Twist, TwistStamped
from nav_msgs.msg import Odometry
from rclpy.time import Time
from ros_harness import EPOCH_NS, audio_frames
from rosgraph_msgs.msg import Clock
from srpnmf_ros.msg import AudioFrame, Doa, DoaArray, TalkerArray

from srpnmf_ros import Pose, load_array

MUSIC = Emitter(music(), at(-90, 2.5), level=0.015)


class Robot:
    """A base with the array on it, which moves a period at a time."""

    def __init__(self, ros, *sources):
        ros.start("localization_node", ARRAY | {"odometry_topic": "odom"})
        self.sources, self.array = (*sources, MUSIC), load_array(PRESET)
        self.audio = ros.publisher(AudioFrame, "audio")
        self.odometry = ros.publisher(Odometry, "odom")
        self.place, self.yaw, self.periods = 0j, 0.0, 0

    @property
    def pose(self):
        return Pose.from_angles(self.yaw, position=(self.place.real, self.place.imag, 0.0))

    def move(self, step, turn):
        before = self.pose
        self.place, self.yaw = self.place + step, self.yaw + turn
        block = period_of(self.array, self.sources, self.periods, before.toward(self.pose, 0.5))
        reading = Odometry(child_frame_id="base_link")
        reading.header.frame_id = "odom"
        reading.header.stamp = Time(nanoseconds=EPOCH_NS + (self.periods + 1) * 10**8).to_msg()
        position, orientation = reading.pose.pose.position, reading.pose.pose.orientation
        position.x, position.y, _ = self.pose.position
        _, _, orientation.z, orientation.w = self.pose.orientation
        self.odometry.publish(reading)
        self.audio.publish(*audio_frames(block, first_sample=self.periods * len(block)))
        self.periods += 1


def start_attention(ros, kind):
    """On our clock its watchdog keeps quiet, so each command answers one estimate."""
    remaps = ("-r", "/clock:=clock", "-r", "doa:=relayed")
    attention = ros.start("attention_node", {"use_sim_time": True}, arguments=remaps)
    return attention, ros.connect(kind, "cmd_vel"), ros.publisher(DoaArray, "relayed")


def test_robot_turns_all_the_way_to_each_caller_and_stops(ros):
    behind, aside = 175, 60
    robot = Robot(
        ros, Emitter(voice(1), at(behind), ((1, 2),)), Emitter(voice(0), at(aside), ((7, 10),))
    )
    attention, commands, relay = start_attention(ros, TwistStamped)
    # Estimates go through here because only our own topics can be known to be matched.
    ros.node.create_subscription(DoaArray, "doa", relay.publish, 10)
    clock = ros.publisher(Clock, "clock")
    ros.meet("localization_node")
    ros.meet("attention_node")

    speed = 0.0
    for until, azimuth in [(10, 0), (70, behind), (120, aside)]:
        while robot.periods < until:
            robot.move(0, 0.1 * speed)
            speed = ros.wait(lambda: commands).pop().twist.angular.z
        assert math.degrees(robot.yaw) == pytest.approx(azimuth, abs=5)
        assert speed == 0

    def answer_to_silence():
        clock.publish(Clock(clock=Time(nanoseconds=next(ticks)).to_msg()))
        return commands

    ticks = itertools.count(10**8, 10**8)
    assert ros.wait(answer_to_silence)[0].twist == Twist()  # with no estimates, it holds still
    assert attention.interrupt() == 0


def test_without_odometry_the_robot_keeps_still_and_says_why(ros):
    attention, commands, relay = start_attention(ros, Twist)
    ros.meet("attention_node")
    relay.publish(DoaArray(sources=[Doa(id=1, azimuth=1.0, active=True)]))
    assert ros.wait(lambda: commands) == [Twist()]
    ros.wait(lambda: "No odometry on `odom`" in attention.output)


def test_robot_comes_to_a_metre_from_its_caller(ros):
    caller = at(140, 4)
    robot = Robot(ros, Emitter(voice(1), caller, ((1, math.inf),)))
    come = ros.start("come_node", arguments=("-r", "talkers:=relayed"))
    goals, talkers = ros.connect(PoseStamped, "goal_pose"), ros.connect(TalkerArray, "talkers")
    relay = ros.publisher(TalkerArray, "relayed")
    ros.meet("localization_node")
    ros.meet("come_node")

    while robot.periods < 130:
        # A stand-in for Nav2, which drives straight to the latest goal at 0.4 m/s.
        goal = goals[-1].pose.position if goals else None
        distance, heading = cmath.polar(complex(goal.x, goal.y) - robot.place if goal else 0)
        turn = math.remainder(heading - robot.yaw, math.tau) * (distance > 0.01)
        robot.move(cmath.rect(min(distance, 0.04), heading), max(-0.1, min(turn, 0.1)))
        relay.publish(ros.wait(lambda: talkers).pop())
        if robot.periods % 10 == 0:
            ros.meet("come_node")  # so that it is never far behind
        assert abs(robot.place - caller) > 0.7
        assert robot.periods > 10 or not goals
    last = goals[-1]
    assert last.header.frame_id == "odom"
    assert abs(robot.place - caller) == pytest.approx(1, abs=0.25)
    facing = complex(last.pose.orientation.w, last.pose.orientation.z) ** 2
    assert abs(cmath.phase((caller - robot.place) / facing)) < math.radians(10)
    assert come.interrupt() == 0
