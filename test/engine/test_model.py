"""The model's file."""

import pytest

from srpnmf_ros import InputError
from srpnmf_ros.engine import model
from srpnmf_ros.engine.frontend import cues, salience
from srpnmf_ros.engine.model import Model, shipped_model


def test_a_saved_model_loads_as_it_was(tmp_path):
    shipped_model().save(tmp_path / "model.npz")
    loaded = Model.load(tmp_path / "model.npz")
    assert loaded.prior == shipped_model().prior
    for name in model.NETWORKS:
        pairs = zip(
            getattr(loaded, name).layers, getattr(shipped_model(), name).layers, strict=True
        )
        assert all(
            (one[0] == other[0]).all() and (one[1] == other[1]).all() for one, other in pairs
        )


@pytest.mark.parametrize(
    ("module", "name", "value", "cause"),
    [
        (model, "FORMAT", 2, "format"),
        (cues, "NAMES", cues.NAMES[::-1], "vote cues"),
        (salience, "TAIL_TIME", 0.05, "TAIL_TIME"),
    ],
)
def test_a_model_for_another_engine_is_refused(monkeypatch, module, name, value, cause):
    monkeypatch.setattr(module, name, value)
    with pytest.raises(InputError, match=f"differs in {cause}. Refit"):
        Model.load(model.SHIPPED)
