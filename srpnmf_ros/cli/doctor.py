"""`srpnmf doctor`: list the inputs, listen to an array, and name what is wrong."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from srpnmf_ros.cli.options import array_option, topic_option
from srpnmf_ros.cli.recording import device_options, seconds_option

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray
    from rich.console import Console

    from srpnmf_ros.checks.health import Finding
    from srpnmf_ros.config.arrays import ArrayFile

QUIETEST = -90  # dBFS, where a level's bar begins


@click.command("doctor")
@click.argument("recording", required=False, type=click.Path(path_type=Path))
@array_option
@device_options
@topic_option
@seconds_option(4.0, (0.5, 30), "How long to listen. Default: 4.")
def command(
    recording: Path | None, array: str | None, topic: str | None, seconds: float, **wanted: Any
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
        healthy = _examine(console, *read_audio(recording, topic, seconds=seconds), described)
        raise SystemExit(0 if healthy else 1)

    device = wanted.pop("device")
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
            table.add_row(device.name, str(channels), preset)
    console.print(table if table.row_count else "There is no input device.", "")
    return presets


def _examine(
    console: Console, samples: NDArray[np.float32], rate: int, described: ArrayFile | None
) -> bool:
    """Show the levels and the faults, and return whether all is well."""
    from srpnmf_ros.checks.delays import check_delays
    from srpnmf_ros.checks.health import check_channels

    width = samples.shape[1]
    channels = described.array.channels_in(width) if described else list(range(width))
    findings = check_channels(samples, channels)
    _show_levels(console, samples, channels, findings)

    useless = {channel for each in findings if each.kind != "clipping" for channel in each.channels}
    working = [mic for mic, channel in enumerate(channels) if channel not in useless]
    if not described:
        console.print("Give --array to check the geometry, and to open all of its channels.")
    elif len(working) < 2:
        console.print("The geometry was not checked: that needs two working microphones.")
    elif (delays := check_delays(samples, rate, described.array, working)) is None:
        console.print(
            "The geometry was not checked: no sound came from one clear direction. "
            "Run this again, and keep speaking from about a metre away."
        )
    elif delays:
        findings += delays
    else:
        console.print("The delays between the microphones fit the geometry.")

    for finding in findings:
        console.print(finding.message, style="bold red")
    if not findings:
        console.print("No fault found.", style="bold green")
    if described and described.cautions:
        console.print(f"\nAbout this array: {described.cautions}")
    return not findings


def _show_levels(
    console: Console, samples: NDArray[np.float32], channels: list[int], findings: list[Finding]
) -> None:
    from rich.table import Column, Table

    from srpnmf_ros.checks.health import levels

    numbers = Column("Channel", justify="right"), Column("dBFS", justify="right")
    table = Table(*numbers, "Level", "State", box=None)
    for channel, level in enumerate(levels(samples)):
        faults = ", ".join(each.kind for each in findings if channel in each.channels)
        state = (faults or "ok") if channel in channels else "not a microphone"
        bar = "#" * round((min(max(level, QUIETEST), 0) - QUIETEST) / 3)
        style = "red" if faults else "" if channel in channels else "dim"
        table.add_row(str(channel), f"{level:.0f}", bar, state, style=style)
    console.print(table, "")
