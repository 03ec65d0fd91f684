"""Raw PCM bytes to float samples."""

from __future__ import annotations

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from srpnmf_ros.errors import InputError

# GStreamer's names: S16LE, U8, F32BE; S24LE is packed, and S24_32LE is the low 24 bits of 32.
_NAME = re.compile(r"([SU](?=8|16|18|20|24|32)|F(?=32|64))(\d\d?)(?:_(32))?_?(LE|BE)?")


def decode_pcm(data: Any, sample_format: str) -> NDArray[np.float32]:
    """The samples in a buffer of bytes, at full scale ±1."""
    match = _NAME.fullmatch(sample_format.upper())
    if not match:
        raise InputError(f"Unknown sample format {sample_format!r}. Record PCM, such as S16LE.")
    kind, bits, order = match[1], int(match[2]), ">" if match[4] == "BE" else "<"
    width = -(-int(match[3] or bits) // 8)
    raw = np.frombuffer(data, np.uint8)
    if len(raw) % width:
        raise InputError(f"{len(raw)} bytes are not a whole number of {sample_format} samples.")
    if kind == "F":
        with np.errstate(over="ignore", invalid="ignore"):  # the engine copes with what results
            return raw.view(f"{order}f{width}").astype(np.float32)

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
