import math
from pathlib import Path

import pytest

from srpnmf_ros.errors import InputError
from srpnmf_ros.evaluation.truth import Recording, Talker, read_truth, truth_text


def read(folder, text):
    (folder / "truth.yaml").write_bytes(text.encode())
    return read_truth(folder / "truth.yaml")


def with_talker(talker):
    return f"recordings:\n- file: a.wav\n  array: pepper\n  talkers: [{talker}]\n"


def test_defaults_presets_and_paths_from_the_files_folder(tmp_path):
    talker = Talker(30.0, None, 0.0, math.inf, 0.0)
    assert read(tmp_path, with_talker("{azimuth_deg: 30}")) == [
        Recording(tmp_path / "a.wav", "pepper", (talker,))
    ]
    (recording,) = read(tmp_path, with_talker("").replace("pepper", "mine.yaml"))
    assert recording.array == str(tmp_path / "mine.yaml")


def test_text_as_people_type_it(tmp_path):
    typed = "\ufeff" + with_talker("{Azimuth_Deg: 045, start: '1', end: 3e0, elevation_deg: }")
    assert read(tmp_path, typed.replace("\n", "\r\n"))[0].talkers == (Talker(45, None, 1, 3),)


def test_what_is_written_reads_back(tmp_path):
    talkers = (Talker(-170.5, 0.0, 1.0, 2.5, -20.0), Talker(0.0))
    placed = (Talker(position_m=(1, 2), velocity_m_s=(0.5, 0), person="1"), Talker(bearing_deg=0))
    recordings = [
        Recording(tmp_path / "bag", "pepper", placed, sounds=placed, fixed_frame="odom"),
        Recording((tmp_path / "1.raw", tmp_path / "2.raw"), "pepper", (), raw="s16le:8000:1"),
        Recording(tmp_path / "é: #1.wav", "pepper", talkers, 6.0, "/audio", "/odom"),
        Recording(tmp_path / "b.wav", "pepper", (), yaw_rate_deg=60.0, clean=(Path("/c.wav"),)),
    ]
    assert read(tmp_path, truth_text(recordings)) == recordings


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "not a truth file"),
        ("positions: [[0, 0, 0]]", "not a truth file"),
        ("recordings: []", "empty"),
        ("recordings: [a.wav]", "recording 1: Expected keys"),
        ("recordings: [{file: a.wav, array: pepper}]", r"talkers: \[\]"),
        ("recordings: [{file: {a: b}, array: pepper, talkers: []}]", "`file` must be"),
        (with_talker("{azimuth: 30}"), "Did you mean 'azimuth_deg'"),
        (with_talker("{azimuth_deg: 30, Azimuth_deg: 40}"), "twice"),
        (with_talker("{azimuth_deg: left}"), "finite number"),
        (with_talker("{azimuth_deg: .nan}"), "finite number"),
        (with_talker("{azimuth_deg: yes}"), "finite number"),
        (with_talker("{azimuth_deg: 0, elevation_deg: 120}"), "-90 to 90"),
        (with_talker("{azimuth_deg: 0, start: 3, end: 2}"), "must come after"),
        (with_talker("{start: 1}"), "needs one of"),
        (with_talker("{azimuth_deg: 0, position_m: [1, 2]}"), "needs one of"),
        (with_talker("{position_m: [1]}"), r"\[x, y\]"),
        (with_talker("{position_m: [1, 2], azimuth_rate_deg: 5}"), "does not go with"),
        (with_talker("{azimuth_deg: 0}, {bearing_deg: 0}"), "same frame"),
        (with_talker("{azimuth_deg: 0, person: [a]}"), "`person` must be"),
        (with_talker("30"), "Expected keys"),
    ],
)
def test_mistakes_are_named(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, text)
