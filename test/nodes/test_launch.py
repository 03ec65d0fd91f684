"""The launch files, through the real launch system."""

import os
import re
import runpy
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import soundfile
from files.bags import Bag
from scenes import PRESET, RATE, assert_same, demo, expected, hears
from virtual_microphone import VirtualMicrophone, needs_pulseaudio

pytest.importorskip("launch_ros", reason="needs launch, which comes only with a ROS distribution")

from ament_index_python import get_package_share_directory
from launch import LaunchContext
from launch.utilities import perform_substitutions
from ros_harness import PATIENCE, stamp_ns
from srpnmf_ros.msg import DoaArray, Voice

from srpnmf_ros import InputError, load_array
from srpnmf_ros.evaluation.truth import read_truth
from srpnmf_ros.io.audio import open_audio
from srpnmf_ros.io.stream import Stream
from srpnmf_ros.nodes import launching

SHARE = Path(get_package_share_directory("srpnmf_ros"))
HAS_BAG = shutil.which("ros2") and not subprocess.run("ros2 bag -h >&2", shell=True).returncode
needs_rosbag2 = pytest.mark.skipif(not HAS_BAG, reason="needs `ros2 bag`")
LAUNCH = """
import sys, launch
from launch.launch_description_sources import PythonLaunchDescriptionSource as Source
arguments = [word.split(":=", 1) for word in sys.argv[2:]]
service = launch.LaunchService()
include = launch.actions.IncludeLaunchDescription(Source(sys.argv[1]), launch_arguments=arguments)
service.include_launch_description(launch.LaunchDescription([include]))
sys.exit(service.run())
"""
PARENT = """
from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, ExecuteProcess, IncludeLaunchDescription, LogInfo
from launch.launch_description_sources import PythonLaunchDescriptionSource as Source
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import PushRosNamespace

def generate_launch_description():
    ours = Source("{0}/launch/localization.launch.py")
    return LaunchDescription([
        ExecuteProcess(cmd=["sleep", "600"], name="base"),
        PushRosNamespace("{2}"),
        IncludeLaunchDescription(ours, launch_arguments={1}.items()),
        DeclareLaunchArgument("frame_id", default_value="laser"),
        LogInfo(msg=["The lidar's frame is ", LaunchConfiguration("frame_id")]),
    ])
"""


def start(ros, name, env=None, **arguments):
    words = [f"{key}:={value}" for key, value in ({"namespace": ros.namespace} | arguments).items()]
    if shutil.which("ros2"):
        return ros.run("ros2", "launch", "srpnmf_ros", f"{name}.launch.py", *words, env=env)
    file = SHARE / "launch" / f"{name}.launch.py"
    return ros.run(sys.executable, "-c", LAUNCH, file, *words, env=env)


def part(name, function, *more, **given):
    """Call a launch file's function with the default arguments and the given ones."""
    file = runpy.run_path(str(SHARE / "launch" / f"{name}.launch.py"))
    defaults = {key: default for key, (default, _) in file["ARGUMENTS"].items()}
    return file[function](launching.Arguments(defaults, defaults | given), *more)


def words_of(process):
    return [perform_substitutions(LaunchContext(), word) for word in process.cmd]


def include(ros, tmp_path, **arguments):
    """Run PARENT, which hands the arguments to our file and has Nav2's parameters for itself."""
    given = {key: str(value) for key, value in arguments.items()}
    (tmp_path / "parent.launch.py").write_text(PARENT.format(SHARE, given, ros.namespace))
    (tmp_path / "nav2.yaml").write_text("amcl: {ros__parameters: {alpha1: 0.2, alpha1: 0.3}}")
    words = (tmp_path / "parent.launch.py", f"params_file:={tmp_path / 'nav2.yaml'}")
    return ros.run(sys.executable, "-c", LAUNCH, *words)


def pids(process, name):
    pattern = rf"\[{name}-\d+\]: process started with pid \[(\d+)\]"
    return [int(pid) for pid in re.findall(pattern, process.output)]


