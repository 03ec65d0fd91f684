"""Clips with truth, and tables."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from figures import DATA, SPEECH
from numpy.typing import ArrayLike

from srpnmf_ros import Estimate, MicArray, load_array, published
from srpnmf_ros.acoustics.spectra import Floats
from srpnmf_ros.evaluation.render import render
from srpnmf_ros.evaluation.scene import Scene, Speaker
from srpnmf_ros.evaluation.truth import Talker, read_truth
from srpnmf_ros.io.audio import read_audio

REAL_SETS = ("sisec", "aira", "respeaker", "leuven")


@dataclass(frozen=True)
class Case:
    samples: Floats
    sample_rate: int
    array: MicArray
    talkers: tuple[Talker, ...]
    clean: tuple[Floats, ...] = ()

    def locate(self, method: str, *, told: bool = True) -> published.Result:
        sources = len(self.talkers) if told else None
        return published.locate(
            method, self.samples, self.sample_rate, self.array, sources=sources, clean=self.clean
        )

    def estimate(self, method: str, *, told: bool = True) -> Estimate:
        return self.locate(method, told=told).estimate


def recorded(name: str) -> Iterator[Case]:
    for each in read_truth(DATA / name / "truth.yaml"):
        yield Case(*read_audio(each.file), load_array(each.array), each.talkers)


def simulated(scene: Scene) -> Case:
    audio = render(scene, clean=True)
    clean = tuple(image[:, 0] for image in audio.clean)
    return Case(audio.samples, scene.sample_rate, scene.array, scene.talkers, clean)


def line(microphones: int, spacing: float) -> MicArray:
    """Along x, so that azimuth is the papers' angle to the array's axis."""
    return MicArray([[n * spacing, 0, 0] for n in range(microphones)])


def level_scene(
    array: MicArray, places: Iterable[tuple[float, float]], seed: int, **room: Any
) -> Scene:
    """Different voices at (azimuth, distance), all talking throughout, at the array's height."""
    voices = np.random.default_rng(seed).permutation(len(SPEECH))
    speakers = tuple(
        Speaker(SPEECH[voice], float(azimuth), distance=float(distance))
        for voice, (azimuth, distance) in zip(voices, places, strict=False)
    )
    return Scene(array, speakers, seed=seed, **room)


def degrees(azimuths: ArrayLike) -> str:
    return ", ".join(f"{azimuth:g}°" for azimuth in np.sort(np.degrees(azimuths)).round(1))
