"""The audio in a bag and the array's poses, as the localization node would receive them."""

from __future__ import annotations

import heapq
import logging
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from srpnmf_ros.config.node_parameters import DEFAULT_FRAME
from srpnmf_ros.errors import InputError
from srpnmf_ros.io.bags.storage import Storage
from srpnmf_ros.io.bags.topics import LISTED, RECORD_INSTEAD, BagTopics
from srpnmf_ros.io.bags.types import ODOMETRY, types_of
from srpnmf_ros.io.messages import Decoder
from srpnmf_ros.io.poses import PoseHistory
from srpnmf_ros.io.stream import NS, Block, Continuity
from srpnmf_ros.io.transforms import TransformTree

OPENING = 50  # messages looked at, to learn what a topic holds
TF_OPENING = 1000  # the same where many publishers share one
POSE_LEAD = NS  # by which poses are read ahead of the audio, so that none need be extrapolated
MONO_SPEECH = 48_000  # bytes a second; less is no array's audio

_log = logging.getLogger(__name__)


class _Received(NamedTuple):
    time_ns: int
    topic: str
    message: Any  # None if it is corrupt


class AudioBag:
    """A bag's audio topic, with the format and the poses that go with it."""

    def __init__(
        self,
        path: Path,
        topic: str | None,
        heading_topic: str | None,
        fixed_frame: str,
        frame_id: str,
    ) -> None:
        self._storage = Storage(path)
        self._topics = topics = BagTopics(self._storage, topic, heading_topic)
        opening = self._opening(topics.audio)
        if not opening:
            raise InputError(
                f"No message on {topics.audio} in {path} can be read.{self._storage.damage}"
            )
        message = opening[0].message
        is_bare = not hasattr(message, "sample_rate") and not hasattr(message, "format")
        if is_bare and hasattr(getattr(message, "audio", message), "data") and not topics.info:
            raise InputError(
                f"{path} holds no usable audio: {topics.describe([topics.audio])} is "
                f"{_guess_content(opening)}. {RECORD_INSTEAD} With audio_capture, set "
                "format:=wave and record audio_info too."
            )
        self.count = self._storage.counts[topics.audio]
        self.frame_id = frame_id or (message.header.frame_id if hasattr(message, "header") else "")
        odometry_frame, self._tf_frame = self._odometry_frame(), fixed_frame.lstrip("/")
        if not (fixed_frame or heading_topic or odometry_frame):
            self._tf_frame = self._odom_in_tf()
        self.pose_source = f"TF, in {self._tf_frame}" if self._tf_frame else topics.heading or ""
        self.fixed_frame = self._tf_frame or odometry_frame
        self.first = next(self._decode([], None))

    def blocks(self) -> Iterator[Block]:
        """The audio from the start. Whatever is amiss is logged at the end."""
        continuity, topic = Continuity(), self._topics.audio
        poses = PoseHistory(self._tf_frame) if self.pose_source else None
        gaps: list[str] = []
        skipped: list[str] = []
        unposed, problem = 0.0, ""
        for block in self._decode(skipped, poses):
            start = continuity.elapsed
            if (lost := continuity.add(block)) and len(gaps) < LISTED:
                gaps.append(f"{lost / block.sample_rate:.3f} s at {start:.2f} s")
            if poses:
                pose = poses.at(block.end_stamp_ns or 0, self.frame_id or DEFAULT_FRAME)
                block, problem = replace(block, pose=pose), problem or poses.problem
                unposed += (pose is None) * len(block.samples) / block.sample_rate
            yield block

        if damage := self._storage.damage.strip():
            _log.warning("%s Read the %.2f s that remain.", damage, continuity.elapsed)
        if skipped:
            _log.warning("Skipped %d message(s) on %s. %s", len(skipped), topic, skipped[0])
        if gaps:
            _log.warning(
                "%s lost %d samples in %d gap(s), which keep their place in time: %s.",
                topic,
                continuity.lost_samples,
                continuity.gaps,
                ", ".join(gaps + ["…"] * (continuity.gaps > LISTED)),
            )
        if continuity.restarts:
            _log.warning("The stream on %s restarts %d time(s).", topic, continuity.restarts)
        if problem:
            lack = f"For {unposed:.1f} s there is no pose from {self.pose_source}. "
            _log.warning("%s%s", lack if unposed else "", problem)

    def _decode(self, skipped: list[str], poses: PoseHistory | None) -> Iterator[Block]:
        """The blocks. `poses` is kept fed for each, and `skipped` gets what can't be decoded."""
        topics, decoder, empty = self._topics, Decoder(), True
        # What is latched may have been recorded after the first audio.
        decoder.info = next((each.message for each in self._opening(topics.info)), None)
        streams = [self._read(topics.info), self._read(topics.audio)]
        if poses:
            for each in reversed(self._opening(topics.tf_static, TF_OPENING)):
                poses.transforms.add(each.message, static=True)
            streams += map(self._read, (topics.heading, topics.tf, topics.tf_static))

        def due(received: _Received) -> int:
            return received.time_ns - POSE_LEAD * (received.topic in (topics.heading, topics.tf))

        for time_ns, topic, message in heapq.merge(*streams, key=due):
            if topic == topics.audio:
                try:
                    if message is None:
                        raise InputError("The message does not fit its type.")
                    blocks = decoder.decode(message, time_ns)
                except InputError as error:
                    skipped.append(skipped[0] if skipped else str(error))
                    continue
                empty &= not blocks
                yield from blocks
            elif message is None:
                continue
            elif topic == topics.info:
                decoder.info = message
            elif poses and topic == topics.heading:
                poses.add(message, time_ns)
            elif poses:
                poses.transforms.add(message, time_ns, static=topic == topics.tf_static)
        if empty:
            cause = skipped[0] if skipped else "Its messages hold no samples."
            raise InputError(f"Can't use {topics.audio} in {self._storage.path}. {cause}")
        yield from decoder.flush()

    def _odometry_frame(self) -> str:
        for _, topic, message in self._opening(self._topics.heading):
            if self._storage.topics[topic].type == ODOMETRY:
                return str(message.header.frame_id).lstrip("/")
        return ""

    def _odom_in_tf(self) -> str:
        """The frame that REP-105 calls odom, if TF leads from it to the array."""
        tree = TransformTree()
        for name in (self._topics.tf_static, self._topics.tf):
            for each in self._opening(name, TF_OPENING):
                tree.add(each.message)
        with suppress(InputError):  # a loop
            for frame in tree.ancestry(self.frame_id or DEFAULT_FRAME)[1:]:
                if frame.rpartition("/")[2] == "odom":
                    return frame
        return ""

    def _opening(self, name: str | None, count: int = OPENING) -> list[_Received]:
        return [each for each in islice(self._read(name), count) if each.message is not None]

    def _read(self, name: str | None) -> Iterator[_Received]:
        if name is None:
            return
        topic, is_ros1 = self._storage.topics[name], self._storage.is_ros1
        as_bytes = name == self._topics.tf and not is_ros1  # the TF tree reads those much faster
        for time_ns, data in self._storage.messages(name):
            try:
                types = types_of(topic)
                read = types.deserialize_ros1 if is_ros1 else types.deserialize_cdr
                message = bytes(memoryview(data)) if as_bytes else read(data, topic.type)
            except Exception:  # rosbags' generated code raises whatever the bytes lead it to
                message = None
            yield _Received(time_ns, name, message)


def _guess_content(opening: list[_Received]) -> str:
    """What a topic of bare bytes seems to hold."""
    chunks = [bytes(getattr(each.message, "audio", each.message).data) for each in opening]
    mp3_frames = sum(chunk[:1] == b"\xff" and chunk[1:2] >= b"\xe2" for chunk in chunks)
    if mp3_frames > len(chunks) / 2:
        return "MP3, which does not keep the delays between microphones"
    content = "what looks like raw PCM, with no AudioInfo to give its rate and channels"
    seconds = (opening[-1].time_ns - opening[0].time_ns) / NS
    if seconds > 0 and (flow := sum(map(len, chunks[1:])) / seconds) < MONO_SPEECH:
        content += f"; at {flow / 1000:.0f} kB/s it is no more than mono 16-bit speech"
    return content