@pytest.fixture
def clip(tmp_path):
    soundfile.write(tmp_path / "007 a.wav", demo(5, 8), RATE)
    return tmp_path / "007 a.wav"


@needs_pulseaudio
@pytest.mark.parametrize("talkers", [1, 2, 3])
def test_follows_real_talkers_through_the_virtual_microphone(ros, shared_data, talkers):
    truth = read_truth(shared_data / "respeaker" / "truth.yaml")
    (recording,) = (each for each in truth if each.file.stem == f"{talkers}talkers_150cm")
    with VirtualMicrophone(channels=4) as microphone:
        results = ros.collect(DoaArray, "doa")
        process = start(
            ros, "localization", microphone.env, array=recording.array, device=microphone.name
        )
        ros.wait(lambda: len(results) > 10)
        assert not any(result.sources for result in results)
        player = microphone.play(soundfile.read(recording.file, dtype="int16")[0])
        ros.wait(lambda: player.poll() is not None)
        right = [
            len(result.sources) == talkers
            and all(hears(result, talker.azimuth_deg) for talker in recording.talkers)
            for result in results
        ]
        assert sum(right) >= 25
        ros.wait(lambda: not results[-1].sources)
        assert process.interrupt() == 0
    assert process.output.count("finished cleanly") == 2 and "Traceback" not in process.output


def test_takes_a_parameter_file_that_ros_itself_would_refuse(ros, tmp_path, clip):
    (tmp_path / "robot.yaml").write_text(
        "\ufeff/**:\r\n  ros__parameters:\r\n    array.channels: [1, 2, 3, 4]\r\n"
        "    array.positions: [-0.032, 0, 0, 0, -0.032, 0, 32e-3, 0, 0, 0, 0.032, 0]\r\n"
        "localization_node:\r\n  ros__parameters: {window: 3, ignore_sectors: []}\r\n"
        "/elsewhere/**:\r\n  ros__parameters: {counting.max_sources: 1}\r\n",
        "utf-8",
    )
    results = ros.collect(DoaArray, "doa")
    robot = tmp_path / "robot.yaml"
    start(ros, "localization", params_file=robot, file=clip, speed=10, frame_id="007")
    ros.wait(lambda: len(results) == 30)
    assert_same(results, expected(demo(5, 8), {"window": 3}))
    assert results[0].header.frame_id == "007"


def test_the_example_parameter_file_runs_with_voices(ros, clip):
    results, voices = ros.collect(DoaArray, "doa"), ros.collect(Voice, "voices")
    example = SHARE / "config" / "localization.yaml"
    start(ros, "localization", params_file=example, file=clip, audio_topic="raw", voices=True)
    ros.wait(lambda: len(results) == 30 and voices)
    assert_same(results, expected(demo(5, 8)))


@needs_pulseaudio
def test_an_array_that_only_the_localization_node_is_given_opens_its_device(ros, tmp_path):
    robot = tmp_path / "robot.yaml"
    robot.write_text(f"localization_node: {{ros__parameters: {{array.name: {PRESET}}}}}")
    with VirtualMicrophone(name="ReSpeaker 4 Mic Array") as microphone:
        results = ros.collect(DoaArray, "doa")
        start(ros, "localization", microphone.env, params_file=robot)
        ros.wait(lambda: results)


def test_a_played_bag_takes_the_topics_that_are_named(ros, tmp_path):
    with Bag(tmp_path / "bag") as bag:
        bag.audio(demo(5, 8), topic="/head")
        bag.audio(demo(0, 3), topic="/chest")
        bag.turn("odom", 0.0, 3)
        bag.turn("imu", 0.5, 3)
    (tmp_path / "robot.yaml").write_text("/**: {ros__parameters: {imu_topic: /imu, beta: 3}}")
    results = ros.collect(DoaArray, "doa")
    given = {"file": tmp_path / "bag", "topic": "/head", "params_file": tmp_path / "robot.yaml"}
    process = start(ros, "localization", array=PRESET, speed=10, **given)
    ros.wait(lambda: len(results) == 30)
    stream = Stream(load_array(PRESET))
    blocks = open_audio(tmp_path / "bag", "/head", heading_topic="/imu").blocks()
    assert_same(results, [estimate for block in blocks for estimate, _ in stream.push(block)])
    assert "Ignoring the unknown parameter 'beta'" in process.output


