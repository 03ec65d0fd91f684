"""A folder for output files."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from srpnmf_ros.errors import InputError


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
