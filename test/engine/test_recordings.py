"""The figures on the recordings, with default settings and the count unknown."""

import pytest

from srpnmf_ros.evaluation.runner import Run, run_one
from srpnmf_ros.evaluation.scoring import total
from srpnmf_ros.evaluation.truth import read_truth

# A little under those in docs/figures.md, since processors round differently.
LEAST = {
    "respeaker": {"f": 0.985, "count_accuracy": 0.96},
    "aira": {"f": 0.97, "count_accuracy": 0.87},
    "sisec": {"f": 0.98, "count_accuracy": 0.9},
    "leuven": {"f": 0.995, "count_accuracy": 0.98},
    "rooms-planar": {"f": 0.985, "count_accuracy": 0.95},
    "rooms-linear": {"f": 0.955, "count_accuracy": 0.87},
    "motion": {"f": 0.99, "count_accuracy": 0.98},
    "traps": {"f": 0.995, "count_accuracy": 0.99},
    "life/household": {"now_f": 0.95, "heard": 0.95, "placed": 0.9},
    "life/own-voice": {"f": 0.98, "count_accuracy": 0.97},
    "life/conversation": {"now_f": 0.98, "same_id": 0.97},
    "life/field": {"f": 0.93, "count_accuracy": 0.93},
    "life/head": {"f": 0.99, "count_accuracy": 0.97},
    "life/uneven": {"f": 0.985, "count_accuracy": 0.96},
}
MOST_FOOLED = 0.07


@pytest.mark.parametrize("name", LEAST)
def test_the_set_keeps_its_figures(shared_data, name):
    recordings = read_truth(shared_data / name / "truth.yaml")
    figures = total(run_one(each, Run("defaults")).score for each in recordings).metrics()
    for figure, least in LEAST[name].items():
        assert figures[figure] >= least, figure
    if any(each.sounds for each in recordings):
        assert figures["fooled"] <= MOST_FOOLED
