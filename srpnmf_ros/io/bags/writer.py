"""Write a ROS 2 bag: results as the localization node publishes them, or audio and poses."""

from __future__ import annotations

import shutil
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Final

import numpy as np
from rosbags.interfaces import (
    Connection,
    Qos,
    QosDurability,
    QosHistory,
    QosLiveliness,
    QosReliability,
    QosTime,
)
from rosbags.rosbag2 import StoragePlugin, Writer

from srpnmf_ros.acoustics.pose import ORIGIN, Pose
from srpnmf_ros.config.node_parameters import DEFAULT_FRAME
from srpnmf_ros.engine.estimate import Estimate
from srpnmf_ros.io.bags.types import our_types
from srpnmf_ros.io.result_messages import ResultMessages
from srpnmf_ros.io.stream import NS, Block

_STORAGES = {".mcap": StoragePlugin.MCAP, ".db3": StoragePlugin.SQLITE3}
_METADATA_VERSION: Final = 8  # 9 writes QoS in a form that releases before Jazzy can't read
_UNSET = QosTime(0, 0)
# Without this, `ros2 bag play` would offer /tf_static in a way that tf2 does not subscribe to.
_LATCHED = Qos(
    history=QosHistory.KEEP_LAST,
    depth=100,
    reliability=QosReliability.RELIABLE,
    durability=QosDurability.TRANSIENT_LOCAL,
    deadline=_UNSET,
    lifespan=_UNSET,
    liveliness=QosLiveliness.AUTOMATIC,
    liveliness_lease_duration=_UNSET,
    avoid_ros_namespace_conventions=False,
)


class BagWriter(ExitStack):
    """Use it in `with`. It writes an MCAP folder, or a lone file that ends in .mcap or .db3."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self._path, self._types = path, our_types()
        self._classes = {name.rpartition("/")[2]: each for name, each in self._types.types.items()}
        self._messages = ResultMessages(self._classes, np.array)
        self._connections: dict[str, Connection] = {}

    def __enter__(self) -> BagWriter:
        folder, suffix = self._path, self._path.suffix.lower()
        if suffix in _STORAGES:
            # Not beside the file: rosbags opens sqlite3 by URI, which a user's # or ? cuts short.
            folder = Path(self.enter_context(TemporaryDirectory()), "bag")
            self.callback(lambda: [shutil.move(f, self._path) for f in folder.glob(f"*{suffix}")])
        storage = _STORAGES.get(suffix, StoragePlugin.MCAP)
        writer = Writer(folder, version=_METADATA_VERSION, storage_plugin=storage)
        self._writer = self.enter_context(writer)
        return self

    def results(
        self, estimate: Estimate, stamp_ns: int | None, frame_id: str, fixed_frame: str = ""
    ) -> None:
        """An estimate with no stamp gets its `time`. Talkers need a pose in a `fixed_frame`."""
        stamp_ns = round(estimate.time * NS) if stamp_ns is None else max(stamp_ns, 0)
        messages = self._messages
        header = messages.header(stamp_ns, frame_id)
        self._write("/doa", stamp_ns, messages.directions(estimate.sources, header))
        self._write("/source_count", stamp_ns, messages.count(estimate, header))
        self._write("/other_sounds", stamp_ns, messages.directions(estimate.sounds, header))
        if estimate.pose and fixed_frame:
            header = messages.header(stamp_ns, fixed_frame)
            self._write("/talkers", stamp_ns, messages.talkers(estimate, header))

    def audio(self, block: Block, frame_id: str = DEFAULT_FRAME) -> None:
        """A stamped block on /audio, which arrives when its last sample has been captured."""
        header = self._messages.header(block.stamp_ns or 0, frame_id)
        channels, data = block.samples.shape[1], np.asarray(block.samples, np.float32).ravel()
        frame = self._make(
            "AudioFrame", header, block.first_sample, block.sample_rate, channels, data
        )
        self._write("/audio", block.end_stamp_ns or 0, frame)

    def transform(
        self, stamp_ns: int, parent: str, child: str, pose: Pose, *, static: bool = False
    ) -> None:
        """The pose of `child` in `parent`, on /tf or /tf_static."""
        transform = self._make("Transform", *self._place("Vector3", pose))
        header = self._messages.header(stamp_ns, parent)
        message = self._make(
            "TFMessage", [self._make("TransformStamped", header, child, transform)]
        )
        self._write("/tf_static" if static else "/tf", stamp_ns, message, latched=static)

    def odometry(self, stamp_ns: int, parent: str, child: str, pose: Pose) -> None:
        """The same on /odom, with no speeds or covariances."""
        make, still, covariance = self._make, self._make("Vector3", *ORIGIN), np.zeros(36)
        place = make("PoseWithCovariance", make("Pose", *self._place("Point", pose)), covariance)
        twist = make("TwistWithCovariance", make("Twist", still, still), covariance)
        header = self._messages.header(stamp_ns, parent)
        self._write("/odom", stamp_ns, make("Odometry", header, child, place, twist))

    def _place(self, name: str, pose: Pose) -> tuple[Any, Any]:
        position = pose.position or ORIGIN
        return self._make(name, *position), self._make("Quaternion", *pose.orientation)

    def _make(self, name: str, *fields: Any) -> Any:
        return self._classes[name](*fields)

    def _write(self, topic: str, time_ns: int, message: Any, latched: bool = False) -> None:
        name = message.__msgtype__
        if topic not in self._connections:
            self._connections[topic] = self._writer.add_connection(
                topic, name, typestore=self._types, offered_qos_profiles=[_LATCHED] * latched
            )
        data = self._types.serialize_cdr(message, name)
        self._writer.write(self._connections[topic], time_ns, data)
