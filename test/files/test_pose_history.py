"""Poses from TF, odometry and IMUs. The messages are rosbags', which have rclpy's fields."""

import math
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rosbags.typesys import Stores, get_typestore
from scipy.spatial.transform import Rotation, Slerp

from srpnmf_ros import Pose
from srpnmf_ros.engine.mount import mounting
from srpnmf_ros.io.poses import PoseHistory
from srpnmf_ros.io.stream import NS

STORE = get_typestore(Stores.ROS2_HUMBLE)
TYPES = {name.rpartition("/")[2]: kind for name, kind in STORE.types.items()}
START = 100  # s

angles = st.floats(-3, 3)
poses = st.builds(Pose.from_angles, angles, angles, angles, st.tuples(angles, angles, angles))


def ns(time):
    return round((START + time) * NS)


def header(time, frame):
    return TYPES["Header"](TYPES["Time"](*divmod(ns(time), NS)), frame)


def tf(time, *links):
    def stamped(parent, child, pose):
        parts = TYPES["Vector3"](*pose.position), TYPES["Quaternion"](*pose.orientation)
        return TYPES["TransformStamped"](header(time, parent), child, TYPES["Transform"](*parts))

    return TYPES["TFMessage"]([stamped(*link) for link in links])


def odometry(time, pose):
    inner = TYPES["Pose"](TYPES["Point"](*pose.position), TYPES["Quaternion"](*pose.orientation))
    with_covariance = TYPES["PoseWithCovariance"](inner, np.zeros(36))
    return TYPES["Odometry"](header(time, "odom"), "base", with_covariance, None)


def imu(time, frame, orientation=(0, 0, 0, 0), rate=(0, 0, 0), gravity=(0, 0, 0)):
    vector, unknown = TYPES["Vector3"], np.zeros(9)
    attitude = TYPES["Quaternion"](*orientation)
    fields = attitude, unknown, vector(*rate), unknown, vector(*gravity), unknown
    return TYPES["Imu"](header(time, frame), *fields)


def driven(time):
    return Pose.from_angles(time, position=(time, 0.0, 0.0))


def matrix(pose):
    result = np.eye(4)
    result[:3, :3], result[:3, 3] = Rotation.from_quat(pose.orientation).as_matrix(), pose.position
    return result


@given(poses, poses, st.floats(0, 1))
def test_poses_compose_invert_and_interpolate(first, second, share):
    assert first.rotation == pytest.approx(matrix(first)[:3, :3])
    expected = np.linalg.inv(matrix(first)) @ matrix(second)
    assert matrix(first.inverse() @ second) == pytest.approx(expected, abs=1e-9)
    slerp = Slerp([0, 1], Rotation.from_quat([first.orientation, second.orientation]))
    assert first.toward(second, share).rotation == pytest.approx(slerp(share).as_matrix(), abs=1e-6)


@given(st.tuples(angles, angles, angles).filter(lambda up: math.hypot(*up) > 0.1))
def test_a_mounting_has_its_up_axis_up_and_x_or_y_ahead(up):
    rotation = mounting(up).rotation
    assert rotation[2] == pytest.approx(np.divide(up, math.hypot(*up)), abs=1e-9)
    ahead, left, _ = rotation[:, int(abs(rotation[2, 0]) >= 0.9)]
    assert ahead > 0 and left == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize("little_endian", [None, True, False], ids=["message", "little", "big"])
@given(mount=poses, dock=poses, time=st.floats(0, 1.3))
def test_any_two_frames_at_any_time_from_messages_or_their_bytes(little_endian, mount, dock, time):
    def add(message, **options):
        if little_endian is not None:
            kind = message.__msgtype__
            message = bytes(STORE.serialize_cdr(message, kind, little_endian=little_endian))
        history.transforms.add(message, **options)

    history = PoseHistory("/dock")
    add(tf(-50, ("base", "/mic", mount), ("odom", "dock", dock)), static=True)
    for step in (0, 2, 1, 3, 3, 4, 5):
        add(tf(step / 5, ("base", "wheel_1", dock), ("odom", "base", driven(step / 5))))
    expected = np.linalg.inv(matrix(dock)) @ matrix(driven(time)) @ matrix(mount)
    assert matrix(history.at(ns(time), "mic")) == pytest.approx(expected, abs=1e-6)
    assert not history.problem


