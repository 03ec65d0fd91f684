"""Write results so that nothing is overwritten unasked, and nothing is left half-written."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from srpnmf_ros.errors import InputError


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
    path = Path(path).expanduser()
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


def _is_bag(folder: Path) -> bool:
    others = [each.name for each in folder.iterdir() if each.suffix not in (".mcap", ".db3")]
    return others == ["metadata.yaml"]
