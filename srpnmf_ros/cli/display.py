"""Warnings, progress bars and figures."""

from __future__ import annotations

import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import click

from srpnmf_ros.errors import InputError, printable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FIGURE_SUFFIXES = (".png", ".svg", ".pdf", ".jpg")

_log = logging.getLogger("srpnmf_ros")


class _Warnings(logging.Handler):
    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self._shown: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if (message := record.getMessage()) not in self._shown:
            self._shown.add(message)
            click.echo(f"Warning: {printable(message)}", err=True)


@contextmanager
def showing_warnings() -> Iterator[None]:
    """Print the warnings that the package logs on standard error, each once."""
    handler = _Warnings()
    _log.addHandler(handler)
    try:
        yield
    finally:
        _log.removeHandler(handler)


def warn(message: str) -> None:
    """Tell the user of something that is amiss, unless it has been said already."""
    _log.warning(message)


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
        task = bar.add_task(escape(printable(label)), total=total)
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
