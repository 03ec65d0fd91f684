"""localization_node: `audio` in; who is talking, and what else is heard, out."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from visualization_msgs.msg import MarkerArray

from srpnmf_ros.checks.faults import Fault
from srpnmf_ros.config.node_parameters import required_array
from srpnmf_ros.config.settings import SETTINGS, Settings
from srpnmf_ros.engine.estimate import Estimate
from srpnmf_ros.engine.localizer import Localizer
from srpnmf_ros.errors import InputError
from srpnmf_ros.io.stream import Block, Stream
from srpnmf_ros.msg import DoaArray, SourceCount, TalkerArray
from srpnmf_ros.nodes import cdr
from srpnmf_ros.nodes.audio_input import AudioInput
from srpnmf_ros.nodes.base import BaseNode
from srpnmf_ros.nodes.conversions import MESSAGES
from srpnmf_ros.nodes.diagnostics import Status, fault_status
from srpnmf_ros.nodes.markers import marker_message
from srpnmf_ros.nodes.pose_input import PoseInput

RESULT_DEPTH = 100  # messages; a second of a replay at 10x
MARKER_PERIODS = 3  # how long a marker outlives its estimate


class LocalizationNode(BaseNode):
    """A thin shell around the engine. A message is built only while someone listens for it."""

    def __init__(self) -> None:
        super().__init__("localization_node")
        described = required_array(self.values)
        self.hardware_id = described.name or self.values["array.name"]
        self.reconfigure(self.values)
        # Made only so that a dictionary or band that can't be used is refused now.
        Localizer(described.array, described.sample_rate or 16000, self._settings)
        self._new_faults: list[Fault] = []  # since the last report, which may outlast them
        self._stream = Stream(described.array, self._settings, on_fault=self._new_faults.append)
        self._applied = self._settings  # the stream takes changes between blocks

        self._doa = self.publisher(DoaArray, "doa", RESULT_DEPTH)
        self._count = self.publisher(SourceCount, "source_count", RESULT_DEPTH)
        self._sounds = self.publisher(DoaArray, "other_sounds", RESULT_DEPTH)
        self._talkers = self.publisher(TalkerArray, "talkers", RESULT_DEPTH)
        self._markers = self.publisher(MarkerArray, "markers", 10)

    def reconfigure(self, values: Mapping[str, Any]) -> None:
        self._settings = Settings({name: values[name] for name in SETTINGS})

    def activate(self) -> None:
        self._poses = PoseInput(self)
        self._audio = AudioInput(self, self._localize, self._poses)

    def deactivate(self) -> None:
        del self._audio, self._poses  # a subscription lasts as long as anything refers to it

    def step(self) -> None:
        self._audio.step()

    def statuses(self) -> Iterator[Status]:
        localizer = self._stream.localizer
        yield from self._audio.statuses(dead_channels=localizer.dead_channels if localizer else [])
        if localizer:
            faults = {each.kind: each for each in (*self._new_faults, *localizer.faults)}
            self._new_faults.clear()
            yield fault_status("array", faults.values())

    def _localize(self, block: Block) -> None:
        stream, settings = self._stream, self._settings
        if settings is not self._applied:
            stream.configure(settings)
            self._applied = settings
        try:
            stamped = stream.push(block)
        except Exception as error:
            if stream.localizer and not isinstance(error, InputError):
                stream.localizer.restart()  # its state may be what is wrong
            raise
        for estimate, stamp_ns in stamped:
            self._publish(estimate, stamp_ns or 0)

    def _publish(self, estimate: Estimate, stamp_ns: int) -> None:
        header = cdr.header(stamp_ns, self._audio.frame_id)
        if self._doa.get_subscription_count():
            self._doa.publish(cdr.doa_array(header, estimate.sources))
        if self._count.get_subscription_count():
            self._count.publish(cdr.source_count(header, estimate))
        if self._sounds.get_subscription_count():
            self._sounds.publish(cdr.doa_array(header, estimate.sounds))
        fixed = self._poses.fixed_frame if estimate.pose else ""
        if fixed and self._talkers.get_subscription_count():
            self._talkers.publish(MESSAGES.talkers(estimate, MESSAGES.header(stamp_ns, fixed)))
        if self._markers.get_subscription_count():
            own = MESSAGES.header(stamp_ns, self._audio.frame_id)
            lifetime = MARKER_PERIODS * self.values["period"]
            self._markers.publish(marker_message(estimate, own, fixed, lifetime))
