"""The steps from the sources to a model, in order."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from srpnmf_ros.engine.frontend.speech import DILATIONS, REGIONS, TAPS
from srpnmf_ros.engine.model import Model
from srpnmf_ros.engine.network import Network
from training import hearing, labels, peaks, scenes, speech, tracks, trust
from training.cache import Step, load
from training.clips import Clips, Use
from training.mixtures import Tracks
from training.sources import corpora

BATCH = 100  # tracks in a file
FITTED = {Use.BOTH: 0.6, Use.PEAKS: 0.4}  # how often scenes draw on each
VOTING = ("front_end", "salience", "speech", "nmf", "steering", "grid", "votes", "cues")
MIXING = ("window", "mixture", "evidence", "support", "prior", "counting")
CHECKED = {Use.CHECK: 1.0}


@dataclass(frozen=True)
class Sizes:
    voices: int = 5000  # tracks
    sounds: int = 8000
    speech_steps: int = 20_000
    scenes: int = 10_000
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
            "training/chance.py",
        ]
        step = Step(self.cache, "clips", code)
        clips = Clips(step.folder)
        tasks = [partial(clips.add_corpus, corpus, downloads) for corpus in corpora()]
        step.each(_call, [(task,) for task in [clips.add_synthetic, *tasks[::-1]]], self.jobs)
        return clips

    def model(self, clips: Clips) -> tuple[Model, list[Path]]:
        """The model, and the votes of the scenes that were held out."""
        scenes_step, takes = self.scenes(clips)
        speech_step, speech_network = self.speech(clips)

        code = [
            *(f"srpnmf_ros/engine/frontend/{name}.py" for name in VOTING),
            "training/hearing.py",
        ]
        votes_step = Step(self.cache, "votes", code, scenes_step, speech_step)
        heard = votes_step.each(hearing.hear, [(each, speech_network) for each in takes], self.jobs)
        checked, fitted = heard[: self.sizes.checks], heard[self.sizes.checks :]

        step = Step(self.cache, "trust", ["training/trust.py"], votes_step, len(fitted))
        trust_network = step.once(partial(trust.fit_trust, fitted))

        code = [*(f"srpnmf_ros/engine/tracking/{name}.py" for name in MIXING), "training/labels.py"]
        step = Step(self.cache, "peaks", code, step)
        examples = step.each(
            labels.examples, [(each, trust_network, n) for n, each in enumerate(fitted)], self.jobs
        )
        return Model(speech_network, trust_network, *peaks.fit_peaks(examples)), checked

    def scenes(self, clips: Clips) -> tuple[Step, list[Path]]:
        code = ["training/scenes.py", "training/casts.py", "training/arrays.py"]
        step = Step(self.cache, "scenes", code, clips.folder.name, self.sizes.checks)
        uses = [CHECKED] * self.sizes.checks + [FITTED] * self.sizes.scenes
        return step, step.each(
            scenes.take, [(clips, use, n) for n, use in enumerate(uses)], self.jobs
        )

    def speech(self, clips: Clips) -> tuple[Step, Network]:
        sizes = self.sizes
        counts = {tracks.voice: sizes.voices, tracks.sound: sizes.sounds, tracks.noise: BATCH}
        code = ["srpnmf_ros/engine/frontend/bands.py", "training/tracks.py"]
        banks = []
        for kind, count in counts.items():
            step = Step(self.cache, f"{kind.__name__}s", code, clips.folder.name)
            tasks = [(kind, clips, range(n, n + BATCH)) for n in range(0, count, BATCH)]
            banks.append(step.each(tracks.several, tasks, self.jobs))

        def fit() -> Network:
            loaded = (np.concatenate([load(file) for file in bank]) for bank in banks)
            return speech.fit_speech(Tracks(*loaded), sizes.speech_steps)

        shape = REGIONS, DILATIONS, TAPS, sizes.speech_steps
        step = Step(
            self.cache, "speech", ["training/speech.py", "training/mixtures.py"], banks, shape
        )
        return step, step.once(fit)


def _call(task: Callable[[], None]) -> None:
    task()
