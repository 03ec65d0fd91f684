"""The audio in a bag: find its topic, and read it as the localization node would hear it."""

from __future__ import annotations

import heapq
import logging
from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher
from itertools import islice
from pathlib import Path
from typing import Any

from srpnmf_ros.errors import InputError
from srpnmf_ros.io.bags.storage import Storage
from srpnmf_ros.io.bags.types import ODOMETRY, role_of, types_of
from srpnmf_ros.io.messages import Decoder
from srpnmf_ros.io.stream import NS, Block, Continuity

RECORD_INSTEAD = (
    "Record the raw channels of all the array's microphones instead: "
    "`ros2 launch srpnmf_ros localization.launch.py array:=ARRAY record:=BAG`."
)
LISTED = 12  # topics or gaps named in one message

_log = logging.getLogger(__name__)


class AudioBag:
    """A bag's audio topic, with the format and the headings that go with it."""

    def __init__(
        self, path: Path, topic: str | None = None, heading_topic: str | None = None
    ) -> None:
        self._path, self.storage = path, Storage(path)
        self._roles = {name: role_of(each) for name, each in self.storage.topics.items()}
        self.topic = self._choose_audio(topic)
        self.heading_topic = self._choose_heading(heading_topic)
        self.count = self.storage.counts[self.topic]

        opening = [each for each in islice(self._messages(self.topic), 50) if each[2] is not None]
        if not opening:
            raise InputError(f"No message on {self.topic} in {path} can be read.{self._damage()}")
        message = opening[0][2]
        self.frame_id = message.header.frame_id if hasattr(message, "header") else ""
        self.info_topic = None
        if not hasattr(message, "sample_rate") and not hasattr(message, "format"):
            self.info_topic = self._choose_info(opening)
        self.first = next(self._decode([]))

    def blocks(self) -> Iterator[Block]:
        """The audio from the start. Whatever is amiss is logged at the end."""
        continuity, turned = Continuity(), False
        gaps: list[str] = []
        faults: list[str] = []
        for block in self._decode(faults):
            start = continuity.elapsed
            if (lost := continuity.add(block)) and len(gaps) < LISTED:
                gaps.append(f"{lost / block.sample_rate:.3f} s at {start:.2f} s")
            turned |= block.yaw is not None
            yield block

        if damage := self._damage():
            _log.warning("%s Read the %.2f s that remain.", damage.strip(), continuity.elapsed)
        if faults:
            _log.warning("Skipped %d message(s) on %s. %s", len(faults), self.topic, faults[0])
        if gaps:
            _log.warning(
                "%s lost %d samples in %d gap(s), which keep their place in time: %s.",
                self.topic,
                continuity.lost_samples,
                continuity.gaps,
                ", ".join(gaps + ["…"] * (continuity.gaps > LISTED)),
            )
        if continuity.restarts:
            _log.warning("The stream on %s restarts %d time(s).", self.topic, continuity.restarts)
        if self.heading_topic and turned:
            _log.warning("The robot's turns were taken from %s.", self.heading_topic)
        elif self.heading_topic:
            _log.warning(
                "Left out %s: it has no heading at the audio's stamps.", self.heading_topic
            )

    def _decode(self, faults: list[str]) -> Iterator[Block]:
        decoder, empty = Decoder(), True
        if self.info_topic:  # it is latched, and may have been recorded after the first audio
            decoder.info = next(self._messages(self.info_topic))[2]
        topics = [name for name in (self.info_topic, self.heading_topic, self.topic) if name]
        for time_ns, name, message in heapq.merge(*map(self._messages, topics), key=lambda m: m[0]):
            if name == self.topic:
                try:
                    if message is None:
                        raise InputError("The message does not fit its type.")
                    blocks = decoder.decode(message, time_ns)
                except InputError as error:
                    faults.append(faults[0] if faults else str(error))
                    continue
                empty &= not blocks
                yield from blocks
            elif name == self.info_topic:
                decoder.info = message or decoder.info
            elif message is not None:
                decoder.heading.add(message, time_ns)
        if empty:
            cause = faults[0] if faults else "Its messages hold no samples."
            raise InputError(f"Can't use {self.topic} in {self._path}. {cause}")
        yield from decoder.flush()

    def _messages(self, name: str) -> Iterator[tuple[int, str, Any]]:
        """Each message's time, topic and content, which is None if it is corrupt."""
        topic = self.storage.topics[name]
        for time_ns, data in self.storage.messages(name):
            try:
                types = types_of(topic)
                read = types.deserialize_ros1 if self.storage.is_ros1 else types.deserialize_cdr
                message = read(data, topic.type)
            except Exception:  # rosbags' generated code raises whatever the bytes lead it to
                message = None
            yield time_ns, name, message

    def _choose_audio(self, wanted: str | None) -> str:
        found = self._with_role("audio")
        if not found:
            raise InputError(
                f"{self._path} holds no audio. Its topics: {self._describe(self.storage.counts)}."
                f"{self._damage()} {RECORD_INSTEAD}"
            )
        if wanted:
            return self._named(wanted, found, "audio")
        if len(found) > 1:
            raise InputError(
                f"{self._path} has several audio topics: {self._describe(found)}. "
                "Choose one with --topic, or with `topic` in a truth file or a launch."
            )
        return found[0]

    def _choose_heading(self, wanted: str | None) -> str | None:
        found = self._with_role("heading")
        if wanted and wanted.lower() == "none":
            return None
        if wanted:
            try:
                return self._named(wanted, found, "heading")
            except InputError as error:  # as on the robot, go on without it
                _log.warning("%s Turns are not compensated.", error)
                return None
        odometry = [name for name in found if self.storage.topics[name].type == ODOMETRY]
        return self._nearest(odometry or found)

    def _choose_info(self, opening: list[tuple[int, str, Any]]) -> str | None:
        """The topic that gives the format of audio that is bytes alone."""
        payloads = [getattr(message, "audio", message) for _, _, message in opening]
        if not hasattr(payloads[0], "data"):
            return None
        if info := self._nearest(self._with_role("info")):
            return info
        chunks = [bytes(payload.data) for payload in payloads]
        seconds = (opening[-1][0] - opening[0][0]) / NS
        if (
            sum(chunk[:1] == b"\xff" and chunk[1:2] >= b"\xe2" for chunk in chunks)
            > len(chunks) / 2
        ):
            content = "MP3, which does not keep the delays between microphones"
        else:
            content = "what looks like raw PCM, with no AudioInfo to give its rate and channels"
            if seconds > 0 and (flow := sum(map(len, chunks[1:])) / seconds) < 48000:
                content += f"; at {flow / 1000:.0f} kB/s it is no more than mono 16-bit speech"
        raise InputError(
            f"{self._path} holds no usable audio: {self._describe([self.topic])} is {content}. "
            f"{RECORD_INSTEAD} With audio_capture, set format:=wave and record audio_info too."
        )

    def _with_role(self, role: str) -> list[str]:
        return sorted(name for name, each in self._roles.items() if each == role)

    def _nearest(self, names: list[str]) -> str | None:
        """The topic that is named most like the audio's."""
        return max(
            names, key=lambda name: SequenceMatcher(None, name, self.topic).ratio(), default=None
        )

    def _named(self, wanted: str, found: list[str], role: str) -> str:
        for name in found:
            if name.strip("/") == wanted.strip("/"):
                return name
        raise InputError(
            f"{self._path} has no {role} on {wanted}. Its {role} topics: {self._describe(found)}."
        )

    def _describe(self, names: Iterable[str]) -> str:
        topics, counts = self.storage.topics, self.storage.counts
        listed = [
            f"{name} ({topics[name].type}, {counts[name]} messages)"
            if name in topics
            else f"{name} (no messages)"
            for name in sorted(names)
        ]
        more = f" and {len(listed) - LISTED} more topics" if len(listed) > LISTED else ""
        return ", ".join(listed[:LISTED]) + more or "none"

    def _damage(self) -> str:
        problems = "; ".join(self.storage.problems)
        return problems and f" {self._path} is incomplete: {problems}."
