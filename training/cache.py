"""Keeps each step's results on disk, until the code or the step before it changes."""

import ast
import hashlib
import pickle
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeVar

from rich.progress import track

from srpnmf_ros.evaluation.workers import in_parallel

ROOT = Path(__file__).parents[1]
Result = TypeVar("Result")


class Step:
    """A folder whose name sums up all that its results depend on. `code` has patterns of paths."""

    def __init__(self, cache: Path, name: str, code: Iterable[str], *inputs: object) -> None:
        files = sorted(file for pattern in code for file in ROOT.glob(pattern))
        digest = hashlib.sha256(repr([*map(_meaning, files), *inputs]).encode()).hexdigest()
        self.name, self.folder = name, cache / f"{name}-{digest[:10]}"
        self.folder.mkdir(parents=True, exist_ok=True)

    def __repr__(self) -> str:
        return self.folder.name

    def once(self, make: Callable[[], Result]) -> Result:
        file = self.folder / "result"
        if not file.exists():
            _store(file, make, ())
        return load(file)

    def each(
        self, make: Callable[..., object], tasks: list[tuple[Any, ...]], jobs: int
    ) -> list[Path]:
        """A file of `make(*task)` for each task. Those already there are not made again."""
        files = [self.folder / str(n) for n in range(len(tasks))]
        left = [
            (file, make, task) for file, task in zip(files, tasks, strict=True) if not file.exists()
        ]
        if left:
            with in_parallel(_store, left, jobs) as results:
                list(track(results, f"Making {self.name}", total=len(left)))
        return files


def load(file: Path) -> Any:
    return pickle.loads(file.read_bytes())


def _store(file: Path, make: Callable[..., object], task: tuple[Any, ...]) -> None:
    partial = file.with_suffix(".partial")  # so that an interrupted run leaves no half of a result
    partial.write_bytes(pickle.dumps(make(*task)))
    partial.rename(file)


def _meaning(file: Path) -> str:
    """A change of comments or layout costs no refit."""
    return ast.dump(ast.parse(file.read_text())) if file.suffix == ".py" else file.read_text()
