"""The scorer, on cases worked out on paper. A recording of 4 s has 21 ticks: 2.0, 2.1 … 4.0."""

import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from srpnmf_ros.acoustics.pose import Pose
from srpnmf_ros.engine.estimate import Estimate, Source
from srpnmf_ros.evaluation.scoring import score, score_clip, score_tracks, total
from srpnmf_ros.evaluation.sdr import best_sdr
from srpnmf_ros.evaluation.truth import Talker


def source(azimuth, id=1, elevation=math.nan, stddev=2.0, active=True):
    angles = map(math.radians, (azimuth, elevation, stddev))
    return Source(id, (0.0, 0.0, 0.0), *angles, 1.0, active, False)


def run(sources_at, duration=4.0, confidence=1.0):
    """An estimate every 0.1 s; `sources_at` is given the time in tenths."""
    return [
        Estimate(tenth / 10, 0, (confidence, 1 - confidence), tuple(sources_at(tenth)))
        for tenth in range(1, round(duration * 10) + 1)
    ]


def steady(azimuths, talkers):
    return score(run(lambda _: [source(azimuth) for azimuth in azimuths]), talkers, 4.0)


def tallies(result):
    return result.hits, result.false, result.missed


@pytest.mark.parametrize(
    ("reported", "true", "per_tick"),
    [
        ([40], [30], (1, 0, 0)),
        ([40.01], [30], (0, 1, 1)),
        ([-175], [178], (1, 0, 0)),
        ([10], [730], (1, 0, 0)),
        ([28, 32], [30], (1, 1, 0)),
        ([30], [28, 32], (1, 0, 1)),
        ([7, 21], [0, 12], (2, 0, 0)),  # pairing the closest two first would lose a hit
        ([], [], (0, 0, 0)),
    ],
)
def test_matching_is_one_to_one_within_ten_degrees(reported, true, per_tick):
    result = steady(reported, [Talker(azimuth) for azimuth in true])
    assert tallies(result) == tuple(21 * n for n in per_tick)
    assert result.confusion == {(len(true), len(reported)): 21}


def test_f_precision_recall_and_count():
    metrics = steady([0, 90, 180], [Talker(0), Talker(45)]).metrics()
    assert metrics["f"] == pytest.approx(2 / 5)
    assert metrics["precision"] == pytest.approx(1 / 3)
    assert metrics["recall"] == pytest.approx(1 / 2)
    assert metrics["count_accuracy"] == 0


def test_a_talker_is_due_from_half_a_second_after_its_start_until_its_end():
    assert tallies(steady([], [Talker(0, start=2.2, end=3.3)])) == (0, 0, 7)  # 2.7 … 3.3


def test_a_source_is_set_aside_only_around_its_talker():
    result = score(run(lambda _: [source(0)], 8), [Talker(0, start=3, end=4)], 8)
    assert tallies(result) == (6, 10 + 15, 0)  # false at 2.0 … 2.9 and 6.6 … 8.0
    assert result.confusion == {(0, 1): 25, (0, 0): 5 + 25, (1, 1): 6}
    assert result.metrics()["ghosts"] == pytest.approx(25 / 55)


def test_due_talkers_are_matched_before_optional_ones():
    talkers = [Talker(0, end=1.9), Talker(8)]
    assert tallies(steady([0], talkers)) == (21, 0, 0)
    assert tallies(steady([0, 1, 2], talkers)) == (21, 21, 0)


def test_a_walker_is_where_its_rate_puts_it():
    walker = Talker(0, start=1, azimuth_rate_deg=20)
    assert tallies(steady([40], [walker])) == (11, 10, 10)  # 2.5 … 3.5


def test_the_latest_estimate_stands_and_none_means_nobody():
    estimates = [Estimate(2.55, 0, (), (source(0, active=False),)), Estimate(3.5, 0, (), ())]
    assert tallies(score(estimates, [Talker(0)], 4.09)) == (9, 0, 12)  # 2.6 … 3.4


