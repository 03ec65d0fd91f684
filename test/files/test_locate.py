"""What `srpnmf locate` reads and reports."""

import csv
import json
import math
import os
from pathlib import Path

import numpy as np
import pytest
import soundfile
from click.testing import CliRunner
from files.bags import START_NS, Bag
from files.locating import ARRAY, locate, records
from rosbags.highlevel import AnyReader

from srpnmf_ros import Localizer, load_array
from srpnmf_ros.cli import main
from srpnmf_ros.io.bags.types import our_types
from srpnmf_ros.io.writers.records import as_record


def test_audio_wider_than_the_presets_stream_gets_a_warning(wav):
    assert "6 channels, but this array sends 4" in locate(wav, "--array", "ps3_eye")
    assert "sends" not in locate(wav, "--array", "respeaker_usb_v2")


def test_the_command_agrees_with_the_api(wav, speech):
    estimates = Localizer(load_array(ARRAY), 16000, {"period": 0.2}).push(speech)
    printed = records(wav, "--set", "period=0.2")
    assert printed == [as_record(estimate) for estimate in estimates]
    assert list(printed[-1]) == ["time", "count", "count_probabilities", "sources", "sounds"]
    degrees = [math.degrees(each.azimuth) for estimate in estimates for each in estimate.sources]
    assert degrees
    assert [s["azimuth_deg"] for r in printed for s in r["sources"]] == pytest.approx(
        degrees, abs=1e-3
    )


@pytest.mark.parametrize("family", ["ours", "utils", "stamped", "bare", "typed"])
def test_a_bag_gives_the_files_estimates_with_stamps(tmp_path, wav, speech, family):
    with Bag(tmp_path / "b", family) as bag:
        bag.audio(speech, size=700)
    from_bag = records(tmp_path / "b")
    assert [r.pop("stamp_ns") for r in from_bag] == [START_NS + n * 10**8 for n in range(1, 61)]
    assert from_bag == records(wav)


def test_gaps_and_yaw_reach_the_engine_as_through_the_api(tmp_path, speech):
    with Bag(tmp_path / "b") as bag:
        bag.audio(speech, lost=range(30, 35))
        bag.turn("odom", 0.3, 6)
    localizer, expected = Localizer(load_array(ARRAY), 16000), []
    for n in (*range(30), *range(35, 60)):
        block, yaw = speech[n * 1600 :][:1600], 0.03 * (n + 1)
        expected += localizer.push(block, first_sample=n * 1600, yaw=yaw)
    printed = records(tmp_path / "b")
    assert [r["time"] for r in printed] == pytest.approx([each.time for each in expected])
    degrees = [math.degrees(each.azimuth) for estimate in expected for each in estimate.sources]
    assert [s["azimuth_deg"] for r in printed for s in r["sources"]] == pytest.approx(
        degrees, abs=0.1
    )
    assert printed != records(tmp_path / "b", "--heading-topic", "none")


