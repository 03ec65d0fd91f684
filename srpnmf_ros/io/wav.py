"""Where the samples of a WAV, RF64 or W64 file are, and in what form.

libsndfile misreads some without a word. It believes the size in the header, which is wrong in a
file that was never closed or has passed 4 GB. It takes ffmpeg's float W64 for integers, and the
padding of `arecord -f S24_LE` for the top byte.
"""

from __future__ import annotations

import struct
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

from srpnmf_ros.errors import InputError

_PCM, _FLOAT, _EXTENSIBLE = 1, 3, 0xFFFE
_PROBE = 1 << 22  # bytes looked at, to see which end of four holds the 24 bits
_SLACK = 512  # bytes of padding or of an old tag that may end a file
_WRAP = 1 << 32  # where the sizes in a WAV header start again from zero


class PcmLayout(NamedTuple):
    """Interleaved PCM in a file."""

    sample_format: str
    sample_rate: int
    channels: int
    start: int  # bytes
    size: int
    is_whole: bool = True  # as far as a header can tell


class _Container(NamedTuple):
    first: int  # where the first chunk is
    head: struct.Struct  # a chunk's name and size
    counted: int  # bytes of that head which the size includes
    alignment: int


_RIFF = _Container(12, struct.Struct("<4sI"), 0, 2)
_CONTAINERS = {
    b"RIFF": _RIFF,
    b"RF64": _RIFF,
    b"BW64": _RIFF,
    b"riff": _Container(40, struct.Struct("<4s12xQ"), 24, 8),  # W64
}


def wav_layout(path: Path) -> PcmLayout | None:
    """The layout of a little-endian PCM or float file; None for any other file."""
    end, heads = path.stat().st_size, {}
    with path.open("rb") as file:
        if not (container := _CONTAINERS.get(file.read(4))):
            return None
        for name, _, promised in _chunks(file, container, container.first, end):
            if name == b"data":
                break
            heads[name] = file.read(min(promised, 26))
        else:
            return None
        start = file.tell()
        if promised == _WRAP - 1 and b"ds64" in heads:
            promised = int.from_bytes(heads[b"ds64"][8:16], "little")
        # What follows the samples is other chunks, or else more samples.
        sizes = range(promised, end - start + 1, _WRAP)
        ends = (size for size in sizes if _is_tail(file, container, start + size, end))
        size = next(ends, end - start)
        file.seek(start)
        probe = file.read(min(size, _PROBE))

    tag, channels, rate, _, stride, bits, _, valid, _, subtag = struct.unpack(
        "<HHIIHHHHIH", heads.get(b"fmt ", b"").ljust(26, b"\0")
    )
    tag, valid = (subtag, valid) if tag == _EXTENSIBLE else (tag, bits)
    if tag not in (_PCM, _FLOAT) or not (channels and bits and rate):
        return None
    if tag == _PCM and bits > 32:
        raise InputError(
            f"Can't read {path} as audio: {bits}-bit integer samples are not supported. "
            "Convert it to float, or to 32 bits or fewer."
        )
    width = 4 if bits == 24 and stride == 4 * channels else -(-bits // 8)
    sample_format = f"{'F' if tag == _FLOAT else 'S' if width > 1 else 'U'}{8 * width}"
    # The standard wants the low byte empty. Where it is in use, the high byte is the padding.
    if (valid, width) == (24, 4) and any(probe[::4]) and set(probe[3::4]) <= {0, 255}:
        sample_format = "S24_32"
    return PcmLayout(sample_format, rate, channels, start, size, size % _WRAP == promised % _WRAP)


def _chunks(
    file: BinaryIO, container: _Container, position: int, end: int
) -> Iterator[tuple[bytes, int, int]]:
    """The name, start and size of each chunk from `position` on. The file is left at its start."""
    head = container.head
    while position + head.size <= end:
        file.seek(position)
        name, size = head.unpack(file.read(head.size))
        if not (name.isascii() and name.decode().isprintable()):
            return
        size = max(size - container.counted, 0)
        yield name, position + head.size, size
        position += head.size + size + -size % container.alignment


def _is_tail(file: BinaryIO, container: _Container, position: int, end: int) -> bool:
    """Whether the rest of the file is metadata, and no audio."""
    file.seek(position)
    if end - position < _SLACK or file.read(8).startswith((b"ID3\3", b"ID3\4", b"APETAGEX")):
        return True
    starts = position, position + -position % container.alignment  # some writers don't pad
    return any(
        abs(start + size - end) < _SLACK
        for first in starts
        for _, start, size in _chunks(file, container, first, end)
    )
