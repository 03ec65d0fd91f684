"""Periods wait to be heard together only while that changes nothing."""

from itertools import pairwise

import numpy as np
import pytest
from plane_wave import degrees_apart
from rooms import RATE, SQUARE, azimuths, heard, hears, person, share

from srpnmf_ros import Localizer, Pose
from srpnmf_ros.engine import resting

PERIOD = RATE // 10  # samples


@pytest.fixture(scope="module")
def two_talkers():
    return heard(SQUARE, 40, -100, seconds=6)


def repeats(estimates):
    """For each but the first, whether it holds the very verdicts of the one before."""
    return [a.count_probabilities is b.count_probabilities for a, b in pairwise(estimates)]


def test_steady_talkers_and_a_quiet_room_are_heard_a_few_periods_at_a_time(two_talkers):
    for samples in (two_talkers, heard(SQUARE, seconds=6)):
        repeated = repeats(Localizer(SQUARE, RATE).push(samples))
        assert share(repeated) > 0.45
        assert not any(map(all, zip(repeated, repeated[1:], repeated[2:], strict=False)))


def test_resting_gives_the_talkers_that_hearing_each_period_gives(two_talkers, monkeypatch):
    rested = Localizer(SQUARE, RATE).push(two_talkers)
    monkeypatch.setattr(resting, "TOGETHER", 0.1)
    eager = Localizer(SQUARE, RATE).push(two_talkers)
    assert not any(repeats(eager))
    assert [each.time for each in rested] == [each.time for each in eager]
    for one, other in zip(rested[20:], eager[20:], strict=True):
        assert hears(one, *azimuths(other), within=2)


@pytest.mark.parametrize("start", [2.0, 2.1, 2.2])
def test_a_word_that_breaks_the_quiet_is_reported_no_later_for_the_rest(start, monkeypatch):
    samples = heard(SQUARE, person(40, start=start))

    def first_report():
        return next(each.time for each in Localizer(SQUARE, RATE).push(samples) if each.count)

    rested = first_report()
    monkeypatch.setattr(resting, "TOGETHER", 0.1)
    assert rested <= first_report()


@pytest.mark.parametrize("periods", [30, 31, 32])
def test_a_new_setting_or_a_turn_shows_in_the_next_estimate(two_talkers, periods):
    before, after = np.split(two_talkers[: (periods + 1) * PERIOD], [periods * PERIOD])
    masked, turned = Localizer(SQUARE, RATE), Localizer(SQUARE, RATE)
    masked.push(before)
    masked.configure({"ignore_sectors": [20, 60]})
    assert hears(masked.push(after)[0], -100)

    turned.push(before, yaw=0.0)
    (estimate,) = turned.push(after, yaw=np.radians(15))
    assert min(degrees_apart(each, -115) for each in azimuths(estimate)) < 5


@pytest.mark.parametrize("muted", [30, 31, 32])
def test_a_muted_period_is_never_heard_with_others_and_casts_no_votes(two_talkers, muted):
    localizer = Localizer(SQUARE, RATE)
    localizer.push(two_talkers[: muted * PERIOD])
    localizer.push(np.zeros((2 * PERIOD, 4)))
    assert not localizer.vote_map()[1].any()


def test_a_pose_that_only_jitters_lets_it_rest_and_one_that_moves_does_not(two_talkers):
    def pushed(poses):
        localizer = Localizer(SQUARE, RATE)
        blocks = zip(np.split(two_talkers, len(poses)), poses, strict=True)
        return [localizer.push(block, pose=pose)[0] for block, pose in blocks]

    jitter = np.random.default_rng(0).normal(0, 3e-4, 60).tolist()
    estimates = pushed([Pose.from_angles(each, position=(each, 0, 0)) for each in jitter])
    assert share(repeats(estimates)) > 0.45
    assert [each.pose.position[0] for each in estimates] == jitter
    driving = [Pose(position=(n / 100, 0, 0)) for n in range(60)]
    assert not any(repeats(pushed(driving)))
