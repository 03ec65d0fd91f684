"""localization_node: `audio` in; `doa`, `source_count` and `markers` out."""

from __future__ import annotations

import time
import traceback
from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from visualization_msgs.msg import MarkerArray

from srpnmf_ros.config.node_parameters import array_from
from srpnmf_ros.config.settings import SETTINGS, Settings
from srpnmf_ros.engine.estimate import Estimate
from srpnmf_ros.engine.localizer import Localizer
from srpnmf_ros.errors import InputError
from srpnmf_ros.io.stream import Block, Continuity, Stream
from srpnmf_ros.msg import DoaArray, SourceCount
from srpnmf_ros.nodes import LISTENING, conversions
from srpnmf_ros.nodes.audio_input import AudioInput
from srpnmf_ros.nodes.base import ERROR, LOG_REPEAT, OK, WARN, BaseNode, Status

RESULT_DEPTH = 100  # messages; a second of a replay at 10x
MAX_WAIT = 2.0  # s that audio may queue before the node skips ahead
SILENCE = 1.5  # s without a message, after which the audio has stopped
START_GRACE = 6.0  # s for a publisher to appear, and as long again for it to start
MARKER_PERIODS = 3  # how long an arrow outlives its estimate


@dataclass
class Interval:
    """What has happened since the last diagnostics."""

    start: float
    busy: float = 0.0  # s
    latency: float = 0.0  # s; the longest from taking audio to publishing its results
    lost: float = 0.0  # s of audio, the dropped included
    dropped: float = 0.0  # s of audio
    refusal: str = ""
    has_heading: bool = False


