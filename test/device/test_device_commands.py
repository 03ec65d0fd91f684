"""srpnmf arrays, doctor, calibrate and listen."""

import json
import subprocess
import sys

import numpy as np
import pytest
import soundfile
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st
from plane_wave import RATE, degrees_apart, talker
from virtual_microphone import needs_pulseaudio

from srpnmf_ros import MicArray, load_array
from srpnmf_ros.acoustics.geometry import unit_vectors
from srpnmf_ros.checks.orientation import Orientation, find_orientation
from srpnmf_ros.cli import main
from srpnmf_ros.config.arrays import PRESETS, load_array_file

NAME = "respeaker_usb_v2"
ARRAY = load_array(NAME)
SPEECH = talker(ARRAY, 60)


def srpnmf(*arguments, status=0):
    """What the command prints, on one line."""
    result = CliRunner().invoke(main, [str(each) for each in arguments], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return " ".join(result.output.split())


@pytest.fixture
def start():
    processes = []

    def start(*arguments):
        command = [sys.executable, "-m", "srpnmf_ros.cli", *map(str, arguments)]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        processes.append(subprocess.Popen(command, text=True, bufsize=1, **pipes))
        return processes[-1]

    yield start
    for process in processes:
        with process:
            process.kill()


def read_until(process, words, most=600):
    """The next line that holds the words."""
    for _, line in zip(range(most), process.stdout, strict=False):
        if words in line:
            return line
    pytest.fail(f"{words!r} was not printed")


@pytest.fixture
def wav(tmp_path):
    def write(samples, name="take"):
        soundfile.write(tmp_path / f"{name}.wav", samples, RATE)
        return tmp_path / f"{name}.wav"

    return write


def test_arrays_lists_every_preset_as_untried():
    listed = srpnmf("arrays")
    assert all(name in listed for name in PRESETS)
    assert "untried on hardware" in listed


@pytest.mark.parametrize("name", PRESETS)
def test_a_drawing_shows_every_channel(name):
    drawn = srpnmf("arrays", name)
    assert all(f"({channel})" in drawn for channel in load_array(name).channels)


def test_a_drawing_has_the_front_up_and_the_left_left():
    drawn = srpnmf("arrays", NAME)
    order = [drawn.index(each) for each in ("+x", "(3)", "+y", "(4)", "(2)", "(1)")]
    assert order == sorted(order)


def test_a_terminal_that_knows_only_ascii_gets_the_drawing_too():
    result = CliRunner(charset="ascii").invoke(main, ["arrays", NAME], catch_exceptions=False)
    assert result.exit_code == 0 and "(4)" in result.output


def test_a_drawing_keeps_stacked_microphones_and_the_users_text(tmp_path):
    path = tmp_path / "tower.yaml"
    path.write_text("name: '[/red] :smile:'\npositions: [[0, 0, 0], [0, 0, 0.1], [0, 0.1, 0]]")
    drawn = srpnmf("arrays", path)
    assert "(0,1)" in drawn
    assert "[/red] :smile:" in drawn


@pytest.mark.parametrize(
    ("samples", "finding"),
    [
        (SPEECH * [1, 1, 0.001, 1, 1, 1] + 0.1, "Channel 2 is dead"),
        (SPEECH[:, [0, 1, 2, 3, 3, 5]], "Channels 3, 4 are duplicated"),
        (np.clip(SPEECH * [1, 15, 1, 1, 1, 1], -1, 1), "Channel 1 is clipping"),
        (SPEECH * 0, "All microphones are silent"),
        (SPEECH[:, [0, 2, 1, 3, 4, 5]], "out of order"),
        (talker(MicArray(2 * ARRAY.positions), 60), "Measure the positions again"),
    ],
)
def test_doctor_names_a_fault_and_no_other(wav, samples, finding):
    report = srpnmf("doctor", wav(samples), "--array", NAME, status=1)
    assert finding in report
    openings = (
        "is dead",
        "are duplicated",
        "is clipping",
        "are silent",
        "out of order",
        "wrong size",
    )
    assert sum(each in report for each in openings) == 1


def test_doctor_takes_headerless_audio_and_fails_a_short_silence(tmp_path):
    (tmp_path / "take.raw").write_bytes(bytes(RATE * 12))
    arguments = tmp_path / "take.raw", "--raw", f"s16le:{RATE}:6", "--array", NAME
    assert "All microphones are silent" in srpnmf("doctor", *arguments, status=1)


def test_doctor_does_not_vouch_for_a_geometry_that_it_could_not_check(wav):
    hiss = np.random.default_rng(0).normal(0, 0.01, SPEECH.shape)
    assert "geometry was not checked" in srpnmf("doctor", wav(hiss), "--array", NAME)


def test_doctor_passes_real_recordings(shared_data):
    folder = shared_data / "respeaker"
    for path in folder.glob("*_150cm.flac"):
        assert "fit the geometry" in srpnmf("doctor", path, "--array", folder / "square.yaml")


@needs_pulseaudio
def test_doctor_recognises_a_preset_and_checks_it_unasked(device):
    device.list_as(device.pcm("laptop", fixed_channels=2), device.pcm("ReSpeaker 4 Mic Array"))
    device.play(np.tile(SPEECH, (15, 1)))
    report = srpnmf("doctor", "--seconds", 2)
    assert all(each in report for each in ("laptop 2", NAME, "fit the geometry", "No fault found"))


@needs_pulseaudio
def test_doctor_names_wrong_firmware(device):
    device.list_as(device.pcm("ReSpeaker 4 Mic Array", fixed_channels=1))
    assert "Flash the firmware" in srpnmf("doctor", status=2)


@given(st.sampled_from([NAME, "ps3_eye", "upright"]), st.floats(-np.pi, np.pi), st.booleans())
def test_any_mounting_is_recovered_from_the_two_azimuths(name, yaw, mirrored):
    upright = MicArray(ARRAY.positions[:, ::-1])
    stated = upright if name == "upright" else load_array(name)
    true = Orientation(yaw, mirrored).correct(stated)
    heard = []
    for direction in unit_vectors([yaw, yaw + (-np.pi / 2 if mirrored else np.pi / 2)]):
        if stated.ambiguous:
            direction -= 2 * min(0, direction @ stated.facing) * stated.facing
        heard.append(np.arctan2(direction[1], direction[0]))
    found = find_orientation(stated, *heard).correct(stated)
    assert found.positions == pytest.approx(true.positions, abs=1e-6)
    assert found.facing[0] > -0.3  # toward the front, unless it runs from front to back


@pytest.mark.parametrize(
    ("name", "yaw", "mirrored"), [(NAME, 135, False), (NAME, -60, True), ("ps3_eye", 20, True)]
)
def test_calibrate_writes_a_file_with_the_true_positions(wav, tmp_path, name, yaw, mirrored):
    true = Orientation(np.radians(yaw), mirrored).correct(load_array(name))
    takes = "--front", wav(talker(true, 0), "front"), "--left", wav(talker(true, 90), "left")
    path = tmp_path / "mine.yaml"
    report = srpnmf("calibrate", "--array", name, *takes, "-o", path)
    assert ("not mirrored" in report) != mirrored
    written = load_array_file(path)
    assert written.array.positions == pytest.approx(true.positions, abs=0.002)
    assert (written.array.channels, written.device) == (true.channels, load_array_file(name).device)
    assert "--force" in srpnmf("calibrate", "--array", name, *takes, "-o", path, status=2)


def test_calibrate_keeps_the_body_and_the_playback_channels():
    head = MicArray(3 * ARRAY.positions, playback_channels=[4], body="sphere")
    corrected = Orientation(1.0, mirrored=True).correct(head)
    assert (corrected.playback_channels, corrected.body) == ((4,), "sphere")


def test_calibrate_takes_mono_files_and_never_replaces_one(wav, tmp_path):
    takes = []
    for side, azimuth in [("front", 60), ("left", 150)]:
        for channel, signal in enumerate(talker(ARRAY, azimuth, seconds=2)[:, 1:5].T):
            takes += [f"--{side}", wav(signal, f"{side}{channel}")]
    arguments = "calibrate", "--array", NAME, *takes, "--force", "-o"
    assert "is an input" in srpnmf(*arguments, takes[-1], status=2)
    assert "Yaw offset 60°" in srpnmf(*arguments, tmp_path / "mine.yaml")


@pytest.mark.parametrize(
    ("left", "cause"),
    [
        (SPEECH, "not a quarter turn"),
        (SPEECH * 0, "All microphones are silent"),
        (np.random.default_rng(0).normal(0, 0.01, SPEECH.shape), "Nobody was heard at the left"),
        (np.vstack([talker(ARRAY, 150), talker(ARRAY, -30)]), "several directions"),
    ],
)
def test_calibrate_writes_nothing_when_in_doubt(wav, tmp_path, left, cause):
    takes = "--front", wav(SPEECH, "front"), "--left", wav(left, "left")
    path = tmp_path / "mine.yaml"
    assert cause in srpnmf("calibrate", "--array", NAME, *takes, "-o", path, status=2)
    assert not path.exists()


@needs_pulseaudio
def test_calibrate_guides_a_person_at_the_device(device, start, tmp_path):
    path = tmp_path / "mine.yaml"
    process = start("calibrate", "--array", NAME, "--device", "vmic", "--seconds", 2, "-o", path)
    for azimuth, side in [(135, "front"), (45, "left")]:
        player = device.play(np.tile(talker(ARRAY, azimuth), (15, 1)))
        process.stdin.write("\n")
        read_until(process, f"The {side} was heard")
        player.kill()
    assert process.wait(60) == 0
    true = Orientation(np.radians(135), mirrored=True).correct(ARRAY)
    assert load_array(path).positions == pytest.approx(true.positions, abs=0.002)
    assert load_array_file(path).device == "vmic"


@needs_pulseaudio
def test_listen_prints_json_lines_through_an_unplugging(device, start):
    process = start("listen", "--array", NAME, "--device", "vmic")
    read_until(process, '"count": 0')
    device.unplug()
    read_until(process, "not found")
    device.plug()
    device.play(np.tile(SPEECH, (15, 1)))
    (source,) = json.loads(read_until(process, '"count": 1'))["sources"]
    assert degrees_apart(source["azimuth_deg"], 60) < 10


@needs_pulseaudio
def test_listen_draws_a_talker_on_the_left_on_the_left(device):
    device.play(np.tile(talker(ARRAY, 90), (15, 1)))
    arguments = "--array", NAME, "--device", "vmic", "--format", "compass", "--seconds", 2
    drawn = srpnmf("listen", *arguments)
    assert "Talkers: 1" in drawn
    assert "left 90° (1)" in drawn


@needs_pulseaudio
def test_listen_opens_the_parameter_files_device_unless_told_another(device, tmp_path):
    path = tmp_path / "robot.yaml"
    path.write_text(
        f"localization_node: {{ros__parameters: {{array.name: {NAME}}}}}\n"
        "capture_node: {ros__parameters: {device: vmic, sample_rate: 16000}}"
    )
    assert '"count": 0' in srpnmf("listen", "--params", path, "--seconds", 0.2)
    assert "absent" in srpnmf("listen", "--params", path, "--device", "absent", status=2)


@needs_pulseaudio
def test_listen_refuses_a_device_that_is_not_there(device):
    assert "not found" in srpnmf("listen", "--array", NAME, status=2)
