"""`srpnmf separate`: each talker's voice in a file of its own."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from srpnmf_ros.cli import options


@click.command("separate")
@options.input_options
@click.option(
    "-o", "--output", type=options.PATH, required=True, metavar="FOLDER", help="Where to write."
)
@options.force_option
def command(output: Path, force: bool, **given: Any) -> None:
    """Write each talker's voice in INPUT to FOLDER/ID.wav, under the id that `locate` gives.

    The files are mono, at 16 kHz. Each starts with the input and is as long, and is silent while
    its talker is absent. --force replaces all the voices that FOLDER holds.

    \b
    srpnmf separate meeting.wav --array respeaker_usb_v2 -o voices
    """
    # Here, so that --help does without numpy and the engine.
    from srpnmf_ros.cli.display import progress
    from srpnmf_ros.cli.inputs import InputOptions
    from srpnmf_ros.errors import printable
    from srpnmf_ros.separation.files import check_length, voice_folder
    from srpnmf_ros.separation.frames import RATE
    from srpnmf_ros.separation.recording import VoiceStream

    job = InputOptions(**given)
    audio, engine = job.open(), job.stream()
    stream = VoiceStream(job.microphones, job.changes)
    check_length(round(audio.duration * RATE))
    with (
        voice_folder(output, job.files, force) as files,
        progress(job.title, audio.duration) as advance,
    ):
        for block in audio.blocks():
            files.write(stream.push(block, [estimate for estimate, _ in engine.push(block)]))
            advance(stream.length / RATE)
        files.write(stream.finish())
        files.close(stream.length)
    for name, spoken in files.spoken().items():
        click.echo(f"Wrote {printable(str(output / name))}: {spoken:.1f} s of speech")
    if not files.spoken():
        click.echo("Nobody spoke, so nothing was written.")
