"""Nested sampling against integrals with known values, and against dynesty."""

import numpy as np
import pytest

from srpnmf_ros.engine.tracking.nested import nested_rounds, nested_sampling
from srpnmf_ros.published.clip import Arc
from srpnmf_ros.published.counting import EscolanoMixture


def gaussian(points, centre=0.5, width=0.03):
    """A normalised density well inside the cube, so its integral is 1."""
    distance = (points - centre) / width
    return np.sum(-0.5 * distance**2 - np.log(width * np.sqrt(2 * np.pi)), axis=-1)


def two_modes(points):
    return np.logaddexp(gaussian(points, 0.25) + np.log(3), gaussian(points, 0.75, 0.02))


def ridge(points):
    across = gaussian(points[:, :1] - points[:, 1:], 0.0, 0.002)
    return gaussian(points[:, :1], width=0.08) + across


def box(side):
    return lambda points: np.where((points < side).all(axis=1), 0.0, -np.inf)


KNOWN = {
    "gaussian in 1": (gaussian, 1, 0.0),
    "gaussian in 4": (gaussian, 4, 0.0),
    "gaussian in 15": (gaussian, 15, 0.0),
    "two modes": (two_modes, 3, np.log(4)),
    "ridge": (ridge, 2, 0.0),
    "peak in a corner": (lambda points: -50 * points.sum(axis=1), 3, -3 * np.log(50)),
    "small plateau": (box(0.4), 2, np.log(0.16)),
    "large plateau": (box(0.9), 2, np.log(0.81)),
    "far below zero": (lambda points: gaussian(points) - 1e5, 2, -1e5),
}


@pytest.mark.parametrize("name", KNOWN)
def test_known_integrals(name):
    log_likelihood, dimensions, truth = KNOWN[name]
    result = nested_sampling(log_likelihood, dimensions)
    assert abs(result.log_evidence - truth) < 3.5 * result.error < 0.8


@pytest.mark.parametrize("dimensions", [0, 2])
def test_a_constant_is_integrated_exactly(dimensions):
    result = nested_sampling(lambda points: np.full(len(points), -3.0), dimensions)
    assert (result.log_evidence, result.error) == pytest.approx((-3, 0), abs=1e-6)


def test_the_stated_error_is_the_spread_between_seeds():
    runs = [nested_sampling(gaussian, 3, live=200, seed=seed) for seed in range(60)]
    scores = [run.log_evidence / run.error for run in runs]
    assert abs(np.mean(scores)) < 0.45
    assert 0.75 < np.std(scores) < 1.3


def test_samples_follow_the_posterior():
    result = nested_sampling(two_modes, 2, live=2000)
    first = result.samples[result.samples[:, 0] < 0.5]
    assert len(first) / len(result.samples) == pytest.approx(0.75, abs=0.06)
    assert first.mean(axis=0) == pytest.approx([0.25, 0.25], abs=0.005)
    assert first.std(axis=0) == pytest.approx([0.03, 0.03], rel=0.15)
    assert result.best == pytest.approx([0.25, 0.25], abs=0.005)
    assert result.best_log_likelihood == two_modes(result.best)


def test_rounds_do_bounded_work_and_repeat_a_seeded_run():
    calls = []

    def counted(points):
        calls.append(len(points))
        return gaussian(points)

    results = []
    for result in nested_rounds(counted, 2, live=100, steps=10, seed=7):
        assert sum(calls) <= 100 + 10 * 55
        calls.clear()
        results.append(result)
    whole = nested_sampling(gaussian, 2, live=100, steps=10, seed=7)
    other = nested_sampling(gaussian, 2, live=100, steps=10, seed=8)
    assert set(results[:-1]) == {None}
    assert results[-1].log_evidence == whole.log_evidence != other.log_evidence
    assert np.array_equal(results[-1].samples, whole.samples)


def test_a_likelihood_of_zero_is_refused():
    with pytest.raises(ValueError, match="zero at every live point"):
        nested_sampling(box(0.0), 2)


def test_agrees_with_dynesty_on_escolanos_model():
    dynesty = pytest.importorskip("dynesty")
    random = np.random.default_rng(0)
    angles = np.concatenate([random.laplace(1.2, 0.1, 500), random.laplace(2.4, 0.15, 400)])
    model = EscolanoMixture(Arc(0.0, closed=False), angles, np.ones(len(angles)))
    sampler = dynesty.NestedSampler(
        lambda point: model.log_likelihood(point[None])[0],
        lambda cube: cube,
        6,
        nlive=150,
        sample="rwalk",
        rstate=random,
    )
    sampler.run_nested(print_progress=False)
    ours = nested_sampling(model.log_likelihood, 6)
    error = np.hypot(ours.error, sampler.results.logzerr[-1])
    assert abs(ours.log_evidence - sampler.results.logz[-1]) < 3.5 * error < 2
    their_centres = np.sort(sampler.results.samples[-1, :2])
    assert np.sort(ours.samples[:, :2]).mean(axis=0) == pytest.approx(their_centres, abs=0.01)
