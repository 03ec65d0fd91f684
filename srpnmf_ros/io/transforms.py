"""A TF tree with a short memory, fed by messages from rclpy or from a bag."""

from __future__ import annotations

import struct
from bisect import bisect_left
from collections.abc import Iterator
from typing import Any

from srpnmf_ros.acoustics.pose import ORIGIN, Pose
from srpnmf_ros.errors import InputError
from srpnmf_ros.io.stream import NS

STALE = 0.5  # s without a reading, after which a pose is unknown
SLOWEST = 2.0  # s between the readings of a slow publisher, who is given that much longer
MEMORY = 15.0  # s; longer than audio is ever held back
LISTED = 8  # frames named in one message

Reading = tuple[float, ...]  # x, y and z of a translation, and x, y, z and w of a rotation


class NoPoseError(InputError):
    """Why a pose is unknown."""


class UnconnectedError(NoPoseError):
    """No chain of transforms joins two frames."""


def stamp_of(message: Any, received_ns: int) -> int:
    """A message's stamp in ns, or the time of its arrival if it has none or leaves it at zero."""
    if not hasattr(message, "header"):
        return received_ns
    return int(message.header.stamp.sec * NS + message.header.stamp.nanosec) or received_ns


def reading_of(translation: Any, rotation: Any) -> Reading:
    t, q = translation, rotation
    return t.x, t.y, t.z, q.x, q.y, q.z, q.w


def pose_of(reading: Reading) -> Pose | None:
    x, y, z, qx, qy, qz, qw = reading
    return Pose((qx, qy, qz, qw), (x, y, z)).normalized()


class Link:
    """One frame's recent poses in its parent. Readings are checked only when they are used."""

    def __init__(self, name: str, parent: str = "", static: bool = False) -> None:
        self.name, self.parent, self.static = name, parent, static
        self._stamps: list[int] = []
        self._readings: list[Reading] = []

    def add(self, stamp_ns: int, reading: Reading, remember: bool = True) -> None:
        """Without `remember`, the reading replaces all the others."""
        stamps, readings = self._stamps, self._readings
        clock_set_back = stamps and stamp_ns < stamps[-1] - SLOWEST * NS
        if self.static or clock_set_back or not remember:
            self._stamps, self._readings = [stamp_ns], [reading]
            return
        index = bisect_left(stamps, stamp_ns)
        if index == len(stamps) or stamps[index] != stamp_ns:
            stamps.insert(index, stamp_ns)
            readings.insert(index, reading)
        if stamp_ns - stamps[0] > 2 * MEMORY * NS:
            old = bisect_left(stamps, stamp_ns - MEMORY * NS)
            del stamps[:old], readings[:old]

    def at(self, stamp_ns: int) -> Pose:
        """Raises NoPoseError."""
        stamps = self._stamps
        if not stamps:
            raise NoPoseError(f"{self.name} has not been received.")
        if self.static:
            return self._pose(0)
        after = bisect_left(stamps, stamp_ns)
        lag = min((stamp_ns - each for each in stamps[max(after - 1, 0) : after + 1]), key=abs) / NS
        interval = (stamps[-1] - stamps[0]) / NS / len(stamps)
        if abs(lag) > max(STALE, 2 * min(interval, SLOWEST)):
            raise NoPoseError(
                f"{self.name} is stale: the nearest is {abs(lag):.1f} s "
                f"{'older' if lag > 0 else 'newer'} than the audio. Check that its publisher "
                "runs, and that both use one clock (use_sim_time)."
            )
        if after < len(stamps):
            return self._between(stamp_ns)
        # Ahead of the readings, the motion goes on as it went.
        return self._between(2 * stamps[-1] - stamp_ns).toward(self._pose(-1), 2)

    def _between(self, stamp_ns: int) -> Pose:
        after = bisect_left(self._stamps, stamp_ns)
        if after == 0 or self._stamps[after] == stamp_ns:
            return self._pose(after)
        start, end = self._stamps[after - 1 : after + 1]
        return self._pose(after - 1).toward(self._pose(after), (stamp_ns - start) / (end - start))

    def _pose(self, index: int) -> Pose:
        if pose := pose_of(self._readings[index]):
            return pose
        raise NoPoseError(f"{self.name} holds NaN or a quaternion of zeros. Check its publisher.")


