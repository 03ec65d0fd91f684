"""Estimates as a ROS 2 bag of `doa` and `source_count`, as the localization node publishes them."""

from __future__ import annotations

import shutil
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Final

import numpy as np
from rosbags.rosbag2 import StoragePlugin, Writer

from srpnmf_ros.io.bags.types import our_types
from srpnmf_ros.io.stream import NS, Stamped

_TOPICS = {"/doa": "srpnmf_ros/msg/DoaArray", "/source_count": "srpnmf_ros/msg/SourceCount"}
_STORAGES = {".mcap": StoragePlugin.MCAP, ".db3": StoragePlugin.SQLITE3}
_METADATA_VERSION: Final = 8  # 9 writes QoS in a form that releases before Jazzy can't read


def write_bag(results: Iterable[Stamped], path: Path, frame_id: str) -> None:
    """Write a folder, or a lone storage file if `path` ends in .mcap or .db3.

    Estimates with no stamp get their `time`.
    """
    suffix = path.suffix.lower()
    if suffix not in _STORAGES:
        _write_folder(results, path, StoragePlugin.MCAP, frame_id)
        return
    # Not beside `path`: rosbags opens sqlite3 by URI, which a # or ? in a user's folder cuts short.
    with TemporaryDirectory() as scratch:
        _write_folder(results, Path(scratch, "bag"), _STORAGES[suffix], frame_id)
        shutil.move(next(Path(scratch).glob(f"bag/*{suffix}")), path)


def _write_folder(
    results: Iterable[Stamped], folder: Path, storage: StoragePlugin, frame_id: str
) -> None:
    types = our_types()

    def make(name: str, **fields: Any) -> Any:
        return types.types[name](**fields)

    with Writer(folder, version=_METADATA_VERSION, storage_plugin=storage) as writer:
        doa, count = (writer.add_connection(*each, typestore=types) for each in _TOPICS.items())
        for estimate, stamp_ns in results:
            stamp_ns = round(estimate.time * NS) if stamp_ns is None else max(stamp_ns, 0)
            stamp = make("builtin_interfaces/msg/Time", sec=stamp_ns // NS, nanosec=stamp_ns % NS)
            header = make("std_msgs/msg/Header", stamp=stamp, frame_id=frame_id)
            sources = []
            for source in estimate.sources:
                direction = types.types["geometry_msgs/msg/Vector3"](*source.direction)
                sources.append(
                    make("srpnmf_ros/msg/Doa", **vars(source) | {"direction": direction})
                )
            probabilities = np.array(estimate.count_probabilities, np.float32)
            for connection, fields in (
                (doa, {"sources": sources}),
                (count, {"count": estimate.count, "probabilities": probabilities}),
            ):
                message = make(connection.msgtype, header=header, **fields)
                writer.write(connection, stamp_ns, types.serialize_cdr(message, connection.msgtype))
