"""capture_node as a real process, on the virtual microphone and on files."""

import signal
import time
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
import soundfile

pytest.importorskip("srpnmf_ros.msg", reason="needs ROS: run the tests through tools/ros-env")

from files.bags import Bag
from plane_wave import RATE, talker
from ros_harness import PATIENCE, stamp_ns, values_of
from srpnmf_ros.msg import AudioFrame, DoaArray
from virtual_microphone import VirtualMicrophone, needs_pulseaudio

from srpnmf_ros import load_array
from srpnmf_ros.io.audio import open_audio
from srpnmf_ros.io.stream import Stream
from srpnmf_ros.nodes.diagnostics import ERROR, OK, WARN

PRESET = {"array.name": "respeaker_usb_v2", "device": "vmic"}
SPEECH = talker(load_array("respeaker_usb_v2"), 30, seconds=5)


def samples_of(frames):
    return np.concatenate([np.reshape(each.data, (-1, each.channels)) for each in frames])


def gaps(frames):
    steps = (
        b.first_sample - a.first_sample - len(a.data) // a.channels for a, b in pairwise(frames)
    )
    return [step for step in steps if step]


def said(ros, level, words, condition=lambda values: True, since=None):
    """Wait for a status whose values meet the condition."""

    def fits(status):
        return status.level == level and words in status.message and condition(values_of(status))

    ros.status(fits, since=since)


def living_in_group(group):
    """The processes of a group, less those that only wait to be reaped."""
    living = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            state, _, its_group, *_ = stat.read_bytes().rpartition(b")")[2].split()
            if int(its_group) == group and state != b"Z":
                living.append(stat.parent.name)
    return living


def more(ros, frames, count=3):
    wanted = len(frames) + count
    ros.wait(lambda: len(frames) >= wanted, "audio")


@needs_pulseaudio
def test_a_presets_stream_is_published_whole_with_stamps_from_the_sample_count(ros, device):
    frames = ros.collect(AudioFrame, "audio")
    node = ros.start("capture_node", PRESET | {"frame_id": "ears"})
    more(ros, frames)
    device.play(np.tile(np.arange(1, 7) / 8, (RATE * 20, 1)))
    ros.wait(lambda: all(frames[-1].data), "the signal")
    assert (samples_of(frames[-1:]) == np.arange(1, 7) / 8).all()
    more(ros, frames, 15)
    ros.wait(lambda: 0.09 < time.time() - stamp_ns(frames[-1]) / 1e9 < 0.2, "a current stamp")
    assert {(f.header.frame_id, f.sample_rate, len(f.data)) for f in frames} == {
        ("ears", RATE, 9600)
    }
    assert np.median(np.diff([stamp_ns(each) for each in frames])) == pytest.approx(1e8, abs=1e5)
    assert node.interrupt() == 0
    assert "Traceback" not in node.output


@needs_pulseaudio
@pytest.mark.parametrize(
    ("parameters", "form"),
    [
        ({}, (4, 16000, 1600)),
        ({"channels": 2, "sample_rate": 48000, "period": 0.05}, (2, 48000, 2400)),
    ],
)
def test_any_array_file_opens_by_itself_unless_parameters_say_how(ros, tmp_path, parameters, form):
    path = tmp_path / "mine.yaml"
    path.write_text("positions: [[0.03, 0, 0], [0, 0.03, 0], [-0.03, 0, 0], [0, -0.03, 0]]")
    frames = ros.collect(AudioFrame, "audio")
    with VirtualMicrophone(channels=4) as device:
        parameters = {"array.name": str(path), "device": device.name, **parameters}
        ros.start("capture_node", parameters, env=device.env)
        more(ros, frames)
    assert (frames[0].channels, frames[0].sample_rate, len(samples_of(frames[:1]))) == form


@needs_pulseaudio
def test_the_node_outlives_each_fault_reports_it_and_marks_the_gap(ros, device):
    frames = ros.collect(AudioFrame, "audio")
    device.unplug()
    node = ros.start("capture_node", PRESET)
    ros.meet("capture_node")
    said(ros, ERROR, "not found")
    device.plug()
    more(ros, frames)

    device.unplug()
    said(ros, ERROR, "not found")
    device.plug()
    ros.wait(lambda: gaps(frames), "the first gap")

    before, stalled = len(gaps(frames)), time.time_ns()
    for stall in (4, 8, 16):  # until it overruns the backlog, and whatever the socket holds
        node.send_signal(signal.SIGSTOP)
        time.sleep(stall)
        node.send_signal(signal.SIGCONT)
        resumed = time.time_ns()
        ros.wait(lambda resumed=resumed: stamp_ns(frames[-1]) > resumed, "current audio")
        if len(gaps(frames)) > before:
            break
    assert len(gaps(frames)) > before
    said(
        ros, WARN, "Lost", lambda values: int(values["lost_samples"]) == sum(gaps(frames)), stalled
    )
    assert min(gaps(frames)) > 0

    device.hang()
    said(ros, ERROR, "hangs")
    assert node.interrupt() == 0
    assert node.is_throttled("[ERROR]")
    ros.wait(lambda: not living_in_group(node.pid), "whatever holds the device to end")