def test_time_and_ids_go_on_when_the_stream_restarts_or_changes_rate(tmp_path, speech):
    with Bag(tmp_path / "b") as bag:
        for part, rate in enumerate((16000, 16000, 32000)):
            samples, stamp = speech.repeat(rate // 16000, axis=0), START_NS + part * 6 * 10**9
            bag.write("/audio", stamp, bag.frame(samples, rate, 0, stamp, {}))
    printed = records(tmp_path / "b")
    assert [r["time"] for r in printed] == pytest.approx(np.arange(1, 181) / 10)
    ids = [{s["id"] for r in printed[n : n + 60] for s in r["sources"]} for n in (0, 60, 120)]
    assert max(ids[0]) < min(ids[1]) and max(ids[1]) < min(ids[2])


def test_csv_has_every_source_and_every_silence(tmp_path, wav):
    assert locate(wav, "-o", tmp_path / "out.CSV") == ""
    rows = csv.DictReader((tmp_path / "out.CSV").read_text().splitlines())
    assert [(float(row["time"]), int(row["count"]), row["azimuth_deg"]) for row in rows] == [
        (r["time"], r["count"], str(s["azimuth_deg"]))
        for r in records(wav)
        for s in r["sources"] or [{"azimuth_deg": ""}]
    ]


@pytest.mark.parametrize("name", ["out", "out.mcap", "out.db3", "take #1?.DB3"])
def test_results_as_a_bag(tmp_path, speech, name):
    with Bag(tmp_path / "b") as bag:
        bag.audio(speech)
    locate(tmp_path / "b", "--format", "bag", "-o", tmp_path / name)
    found = {"/doa": [], "/source_count": [], "/other_sounds": []}
    plain = (tmp_path / name).rename(tmp_path / f"read{Path(name).suffix.lower()}")
    with AnyReader([plain]) as reader:
        for connection, _, data in reader.messages():
            found[connection.topic].append(reader.deserialize(data, connection.msgtype))
    for record, doa, count, sounds in zip(records(tmp_path / "b"), *found.values(), strict=True):
        assert doa.header == count.header and doa.header.frame_id == "mic"
        assert doa.header.stamp.sec * 10**9 + doa.header.stamp.nanosec == record["stamp_ns"]
        assert [each.id for each in sounds.sources] == [each["id"] for each in record["sounds"]]
        assert count.count == record["count"]
        assert count.probabilities == pytest.approx(record["count_probabilities"], abs=1e-5)
        assert [math.degrees(each.azimuth) for each in doa.sources] == pytest.approx(
            [each["azimuth_deg"] for each in record["sources"]], abs=1e-3
        )


@pytest.mark.parametrize("name", ["AudioFrame", "DoaArray", "SourceCount"])
def test_type_hashes_are_rosidls(name):
    prefixes = map(Path, filter(None, os.environ.get("AMENT_PREFIX_PATH", "").split(":")))
    built = [path for each in prefixes for path in each.glob(f"share/srpnmf_ros/msg/{name}.json")]
    if not built:
        pytest.skip("needs the package built by a ROS that has type hashes")
    hashes = json.loads(built[0].read_text())["type_hashes"]
    for each in hashes:
        assert our_types().hash_rihs01(each["type_name"]) == each["hash_string"]
    assert hashes


def test_the_summary_is_one_object_and_ends_the_table(wav):
    (summary,) = records(wav, "--summary")
    assert summary["time"] == 6 and summary["count"] == len(summary["sources"]) > 0
    assert np.argmax(summary["count_probabilities"]) == summary["count"]
    table = locate(wav, "--summary")
    printed = float(table.splitlines()[2].split()[1].rstrip("°"))
    assert printed == pytest.approx(summary["sources"][0]["azimuth_deg"], abs=0.06)  # both round
    assert locate(wav).endswith(table)


def test_what_a_line_array_cannot_observe_is_null(tmp_path, speech):
    (tmp_path / "pair.yaml").write_text("positions: [[0, 0.04, 0], [0, -0.04, 0]]")
    soundfile.write(tmp_path / "pair.wav", np.c_[speech[1:, 1], speech[:-1, 1]], 16000)
    (summary,) = records(tmp_path / "pair.wav", "--summary", "--array", tmp_path / "pair.yaml")
    assert {(s["elevation_deg"], s["ambiguous"]) for s in summary["sources"]} == {(None, True)}


def test_a_published_method_gives_one_object(tmp_path, wav, speech):
    from srpnmf_ros import published

    expected = published.locate("bb-srp", speech, 16000, load_array(ARRAY), sources=2).estimate
    assert records(wav, "--method", "bb-srp", "--sources", 2) == [as_record(expected)]
    soundfile.write(tmp_path / "clean.wav", speech[:, 1], 16000)
    assert "1 talker in" in locate(wav, "--method", "snmf-srp", "--clean", tmp_path / "clean.wav")


def test_a_robots_defaults_leave_a_method_as_published(tmp_path, wav):
    dumped = tmp_path / "dumped.yaml"
    dumped.write_text("/**: {ros__parameters: {nmf: {atoms: 0, beta: 60.0, iterations: 1}}}")
    method = "--method", "srp-nmf", "--sources", 2
    assert records(wav, *method, "--params", dumped) == records(wav, *method)
    assert records(wav, *method, "--set", "nmf.atoms=0") == records(wav, *method)
    assert records(wav, *method, "--set", "nmf.iterations=1") != records(wav, *method)
    assert records(wav, "--method", "Streaming") == records(wav)


def test_a_heading_that_goes_unused_is_never_said_to_be_used(tmp_path, wav, speech, caplog):
    with Bag(tmp_path / "b") as bag:
        bag.audio(speech)
        bag.turn("odom", 0.3, 6)
    locate(tmp_path / "b", "--method", "bb-srp", "--sources", 1)
    assert not caplog.text
    locate(wav, "--heading-topic", "/odom")
    assert "/odom are not compensated" in caplog.text


@pytest.mark.parametrize("method", [(), ("--method", "bb-srp", "--sources", 1)])
def test_a_plot_is_drawn_and_changes_no_result(tmp_path, wav, method):
    image = pytest.importorskip("matplotlib.image")
    assert records(wav, "--plot", tmp_path / "a.png", *method) == records(wav, *method)
    assert image.imread(tmp_path / "a.png").std() > 0.05


def test_mono_files_and_headerless_pcm_give_the_same_estimates(tmp_path, wav, speech):
    paths = [tmp_path / f"{channel}.wav" for channel in range(speech.shape[1])]
    for path, samples in zip(paths, speech.T, strict=True):
        soundfile.write(path, samples, 16000, "FLOAT")
    speech.tofile(tmp_path / "a.raw")
    assert records(*paths) == records(tmp_path / "a.raw", "--raw", "f32le:16000:6") == records(wav)
    words = ["train", tmp_path, "--raw", "f32le:16000:6", "--atoms", 2, "-o", tmp_path / "a.npz"]
    assert "from 1 recording" in CliRunner().invoke(main, list(map(str, words))).output


@pytest.mark.parametrize("method", [(), ("--method", "bb-srp", "--sources", 1)])
def test_a_fault_is_told_once(tmp_path, speech, method):
    soundfile.write(tmp_path / "a.wav", speech * [1, 1, 0, 1, 1, 1], 16000)
    assert locate(tmp_path / "a.wav", *method).count("Warning: Channel 2 is dead") == 1


@pytest.mark.parametrize("seconds", [1, 5])
def test_a_muted_array_is_named_however_short_the_file(tmp_path, seconds):
    soundfile.write(tmp_path / "a.wav", np.zeros((seconds * 16000, 6)), 16000)
    assert locate(tmp_path / "a.wav").count("All microphones are silent") == 1


def test_a_published_method_is_not_run_on_a_miswired_array(tmp_path, speech):
    soundfile.write(tmp_path / "a.wav", speech * [1, 1, -1, 1, 1, 1], 16000)
    assert "inverted" in locate(tmp_path / "a.wav", "--method", "bb-srp", "--sources", 1, status=2)
