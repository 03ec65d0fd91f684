"""Turns `audio` into blocks, keeps up with them, and says what is wrong with the stream."""

from __future__ import annotations

import time
import traceback
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

from srpnmf_ros.config.node_parameters import DEFAULT_FRAME
from srpnmf_ros.errors import InputError
from srpnmf_ros.io.messages import Decoder
from srpnmf_ros.io.stream import Block, Continuity
from srpnmf_ros.nodes.audio_topic import OUR_TYPE, AudioTopic
from srpnmf_ros.nodes.base import LONGEST_STEP, START_GRACE, BaseNode
from srpnmf_ros.nodes.diagnostics import ERROR, LOG_REPEAT, OK, WARN, Status
from srpnmf_ros.nodes.pose_input import PoseInput

LONGEST_MESSAGE = 60.0  # s of audio
LARGEST_MESSAGE = 100  # MB
TOO_MUCH = (
    f"One message holds {{}} of audio, and the limit is {LONGEST_MESSAGE:.0f} s and "
    f"{LARGEST_MESSAGE} MB. Send 0.1 s at a time, or use `srpnmf locate`."
)
MAX_WAIT = 2.0  # s that audio may queue before the node skips ahead
SILENCE = 1.5  # s without a message, after which the audio has stopped
SEARCH_PERIOD = 0.5  # s between two looks at the graph while there is no audio
POSE_POLL = 0.01  # s between two looks for a pose that is on its way


@dataclass
class Interval:
    """What has happened since the last diagnostics."""

    start: float
    restarts: int  # so far, at its start
    busy: float = 0.0  # s
    latency: float = 0.0  # s; the longest from taking audio to publishing its results
    lost: float = 0.0  # s of audio, the dropped included
    dropped: float = 0.0  # s of audio
    refusal: str = ""