@needs_pulseaudio
def test_a_manager_drives_both_nodes_and_an_inactive_one_lets_go_of_its_input(ros, device):
    names = "capture_node", "localization_node"
    capture, localization = (ros.start(name, PRESET | {"autostart": False}) for name in names)
    results = ros.collect(DoaArray, "doa")
    for name in names:
        ros.drive(name, "activate", "unconfigured")  # impossible, and harmless
        ros.drive(name, "configure", "inactive")
    said(ros, WARN, "Not active")
    for _ in range(2):
        assert living_in_group(capture.pid) == [str(capture.pid)]  # and so no PortAudio
        for name in names:
            ros.drive(name, "activate", "active")
        more(ros, results)
        assert len(living_in_group(capture.pid)) == 2
        for name in names:
            ros.drive(name, "deactivate", "inactive")
        ros.wait(lambda: not ros.node.count_subscribers(f"{ros.namespace}/audio"), "it to leave")
    for name in names:
        ros.drive(name, "cleanup", "unconfigured")
        ros.drive(name, "unconfigured_shutdown", "finalized")
    assert (capture.interrupt(), localization.interrupt()) == (0, 0)


@needs_pulseaudio
def test_bad_channels_are_named_in_the_diagnostics(ros, device):
    samples = np.tile(SPEECH, (10, 1))
    samples[:, 1], samples[:, 3] = 0, samples[:, 2]
    samples[:, 4] *= 15
    device.play(samples)
    ros.start("capture_node", PRESET)
    expected = {"dead": "[1]", "duplicated": "[2, 3]", "clipping": "[4]"}
    said(ros, WARN, "Channel 1 is dead", lambda values: values == expected)


@pytest.fixture
def wav(tmp_path):
    soundfile.write(tmp_path / "speech.wav", SPEECH, RATE, "FLOAT")
    return str(tmp_path / "speech.wav")


def test_a_file_waits_for_a_subscriber_and_loses_nothing(ros, wav):
    node = ros.start("capture_node", {"file": wav, "speed": 10, "fixed_frame": "odom"})
    said(ros, WARN, "Waiting for a subscriber")
    frames = ros.collect(AudioFrame, "audio")
    more(ros, frames, 50)
    said(ros, OK, "to its end")
    assert np.array_equal(samples_of(frames), SPEECH)
    assert [stamp_ns(each) - stamp_ns(frames[0]) for each in frames] == [
        n * 10**8 for n in range(50)
    ]
    assert node.interrupt() == 0
    assert "not compensated" not in node.output  # they are, by the live TF


def test_looped_raw_mono_files_are_one_stream_that_never_runs_ahead_of_the_clock(ros, tmp_path):
    files = [str(tmp_path / f"{channel}.raw") for channel in range(6)]
    for file, channel in zip(files, SPEECH[:4000].T, strict=True):
        channel.astype("<f4").tofile(file)
    frames = ros.collect(AudioFrame, "audio")
    ros.start("capture_node", {"file": files, "raw": "f32le:16000:1", "loop": True})
    more(ros, frames, 12)
    assert stamp_ns(frames[-1]) < time.time_ns()
    assert not gaps(frames)
    assert np.array_equal(samples_of(frames[:12]), np.tile(SPEECH[:4000], (4, 1)))


def test_a_bag_keeps_its_stamps_and_its_gaps(ros, tmp_path):
    with Bag(tmp_path / "bag") as bag:
        bag.audio(SPEECH, lost={7, 8})
    blocks = list(open_audio(tmp_path / "bag").blocks())
    frames = ros.collect(AudioFrame, "audio")
    ros.start("capture_node", {"file": str(tmp_path / "bag"), "speed": 10})
    more(ros, frames, len(blocks))
    assert [(f.first_sample, stamp_ns(f)) for f in frames] == [
        (block.first_sample, block.stamp_ns) for block in blocks
    ]
    assert len(gaps(frames)) == 1


def test_a_bag_with_turns_gives_the_results_of_locate(ros, tmp_path):
    with Bag(tmp_path / "bag") as bag:
        bag.audio(SPEECH)
        bag.turn("odom", 0.5, seconds=3)  # it ends early, and goes stale
    stream = Stream(load_array("respeaker_usb_v2"))
    blocks = list(open_audio(tmp_path / "bag").blocks())
    assert blocks[10].pose and blocks[-1].pose is None
    expected = [each for block in blocks for each in stream.push(block)]

    ros.start("localization_node", {"array.name": "respeaker_usb_v2", "odometry_topic": "odom"})
    results = ros.collect(DoaArray, "doa")
    ros.meet("localization_node")
    ros.start("capture_node", {"file": str(tmp_path / "bag"), "speed": 10})
    more(ros, results, len(expected))
    assert any(result.sources for result in results)
    for result, (estimate, stamp) in zip(results, expected, strict=True):
        assert stamp_ns(result) == stamp
        azimuths = [source.azimuth for source in estimate.sources]
        assert [source.azimuth for source in result.sources] == pytest.approx(azimuths, abs=1e-4)


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        ({"file": "nothing.wav"}, "does not exist"),
        ({"file": "nothing.wav", "device": "vmic"}, "Keep one"),
        ({"array.name": "matrix_voice"}, "by its name"),
    ],
)
def test_parameters_that_cannot_work_end_the_node_with_the_cause(ros, parameters, cause):
    node = ros.start("capture_node", parameters)
    assert node.wait(PATIENCE) == 2
    assert cause in node.output
