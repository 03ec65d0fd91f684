"""`srpnmf calibrate`: find how an array is turned, and write its array file."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from srpnmf_ros.cli import options
from srpnmf_ros.errors import InputError
from srpnmf_ros.values import as_path

if TYPE_CHECKING:
    from collections.abc import Iterator

    import numpy as np
    from numpy.typing import NDArray

    from srpnmf_ros.config.arrays import ArrayFile

    Audio = tuple[NDArray[np.float32], int]  # samples[frame, channel] and their rate

LONGEST = 60.0  # s of a recording that are used
SIDES = {"front": "straight in front of the robot", "left": "on the robot's own left"}


@click.command("calibrate")
@options.array_option
@click.option(
    "--front",
    type=options.PATH,
    multiple=True,
    help="A recording of speech from ahead. Repeat it for a mono file of each channel.",
)
@click.option("--left", type=options.PATH, multiple=True, help="And one of speech from the left.")
@click.option(
    "-o",
    "--output",
    type=options.PATH,
    default="array.yaml",
    help="The array file to write. Default: array.yaml.",
)
@options.device_options
@options.raw_option
@options.topic_option
@options.seconds_option(5.0, (1, LONGEST), "How long to listen on each side. Default: 5.")
@options.force_option
def command(
    array: str | None,
    front: tuple[Path, ...],
    left: tuple[Path, ...],
    output: Path,
    raw: str | None,
    topic: str | None,
    seconds: float,
    force: bool,
    **wanted: Any,
) -> None:
    """Find how an array is turned and whether it is mirrored, and write the corrected array file.

    Asks you to speak from the robot's front and then from its left, unless it is given
    a recording of each.
    """
    import math
    import shlex
    from dataclasses import replace

    from srpnmf_ros.checks.orientation import find_orientation, talker_azimuth
    from srpnmf_ros.io.audio import read_audio
    from srpnmf_ros.io.writers.output import check_new, new_file, protect_inputs

    described = options.choose_array(array)
    if bool(front) != bool(left):
        raise InputError("Give both --front and --left, or neither to record them now.")
    output = as_path(output)
    # The array file may be replaced, since all that it says is carried over.
    protect_inputs([output], [*front, *left])
    check_new(output, force)  # before anyone has spoken in vain

    if front and left:
        takes: Iterator[Audio] = (
            read_audio(list(paths), topic, raw=raw, seconds=LONGEST) for paths in (front, left)
        )
    else:
        takes = _record(described, seconds, wanted)
    azimuths = []
    for side, (samples, rate) in zip(SIDES, takes, strict=True):
        azimuths.append(talker_azimuth(_azimuths(samples, rate, described), side))
        click.echo(f"The {side} was heard at {math.degrees(azimuths[-1]):.0f}°.")

    orientation = find_orientation(described.array, *azimuths)
    corrected = replace(
        described,
        array=orientation.correct(described.array),
        device=wanted["device"] or described.device,
        sample_rate=wanted["sample_rate"] or described.sample_rate,
    )
    result = (
        f"Yaw offset {math.degrees(orientation.front):.0f}°, "
        f"{'mirrored' if orientation.mirrored else 'not mirrored'}"
    )
    with new_file(output, force) as draft:
        draft.write_text(
            f"# Corrected by srpnmf calibrate. {result}.\n{corrected.to_yaml()}", "utf-8"
        )
    click.echo(
        f"{result}. Wrote {output}, in which the front is 0° and the left is 90°. Try it:\n"
        f"  srpnmf listen --array {shlex.quote(str(output))}"
    )


def _azimuths(samples: NDArray[np.float32], rate: int, described: ArrayFile) -> list[float]:
    """Of the active sources in each estimate."""
    from srpnmf_ros.cli.display import warn
    from srpnmf_ros.engine.localizer import Localizer

    localizer = Localizer(described.array, rate, on_fault=lambda fault: None)
    estimates = localizer.push(samples)
    for fault in localizer.faults:
        if fault.fatal:
            raise InputError(fault.message)
        warn(fault.message)
    return [source.azimuth for each in estimates for source in each.sources if source.active]


def _record(described: ArrayFile, seconds: float, wanted: dict[str, Any]) -> Iterator[Audio]:
    """The samples and rate of speech from each side."""
    from srpnmf_ros.io.device.microphone import Microphone, request_for

    with Microphone(request_for(described, **wanted)) as microphone:
        first = microphone.wait()
        described.array.channels_in(first.samples.shape[1])
        for place in SIDES.values():
            microphone.close()  # or it would keep what is said before the prompt is answered
            click.prompt(
                f"Stand a metre or two away, {place}. Press Enter, then speak for {seconds:g} s",
                default="",
                show_default=False,
                prompt_suffix=".",
            )
            microphone.wait()
            click.echo("Listening...")
            yield microphone.record(seconds), first.sample_rate
