"""Methods that weight SRP-PHAT over frequency, and vote for the best azimuth of each weighting."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from srpnmf_ros.acoustics.spectra import TINY, Floats, Spectra, phat
from srpnmf_ros.engine.frontend.nmf import factorize, update_activations
from srpnmf_ros.published.clip import Arc, Clip

Histogram = NDArray[np.float64]  # votes for each of a clip's azimuths

ACTIVE_SHARE = 0.99
ITERATIONS = 200
SUBSAMPLING_THRESHOLD = 0.01  # share of the votes past which an azimuth is frequent
# Zwicker's critical bands, by their upper edges in Hz.
BARK_EDGES = (100, 200, 300, 400, 510, 630, 770, 920, 1080, 1270, 1480, 1720, 2000, 2320, 2700,
              3150, 3700, 4400, 5300, 6400, 7700)  # fmt: skip


def nb_srp(clip: Clip) -> Histogram:
    """Equation 8: a vote from each bin of each frame."""
    histogram = np.zeros(len(clip.azimuths))
    for frames in clip.chunks():
        histogram += tally(steered_power(clip, frames))
    return without_overflow(clip, histogram)


def bb_srp(clip: Clip) -> Histogram:
    """Equation 11: a vote from each frame."""
    return weighted_votes(clip, np.ones((len(clip.frequencies), 1), np.float32))


def bark_srp(clip: Clip) -> Histogram:
    """Section 6.1.1: a vote from each critical band of each frame."""
    bands = np.digitize(clip.frequencies, BARK_EDGES)
    weights = np.eye(bands.max() + 1, dtype=np.float32)[bands]
    return without_overflow(clip, weighted_votes(clip, weights))


def srp_nmf(
    clip: Clip, atoms: int = 55, beta: float = 60.0, iterations: int = ITERATIONS
) -> Histogram:
    """Section 5.2: a vote from each active atom of each frame."""
    magnitudes = mean_magnitudes(clip)
    dictionary, activations = factorize(magnitudes, atoms=atoms, beta=beta, iterations=iterations)
    return weighted_votes(clip, dictionary, active_atoms(activations))


def snmf_srp(
    clip: Clip,
    clean: Sequence[Spectra],
    atoms: int = 130,
    beta: float = 20.0,
    iterations: int = ITERATIONS,
) -> list[Histogram]:
    """Section 6.6: each source's broadband votes, from the bins that it dominates."""
    dictionaries = [
        factorize(levelled(np.abs(spectrum)), atoms=atoms, beta=beta, iterations=iterations)[0]
        for spectrum in clean
    ]
    joint = np.hstack(dictionaries)  # equation 23
    loudest = np.abs(clip.spectra).sum(axis=(0, 1)).argmax()  # any will do, but not a dead one
    reference = levelled(np.abs(clip.spectra[:, :, loudest]))
    activations = np.ones((joint.shape[1], reference.shape[1]), np.float32)
    for _ in range(iterations):
        activations = np.maximum(update_activations(reference, joint, activations), 1e-12)
    parts = np.split(activations, len(clean))  # equation 24
    dominant = np.argmax([own @ part for own, part in zip(dictionaries, parts, strict=True)], 0)
    return [
        bb_srp(replace(clip, spectra=clip.spectra * (dominant == source)[:, :, None]))
        for source in range(len(clean))
    ]


def steered_power(clip: Clip, frames: slice) -> Floats:
    """Equations 9 and 10: [bin, frame, azimuth]."""
    beams = phat(clip.spectra[:, frames]).conj() @ clip.steering
    power: Floats = np.abs(beams)
    return np.square(power, out=power)


def weighted_votes(
    clip: Clip, weights: Floats, active: NDArray[np.bool_] | None = None
) -> Histogram:
    """Equations 17 and 18, for weights[bin, voter] and active[voter, frame]."""
    histogram = np.zeros(len(clip.azimuths))
    for frames in clip.chunks():
        responses = np.tensordot(weights.T, steered_power(clip, frames), axes=1)
        histogram += tally(responses if active is None else responses[active[:, frames]])
    return histogram


def tally(responses: Floats) -> Histogram:
    """A vote for the peak of each of responses[..., azimuth]. Silence has no peak."""
    peaked = responses.max(axis=-1) > (1 + 1e-5) * responses.min(axis=-1)
    votes = responses.argmax(axis=-1)[peaked]
    return np.bincount(votes, minlength=responses.shape[-1]).astype(float)


def without_overflow(clip: Clip, histogram: Histogram) -> Histogram:
    """Narrow bands pile votes on an arc's ends, for phases that no direction explains."""
    return histogram if Arc.of(clip.array).closed else np.pad(histogram[1:-1], 1, "edge")


def active_atoms(activations: Floats) -> NDArray[np.bool_]:
    """The strongest atoms that make up 99 % of each frame's activation, [atom, frame]."""
    order = np.argsort(-activations, axis=0)
    ranked = np.take_along_axis(activations, order, axis=0)
    needed = ranked.cumsum(axis=0) - ranked < ACTIVE_SHARE * ranked.sum(axis=0)
    return np.take_along_axis(needed, order.argsort(axis=0), axis=0)


def mean_magnitudes(clip: Clip) -> Floats:
    """Equation 14: [bin, frame]."""
    return levelled(np.abs(clip.spectra).mean(axis=2))


def levelled(magnitudes: Floats) -> Floats:
    """Magnitudes with a mean of 1, so that β means the same at any recording level."""
    return magnitudes / (magnitudes.mean() + TINY)


def subsampled(histogram: Histogram) -> Histogram:
    """Section 6.7: the votes expected to remain, if frequent azimuths are thinned as words are."""
    return np.minimum(histogram, np.sqrt(histogram * SUBSAMPLING_THRESHOLD * histogram.sum()))
