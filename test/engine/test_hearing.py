"""Who is heard, from where, and for how long."""

import itertools
import math
from pathlib import Path

import numpy as np
import pytest
from plane_wave import talker
from rooms import RATE, SQUARE, heard, hears, person, share

from srpnmf_ros import Localizer, MicArray, load_array
from srpnmf_ros.acoustics.geometry import unit_vectors
from srpnmf_ros.evaluation.scene import VOICES, Machine
from srpnmf_ros.io.audio import read_audio

LINE = MicArray([[0, y, 0] for y in (-0.06, -0.02, 0.02, 0.06)])
UPRIGHT = MicArray(1.5 * SQUARE.positions[:, [2, 0, 1]])
CUBE = MicArray(list(itertools.product([0, 0.08], repeat=3)))
GRID = MicArray([[x, y, 0] for x, y in itertools.product(np.arange(4) * 0.042, repeat=2)])


def locate(samples, array=SQUARE, rate=RATE, **settings):
    return Localizer(array, rate, settings).push(samples)


@pytest.mark.parametrize(
    ("array", "azimuth", "elevation", "reported", "ambiguous"),
    [
        (SQUARE, 160, 35, (160, 35), False),
        (MicArray(SQUARE.positions, facing=[0, 0, -1]), 160, 35, (160, -35), False),
        (GRID, -70, 30, (-70, 30), False),
        (CUBE, -130, -25, (-130, -25), False),
        (UPRIGHT, 30, 20, (30, 20), True),
        (UPRIGHT, 150, -20, (30, -20), True),
        (LINE, 150, 0, (30, math.nan), True),
        (MicArray(LINE.positions, facing=[-1, 0, 0]), 30, 0, (150, math.nan), True),
    ],
)
def test_each_shape_reports_what_it_can_tell(array, azimuth, elevation, reported, ambiguous):
    (source,) = locate(heard(array, person(azimuth, 0, elevation)), array)[-1].sources
    assert math.degrees(source.azimuth) == pytest.approx(reported[0], abs=5)
    assert math.degrees(source.elevation) == pytest.approx(reported[1], abs=8, nan_ok=True)
    assert source.ambiguous == ambiguous


@pytest.mark.parametrize("rate", [8000, 11025, 44100, 96000])
def test_any_rate(rate):
    assert hears(locate(heard(SQUARE, 20, -90, sample_rate=rate), rate=rate)[-1], 20, -90)


@pytest.mark.parametrize("azimuth", [-179.3, 1.7, 43.1, 101.9])
def test_a_clean_talker_is_held_and_placed_between_the_cells(azimuth):
    estimates = locate(talker(SQUARE, azimuth, seconds=8))
    assert all(hears(each, azimuth, within=1.5) for each in estimates[10:])


@pytest.mark.parametrize("azimuth", range(0, 60, 10))
def test_a_wide_triangle_takes_no_alias_for_the_talker(azimuth):
    triangle = MicArray(0.14 * unit_vectors(np.radians([30, 150, 270])))
    estimates = locate(heard(triangle, azimuth, azimuth + 110), triangle)[20:]
    assert share(hears(each, azimuth, azimuth + 110, within=5) for each in estimates) > 0.9


def test_a_talker_nearly_overhead_is_one_source():
    estimates = locate(heard(SQUARE, person(0, 0, 80)))[15:]
    assert share(each.count == 1 for each in estimates) > 0.9
    assert estimates[-1].sources[0].elevation > math.radians(70)


def test_a_turn_of_speech_comes_and_goes():
    estimates = locate(heard(SQUARE, person(70, start=1, end=3), seconds=6))
    reported = [each.time for each in estimates if each.count]
    active = [each.time for each in estimates if any(source.active for source in each.sources)]
    assert 1 < reported[0] <= 1.3
    assert 2.9 <= active[-1] <= 3.5
    assert 4.5 < reported[-1] < 5.5


def test_a_walker_is_where_they_are_now():
    estimates = locate(heard(SQUARE, person(100, azimuth_rate_deg=30), seconds=6))[15:]
    assert all(hears(each, 100 + 30 * each.time) for each in estimates)
    assert len({each.sources[0].id for each in estimates}) == 1


def test_a_walker_keeps_their_course_and_their_id_through_a_long_pause():
    walk = person(0, azimuth_rate_deg=30, end=3), person(147, azimuth_rate_deg=30, start=4.9)
    estimates = locate(heard(SQUARE, *walk, seconds=7))[15:]
    assert all(hears(each, 30 * each.time) for each in estimates)
    assert len({each.sources[0].id for each in estimates}) == 1