class TransformTree:
    """Takes `tf2_msgs/TFMessage`, and says where one frame is in another."""

    def __init__(self) -> None:
        self._links: dict[str, Link] = {}  # by child frame
        self._asked: set[str] = set()  # once there are any, only these frames keep a history

    def add(self, message: Any, received_ns: int = 0, *, static: bool = False) -> None:
        """Take a message of /tf, or with `static` of /tf_static, or its bytes as ROS 2 sends them.

        Bytes are many times cheaper, since no message has to be built of them.
        """
        transforms = _unpacked(message) if isinstance(message, bytes) else _listed(message)
        for stamp_ns, parent, child, reading in transforms:
            parent, child = parent.lstrip("/"), child.lstrip("/")
            link = self._links.get(child)
            if link is None or link.parent != parent or link.static != static:
                name = f"The transform from {parent} to {child}"
                link = self._links[child] = Link(name, parent, static)
            link.add(stamp_ns or received_ns, reading, child in self._asked or not self._asked)

    def lookup(self, outer: str, inner: str, stamp_ns: int) -> Pose:
        """The pose of the frame `inner` in the frame `outer`. Raises NoPoseError."""
        outward, inward = self.ancestry(outer), self.ancestry(inner)
        self._asked.update(outward, inward)
        if outward[-1] != inward[-1]:
            raise UnconnectedError(self._why_apart(outward, inward))
        pose = self._chained([each for each in inward if each not in outward], stamp_ns)
        if branch := [each for each in outward if each not in inward]:
            return self._chained(branch, stamp_ns).inverse() @ pose
        return pose

    def ancestry(self, frame: str) -> list[str]:
        """The frame, its parent, and so on to the root."""
        frames = [frame.lstrip("/")]
        while link := self._links.get(frames[-1]):
            if link.parent in frames:
                raise NoPoseError(
                    f"TF has a loop through {link.parent}. Give each frame one parent."
                )
            frames.append(link.parent)
        return frames

    def _chained(self, frames: list[str], stamp_ns: int) -> Pose:
        poses = (self._links[frame].at(stamp_ns) for frame in frames)
        pose = next(poses, Pose(position=ORIGIN))
        for parent in poses:
            pose = parent @ pose
        return pose

    def _why_apart(self, outward: list[str], inward: list[str]) -> str:
        known = sorted({*self._links, *(link.parent for link in self._links.values())})
        if not known:
            return "No transform has come on /tf or /tf_static."
        for frame in (inward[0], outward[0]):
            if frame not in known:
                names = ", ".join(known[:LISTED] + ["…"] * (len(known) > LISTED))
                return (
                    f"TF has no frame '{frame}', only {names}. Publish a transform to it, or "
                    "correct frame_id or fixed_frame."
                )
        return (
            f"TF does not join {inward[0]} to {outward[0]}: their trees end at {inward[-1]} and "
            f"{outward[-1]}. Publish the transform that is missing."
        )


def _listed(message: Any) -> Iterator[tuple[int, str, str, Reading]]:
    for each in message.transforms:
        reading = reading_of(each.transform.translation, each.transform.rotation)
        yield stamp_of(each, 0), each.header.frame_id, each.child_frame_id, reading


def _unpacked(data: bytes) -> Iterator[tuple[int, str, str, Reading]]:
    """The same from CDR, in which each number is aligned to its size. It ends at any damage."""
    count, head, length, numbers = _CDR_FIELDS[data[1:2] == b"\x01"]
    body, at = data[4:], count.size
    try:
        for _ in range(count.unpack_from(body)[0]):
            seconds, nanoseconds, size = head.unpack_from(body, at)
            at += head.size + size
            parent = body[at - size : at - 1].decode()
            at += -at % length.size
            (size,) = length.unpack_from(body, at)
            at += length.size + size
            child = body[at - size : at - 1].decode()
            at += -at % 8
            yield seconds * NS + nanoseconds, parent, child, numbers.unpack_from(body, at)
            at += numbers.size
    except (struct.error, UnicodeDecodeError):
        return


# Big-endian, then little-endian.
_CDR_FIELDS = [[struct.Struct(order + each) for each in ("I", "iII", "I", "7d")] for order in "><"]
