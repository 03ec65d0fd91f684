"""Progress bars and figures."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from srpnmf_ros.errors import InputError

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FIGURE_SUFFIXES = (".png", ".svg", ".pdf", ".jpg")


@contextmanager
def progress(label: str, total: float, show: bool = True) -> Iterator[Callable[[float], None]]:
    """Yield a function to call with how much is done. The bar shows only on a terminal."""
    if not (show and sys.stderr.isatty()):
        yield lambda done: None
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(escape(label), total=total)
        yield lambda done: bar.update(task, completed=done)


def require_extra(module: str, extra: str) -> None:
    """Refuse now, rather than after the work, if an optional package is missing."""
    if find_spec(module) is None:
        raise InputError(f"This needs {module}: pip install {module} (the `{extra}` extra).")


def check_figure(path: Path) -> None:
    """Refuse a figure that can't be drawn, or saved under this name."""
    require_extra("matplotlib", "plot")
    if path.suffix.lower() not in FIGURE_SUFFIXES:
        raise InputError(f"Can't draw {path}. End its name in {', '.join(FIGURE_SUFFIXES)}.")


def save_figure(figure: Figure, path: Path) -> None:
    """Save in the format that the name's suffix says."""
    figure.savefig(path, dpi=110)
