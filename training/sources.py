"""Fetches the files that sources.yaml lists."""

import gzip
import struct
import subprocess
import tarfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from io import BytesIO
from pathlib import Path

import yaml

# The layout of an OpenClonk group file: a header, a table of entries, and their contents.
GROUP_HEADER, GROUP_ENTRY, GROUP_NAME = 204, 316, 260  # bytes
GROUP_MAGIC, GZIP_MAGIC = b"\x1e\x8c", b"\x1f\x8b"


@dataclass(frozen=True)
class Corpus:
    name: str
    credit: str
    licence: str
    pin: str
    files: dict[str, list[str]]
    git: str = ""
    debian: str = ""
    without: list[str] = field(default_factory=list)
    apart: str = ".*"

    def kind_of(self, path: str) -> str | None:
        def matches(patterns: list[str]) -> bool:
            return any(fnmatchcase(path, pattern) for pattern in patterns)

        kinds = (kind for kind, patterns in self.files.items() if matches(patterns))
        return None if matches(self.without) else next(kinds, None)

    def read(self, downloads: Path) -> Iterator[tuple[str, bytes]]:
        """Each listed file's path and content. What `downloads` holds is not fetched again."""
        downloads.mkdir(parents=True, exist_ok=True)
        return self._from_git(downloads) if self.git else self._from_debian(downloads)

    def _from_git(self, downloads: Path) -> Iterator[tuple[str, bytes]]:
        clone = downloads / Path(self.git).name
        if not clone.exists():
            _run(downloads, "git", "clone", "--bare", self.git, clone.name)
        for path in _run(clone, "git", "ls-tree", "-rz", "--name-only", self.pin).split(b"\0"):
            if self.kind_of(name := path.decode()):
                yield name, _run(clone, "git", "cat-file", "blob", f"{self.pin}:{name}")

    def _from_debian(self, downloads: Path) -> Iterator[tuple[str, bytes]]:
        package = f"{self.debian}_{self.pin}_all.deb"
        if not (downloads / package).exists():
            _run(downloads, "apt-get", "download", f"{self.debian}={self.pin}")
        archive = BytesIO(_run(downloads, "dpkg-deb", "--fsys-tarfile", package))
        with tarfile.open(fileobj=archive) as members:
            for member in members:
                if member.isfile() and (file := members.extractfile(member)):
                    files = _unpacked(member.name, file.read())
                    yield from ((path, content) for path, content in files if self.kind_of(path))


def corpora() -> list[Corpus]:
    listed = yaml.safe_load(Path(__file__).with_name("sources.yaml").read_text())
    return [Corpus(name, **entry) for name, entry in listed.items()]


def _run(folder: Path, *command: str) -> bytes:
    return subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE).stdout


def _unpacked(path: str, content: bytes) -> Iterator[tuple[str, bytes]]:
    """The file itself or, for OpenClonk's sounds, the files packed in it."""
    if path.endswith("/Sound.ocg"):
        return _group_files(path, gzip.decompress(content.replace(GROUP_MAGIC, GZIP_MAGIC, 1)))
    return iter([(path, content)])


def _group_files(folder: str, group: bytes) -> Iterator[tuple[str, bytes]]:
    table_end, packed, entries = GROUP_HEADER, 0, []
    while table_end + packed < len(group):  # the header's own count is scrambled
        name, is_group, size, offset = struct.unpack_from(
            f"<{GROUP_NAME}s4xii4xi", group, table_end
        )
        entries.append((name.partition(b"\0")[0].decode(), is_group, size, offset))
        table_end, packed = table_end + GROUP_ENTRY, packed + size
    for name, is_group, size, offset in entries:
        path, content = f"{folder}/{name}", group[table_end + offset : table_end + offset + size]
        yield from _group_files(path, content) if is_group else [(path, content)]