class AudioInput:
    """Hands each block to `on_block`, which may refuse it with an InputError.

    Make one in a node's `activate`, and call `step` and `statuses` from the node's own.
    """

    def __init__(
        self, node: BaseNode, on_block: Callable[[Block], None], poses: PoseInput | None = None
    ) -> None:
        self._node, self._on_block, self._poses = node, on_block, poses
        self._topic, self._decoder, self._continuity = AudioTopic(node), Decoder(), Continuity()
        self._backlog: deque[tuple[Block, float]] = deque()  # with the time each was taken
        self._patience = 0.0  # s to wait for more audio before going on with the backlog
        self._interval = Interval(time.monotonic(), 0)
        self._heard = self._searched = self._held = self._interval.start
        self._why_silent = ""
        self._latest: Block | None = None
        self._audio_frame = ""
        self._dropped_samples = self._refused = 0

    @property
    def frame_id(self) -> str:
        """The array's frame."""
        return self._node.values.get("frame_id") or self._audio_frame or DEFAULT_FRAME

    def step(self) -> None:
        """Take what has come and work on one block, so that reports go on under any load."""
        messages = self._topic.messages(self._patience if self._backlog else LONGEST_STEP)
        start = time.monotonic()
        for data in messages:
            self._heard = start
            try:
                self._backlog.extend((block, start) for block in self._decode(data))
            except InputError as error:
                self._refuse(error)
        is_silent = self._is_starting or start - self._heard > SILENCE
        if is_silent and start - self._searched > SEARCH_PERIOD:
            self._searched, self._why_silent = start, self._topic.search()
            self._backlog.extend((block, start) for block in self._decoder.flush())
        if self._backlog:
            self._work(start)
        self._interval.busy += time.monotonic() - start

    def statuses(self, **values: object) -> list[Status]:
        """`audio` with any more values, `load` and `heading`, for the time since the last call."""
        now = time.monotonic()
        interval, self._interval = self._interval, Interval(now, self._continuity.restarts)
        return [
            self._audio_status(interval, now - self._heard, values),
            self._load_status(interval, now),
            *(self._poses.statuses() if self._poses else ()),
        ]

    @property
    def _is_starting(self) -> bool:
        return self._latest is None and not self._refused

    def _decode(self, data: bytes) -> list[Block]:
        if (megabytes := len(data) / 1e6) > LARGEST_MESSAGE:
            raise InputError(TOO_MUCH.format(f"{megabytes:.0f} MB"))
        message = self._topic.unpack(data)
        received_ns = 0  # ours have their own stamps
        if self._topic.type != OUR_TYPE:
            received_ns = self._node.now_ns()
            for info in self._topic.infos():
                self._decoder.info = info
        if hasattr(message, "header"):
            self._audio_frame = message.header.frame_id
        blocks = self._decoder.decode(message, received_ns)
        for block in blocks:
            if (seconds := len(block.samples) / block.sample_rate) > LONGEST_MESSAGE:
                raise InputError(TOO_MUCH.format(f"{seconds:.0f} s"))
        return blocks

    def _work(self, now: float) -> None:
        if now - max(self._backlog[0][1], self._held) > MAX_WAIT:
            self._skip_ahead()
        bare, taken = self._backlog[0]
        block = self._poses.attach(bare, self.frame_id, now - taken) if self._poses else bare
        self._patience = 0.0 if block else POSE_POLL
        if block is None:
            self._held = now  # waiting for a pose is no overload
            return
        self._backlog.popleft()
        try:
            self._on_block(block)
        except InputError as error:
            self._refuse(error)
        except Exception as error:  # a fault of ours must not leave a robot deaf
            self._node.get_logger().error(traceback.format_exc(), throttle_duration_sec=LOG_REPEAT)
            self._refuse(error)
        else:
            self._interval.lost += self._continuity.add(block) / block.sample_rate
            self._latest = block
        self._interval.latency = max(self._interval.latency, time.monotonic() - taken)

    def _skip_ahead(self) -> None:
        """Keep only the newest block: one long gap does less harm than many short ones."""
        while len(self._backlog) > 1:
            block, _ = self._backlog.popleft()
            self._dropped_samples += len(block.samples)
            self._interval.dropped += len(block.samples) / block.sample_rate

    def _refuse(self, error: Exception) -> None:
        self._refused += 1
        self._interval.refusal = str(error)

    def _audio_status(self, interval: Interval, silence: float, more: dict[str, object]) -> Status:
        topic, latest = self._topic.name, self._latest
        publishers = self._node.count_publishers(topic)
        values = {
            "topic": topic,
            "type": self._topic.type,
            "publishers": publishers,
            "sample_rate": latest.sample_rate if latest else 0,
            "channels": latest.samples.shape[1] if latest else 0,
            "gaps": self._continuity.gaps,
            "lost_samples": self._continuity.lost_samples,
            "restarts": self._continuity.restarts,
            "refused_messages": self._refused,
            **more,
        }
        if interval.refusal:
            level, message = ERROR, f"Audio on {topic} refused: {interval.refusal}"
        elif publishers > 1 and silence < SILENCE and (rivals := self._rivals(interval)):
            level, message = rivals
        elif interval.lost:  # ahead of silence, which can still be told next time
            level, message = WARN, f"A gap: {interval.lost:.2f} s of audio on {topic} was lost."
        elif self._is_starting or silence > SILENCE:
            level, message = ERROR, f"No audio on topic {topic}. {self._why_silent}"
            # The grace is for a publisher to appear, and as long again for it to start.
            if self._is_starting and silence < START_GRACE * (2 if publishers else 1):
                return Status("audio", WARN, message, values, logged=False)
        else:
            level, message = OK, f"Receiving audio on {topic}."
        return Status("audio", level, message, values)

    def _rivals(self, interval: Interval) -> tuple[bytes, str] | None:
        names = self._topic.publishers()
        take_turns = self._continuity.restarts - interval.restarts > 1
        if len(set(names)) < 2 and not take_turns:
            return None  # a node has crashed and come back, and its old self is listed a while
        return ERROR if take_turns else WARN, (
            f"There are {len(names)} publishers on {self._topic.name} ({', '.join(names)}), which "
            "mixes their audio up. Stop all but one, or give each array its own namespace."
        )

    def _load_status(self, interval: Interval, now: float) -> Status:
        values = {
            "load_percent": round(100 * interval.busy / (now - interval.start), 1),
            "latency_ms": round(1000 * interval.latency, 1),
            "dropped_samples": self._dropped_samples,
        }
        if interval.dropped:
            message = f"Overloaded: dropped the oldest {interval.dropped:.1f} s of audio."
            return Status("load", WARN, message, values)
        return Status("load", OK, "Keeping up.", values)
