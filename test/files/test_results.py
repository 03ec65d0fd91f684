"""Other sounds and talkers' places, in each form of output."""

import csv
import io
import json
import math
from dataclasses import replace

import numpy as np
import pytest
from rich.console import Console
from rosbags.highlevel import AnyReader

from srpnmf_ros import Estimate, Source
from srpnmf_ros.acoustics.pose import Pose
from srpnmf_ros.cli.listen import _compass
from srpnmf_ros.io.bags.writer import BagWriter
from srpnmf_ros.io.writers.records import json_line
from srpnmf_ros.io.writers.tables import running_table, summary_table, write_csv

UNPLACED = Source(1, (1.0, 0.0, 0.0), 0.0, math.nan, 0.01, 0.9, True, False, ray=(0.0, 1.0, 0.0))
PLACED = replace(UNPLACED, id=2, position=(1.0, 3.0), position_covariance=((0.09, 0), (0, 0.16)))
PIANO = replace(UNPLACED, id=3, azimuth=-math.pi / 2)
POSE = Pose.from_angles(math.pi / 2, position=(1.0, 0.0, 0.5))
ESTIMATE = Estimate(0.1, 1600, (0.0, 0.1, 0.9), (UNPLACED, PLACED), (PIANO,), POSE)


def test_json_has_places_only_with_a_pose():
    record = json.loads(json_line(ESTIMATE))
    places = [(s["bearing_deg"], s["position_m"], s["position_std_m"]) for s in record["sources"]]
    assert places == [(90, None, None), (90, [1, 3], 0.5)]
    assert record["count"] == 2 and [each["azimuth_deg"] for each in record["sounds"]] == [-90]
    assert "position_m" not in json_line(replace(ESTIMATE, pose=None))


def test_csv_keeps_its_first_columns_and_a_row_for_each_talker():
    text = io.StringIO()
    write_csv([(Estimate(0.0, 0, (1.0,), ()), None), (ESTIMATE, None)], text)
    assert text.getvalue().startswith(
        "time,count,count_probability,id,azimuth_deg,elevation_deg,azimuth_std_deg,probability,"
        "active,ambiguous,"
    )
    rows = csv.DictReader(text.getvalue().splitlines())
    assert [(row["id"], row["position_y_m"], row["sound_azimuths_deg"]) for row in rows] == [
        ("", "", ""),
        ("1", "", "-90.0"),
        ("2", "3.0", "-90.0"),
    ]


def test_tables_and_the_compass_tell_sounds_from_talkers():
    assert list(running_table([ESTIMATE]))[-1].endswith("(not speech: -90°)")
    talkers, _, sounds = "\n".join(summary_table(ESTIMATE)).partition("not speech")
    assert "2 talkers" in talkers and "x 1.00, y 3.00 ± 0.50 m" in talkers and "-90.0°" in sounds
    console = Console(file=io.StringIO())
    console.print(_compass(ESTIMATE, ""))
    assert "not speech: -90°" in console.file.getvalue()


def test_a_bag_has_sounds_and_talkers_in_the_fixed_frame(tmp_path):
    with BagWriter(tmp_path / "b") as bag:
        bag.results(ESTIMATE, 5, "mic", "odom")
    with AnyReader([tmp_path / "b"]) as reader:
        read = {c.topic: reader.deserialize(data, c.msgtype) for c, _, data in reader.messages()}
    assert [each.id for each in read["/other_sounds"].sources] == [3]
    assert read["/talkers"].header.frame_id == "odom"
    unplaced, placed = read["/talkers"].talkers
    assert not unplaced.has_position and math.isnan(unplaced.position.x)
    assert (unplaced.origin.x, unplaced.direction.y, placed.position.y) == (1, 1, 3)
    assert np.diag(placed.position_covariance.reshape(3, 3))[:2] == pytest.approx([0.09, 0.16])
