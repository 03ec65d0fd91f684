import math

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
