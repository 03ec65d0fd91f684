"""Each fast kernel against a few plain lines that say what it computes."""

import itertools
import math

import numpy as np
import pytest
from rooms import RATE, SQUARE

from srpnmf_ros import MicArray
from srpnmf_ros.acoustics.geometry import unit_vectors
from srpnmf_ros.acoustics.response import FreeField, Sphere, response_of
from srpnmf_ros.acoustics.spectra import Framing, phat
from srpnmf_ros.engine.frontend import cues, salience, steering
from srpnmf_ros.engine.frontend.grid import Grid
from srpnmf_ros.engine.frontend.votes import Votes
from srpnmf_ros.engine.tracking import support
from srpnmf_ros.engine.tracking.mixture import Mixture

LINE = MicArray([[0, y, 0] for y in (-0.06, 0, 0.06)])
CUBE = MicArray(list(itertools.product([0, 0.08], repeat=3)))
EARS = MicArray([[0, 0.09, 0], [0, -0.09, 0]], body="sphere")
BELT = MicArray(SQUARE.positions * 3, body="sphere")
FRAMING = Framing(RATE, (350, 4000), 0.1, 2e-4)


@pytest.mark.parametrize("together", [1, 3])
def test_salience_is_the_power_that_neither_the_floor_nor_the_tail_explains(together):
    random, frames = np.random.default_rng(0), FRAMING.frames
    power = random.exponential(size=(6 * frames, FRAMING.bins)).astype("f4")
    power[-frames:] *= 100 ** random.random(FRAMING.bins)
    background = salience.Background(FRAMING, 0.1)
    for period in np.split(power[: -together * frames], 6 - together):
        background.separate(period)
    found = background.separate(power[-together * frames :])

    floor = power.reshape(6, frames, -1).mean(axis=1).min(axis=0)
    tails = [power[:frames].mean(axis=0)]
    for frame in power:
        tails.append(frame + math.exp(-0.025 / salience.TAIL_TIME) * (tails[-1] - frame))
    frames *= together
    now, tail = power[-frames:], np.array(tails[-frames - 1 : -1])
    mask = (1 - (salience.FLOOR_MARGIN * floor + tail) / now).clip(0)

    def grouped(values):
        return (
            np.broadcast_to(values, now.shape).reshape(frames, -1, FRAMING.group_size).sum(axis=2)
        )

    assert found.mask == pytest.approx(mask, abs=0.01)
    assert found.power == pytest.approx(grouped(now), rel=1e-4)
    assert found.purity * found.fresh == pytest.approx(grouped(mask**2), abs=0.1)
    assert np.exp(found.groups.floor) == pytest.approx(grouped(floor) / grouped(now), abs=0.01)
    assert np.exp(found.frames.tail) == pytest.approx(tail.sum(axis=1) / now.sum(axis=1), abs=0.01)