def test_sets_pool_their_ticks():
    pooled = total([steady([0], [Talker(0)]), steady([0, 90], [])])
    assert (pooled.f, pooled.count_accuracy) == (0.5, 0.5)
    assert math.isnan(steady([], []).f)


def test_angle_errors_and_stated_deviations():
    estimates = run(lambda tenth: [source(33 if tenth <= 33 else 35, elevation=14)])
    metrics = score(estimates, [Talker(30, elevation_deg=20)], 4).metrics()
    assert metrics["azimuth_error_deg"] == pytest.approx(3)
    assert metrics["elevation_error_deg"] == pytest.approx(6)
    assert metrics["high_elevation_error_deg"] == pytest.approx(6)
    low = score(estimates, [Talker(30, elevation_deg=14)], 4)
    assert len(low.elevation_errors) == 21 and not low.high_elevation_errors
    assert metrics["within_two_deviations"] == pytest.approx(14 / 21)
    assert math.isnan(score(estimates, [Talker(30)], 4).metrics()["elevation_error_deg"])


def test_calibration_error_weighs_each_bin_by_its_ticks():
    sure = score(run(lambda tenth: [source(0)] * (tenth > 33), confidence=1.0), [], 4)
    unsure = score(run(lambda _: [], confidence=0.75), [], 4)
    assert total([sure, unsure]).metrics()["calibration_error"] == pytest.approx(
        (1 / 3 + 1 / 4) / 2
    )


def test_delays_and_id_switches():
    def sources_at(tenth):
        active = tenth < 34 and tenth != 31  # a flicker is not yet silence
        return [source(0, id=1 + (tenth >= 20), active=active)] if 13 <= tenth < 51 else []

    talkers = [Talker(0, start=1, end=3), Talker(90, start=1, end=3)]
    result = score_tracks(run(sources_at, 8), talkers, 8)
    assert result.report_delays == [pytest.approx(0.3), math.inf]
    assert result.inactive_delays == [pytest.approx(0.4)]
    assert result.release_delays == [pytest.approx(2.1)]
    assert result.id_switches == 1


@pytest.mark.parametrize(
    ("talkers", "delays"),
    [
        ([Talker(0, end=3)], [math.inf]),
        ([Talker(0, end=7)], []),  # the recording stops too soon to tell
        ([Talker(0, end=3), Talker(0, start=4)], []),  # only a pause
    ],
)
def test_a_source_that_stays(talkers, delays):
    assert score_tracks(run(lambda _: [source(0)], 8), talkers, 8).release_delays == delays


def test_whole_clips_are_matched_greedily_as_in_the_paper():
    sources = [source(azimuth) for azimuth in (7, 21, 92, -90)]
    metrics = score_clip(sources, [Talker(0), Talker(12), Talker(90)]).metrics()
    assert metrics["clip_f"] == pytest.approx(4 / 7)  # the pairs are 2°, 5° and 21° apart
    assert metrics["clip_mae_deg"] == pytest.approx(28 / 3)
    assert metrics["clip_mae_fine_deg"] == pytest.approx(3.5)
    assert score_clip(sources, [Talker(0, azimuth_rate_deg=5)]).clip_directions == 0


azimuths = st.lists(st.integers(-30, 30), max_size=4)


@settings(derandomize=True, deadline=None, max_examples=40)
@given(azimuths, azimuths, st.integers(-720, 720))
def test_order_and_a_common_turn_change_nothing(reported, true, turn):
    plain = steady(reported, [Talker(azimuth) for azimuth in true])
    turned = steady([a + turn for a in reversed(reported)], [Talker(a + turn) for a in true])
    assert tallies(turned) == tallies(plain)
    assert plain.hits + plain.missed == 21 * len(true)


def test_a_crossing_is_a_switch_only_if_the_ids_change_places():
    talkers = [Talker(-40, azimuth_rate_deg=20), Talker(40, azimuth_rate_deg=-20)]

    def lagging(tenth):
        return [source(2 * tenth - 45, id=1), source(45 - 2 * tenth, id=2)]

    def bouncing(tenth):
        return [source(-abs(2 * tenth - 40), id=1), source(abs(2 * tenth - 40), id=2)]

    assert score_tracks(run(lagging), talkers, 4).id_switches == 0
    assert score_tracks(run(bouncing), talkers, 4).id_switches == 2


