"""The whole recipe, on a few clips that need no download."""

from itertools import pairwise

import numpy as np
import pytest
import soundfile

from srpnmf_ros.acoustics.spectra import Framing
from srpnmf_ros.engine.frontend.bands import Bands, Levels
from srpnmf_ros.engine.frontend.speech import REGIONS, SpeechJudge
from srpnmf_ros.engine.model import Model
from srpnmf_ros.engine.network import Recurrent
from srpnmf_ros.engine.tracking.counting import Verdict
from srpnmf_ros.engine.tracking.mixture import PEAKS
from srpnmf_ros.evaluation.scene import VOICES

torch = pytest.importorskip("torch", reason="needs PyTorch, which `make test` installs")

from training import labels, validation  # noqa: E402
from training.cache import load  # noqa: E402
from training.clips import SHARES, Clips  # noqa: E402
from training.fitting import exported  # noqa: E402
from training.peaks import PeakModule  # noqa: E402
from training.recipe import Recipe, Sizes  # noqa: E402
from training.sources import corpora  # noqa: E402
from training.speech import SpeechModule  # noqa: E402
from training.synthesis import alarm  # noqa: E402


def test_a_tiny_fit_learns_and_then_resumes(tmp_path):
    clips = Clips(tmp_path / "clips")
    clips.add_synthetic(2 * len(SHARES))
    for n in range(2 * len(SHARES)):
        voice, _ = soundfile.read(VOICES[n % len(VOICES)], dtype="float32")
        clips.add("sentences", str(n), str(n), voice)
        clips.add("tunes", str(n), str(n), alarm(np.random.default_rng(n)))
    recipe = Recipe(
        tmp_path, Sizes(voices=20, sounds=20, speech_steps=15, scenes=9, crowds=3, checks=2), 2
    )
    model, held_out = recipe.model(clips)
    model.save(tmp_path / "model.npz")
    assert "fooled" in validation.report(Model.load(tmp_path / "model.npz"), held_out, 2)

    seen = filter(None, map(load, tmp_path.glob("peaks-*/*")))
    known = labels.Examples(*map(np.concatenate, zip(*seen, strict=True)))
    network = Recurrent(model.peaks, PEAKS)
    looks = zip(known.cues.astype("f4"), known.same > 0, strict=True)
    talker = np.array([Verdict(*network(cues.T, same)).talker for cues, same in looks])
    assert (
        talker[known.kind == labels.TALKER].mean() > talker[known.kind == labels.CLUTTER].mean() + 1
    )

    made = {file: file.stat().st_mtime_ns for file in tmp_path.glob("*-*/*")}
    assert recipe.model(clips)[0].prior == model.prior
    assert {file: file.stat().st_mtime_ns for file in tmp_path.glob("*-*/*")} == made


def test_the_engine_runs_the_speech_network_as_pytorch_does():
    framing = Framing(16000, (350, 7600), 0.1, 2e-4)
    power = np.random.default_rng(0).exponential(size=(30, 4, 385)).astype("f4")
    bands, levels = Bands(framing.bin_frequencies), Levels(0.1)
    heard = torch.from_numpy(np.concatenate([levels.of(bands.of(each)) for each in power]))[:, None]
    module = SpeechModule(heard, len(REGIONS) + 2)
    judge = SpeechJudge(exported(module.modules()), framing, 0.1)
    expected = module(heard)[:, 0, -1].detach().numpy().reshape(len(power), -1)
    # Periods come one or more at a time, and for a long while none is judged.
    for first, end in pairwise([0, 1, 4, 6, 9, 12, 15, 18, 21, 24, 26, 27, 30]):
        judge.hear(np.concatenate(power[first:end]))
        if not 6 <= first < 24:
            lately = judge.judge(expected[first:end].size).lately
            assert lately == pytest.approx(expected[first:end].ravel(), abs=1e-3)


def test_the_engine_runs_the_peak_network_as_pytorch_does():
    torch.manual_seed(0)
    cues, same = torch.randn(30, PEAKS, 5), torch.rand(30, PEAKS) > 0.2
    module = PeakModule(cues)
    network = Recurrent(exported(module.modules()), PEAKS)
    streamed = [
        network(one.numpy().T, kept.numpy()).T for one, kept in zip(cues, same, strict=True)
    ]
    assert np.array(streamed) == pytest.approx(module(cues, same).detach().numpy(), abs=1e-4)


def test_a_file_under_another_licence_is_left_out():
    (esc,) = (each for each in corpora() if each.name == "esc10")
    assert esc.kind_of("009 - Rooster/1-26806-A.ogg") == "cries"
    assert esc.kind_of("009 - Rooster/1-40730-A.ogg") is None
