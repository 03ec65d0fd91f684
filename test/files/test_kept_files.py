"""Files that other programs made, and those that 0.1.0 stored."""

import json

import pytest
from click.testing import CliRunner
from rosbags.highlevel import AnyReader

from srpnmf_ros.cli import main
from srpnmf_ros.evaluation.truth import read_truth
from srpnmf_ros.io.bags.types import our_types


def run(command):
    return CliRunner().invoke(main, command.split(), catch_exceptions=False)


def summary(arguments):
    lines = run(f"locate {arguments} --summary --format jsonl").output.splitlines()
    (record,) = (json.loads(line) for line in lines if line.startswith("{"))
    return record["time"], sorted(source["azimuth_deg"] for source in record["sources"])


@pytest.mark.parametrize(
    ("arguments", "seconds", "azimuths"),
    [
        ("circle4_s16le_16k.raw --raw s16le:16000:4", 4, [-148, -26]),
        (" ".join(f"circle4_mic{mic}.flac" for mic in range(1, 5)), 4, [-148, -26]),
        ("circle6_unclosed_python.wav", 3, [-42, -13]),
        ("circle6_unclosed_rf64.wav", 5.4, [-42, -13]),
    ],
)
def test_recordings_as_people_keep_them(shared_data, monkeypatch, arguments, seconds, azimuths):
    monkeypatch.chdir(shared_data / "faults")
    array = arguments.partition("_")[0]
    found = summary(f"{arguments} --array {array}.yaml")
    assert found == (seconds, pytest.approx(azimuths, abs=6))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("circle6_oggenc.ogg --array circle6.yaml", "channel order"),
        ("circle6_opusenc.opus --array circle6.yaml", "channel order"),
        ("circle8_oggenc.ogg --array circle8.yaml", "channel order"),
        ("circle4_s16le_16k.raw --array circle4.yaml", "--raw"),
        ("circle4_zeros.flac --array circle4.yaml --params nested_aliases.yaml", "aliases"),
        (
            "circle4_zeros.flac --array circle4.yaml --set nmf.dictionary=huge_dictionary.npz",
            "dict",
        ),
    ],
)
def test_what_cannot_be_read_right_names_its_cause(shared_data, monkeypatch, arguments, cause):
    monkeypatch.chdir(shared_data / "faults")
    result = run(f"locate {arguments}")
    assert result.exit_code == 2 and cause in result.output


def test_what_0_1_0_stored_still_opens(shared_data, monkeypatch):
    monkeypatch.chdir(shared_data / "released-0.1")
    (recording,) = read_truth("scene.yaml")
    _, azimuths = summary(
        f"{recording.file} --array {recording.array} --params parameters.yaml "
        "--set nmf.dictionary=dictionary.npz"
    )
    assert azimuths == pytest.approx([each.azimuth_deg for each in recording.talkers], abs=6)


def test_results_of_0_1_0_fit_todays_messages(shared_data):
    with AnyReader([shared_data / "released-0.1/results_bag"]) as reader:
        assert {each.topic for each in reader.connections} == {"/doa", "/source_count"}
        for each in reader.connections:
            assert each.digest == our_types().hash_rihs01(each.msgtype)
        counts = [
            our_types().deserialize_cdr(data, each.msgtype).count
            for each, _, data in reader.messages()
            if each.topic == "/source_count"
        ]
    assert counts[-1] == 2
