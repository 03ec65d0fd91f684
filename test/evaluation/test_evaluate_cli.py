"""`srpnmf simulate` and `srpnmf evaluate`, run as a user runs them."""

import json
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
import soundfile
import yaml
from click.testing import CliRunner
from files.interrupt import interrupt

from srpnmf_ros import InputError, evaluation, load_array, published
from srpnmf_ros.cli import main
from srpnmf_ros.evaluation.runner import Run, run_one
from srpnmf_ros.evaluation.truth import read_truth
from srpnmf_ros.evaluation.workers import in_parallel
from srpnmf_ros.io.stream import NS, Block

pytest.importorskip("matplotlib")

DEMO = Path(evaluation.__file__).with_name("demo")
EASY = ["--array", "respeaker_usb_v2", "--scenes", 1, "--duration", 4, "--t60", 0.2, "--snr", 30]


def srpnmf(*arguments, status=0):
    result = CliRunner().invoke(main, [str(each) for each in arguments], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def runs(*arguments):
    return json.loads(srpnmf("evaluate", *arguments, "--json", "-"))["runs"]


def edited(scenes, **changes):
    """A truth file in the working folder for the same recording, with some keys changed."""
    (entry,) = yaml.safe_load((scenes / "truth.yaml").read_text())["recordings"]
    entry |= {"file": str(scenes / entry["file"]), "array": "respeaker_usb_v2", "clean": None}
    Path("edited.yaml").write_text(yaml.safe_dump({"recordings": [entry | changes]}))
    return "edited.yaml"


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("FORCE_COLOR", raising=False)


@pytest.fixture(scope="module")
def scenes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("simulated") / "two"
    srpnmf("simulate", folder, *EASY, "--azimuth", 40, "--azimuth", -100, "--clean")
    return folder


def test_the_demo_is_small_and_its_talkers_are_found():
    assert (DEMO / "demo.flac").stat().st_size < 2_000_000
    assert soundfile.info(DEMO / "demo.flac").channels == 6
    (run,) = runs(DEMO)
    assert run["all"]["recall"] > 0.9 and run["all"]["first_report_s"] < 0.5
    assert run["all"]["same_id"] == 1


def test_the_demos_noises_are_told_apart():
    result = runs(DEMO)[0]["all"]
    assert (result["fooled"], result["placed"]) == (0, 1) and result["f"] > 0.95


def test_tables_json_and_plots_agree_on_simulated_scenes(scenes):
    printed = srpnmf("evaluate", scenes, "--json", "r.json", "--plot", "r.png", "--plot-each", "p")
    (result,) = json.loads(Path("r.json").read_text())["runs"][0]["sets"]
    assert result["name"] == "two" and result["f"] > 0.9 and result["clip_f"] == 1
    assert result["sdr_db"] > 6  # one microphone has both talkers, at about 0 dB
    assert result["hits"] + result["missed"] == 2 * 21 == 2 * sum(result["confusion"][2])
    assert printed.splitlines()[-1].split()[:2] == ["two", f"{result['f']:.3f}"]
    assert "scene001.wav" in printed and "\x1b" not in printed
    for picture in ("r.png", "p/1_two_scene001.png"):
        assert Path(picture).read_bytes().startswith(b"\x89PNG")


def test_parameter_files_side_by_side_with_names_that_stay_text(scenes):
    name = "[red]$^$.yaml"
    Path(name).write_text("/**: {ros__parameters: {ignore_sectors: [0.0, 90.0]}}")
    both = scenes, "--params", "defaults", "--params", name
    plain, masked = runs(*both)
    assert plain["all"]["recall"] > 0.9 and 0.4 < masked["all"]["recall"] <= 0.5
    assert name in srpnmf("evaluate", *both, "--plot", "r.svg", "--plot-each", ".")


def test_published_methods_side_by_side(scenes):
    voting, supervised = runs(
        scenes, "--method", "SRP-NMF", "--method", "snmf-srp", "--sources", "truth"
    )
    assert voting["all"]["clip_f"] == supervised["all"]["clip_f"] == 1
    (one,) = runs(scenes, "--method", "nb-srp", "--sources", 1, "--windows")
    assert (one["all"]["precision"], one["all"]["recall"]) == (1, 0.5)


def test_fail_under_judges_each_set(scenes):
    srpnmf("evaluate", scenes, "--fail-under", 0.9, "--fail-count-under", 0.8)
    wrong = edited(scenes, talkers=[{"azimuth_deg": 40}])
    assert "edited, streaming: f is" in srpnmf(
        "evaluate", scenes, wrong, "--fail-under", 0.75, status=1
    )
    srpnmf("evaluate", wrong, "--fail-count-under", 0.5, status=1)
    short = edited(scenes, duration=1)
    assert "too short" in srpnmf("evaluate", short, "--fail-under", 0.1, status=1)


def test_rightly_hearing_nobody_passes():
    srpnmf("simulate", "empty", *EASY, "--talkers", 0)
    (run,) = runs("empty", "--fail-under", 1, "--plot", "r.png", "--plot-each", "p")
    assert (run["all"]["f"], run["all"]["count_accuracy"], run["all"]["ghosts"]) == (None, 1, 0)
    assert runs("empty", "--method", "snmf-srp")[0]["all"]["count_accuracy"] == 1


def test_a_method_takes_the_start_of_a_recording_that_is_too_long_for_it(scenes, monkeypatch):
    monkeypatch.setattr(published, "MAX_DURATION", 3.5)
    recording = read_truth(scenes / "truth.yaml")[0]
    run = Run("", method="bb-srp", told=True)
    assert run_one(replace(recording, duration=3), run).duration == 3
    with pytest.raises(InputError, match="Cut it shorter"):
        run_one(recording, run)


def test_a_turning_array_scores_alike_from_a_file_and_from_a_bag_with_odometry():
    pytest.importorskip("rosbags")
    from files.bags import Bag

    srpnmf("simulate", "turn", *EASY, "--talkers", 1, "--yaw-rate", 60)
    with Bag(Path("bag")) as bag:
        bag.turn("odom", np.radians(60), 4)
        bag.audio(soundfile.read("turn/scene001.wav")[0])
    as_bag = {"file": "bag", "yaw_rate_deg": None, "topic": "/audio"}
    from_file = runs("turn")[0]["all"]
    from_bag = runs(edited(Path("turn"), **as_bag))[0]["all"]
    untold = runs(edited(Path("turn"), **as_bag, heading_topic="none"))[0]["all"]
    assert from_file["f"] > 0.9
    assert from_bag["azimuth_error_deg"] == pytest.approx(from_file["azimuth_error_deg"], abs=0.2)
    assert untold != from_bag


@pytest.mark.parametrize(
    ("changes", "options", "cause"),
    [
        ({"file": "gone.wav"}, [], "gone.wav does not exist"),
        ({"array": "respeaker_usb"}, [], "Did you mean"),
        ({"array": "matrix_voice"}, [], "scene001.wav: The audio has 6 channel"),
        ({}, ["--method", "srp"], "Did you mean"),
        ({}, ["--method", "snmf-srp"], "simulate --clean"),
        ({}, ["--sources", "2"], "--method"),
        ({}, ["--set", "window=0"], "`window` must be"),
        ({}, ["--fail-under", "nan"], "not a number"),
        ({}, ["--plot", "r.doc"], ".png"),
        ({}, ["--plot", "edited.yaml/r.png"], "no folder"),
    ],
)
def test_evaluate_refuses_and_leaves_nothing(scenes, changes, options, cause):
    truth = edited(scenes, **changes)
    outputs = "--json", "r.json", "--plot-each", "p"
    assert cause in srpnmf("evaluate", truth, *outputs, *options, status=2)
    assert list(Path().iterdir()) == [Path(truth)]


def test_doubtful_truth_is_warned_of(scenes, caplog):
    Path("line.yaml").write_text("{positions: [[0, -0.03, 0], [0, 0.03, 0]], channels: [2, 4]}")
    srpnmf("evaluate", edited(scenes, array="line.yaml"))
    assert "behind the array" in caplog.text


def test_nothing_is_overwritten_unasked():
    srpnmf("simulate", "out", *EASY)
    first = Path("out/scene001.wav").read_bytes()
    assert "--force" in srpnmf("simulate", "out", *EASY, "--seed", 1, status=2)
    for name in ("scene001.wav", "truth.yaml", "array.yaml"):
        assert "input" in srpnmf("evaluate", "out", "--json", f"out/{name}", "--force", status=2)
    for option in (["--array", "out/array.yaml"], ["--speech", "out"], ["--sound", "out"]):
        assert "input" in srpnmf("simulate", "out", *EASY, *option, "--force", status=2)
    assert Path("out/scene001.wav").read_bytes() == first
    srpnmf("simulate", "out", *EASY, "--seed", 1, "--force")
    assert Path("out/scene001.wav").read_bytes() != first


def test_own_speech_and_a_wide_array_at_another_rate():
    Path("speech").mkdir()
    tone = np.sin(2 * np.pi * 1000 * np.arange(22050) / 22050)
    soundfile.write("speech/Tone.WAV", np.column_stack([0 * tone, tone / 2]), 22050)
    options = "--speech", "speech", "--rate", 48000, "--scenes", 1, "--duration", 1
    srpnmf("simulate", "out", "--array", "minidsp_uma16", *options, "--room", 3, 3, 2.4)
    samples, rate = soundfile.read("out/scene001.wav")
    assert (samples.shape, rate) == ((48000, 16), 48000)
    assert np.abs(np.fft.rfft(samples[:, 0])).argmax() == pytest.approx(1000, abs=2)


@pytest.mark.parametrize("option", ["--speech", "--sound"])
def test_headerless_speech_or_sound_gives_the_scene_that_a_wav_does(option):
    samples = np.random.default_rng(0).integers(-9000, 9000, 8000, np.int16)
    samples.tofile("a.raw")
    soundfile.write("a.wav", samples, 8000)
    srpnmf("simulate", "wav", *EASY, "--duration", 1, option, "a.wav")
    srpnmf("simulate", "raw", *EASY, "--duration", 1, option, "a.raw", "--raw", "s16le:8000:1")
    assert Path("raw/scene001.wav").read_bytes() == Path("wav/scene001.wav").read_bytes()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--speech", "nowhere"], "no audio at nowhere"),
        (["--speech", "silent.wav"], "is silent"),
        (["--talkers", 1, "--walkers", 2], "more than"),
        (["--talkers", 3, "--azimuth", 0], "--azimuth places 1"),
        (["--array", "ps3_eye", "--talkers", 9], "don't fit"),
        (["--duration", 3600, "--rate", 96000], "shorter"),
        (["--words", "--conversation"], "go alone"),
        (["--sounds", 2], "--sound"),
        (["--t60", "nan"], "not a number"),
    ],
)
def test_simulate_refuses_and_leaves_nothing(options, cause):
    soundfile.write("silent.wav", np.zeros(8000), 8000)
    assert cause in srpnmf("simulate", "out", *EASY, *options, status=2)
    assert not Path("out").exists()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_ends_and_leaves_nothing(tmp_path, number):
    entry = {"file": str(DEMO / "demo.flac"), "array": "respeaker_usb_v2", "talkers": []}
    Path("long.yaml").write_text(yaml.safe_dump({"recordings": [entry | {"duration": 2}] * 9}))
    words = "evaluate", "long.yaml", "--plot-each", "p", "--jobs", "2"
    drafts = interrupt(tmp_path, number, "srpnmf_ros.cli.evaluate.save_figure", *words)
    assert drafts == ["1_long_demo.png"]


