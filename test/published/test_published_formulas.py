"""Each formula against a slow, literal reading of its source."""

import math
from itertools import combinations

import numpy as np
import pytest

from srpnmf_ros import MicArray
from srpnmf_ros.acoustics.geometry import unit_vectors
from srpnmf_ros.published import bss_locate, srp
from srpnmf_ros.published.clip import Arc, Clip, ClipFraming
from srpnmf_ros.published.counting import BackgroundMixture, EscolanoMixture
from srpnmf_ros.published.result import fitted, highest_peaks

ARRAY = MicArray([[0, 0, 0], [0.1, 0, 0], [0.02, 0.07, 0]])
HALF = Arc(0.0, closed=False)


@pytest.fixture(scope="module")
def clip():
    samples = np.random.default_rng(0).standard_normal((2560, 3), np.float32)
    return Clip.of(samples, 16000, ARRAY, 343, ClipFraming(), np.radians(45))


def pairs(clip):
    """Each pair's spectra, spacing and steering vectors [bin, azimuth, 2]."""
    for i, j in combinations(range(3), 2):
        baseline = ARRAY.positions[j] - ARRAY.positions[i]
        delays = unit_vectors(clip.azimuths) @ baseline / 343
        turn = np.exp(2j * np.pi * np.outer(clip.frequencies, delays))
        vectors = np.stack([np.ones_like(turn), turn], axis=-1)
        yield clip.spectra[:, :, [i, j]].astype(complex), np.linalg.norm(baseline), vectors


def test_frames_and_grid_are_those_of_section_6_2(clip):
    assert clip.spectra.shape == (512, 4, 3)
    assert clip.frequencies[[0, -1]] == pytest.approx([15.625, 8000])
    assert np.degrees(HALF.grid()) == pytest.approx(np.linspace(0, 180, 73))


def test_steered_power_is_a_constant_plus_the_pairs_gcc_phat(clip):
    expected = 3.0
    for spectra, _, vectors in pairs(clip):
        cross = np.exp(1j * np.angle(spectra[..., 0] * spectra[..., 1].conj()))
        expected = expected + 2 * (cross[:, :, None] * vectors[:, None, :, 1]).real
    assert srp.steered_power(clip, slice(None)) == pytest.approx(expected, abs=1e-3)


def test_gcc_nonlin(clip):
    expected = 0.0
    for spectra, spacing, vectors in pairs(clip):
        observed = np.exp(1j * np.angle(spectra[..., 1] / spectra[..., 0]))
        distance = np.abs(observed[:, :, None] - vectors[:, None, :, 1])
        expected = expected + np.sum(1 - np.tanh(10 * 343 / (spacing * 16000) * distance), axis=0)
    assert bss_locate.gcc_nonlin(clip) == pytest.approx(expected, rel=1e-3)


def test_mvdrw_by_inverting_each_covariance(clip):
    expected = np.zeros((4, len(clip.azimuths)))
    for spectra, spacing, vectors in pairs(clip):
        for k, frame in np.ndindex(512, 4):
            apart = np.abs(np.arange(512) - k) / 8, np.abs(np.arange(4) - frame) / 2
            weights = np.outer(*(np.cos(np.pi / 2 * np.minimum(each, 1)) ** 2 for each in apart))
            covariance = np.einsum("kt,kti,ktj->ij", weights, spectra, spectra.conj())
            inverse = np.linalg.inv(covariance)
            power = 1 / np.einsum("ai,ij,aj->a", vectors[k].conj(), inverse, vectors[k]).real
            ratio = power / (np.trace(covariance).real / 2 - power)
            diffuse = np.sinc(2 * clip.frequencies[k] * spacing / 343)
            expected[frame] += (1 - diffuse) / 2 * ratio - (1 + diffuse) / 2
    assert bss_locate.mvdrw(clip) == pytest.approx(expected, rel=1e-3, abs=0.05)


def test_active_atoms_are_the_fewest_that_reach_99_percent():
    activations = np.array([[0.4, 90, 1.1, 8.5], [0.1, 0.1, 99.7, 0.1]], np.float32).T
    assert srp.active_atoms(activations).T.tolist() == [[0, 1, 1, 1], [0, 0, 1, 0]]


def test_peaks_wrap_and_a_shoulder_is_not_one():
    azimuths = Arc(-np.pi, closed=True).grid()
    heights = np.zeros(144)
    heights[[142, 143, 0, 1, 2, 3, 4, 5, 72]] = [5, 8, 9, 8, 7, 6, 5, 4, 2]
    found = [peak.azimuth for peak in highest_peaks(azimuths, heights, 3)]
    assert found == pytest.approx([-np.pi, 0])


def test_escolanos_likelihood():
    angles = np.random.default_rng(0).uniform(0, np.pi, 100)
    model = EscolanoMixture(HALF, angles, np.ones(100))
    data, _ = np.histogram(angles, 10, (0, np.pi))
    curve = 0.8 * np.exp(-np.abs(np.arange(9, 180, 18) - 45) / 10.5)
    error = np.sum((data / data.max() - curve) ** 2)
    expected = math.log(math.gamma(5) / 2 * (error / (2 * np.pi)) ** -5)
    assert model.log_likelihood(np.array([[0.25, 0.5, 0.4]])) == pytest.approx([expected])


@pytest.mark.parametrize(
    ("evidence", "count"),
    [
        ([60, 76.9, 76, 76.2, 74.9], 2),  # Table II
        ([54.7, 70.3, 72.9, 76.6, 76.3], 4),
        ([60, 75, 76, 76.9, 76], 2),
    ],
)
def test_the_simplest_competitive_model_is_the_mode(evidence, count):
    model = EscolanoMixture(HALF, np.ones(1), np.ones(1))
    probabilities = model.posterior(np.array([-np.inf, *evidence]))
    assert (probabilities.argmax(), probabilities.sum()) == (count, pytest.approx(1))


def test_a_background_peak_is_nobody_even_with_many_talkers_allowed():
    azimuths = HALF.grid()
    diffuse = 20 + 200 * np.exp(-np.abs(azimuths - np.pi / 2) / 0.1)
    votes = np.random.default_rng(0).poisson(diffuse + 300 * np.exp(-np.abs(azimuths - 0.7) / 0.05))
    found = fitted(
        BackgroundMixture(HALF, azimuths, votes, diffuse, hiss=np.ones(73)), [0, 1, 2, 8]
    )
    assert [peak.azimuth for peak in found.peaks] == pytest.approx([0.7], abs=0.02)
