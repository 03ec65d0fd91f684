"""The topics and raw messages of a bag, whatever its storage and whatever state it is in."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, suppress
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import quote

from rosbags.rosbag1 import Reader as Ros1Reader
from rosbags.rosbag2.storage_mcap import McapReader
from rosbags.rosbag2.storage_sqlite3 import Sqlite3Reader

from srpnmf_ros.config.yamlfile import read_yaml
from srpnmf_ros.errors import InputError
from srpnmf_ros.io.bags.scan import Topic, has_log, scan_mcap, scan_ros1, scan_sqlite, zstd

_ZSTD = b"\x28\xb5\x2f\xfd"
_STORAGE_NAME = re.compile(r"(.*?)(?:_(\d+))?\.(?:(?:mcap|db3)(?:\.zstd)?|bag(?:\.active)?)", re.I)


class _Ros1Topics(Ros1Reader):
    """Lists a ROS 1 bag's topics without loading its index, which grows with every message."""

    def read_index_data(self, *_: Any) -> None:
        pass


# By a file's first bytes: the reader that uses its index, and the scan that does without.
_FORMATS: dict[bytes, tuple[Any, Any]] = {
    b"\x89MCAP0\r\n": (McapReader, scan_mcap),
    b"SQLite f": (lambda path: Sqlite3Reader(Path(quote(bytes(path)))), scan_sqlite),  # as a URI
    b"#ROSBAG ": (_Ros1Topics, scan_ros1),
}


class Storage:
    """A ROS 2 bag's folder, one of its storage files, or a ROS 1 bag.

    The files of a folder are read one by one, because rosbags finds no messages in some folders
    whose files it reads whole.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self._problems: dict[str, None] = {}  # in order, and each once
        paths, promised = self._list_folder(path) if path.is_dir() else ([path], 0)
        self._files = [_File(each, self._problems) for each in paths]
        if not any(file.is_bag for file in self._files):
            raise InputError(f"{path} is empty, or not a bag. Give a bag or an audio file.")
        self.is_ros1 = any(file.scan is scan_ros1 for file in self._files if file.is_bag)
        self.topics: dict[str, Topic] = {}
        self.counts: Counter[str] = Counter()
        for file in self._files:
            for topic, count in file.counts.items():
                self.counts[topic.name] += count
                if count:
                    self.topics.setdefault(topic.name, topic)
        if (found := self.counts.total()) < promised:
            self._problems[f"only {found} of its {promised} messages can be read"] = None

    @property
    def damage(self) -> str:
        """A sentence on what has been found wrong so far, after a space; or nothing."""
        problems = "; ".join(self._problems)
        return problems and f" {self.path} is incomplete: {problems}."

    def messages(self, name: str) -> Iterator[tuple[int, bytes]]:
        """The time in ns and the bytes of each message on a topic."""
        for file in self._files:
            for time_ns, data in file.messages(name):
                with suppress(zstd.ZstdError, TypeError):  # damaged, or NULL: counts as malformed
                    if not self.is_ros1 and data[:4] == _ZSTD:  # CDR starts with a zero
                        data = zstd.decompress(data)
                yield time_ns, data

    def _list_folder(self, folder: Path) -> tuple[list[Path], int]:
        """The storage files in order, and how many messages the metadata says they hold."""
        found = {}
        for path in sorted(folder.iterdir(), reverse=True):  # an unpacked file wins over its twin
            if match := _STORAGE_NAME.fullmatch(path.name):
                found[match[1], int(match[2] or -1)] = path
        try:
            metadata = read_yaml(folder / "metadata.yaml")["rosbag2_bagfile_information"]
            listed = [folder / Path(name).name for name in metadata["relative_file_paths"]]
            promised = int(metadata["message_count"])
        except (ValueError, LookupError, TypeError):
            listed, promised = [], 0

        if any(path.is_file() for path in listed):
            if missing := [path.name for path in listed if not path.is_file()]:
                self._problems[f"{', '.join(missing)} is missing"] = None
            return [path for path in listed if path.is_file()], promised
        if len({stem for stem, _ in found}) != 1:
            inner = sorted([*found.values(), *(p.parent for p in folder.glob("*/metadata.yaml"))])
            remedy = f"one bag in it, such as {inner[0]}" if inner else "a bag or an audio file"
            raise InputError(f"The folder {folder} is not a bag. Give {remedy}.")
        paths = [found[key] for key in sorted(found)]
        if not listed and paths[0].suffix != ".bag":
            self._problems["it has no usable metadata.yaml, so the recorder was cut off"] = None
        return paths, promised


class _File:
    """One storage file. Whatever rosbags raises on a damaged one, a scan takes over."""

    def __init__(self, path: Path, problems: dict[str, None]) -> None:
        self._problems, self._name = problems, path.name
        self._path = self._unpack(path) if _magic(path)[:4] == _ZSTD else path
        self.counts: Counter[Topic] = Counter()
        self.is_bag = _magic(self._path) in _FORMATS
        if not self.is_bag:
            self._report()
            return
        self._reader, self.scan = _FORMATS[_magic(self._path)]
        self._indexed = False
        with suppress(Exception), closing(self._open()) as reader:
            self.counts = _counts(reader)
            self._indexed = not has_log(self._path)
        if not self._indexed:
            self._report()
        if not self._indexed or not self.counts.total():
            self.counts = Counter(topic for topic, _, _ in self.scan(self._path))

    def messages(self, name: str) -> Iterator[tuple[int, bytes]]:
        expected = sum(count for topic, count in self.counts.items() if topic.name == name)
        read = 0
        if expected and self._indexed and self.scan is not scan_ros1:
            with suppress(Exception), closing(self._open()) as reader:
                wanted = [each for each in reader.connections if each.topic == name]
                for _, time_ns, data in reader.messages(wanted):
                    read += 1
                    yield time_ns, data
        if read < expected:
            scan = (message for topic, *message in self.scan(self._path) if topic.name == name)
            for time_ns, data in islice(scan, read, None):
                read += 1
                yield time_ns, data
        if read < expected:
            self._report()

    def _open(self) -> Any:
        reader = self._reader(self._path)
        reader.open()
        return reader

    def _unpack(self, path: Path) -> Path:
        self._folder = TemporaryDirectory(prefix="srpnmf-")  # removed with this object
        unpacked = Path(self._folder.name, "storage")
        with zstd.open(path) as source, unpacked.open("wb") as target:
            try:
                while data := source.read1():
                    target.write(data)
            except (EOFError, zstd.ZstdError):
                self._report()
        return unpacked

    def _report(self) -> None:
        self._problems[f"{self._name} is cut off or damaged"] = None


def _magic(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(8)


def _counts(reader: Any) -> Counter[Topic]:
    counts: Counter[Topic] = Counter()
    for each in reader.connections:
        chunks = getattr(reader, "chunk_infos", ())  # ROS 1 counts by chunk
        count = each.msgcount or sum(chunk.connection_counts.get(each.id, 0) for chunk in chunks)
        counts[Topic(each.topic, each.msgtype, each.msgdef.data)] += count
    return counts
