"""The WAV files that libsndfile misreads without a word, read here as raw PCM.

`arecord -f S24_LE` puts 24 bits in the low end of four bytes, and a recorder that is killed
leaves a header that promises no samples.
"""

from __future__ import annotations

import struct
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from srpnmf_ros.io.pcm import decode_pcm

_PCM, _FLOAT, _EXTENSIBLE = 1, 3, 0xFFFE
_PROBE = 1 << 22  # bytes looked at, to see which end of four holds the 24 bits


@dataclass(frozen=True)
class Wav:
    """Where a WAV file's samples are, and in what form."""

    path: Path
    channels: int
    width: int  # bytes a sample
    sample_format: str
    start: int
    size: int  # bytes of samples in the file
    promised: int  # and in the header
    is_misread: bool  # by libsndfile

    def read(self, frames: int) -> Iterator[NDArray[np.float32]]:
        """The samples, [frame, channel], so many frames at a time."""
        stride = self.channels * self.width
        left = self.size - self.size % stride
        with self.path.open("rb") as file:
            file.seek(self.start)
            while data := file.read(min(left, frames * stride)):
                left -= len(data)
                yield decode_pcm(data, self.sample_format).reshape(-1, self.channels)


def inspect_wav(path: Path) -> Wav | None:
    """The layout of a little-endian PCM or float WAV file; None for any other file."""
    with path.open("rb") as file:
        riff, form = file.read(12), b""
        if riff[:4] != b"RIFF" or riff[8:] != b"WAVE":
            return None
        while len(head := file.read(8)) == 8:
            name, promised = struct.unpack("<4sI", head)
            start = file.tell()
            if name == b"data":
                break
            if name == b"fmt ":
                form = file.read(min(promised, 26))
            file.seek(start + promised + promised % 2)
        else:
            return None
        probe = file.read(min(promised or _PROBE, _PROBE))

    tag, channels, _, _, stride, bits, _, valid, _, subtag = struct.unpack(
        "<HHIIHHHHIH", form.ljust(26, b"\0")
    )
    tag, valid = (subtag, valid) if tag == _EXTENSIBLE else (tag, bits)
    if tag not in (_PCM, _FLOAT) or not channels or not bits:
        return None
    width = 4 if bits == 24 and stride == 4 * channels else -(-bits // 8)
    sample_format = f"{'F' if tag == _FLOAT else 'S' if width > 1 else 'U'}{8 * width}"
    # The standard wants the low byte empty. Where it is in use, the high byte is the padding.
    if (valid, width) == (24, 4) and any(probe[::4]) and set(probe[3::4]) <= {0, 255}:
        sample_format = "S24_32"
    size = path.stat().st_size - start
    unfinished = promised == 0 and int.from_bytes(riff[4:8], "little") <= start
    misread = unfinished or sample_format == "S24_32" or 8 * width >= bits + 8
    size = size if unfinished else min(size, promised)
    return Wav(path, channels, width, sample_format, start, size, promised, misread)
