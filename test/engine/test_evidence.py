"""The count's posterior, and the two ways to its evidence."""

import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rooms import RATE, SQUARE, heard, share

from srpnmf_ros import Localizer
from srpnmf_ros.engine.frontend import cues
from srpnmf_ros.engine.frontend.votes import Votes
from srpnmf_ros.engine.tracking.counting import Peak, count_posterior
from srpnmf_ros.engine.tracking.evidence import NestedEvidence, laplace_evidence
from srpnmf_ros.engine.tracking.mixture import Mixture


@given(beliefs=st.lists(st.floats(0.001, 0.999), max_size=6), most=st.integers(1, 8))
def test_the_posterior_sums_over_which_peaks_are_talkers(beliefs, most):
    expected = np.zeros(9)
    for real in itertools.product([False, True], repeat=len(beliefs)):
        expected[sum(real)] += np.prod(np.where(real, beliefs, 1 - np.array(beliefs)))
    peaks = [Peak(belief, 0, 0.0, 0.0, 0.0, True) for belief in beliefs]
    expected = expected[: most + 1]
    assert count_posterior(peaks, most) == pytest.approx(expected / expected.sum(), abs=1e-9)


def test_laplaces_evidence_is_near_nested_samplings():
    random, mixture = np.random.default_rng(0), Mixture(20, 0.1, 12, one_sided=False)
    nested, ones = NestedEvidence(mixture), np.ones(12, np.float32)
    for _ in range(20):
        # One talker straddles the seam at half a turn.
        talkers = random.laplace([0.5, 0.5, 0.5, 0.2], 0.01)
        bearings = np.append(talkers, random.random(8)).astype(np.float32)
        mixture.advance(1)
        table = np.ones((len(cues.NAMES), 12))
        mixture.add(Votes(bearings, ones, ones, ones, table, ones[:1], ones / 2, ones / 100), 0)
        mixture.refit()
    fit = [mixture.refit() for _ in range(10)][-1]
    fast = laplace_evidence(mixture, fit)
    sampled = [nested.refine(fit, fast) for _ in range(30)][-1]

    strongest = np.argsort(-fast)[:2]
    assert mixture.centres[strongest] % 1 == pytest.approx([0.5, 0.2], abs=0.01)
    assert (sampled[strongest] != fast[strongest]).all()
    assert sampled[strongest] == pytest.approx(fast[strongest], abs=math.log(5))


def test_nested_evidence_repeats_and_counts_as_the_fast_one_does():
    samples, nested = (
        heard(SQUARE, 0, 120, -120, snr_db=10, t60=0.6),
        {"counting.evidence": "nested"},
    )
    whole = Localizer(SQUARE, RATE, nested).push(samples)
    localizer = Localizer(SQUARE, RATE, nested)
    assert [each for block in np.array_split(samples, 7) for each in localizer.push(block)] == whole
    fast = Localizer(SQUARE, RATE).push(samples)
    assert share(one.count == other.count for one, other in zip(fast, whole, strict=True)) > 0.9
