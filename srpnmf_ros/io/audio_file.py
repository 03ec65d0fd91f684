"""One audio file, with a header or without, read a block at a time."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile
from numpy.typing import NDArray

from srpnmf_ros.acoustics.geometry import MAX_CHANNELS
from srpnmf_ros.errors import InputError, found_in
from srpnmf_ros.io.pcm import decode_pcm, sample_width
from srpnmf_ros.io.wav import PcmLayout, wav_layout
from srpnmf_ros.values import as_sample_rate, as_whole_number

RAW_SUFFIXES = (".raw", ".pcm")
RAW_FORM = "FORMAT:RATE:CHANNELS, such as s16le:16000:6"

# Where arecord's names differ from ffmpeg's and GStreamer's.
_ALSA_FORMATS = {"S24_LE": "S24_32LE", "S24_3LE": "S24LE", "FLOAT_LE": "F32", "FLOAT64_LE": "F64"}
_HEADERS = (b"RIFF", b"RF64", b"riff", b"fLaC", b"OggS", b"FORM", b"caff")
_UNKNOWN_LENGTH = 2**63 - 1  # frames
_SURROUND = (3, 5, 6, 7, 8)  # channels, which Ogg keeps in another order than WAV
_ORDER_KEPT = (b"libsndfile", b"Processed by SoX")  # in the tags of encoders that don't reorder
_OPUS_UNMAPPED = b"\xff"  # the mapping family, 18 bytes into an OpusHead, of unrelated channels

_log = logging.getLogger(__name__)

Samples = NDArray[np.float32]  # [frame, channel]


@dataclass(frozen=True)
class AudioFile:
    """What a file holds, and how to decode it so many frames at a time."""

    path: Path
    sample_rate: int
    channels: int
    frames: int
    decode: Callable[[int], Iterator[Samples]]
    is_whole: bool = True

    def read(self, frames: int) -> Iterator[Samples]:
        """The samples. A file that is cut off gives what it has, and a warning at its end."""
        count = 0
        for samples in self.decode(frames):
            count += len(samples)
            yield samples
        if not count:
            raise InputError(f"{self.path} is damaged: none of its audio can be read.")
        if count < self.frames or not self.is_whole:
            seconds = count / self.sample_rate
            _log.warning("%s is cut off or was not closed; read its %.2f s.", self.path, seconds)


def open_file(path: Path, raw: str | None = None) -> AudioFile:
    """Open a file by its header, or as the headerless PCM that `raw` describes."""
    if not path.is_file():
        raise InputError(f"{path} is a folder, a pipe or a device. Give an audio file.")
    layout = _raw_layout(path, raw) if raw else wav_layout(path)
    file = _open_pcm(path, layout) if layout else _open_encoded(path)
    if not file.frames:
        raise InputError(f"{path} holds no samples. Record it again.")
    return file


def _raw_layout(path: Path, raw: str) -> PcmLayout:
    if raw.count(":") != 2:
        raise InputError(f"--raw takes {RAW_FORM}; got {raw!r}.")
    name, rate, width = map(str.strip, raw.upper().split(":"))
    with found_in(f"--raw {raw}"):
        name = _ALSA_FORMATS.get(name, name)
        channels = as_whole_number("channels", width, (1, MAX_CHANNELS))
        sample_rate, stride = round(as_sample_rate(rate)), sample_width(name) * channels
    if _opening(path).startswith(_HEADERS):
        raise InputError(f"{path} has a header that gives its format. Leave out --raw.")
    size = path.stat().st_size
    if size % stride:
        _log.warning("%s ends within a frame: it is cut off, or its format is not %s.", path, raw)
    return PcmLayout(name, sample_rate, channels, 0, size)


def _open_pcm(path: Path, layout: PcmLayout) -> AudioFile:
    with found_in(path):
        stride = layout.channels * sample_width(layout.sample_format)
    total = layout.size // stride

    def decode(frames: int) -> Iterator[Samples]:
        with path.open("rb") as file:
            file.seek(layout.start)
            for first in range(0, total, frames):
                data = file.read(min(frames, total - first) * stride)
                yield decode_pcm(data, layout.sample_format).reshape(-1, layout.channels)

    return AudioFile(path, layout.sample_rate, layout.channels, total, decode, layout.is_whole)


def _open_encoded(path: Path) -> AudioFile:
    headerless = f"For PCM with no header, add --raw {RAW_FORM}."
    try:
        info = soundfile.info(bytes(path))
    except TypeError:  # soundfile's answer to a name that ends in .raw
        raise InputError(f"{path} has no header to give its format. {headerless}") from None
    except RuntimeError as error:
        cause = str(error).rpartition(": ")[2].rstrip(".")
        raise InputError(
            f"Can't read {path} as audio: {cause if _opening(path) else 'the file is empty'}. "
            f"Give a WAV or FLAC file, or a bag. {headerless}"
        ) from None
    if info.format == "OGG" and info.channels in _SURROUND:
        _check_order(path, info.channels)

    def decode(frames: int) -> Iterator[Samples]:
        with soundfile.SoundFile(bytes(path)) as file:
            while True:
                samples = np.full((frames, file.channels), np.nan, np.float32)
                try:
                    samples = file.read(out=samples)
                except RuntimeError:  # what was decoded before the damage is in the buffer
                    if len(samples := samples[~np.isnan(samples[:, 0])]):
                        yield samples
                    return
                if not len(samples):
                    return
                yield samples

    # A FLAC file that was piped or never closed does not say how long it is.
    total = info.frames if info.frames < _UNKNOWN_LENGTH else sum(map(len, decode(info.samplerate)))
    return AudioFile(path, info.samplerate, info.channels, total, decode, total == info.frames)


def _check_order(path: Path, channels: int) -> None:
    """Refuse Ogg in surround order. Whether an encoder moved the channels depends on its input."""
    opening = _opening(path)
    is_unmapped = opening.partition(b"OpusHead")[2][10:11] == _OPUS_UNMAPPED
    if not (is_unmapped or any(encoder in opening for encoder in _ORDER_KEPT)):
        raise InputError(
            f"{path} is Ogg Vorbis or Opus with {channels} channels. Their encoders take that for "
            "surround sound and change the channel order, so the microphones can't be told apart. "
            "Give the original recording, or restore the order: ffmpeg -i FILE audio.wav"
        )


def _opening(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(1024)
