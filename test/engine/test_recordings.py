"""The figures on the shared recordings, with default settings and the count unknown."""

import pytest

from srpnmf_ros.evaluation.runner import Run, run_one
from srpnmf_ros.evaluation.scoring import total
from srpnmf_ros.evaluation.truth import read_truth

TARGETS = {  # F, and count accuracy
    "respeaker": (0.97, 0.90),
    "aira": (0.965, 0.86),
    "sisec": (0.97, 0.85),
    "leuven": (0.98, 0.95),
    "rooms-planar": (0.97, 0.90),
    "rooms-linear": (0.93, 0.80),
    "motion": (0.94, 0.92),
    "traps": (0.97, 0.95),
}


@pytest.mark.parametrize("name", TARGETS)
def test_the_set_meets_its_targets(shared_data, name):
    recordings = read_truth(shared_data / name / "truth.yaml")
    score = total(run_one(each, Run("defaults")).score for each in recordings)
    assert score.f >= TARGETS[name][0]
    assert score.count_accuracy >= TARGETS[name][1]
