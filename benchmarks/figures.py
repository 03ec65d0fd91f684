"""What the benchmarks share: where the data is, some arrays, and how figures are printed."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from srpnmf_ros import MicArray
from srpnmf_ros.acoustics.geometry import unit_vectors

DATA = Path(__file__).resolve().parents[2] / "shared/data"
SPEECH = sorted((DATA / "speech").glob("*.flac"))


class Row(NamedTuple):
    what: str
    value: float
    unit: str = ""


def ring(microphones: int, radius: float) -> MicArray:
    return MicArray(radius * unit_vectors(np.arange(microphones) * 2 * np.pi / microphones))


def table(title: str, header: Sequence[object], rows: Iterable[Sequence[object]]) -> None:
    """Print Markdown, a row as soon as it is measured."""
    print(f"\n{title}\n\n|", " | ".join(map(str, header)), "|\n|" + " --- |" * len(header))
    for row in rows:
        print("|", " | ".join(map(str, row)), "|", flush=True)


def report(title: str, rows: Iterable[Row]) -> None:
    cells = ((row.what, f"{row.value:.3g} {row.unit}".strip()) for row in rows)
    table(title, ("What", "Measured"), cells)
