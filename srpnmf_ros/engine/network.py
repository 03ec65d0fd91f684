"""Small neural networks in numpy, and the named cues that they take."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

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


class Recurrent:
    """Runs a network whose second layer is a gated memory, with one for each of so many items."""

    def __init__(self, network: Network, items: int) -> None:
        self._first, self._gates, *rest = network.layers
        self._rest = Network(tuple(rest))
        seen, both = len(self._first[0]), self._gates[0].shape[1]
        self._state = np.zeros((both, items), np.float32)
        self._seen, self._memory = np.split(self._state, [seen])

    def __call__(self, cues: Floats, same: NDArray[np.bool_]) -> Floats:
        """outputs[output, item]. An item that is not the `same` as last time starts afresh."""
        self._memory *= same
        weights, biases = self._first
        np.maximum(weights.dot(cues) + biases, 0, out=self._seen)
        weights, biases = self._gates
        opening, content = np.tanh(weights.dot(self._state) + biases).reshape(2, -1, len(same))
        self._memory += (opening + 1) / 2 * (content - self._memory)
        return self._rest(self._state)
