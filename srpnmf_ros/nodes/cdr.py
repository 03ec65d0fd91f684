"""The messages of every period, straight to and from their bytes on the wire.

With cold caches, building them as objects for rclpy takes a quarter of the time that the engine
does. Their fields are frozen, and a test holds these bytes to rclpy's own. In CDR, each number is
aligned to its size, counted from the end of the preamble.
"""

from __future__ import annotations

import struct
from collections.abc import Sequence
from types import SimpleNamespace

import numpy as np

from srpnmf_ros.engine.estimate import Estimate, Source
from srpnmf_ros.io.result_messages import LAST_SECOND
from srpnmf_ros.io.stream import NS, Block

LITTLE_ENDIAN = b"\x00\x01"
PREAMBLE = LITTLE_ENDIAN + bytes(2)  # and no options
UINT32 = struct.Struct("<I")
HEADER = struct.Struct("<iII")  # seconds, nanoseconds, and the length of the frame's name
AUDIO = struct.Struct("<QIH2xI")  # first sample, rate, channels, and the number of samples
DOA = struct.Struct("<3d4f2?")  # all of a Doa after its id


def header(stamp_ns: int, frame_id: str) -> bytes:
    """What each of the messages starts with."""
    seconds, nanoseconds = divmod(max(stamp_ns, 0), NS)
    name = frame_id.encode() + b"\0"
    return PREAMBLE + HEADER.pack(min(seconds, LAST_SECOND), nanoseconds, len(name)) + name


def audio_frame(start: bytes, block: Block) -> bytes:
    samples = block.samples.astype("<f4", copy=False)
    form = AUDIO.pack(block.first_sample, block.sample_rate, samples.shape[1], samples.size)
    return _aligned(start, 8) + form + samples.tobytes()


def doa_array(start: bytes, sources: Sequence[Source]) -> bytes:
    data = _aligned(start, 4) + UINT32.pack(len(sources))
    for each in sources:
        data = _aligned(_aligned(data, 4) + UINT32.pack(each.id), 8)
        angles = each.azimuth, each.elevation, each.azimuth_stddev
        data += DOA.pack(*each.direction, *angles, each.probability, each.active, each.ambiguous)
    return data


def source_count(start: bytes, estimate: Estimate) -> bytes:
    shares = estimate.count_probabilities
    listed = struct.pack(f"<I{len(shares)}f", len(shares), *shares)
    return _aligned(start + bytes([estimate.count]), 4) + listed


def read_audio_frame(data: bytes) -> SimpleNamespace:
    """The fields of a little-endian AudioFrame, with no copy of the samples."""
    seconds, nanoseconds, length = HEADER.unpack_from(data, len(PREAMBLE))
    name = len(PREAMBLE) + HEADER.size
    form = len(_aligned(data[: name + length], 8))
    first_sample, sample_rate, channels, size = AUDIO.unpack_from(data, form)
    return SimpleNamespace(
        header=SimpleNamespace(
            stamp=SimpleNamespace(sec=seconds, nanosec=nanoseconds),
            frame_id=data[name : name + length - 1].decode(errors="replace"),
        ),
        first_sample=first_sample,
        sample_rate=sample_rate,
        channels=channels,
        data=np.frombuffer(data, "<f4", size, form + AUDIO.size),
    )


def _aligned(data: bytes, size: int) -> bytes:
    return data + bytes((len(PREAMBLE) - len(data)) % size)
