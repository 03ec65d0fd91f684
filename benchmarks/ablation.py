"""What each stage earns: take it out, fit the calibration again, and score as usual.

    python benchmarks/ablation.py

Each fit uses far fewer scenes than the shipped one, so compare the rows with the first.
"""

import os
import pickle
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from multiprocessing import set_start_method
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # there is a process a core already
sys.path.append(str(Path(__file__).resolve().parents[1] / "tools/calibration"))

import accuracy
import fitting
import material
import numpy as np
from figures import DATA, table

from srpnmf_ros import Settings
from srpnmf_ros.engine import localizer, mixture, salience, settings, steering, votes
from srpnmf_ros.evaluation.runner import Run, run_all
from srpnmf_ros.evaluation.scoring import total
from srpnmf_ros.evaluation.truth import read_truth

SCENES = 700
GROUPS = {
    "Real sets": ("respeaker", "aira", "sisec", "leuven"),
    "Simulated sets": ("rooms-planar", "rooms-linear", "motion", "traps"),
}


def default(name, value):
    definition = settings.SETTINGS[name]
    return patch.dict(definition.__dict__, default=value)


ABLATIONS = {
    "Everything": [],
    "No NMF: one atom, so one vote a frame": [default("nmf.atoms", 1)],
    "No adaptation of the atoms": [default("nmf.adaptation", 0.0)],
    "No mask for noise or echoes": [patch.multiple(salience, FLOOR_MARGIN=0, TAIL_SHARE=0)],
    "No whitening": [patch.object(steering, "MICROPHONE_MISMATCH", 1e3)],
    "All votes trusted alike": [patch.object(fitting, "_fit_trust", lambda *_: INDIFFERENT)],
    "Peaks that can't walk": [patch.multiple(mixture, WALK_RATE=0, SYLLABLE=np.inf)],
}
INDIFFERENT = fitting.Network(((np.zeros((3, votes.CUES), "f4"), np.zeros((3, 1), "f4")),))


def cached(prefix: str, draw: fitting.Draw, seed: int):
    file = Path(f"{prefix}{seed}")
    if not file.exists():
        file.write_bytes(pickle.dumps(draw(seed)))
    return pickle.loads(file.read_bytes())


def rows(folder: str) -> Iterator[list[str]]:
    draws = [partial(cached, f"{folder}/{n}-", each) for n, each in enumerate(material.draws(DATA))]
    arrays = [*accuracy.LEVEL, *accuracy.SHAPES.values()]
    fresh = accuracy.scenes(90, arrays) + accuracy.scenes(30, walkers=1, machines=1)
    for name, changes in ABLATIONS.items():
        with ExitStack() as stack:
            for change in changes:
                stack.enter_context(change)
            fitted = fitting.fit(*draws, SCENES, Settings())
            stack.enter_context(patch.object(localizer, "shipped_calibration", return_value=fitted))
            scores = [*map(shared_score, GROUPS.values()), total(accuracy.scores(fresh))]
        yield [name, *(f"{each.f:.3f} / {each.count_accuracy:.2f}" for each in scores)]


def shared_score(sets):
    recordings = [each for name in sets for each in read_truth(DATA / name / "truth.yaml")]
    with run_all([(each, Run("defaults")) for each in recordings]) as outcomes:
        return total(each.score for each in outcomes)


if __name__ == "__main__":
    set_start_method("fork")  # so that the workers see the patches
    with TemporaryDirectory() as scratch:
        table("F / count accuracy", ["", *GROUPS, "Fresh scenes"], rows(scratch))