def test_conversations_words_and_sounds_with_the_robot_talking():
    soundfile.write("hiss.wav", np.random.default_rng(0).uniform(-0.1, 0.1, 8000), 8000)
    options = "--conversation", "--talkers", 2, "--sound", "hiss.wav", "--loudspeaker", 30
    srpnmf("simulate", "out", *EASY, "--array", "pepper", "--duration", 8, *options, "--clean")
    (recording,) = read_truth("out/truth.yaml")
    assert {each.person for each in recording.talkers} == {"a", "b"}
    assert [round(each.end - each.start, 2) for each in recording.sounds] == [1, 1]
    assert len(set(recording.clean)) == 2 and len(recording.clean) == len(recording.talkers)
    samples = soundfile.read(recording.file)[0]
    (playback,) = load_array(recording.array).playback_channels
    assert samples[:, playback].std() > 0.005 and np.abs(samples).max() < 0.96

    srpnmf("simulate", "words", *EASY, "--words", "--speech", "hiss.wav", "--duration", 8)
    words = read_truth("words/truth.yaml")[0].talkers
    assert [round(each.end - each.start, 2) for each in words[:2]] == [1, 1]


def test_a_robot_that_drives_and_looks_about_is_scored_from_its_bag():
    pytest.importorskip("rosbags")
    moves = "--drive", 0.6, "--pan", 60, "--tilt", 15
    srpnmf("simulate", "drive", *EASY, "--talkers", 1, "--duration", 6, *moves)
    result = runs("drive", "--plot-each", "p")[0]["all"]
    assert result["f"] > 0.9 and result["has_position"] > 0.2 and result["position_error_m"] < 0.3
    without_tf = edited(Path("drive"), fixed_frame=None, heading_topic="none")
    assert "name its `fixed_frame`" in srpnmf("evaluate", without_tf, status=2)