def test_demo_shows_results_beside_the_truth(ros):
    process = start(ros, "demo")
    assert process.wait(2 * PATIENCE) == 0
    assert " 7.0 s" in process.output and "#1" in process.output
    assert "ERROR" not in process.output and "No audio" not in process.output


def test_a_node_that_refuses_to_start_ends_the_launch(ros):
    process = start(ros, "localization", array=PRESET, file="absent.wav", window=3)
    assert process.wait(PATIENCE) == 1
    assert "absent.wav" in process.output and "Ignoring window:=" in process.output
    assert len(pids(process, "capture_node")) == 1


def test_a_bad_argument_fails_the_launch(ros):
    process = start(ros, "replay", array=PRESET)
    assert process.wait(PATIENCE) == 1 and "Give bag:=" in process.output


def test_included_a_crashed_node_comes_back_and_the_parent_is_untouched(ros, tmp_path, clip):
    results = ros.collect(DoaArray, "doa")
    parent = include(ros, tmp_path, array=PRESET, file=clip, loop=True)
    ros.wait(lambda: results)
    assert "The lidar's frame is laser" in parent.output and "Did you mean" not in parent.output
    assert results[0].header.frame_id == "mic_array"
    os.kill(pids(parent, "localization_node")[0], signal.SIGKILL)
    ros.wait(lambda: len(pids(parent, "localization_node")) == 2)
    results.clear()
    ros.wait(lambda: len(results) > 3)
    assert parent.output.count("process has") == 1  # died, or finished
    assert parent.interrupt() == 0


def test_a_muted_node_that_crashes_comes_back_muted(ros, clip):
    process = start(ros, "localization", array=PRESET, file=clip, localize=False)
    ros.wait(lambda: ros.state("capture_node") == "active")
    ros.drive("capture_node", "deactivate", "inactive")
    os.kill(pids(process, "capture_node")[0], signal.SIGKILL)
    ros.wait(lambda: "Staying inactive" in process.output)
    assert ros.state("capture_node") == "inactive"
    ros.drive("capture_node", "activate", "active")
    os.kill(pids(process, "capture_node")[1], signal.SIGKILL)
    ros.wait(lambda: process.output.count("About to play") == 3)


@pytest.mark.parametrize("fault", [{"file": "absent.wav"}, {"array": "absent"}])
def test_included_a_refusal_leaves_the_parent_running(ros, tmp_path, fault):
    parent = include(ros, tmp_path, **{"array": PRESET} | fault)
    ros.wait(lambda: "[ERROR] [srpnmf_ros]" in parent.output and pids(parent, "base"))
    ours = len(pids(parent, r"\w+_node"))
    ros.wait(lambda: parent.output.count("process has") == ours, "our processes to end")
    assert "absent" in parent.output and "process[base" not in parent.output
    assert parent.interrupt() == 0


@pytest.mark.parametrize(
    ("given", "is_shared"),
    [
        ({}, False),
        ({"share_audio": "True"}, True),
        ({"localize": "false"}, True),
        ({"localize": "false", "share_audio": "false"}, False),
    ],
)
def test_audio_is_shared_when_asked_or_when_it_must_be(monkeypatch, given, is_shared):
    monkeypatch.setattr(launching, "node", lambda name, _, parameters, **__: (name, parameters))
    nodes = dict(part("localization", "actions", array=PRESET, voices="true", **given))
    for name in ("capture_node", "separation_node"):
        assert nodes[name].get("share_audio", False) == is_shared


