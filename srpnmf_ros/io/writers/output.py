"""Write results so that nothing is overwritten unasked, and nothing is left half-written."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from srpnmf_ros.errors import InputError
from srpnmf_ros.values import as_path

Paths = Iterable[str | Path | None]  # None and "" stand for an option that was not given


def protect_inputs(outputs: Paths, inputs: Paths) -> None:
    """Refuse, whatever `--force` says, outputs that would replace an input or each other.

    Files are known by their identity on disk, so no link or other spelling gets past. An input's
    folders are protected too, and so is all that lies in a bag.
    """
    needed: set[Path] = set()
    for path in map(as_path, filter(None, inputs)):
        path = path.parent if path.name == "metadata.yaml" else path
        needed |= {path, *path.glob("*"), *Path(os.path.realpath(path)).parents}
    identities = set(map(_identity, needed))
    written = set()
    for path in map(as_path, filter(None, outputs)):
        if (identity := _identity(path)) in identities:
            raise InputError(
                f"{path} is an input of this run, or holds one, and even --force doesn't replace "
                "it. Choose another name."
            )
        if identity in written:
            raise InputError(f"Two outputs would be written to {path}. Choose another name.")
        written.add(identity)


def check_new(path: Path, force: bool = False) -> None:
    """Refuse a path that is taken. Of folders, even `force` replaces only a bag."""
    if not path.parent.is_dir():
        raise InputError(f"Can't write {path}: there is no folder {path.parent}. Create it first.")
    if path.is_dir() and any(path.iterdir()) and not _is_bag(path):
        raise InputError(f"{path} is a folder that holds other files. Choose another name.")
    if not force and (path.is_file() or path.is_dir()):
        raise InputError(f"{path} exists already. Choose another name, or add --force.")


@contextmanager
def new_file(path: str | Path, force: bool = False) -> Iterator[Path]:
    """Yield a draft path of the same name. What is written there becomes `path` on success."""
    path = as_path(path)
    try:
        check_new(path, force)
        if path.is_char_device() or path.is_fifo():  # such as /dev/null
            yield path
            return
        target = path.resolve()
        with TemporaryDirectory(prefix=".srpnmf-", dir=target.parent) as folder:
            draft = Path(folder, path.name)
            yield draft
            check_new(path, force)  # it may have appeared meanwhile
            if target.exists() and (target.is_dir() or draft.is_dir()):
                target.rename(draft.with_name(f"{path.name}.old"))
            draft.replace(target)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"Can't write {path}: {error.strerror}.") from None


@contextmanager
def new_folder(folder: Path) -> Iterator[None]:
    """Make a folder if need be, and take it away again if nothing came to be in it."""
    try:
        is_new = not folder.is_dir()
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Can't make the folder {folder}: {error.strerror}.") from None
    try:
        yield
    finally:
        if is_new and not any(folder.iterdir()):
            folder.rmdir()


def _identity(path: Path) -> object:
    """What all the names of one file have in common, also before it exists."""
    real = Path(os.path.realpath(path))
    with suppress(OSError):
        return real.stat().st_dev, real.stat().st_ino
    return real


def _is_bag(folder: Path) -> bool:
    others = [each.name for each in folder.iterdir() if each.suffix not in (".mcap", ".db3")]
    return others == ["metadata.yaml"]
