"""capture_node: publishes a sound device or a recording as `audio`."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Iterator

import numpy as np

from srpnmf_ros.acoustics.geometry import MicArray
from srpnmf_ros.checks.channels import check_channels
from srpnmf_ros.config.node_parameters import DEVICE, array_from
from srpnmf_ros.errors import InputError
from srpnmf_ros.io.device.choice import DeviceError
from srpnmf_ros.io.device.microphone import Microphone, request_for
from srpnmf_ros.io.stream import Block, Continuity
from srpnmf_ros.msg import AudioFrame
from srpnmf_ros.nodes import cdr
from srpnmf_ros.nodes.base import LONGEST_STEP, QUEUE_DEPTH, BaseNode
from srpnmf_ros.nodes.diagnostics import ERROR, OK, WARN, Status, fault_status
from srpnmf_ros.nodes.host_only import AudioOutlet

LIVE_DEPTH = 50  # messages; 5 s
GAP_SHOWN = 5.0  # s for which a gap is a warning


class CaptureNode(BaseNode):
    """It holds the device only while it is active, so deactivating it is a real mute."""

    def __init__(self) -> None:
        super().__init__("capture_node")
        values = self.values
        if values["file"] and values["device"]:
            raise InputError("Both `device` and `file` are set. Keep one.")
        self._described = array_from(values)
        self._outlet = AudioOutlet(self, values["share_audio"])
        depth = QUEUE_DEPTH if values["file"] and values["speed"] > 1 else LIVE_DEPTH
        self._audio = self._outlet.adopt(self.publisher(AudioFrame, "audio", depth))
        self._state = WARN, "Opening the device."
        self._gap = -GAP_SHOWN, 0.0  # the latest: when, and how long
        self._recent: deque[Block] = deque(maxlen=round(1 / values["period"]))
        self._microphone: Microphone | None = None
        if values["file"]:
            from srpnmf_ros.nodes.player import Player  # a device needs no libsndfile

            self._player = Player(self, self._audio)
            self.hardware_id, self._frame_id = self._player.name, self._player.frame_id
        else:
            wanted = {each.name: values[each.name] for each in DEVICE}
            request = request_for(self._described, **wanted, period=values["period"])
            self._microphone = Microphone(request, self.now_ns)
            self.hardware_id, self._frame_id = request.name, values["frame_id"]

    def activate(self) -> None:
        self._continuity = Continuity()  # the time spent muted is no loss
        microphone = self._microphone
        self._blocks = self._record(microphone) if microphone else self._play()

    def deactivate(self) -> None:
        self._recent.clear()
        self._state = WARN, "Opening the device."
        if self._microphone:
            self._microphone.close()

    def destroy_node(self) -> None:
        super().destroy_node()
        self._outlet.close()

    def step(self) -> None:
        if block := next(self._blocks):
            header = cdr.header(block.stamp_ns or 0, self._frame_id)
            self._audio.publish(cdr.audio_frame(header, block))
            self._recent.append(block)
            if lost := self._continuity.add(block):
                self._gap = time.monotonic(), lost / block.sample_rate
                self.report()

    def statuses(self) -> Iterator[Status]:
        level, message = self._state
        when, length = self._gap
        if level == OK and time.monotonic() - when < GAP_SHOWN:
            level, message = WARN, f"Lost {length:.3f} s of audio; `first_sample` marks the gap."
        latest = self._recent[-1] if self._recent else None
        values = {
            "device": self.hardware_id,
            "sample_rate": latest.sample_rate if latest else "",
            "channels": latest.samples.shape[1] if latest else "",
            "gaps": self._continuity.gaps,
            "lost_samples": self._continuity.lost_samples,
            "overruns": self._microphone.overruns if self._microphone else 0,
            "reach": self._outlet.reach,
        }
        yield Status("device", level, message, values)
        if latest and self._described:
            yield _channel_status(list(self._recent), self._described.array)

    def _record(self, microphone: Microphone) -> Iterator[Block | None]:
        while True:
            try:
                block = microphone.read()
            except DeviceError as error:
                self._enter(ERROR, str(error))
                yield None
            else:
                self.hardware_id = microphone.request.same_as
                self._enter(OK, f"Recording from {self.hardware_id!r}.")
                yield block

    def _play(self) -> Iterator[Block | None]:
        try:
            yield from self._player.play(self._enter)
        except InputError as error:
            self._enter(ERROR, f"Playing has stopped: {error}")
        while True:
            time.sleep(LONGEST_STEP)
            yield None

    def _enter(self, level: bytes, message: str) -> None:
        """Report a new state at once."""
        if self._state != (level, message):
            self._state = level, message
            self._recent.clear()
            if level == OK and not self._continuity.gaps:
                self.get_logger().info(message)
            self.report()


def _channel_status(recent: list[Block], microphones: MicArray) -> Status:
    width = recent[-1].samples.shape[1]
    samples = np.concatenate([each.samples for each in recent if each.samples.shape[1] == width])
    try:
        return fault_status("channels", check_channels(samples, microphones.channels_in(width)))
    except InputError as error:
        return Status("channels", ERROR, str(error))
