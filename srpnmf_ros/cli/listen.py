"""`srpnmf listen`: the talkers around an array, live."""

from __future__ import annotations

import math
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import click
from rich.console import Group
from rich.live import Live
from rich.text import Text

from srpnmf_ros.cli import options
from srpnmf_ros.cli.canvas import Canvas
from srpnmf_ros.cli.display import warn
from srpnmf_ros.config.node_parameters import DEVICE
from srpnmf_ros.config.parameters import read_parameters
from srpnmf_ros.config.settings import Settings
from srpnmf_ros.engine.estimate import Estimate
from srpnmf_ros.errors import printable
from srpnmf_ros.io.device.choice import DeviceError
from srpnmf_ros.io.device.microphone import Microphone, request_for
from srpnmf_ros.io.stream import Stamped, Stream
from srpnmf_ros.io.writers.records import json_line

RADIUS = 7  # rows; with five talkers, all fits a terminal of 24
COLOURS = ("cyan", "yellow", "green", "magenta", "blue", "red")


@click.command("listen")
@options.array_option
@options.device_options
@options.params_option
@options.set_option
@click.option(
    "--format",
    "form",
    type=click.Choice(["compass", "jsonl"], case_sensitive=False),
    help="Default: a compass in a terminal, JSON Lines into a pipe or a file.",
)
@options.seconds_option(math.inf, (0, math.inf), "Stop after this much audio. Default: at Ctrl-C.")
def command(
    array: str | None,
    params: Path | None,
    overrides: tuple[str, ...],
    form: str | None,
    seconds: float,
    **wanted: Any,
) -> None:
    """Show the talkers around a microphone array, live."""
    described = options.choose_array(array, params)
    settings = Settings(options.changed_settings(params, overrides))
    if params:
        wanted = _device_from(params) | {name: value for name, value in wanted.items() if value}
    request = request_for(described, **wanted, period=settings["period"])
    form = form or ("compass" if sys.stdout.isatty() else "jsonl")
    show = _show_compass if form == "compass" else _print_lines
    stream = Stream(described.array, settings, on_fault=lambda fault: warn(fault.message))
    with suppress(KeyboardInterrupt), Microphone(request) as microphone:
        microphone.wait()  # a device that is missing from the start is a mistake, not a fault
        show(_follow(microphone, stream, seconds))


def _device_from(params: Path) -> dict[str, Any]:
    """What the capture node would open."""
    given = read_parameters(params, "capture_node")
    return {each.name: each.parse(given.get(each.name, each.default)) for each in DEVICE}


def _follow(
    microphone: Microphone, stream: Stream, seconds: float
) -> Iterator[tuple[Stamped | None, str]]:
    """Each estimate, or None while there is no audio, with what is wrong at the time."""
    while True:
        try:
            block = microphone.read()
        except DeviceError as error:
            yield None, str(error)
            continue
        for estimate, stamp_ns in stream.push(block):
            yield (estimate, stamp_ns), " ".join(fault.message for fault in stream.faults)
            if estimate.time >= seconds - 1e-9:
                return


def _print_lines(events: Iterator[tuple[Stamped | None, str]]) -> None:
    told = ""
    for stamped, trouble in events:
        if stamped:
            click.echo(json_line(*stamped))
        elif trouble != told:  # each outage is told, also the second for the same cause
            click.echo(printable(trouble), err=True)
        told = "" if stamped else trouble


def _show_compass(events: Iterator[tuple[Stamped | None, str]]) -> None:
    with Live(auto_refresh=False, screen=sys.stdout.isatty()) as live:
        for stamped, trouble in events:
            live.update(_compass(stamped[0] if stamped else None, trouble), refresh=True)


def _compass(estimate: Estimate | None, trouble: str) -> Group:
    canvas = Canvas(RADIUS, ("front 0°", "left 90°", "180°", "-90° right"))
    for angle in map(math.radians, range(0, 360, 10)):
        canvas.put(math.cos(angle), math.sin(angle), ".", "dim")
    sounds = estimate.sounds if estimate else ()
    for sound in sounds:
        canvas.put(math.cos(sound.azimuth), math.sin(sound.azimuth), "~", "bold")
    lines = []
    for source in sorted(estimate.sources if estimate else (), key=lambda each: each.id):
        style = f"{'bold' if source.active else 'dim'} {COLOURS[source.id % len(COLOURS)]}"
        x, y = math.cos(source.azimuth), math.sin(source.azimuth)
        for step in range(1, RADIUS if source.active else 0):
            canvas.put(x * step / RADIUS, y * step / RADIUS, "*", style)
        canvas.put(x, y, f"({source.id})", style)
        up = "" if math.isnan(source.elevation) else f", {math.degrees(source.elevation):3.0f}° up"
        line = (
            f"({source.id}) {math.degrees(source.azimuth):4.0f}° "
            f"± {math.degrees(source.azimuth_stddev):2.0f}°{up}, {source.probability:4.0%}, "
            f"{'speaking' if source.active else 'pausing'}"
            f"{', or its mirror image' if source.ambiguous else ''}"
        )
        lines.append(Text(line, style))
    if sounds:
        azimuths = ", ".join(f"{math.degrees(sound.azimuth):.0f}°" for sound in sounds)
        lines.append(Text(f" ~  not speech: {azimuths}"))
    canvas.put(0, 0, "+")

    heading = "No audio."
    if estimate:
        belief = estimate.count_probabilities[estimate.count]
        heading = f"Talkers: {estimate.count} ({belief:.0%} sure) at {estimate.time:.1f} s."
    return Group(Text(f"{heading} Ctrl-C stops."), canvas, *lines, Text(printable(trouble), "red"))