def test_mono_files_and_headerless_audio_score_as_the_wav_does(scenes):
    samples = soundfile.read(scenes / "scene001.wav", dtype="int16")[0]
    samples.tofile("all.raw")
    for n, channel in enumerate(samples.T):
        soundfile.write(f"{n}.wav", channel, 16000)
    expected = runs(edited(scenes))[0]["all"]
    assert runs(edited(scenes, file=[f"{n}.wav" for n in range(6)]))[0]["all"] == expected
    assert runs(edited(scenes, file="all.raw", raw="s16le:16000:6"))[0]["all"] == expected
    assert runs(edited(scenes, file="all.raw"), "--raw", "s16le:16000:6")[0]["all"] == expected


@pytest.mark.parametrize(
    ("times", "cause"),
    [
        ({"start": 500, "end": 3500}, "past the audio's end"),
        ({"end": 4000}, "past the audio's end"),
        ({"start": 0.5, "end": 1.9}, "ever due"),
    ],
)
def test_a_limit_is_not_passed_for_nothing(scenes, times, cause):
    truth = edited(scenes, talkers=[{"azimuth_deg": each, **times} for each in (40, -100)])
    assert cause in srpnmf("evaluate", truth, "--fail-under", 0.5, status=1)


def test_a_gap_of_a_year_is_refused_unless_scoring_ends_before_it(scenes):
    pytest.importorskip("rosbags")
    from srpnmf_ros.io.bags.writer import BagWriter

    samples = soundfile.read(scenes / "scene001.wav", dtype="float32")[0]
    with BagWriter(Path("bag")) as bag:
        for second in (0, 365 * 86400):
            bag.audio(Block(samples, 16000, 16000 * second, (1 + second) * NS))
    assert "hours" in srpnmf("evaluate", edited(scenes, file="bag", duration=None), status=2)
    assert runs(edited(scenes, file="bag"))[0]["all"]["f"] > 0.9


