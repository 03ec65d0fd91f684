"""Scenes as a folder that `srpnmf evaluate` takes."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import ExitStack
from pathlib import Path

import soundfile

from srpnmf_ros.config.arrays import ArrayFile
from srpnmf_ros.errors import InputError
from srpnmf_ros.evaluation.excerpt import Samples
from srpnmf_ros.evaluation.render import render
from srpnmf_ros.evaluation.scene import Scene
from srpnmf_ros.evaluation.truth import TRUTH_FILE, Recording, truth_text
from srpnmf_ros.io.writers.output import new_file, new_folder

ARRAY_FILE = "array.yaml"


def write_scenes(
    folder: Path,
    scenes: Mapping[str, Scene],
    *,
    clean: bool = False,
    force: bool = False,
    on_progress: Callable[[int], None] = lambda done: None,
) -> None:
    """Render scenes of one array to the audio files that name them, with the array and the truth.

    Nothing appears until all of it is made. A clean file is one talker at the first microphone.
    """
    recordings = [_recording(Path(name), scene, clean) for name, scene in scenes.items()]
    array = next(iter(scenes.values())).array
    first_microphone = array.channels[0] if array.channels else 0
    audio = [str(file) for each in recordings for file in (each.file, *each.clean)]

    with ExitStack() as stack:
        stack.enter_context(new_folder(folder))
        drafts = {
            file: stack.enter_context(new_file(folder / file, force))
            for file in (TRUTH_FILE, ARRAY_FILE, *audio)
        }
        for done, (recording, scene) in enumerate(zip(recordings, scenes.values(), strict=True)):
            on_progress(done)
            rendering = render(scene, clean=clean)
            _write(drafts[str(recording.file)], rendering.samples, scene.sample_rate)
            for file, image in zip(recording.clean, rendering.clean, strict=True):
                _write(drafts[str(file)], image[:, first_microphone], scene.sample_rate)
        drafts[ARRAY_FILE].write_text(ArrayFile(array).to_yaml(), encoding="utf-8")
        drafts[TRUTH_FILE].write_text(truth_text(recordings), encoding="utf-8")


def _recording(file: Path, scene: Scene, clean: bool) -> Recording:
    numbers = range(1, 1 + clean * len(scene.speakers))
    return Recording(
        file,
        ARRAY_FILE,
        scene.talkers,
        scene.duration,
        yaw_rate_deg=scene.yaw_rate_deg or None,
        clean=tuple(file.with_stem(f"{file.stem}_talker{number}") for number in numbers),
    )


def _write(path: Path, samples: Samples, rate: int) -> None:
    try:
        soundfile.write(bytes(path), samples, rate, "PCM_16")
    except RuntimeError as error:
        raise InputError(f"Can't write {path.name} ({error}). Is the disk full?") from None
