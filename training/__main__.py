"""Fit the model that the engine ships with."""

import os
import time
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # there is a process a core already

import click

from srpnmf_ros.engine.model import SHIPPED
from training.recipe import Recipe, Sizes
from training.validation import report

FOLDER = click.Path(file_okay=False, path_type=Path)


@click.command(help=__doc__)
@click.option("--cache", type=FOLDER, default=".model_cache", help="Keeps each step's results.")
@click.option("--downloads", type=FOLDER, help="Has or gets the sources' clones and packages.")
def main(cache: Path, downloads: Path | None) -> None:
    start, recipe = time.monotonic(), Recipe(cache, Sizes(), jobs=os.cpu_count() or 1)
    model, held_out = recipe.model(recipe.clips(downloads or cache / "downloads"))
    model.save(SHIPPED)
    click.echo(report(model, held_out, recipe.jobs))
    click.echo(f"Wrote {SHIPPED} after {(time.monotonic() - start) / 60:.0f} minutes.")


if __name__ == "__main__":
    main()
