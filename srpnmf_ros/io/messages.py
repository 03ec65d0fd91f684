"""Audio messages to blocks: ours and other packages', from rclpy or from a bag.

Messages are told apart by their fields, because two packages are called `audio_common_msgs`.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from srpnmf_ros.errors import InputError
from srpnmf_ros.io.pcm import decode_pcm
from srpnmf_ros.io.stream import Block
from srpnmf_ros.io.timeline import Timeline
from srpnmf_ros.io.transforms import stamp_of

# The fields that make a message audio, but for ros-drivers' AudioData, which is bytes alone.
AUDIO_FIELDS = (
    {"header", "first_sample", "sample_rate", "channels", "data"},
    {"format", "channel_count", "sampling_frequency", "data"},  # audio_utils
    {"header", "audio"},  # AudioDataStamped and AudioStamped
    {"audio_data", "info"},  # the Audio in an AudioStamped
)
INFO_FIELDS = {"channels", "sample_rate", "sample_format", "coding_format"}

_AUDIO_UTILS_FORMATS = {"float": "F32", "double": "F64"} | {
    f"{sign}_{size}": sign[0] + size.replace("padded_24", "24_32")
    for sign in ("signed", "unsigned")
    for size in ("8", "16", "24", "padded_24", "32")
}
_TYPED_ARRAYS = {"float32": "F32", "int32": "S32", "int16": "S16", "int8": "S8", "uint8": "U8"}
_PCM_CODINGS = ("wave", "wav", "pcm", "raw", "")


class Decoder:
    """Turns the messages of one audio topic into blocks.

    Set `info` to the latest `AudioInfo`, which describes `AudioData` and `AudioDataStamped`.
    """

    def __init__(self) -> None:
        self.info: Any = None
        self._timeline = Timeline()

    def decode(self, message: Any, received_ns: int = 0) -> list[Block]:
        """The blocks that are ready: as a rule one, but see `Timeline`. Raises InputError."""
        values, channels, rate = self._unpack(message)
        if channels < 1 or rate < 1 or len(values) % channels:
            raise InputError(
                f"A malformed audio message: {len(values)} samples in {channels} channel(s) at "
                f"{rate} Hz. Check the driver that publishes it."
            )
        if not len(values):
            return []
        samples = values.reshape(-1, channels)
        if hasattr(message, "first_sample"):
            return [Block(samples, rate, message.first_sample, stamp_of(message, 0))]
        return self._timeline.place(samples, rate, stamp_of(message, received_ns))

    def flush(self) -> list[Block]:
        """The blocks still held back, when the stream has ended or fallen silent."""
        return self._timeline.flush()

    def _unpack(self, message: Any) -> tuple[NDArray[np.float32], int, int]:
        """Interleaved samples, the number of channels and the sample rate."""
        if hasattr(message, "first_sample"):
            return np.asarray(message.data, np.float32), message.channels, message.sample_rate
        if hasattr(message, "sampling_frequency"):
            name = _AUDIO_UTILS_FORMATS.get(message.format.lower(), message.format)
            return decode_pcm(message.data, name), message.channel_count, message.sampling_frequency

        audio = getattr(message, "audio", message)
        if hasattr(audio, "audio_data"):
            arrays = {kind: getattr(audio.audio_data, f"{kind}_data", ()) for kind in _TYPED_ARRAYS}
            kind = max(arrays, key=lambda kind: len(arrays[kind]))
            values = decode_pcm(np.ascontiguousarray(arrays[kind], kind), _TYPED_ARRAYS[kind])
            return values, audio.info.channels, audio.info.rate

        if not hasattr(audio, "data"):
            raise InputError(f"{type(message).__name__} is not a known kind of audio message.")
        if self.info is None:
            raise InputError("No AudioInfo message has given this audio's rate and channels.")
        if self.info.coding_format.lower() not in _PCM_CODINGS:
            raise InputError(
                f"The audio is coded as {self.info.coding_format}, which loses the delays between "
                "microphones. Run audio_capture with format:=wave and all the array's channels."
            )
        values = decode_pcm(audio.data, self.info.sample_format)
        return values, self.info.channels, self.info.sample_rate