class LocalizationNode(BaseNode):
    """A thin shell around the engine, which keeps up with its audio and says what is wrong."""

    def __init__(self) -> None:
        super().__init__("localization_node")
        described = array_from(self.values)
        if described is None:
            raise InputError(
                "Which array? Set array.name to a preset (see `srpnmf arrays`) or an array file, "
                "or set array.positions."
            )
        self.hardware_id = described.name or self.values["array.name"]
        self._stream = Stream(described.array, _settings(self.values))
        # Made only so that a dictionary or band that can't be used is refused now.
        Localizer(described.array, described.sample_rate or 16000, self._stream.settings)

        self._backlog: deque[tuple[Block, float]] = deque()  # with the time each was taken
        self._continuity = Continuity()
        self._interval = Interval(time.monotonic())
        self._heard = self._interval.start
        self._latest: Block | None = None
        self._audio_frame = ""
        self._dropped_samples = self._refused = 0

        self._doa = self.publisher(DoaArray, "doa", RESULT_DEPTH)
        self._count = self.publisher(SourceCount, "source_count", RESULT_DEPTH)
        self._markers = self.publisher(MarkerArray, "markers", 10)
        self._more_work = self.create_guard_condition(self._work)
        self._input = AudioInput(self, self._on_audio)
        # replay.launch.py waits for this line, so it is printed whatever the log level.
        print(f"{LISTENING} {self._input.topic}, {len(described.array)} microphones.", flush=True)

    def reconfigure(self, values: Mapping[str, Any]) -> None:
        settings = _settings(values)
        if self._stream.localizer is not None:
            self._stream.localizer.configure(settings)
        self._stream.settings = settings

    def _on_audio(self, messages: list[Any]) -> None:
        self._heard = time.monotonic()
        for message in messages:
            try:
                self._queue(self._input.decode(message))
            except InputError as error:
                self._refuse(error)
            if hasattr(message, "header"):
                self._audio_frame = message.header.frame_id
        self._interval.busy += time.monotonic() - self._heard
        self._work()

    def _queue(self, blocks: list[Block]) -> None:
        now = time.monotonic()
        self._backlog.extend((block, now) for block in blocks)

    def _work(self) -> None:
        """Localize one block. Returning between blocks keeps services and diagnostics alive."""
        if not self._backlog:
            return
        start = time.monotonic()
        if start - self._backlog[0][1] > MAX_WAIT:
            self._skip_ahead()
        block, taken = self._backlog.popleft()
        try:
            stamped = self._stream.push(block)
        except InputError as error:
            self._refuse(error)
        except Exception as error:  # a fault of ours must not leave a robot deaf
            self.get_logger().error(traceback.format_exc(), throttle_duration_sec=LOG_REPEAT)
            self._refuse(error)
            if self._stream.localizer:
                self._stream.localizer.restart()
        else:
            for estimate, stamp_ns in stamped:
                self._publish(estimate, stamp_ns or 0)
            self._interval.lost += self._continuity.add(block) / block.sample_rate
            self._interval.has_heading |= block.yaw is not None
            self._latest = block
        end = time.monotonic()
        self._interval.busy += end - start
        self._interval.latency = max(self._interval.latency, end - taken)
        if self._backlog:
            self._more_work.trigger()

    def _skip_ahead(self) -> None:
        """Keep only the newest block: one long gap does less harm than many short ones."""
        while len(self._backlog) > 1:
            block, _ = self._backlog.popleft()
            self._dropped_samples += len(block.samples)
            self._interval.dropped += len(block.samples) / block.sample_rate

    def _refuse(self, error: Exception) -> None:
        self._refused += 1
        self._interval.refusal = str(error)

    def _publish(self, estimate: Estimate, stamp_ns: int) -> None:
        frame_id = self.values["frame_id"] or self._audio_frame or "mic_array"
        header = conversions.header_at(stamp_ns, frame_id)
        self._doa.publish(conversions.doa_message(estimate, header))
        self._count.publish(conversions.count_message(estimate, header))
        if self._markers.get_subscription_count():
            lifetime = MARKER_PERIODS * self.values["period"]
            self._markers.publish(conversions.marker_message(estimate, header, lifetime))

    def statuses(self) -> Iterator[Status]:
        now = time.monotonic()
        interval, self._interval = self._interval, Interval(now)
        yield self._audio_status(interval, silence=now - self._heard)
        yield self._load_status(interval, now)
        if self._input.heading:
            topic = self._input.heading.topic_name
            if interval.has_heading:
                yield Status("heading", OK, f"Compensating turns from {topic}.")
            else:
                yield Status("heading", WARN, f"No heading on {topic} for the audio's stamps.")

    def _audio_status(self, interval: Interval, silence: float) -> Status:
        topic, latest, localizer = self._input.topic, self._latest, self._stream.localizer
        dead = list(localizer.dead_channels) if localizer else []
        values = {
            "topic": topic,
            "type": self._input.type,
            "sample_rate": latest.sample_rate if latest else 0,
            "channels": latest.samples.shape[1] if latest else 0,
            "dead_channels": dead,
            "gaps": self._continuity.gaps,
            "lost_samples": self._continuity.lost_samples,
            "restarts": self._continuity.restarts,
            "refused_messages": self._refused,
        }
        starting = latest is None and not self._refused
        if interval.refusal:
            level, message = ERROR, f"Audio on {topic} refused: {interval.refusal}"
        elif interval.lost:  # ahead of silence, which can still be told next time
            level, message = WARN, f"A gap: {interval.lost:.2f} s of audio on {topic} was lost."
        elif starting or silence > SILENCE:
            self._queue(self._input.flush())
            self._more_work.trigger()
            level, message = ERROR, f"No audio on topic {topic}. {self._input.search()}"
            if starting and silence < START_GRACE * (2 if self.count_publishers(topic) else 1):
                return Status("audio", WARN, message, values, logged=False)
        elif dead:
            level, message = WARN, f"Localizing without the dead channel(s) {dead}."
        else:
            level, message = OK, f"Receiving audio on {topic}."
        return Status("audio", level, message, values)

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


def _settings(values: Mapping[str, Any]) -> Settings:
    return Settings({name: values[name] for name in SETTINGS})
