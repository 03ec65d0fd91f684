"""Options that several subcommands share. Importing this is cheap, which keeps `--help` quick."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping
from functools import reduce
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from srpnmf_ros.config.settings import SETTINGS, Settings
from srpnmf_ros.errors import InputError
from srpnmf_ros.values import SAMPLE_RATES

if TYPE_CHECKING:
    from srpnmf_ros.config.arrays import ArrayFile


class FiniteRange(click.FloatRange):
    """click's own range lets NaN through."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if math.isnan(number := super().convert(value, param, ctx)):
            self.fail("nan is not a number.", param, ctx)
        return number


PATH = click.Path(path_type=Path)

array_option = click.option(
    "--array", metavar="ARRAY", help="A preset's name (see `srpnmf arrays`) or an array file."
)
params_option = click.option(
    "--params", type=PATH, metavar="FILE", help="A ROS parameter file, for its array and settings."
)
set_option = click.option(
    "--set",
    "overrides",
    multiple=True,
    metavar="NAME=VALUE",
    help="Change one setting, such as window=3. Repeatable.",
)
topic_option = click.option(
    "--topic", metavar="TOPIC", help="The audio topic of a bag with several."
)
raw_option = click.option(
    "--raw",
    metavar="FORMAT:RATE:CHANNELS",
    help="Read PCM that has no header, such as s16le:16000:6.",
)
# An audio file, a bag, or a mono file for each channel: what `open_audio` takes.
inputs_argument = click.argument("inputs", metavar="INPUT...", nargs=-1, required=True, type=PATH)
force_option = click.option("--force", is_flag=True, help="Replace output that exists already.")


def together(*options: Callable) -> Callable:
    """Several of click's decorators as one."""
    return lambda command: reduce(lambda inner, option: option(inner), reversed(options), command)


# What `inputs.InputOptions` takes.
input_options = together(
    inputs_argument,
    array_option,
    raw_option,
    topic_option,
    click.option(
        "--heading-topic",
        metavar="TOPIC",
        help="The bag's odometry or IMU topic, or `none`. Found by itself if left out.",
    ),
    click.option(
        "--fixed-frame",
        metavar="FRAME",
        help="Take the array's pose in this frame, such as odom, from the bag's TF.",
    ),
    params_option,
    set_option,
)
# Named as `request_for` takes them.
device_options = together(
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
        type=click.IntRange(0, SAMPLE_RATES[1]),
        default=0,
        metavar="HZ",
        help="The rate to record at. Default: found out.",
    ),
)


def seconds_option(default: float | None, limits: tuple[float, float], text: str) -> Callable:
    """Add --seconds."""
    return click.option(
        "--seconds", type=FiniteRange(*limits), default=default, metavar="SECONDS", help=text
    )


def split_override(override: str) -> tuple[str, str]:
    """The name and the value in one `--set`."""
    name, equals, value = override.partition("=")
    if not equals:
        raise InputError(f"--set takes NAME=VALUE, such as window=3; got {override!r}.")
    return name.strip(": ").lower(), value.strip()  # ROS users type NAME:=VALUE


def changed_settings(params: Path | None, overrides: Iterable[str] = ()) -> dict[str, Any]:
    """The settings that `--params` and `--set` change, checked, and no others.

    A default in the file is no change: a published method then keeps its paper's value.
    """
    from srpnmf_ros.config.parameters import read_parameters

    parameters = read_parameters(params) if params else {}
    changes = {
        name: value
        for name, value in parameters.items()
        if name in SETTINGS and value != SETTINGS[name].default
    }
    changes |= dict(map(split_override, overrides))
    settings = Settings(changes)
    return {name: settings[name] for name in changes}


def choose_array(array: str | None, params: Path | None = None) -> ArrayFile:
    """The array that `--array` names, or else the one in `--params`."""
    from srpnmf_ros.config.arrays import load_array_file
    from srpnmf_ros.config.node_parameters import array_from
    from srpnmf_ros.config.parameters import read_parameters

    if array:
        return load_array_file(array)
    if params and (found := array_from(read_parameters(params))):
        return found
    raise InputError(
        "Say which microphone array this is: give --array a preset's name (see `srpnmf arrays`) "
        "or an array file."
    )


def setup_files(
    described: ArrayFile | None, params: Path | None, settings: Mapping[str, Any]
) -> list[Path | str | None]:
    """The files that `--array`, `--params` and `--set` have us read, for `protect_inputs`."""
    return [described.path if described else None, params, settings.get("nmf.dictionary")]
