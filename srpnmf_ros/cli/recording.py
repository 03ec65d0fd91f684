"""What the subcommands that record from a device share."""

from __future__ import annotations

from collections.abc import Callable

import click

from srpnmf_ros.cli.options import FiniteRange, together
from srpnmf_ros.values import SAMPLE_RATES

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