@pytest.mark.parametrize(
    ("pushed", "own", "full"),
    [("/r1", "head", "/r1/head"), ("/r1", "/head", "/head"), ("/r1", "r1", "/r1"), ("", "", "")],
)
def test_the_recorder_follows_a_parents_namespace_and_remappings(tmp_path, pushed, own, full):
    parent = {"ros_namespace": pushed, "ros_remaps": [("/tf", "tf")]}
    given = {"namespace": own, "record": str(tmp_path / "new")} | parent
    (recorder,) = part("localization", "recorder", {}, **given)
    pattern = words_of(recorder)[-1]
    assert all(re.match(pattern, f"{full}/{topic}") for topic in ("audio", "talkers", "tf"))
    assert not re.match(pattern, "/r2/audio")


def test_a_delay_of_zero_is_not_handed_to_rosbag2(tmp_path):
    with Bag(tmp_path / "bag") as bag:
        bag.audio(demo(5, 6))
    given = {"bag": str(tmp_path / "bag"), "array": PRESET}
    for delay in ("0", "2"):
        *_, player, _ = part("replay", "actions", delay=delay, **given)
        assert ("--delay" in words_of(player)) == (delay == "2")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"array": ""}, "Which array"),
        ({"array": "respeker_usb_v2"}, "Did you mean"),
        ({"rviz": "maybe"}, "true or false"),
        ({"record": os.curdir}, "exists already"),
        ({"xyz": "0 600"}, "from -20 to 20 m"),
        ({"rpy": "0 0"}, "x, y, z"),
        ({"namespace": "my-robot"}, "must be names"),
        ({"capture": "false", "localize": "False"}, "nothing to start"),
    ],
)
def test_bad_arguments_are_refused_before_anything_starts(arguments, message):
    with pytest.raises(InputError, match=message):
        part("localization", "actions", **{"array": PRESET} | arguments)


@pytest.mark.parametrize("section", ["captrue_node: {ros__parameters: {device: a}}", "  windw: 2"])
def test_misspelling_in_a_parameter_file_is_refused(tmp_path, section):
    lines = ["/**:", " ros__parameters:", f"  array.name: {PRESET}", section]
    (tmp_path / "robot.yaml").write_text("\n".join(lines))
    with pytest.raises(InputError, match="Did you mean"):
        part("localization", "actions", params_file=str(tmp_path / "robot.yaml"))


def test_the_mount_becomes_a_static_transform(monkeypatch):
    monkeypatch.setattr(launching, "other_node", lambda *_, arguments, **__: arguments)
    (words,) = part("localization", "transform", "ears", xyz="[0.1, 0, 0.6]", rpy="3.1416 0 0")
    assert " ".join(words) == (
        "--frame-id base_link --child-frame-id ears --x 0.1 --y 0.0 --z 0.6 "
        "--roll 3.1416 --pitch 0.0 --yaw 0.0"
    )


@needs_rosbag2
@pytest.mark.parametrize("simulated_time", [False, True])
def test_a_recording_replays_to_the_same_results(ros, tmp_path, clip, simulated_time):
    live = ros.collect(DoaArray, "doa")
    recorder = start(ros, "localization", array=PRESET, file=clip, loop=True, record=tmp_path / "b")
    ros.wait(lambda: len(live) > 60)
    assert recorder.interrupt() == 0
    blocks = list(open_audio(tmp_path / "b").blocks())
    assert len(blocks) > 20

    replayed = ros.collect(DoaArray, "again/doa")
    live.clear()
    options = {"namespace": f"{ros.namespace}/again", "use_sim_time": simulated_time}
    player = start(ros, "replay", bag=tmp_path / "b", array=PRESET, rate=10, **options)
    ros.wait(lambda: player.poll() is not None)
    stream = Stream(load_array(PRESET))
    estimates, stamps = zip(*(each for block in blocks for each in stream.push(block)), strict=True)
    assert_same(replayed, estimates)
    assert tuple(map(stamp_ns, replayed)) == stamps
    assert player.returncode == 0
    assert all(stamp_ns(late) > stamps[-1] - 10**9 for late in live)  # recorded ones aren't played
