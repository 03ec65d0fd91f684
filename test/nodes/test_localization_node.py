"""The localization node, as a real process over DDS."""

import array
import json
import math
import signal
import subprocess
import sys
import time
from dataclasses import replace
from itertools import cycle

import numpy as np
import pytest
import soundfile
from scenes import ARRAY, PRESET, RATE, assert_same, demo, expected, hears

pytest.importorskip("srpnmf_ros.msg", reason="needs ROS: run the tests through tools/ros-env")

from diagnostic_msgs.msg import DiagnosticStatus
from rcl_interfaces.srv import DescribeParameters, GetParameters
from rclpy.qos import qos_profile_sensor_data
from rclpy.time import Time
from ros_harness import EPOCH_NS, PATIENCE, audio_frames, stamp_ns, values_of
from rosgraph_msgs.msg import Clock
from running import NODE, Running
from srpnmf_ros.msg import AudioFrame, DoaArray
from visualization_msgs.msg import Marker, MarkerArray

from srpnmf_ros import load_array
from srpnmf_ros.config.settings import SETTINGS


def test_topic_api_and_command_line_agree(ros, tmp_path):
    samples = demo(3, 8)
    node = Running(ros, ARRAY | {"use_sim_time": True})  # and it needs no /clock
    results = node.hear(audio_frames(samples, size=700, first_sample=32000))

    estimates = expected(samples)
    assert_same(results, estimates)
    assert hears(results[-1], 30) and hears(results[-1], -100)
    assert [stamp_ns(each) - EPOCH_NS for each in results] == [n * 10**8 for n in range(21, 71)]
    for result, count, estimate in zip(results, node.counts, estimates, strict=True):
        assert count.header == result.header and count.header.frame_id == "ears"
        assert count.count == len(result.sources) == np.argmax(count.probabilities)
        assert list(count.probabilities) == pytest.approx(estimate.count_probabilities, abs=1e-4)

    soundfile.write(tmp_path / "a.wav", samples, RATE, "FLOAT")
    command = ["locate", tmp_path / "a.wav", "--array", PRESET, "--format", "jsonl"]
    lines = subprocess.check_output([sys.executable, "-m", "srpnmf_ros.cli", *command]).splitlines()
    for result, line in zip(results, lines, strict=True):
        printed = [source["azimuth_deg"] for source in json.loads(line)["sources"]]
        assert printed == pytest.approx([math.degrees(s.azimuth) for s in result.sources], abs=0.1)


def test_takes_geometry_and_settings_as_people_type_them(ros):
    microphones = load_array(PRESET)
    parameters = {
        "array": {
            "positions": microphones.positions.ravel().tolist(),
            "channels": [1, 2, 3, 4],
            "playback_channels": [5],
        },
        "window": 3,
        "counting.max_sources": 1.0,
        "ignore_sectors": [],
        "frame_id": "head",
        "device": "meant for the capture node",
        "wheel_radius": 0.1,
    }
    node = Running(ros, parameters)
    results = node.hear(audio_frames(demo(5, 8)))
    assert_same(results, expected(demo(5, 8), {"window": 3, "counting.max_sources": 1}))
    assert results[0].header.frame_id == "head"
    assert "Ignoring the unknown parameter 'wheel_radius'" in node.process.output
    assert "Ignoring 'device'" in node.process.output


def test_every_setting_is_a_described_parameter(ros):
    ros.start(NODE, ARRAY)
    names = list(SETTINGS)
    described = ros.call(DescribeParameters, f"{NODE}/describe_parameters", names=names)
    for setting, descriptor in zip(SETTINGS.values(), described.descriptors, strict=True):
        assert setting.description in descriptor.description
        assert descriptor.read_only != setting.live
        if isinstance(setting.default, int | float):
            (span,) = [*descriptor.integer_range, *descriptor.floating_point_range]
            assert (span.from_value, span.to_value) == setting.limits


