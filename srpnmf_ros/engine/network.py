"""The two small fitted functions: how far to trust a vote, and whether a peak is a talker."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from srpnmf_ros.engine.spectra import Floats

SHIPPED = Path(__file__).with_name("calibration.npz")


def logistic(log_odds: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(0.5 * log_odds)


@dataclass(frozen=True)
class Network:
    """A perceptron with rectified hidden layers: cues[cue, item] to outputs[output, item]."""

    layers: tuple[tuple[Floats, Floats], ...]  # weights and biases

    def __call__(self, values: Floats) -> Floats:
        for weights, biases in self.layers[:-1]:
            values = np.maximum(weights @ values + biases, 0)
        weights, biases = self.layers[-1]
        return weights @ values + biases


@dataclass(frozen=True)
class Calibration:
    """`make calibration` fits both to simulated scenes."""

    trust: Callable[[Floats], Floats]
    talker: Callable[[Floats], Floats]

    @staticmethod
    @cache
    def shipped() -> Calibration:
        layers: dict[str, list[tuple[Floats, Floats]]] = {"trust": [], "talker": []}
        with np.load(SHIPPED) as file:
            for key in sorted(file):
                layers[key[:-1]].append((file[key][:, :-1].copy(), file[key][:, -1:].copy()))
        return Calibration(**{name: Network(tuple(each)) for name, each in layers.items()})


def save_shipped(**networks: Network) -> None:
    arrays = {
        f"{name}{depth}": np.hstack(layer)
        for name, network in networks.items()
        for depth, layer in enumerate(network.layers)
    }
    np.savez(SHIPPED, **arrays)
