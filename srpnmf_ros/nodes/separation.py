"""separation_node: `audio` and `doa` in; each talker's voice out."""

from __future__ import annotations

from collections.abc import Iterator

from std_msgs.msg import Header

from srpnmf_ros import msg
from srpnmf_ros.config.node_parameters import required_array
from srpnmf_ros.io.stream import NS, Block
from srpnmf_ros.nodes.audio_input import AudioInput
from srpnmf_ros.nodes.base import BaseNode
from srpnmf_ros.nodes.conversions import MESSAGES
from srpnmf_ros.nodes.diagnostics import OK, Status
from srpnmf_ros.nodes.host_only import AudioOutlet
from srpnmf_ros.nodes.separation_guide import Guide
from srpnmf_ros.nodes.separation_outputs import DEPTH, Humans, SpeechTopic, voice_message
from srpnmf_ros.separation.frames import RATE
from srpnmf_ros.separation.pipeline import Voice
from srpnmf_ros.separation.recording import VoiceStream
from srpnmf_ros.separation.turn_taking import Floor


class SeparationNode(BaseNode):
    """A thin shell around the separator, which localization_node guides."""

    def __init__(self) -> None:
        super().__init__("separation_node")
        described = required_array(self.values)
        self._array, self.hardware_id = described.array, described.name or self.values["array.name"]
        self._outlet = AudioOutlet(self, share=self.values["share_audio"])
        self._voices = self._outlet.adopt(self.publisher(msg.Voice, "voices", DEPTH))
        self._speech = SpeechTopic(self, self._outlet)
        self._humans = Humans(self, self._outlet) if self.values["ros4hri"] else None

    def activate(self) -> None:
        self._stream = VoiceStream(self._array, {"speed_of_sound": self.values["speed_of_sound"]})
        self._floor, self._complete = Floor(), 0
        self._present: list[int] = []
        self._guide = Guide(self)
        self._audio = AudioInput(self, self._separate)

    def deactivate(self) -> None:
        """Nothing that was said before a mute may come out after it."""
        self._speech.clear()
        if self._humans:
            now = MESSAGES.header(self.get_clock().now().nanoseconds, self._audio.frame_id)
            self._humans.publish([], [], now)
        del self._audio, self._guide, self._stream, self._floor

    def destroy_node(self) -> None:
        super().destroy_node()
        self._outlet.close()

    def step(self) -> None:
        self._audio.step()

    def statuses(self) -> Iterator[Status]:
        yield from self._audio.statuses()
        yield self._guide.status()
        values = {
            "ids": self._present,
            "speech_id": self._floor.holder,
            "speech_type": self._speech.type,
            "reach": self._outlet.reach,
        }
        yield Status("voices", OK, f"{len(self._present)} voice(s).", values)

    def _separate(self, block: Block) -> None:
        voices = self._stream.push(block, self._guide.estimates(block))
        if voices or self._stream.complete > self._complete:
            self._complete = self._stream.complete
            self._present = sorted({voice.id for voice in voices})
            self._publish(voices, block.end_stamp_ns or 0)

    def _publish(self, voices: list[Voice], end_ns: int) -> None:
        def header_at(sample: int) -> Header:
            stamp_ns = end_ns - (self._stream.length - sample) * NS // RATE
            return MESSAGES.header(max(stamp_ns, 0), self._audio.frame_id)

        for voice in voices if self._voices.get_subscription_count() else ():
            self._voices.publish(voice_message(voice, header_at(voice.start)))
        speech = self._floor.push(voices, self._complete, self.values["speech_id"])
        self._speech.publish(speech, self._complete, self._floor.holder, header_at)
        if self._humans:
            self._humans.publish(voices, self._present, header_at(self._complete))
