"""What the subcommands that record from a device share."""

from __future__ import annotations

from collections.abc import Callable
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING

import click

from srpnmf_ros.cli.options import choose_array

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from srpnmf_ros.io.arrays import ArrayFile

    Audio = tuple[NDArray[np.float32], int]  # samples[frame, channel] and their rate

_OPTIONS = (
    click.option(
        "--device",
        default="",
        metavar="NAME",
        help="Whole words of the sound device's name. Default: the array's own.",
    ),
    click.option(
        "--channels",
        type=click.IntRange(0, 256),
        default=0,
        metavar="N",
        help="How many channels to open. Default: found out.",
    ),
    click.option(
        "--sample-rate",
        type=click.IntRange(0, 96000),
        default=0,
        metavar="HZ",
        help="The rate to record at. Default: found out.",
    ),
)


def device_options(command: Callable) -> Callable:
    """Add --device, --channels and --sample-rate, named as `request_for` takes them."""
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def choose_array_file(array: str | None, params: Path | None = None) -> ArrayFile:
    """Like `choose_array`, with what is known of the array's device."""
    from srpnmf_ros.io.arrays import ArrayFile, load_array_file
    from srpnmf_ros.io.parameters import read_parameters

    name = array or (params and read_parameters(params).get("array.name"))
    return load_array_file(name) if name else ArrayFile(choose_array(None, params))


def read_start(path: Path, topic: str | None, seconds: float) -> Audio:
    """The first seconds of a recording that stands in for the device."""
    from srpnmf_ros.io.audio import join_blocks, open_audio
    from srpnmf_ros.io.stream import Block, Continuity

    progress = Continuity()

    def is_early(block: Block) -> bool:
        early = progress.elapsed < seconds - 1e-9
        progress.add(block)
        return early

    recording = open_audio(path, topic, heading_topic="none", block_seconds=0.5)
    return join_blocks(takewhile(is_early, recording.blocks()))