def test_now_takes_active_sources_from_the_first_tick_with_less_grace():
    estimates = run(lambda tenth: [source(0, active=tenth <= 19), source(90, active=tenth == 1)])
    result = score(estimates, [Talker(0, start=0.5, end=1)], 4)
    assert result.now_hits == 3  # 0.8 … 1.0
    assert result.now_errors == 4 + 3 + 1  # 0.1 … 0.4, 1.7 … 1.9, and the other source
    assert result.metrics()["now_f"] == pytest.approx(6 / 14)


def test_heard_fooled_and_placed_take_one_estimate_up_to_just_after_the_end():
    estimates = run(lambda tenth: [source(0, active=tenth == 13)])
    estimates[12] = replace(estimates[12], sounds=(source(90), source(-90)))
    entries = [Talker(9, end=1), Talker(9, end=0.9), Talker(11), Talker(0, start=1.4), Talker(95)]
    result = score_tracks(estimates, entries, 4, entries)
    assert result.heard == result.fooled == [True, False, False, False, False]
    assert result.placed == [False, False, False, False, True]


@pytest.mark.parametrize(
    ("ids", "share"),
    [((1, 2, 1, 2), 1), ((1, 2, 3, 2), 0.75), ((1, 1, 1, 1), 0.5), ((1, 2, 1, None), 0.75)],
)
def test_same_id_pairs_ids_with_persons_one_to_one(ids, share):
    def sources_at(tenth):
        turn = (tenth - 1) // 10
        return [source(90 * (turn % 2), id=ids[turn] + 7 * (tenth % 10 == 1))] if ids[turn] else []

    turns = [Talker(90 * (n % 2), start=n, end=n + 1, person="ab"[n % 2]) for n in range(4)]
    assert score_tracks(run(sources_at), [*turns, Talker(180)], 4).metrics()["same_id"] == share


def test_sdr_forgives_a_short_filter_and_the_first_seconds_and_nothing_else():
    clean, noise = np.random.default_rng(0).normal(size=(2, 13 * 8000))
    near, far = np.roll(clean, 500), np.roll(clean, 520)  # the filter spans 512 samples
    late_start = (0.6 * clean + 0.8 * near + 0.1 * noise) * (np.arange(len(clean)) >= 24000)
    assert best_sdr([noise, late_start, 0 * noise], clean, 8000) == pytest.approx(20, abs=0.1)
    assert best_sdr([clean + far], clean, 8000) == pytest.approx(0, abs=0.1)
    assert best_sdr([], clean, 8000) == pytest.approx(-60)
    assert math.isnan(best_sdr([clean], clean[:24000], 8000))


def test_truth_in_the_fixed_frame_is_matched_by_rays_and_positions_are_measured():
    def estimate(tenth):
        x = tenth / 10  # the robot drives along x, facing away from the talker at (3, 2)
        place = {"position": (3.3, 2.4), "position_covariance": ((0.01 * x, 0), (0, 0.025))}
        heard = replace(source(180), ray=(3 - x, 2, 0), **place if tenth > 30 else {})
        return Estimate(x, 0, (), (heard,), pose=Pose(position=(x, 0, 0)))

    estimates = [estimate(tenth) for tenth in range(1, 41)]
    metrics = score(estimates, [Talker(position_m=(3, 2))], 4).metrics()
    assert (metrics["f"], metrics["has_position"]) == (1, pytest.approx(10 / 21))
    assert metrics["position_error_m"] == pytest.approx(0.5)
    assert metrics["position_within_two_deviations"] == pytest.approx(0.3)  # from 3.8 s on
    assert score(estimates, [Talker(bearing_deg=90)], 4).hits == 7  # within 0.35 m of abreast
    assert score(run(lambda _: [source(90)]), [Talker(bearing_deg=90)], 4).hits == 0  # no pose
