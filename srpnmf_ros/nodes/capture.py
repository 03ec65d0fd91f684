"""Publishes a sound device or a recording as `audio`."""

from __future__ import annotations

import array
import math
import threading
import time
from collections import deque
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from nav_msgs.msg import Odometry
from rclpy.duration import Duration

from srpnmf_ros.acoustics.geometry import MicArray
from srpnmf_ros.checks.health import check_channels
from srpnmf_ros.config.node_parameters import DEVICE, array_from
from srpnmf_ros.errors import InputError
from srpnmf_ros.io.device.choice import DeviceError
from srpnmf_ros.io.device.microphone import Microphone, request_for
from srpnmf_ros.io.stream import NS, Block, Continuity
from srpnmf_ros.msg import AudioFrame
from srpnmf_ros.nodes import BAG_HEADING, RESEND_WAIT
from srpnmf_ros.nodes.base import ERROR, OK, QUEUE_DEPTH, WARN, BaseNode, Status
from srpnmf_ros.nodes.conversions import header_at

LIVE_DEPTH = 50  # messages; 5 s
# A file starts this long after its last new subscriber. On a busy computer DDS needs 2 s to connect
# a node that has just started, and those who read its results should get the beginning too.
SETTLE = 2.5  # s
CATCH_UP = 0.5  # s; a player that is further behind slips, and doesn't flood its subscribers
GAP_SHOWN = 5.0  # s for which a gap is a warning


