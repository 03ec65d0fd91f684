"""Voices in other packages' messages: for a speech recogniser, and for ROS4HRI."""

from __future__ import annotations

import array
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from std_msgs.msg import Bool, Header

from srpnmf_ros import msg
from srpnmf_ros.acoustics.spectra import Floats
from srpnmf_ros.errors import InputError
from srpnmf_ros.nodes.audio_topic import message_class
from srpnmf_ros.nodes.base import BaseNode
from srpnmf_ros.nodes.host_only import AudioOutlet
from srpnmf_ros.separation.files import pcm16
from srpnmf_ros.separation.frames import RATE
from srpnmf_ros.separation.pipeline import Voice

HeaderAt = Callable[[int], Header]  # for a sample of the voices' timeline

DEPTH = 400  # messages; a second of a replay at 10x
CHUNK = 512  # samples; whisper_ros's voice detector takes each message as one frame of this size
PORTAUDIO_FLOAT32 = 1
HUMANS = "/humans/voices"
KEPT_VOICES = 16  # whose topics stay after they have gone, so that a return loses no audio


def voice_message(voice: Voice, header: Header) -> msg.Voice:
    return msg.Voice(
        header=header,
        id=voice.id,
        active=voice.active,
        first_sample=voice.start,
        sample_rate=RATE,
        data=array.array("f", voice.samples.tobytes()),
    )


def _installed(package: str, name: str) -> Any:
    """A message's class, or None."""
    try:
        return message_class(f"{package}/msg/{name}")
    except InputError:
        return None


class SpeechTopic:
    """The topic `speech`, in equal chunks."""

    def __init__(self, node: BaseNode, outlet: AudioOutlet) -> None:
        self._stamped = _installed("audio_common_msgs", "AudioStamped")
        self.type = "audio_common_msgs/AudioStamped" if self._stamped else "srpnmf_ros/Voice"
        if not self._stamped:
            node.get_logger().warning(
                "audio_common_msgs/AudioStamped is not installed, so `speech` is a "
                "srpnmf_ros/Voice. For whisper_ros, install mgonzs13's audio_common and restart."
            )
        self._publisher = outlet.adopt(node.publisher(self._stamped or msg.Voice, "speech", DEPTH))
        self.clear()

    def clear(self) -> None:
        self._left = np.zeros(0, np.float32)

    def publish(self, samples: Floats, end: int, id_: int, header_at: HeaderAt) -> None:
        """Send the whole chunks that these samples complete."""
        samples = np.concatenate([self._left, samples])
        whole = len(samples) - len(samples) % CHUNK
        self._left = samples[whole:]
        for first in range(0, whole, CHUNK) if self._publisher.get_subscription_count() else ():
            start = end - len(samples) + first
            chunk = Voice(id_, start, samples[first : first + CHUNK], active=id_ != 0)
            self._publisher.publish(self._message(voice_message(chunk, header_at(start))))

    def _message(self, voice: msg.Voice) -> Any:
        if not self._stamped:
            return voice
        message = self._stamped(header=voice.header)
        info, message.audio.audio_data.float32_data = message.audio.info, voice.data
        info.format, info.channels, info.rate, info.chunk = PORTAUDIO_FLOAT32, 1, RATE, CHUNK
        return message


class Humans:
    """ROS4HRI's voices (REP-155). Its ids start with a letter, so talker 3 is `v3`."""

    def __init__(self, node: BaseNode, outlet: AudioOutlet) -> None:
        self._node, self._outlet = node, outlet
        self._ids, self._audio = kinds = [
            _installed("hri_msgs", "IdsList"),
            _installed("audio_common_msgs", "AudioData"),
        ]
        names = ("hri_msgs", "audio_common_msgs")
        if missing := [name for name, kind in zip(names, kinds, strict=True) if not kind]:
            raise InputError(
                f"ros4hri needs {' and '.join(missing)}. Install what is missing and source its "
                "workspace, or leave ros4hri off."
            )
        self._tracked = node.publisher(self._ids, f"{HUMANS}/tracked", DEPTH)
        self._publishers: dict[int, tuple[Any, Any]] = {}  # the one heard longest ago first

    def publish(self, voices: Sequence[Voice], present: Sequence[int], header: Header) -> None:
        self._tracked.publish(self._ids(header=header, ids=[f"v{id_}" for id_ in present]))
        for voice in voices:
            known = self._publishers.pop(voice.id, None)
            audio, speaking = self._publishers[voice.id] = known or self._advertise(voice.id)
            speaking.publish(Bool(data=voice.active))
            pcm = pcm16(voice.samples).tobytes()
            # Two packages have the name audio_common_msgs. REP-155 means the one with `data`.
            if "data" in self._audio.get_fields_and_field_types():
                audio.publish(self._audio(data=array.array("B", pcm)))
            else:
                audio.publish(self._audio(int16_data=array.array("h", pcm)))

    def _advertise(self, id_: int) -> tuple[Any, Any]:
        if len(self._publishers) >= KEPT_VOICES:
            audio, speaking = self._publishers.pop(next(iter(self._publishers)))
            self._outlet.remove(audio)
            self._node.destroy_publisher(speaking)
        audio = self._node.create_publisher(self._audio, f"{HUMANS}/v{id_}/audio", DEPTH)
        speaking = self._node.create_publisher(Bool, f"{HUMANS}/v{id_}/is_speaking", DEPTH)
        return self._outlet.adopt(audio), speaking
