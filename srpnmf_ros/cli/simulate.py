"""`srpnmf simulate`: scenes with truth, for an array that need not exist yet."""

from __future__ import annotations

import shlex
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from srpnmf_ros.cli.display import progress
from srpnmf_ros.cli.options import (
    PATH,
    FiniteRange,
    array_option,
    choose_array,
    force_option,
    raw_option,
)
from srpnmf_ros.errors import InputError, printable
from srpnmf_ros.values import SAMPLE_RATES


def _number(*names: str, limits: tuple[float, float], **options: Any) -> Callable[[Any], Any]:
    kind: type = click.IntRange if isinstance(limits[0], int) else FiniteRange
    return click.option(*names, type=kind(*limits), show_default=True, **options)


@click.command()
@click.argument("folder", type=PATH)
@array_option
@click.option(
    "--speech",
    multiple=True,
    type=PATH,
    metavar="PATH",
    help="A recording of one person, or a folder of them. Repeatable. Default: synthetic voices.",
)
@_number("--scenes", limits=(1, 10_000), default=10, metavar="N", help="How many to make.")
@_number("--duration", limits=(1.0, 3600), default=10, metavar="S", help="Of each scene.")
@_number("--talkers", limits=(0, 10), metavar="N", help="Default: 1 to 3 at random.")
@_number(
    "--azimuth",
    "azimuths",
    limits=(-360.0, 360),
    multiple=True,
    metavar="DEG",
    help="Put a talker here. Repeatable; in place of --talkers.",
)
@_number("--walkers", limits=(0, 10), default=0, metavar="N", help="So many of the talkers walk.")
@click.option("--take-turns", is_flag=True, help="Talkers who stand come and go.")
@click.option("--conversation", is_flag=True, help="Talkers answer each other, each many times.")
@click.option("--words", is_flag=True, help="Talkers say a word every few seconds.")
@click.option(
    "--sound",
    "sound_paths",
    multiple=True,
    type=PATH,
    metavar="PATH",
    help="A recording of noise or music, or a folder of them. Repeatable.",
)
@raw_option
@_number("--sounds", limits=(1, 10), metavar="N", help="So many of them in a scene. Default: 2.")
@_number("--loudspeaker", limits=(-20.0, 40), metavar="DB", help="The robot talks, so much louder.")
@_number("--machines", limits=(0, 10), default=0, metavar="N", help="Fans and motors.")
@_number("--room", limits=(2.0, 50), nargs=3, metavar="X Y Z", help="Metres. Default: random.")
@_number("--t60", limits=(0.0, 3), metavar="S", help="Reverberation. Default: 0.25 to 0.65.")
@_number("--snr", "snr_db", limits=(-10.0, 60), metavar="DB", help="Default: 10 to 25.")
@_number("--yaw-rate", "yaw_rate_deg", limits=(-180.0, 180), metavar="DEG/S", help="Array's turn.")
@_number("--drive", limits=(0.0, 2), default=0, metavar="M/S", help="Up and down the room.")
@_number("--pan", limits=(0.0, 180), default=0, metavar="DEG", help="The head turns up to ± this.")
@_number("--tilt", limits=(0.0, 60), default=0, metavar="DEG", help="And nods up to ± this.")
@_number("--gain-error", "gain_error_db", limits=(0.0, 12), metavar="DB", help="Up to ± this.")
@_number("--position-error", limits=(0.0, 0.05), metavar="METRES", help="Of each microphone.")
@_number("--temperature", limits=(-40.0, 60), metavar="°C", help="Of the air. Default: 20.")
@_number("--rate", "sample_rate", limits=SAMPLE_RATES, metavar="HZ", help="Default: 16000.")
@_number("--seed", limits=(0, 2**32), default=0, metavar="N", help="Another gives other scenes.")
@click.option("--clean", is_flag=True, help="Also keep each dry voice, for SDR and snmf-srp.")
@force_option
def command(
    folder: Path,
    array: str | None,
    speech: tuple[Path, ...],
    scenes: int,
    duration: float,
    talkers: int | None,
    azimuths: tuple[float, ...],
    walkers: int,
    take_turns: bool,
    conversation: bool,
    words: bool,
    sound_paths: tuple[Path, ...],
    raw: str | None,
    sounds: int | None,
    loudspeaker: float | None,
    machines: int,
    drive: float,
    pan: float,
    tilt: float,
    room: tuple[float, float, float] | None,
    seed: int,
    clean: bool,
    force: bool,
    **conditions: Any,
) -> None:
    """Render scenes with truth for any array.

    FOLDER gets the audio, array.yaml and truth.yaml, ready for `srpnmf evaluate FOLDER`. With
    --drive, --pan or --tilt, each scene is a bag with TF.
    """
    import numpy as np

    from srpnmf_ros.evaluation import situations
    from srpnmf_ros.evaluation.dataset import write_scenes
    from srpnmf_ros.evaluation.scene import VOICES, random_scene
    from srpnmf_ros.io.audio import find_recordings

    if azimuths and talkers not in (None, len(azimuths)):
        raise InputError(f"--talkers is {talkers}, but --azimuth places {len(azimuths)}.")
    if azimuths and drive:
        raise InputError("--drive puts the talkers along the robot's way. Leave out --azimuth.")
    if conversation + words + bool(take_turns or walkers) > 1:
        raise InputError("--conversation and --words go alone: without --take-turns or --walkers.")
    if sounds and not sound_paths:
        raise InputError("--sounds needs recordings to play. Give them with --sound.")
    described = choose_array(array)
    voices, noises = find_recordings(speech, raw) or VOICES, find_recordings(sound_paths, raw)
    given = {name: value for name, value in conditions.items() if value is not None}
    drawn = {}
    for number in range(1, scenes + 1):
        scene = random_scene(
            described.array,
            seed << 16 | number,  # no two seeds share a scene
            voices,
            talkers=azimuths or talkers,
            walkers=walkers,
            machines=machines,
            turns=take_turns,
            duration=duration,
            room=room,
        )
        scene, rng = replace(scene, raw=raw, **given), np.random.default_rng([seed, number])
        if noises:
            scene = situations.with_sounds(scene, rng, noises, sounds or 2)
        if loudspeaker is not None:
            scene = situations.with_loudspeaker(scene, rng, voices, loudspeaker)
        if drive:
            scene = situations.driving(scene, rng, drive)
        if pan or tilt:
            scene = situations.looking_about(scene, rng, pan, tilt)
        if conversation or words:
            scene = (situations.words if words else situations.conversation)(scene, rng)
        drawn[f"scene{number:03}.wav"] = scene
    with progress("Rendering", scenes) as advance:
        inputs = [described.path, *voices, *noises]
        write_scenes(folder, drawn, clean=clean, force=force, inputs=inputs, on_progress=advance)
    quoted = printable(shlex.quote(str(folder)))
    click.echo(f"Wrote {scenes} scene(s). Score them: srpnmf evaluate {quoted}")