class CaptureNode(BaseNode):
    """A thread waits for audio and publishes it; the executor is left with the diagnostics."""

    def __init__(self) -> None:
        super().__init__("capture_node")
        values = self.values
        self._described = array_from(values)
        depth = QUEUE_DEPTH if values["file"] and values["speed"] > 1 else LIVE_DEPTH
        self._audio = self.publisher(AudioFrame, "audio", depth)
        self._stopping = threading.Event()
        self._state = (OK, "About to play.") if values["file"] else (WARN, "Opening the device.")
        self._continuity = Continuity()
        self._gap = -GAP_SHOWN, 0.0  # the latest: when, and how long
        self._recent: deque[Block] = deque(maxlen=round(1 / values["period"]))
        self._microphone: Microphone | None = None
        self._frame_id = values["frame_id"]

        if values["file"] and values["device"]:
            raise InputError("Both `device` and `file` are set. Keep one.")
        if values["file"]:
            from srpnmf_ros.io.audio import open_audio  # a device needs no libsndfile

            self.hardware_id = values["file"]
            self._recording = open_audio(
                values["file"],
                values["topic"] or None,
                heading_topic=values["heading_topic"] or None,
                block_seconds=values["period"],
            )
            if "frame_id" not in self._parameter_overrides:
                self._frame_id = self._recording.frame_id or self._frame_id
            self._heading = self.publisher(Odometry, BAG_HEADING, depth)
            blocks = self._play()
        else:
            wanted = {each.name: values[each.name] for each in DEVICE}
            request = request_for(self._described, **wanted, period=values["period"])
            self.hardware_id = request.name
            self._microphone = Microphone(request, self._now_ns)
            blocks = self._capture(self._microphone)

        self._changed = self.create_guard_condition(self.report)
        self._thread = threading.Thread(target=self._publish, args=(blocks,), daemon=True)
        self._thread.start()

    def destroy_node(self) -> None:
        self._stopping.set()
        self._thread.join()
        super().destroy_node()

    def statuses(self) -> Iterator[Status]:
        recent = list(self._recent)
        level, message = self._state
        when, length = self._gap
        if level == OK and time.monotonic() - when < GAP_SHOWN:
            level, message = WARN, f"Lost {length:.3f} s of audio; `first_sample` marks the gap."
        values = {
            "device": self.hardware_id,
            "sample_rate": recent[-1].sample_rate if recent else "",
            "channels": recent[-1].samples.shape[1] if recent else "",
            "gaps": self._continuity.gaps,
            "lost_samples": self._continuity.lost_samples,
            "overruns": self._microphone.overruns if self._microphone else 0,
        }
        yield Status("device", level, message, values)
        if recent and self._described:
            yield _channel_status(recent, self._described.array)

    def _publish(self, blocks: Iterator[Block]) -> None:
        try:
            for block in blocks:
                self._audio.publish(_as_message(block, self._frame_id))
                self._recent.append(block)
                if lost := self._continuity.add(block):
                    self._gap = time.monotonic(), lost / block.sample_rate
                    self._changed.trigger()
        except Exception as error:  # or the node would live on, mute and seemingly well
            self._enter(ERROR, f"Capture has stopped: {error}")

    def _capture(self, microphone: Microphone) -> Iterator[Block]:
        with microphone:
            while not self._stopping.is_set():
                try:
                    yield microphone.read()
                except DeviceError as error:
                    self._recent.clear()
                    self._enter(ERROR, str(error))
                else:
                    self.hardware_id = microphone.request.same_as
                    self._enter(OK, f"Recording from {self.hardware_id!r}.")

    def _play(self) -> Iterator[Block]:
        self._await_subscribers()
        self._enter(OK, f"Playing {self.hardware_id}.")
        progress, due, had_yaw = Continuity(), time.monotonic(), False
        for block in self._looped():
            if block.yaw is not None:  # ahead of its audio, so that it is there when needed
                self._heading.publish(_as_heading(block.yaw, block.end_stamp_ns or 0))
                if not had_yaw:  # a subscriber knows to wait only for those that follow
                    self._heading.wait_for_all_acked(Duration(seconds=RESEND_WAIT))
            had_yaw = block.yaw is not None
            duration = (progress.add(block) + len(block.samples)) / block.sample_rate
            due = max(due + duration / self.values["speed"], time.monotonic() - CATCH_UP)
            if self._stopping.wait(due - time.monotonic()):
                return
            yield block
        self._recent.clear()
        self._enter(OK, f"Played {self.hardware_id} to its end.")

    def _await_subscribers(self) -> None:
        count, since = 0, time.monotonic()
        while not self._stopping.wait(0.05):
            if (now := self._audio.get_subscription_count()) != count:
                count, since = now, time.monotonic()
            if time.monotonic() - since > SETTLE:
                if count:
                    return
                self._enter(WARN, f"Waiting for a subscriber to {self._audio.topic_name}.")

    def _looped(self) -> Iterator[Block]:
        """A bag keeps its stamps, so a loop jumps back. A file goes on like a live stream."""
        start_ns, position = self._now_ns(), 0
        while True:
            for block in self._recording.blocks():
                if block.stamp_ns is None:
                    stamp_ns = start_ns + position * NS // block.sample_rate
                    block = replace(block, first_sample=position, stamp_ns=stamp_ns)
                    position = block.end_sample
                yield block
            if not self.values["loop"]:
                return

    def _enter(self, level: bytes, message: str) -> None:
        """Report a new state at once."""
        if self._state != (level, message):
            self._state = level, message
            if level == OK and not self._continuity.gaps:
                self.get_logger().info(message)
            self._changed.trigger()

    def _now_ns(self) -> int:
        return self.get_clock().now().nanoseconds


def _channel_status(recent: list[Block], microphones: MicArray) -> Status:
    width = recent[-1].samples.shape[1]
    samples = np.concatenate([each.samples for each in recent if each.samples.shape[1] == width])
    try:
        findings = check_channels(samples, microphones.channels_in(width))
    except InputError as error:
        return Status("channels", ERROR, str(error))
    message = " ".join(each.message for each in findings) or "All microphones work."
    values = {each.kind: list(each.channels) for each in findings}
    return Status("channels", WARN if findings else OK, message, values)


def _as_message(block: Block, frame_id: str) -> AudioFrame:
    return AudioFrame(
        header=header_at(block.stamp_ns or 0, frame_id),
        first_sample=block.first_sample,
        sample_rate=block.sample_rate,
        channels=block.samples.shape[1],
        data=array.array("f", block.samples.tobytes()),  # rclpy's one fast way in
    )


def _as_heading(yaw: float, stamp_ns: int) -> Odometry:
    message = Odometry(header=header_at(stamp_ns, "odom"))
    orientation = message.pose.pose.orientation
    orientation.z, orientation.w = math.sin(yaw / 2), math.cos(yaw / 2)
    return message
