"""Array files and presets."""

import numpy as np
import pytest
import yaml
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st
from plane_wave import RATE, degrees_apart, talker

from srpnmf_ros import InputError, Localizer, load_array
from srpnmf_ros.cli import main
from srpnmf_ros.config.arrays import PRESETS, load_array_file
from srpnmf_ros.config.yamlfile import MAX_BYTES, read_yaml

PAIR = "positions: [[0, 0.03, 0], [0, -0.03, 0]]\n"


@pytest.fixture
def file(tmp_path):
    def write(content):
        path = tmp_path / "array.yaml"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


def last_sources(array, samples):
    return Localizer(array, RATE).push(samples)[-1].sources


@pytest.mark.parametrize("name", PRESETS)
def test_a_presets_name_is_enough_to_find_a_talker(name):
    preset = load_array_file(name)
    assert all([preset.name, preset.sample_rate, preset.source, preset.cautions])
    (source,) = last_sources(preset.array, talker(preset.array, 35, seconds=2))
    assert degrees_apart(np.degrees(source.azimuth), 35) < 4


def test_a_recording_of_only_the_raw_channels_gives_the_same():
    array = load_array("respeaker_usb_v2")
    samples = talker(array, -100, seconds=2)
    assert last_sources(array, samples[:, 1:5]) == last_sources(array, samples) != ()


def test_a_presets_name_may_be_typed_loosely():
    assert load_array("ReSpeaker-USB-v2").channels == (1, 2, 3, 4)


@pytest.mark.parametrize(
    "content",
    [
        b"\xef\xbb\xbf" + PAIR.replace("\n", "\r\n").encode(),
        PAIR.encode("utf-16"),
        "Positions: [[0, 3e-2, 0], [0, -.03, 0]]",
        "positions:\n- ['0', '0.03', '0']\n- [0.0, -30E-3, +0]\nchannels:\nfacing:",
        '{"positions": [[0, 0.03, 0], [0, -0.03, 0]], "channels": [0.0, 01]}',
    ],
)
def test_files_as_people_save_them_read_the_same(file, content):
    array = load_array(file(content))
    assert array.positions.tolist() == [[0, 0.03, 0], [0, -0.03, 0]]
    assert array.channels_in(2) == [0, 1]


@pytest.mark.parametrize("playback", ["2", "[2.0]", "'2'"])
def test_a_head_with_a_playback_channel(file, playback):
    described = load_array_file(file(PAIR + f"Body: Sphere\nPlayback_Channels: {playback}"))
    array = load_array(file(described.to_yaml()))
    assert (array.body, array.channels_in(3), array.playback_in(3)) == ("sphere", [0, 1], [2])
    shown = CliRunner().invoke(main, ["arrays", str(described.path)]).output
    assert "channel(s) 2" in shown and "sphere" in shown


def test_a_recording_may_lack_the_playback_channel(file):
    array = load_array(file(PAIR + "channels: [2, 1]\nplayback_channels: [0]"))
    assert (array.channels_in(2), array.playback_in(2)) == ([1, 0], [])
    assert [load_array("respeaker_6mic").playback_in(width) for width in (8, 6)] == [[6, 7], []]


def test_a_files_text_does_not_drive_the_terminal(file):
    path = file(PAIR + 'name: "\\e[2J"\ncautions: "\\e]0;title\\a"')
    shown = CliRunner().invoke(main, ["arrays", str(path)], color=True).output
    assert r"\x1b[2J" in shown and r"\x1b]0;title\x07" in shown


def test_numbers_are_decimal(file):
    assert read_yaml(file("[045, 090, -010, 1e2, -.5, 1e2x]")) == [45, 90, -10, 100, -0.5, "1e2x"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("positions: [[0, 32, 0], [0, -32, 0]]", "millimetres"),
        ("positions: [[0, 0.03, 0], [0.1, 0, 0], [0, 0.03, 0]]", "0 and 2 are at the same place"),
        ("positions: [[0, 0.03], [0, -0.03]]", r"\[x, y, z\]"),
        ("positions: [[0, yes, 0], [0, no, 0]]", "finite number; got True"),
        (PAIR + "channels: [0, 1, 2]", "`channels` must be 2 different"),
        (PAIR + "channels: [0, 4]\nstream_channels: 4", "too few"),
        (PAIR + "playback_channels: [1]", "Channel 1 is in `playback_channels`"),
        (PAIR + "playback_channels: [2, 2]", "channel 2 twice"),
        (PAIR + "playback_channels: 2.5", "whole number"),
        (PAIR + "playback_channels: 2\nstream_channels: 2", "too few"),
        (PAIR + "body: spere", "Did you mean 'sphere'"),
        ("positions: [[0, 0, 0], [0, 0.18, 0]]\nbody: sphere", "sphere's centre"),
        ("positions: &a [*a]", "contains itself"),
        (PAIR + "chanels: [0, 1]", "Did you mean 'channels'"),
        (PAIR + "sample_rate: 16", "8000 to 96000"),
        (PAIR + PAIR, "line 2.*twice"),
        (PAIR + PAIR.title(), "twice"),
        ("positions:\n\t- [0, 0, 0]", "line 2.*spaces"),
        ("", "`positions` is missing"),
        (b"RIFF\x00\x01\xff", "not YAML text"),
        pytest.param("[" * 5000, "not valid YAML", id="deep"),
        pytest.param("#" * (MAX_BYTES + 1), "MB", id="huge"),
    ],
)
def test_a_bad_file_is_refused_with_its_name_and_the_cause(file, content, cause):
    with pytest.raises(InputError, match=f"array.yaml.*{cause}"):
        load_array(file(content))


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("respeaker_usb", "Did you mean 'respeaker_usb_v2'"),
        ("mine.yaml", "No such file"),
        ("/", "directory"),
        ("", "Choose from"),
    ],
)
def test_a_bad_name_is_refused_with_the_cause(name, cause):
    with pytest.raises(InputError, match=cause):
        load_array(name)


anything = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5) | st.dates(),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(max_size=3), inner),
    max_leaves=8,
)
point = st.lists(st.sampled_from([0, 0.05]) | st.floats(-0.2, 0.2), min_size=3, max_size=3)
plausible = {
    "channels": st.lists(st.integers(0, 5), min_size=2, max_size=3),
    "facing": point,
    "playback_channels": st.integers(0, 7),
    "body": st.just("sphere"),
    "stream_channels": st.integers(0, 8),
    "sample_rate": st.just(48000),
    "device": st.text(max_size=8),
}
array_files = st.fixed_dictionaries(
    {"positions": st.lists(point, min_size=2, max_size=5, unique_by=tuple) | anything},
    optional={key: value | anything for key, value in plausible.items()},
)


@settings(max_examples=100)
@given(array_files.map(yaml.safe_dump) | st.binary() | st.text("[]{}:,-&*!<?|#'\n a01.e"))
def test_any_file_is_refused_or_survives_being_written_again(file, content):
    try:
        first = load_array_file(file(content))
    except InputError:
        return
    second = load_array_file(file(first.to_yaml()))
    assert np.allclose(second.array.positions, first.array.positions, atol=1e-6)
    assert np.allclose(second.array.facing, first.array.facing, atol=1e-3)
    assert (second.array.channels, second.device) == (first.array.channels, first.device)