@pytest.mark.parametrize("array", [SQUARE, LINE, CUBE, BELT])
def test_the_steered_response_is_whitened_srp_phat(array):
    random, response, groups = (
        np.random.default_rng(0),
        response_of(array, 343),
        FRAMING.frequencies,
    )
    directions = Grid(array, 343 / groups[-1]).directions.T
    towards = phat(response.towards(directions, groups)).repeat(FRAMING.group_size, axis=0)
    noise = random.normal(size=(FRAMING.bins, len(array), 2)) @ [1, 1j]
    phases = phat(towards[:, :, len(directions) // 3] + noise / 2).astype("c8")  # [bin, mic]
    weights = random.random(FRAMING.bins, "f4")

    expected = np.zeros(len(directions))
    for n, diffuse in enumerate(response.diffuse(groups).repeat(FRAMING.group_size, axis=0)):
        inverse = np.linalg.inv(diffuse + steering.MICROPHONE_MISMATCH * np.eye(len(array)))
        beams = np.abs(phases[n].conj() @ inverse @ towards[n]) ** 2
        norms = np.sum(towards[n].conj() * (inverse @ towards[n]), axis=0).real
        expected += weights[n] * beams / norms / (phases[n].conj() @ inverse @ phases[n]).real

    fast = steering.SteeredResponse(response, directions, groups)
    pooled = fast.at_probes(phases.T[None], weights.reshape(1, len(groups), -1)).sum(axis=(0, 1))
    assert fast.on_grid(pooled[None])[0] == pytest.approx(expected, abs=0.03 * float(weights.sum()))


@pytest.mark.parametrize("silent", range(4))
def test_a_silent_microphone_leaves_the_response_from_0_to_1(silent):
    response, groups = response_of(SQUARE, 343), FRAMING.frequencies
    directions = Grid(SQUARE, 343 / groups[-1]).directions.T
    phases = phat(response.towards(directions[:1], groups)).repeat(FRAMING.group_size, axis=0).T
    phases[:, silent] = 0
    fast = steering.SteeredResponse(response, directions, groups)
    weights = np.full((1, len(groups), FRAMING.group_size), 1 / FRAMING.bins, "f4")
    responses = fast.on_grid(fast.at_probes(phases.astype("c8"), weights).sum(axis=0))
    assert 0 < responses.min() < responses.max() < 1


@pytest.mark.parametrize(
    ("array", "azimuth", "elevation"),
    [(SQUARE, 131, 40), (LINE, -23, 0), (CUBE, -77, -31), (EARS, 81, 0), (BELT, 12, 25)],
)
def test_the_grid_finds_a_top_between_its_cells(array, azimuth, elevation):
    grid, top = Grid(array, 0.05), unit_vectors(*np.radians([azimuth, elevation]))
    seen = np.eye(3) if array is CUBE else array.axes[: array.shape.value]  # what the shape tells
    responses = np.exp(-8 * np.sum(((grid.directions.T - top) @ seen.T) ** 2, axis=1))
    if array is EARS:  # round a body, the response is as sharp to the side as ahead
        responses = np.exp(-8 * (np.arcsin(grid.directions[1]) - math.asin(top[1])) ** 2)
    cell, direction, height, _ = grid.peaks(responses[None].astype("f4"))
    assert (cell, height) == (responses.argmax(), pytest.approx(responses.max()))
    assert direction[:, 0] == pytest.approx(top, abs=0.02)


def test_a_sphere_delays_and_shadows_as_theory_says():
    ears, side = Sphere(EARS.positions, 343), np.array([[0.0, 1, 0]])
    (left, right), (near, far) = ears.towards(side, np.array([50.0, 6000.0]))[:, :, 0]
    in_free_air = np.angle(np.divide(*FreeField(EARS.positions, 343).towards(side, np.r_[50])[0]))
    assert np.angle(left / right) == pytest.approx(1.5 * in_free_air[0], rel=0.02)
    assert abs(near) == pytest.approx(2, rel=0.05)  # as on a wall
    assert abs(far) < 1.2


def test_a_spheres_diffuse_field_is_the_mean_over_all_directions():
    directions = np.random.default_rng(0).normal(size=(20_000, 3))
    sphere, frequencies = Sphere(BELT.positions, 343), np.array([300.0, 900.0])
    vectors = sphere.towards(directions / np.linalg.norm(directions, axis=1)[:, None], frequencies)
    covariance = (vectors @ vectors.conj().swapaxes(1, 2)).real
    assert sphere.diffuse(frequencies) == pytest.approx(
        covariance / covariance[:, :1, :1], abs=0.03
    )


def test_a_peaks_support_sums_its_share_of_the_votes():
    random, mixture = np.random.default_rng(0), Mixture(10, 0.1, 6, one_sided=False)
    watching, given = support.Support(mixture), []
    for _ in range(14):
        bearings = random.laplace([0.1] * 4 + [0.6] * 2, 0.005).astype("f4")
        table, weights = random.random((len(cues.NAMES), 6), "f4"), random.random(6, "f4")
        zeros, widths = np.zeros(6, "f4"), np.full(6, 0.01, "f4")
        given.insert(
            0, Votes(bearings, zeros, zeros, zeros, table, np.array([0.5]), weights, widths)
        )
        mixture.advance(1)
        mixture.add(given[0], 0.0)
        fit = mixture.refit()
    peak = mixture.masses.argmax()
    found = dict(zip(support.NAMES, watching.cues(fit)[:, peak], strict=True))

    claims = fit.shares[peak].reshape(10, 6) * [votes.weights for votes in given[:10]]
    speech, pitch = (
        np.array([votes.cues[cues.NAMES.index(name)] for votes in given[:10]])
        for name in ("speech", "pitch")
    )
    recency = np.exp(-mixture.ages / support.SPANS["syllable"])
    expected = {
        "mass over window": claims.sum(axis=1).mean(),
        "spoken over syllable": np.average((claims * speech).sum(axis=1), weights=recency),
        "best_mass": claims.sum(axis=1).max(),
    }
    for name, amount in expected.items():
        assert math.exp(found[name]) == pytest.approx(amount + support.SMALL, rel=1e-3)
    assert found["pitch"] == pytest.approx(np.average(pitch, weights=claims), rel=1e-3)
    assert found["opposite"] > found["skirts"]


@pytest.mark.parametrize(("side", "peaks"), [(0.0, 2), (0.8, 1), (-0.8, 1)])
def test_votes_11_degrees_apart_are_one_peak_only_toward_the_ends_of_a_line(side, peaks):
    mixture, ones = Mixture(10, 0.1, 6, one_sided=True), np.ones(6, "f4")
    bearings, table = np.array([40, 51] * 3, "f4") / 360, np.ones((len(cues.NAMES), 6), "f4")
    votes = Votes(bearings, 0 * ones, side * ones, 0 * ones, table, ones[:1], ones, ones / 360)
    for _ in range(30):
        mixture.advance(1)
        mixture.add(votes, 0.0)
        mixture.refit()
    assert np.count_nonzero(mixture.masses > 0.1 * mixture.masses.max()) == peaks
