"""`srpnmf arrays`: list the presets, or draw one array."""

from __future__ import annotations

import click
import numpy as np
from rich.console import Console
from rich.table import Column, Table

from srpnmf_ros.acoustics.geometry import MicArray
from srpnmf_ros.cli.canvas import Canvas
from srpnmf_ros.config.arrays import PRESETS, load_array_file
from srpnmf_ros.errors import printable

RADIUS = 7  # rows
UNTRIED = (
    "The presets come from published files and are untried on hardware. "
    "Check yours with `srpnmf doctor` and `srpnmf calibrate`."
)


@click.command("arrays")
@click.argument("array", required=False)
def command(array: str | None) -> None:
    """List the array presets, or draw ARRAY: a preset's name or an array file."""
    console = Console(markup=False, emoji=False, highlight=False)
    if array is None:
        _list(console)
    else:
        _describe(console, array)


def _list(console: Console) -> None:
    headings = "Array", "Mics", "Shape", "kHz", "Playback"
    table = Table(Column("Preset", no_wrap=True), *headings, box=None)
    for name in PRESETS:
        preset = load_array_file(name)
        array, rate = preset.array, f"{(preset.sample_rate or 0) / 1000:g}"
        table.add_row(
            name, preset.name, str(len(array)), array.shape.name.lower(), rate, _playback(array)
        )
    console.print(table, f"\n{UNTRIED}\nTo draw one: srpnmf arrays PRESET")


def _describe(console: Console, name: str) -> None:
    described = load_array_file(name)
    array = described.array
    channels = array.channels or tuple(range(len(array)))
    console.print(
        f"{printable(described.name or name)}, from above (+z points at you), by channel\n"
    )
    console.print(_drawing(array, channels))

    headings = ("Channel", "x mm", "y mm", "z mm")
    table = Table(*(Column(heading, justify="right") for heading in headings), box=None)
    for channel, position in zip(channels, array.positions, strict=True):
        table.add_row(str(channel), *(f"{1000 * each + 0:.1f}" for each in position))
    console.print("", table, "")

    facts = {
        "Shape": f"{array.shape.name.lower()}, {1000 * array.aperture:.0f} mm across",
        "Facing": array.ambiguous
        and f"{(array.facing.round(2) + 0).tolist()}; a talker behind is mirrored to this side",
        "Body": array.body and f"a solid {array.body} about the origin",
        "Device": described.device,
        "Channels": array.stream_channels,
        "Playback": _playback(array) and f"channel(s) {_playback(array)}, what the robot plays",
        "Rate": described.sample_rate and f"{described.sample_rate} Hz",
        "Cautions": described.cautions,
        "Source": described.source and f"{described.source} Untried on hardware by this project.",
    }
    grid = Table.grid(padding=(0, 2))
    for heading, fact in facts.items():
        if fact:
            grid.add_row(heading, printable(" ".join(str(fact).split())))
    console.print(grid)


def _playback(array: MicArray) -> str:
    return ", ".join(map(str, array.playback_channels))


def _drawing(array: MicArray, channels: tuple[int, ...]) -> Canvas:
    canvas = Canvas(RADIUS, ("+x, front, 0°", "+y, 90°", "180°", "-90°"))
    for step in np.linspace(-1, 1, 4 * RADIUS + 1):
        canvas.put(step, 0, "|", "dim")
        canvas.put(0, step, "-", "dim")
    canvas.put(0, 0, "+", "dim")

    points = array.positions[:, :2] - array.positions[:, :2].mean(axis=0)
    points *= 0.85 / np.abs(points).max()
    shared: dict[tuple[int, int], list[str]] = {}  # microphones above one another
    for channel, (x, y) in zip(channels, points, strict=True):
        labels = shared.setdefault(canvas.cell(x, y), [])
        labels.append(str(channel))
        canvas.put(x, y, f"({','.join(labels)})", "bold cyan")
    return canvas
