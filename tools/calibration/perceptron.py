"""Fits a `Network` by Adam."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import block_diag

from srpnmf_ros.acoustics.spectra import Floats
from srpnmf_ros.engine.network import Network

BATCH = 512
LEARNING_RATE = 6e-3

# From outputs[output, item] and the items' indices, the loss's gradient at the outputs.
Gradient = Callable[[Floats, NDArray[np.intp]], Floats]


def fit(
    cues: Floats, sizes: list[int], gradient: Gradient, *, steps: int, decay: float, seed: int = 0
) -> Network:
    """A network with layers of these sizes, for cues[item, cue]."""
    random = np.random.default_rng(seed)
    sample = cues[random.integers(len(cues), size=50_000)].astype(float)
    centre, spread = np.float32([sample.mean(axis=0), sample.std(axis=0) + 1e-3])
    weights = [
        random.normal(0, before**-0.5, (after, before)).astype("f4")
        for before, after in pairwise([cues.shape[1], *sizes])
    ]
    biases = [np.zeros((size, 1), "f4") for size in sizes]
    parameters = weights + biases
    moments = [np.zeros((2, *each.shape), "f4") for each in parameters]

    for step in range(steps):
        items = random.integers(len(cues), size=BATCH)
        inputs = [((cues[items] - centre) / spread).T]
        for weight, bias in zip(weights[:-1], biases[:-1], strict=True):
            inputs.append(np.maximum(weight @ inputs[-1] + bias, 0))
        error = gradient(weights[-1] @ inputs[-1] + biases[-1], items).astype("f4") / BATCH
        by_weight, by_bias = [], []
        for weight, values in zip(weights[::-1], inputs[::-1], strict=True):
            by_weight.insert(0, error @ values.T)
            by_bias.insert(0, error.sum(axis=1, keepdims=True))
            error = (weight.T @ error) * (values > 0)

        rate = LEARNING_RATE * min(step / 300, 1 - step / steps)
        for each, slope, (first, second) in zip(
            parameters, by_weight + by_bias, moments, strict=True
        ):
            first += 0.1 * (slope + 1e-12 - first)
            second += 0.01 * (slope**2 + 1e-16 - second)
            each -= rate * (first / np.sqrt(second) + decay * each)

    # Fold the standardisation into the first layer.
    weights[0] = weights[0] / spread
    biases[0] = biases[0] - weights[0] @ centre[:, None]
    return Network(tuple(zip(weights, biases, strict=True)))


def mean(networks: list[Network]) -> Network:
    """One network whose outputs are the mean of these networks' outputs."""
    first, *middle, last = (
        zip(*layer, strict=True) for layer in zip(*(each.layers for each in networks), strict=True)
    )
    weights, biases = last
    return Network(
        (
            tuple(map(np.vstack, first)),
            *((block_diag(*weights), np.vstack(biases)) for weights, biases in middle),
            (np.hstack(weights) / len(networks), np.mean(biases, axis=0)),
        )
    )
