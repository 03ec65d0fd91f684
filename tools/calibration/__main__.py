"""Refit the shipped calibration: `python tools/calibration DATA_FOLDER`."""

import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # there is a process a core already

from pathlib import Path

import click
import fitting
import material

from srpnmf_ros.config.settings import Settings

SCENES = 8000


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(data: Path) -> None:
    """Fit to scenes made from DATA's `speech` folder and from its real sets' lone talkers."""
    fitting.fit(*material.draws(data), SCENES, Settings()).ship()


if __name__ == "__main__":
    main()
