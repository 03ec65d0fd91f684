import math
from dataclasses import replace

import numpy as np
import pytest

from srpnmf_ros import Estimate, Source
from srpnmf_ros.evaluation.summary import Summary


def summarize(seconds, *tracks):
    """Each track is (start, end, azimuth in degrees as a function of time)."""
    summary = Summary()
    for step in range(1, seconds * 10 + 1):
        sources = [
            Source(number, (1, 0, 0), math.radians(at(step / 10)), math.nan, 0.01, 0.9, True, False)
            for number, (start, end, at) in enumerate(tracks, 1)
            if start < step / 10 <= end
        ]
        summary.add(Estimate(step / 10, step * 1600, (0.5, 0.5, 0, 0), tuple(sources)))
    return summary.finish()


def test_a_talker_who_resumes_is_one_and_a_ghost_is_none():
    estimate, talkers = summarize(
        60, (0, 5, lambda _: 40), (30, 35, lambda _: 44), (8, 12, lambda _: -90), (9, 9.5, float)
    )
    assert sorted(round(math.degrees(each.azimuth)) for each in estimate.sources) == [-90, 42]
    assert sorted(talker.spoke for talker in talkers) == pytest.approx([4, 10])
    assert np.argmax(estimate.count_probabilities) == 2
    assert sum(estimate.count_probabilities) == pytest.approx(1)


def test_neighbours_who_talk_at_once_stay_two():
    assert summarize(10, (0, 6, lambda _: 40), (3, 9, lambda _: 48))[0].count == 2


def test_the_mean_closes_the_circle_and_the_spread_shows_a_walk():
    (source,) = summarize(10, (0, 10, lambda t: (335 + 5 * t) % 360 - 180))[0].sources
    assert abs(math.degrees(source.azimuth)) == pytest.approx(180, abs=1)
    assert math.degrees(source.azimuth_stddev) == pytest.approx(50 / 12**0.5, rel=0.05)
    assert math.isnan(source.elevation)


def test_silence_is_nobody():
    assert summarize(5)[0].count_probabilities == (1, 0, 0, 0)


def test_an_id_that_returns_after_a_turn_is_one_talker_and_sounds_are_apart():
    summary = Summary()
    talker = Source(1, (1, 0, 0), 0.0, math.nan, 0.01, 0.9, True, False)
    placed = replace(talker, position=(2.0, 1.0), position_covariance=((0.01, 0), (0, 0.01)))
    turned, knock = replace(talker, azimuth=1.0), replace(talker, id=2, azimuth=-2.0)
    reports = [([placed], [])] * 30 + [([], [knock])] * 5 + [([], [])] * 50 + [([turned], [])] * 30
    for step, (sources, sounds) in enumerate(reports, 1):
        summary.add(Estimate(step / 10, step * 1600, (0.5, 0.5), tuple(sources), tuple(sounds)))
    whole, tracks = summary.finish()
    assert [(each.id, each.position) for each in whole.sources] == [(1, (2.0, 1.0))]
    assert [each.azimuth for each in whole.sounds] == pytest.approx([-2])
    assert [each.spoke for each in tracks] == pytest.approx([6, 0.5])
