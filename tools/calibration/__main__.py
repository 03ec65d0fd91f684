"""Refit the shipped calibration: `python tools/calibration SPEECH_FOLDER`."""

import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # there is a process a core already

from functools import partial
from pathlib import Path

import click
import fitting
import scenes

from srpnmf_ros.engine.settings import Settings

SCENES = 4600


@click.command()
@click.argument("speech", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(speech: Path) -> None:
    """Fit to scenes made from the FLAC files in SPEECH, each of one person talking."""
    files = sorted(speech.glob("*.flac"))
    draws = partial(scenes.draw, speech=files), partial(scenes.draw_ordinary, speech=files)
    fitting.fit(*draws, SCENES, Settings()).ship()


if __name__ == "__main__":
    main()
