"""What each part of the model earns: switch it off, and score the recordings as usual.

    python benchmarks/ablation.py

Nothing is refitted, so a row shows how much the shipped model leans on that part.
"""

from collections.abc import Iterator

import numpy as np
from figures import DATA, table

from srpnmf_ros import Localizer, load_array
from srpnmf_ros.engine.model import Model, shipped_model
from srpnmf_ros.engine.network import Network
from srpnmf_ros.engine.tracking.counting import Verdict
from srpnmf_ros.engine.tracking.prior import KINDS
from srpnmf_ros.evaluation import scoring
from srpnmf_ros.evaluation.truth import Recording, read_truth
from srpnmf_ros.evaluation.workers import in_parallel
from srpnmf_ros.io.audio import read_audio

GROUPS = {
    "Real rooms": ("respeaker", "aira", "sisec", "leuven"),
    "Simulated rooms": ("rooms-planar", "rooms-linear", "motion"),
    "Household sounds": ("life/household",),
}


def muted(network: Network, outputs: list[int] | slice = slice(None)) -> Network:
    """The same network with these outputs held at zero."""
    weights, biases = (each.copy() for each in network.layers[-1])
    weights[outputs] = biases[outputs] = 0
    return Network((*network.layers[:-1], (weights, biases)))


def variants(model: Model) -> dict[str, tuple[Model, dict]]:
    ratios = [Verdict._fields.index(kind) for kind in ("sound", "talker")]
    never_absent = np.where(np.array(KINDS) == "absent", 1e-30, model.prior)
    return {
        "Everything": (model, {}),
        "No prior: all kinds of peak alike": (model._replace(prior=(1.0,) * len(KINDS)), {}),
        "No evidence: no peak is absent": (model._replace(prior=tuple(never_absent)), {}),
        "No learned likelihood ratio": (model._replace(peaks=muted(model.peaks, ratios)), {}),
        "No speech network": (model._replace(speech=muted(model.speech)), {}),
        "All votes trusted alike": (model._replace(trust=muted(model.trust)), {}),
        "No adaptation of the atoms": (model, {"nmf.adaptation": 0}),
    }


def score(recording: Recording, model: Model, settings: dict):
    samples, rate = read_audio(recording.file)
    estimates = Localizer(load_array(recording.array), rate, settings, model=model).push(samples)
    return scoring.score(estimates, recording.talkers, len(samples) / rate)


def rows() -> Iterator[list[str]]:
    for name, variant in variants(shipped_model()).items():
        cells = []
        for sets in GROUPS.values():
            recordings = [each for set_ in sets for each in read_truth(DATA / set_ / "truth.yaml")]
            with in_parallel(score, [(each, *variant) for each in recordings]) as scores:
                total = scoring.total(scores)
            cells.append(f"{total.f:.3f} / {total.count_accuracy:.2f}")
        yield [name, *cells]


if __name__ == "__main__":
    table("F / count accuracy", ["", *GROUPS], rows())
