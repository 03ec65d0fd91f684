"""The steps from the sources to a model, in order."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from srpnmf_ros.engine.frontend.speech import DILATIONS, REGIONS, TAPS
from srpnmf_ros.engine.model import Model
from srpnmf_ros.engine.network import Network
from srpnmf_ros.engine.resting import most_together
from training import hearing, labels, peaks, scenes, speech, speech_tracks, trust
from training.cache import Step, load
from training.clips import Clips, Use
from training.sources import corpora
from training.speech_mixtures import Tracks

BATCH = 100  # tracks in a file
FITTED = {Use.BOTH: 0.6, Use.PEAKS: 0.4}  # how often scenes draw on each
MIXING = ("window", "mixture", "evidence", "support", "prior", "counting")
CHECKED = {Use.CHECK: 1.0}


@dataclass(frozen=True)
class Sizes:
    voices: int = 7000  # tracks
    sounds: int = 10_000
    speech_steps: int = 32_000
    scenes: int = 10_000
    crowds: int = 6000  # more scenes, with several talkers on few microphones
    checks: int = 300  # scenes that nothing is fitted to


@dataclass(frozen=True)
class Recipe:
    cache: Path
    sizes: Sizes
    jobs: int

    def clips(self, downloads: Path) -> Clips:
        code = [
            "training/sources.*",
            "training/clips.py",
            "training/synthesis.py",
            "training/random_draws.py",
        ]
        step = Step(self.cache, "clips", code)
        clips = Clips(step.folder)
        tasks = [partial(clips.add_corpus, corpus, downloads) for corpus in corpora()]
        step.each(_call, [(task,) for task in [clips.add_synthetic, *tasks[::-1]]], self.jobs)
        return clips

    def model(self, clips: Clips) -> tuple[Model, list[Path]]:
        """The model, and the scenes that were held out."""
        scenes_step, takes = self.scenes(clips)
        speech_step, speech_network = self.speech(clips)

        code = ["srpnmf_ros/engine/frontend/*.py", "training/hearing.py"]
        inputs = scenes_step, speech_step, most_together(speech_tracks.PERIOD)
        votes_step = Step(self.cache, "votes", code, *inputs)
        checked, takes = takes[: self.sizes.checks], takes[self.sizes.checks :]
        tasks = [(each, speech_network, n) for n, each in enumerate(takes)]
        fitted = votes_step.each(hearing.hear, tasks, self.jobs)

        step = Step(self.cache, "trust", ["training/trust.py"], votes_step, len(fitted))
        trust_network = step.once(partial(trust.fit_trust, fitted))

        code = [*(f"srpnmf_ros/engine/tracking/{name}.py" for name in MIXING), "training/labels.py"]
        step = Step(self.cache, "peaks", code, step)
        examples = step.each(
            labels.examples, [(each, trust_network, n) for n, each in enumerate(fitted)], self.jobs
        )
        return Model(speech_network, trust_network, *peaks.fit_peaks(examples)), checked

    def scenes(self, clips: Clips) -> tuple[Step, list[Path]]:
        code = ["training/scenes.py", "training/scene_casts.py", "training/arrays.py"]
        step = Step(
            self.cache, "scenes", code, clips.folder.name, self.sizes.checks, self.sizes.scenes
        )
        uses = [CHECKED] * self.sizes.checks + [FITTED] * self.sizes.scenes
        tasks = [partial(scenes.take, clips, use, n) for n, use in enumerate(uses)]
        tasks += [partial(scenes.crowded_take, clips, FITTED, n) for n in range(self.sizes.crowds)]
        return step, step.each(_call, [(task,) for task in tasks], self.jobs)

    def speech(self, clips: Clips) -> tuple[Step, Network]:
        sizes = self.sizes
        counts = {
            speech_tracks.voice: sizes.voices,
            speech_tracks.sound: sizes.sounds,
            speech_tracks.noise: BATCH,
        }
        code = [
            "srpnmf_ros/engine/frontend/bands.py",
            "training/speech_tracks.py",
            "training/monotone.py",
        ]
        banks = []
        for kind, count in counts.items():
            step = Step(self.cache, f"{kind.__name__}s", code, clips.folder.name)
            tasks = [(kind, clips, range(n, n + BATCH)) for n in range(0, count, BATCH)]
            banks.append(step.each(speech_tracks.several, tasks, self.jobs))

        def fit() -> Network:
            loaded = (np.concatenate([load(file) for file in bank]) for bank in banks)
            return speech.fit_speech(Tracks(*loaded), sizes.speech_steps)

        shape = REGIONS, DILATIONS, TAPS, sizes.speech_steps
        step = Step(
            self.cache,
            "speech",
            ["training/speech.py", "training/speech_mixtures.py"],
            banks,
            shape,
        )
        return step, step.once(fit)


def _call(task: Callable[[], object]) -> object:
    return task()
