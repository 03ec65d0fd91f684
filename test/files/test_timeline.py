import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from srpnmf_ros.io.timeline import Timeline

RATE = 16000


def place(times, size, lost=()):
    """The first_sample of each block that is not lost, given every block's stamp in seconds."""
    timeline, blocks = Timeline(), []
    for number, time in enumerate(times):
        if number not in lost:
            samples = np.zeros((size, 2), "f4")
            blocks += timeline.place(samples, RATE, 10**18 + round(time * 1e9))
    return [block.first_sample for block in blocks + timeline.flush()]


def regular(size, seconds=20):
    return np.arange(0, seconds * RATE, size) / RATE


SIZES = pytest.mark.parametrize("size", [160, 512, 1600, 4096])
STAMPS = {
    "uniform jitter": lambda t, random: t + random.uniform(-0.03, 0.03, len(t)),
    "normal jitter": lambda t, random: t + random.normal(0, 0.015, len(t)),
    "queueing": lambda t, random: np.maximum.accumulate(t + random.exponential(0.02, len(t))),
    "bursts": lambda t, _: np.ceil(t / 0.35 + 1e-9) * 0.35,
    "a stall": lambda t, _: np.where((t > 5) & (t < 8), 8, t),
    "a stall at the end": lambda t, _: np.where(t > 18, 20, t),
    "slow catching up": lambda t, _: np.where((t > 5) & (t < 8), 6.5 + (t - 5) / 2, t),
    "a slow clock": lambda t, _: t * 0.9995,
    "a fast clock": lambda t, _: t * 1.0005,
    "one early stamp": lambda t, _: t - 0.4 * (np.arange(len(t)) == 40),
    "ten times the speed": lambda t, random: t / 10 + random.uniform(0, 0.002, len(t)),
    "a clock that stands": lambda t, _: 0 * t,
}


@SIZES
@pytest.mark.parametrize("kind", STAMPS)
def test_bad_stamps_make_no_gaps(kind, size):
    for seed in range(5):
        times = STAMPS[kind](regular(size), np.random.default_rng(seed))
        assert place(times, size) == list(range(0, 20 * RATE, size))


@SIZES
@given(lost=st.sets(st.integers(5, 70), max_size=4))
def test_lost_blocks_are_placed_exactly(size, lost):
    times = regular(size)[:75]
    assert place(times, size, lost) == [n * size for n in range(75) if n not in lost]


@SIZES
def test_a_loss_is_found_under_jitter(size):
    random = np.random.default_rng(0)  # not hypothesis: a rare draw of jitter looks like none
    for start, length in random.integers((10, 1), (51, 11), (500, 2)):
        times = regular(size)[:75] + random.uniform(0, 0.3 * size / RATE, 75)
        lost = range(start, start + length)
        assert place(times, size, lost) == [n * size for n in range(75) if n not in lost]


def test_part_of_a_block_can_be_lost_too():
    times = regular(1600, 4) + 0.07 * (np.arange(40) >= 20)
    assert place(times, 1600) == [n * 1600 + 1120 * (n >= 20) for n in range(40)]


def test_punctual_blocks_are_not_held_back():
    timeline = Timeline()
    for number in range(50):
        stamp_ns = number * 10**8 + number % 3 * 10**7
        assert len(timeline.place(np.zeros((1600, 2), "f4"), RATE, stamp_ns)) == 1


def test_a_looped_bag_starts_the_stream_again():
    assert place([*regular(1600, 3)] * 2, 1600) == list(range(0, 3 * RATE, 1600)) * 2


def test_a_clock_that_is_set_years_ahead_loses_no_audio():
    times = [*regular(1600, 3), *regular(1600, 3) + 1e9]
    assert place(times, 1600) == list(range(0, 3 * RATE, 1600)) * 2


@given(st.lists(st.floats(0, 100), max_size=60))
def test_whatever_the_stamps_every_block_comes_out(times):
    assert len(place(times, 1600)) == len(times)
