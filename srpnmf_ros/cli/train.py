"""`srpnmf train`: a dictionary of speech atoms from audio files."""

from pathlib import Path

import click

from srpnmf_ros.cli.options import PATH, force_option, inputs_argument, raw_option, topic_option
from srpnmf_ros.config.settings import SETTINGS
from srpnmf_ros.engine.frontend.dictionary import MAX_ATOMS, Dictionary, speech_frames
from srpnmf_ros.errors import printable
from srpnmf_ros.io.audio import find_recordings, read_audio
from srpnmf_ros.io.writers.output import new_file, protect_inputs

SECONDS = 1200.0  # of audio in all; atoms stop changing well before this
MAX_FILES = 1200
PIECE = 60  # s whose spectra are in memory at once


@click.command()
@inputs_argument
@click.option("-o", "--output", required=True, type=PATH, metavar="FILE", help="A .npz file.")
@click.option(
    "--atoms", default=16, show_default=True, type=click.IntRange(1, MAX_ATOMS), help="How many."
)
@click.option(
    "--beta",
    default=SETTINGS["nmf.beta"].default,
    show_default=True,
    help=SETTINGS["nmf.beta"].description,
)
@topic_option
@raw_option
@force_option
def command(
    inputs: tuple[Path, ...],
    output: Path,
    atoms: int,
    beta: float,
    topic: str | None,
    raw: str | None,
    force: bool,
) -> None:
    """Learn a dictionary from speech: audio files, folders of them, or bags.

    Use the result with `--set nmf.dictionary=FILE`. Of more than 20 minutes of audio, each
    recording gives an equal share, from its start.
    """
    SETTINGS["nmf.beta"].parse(beta)
    files = find_recordings(inputs, raw)
    protect_inputs([output], files)
    files = files[:: 1 + (len(files) - 1) // MAX_FILES]
    with new_file(output, force) as draft, draft.open("wb") as file:
        sounds = (read_audio(each, topic, raw=raw, seconds=SECONDS / len(files)) for each in files)
        frames = [
            speech_frames(samples[start : start + PIECE * rate], rate)
            for samples, rate in sounds
            for start in range(0, len(samples), PIECE * rate)
        ]
        Dictionary.learn(frames, atoms=atoms, beta=beta).save(file)
    click.echo(f"Wrote {atoms} atoms from {len(files)} recording(s) to {printable(output)}.")