def test_changes_apply_live_and_bad_ones_are_refused_with_the_reason(ros):
    node = Running(ros)
    frames = audio_frames(demo(4, 8))
    assert len(node.hear(frames[:25])[-1].sources) == 2

    for name, value, reason in [
        ("counting.max_sources", 99, "range"),
        ("counting.max_sources", "many", "from 1 to"),
        ("counting.evidence", "nestde", "Did you mean 'nested'"),
        ("ignore_sectors", [10.0], "pairs"),
        ("nmf.beta", math.nan, "nmf.beta"),
        ("array.name", "ps3_eye", "read-only"),
    ]:
        result = ros.set_parameter(NODE, name, value)
        assert not result.successful and reason in result.reason
    (kept,) = ros.call(GetParameters, f"{NODE}/get_parameters", names=["counting.evidence"]).values
    assert kept.string_value == "fast"

    assert ros.set_parameter(NODE, "ignore_sectors", [0, 60]).successful
    assert ros.set_parameter(NODE, "frame_id", "head").successful
    last = node.hear(frames[25:])[-1]
    assert hears(last, -100) and not hears(last, 30) and last.header.frame_id == "head"

    assert ros.set_parameter(NODE, "ignore_sectors", [10, -10]).successful
    node.hear(audio_frames(demo(8, 8.2), first_sample=4 * RATE))
    ros.status(lambda status: "`ignore_sectors` hides" in status.message)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({}, "Which array?"),
        ({"array.name": "respeaker_usb"}, "Did you mean 'respeaker_usb_v2'"),
        ({"array.positions": [32.0, 0.0, 0.0, -32.0, 0.0, 0.0]}, "millimetres"),
        ({"array.positions": [0.03, 0, 0, -0.03, 0, 0]}, "[0.032, 0.0, 0.0]"),
        (ARRAY | {"counting.max_source": 2}, "Did you mean 'counting.max_sources'"),
        (ARRAY | {"window": 99.0}, "`window` must be a number from"),
        (ARRAY | {"nmf.dictionary": "absent.npz"}, "absent.npz"),
        (ARRAY | {"audio_type": "absent_msgs/msg/Audio"}, "not installed"),
        (ARRAY | {"odometry_topic": "not a name"}, "not a name"),
    ],
)
def test_refuses_to_start_with_the_cause(ros, parameters, message):
    process = ros.start(NODE, parameters)
    assert process.wait(PATIENCE) == 2
    assert message in process.output and "Traceback" not in process.output


def test_faults_in_the_stream_leave_later_estimates_sound(ros):
    node = Running(ros)
    speech = demo(1, 4)
    first = node.hear(audio_frames(speech))

    def silence(size, **fields):
        return AudioFrame(data=array.array("f", bytes(4 * size)), **fields)

    for malformed in [
        AudioFrame(),
        silence(601, sample_rate=RATE, channels=6),
        silence(600, sample_rate=0, channels=6),
        silence(600, sample_rate=2**32 - 1, channels=6),
        silence(600, sample_rate=RATE, channels=2),
    ]:
        node.audio.publish(malformed)
    status = ros.status(lambda status: values_of(status).get("refused_messages") == "5", since=0)
    assert status.level == DiagnosticStatus.ERROR and "2 channel(s)" in status.message

    spoilt = speech.copy()
    spoilt[:800], spoilt[800:1600, 2], spoilt[1600:2000] = np.nan, np.inf, 3e38
    assert hears(node.hear(audio_frames(spoilt, first_sample=5 * RATE))[-1], 30)
    status = ros.status(lambda status: values_of(status).get("gaps") == "1")
    assert values_of(status)["lost_samples"] == str(2 * RATE)

    far = silence(6 * 3200, sample_rate=RATE, channels=6, first_sample=2**64 - 1)
    for seconds in (-(2**31), 2**31 - 1):
        far.header.stamp.sec = seconds
        node.audio.publish(far)
    assert hears(node.hear(audio_frames(speech[::2], rate=8000))[-1], 30)

    looped = node.hear(audio_frames(speech))
    assert [each.header for each in looped] == [each.header for each in first]
    assert hears(looped[-1], 30) and looped[-1].sources[0].id > first[-1].sources[0].id
    assert node.process.interrupt() == 0 and "Traceback" not in node.process.output


def test_names_rival_publishers_and_too_long_a_message(ros):
    node = Running(ros)
    rival = ros.publisher(AudioFrame, "audio")
    frames, since = audio_frames(demo(1, 3)), time.time_ns()
    pairs = cycle(zip(frames[:10], frames[10:], strict=True))

    def send_both():
        for publisher, frame in zip((node.audio, rival), next(pairs), strict=True):
            publisher.publish(frame)

    sender = ros.node.create_timer(0.1, send_both)
    status = ros.status(lambda status: status.level == DiagnosticStatus.ERROR, since=since)
    assert "2 publishers" in status.message and "Stop all but one" in status.message
    sender.cancel()

    node.audio.publish(*audio_frames(np.zeros((61 * 8000, 1)), rate=8000, size=61 * 8000))
    ros.status(lambda status: "61 s of audio, and the limit is 60 s" in status.message, since=since)


def test_says_why_there_is_no_audio(ros):
    process = ros.start(NODE, ARRAY | {"use_sim_time": True}, arguments=["-r", "/clock:=clock"])
    ros.node.create_publisher(AudioFrame, "microphone/audio", 1)
    elsewhere = f"{ros.namespace}/microphone/audio"
    status = ros.status(lambda status: elsewhere in status.message, since=0)  # its time stays 0
    assert status.message.startswith(f"No audio on topic {ros.namespace}/audio.")

    def is_mismatch(status):
        return "QoS mismatch" in status.message and status.level == DiagnosticStatus.ERROR

    ros.status(lambda status: "nothing has come on /clock" in status.message, since=0)
    ros.node.create_publisher(AudioFrame, "audio", qos_profile_sensor_data)
    ros.wait(lambda: len(ros.statuses(is_mismatch)) >= 4)
    assert process.is_throttled("No audio on topic")

    clock, tick = ros.publisher(Clock, "clock"), Clock(clock=Time(nanoseconds=EPOCH_NS).to_msg())
    ros.node.create_timer(0.05, lambda: clock.publish(tick))
    ros.status(lambda status: status.message == "Following /clock.", since=EPOCH_NS)


