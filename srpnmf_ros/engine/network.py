"""A fitted function, and the named cues that it takes."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike

from srpnmf_ros.acoustics.spectra import Floats

Subject = TypeVar("Subject")
Cues = Mapping[str, Callable[[Subject], ArrayLike]]  # by name, how each is read off a subject


def read(cues: Cues[Subject], subject: Subject, *shape: int) -> Floats:
    """The cues as [cue, *shape]."""
    rows = np.empty((len(cues), *shape), np.float32)
    for row, cue in enumerate(cues.values()):
        rows[row] = cue(subject)
    return rows


@dataclass(frozen=True)
class Network:
    """A perceptron with rectified hidden layers: cues[cue, item] to outputs[output, item]."""

    layers: tuple[tuple[Floats, Floats], ...]  # weights[output, input] and biases[output, 1]

    def __call__(self, values: Floats) -> Floats:
        for weights, biases in self.layers[:-1]:
            values = np.maximum(weights.dot(values) + biases, 0)
        weights, biases = self.layers[-1]
        return weights.dot(values) + biases
