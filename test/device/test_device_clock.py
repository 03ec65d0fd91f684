"""Stamps from the sample count, for a sound card and a scheduler that are played by numbers."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from srpnmf_ros.io.device.clock import ClockOffset, SampleClock

RATE, FRAMES = 16000, 1600


def place(arrivals, flagged=()):
    clock = SampleClock(RATE)
    placed = [clock.place(FRAMES, at, after_gap=n in flagged) for n, at in enumerate(arrivals)]
    return *np.transpose(placed), clock.lost


def starts(seconds, ppm=0):
    return 5000 + np.arange(10 * seconds) * 0.1 * (1 + ppm * 1e-6)


@pytest.mark.parametrize("ppm", [-100, 100])
def test_stamps_hold_for_hours_with_a_card_that_is_off_and_a_busy_computer(ppm):
    true = starts(3 * 3600, ppm)
    _, stamps, lost = place(true + 0.1 + np.random.default_rng(0).exponential(0.01, len(true)))
    assert lost == 0
    assert np.abs(stamps - true)[10:].max() < 0.01
    assert np.abs(np.diff(stamps[10:]) - 0.1).max() < 1e-4


@given(st.integers(20, 60), st.floats(0.1, 5))
def test_a_stall_that_loses_nothing_moves_nothing(block, stall):
    true = starts(15)
    arrivals = true + 0.1
    arrivals[block:] = np.maximum(arrivals[block:], arrivals[block] + stall)
    _, stamps, lost = place(arrivals)
    assert lost == 0
    assert stamps == pytest.approx(true, abs=1e-4)


@given(st.integers(1, 60), st.floats(0.1, 1e4), st.booleans())
def test_a_gap_gets_its_length_whether_or_not_the_driver_tells(block, gap, flagged):
    true = starts(15)
    true[block:] += gap
    firsts, stamps, lost = place(true + 0.1, [block] if flagged else [])
    assert lost == pytest.approx(gap * RATE, abs=2)
    assert np.count_nonzero(np.diff(firsts) != FRAMES) == 1
    settled = block if flagged else block + 25
    assert stamps[settled:] == pytest.approx(true[settled:], abs=1e-3)


@pytest.mark.parametrize("step", [-3600 * 10**9, 20 * 10**6])
def test_a_clock_step_is_followed_at_once_and_a_slow_reading_is_not_one(step):
    offset, epoch = ClockOffset(), 10**18
    assert offset.update(100, epoch + 100, 100) == epoch
    assert offset.update(200, epoch + 200, 10**8) == epoch
    assert offset.update(10**9, epoch + 10**9 + step, 10**9) == epoch + step