def test_qos_can_be_overridden(ros):
    override = f"qos_overrides.{ros.namespace}/audio.subscription"
    best_effort = ARRAY | {f"{override}.reliability": "best_effort"}
    node = Running(ros, best_effort, qos=qos_profile_sensor_data)
    assert len(node.hear(audio_frames(demo(1, 1.1)))) == 1

    misspelt = ros.start(NODE, ARRAY | {f"{override}.reliabilty": "best_effort"})
    assert misspelt.wait(PATIENCE) == 2 and f"{override}.reliability" in misspelt.output


def test_overload_drops_the_oldest_audio_and_says_so(ros):
    node = Running(ros, ARRAY | {"nmf.iterations": 200, "nmf.atoms": 128, "period": 0.05})
    speech, sent = demo(5, 6), 0

    def send_more():
        """However quick the machine is, a backlog that keeps growing overloads it."""
        nonlocal sent
        while sent < len(node.doa) // 20 + 10 * (time.monotonic() - start + 1):
            node.audio.publish(*audio_frames(speech, size=RATE, first_sample=sent * RATE))
            sent += 1

    start = time.monotonic()
    sender = ros.node.create_timer(0.1, send_more)
    status = ros.status(lambda status: "Overloaded" in status.message)
    sender.cancel()
    assert status.level == DiagnosticStatus.WARN
    node.await_results(EPOCH_NS + sent * 10**9)
    assert 0 < int(values_of(status)["dropped_samples"]) <= sent * RATE - len(node.doa) * 800


def test_talkers_and_other_sounds_each_have_their_topic_and_their_arrows(ros):
    markers, sounds = ros.collect(MarkerArray, "markers"), ros.collect(DoaArray, "other_sounds")
    node, samples = Running(ros), demo(16, 21)
    results = node.hear(audio_frames(samples))
    ros.wait(lambda: len(markers) == len(sounds) == len(results), "markers and other sounds")
    assert [each.header for each in sounds] == [each.header for each in results]

    for shown, talkers, noises in zip(markers, results, sounds, strict=True):
        groups = {"talkers": talkers.sources, "sounds": noises.sources}
        sources = [(group, source) for group, members in groups.items() for source in members]
        for arrow, (group, source) in zip(shown.markers, sources, strict=True):
            assert (arrow.type, arrow.ns, arrow.id) == (Marker.ARROW, group, source.id)
            tip = arrow.points[1]
            assert math.atan2(tip.y, tip.x) == pytest.approx(source.azimuth, abs=1e-5)
        colours = {(each.color.r, each.color.g) for each in shown.markers if each.ns == "talkers"}
        assert len(colours) == len(talkers.sources)
    assert_same(sounds, [replace(each, sources=each.sounds) for each in expected(samples)])


def test_a_recording_that_is_published_all_at_once_is_all_received(ros):
    node = Running(ros)
    first, *rest = audio_frames(np.tile(demo(0, 24), (4, 1)))
    node.hear([first])  # losses are counted from the first block
    for frame in rest:
        node.audio.publish(frame)
    node.await_results(EPOCH_NS + 96 * 10**9)
    # A slow computer may drop some to stay current, but none may go missing on the way.
    lost = values_of(ros.status(lambda status: status.name.endswith("audio")))["lost_samples"]
    load = values_of(ros.status(lambda status: status.name.endswith("load")))
    assert lost == load["dropped_samples"]


def test_two_arrays_run_side_by_side(ros):
    left, right = Running(ros, space="left"), Running(ros, space="right")
    (heard_left,) = left.hear(audio_frames(demo(1, 4)))[-1].sources
    (heard_right,) = right.hear(audio_frames(demo(9, 11.4)))[-1].sources
    assert np.degrees([heard_left.azimuth, heard_right.azimuth]) == pytest.approx(
        [30, -100], abs=10
    )
    assert (len(left.doa), len(right.doa)) == (30, 24)
    ros.status(node=f"left/{NODE}: audio")
    ros.status(node=f"right/{NODE}: audio")


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_stops_cleanly_however_often_it_is_asked(ros, stop):
    node = Running(ros)
    for frame in audio_frames(demo(1, 4)):
        node.audio.publish(frame)
    ros.wait(lambda: node.process.send_signal(stop) or node.process.poll() is not None)
    assert node.process.returncode == 0 and "Traceback" not in node.process.output
