"""`srpnmf doctor`: list the inputs, listen to an array, and name what is wrong."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from srpnmf_ros.cli.options import (
    PATH,
    array_option,
    device_options,
    raw_option,
    seconds_option,
    topic_option,
)
from srpnmf_ros.errors import printable

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray
    from rich.console import Console

    from srpnmf_ros.checks.faults import Fault
    from srpnmf_ros.config.arrays import ArrayFile

QUIETEST = -90  # dBFS, where a level's bar begins
LIVE, RECORDED = 4.0, 30.0  # s that are checked


@click.command("doctor")
@click.argument("recording", nargs=-1, type=PATH)
@array_option
@device_options
@raw_option
@topic_option
@seconds_option(None, (0.5, 60), "How long to listen. Default: 4, or 30 of a recording.")
def command(
    recording: tuple[Path, ...],
    array: str | None,
    raw: str | None,
    topic: str | None,
    seconds: float | None,
    **wanted: Any,
) -> None:
    """Check a microphone array, or the start of a RECORDING of it, and name what is wrong.

    With no options, checks every device that is recognised as a preset.
    The exit status is 1 if a fault is found, and 2 if there is no audio to check.
    """
    from rich.console import Console

    from srpnmf_ros.config.arrays import load_array_file
    from srpnmf_ros.io.audio import read_audio
    from srpnmf_ros.io.device.choice import is_named
    from srpnmf_ros.io.device.microphone import Microphone, request_for

    console = Console(markup=False, emoji=False, highlight=False)
    described = load_array_file(array) if array else None
    if recording:
        audio = read_audio(list(recording), topic, raw=raw, seconds=seconds or RECORDED)
        raise SystemExit(0 if _examine(console, *audio, described) else 1)

    device, seconds = wanted.pop("device"), seconds or LIVE
    patients: list[tuple[str, ArrayFile | None]] = [
        (name, load_array_file(preset))
        for name, preset in _show_inputs(console).items()
        if not device or is_named(device, name)
    ]
    if described or (device and not patients):
        patients = [(device, described)]
    if not patients:
        console.print(
            "No preset is recognised. If your array is plugged in and not listed, another program "
            "holds it. To check any other: srpnmf doctor --device NAME --array ARRAY"
        )
    healthy = True
    for device, described in patients:
        with Microphone(request_for(described, device, **wanted)) as microphone:
            first = microphone.wait()
            console.print(
                f"Listening to {microphone.request.same_as!r} for {seconds:g} s, "
                f"{first.samples.shape[1]} channels at {first.sample_rate} Hz. Please speak.\n"
            )
            samples = microphone.record(seconds)
        healthy &= _examine(console, samples, first.sample_rate, described)
    raise SystemExit(0 if healthy else 1)


def _show_inputs(console: Console) -> dict[str, str]:
    """List the input devices, and return the preset of each that is recognised."""
    from rich.table import Column, Table

    from srpnmf_ros.io.device.choice import PLUGIN_CHANNELS
    from srpnmf_ros.io.device.microphone import list_devices, preset_of

    presets = {}
    table = Table(Column("Input device", overflow="fold"), "Channels", "Preset", box=None)
    for device in list_devices():
        if preset := preset_of(device.name):
            presets[device.name] = preset
        if device.channels or preset:
            channels = "any" if device.channels >= PLUGIN_CHANNELS else device.channels or "busy"
            table.add_row(printable(device.name), str(channels), preset)
    console.print(table if table.row_count else "There is no input device.", "")
    return presets


def _examine(
    console: Console, samples: NDArray[np.float32], rate: int, described: ArrayFile | None
) -> bool:
    """Show the levels and the faults, and return whether all is well."""
    from srpnmf_ros.checks.channels import check_channels
    from srpnmf_ros.checks.recording import examine

    width = samples.shape[1]
    if described:
        channels = described.array.channels_in(width)
        faults, verified = examine(samples, rate, described.array)
    else:
        channels = list(range(width))
        faults, verified = check_channels(samples, channels), False
    _show_levels(console, samples, channels, faults)

    for fault in faults:
        console.print(fault.message, style="bold red")
    if not described:
        console.print("Give --array to check the geometry, and to open all of its channels.")
    elif not faults and verified:
        console.print("The delays between the microphones fit the geometry.")
    elif not faults:
        console.print(
            "The geometry was not checked: no sound came from one clear direction. "
            "Run this again, and keep speaking from about a metre away."
        )
    if not faults:
        console.print("No fault found.", style="bold green")
    if described and described.cautions:
        console.print(f"\nAbout this array: {printable(described.cautions)}")
    return not faults


def _show_levels(
    console: Console, samples: NDArray[np.float32], channels: list[int], faults: list[Fault]
) -> None:
    import numpy as np
    from rich.table import Column, Table

    numbers = Column("Channel", justify="right"), Column("dBFS", justify="right")
    table = Table(*numbers, "Level", "State", box=None)
    with np.errstate(divide="ignore"):
        levels = 20 * np.log10(np.nan_to_num(samples).std(axis=0, dtype=float))
    for channel, level in enumerate(levels):
        kinds = ", ".join(each.kind for each in faults if channel in each.channels)
        state = (kinds or "ok") if channel in channels else "not a microphone"
        bar = "#" * round((min(max(level, QUIETEST), 0) - QUIETEST) / 3)
        style = "red" if kinds else "" if channel in channels else "dim"
        table.add_row(str(channel), f"{level:.0f}", bar, state, style=style)
    console.print(table, "")