@given(st.binary(max_size=200))
def test_damaged_bytes_are_survived(data):
    history = PoseHistory("odom")
    history.transforms.add(b"\0\1\0\0" + data)
    assert history.at(ns(0), "mic") is None


@pytest.mark.parametrize(
    ("links", "time", "cause"),
    [
        ([], 0, "No transform has come"),
        ([("odom", "base")], 0, "no frame 'mic', only base, odom"),
        ([("odom", "base"), ("head", "mic")], 0, "trees end at head and odom"),
        ([("mic", "base"), ("base", "mic")], 0, "loop"),
        ([("odom", "mic")], 3, "from odom to mic is stale: the nearest is 3.0 s older"),
        ([("odom", "mic")], -60, "60.0 s newer.*use_sim_time"),
    ],
)
def test_a_missing_pose_has_its_cause_and_is_survived(links, time, cause):
    history = PoseHistory("odom")
    history.transforms.add(tf(0, *((*link, driven(0)) for link in links)))
    assert history.at(ns(time), "mic") is None
    assert re.search(cause, history.problem)
    history.transforms.add(tf(time, ("odom", "base", driven(1)), ("base", "mic", driven(0))))
    assert history.at(ns(time), "mic").yaw == pytest.approx(1)
    assert not history.problem


def test_a_broken_transform_is_named():
    history = PoseHistory("odom")
    history.transforms.add(tf(0, ("odom", "mic", Pose((0, 0, 0, 0), (0, 0, 0)))))
    assert history.at(ns(0), "mic") is None
    assert "from odom to mic holds NaN or a quaternion of zeros" in history.problem


def test_a_slow_publisher_is_not_stale_between_its_readings():
    history = PoseHistory("map")
    for time in range(4):
        history.transforms.add(tf(time, ("map", "mic", driven(0))))
    assert history.at(ns(3.95), "mic") and not history.at(ns(6), "mic")


@pytest.mark.parametrize("fixed_frame", ["", "odom"])
def test_odometry_carries_the_array_where_tf_puts_it_or_else_at_its_child_frame(fixed_frame):
    history, mount = PoseHistory(fixed_frame), Pose.from_angles(1, 0.5, position=(0.1, 0, 0.6))
    for time in (0, 0.1):
        history.add(odometry(time, driven(time)))
    found = history.at(ns(0.05), "mic")
    assert found.of_base and matrix(found) == pytest.approx(matrix(driven(0.05)))
    assert (history.fixed_frame, bool(history.problem)) == ("odom", bool(fixed_frame))
    history.transforms.add(tf(0, ("base", "mic", mount)), static=True)
    found = history.at(ns(0.05), "mic")
    assert not found.of_base and matrix(found) == pytest.approx(matrix(driven(0.05) @ mount))


@pytest.mark.parametrize("knows", ["orientation", "gravity", "tf"])
@given(mount=poses)
def test_an_imu_gives_the_turn_however_it_is_mounted(knows, mount):
    history, up = PoseHistory(), mount.rotation[2]
    if knows == "tf":
        history.transforms.add(tf(0, ("base", "imu", mount)), static=True)
    for time in np.arange(11) / 10:
        attitude = (driven(time) @ mount).orientation if knows == "orientation" else (0, 0, 0, 0)
        history.add(imu(time, "imu", attitude, up, 9.8 * up * (knows == "gravity")))
    first, last = history.at(ns(0)), history.at(ns(1))
    assert (first.inverse() @ last).yaw == pytest.approx(1)
    assert last.position is None and not history.problem


@pytest.mark.parametrize(
    ("frame", "rate"), [("imu", (0, 0, 1)), ("camera_gyro_optical_frame", (0, -1, 0))]
)
def test_a_gyroscope_with_nothing_to_show_the_vertical_says_what_is_assumed(frame, rate):
    history = PoseHistory()
    for time in (0, 0.2):
        history.add(imu(time, frame, rate=rate))
    assert history.at(ns(0.2)).yaw == pytest.approx(0.2)
    assert "axis is taken to point up" in history.problem