def test_a_fault_is_named_with_its_file_whose_control_characters_are_spelt_out(scenes):
    samples = soundfile.read(scenes / "scene001.wav")[0]
    soundfile.write("a\x1b[2J.wav", samples * [1, 1, 0, 1, 1, 1], 16000)
    truth = Path(edited(scenes, file="a\x1b[2J.wav")).rename("b\x07.yaml")
    printed = srpnmf("evaluate", truth, "--plot", "r.svg")
    assert r"Warning: a\x1b[2J.wav: Channel 2 is dead" in printed
    assert printed.replace("\n", "").isprintable()
    ElementTree.parse("r.svg")
    assert "Channel 2 is dead" in srpnmf("evaluate", truth, "--method", "bb-srp")


def test_workers_keep_the_order_and_one_that_is_killed_is_named():
    with in_parallel(pow, [(2, n) for n in range(9)], jobs=3) as results:
        assert list(results) == [2**n for n in range(9)]
    killed = in_parallel(signal.raise_signal, [(signal.SIGKILL,)])
    with killed as results, pytest.raises(InputError, match="worker process died"):
        next(results)


@pytest.mark.parametrize("end", ["raise SystemExit", "os.kill(os.getpid(), 9)"])
def test_busy_workers_end_with_their_parent(end):
    script = f"""if True:
        import os, time
        from srpnmf_ros.evaluation.workers import in_parallel

        with in_parallel(time.sleep, [(0,), (100,), (100,)], jobs=3) as results:
            print(next(results), flush=True)
            {end}
    """
    # This returns only when the last process that holds the output pipe has gone.
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=60)
    assert (result.stdout, result.stderr) == (b"None\n", b"")
