"""Read a storage file front to back, with no use of its index.

The index is written last, so a recording that lost its power has none, and rosbags refuses it.
Each scan yields the whole messages that it finds, and ends quietly where the file does.
"""

from __future__ import annotations

import bz2
import shutil
import sqlite3
import struct
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from io import BytesIO
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO, NamedTuple

from lz4.frame import LZ4FrameDecompressor
from rosbags.typesys.msg import normalize_msgtype

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_DECOMPRESSORS: dict[bytes, Callable[[], Any]] = {
    b"zstd": zstd.ZstdDecompressor,
    b"lz4": LZ4FrameDecompressor,
    b"bz2": bz2.BZ2Decompressor,
}
_MCAP_SCHEMA, _MCAP_CHANNEL, _MCAP_MESSAGE, _MCAP_CHUNK = 3, 4, 5, 6
_ROS1_MESSAGE, _ROS1_CHUNK, _ROS1_CONNECTION = b"\2", b"\5", b"\7"


class Topic(NamedTuple):
    """A topic in a bag."""

    name: str
    type: str
    definition: str  # empty where the bag has none


Scan = Iterator[tuple[Topic, int, bytes]]  # with each message's time in ns, and its bytes


def scan_mcap(path: Path) -> Scan:
    """The messages of an MCAP file."""
    schemas: dict[bytes, tuple[str, str]] = {}
    topics: dict[bytes, Topic] = {}
    with path.open("rb") as file, suppress(struct.error, ValueError):
        file.seek(8)
        for kind, body in _mcap_records(file, path.stat().st_size):
            if kind == _MCAP_SCHEMA:
                name, _, definition = map(_text, islice(_strings(body[2:]), 3))
                schemas[body[:2]] = name, definition
            elif kind == _MCAP_CHANNEL:
                name = _text(next(_strings(body[4:]), b""))
                topics[body[:2]] = Topic(name, *schemas.get(body[2:4], ("", "")))
            elif kind == _MCAP_MESSAGE and body[:2] in topics:
                yield topics[body[:2]], struct.unpack_from("<Q", body, 6)[0], body[22:]


def scan_ros1(path: Path) -> Scan:
    """The messages of a ROS 1 bag."""
    topics: dict[bytes, Topic] = {}
    with path.open("rb") as file, suppress(struct.error, KeyError):
        file.seek(13)
        for header, body in _ros1_records(file, path.stat().st_size):
            if header[b"op"] == _ROS1_CONNECTION:
                fields = _ros1_fields(body)
                topics[header[b"conn"]] = Topic(
                    _text(header[b"topic"]),
                    normalize_msgtype(_text(fields[b"type"])),
                    _text(fields[b"message_definition"]),
                )
            elif header[b"op"] == _ROS1_MESSAGE and header[b"conn"] in topics:
                seconds, nanoseconds = struct.unpack("<II", header[b"time"])
                yield topics[header[b"conn"]], seconds * 10**9 + nanoseconds, body


def scan_sqlite(path: Path) -> Scan:
    """The messages of a sqlite3 file, with those still in its write-ahead log."""
    with TemporaryDirectory() as folder:
        uri = f"{path.resolve().as_uri()}?immutable=1"
        if has_log(path):  # reading the log changes both files, so work on copies
            shutil.copyfile(f"{path}-wal", Path(folder, "copy-wal"))
            uri = shutil.copyfile(path, Path(folder, "copy")).as_uri()
        with closing(sqlite3.connect(uri, uri=True)) as database, suppress(sqlite3.DatabaseError):
            database.execute("PRAGMA writable_schema = ON")  # accepts a file that is too short
            definitions = {}
            with suppress(sqlite3.OperationalError):  # the table came after Humble
                query = "SELECT topic_type, encoded_message_definition FROM message_definitions"
                definitions = dict(database.execute(query))
            topics = {
                key: Topic(name, kind, definitions.get(kind, ""))
                for key, name, kind in database.execute("SELECT id, name, type FROM topics")
            }
            query = "SELECT topic_id, timestamp, data FROM messages ORDER BY id"
            for key, time_ns, data in database.execute(query):
                if key in topics:
                    yield topics[key], time_ns, data


def has_log(path: Path) -> bool:
    """Whether sqlite3 was stopped before it had moved its latest messages into the file."""
    log = Path(f"{path}-wal")
    return log.is_file() and log.stat().st_size > 0


def _mcap_records(file: BinaryIO, end: int) -> Iterator[tuple[int, bytes]]:
    while end - file.tell() >= 9:
        kind, size = struct.unpack("<BQ", file.read(9))
        if not kind:  # zeros, where the disk had not been written yet
            return
        body = file.read(min(size, end - file.tell()))
        if kind == _MCAP_CHUNK:
            compression = next(_strings(body[28:64]), b"")
            records = _decompress(body[40 + len(compression) :], compression)
            yield from _mcap_records(BytesIO(records), len(records))
        elif len(body) == size:
            yield kind, body


def _ros1_records(file: BinaryIO, end: int) -> Iterator[tuple[dict[bytes, bytes], bytes]]:
    while end - file.tell() >= 8:
        (size,) = struct.unpack("<I", file.read(4))
        header = _ros1_fields(file.read(min(size, end - file.tell())))
        (size,) = struct.unpack("<I", file.read(4))
        if header[b"op"] == _ROS1_CHUNK and not size and header[b"compression"] != b"none":
            size = end  # a chunk's size is filled in when it is closed
        body = file.read(min(size, end - file.tell()))
        if header[b"op"] == _ROS1_CHUNK:
            records = _decompress(body, header[b"compression"])
            yield from _ros1_records(BytesIO(records), len(records))
        elif len(body) == size:
            yield header, body


def _ros1_fields(data: bytes) -> dict[bytes, bytes]:
    return dict(field.partition(b"=")[::2] for field in _strings(data))


def _strings(data: bytes) -> Iterator[bytes]:
    """The strings in `data`, each of which follows its 32-bit length."""
    start = 0
    while start + 4 <= len(data):
        end = start + 4 + int.from_bytes(data[start : start + 4], "little")
        yield data[start + 4 : end]
        start = end


def _text(data: bytes) -> str:
    return data.decode(errors="replace")


def _decompress(data: bytes, compression: bytes) -> bytes:
    """As much of a chunk as is there, or nothing if it is corrupt."""
    if compression not in _DECOMPRESSORS:
        return data
    try:
        return bytes(_DECOMPRESSORS[compression]().decompress(data))
    except (OSError, RuntimeError, zstd.ZstdError):
        return b""
