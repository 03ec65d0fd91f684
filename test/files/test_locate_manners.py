"""How `srpnmf locate` treats files, the terminal and signals."""

import json
import os
import pty
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
import soundfile
from click.testing import CliRunner
from files.bags import Bag
from files.interrupt import interrupt
from files.locating import ARRAY, SRPNMF, locate, start

from srpnmf_ros.cli import COMMANDS, main
from srpnmf_ros.engine.frontend.dictionary import SHIPPED


@pytest.fixture(scope="module")
def long_wav(tmp_path_factory, speech):
    path = tmp_path_factory.mktemp("long") / "[bold]long.wav"
    soundfile.write(path, np.tile(speech, (50, 1)), 16000)
    return path


def test_nothing_is_overwritten_unasked(tmp_path, wav):
    (tmp_path / "out.jsonl").write_text("old")
    assert "--force" in locate(wav, "-o", tmp_path / "out.jsonl", status=2)
    assert (tmp_path / "out.jsonl").read_text() == "old"
    locate(wav, "-o", tmp_path / "out.jsonl", "--force")
    assert (tmp_path / "out.jsonl").read_text() == locate(wav, "--format", "jsonl")


@pytest.mark.parametrize("name", ["a.wav", "array.yaml", "robot.yaml", "atoms.npz"])
def test_force_never_replaces_an_input(tmp_path, monkeypatch, wav, name):
    monkeypatch.chdir(tmp_path)
    wav.rename("a.wav")
    shutil.copy(ARRAY, "array.yaml")
    shutil.copy(SHIPPED, "atoms.npz")
    parameters = "array.name: array.yaml, nmf.dictionary: atoms.npz"
    Path("robot.yaml").write_text(f"/**: {{ros__parameters: {{{parameters}}}}}")
    before = Path(name).read_bytes()
    for command in (f"locate a.wav --params robot.yaml --format csv -o {name}", "train . -o a.wav"):
        result = CliRunner().invoke(main, [*command.split(), "--force"])
        assert result.exit_code == 2 and "is an input" in result.output
    assert Path(name).read_bytes() == before


def test_control_characters_in_a_name_reach_neither_terminal_nor_svg(tmp_path, speech):
    pytest.importorskip("matplotlib")
    path = tmp_path / "a\x1b[2J\x01.wav"
    assert r"a\x1b[2J\x01.wav does not exist" in locate(path, status=2)
    soundfile.write(path, speech[:8000], 16000)
    path.write_bytes(path.read_bytes()[:-1000])
    assert r"a\x1b[2J\x01.wav is cut off" in locate(path, "--plot", tmp_path / "a.svg")
    assert ElementTree.parse(tmp_path / "a.svg").getroot().tag.endswith("svg")


def test_a_closed_standard_output_does_not_stop_the_work(tmp_path, wav):
    closed = {"stdout": None, "preexec_fn": lambda: os.close(1)}
    assert start(wav, "-o", tmp_path / "a.csv", **closed).communicate()[1] == b""
    assert (tmp_path / "a.csv").read_text().startswith("time,count")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("--array", "respeaker_usb"), "respeaker_usb_v2"),
        (("--array", "minidsp_uma16"), "has 6 channel"),
        (("--set", "windw=3"), "window"),
        (("--set", "window"), "NAME=VALUE"),
        (("--set", "window=0"), "0.5"),
        (("--sources", "2"), "--method"),
        (("--method", "srp-nfm"), "srp-nmf"),
        (("--method", "bb-srp", "--clean", "a.wav"), "snmf-srp"),
        (("--method", "bb-srp", "--heading-topic", "/odom"), "--heading-topic"),
        (("--format", "bag"), "--output"),
        (("--format", "bag", "-o", os.devnull), "--output"),
        (("-o", "out.xlsx"), "--format"),
        (("--plot", "out.doc"), ".png"),
        (("--topic", "/audio"), "not a bag"),
    ],
)
def test_a_refusal_is_one_line_with_the_remedy(wav, arguments, cause):
    (line,) = locate(wav, *arguments, status=2).splitlines()
    assert cause in line


def test_audio_too_short_for_an_estimate_is_refused_and_leaves_no_output(tmp_path, speech):
    soundfile.write(tmp_path / "a.wav", speech[:100], 16000)
    assert "too short" in locate(tmp_path / "a.wav", "-o", tmp_path / "a.csv", status=2)
    assert [path.name for path in tmp_path.iterdir()] == ["a.wav"]


def test_warnings_stay_off_standard_output(tmp_path, speech):
    with Bag(tmp_path / "b") as bag:
        bag.audio(speech, lost={20})
    printed, warned = start(tmp_path / "b", "--format", "jsonl").communicate()
    assert len([json.loads(line) for line in printed.splitlines()]) == 59
    assert b"lost 1600 samples" in warned


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_leaves_nothing(tmp_path, wav, number):
    words = "locate", wav, "--array", ARRAY, "-o", "out.jsonl"
    drafts = interrupt(tmp_path, number, "srpnmf_ros.cli.locate_job.json_line", *words)
    assert drafts == ["out.jsonl"]


def test_a_closed_pipe_ends_the_run_quietly(long_wav):
    with start(long_wav, "--format", "jsonl") as process:
        assert json.loads(process.stdout.readline())["time"] == 0.1
        process.stdout.close()  # the rest is more than a pipe holds, so the run is not over
        assert process.stderr.read() == b""


def test_a_long_input_shows_progress_on_a_terminal(long_wav):
    ours, theirs = pty.openpty()
    shown = b""
    terminal = os.environ | {"TERM": "xterm", "COLUMNS": "80"}
    with start(long_wav, "--summary", stderr=theirs, env=terminal) as process:
        os.close(theirs)
        with suppress(OSError):  # the process has ended
            while b"%" not in shown:
                shown += os.read(ours, 4096)
        process.kill()
    os.close(ours)
    assert b"[bold]long.wav" in shown and b"%" in shown


@pytest.mark.parametrize("words", [[], ["locate"]])
def test_help_does_without_numpy(words):
    command = [sys.executable, "-X", "importtime", *SRPNMF[1:], *words, "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "click" in result.stderr and "numpy" not in result.stderr
    assert words or all(name in result.stdout for name in COMMANDS)