def test_a_walker_who_stops_stays_one_source():
    walk = person(0, azimuth_rate_deg=30, end=3), person(90, start=3, offset=3)
    estimates = locate(heard(SQUARE, *walk, seconds=7))[30:]
    assert share(hears(each, 90) for each in estimates) > 0.75
    assert len({source.id for each in estimates for source in each.sources}) == 1


@pytest.mark.parametrize(
    "machines",
    [
        (),
        (Machine("fan", 30), Machine("motor", -100)),
        (Machine("fan", 30, speeds=((3, 0), (3.01, 1))),),
        (Machine("motor", 30, speeds=((2, 0.6), (3, 1))),),
    ],
)
def test_noise_and_machines_are_nobody(machines):
    assert not any(each.count for each in locate(heard(SQUARE, seconds=8, machines=machines)))


def test_a_gliding_whine_passes_for_a_voice_only_for_a_moment():
    servo = Machine("motor", 30, speeds=((2, 0.7), (4, 1.5)), air_db=-30)
    assert sum(each.count for each in locate(heard(SQUARE, seconds=8, machines=(servo,)))) <= 3


def test_a_talker_who_has_stopped_stays_in_place_while_another_goes_on():
    samples, _ = read_audio(Path(VOICES[0].parents[1], "demo", "demo.flac"), seconds=11)
    estimates = locate(samples, load_array("respeaker_usb_v2"))[83:]
    assert all(hears(each, 30, -100) or hears(each, -100) for each in estimates)
    assert not any(each.sounds for each in estimates)


def test_silence_and_common_noise_are_nobody():
    common = np.random.default_rng(0).normal(size=(4 * RATE, 1)).repeat(4, axis=1)
    estimates = locate(np.vstack([0 * common, common, 0 * common]))
    assert len(estimates) == 120
    assert not any(each.count for each in estimates)


def test_an_ignored_sector_hides_its_talker_alone():
    assert hears(locate(heard(SQUARE, 175, 60), ignore_sectors=[160, -160])[-1], 60)


def test_no_more_are_reported_than_asked():
    last = locate(heard(SQUARE, 0, 120, -120), **{"counting.max_sources": 2})[-1]
    assert (last.count, len(last.count_probabilities)) == (2, 3)


@pytest.mark.parametrize("fault", [0.0, math.nan])
def test_a_dead_microphone_is_left_out_until_it_returns(fault):
    samples = heard(SQUARE, 40, -100, seconds=6)
    samples[RATE : 4 * RATE, 2] = fault
    localizer = Localizer(SQUARE, RATE)
    assert hears(localizer.push(samples[: 4 * RATE])[-1], 40, -100)
    assert localizer.dead_channels == [2]
    assert hears(localizer.push(samples[4 * RATE :])[-1], 40, -100)
    assert localizer.dead_channels == []


@pytest.mark.parametrize(
    "mount", [np.eye(3), np.diag([1, -1, -1]), np.array([[0, 0, 1], [1, 0, 0], [0, 1, 0]])]
)
def test_a_turning_robot_hears_in_the_arrays_frame(mount):
    """`mount` takes the robot's frame to the array's."""
    samples = heard(CUBE, person(40), person(-100, 1), yaw_rate_deg=60)
    localizer = Localizer(MicArray(CUBE.positions @ mount.T), RATE, {"up_axis": mount[:, 2]})
    for number, block in enumerate(np.split(samples, 40), start=1):
        yaw = math.remainder(math.radians(6 * number), math.tau)
        (estimate,) = localizer.push(block, yaw=yaw)
    on_robot = np.array([source.direction for source in estimate.sources]) @ mount
    found = np.degrees(np.arctan2(on_robot[:, 1], on_robot[:, 0]))
    assert sorted(found) == pytest.approx([20, 160], abs=4)


def test_odometry_that_drops_out_and_returns_elsewhere_moves_nobody():
    localizer = Localizer(SQUARE, RATE)
    yaws = [1.0] * 20 + [None] * 10 + [-2.0] * 10
    blocks = np.split(heard(SQUARE, 40), 40)
    estimates = [localizer.push(block, yaw=yaw)[0] for block, yaw in zip(blocks, yaws, strict=True)]
    assert all(hears(each, 40) for each in estimates[10:])
