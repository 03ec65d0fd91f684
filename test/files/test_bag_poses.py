"""The array's pose from a bag's TF and odometry."""

import json
import math

import numpy as np
import pytest
from click.testing import CliRunner
from files.bags import START_NS, Bag
from plane_wave import talker

from srpnmf_ros import load_array
from srpnmf_ros.acoustics.pose import Pose
from srpnmf_ros.cli import main
from srpnmf_ros.io.audio import open_audio
from srpnmf_ros.io.bags.writer import BagWriter
from srpnmf_ros.io.stream import Block

MOUNT = Pose.from_angles(math.pi / 2, position=(0.2, 0.0, 1.0))


def base_at(seconds):
    return Pose.from_angles(0.0, position=(0.5 * seconds, 0.0, 0.0))


def write_drive(path, *, world="odom", tf_seconds=2.0, odometry=False, samples=None):
    """Two seconds of audio from a robot that drives ahead, with the array turned to its left."""
    samples = np.zeros((32000, 4)) if samples is None else samples
    with BagWriter(path) as bag:
        for step in range(21):
            stamp_ns = START_NS + step * 10**8
            if odometry:
                bag.odometry(stamp_ns, "odom", "base", base_at(step / 10))
            elif step / 10 <= tf_seconds:
                bag.transform(stamp_ns, world, "base", base_at(step / 10))
            if step == 15:  # latched, and found late by the recorder
                bag.transform(stamp_ns, "base", "head", MOUNT, static=True)
            if step < 20:
                bag.audio(
                    Block(samples[step * 1600 :][:1600], 16000, step * 1600, stamp_ns), "head"
                )
    return path


@pytest.mark.parametrize("name", ["b", "b.db3"])
@pytest.mark.parametrize(
    ("odometry", "fixed_frame"), [(False, "/odom"), (False, None), (True, None)]
)
def test_blocks_carry_the_arrays_pose_at_their_end(tmp_path, caplog, name, odometry, fixed_frame):
    bag = write_drive(tmp_path / name, odometry=odometry)
    audio = open_audio(bag, fixed_frame=fixed_frame)
    found = [(*block.pose.position, block.pose.yaw) for block in audio.blocks()]
    expected = [(0.2 + 0.05 * step, 0, 1, math.pi / 2) for step in range(1, 21)]
    assert np.allclose(found, expected) and audio.fixed_frame == "odom" and not caplog.text


@pytest.mark.parametrize(
    ("fixed_frame", "tf_seconds", "posed", "cause"),
    [("map", 2.0, 0, "no frame 'map'"), ("odom", 0.5, 10, "is stale")],
)
def test_a_missing_transform_is_reported_and_survived(
    tmp_path, caplog, fixed_frame, tf_seconds, posed, cause
):
    bag = write_drive(tmp_path / "b", tf_seconds=tf_seconds)
    poses = [block.pose for block in open_audio(bag, fixed_frame=fixed_frame).blocks()]
    assert [pose is not None for pose in poses] == [True] * posed + [False] * (20 - posed)
    assert cause in caplog.text and f"For {2 - posed / 10:.1f} s" in caplog.text


def test_no_pose_is_taken_unasked_from_tf_without_odom_or_against_the_users_word(tmp_path, caplog):
    unasked = open_audio(write_drive(tmp_path / "a", world="map"))
    refused = open_audio(write_drive(tmp_path / "b"), heading_topic="none")
    assert {block.pose for each in (unasked, refused) for block in each.blocks()} == {None}
    assert not caplog.text


@pytest.mark.parametrize("name", ["b", "b.bag"])
def test_of_two_robots_tf_the_audios_own_is_read(tmp_path, name):
    with Bag(tmp_path / name) as bag:
        bag.audio(np.zeros((1600, 2)), topic="/b/head/audio")
        for topic, x in {"/a/head/tf": 1.0, "/b/tf": 2.0, "/tf": 3.0}.items():
            bag.transform(topic, "odom", "mic", x)
    (block,) = open_audio(tmp_path / name, fixed_frame="odom").blocks()
    assert block.pose.position == pytest.approx((2, 0, 0))


@pytest.mark.parametrize("way", ["--fixed-frame map", "--set fixed_frame:=map", "--params p.yaml"])
def test_locate_gives_bearings_in_the_fixed_frame(tmp_path, monkeypatch, way):
    monkeypatch.chdir(tmp_path)
    write_drive(tmp_path / "b", world="map", samples=talker(load_array("pepper"), -90, seconds=2))
    (tmp_path / "p.yaml").write_text("localization_node: {ros__parameters: {fixed_frame: map}}")
    command = f"locate b --array pepper --format jsonl {way}"
    result = CliRunner().invoke(main, command.split())
    (source,) = [json.loads(line) for line in result.output.splitlines()][-1]["sources"]
    assert source["bearing_deg"] == pytest.approx(0, abs=4)
    assert source["position_m"] is None  # the robot drives straight at them
