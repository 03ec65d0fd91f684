"""`srpnmf train`, and dictionaries in use."""

import numpy as np
import pytest
import soundfile
from click.testing import CliRunner
from rooms import RATE, SQUARE, heard, hears

from srpnmf_ros import InputError, Localizer
from srpnmf_ros.cli import main
from srpnmf_ros.engine.frontend.dictionary import FREQUENCIES, Dictionary
from srpnmf_ros.evaluation.scene import VOICES


def train(*words):
    return CliRunner().invoke(main, ["train", *map(str, words)])


def test_a_trained_dictionary_localizes(tmp_path):
    file = tmp_path / "mine"
    assert train(VOICES[0].parent, "-o", file, "--atoms", 12).exit_code == 0
    assert Dictionary.load(file).atoms.shape == (len(FREQUENCIES), 12)
    localizer = Localizer(SQUARE, RATE, {"nmf.dictionary": str(file)})
    assert hears(localizer.push(heard(SQUARE, 40, -100))[-1], 40, -100)
    assert "exists already" in train(VOICES[0], "-o", file).output


def test_beta_flattens_the_atoms(tmp_path):
    def peakiness(beta):
        train(VOICES[0], "-o", tmp_path / str(beta), "--beta", beta)
        return np.square(Dictionary.load(tmp_path / str(beta)).atoms).sum()

    assert peakiness(5000) < 0.7 * peakiness(0)


@pytest.mark.parametrize("samples", [np.zeros(RATE), np.ones(100), np.full(RATE, np.nan)])
def test_too_little_speech_is_refused(tmp_path, samples):
    soundfile.write(tmp_path / "in.wav", samples, RATE, "FLOAT")
    result = train(tmp_path / "in.wav", "-o", tmp_path / "out")
    assert result.exit_code == 2
    assert "of speech" in result.output
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("atoms", [6, 40])
def test_another_number_of_atoms(atoms):
    localizer = Localizer(SQUARE, RATE, {"nmf.atoms": atoms})
    assert hears(localizer.push(heard(SQUARE, 40, -100))[-1], 40, -100)


def test_format_1_opens(tmp_path):
    np.savez(tmp_path / "one.npz", format=1, frequencies=[0.0, 8000.0], atoms=[[1, 0], [0, 1]])
    atoms = Dictionary.load(tmp_path / "one.npz").on(np.array([2000.0, 6000.0]))
    np.testing.assert_allclose(atoms, [[0.75, 0.25], [0.25, 0.75]], atol=1e-4)


@pytest.mark.parametrize(("name", "cause"), [("absent", "No such file"), ("text", "not a dict")])
def test_other_files_are_refused(tmp_path, name, cause):
    (tmp_path / "text").write_text("hello")
    with pytest.raises(InputError, match=cause):
        Localizer(SQUARE, RATE, {"nmf.dictionary": str(tmp_path / name)})
