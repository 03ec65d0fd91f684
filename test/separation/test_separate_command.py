import json
import wave
from pathlib import Path

import numpy as np
import pytest
import soundfile
from click.testing import CliRunner

from srpnmf_ros import evaluation, load_array
from srpnmf_ros.cli import main
from srpnmf_ros.io.bags.writer import BagWriter
from srpnmf_ros.io.stream import NS, Block
from srpnmf_ros.separation.recording import separate

DEMO = Path(evaluation.__file__).with_name("demo")
RATE = 16000
TWO = soundfile.read(DEMO / "demo.flac", 5 * RATE // 2, 7 * RATE // 2, dtype="float32")[0]


def srpnmf(command, *words, status=0):
    words = [command, *words, "--array", DEMO / "array.yaml"]
    result = CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def contents(folder):
    return {each.name: each.read_bytes() for each in folder.iterdir()}


@pytest.fixture
def wav(tmp_path):
    soundfile.write(tmp_path / "talk.wav", TWO, RATE, "FLOAT")
    return tmp_path / "talk.wav"


def bag(path, starts):
    with BagWriter(path) as writer:
        for start in starts:
            writer.audio(Block(TWO[RATE:], RATE, start, NS + start * NS // RATE))
    return path


def test_writes_the_apis_voices_under_locates_ids(wav, tmp_path):
    output = srpnmf("separate", wav, "-o", tmp_path / "new/voices")
    last = json.loads(srpnmf("locate", wav, "--format", "jsonl").splitlines()[-1])
    voices = separate([Block(TWO, RATE, 0)], load_array(DEMO / "array.yaml"))
    assert set(voices) == {source["id"] for source in last["sources"]}
    assert len(contents(tmp_path / "new/voices")) == len(voices) == 2
    assert "Warning" not in output
    for id_, voice in voices.items():
        path = tmp_path / f"new/voices/{id_}.wav"
        with wave.open(str(path)) as file:
            assert file.getparams()[:4] == (1, 2, RATE, len(TWO))
        np.testing.assert_allclose(soundfile.read(path)[0], voice, atol=2**-15)


def test_replaces_voices_only_when_forced_and_nothing_else(wav, tmp_path):
    folder = tmp_path / "voices"
    srpnmf("separate", wav, "-o", folder)
    names = sorted(contents(folder))
    (folder / names[0]).rename(folder / "7.wav")
    (folder / "notes.txt").write_text("mine")
    soundfile.write(folder / "9.wav", TWO, RATE)
    before = contents(folder)
    assert "--force" in srpnmf("separate", wav, "-o", folder, status=2)
    assert "is an input" in srpnmf("separate", folder / "9.wav", "-o", folder, "--force", status=2)
    assert contents(folder) == before
    srpnmf("separate", wav, "-o", folder, "--force")
    assert sorted(contents(folder)) == [*names, "9.wav", "notes.txt"]


def test_a_gap_in_a_bag_keeps_its_place(tmp_path):
    srpnmf("separate", bag(tmp_path / "bag", [RATE, 6 * RATE]), "-o", tmp_path / "voices")
    total = sum(abs(soundfile.read(each)[0]) for each in (tmp_path / "voices").iterdir())
    assert len(total) == 6.5 * RATE
    assert [each.any() for each in np.split(total, [24000, 79000])] == [True, False, True]


def test_refuses_a_timeline_that_no_file_holds(tmp_path):
    source = bag(tmp_path / "bag", [0, 300 * 86400 * RATE])
    assert "Split the recording" in srpnmf("separate", source, "-o", tmp_path / "out", status=2)
    assert not (tmp_path / "out").exists()


def test_says_when_nobody_spoke(wav, tmp_path):
    soundfile.write(wav, np.random.default_rng(0).normal(0, 1e-3, (RATE, 6)), RATE)
    assert "Nobody spoke" in srpnmf("separate", wav, "-o", tmp_path / "out")
