"""Scenes as a folder that `srpnmf evaluate` takes."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import soundfile

from srpnmf_ros.acoustics.pose import Pose
from srpnmf_ros.config.arrays import ArrayFile
from srpnmf_ros.errors import InputError
from srpnmf_ros.evaluation.excerpt import Samples
from srpnmf_ros.evaluation.render import render
from srpnmf_ros.evaluation.scene import Scene
from srpnmf_ros.evaluation.truth import TRUTH_FILE, Recording, truth_text
from srpnmf_ros.io.stream import NS, Block
from srpnmf_ros.io.writers.output import Paths, new_file, new_folder, protect_inputs

ARRAY_FILE = "array.yaml"
HEADROOM = 0.95  # of full scale; a louder scene is turned down as a whole
FIXED_FRAME, BASE_FRAME, HEAD_FRAME, ARRAY_FRAME = "odom", "base_link", "head", "mic_array"
BAG_START = 1_700_000_000 * NS  # any time will do but zero, which means that a stamp is missing
AUDIO_RATE, TF_RATE = 10, 50  # messages a second


def write_scenes(
    folder: Path,
    scenes: Mapping[str, Scene],
    *,
    clean: bool = False,
    force: bool = False,
    inputs: Paths = (),
    on_progress: Callable[[int], None] = lambda done: None,
) -> None:
    """Render scenes of one array to the audio files that name them, with the array and the truth.

    A scene whose truth is in the fixed frame becomes a bag, named without the suffix. Nothing
    appears until all of it is made, and nothing replaces one of the `inputs`.
    """
    recordings = [_recording(Path(name), scene, clean) for name, scene in scenes.items()]
    audio = [file for each in recordings for file in (*each.files, *dict.fromkeys(each.clean))]
    files = [Path(TRUTH_FILE), Path(ARRAY_FILE), *audio]
    protect_inputs([folder / file for file in files], inputs)

    with ExitStack() as stack:
        stack.enter_context(new_folder(folder))
        drafts = {file: stack.enter_context(new_file(folder / file, force)) for file in files}
        for done, (recording, scene) in enumerate(zip(recordings, scenes.values(), strict=True)):
            on_progress(done)
            write = _write_bag if scene.in_fixed_frame else _write_file
            write(drafts[recording.files[0]], _within_range(render(scene).samples), scene)
            for file in dict.fromkeys(recording.clean):
                turns = [n for n, each in enumerate(recording.clean) if each == file]
                _write_file(drafts[file], _within_range(_dry_voice(scene, turns)), scene)
        drafts[Path(ARRAY_FILE)].write_text(ArrayFile(scene.array).to_yaml(), encoding="utf-8")
        drafts[Path(TRUTH_FILE)].write_text(truth_text(recordings), encoding="utf-8")


def _recording(file: Path, scene: Scene, clean: bool) -> Recording:
    people = [each.person or n for n, each in enumerate(scene.speakers, start=1) if clean]
    is_bag = scene.in_fixed_frame
    return Recording(
        file.with_suffix("") if is_bag else file,
        ARRAY_FILE,
        scene.talkers,
        scene.duration,
        yaw_rate_deg=None if is_bag else scene.yaw_rate_deg or None,
        clean=tuple(file.with_stem(f"{file.stem}_talker{person}") for person in people),
        sounds=scene.other_sounds,
        fixed_frame=FIXED_FRAME if is_bag else None,
    )


def _dry_voice(scene: Scene, turns: list[int]) -> Samples:
    """Some of the speakers without the room, on the scene's timeline."""
    voice = np.zeros(round(scene.duration * scene.sample_rate), np.float32)
    for speaker in (scene.speakers[n] for n in turns):
        dry = scene.dry(speaker)
        voice[round(speaker.start * scene.sample_rate) :][: len(dry)] += dry
    return voice


def _within_range(samples: Samples) -> Samples:
    samples *= HEADROOM / max(samples.max(), -samples.min(), HEADROOM)
    return samples


def _write_file(path: Path, samples: Samples, scene: Scene) -> None:
    try:
        soundfile.write(bytes(path), samples, scene.sample_rate, "PCM_16")
    except RuntimeError as error:
        raise InputError(f"Can't write {path.name} ({error}). Is the disk full?") from None


def _write_bag(path: Path, samples: Samples, scene: Scene) -> None:
    from srpnmf_ros.io.bags.writer import BagWriter  # only bags need rosbags

    rate, size = scene.sample_rate, scene.sample_rate // AUDIO_RATE
    with BagWriter(path) as bag:
        x, y, z = -scene.centre
        bag.transform(BAG_START, HEAD_FRAME, ARRAY_FRAME, Pose(position=(x, y, z)), static=True)
        reading = 0
        for first in range(0, len(samples), size):
            block = Block(
                samples[first : first + size], rate, first, BAG_START + first * NS // rate
            )
            while (time := reading / TF_RATE) <= block.end_sample / rate:
                stamp = BAG_START + reading * NS // TF_RATE
                bag.transform(stamp, FIXED_FRAME, BASE_FRAME, scene.base_at(time))
                bag.transform(stamp, BASE_FRAME, HEAD_FRAME, scene.head_at(time))
                reading += 1
            bag.audio(block, ARRAY_FRAME)
