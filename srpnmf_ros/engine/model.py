"""All that the engine has learned, and the file that holds it. `make model` fits it."""

from __future__ import annotations

import json
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from srpnmf_ros.acoustics import spectra
from srpnmf_ros.engine.frontend import bands, cues, salience, speech, steering, votes
from srpnmf_ros.engine.network import Network
from srpnmf_ros.engine.tracking import support
from srpnmf_ros.errors import InputError

SHIPPED = Path(__file__).with_name("model.npz")
FORMAT = 1
NETWORKS = ("speech", "trust", "peaks")


class Model(NamedTuple):
    speech: Network  # how much of each part of the spectrum is speech
    trust: Network  # how far to trust a vote
    peaks: Network  # what a peak's support says of it
    prior: tuple[float, ...]  # of a peak being each of `prior.KINDS`

    def save(self, path: Path) -> None:
        layers: dict[str, Any] = {
            f"{name}{depth}": np.hstack(layer)
            for name in NETWORKS
            for depth, layer in enumerate(getattr(self, name).layers)
        }
        np.savez(path, engine=json.dumps(expected()), prior=self.prior, **layers)

    @classmethod
    def load(cls, path: Path) -> Model:
        """Refuses a model that was fitted to other cues or another front end."""
        with np.load(path) as file:
            stated = json.loads(file["engine"].item())
            if changed := [key for key, value in expected().items() if stated.get(key) != value]:
                raise InputError(
                    f"The model {path} was fitted to another engine: it differs in "
                    f"{', '.join(changed)}. Refit it with `make model`."
                )

            def network(name: str) -> Network:
                layers = (file[key] for key in sorted(file) if key.startswith(name))
                return Network(tuple((each[:, :-1].copy(), each[:, -1:].copy()) for each in layers))

            speech, trust, peaks = map(network, NETWORKS)
            return cls(speech, trust, peaks, tuple(file["prior"].tolist()))


@cache
def shipped_model() -> Model:
    return Model.load(SHIPPED)


def expected() -> dict[str, object]:
    """What a model's file must say of the engine: its format, its cues and its constants."""
    constants = {
        name: np.round(value, 9).tolist()
        for module in (spectra, bands, salience, speech, steering, votes)
        for name, value in vars(module).items()
        if name.isupper() and isinstance(value, float | int | tuple | np.ndarray)
    }
    return {"format": FORMAT, "vote cues": cues.NAMES, "peak cues": support.NAMES, **constants}
