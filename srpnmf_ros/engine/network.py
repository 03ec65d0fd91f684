"""The two small fitted functions: how far to trust a vote, and whether a peak is a talker."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from srpnmf_ros.acoustics.spectra import Floats

SHIPPED = Path(__file__).with_name("calibration.npz")


@dataclass(frozen=True)
class Network:
    """A perceptron with rectified hidden layers: cues[cue, item] to outputs[output, item]."""

    layers: tuple[tuple[Floats, Floats], ...]  # weights and biases

    def __call__(self, values: Floats) -> Floats:
        for weights, biases in self.layers[:-1]:
            values = np.maximum(weights.dot(values) + biases, 0)
        weights, biases = self.layers[-1]
        return weights.dot(values) + biases


class Calibration(NamedTuple):
    """`make calibration` fits both to simulated scenes."""

    trust: Network
    talker: Network

    def ship(self) -> None:
        layers: dict[str, Any] = {
            f"{name}{depth}": np.hstack(layer)
            for name, network in self._asdict().items()
            for depth, layer in enumerate(network.layers)
        }
        np.savez(SHIPPED, **layers)


@cache
def shipped_calibration() -> Calibration:
    with np.load(SHIPPED) as file:

        def network(name: str) -> Network:
            layers = (file[key] for key in sorted(file) if key.startswith(name))
            return Network(tuple((each[:, :-1].copy(), each[:, -1:].copy()) for each in layers))

        return Calibration(*map(network, Calibration._fields))
