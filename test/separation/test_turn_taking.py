"""Whom the steady stream plays. Each voice's samples say whose they are, and from when."""

from itertools import groupby

import numpy as np

from srpnmf_ros.separation.frames import STEP
from srpnmf_ros.separation.pipeline import Voice
from srpnmf_ros.separation.turn_taking import Floor

LATE, LINGER = 3, 23  # steps until a talker is found, and for which they stay when silent


def played(turns, steps=100, chosen=lambda step: 0):
    """The turns that come out, where a turn is (id, first step, step after the last)."""

    def piece(id_, first, last):
        own = [(start, end) for who, start, end in turns if who == id_]
        codes = [
            1000 * id_ + n if any(a <= n < b for a, b in own) else 0 for n in range(first, last)
        ]
        active = any(a + LATE < last <= b + LATE for a, b in own)
        return Voice(id_, first * STEP, np.float32(codes).repeat(STEP), active)

    floor, present, stream = Floor(), set(), []
    for step in range(steps):
        now = {id_ for id_, start, end in turns if start + LATE <= step < end + LINGER}
        voices = [piece(id_, step if id_ in present else step - LATE, step + 1) for id_ in now]
        present, samples = now, floor.push(voices, (step + 1) * STEP, chosen(step))
        assert len(samples) == STEP
        stream.append(round(float(samples[-1])))
    runs = (list(run) for _, run in groupby(enumerate(stream), lambda each: each[1] - each[0]))
    codes = ((run[0][1], run[-1][1]) for run in runs if run[0][1])
    return [(first // 1000, first % 1000, last % 1000 + 1) for first, last in codes]


def test_every_turn_is_played_whole():
    turns = [(1, 5, 20), (2, 20, 30), (1, 32, 36), (2, 70, 90)]
    assert played(turns) == turns


def test_an_interruption_waits_for_the_end_of_the_sentence():
    first, second, rest = played([(1, 5, 20), (1, 25, 50), (2, 10, 80)])
    assert (first, second) == ((1, 5, 20), (1, 25, 50))
    assert (rest[0], rest[2]) == (2, 80)
    assert 50 <= rest[1] < 62


def test_a_word_said_as_a_turn_ends_is_not_lost():
    assert played([(1, 5, 30), (2, 27, 31)]) == [(1, 5, 30), (2, 27, 31)]


def test_a_chosen_talker_takes_over_at_once_and_keeps_the_stream():
    first, second = played([(1, 5, 90), (2, 10, 60)], chosen=lambda step: 2 * (step >= 40))
    assert first == (1, 5, 37)
    assert second == (2, 40, 60)


def test_a_switch_is_faded():
    floor, ones = Floor(), np.ones(STEP, np.float32)
    voices = [[Voice(1, n * STEP, ones, True), Voice(2, n * STEP, -ones, True)] for n in range(40)]
    stream = np.concatenate(
        [floor.push(each, (n + 1) * STEP, 1 + (n > 30)) for n, each in enumerate(voices)]
    )
    assert (stream[STEP], stream[-1]) == (1, -1)
    assert np.abs(np.diff(stream)).max() < 0.02


def test_long_blocks_lose_nothing():
    floor, samples = Floor(), np.linspace(0, 1, 120 * STEP, dtype=np.float32)
    voices = [Voice(1, n * STEP, piece, True) for n, piece in enumerate(np.split(samples, 120))]
    stream = [floor.push(voices[n - 60 : n], n * STEP) for n in (60, 120)]
    np.testing.assert_allclose(np.concatenate(stream), samples, atol=1e-3)


def test_a_long_gap_is_a_second_of_silence():
    assert np.array_equal(Floor().push([], 10**12), np.zeros(16000))
