"""Gaps, restarts, live settings and refusals."""

import gc
import tracemalloc

import numpy as np
import pytest
from rooms import RATE, SQUARE, heard, hears

from srpnmf_ros import InputError, Localizer, MicArray, Settings


@pytest.fixture(scope="module")
def samples():
    return heard(SQUARE, 40)


def test_a_gap_keeps_time_and_the_talker(samples):
    localizer = Localizer(SQUARE, RATE)
    before = localizer.push(samples[:32100], first_sample=500)
    after = localizer.push(samples[40100:], first_sample=40600)
    assert [each.time for each in after] == [n / 10 for n in range(26, 41)]
    assert after[-1].sample == 500 + len(samples)
    assert all(hears(each, 40) for each in after)
    assert after[-1].sources[0].id == before[-1].sources[0].id


def test_a_long_gap_forgets_the_talker(samples):
    localizer = Localizer(SQUARE, RATE)
    localizer.push(samples)
    (estimate,) = localizer.push(np.zeros((1600, 4)), first_sample=86400 * RATE)
    assert (estimate.time, estimate.count) == (86400.1, 0)


def test_a_jump_back_starts_again_with_new_ids(samples):
    localizer = Localizer(SQUARE, RATE)
    first, second = (localizer.push(samples, first_sample=0) for _ in range(2))
    assert [each.count_probabilities for each in first] == [e.count_probabilities for e in second]
    assert second[-1].sources[0].id > first[-1].sources[0].id


def test_memory_does_not_grow(samples):
    localizer, used = Localizer(SQUARE, RATE), []
    tracemalloc.start()
    for _ in range(12):
        localizer.push(samples)
        gc.collect()  # which also empties the interpreter's free lists
        used.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert used[-1] < used[3] + 50_000


def test_live_settings_apply_and_others_are_refused(samples):
    localizer = Localizer(SQUARE, RATE)
    assert localizer.push(samples)[-1].count == 1
    localizer.configure({"ignore_sectors": "20, 60"})
    assert localizer.push(samples)[-1].count == 0
    with pytest.raises(InputError, match="window can't change while running"):
        localizer.configure({"window": 3})


def test_the_vote_map_points_at_the_talker(samples):
    localizer, total = Localizer(SQUARE, RATE), 0
    for block in np.split(samples, 40):
        localizer.push(block)
        azimuths, mass = localizer.vote_map()
        total += mass
    assert np.degrees(azimuths[np.argmax(total)]) == pytest.approx(40, abs=4)


def test_settings_are_read_as_people_type_them():
    typed = Settings({"Window": 3, "period": "5e-2", "nmf.atoms": 8.0, "counting.evidence": "FAST"})
    assert typed == Settings({"window": 3.0, "period": 0.05, "nmf.atoms": 8})


@pytest.mark.parametrize(
    ("attempt", "cause"),
    [
        (lambda: Localizer(SQUARE, 4000), "from 8000 to 96000"),
        (lambda: Localizer(SQUARE, RATE, {"nmf.atom": 3}), "Did you mean 'nmf.atoms'"),
        (lambda: Localizer(SQUARE, RATE, {"window": 60}), "from 0.5 to 10 s"),
        (lambda: Localizer(SQUARE, RATE).push(np.zeros(100)), r"\[frames, channels\]"),
        (lambda: Localizer(SQUARE, RATE).push(np.zeros((4, 1600))), r"\[frames, channels\]"),
        (lambda: Localizer(SQUARE, RATE).push(np.zeros((9, 4), "u1")), "signed integer"),
        (lambda: Localizer(SQUARE, RATE).push(np.zeros((9, 6))), "Add `channels`"),
        (lambda: Localizer(SQUARE, RATE).push(np.zeros((9, 4)), first_sample=-1), "whole number"),
        (lambda: MicArray([[0, 0, 0], [0, 0, 0.1]]), "vertical line"),
        (lambda: MicArray(SQUARE.positions, facing=[1, 0, 0]), "picks neither"),
    ],
)
def test_refusals_name_the_cause(attempt, cause):
    with pytest.raises(InputError, match=cause):
        attempt()
