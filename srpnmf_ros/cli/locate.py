"""`srpnmf locate`: the talkers in an audio file or a bag."""

from __future__ import annotations

from typing import Any

import click

from srpnmf_ros.cli import options


@click.command("locate")
@options.input_options
@click.option(
    "--format",
    "form",
    type=click.Choice(["table", "jsonl", "csv", "bag"], case_sensitive=False),
    help="A table, unless the name of the output says otherwise.",
)
@click.option(
    "-o", "--output", type=options.PATH, help="Write to this file or bag instead of printing."
)
@click.option("--summary", is_flag=True, help="Give one result for the whole input.")
@click.option(
    "--plot", type=options.PATH, metavar="IMAGE", help="Draw the result in this image file."
)
@options.force_option
@click.option("--method", metavar="NAME", help="Use a published batch method, such as srp-nmf.")
@click.option("--sources", type=int, metavar="N", help="Tell the method how many people talk.")
@click.option(
    "--clean",
    type=options.PATH,
    multiple=True,
    metavar="FILE",
    help="One talker's own audio, for snmf-srp. Repeat it for each talker.",
)
@click.option("--subsample", is_flag=True, help="Subsample the method's histogram of votes.")
def command(**given: Any) -> None:
    """Find the talkers in INPUT: an audio file, a bag, or a mono file for each channel.

    Azimuth is in degrees, counter-clockwise from the array's +x: 0 is ahead and 90 is to the left.

    \b
    srpnmf locate meeting.wav --array respeaker_usb_v2
    srpnmf locate my_bag --params robot.yaml -o talkers.csv --plot talkers.png
    """
    from srpnmf_ros.cli.locate_job import LocateJob  # --help does without numpy and the engine

    LocateJob(**given).run()
