"""Raw PCM bytes to float samples."""

from __future__ import annotations

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from srpnmf_ros.errors import InputError

# GStreamer's names: S16LE, U8, F32BE; S24LE is packed, and S24_32LE is the low 24 bits of 32.
_NAME = re.compile(r"([SUF])(\d\d?)(?:_(32))?_?(LE|BE)?")
_BITS = {"S": (8, 16, 18, 20, 24, 32), "U": (8, 16, 18, 20, 24, 32), "F": (32, 64)}


def sample_width(sample_format: str) -> int:
    """The bytes that one sample takes."""
    return _parse(sample_format)[2]


def decode_pcm(data: Any, sample_format: str) -> NDArray[np.float32]:
    """The samples in a buffer of bytes, at full scale ±1."""
    kind, bits, width, order = _parse(sample_format)
    raw = np.frombuffer(data, np.uint8)
    if len(raw) % width:
        raise InputError(f"{len(raw)} bytes are not a whole number of {sample_format} samples.")
    if kind == "F":
        with np.errstate(over="ignore", invalid="ignore"):  # the engine copes with what results
            return raw.view(f"{order}f{width}").astype(np.float32)
    if kind == "S" and (bits, width) in ((16, 2), (32, 4)):  # the usual ones, in one pass
        return np.multiply(raw.view(f"{order}i{width}"), 2.0 ** (1 - bits), dtype=np.float32)

    if width == 3:
        padded = np.zeros((len(raw) // 3, 4), np.uint8)
        padded[:, :3] = raw.reshape(-1, 3)[:, :: -1 if order == ">" else 1]
        words = padded.view("<u4").ravel()
    else:
        words = raw.view(f"{order}u{width}").astype(np.uint32)
    words <<= np.uint32(32 - bits)
    if kind == "U":
        words ^= np.uint32(1 << 31)
    return words.view(np.int32).astype(np.float32) * np.float32(2.0**-31)


def _parse(sample_format: str) -> tuple[str, int, int, str]:
    """A format's kind, its bits, the bytes that hold them, and numpy's sign for their order."""
    match = _NAME.fullmatch(sample_format.upper())
    if not match or int(match[2]) not in _BITS[match[1]]:
        raise InputError(
            f"Unknown sample format {sample_format!r}. Use PCM such as S16LE, S24LE or F32LE."
        )
    kind, bits, padded, order = match.groups()
    return kind, int(bits), -(-int(padded or bits) // 8), ">" if order == "BE" else "<"
