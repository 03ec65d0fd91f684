"""Recordings: audio files and bags alike, read as a stream of blocks.

What is wrong with a recording that can still be used is logged as a warning, once it is read.
"""

from __future__ import annotations

import logging
import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from srpnmf_ros.errors import InputError
from srpnmf_ros.io.audio_file import RAW_SUFFIXES, AudioFile, open_file
from srpnmf_ros.io.stream import Block, Continuity
from srpnmf_ros.values import as_path

BLOCK_SAMPLES = 1 << 17  # of all channels; a file is read so many at a time, unless told otherwise
MAX_WHOLE_SAMPLES = 1 << 28  # 1 GiB of float32
FILE_SUFFIXES = (".wav", ".flac", ".ogg", ".opus", ".mp3", ".aiff", ".w64")  # sought in a folder
BAG_SUFFIXES = (".mcap", ".db3", ".zstd", ".bag", ".active")

_log = logging.getLogger(__name__)

Inputs = str | Path | Sequence[str | Path]  # a file, a bag, or a mono file for each channel


@dataclass(frozen=True)
class AudioReader:
    """An input that holds audio. Each call of `blocks()` reads it from the start."""

    sample_rate: int  # at the start; a bag's may change
    channels: int
    duration: float  # s; for a bag, an estimate that leaves out lost audio
    blocks: Callable[[], Iterator[Block]]
    frame_id: str = ""  # the array's
    fixed_frame: str = ""  # that its poses are in
    pose_source: str = ""  # where they come from, in words


def open_audio(
    path: Inputs,
    topic: str | None = None,
    *,
    raw: str | None = None,
    heading_topic: str | None = None,
    fixed_frame: str | None = None,
    frame_id: str = "",
    block_seconds: float | None = None,
) -> AudioReader:
    """Open an audio file, a bag, or a list of mono files in channel order.

    `raw`, such as "s16le:16000:6", gives the format, rate and channels of files with no header.
    A file's blocks are `block_seconds` long, and a bag's are its messages. These carry the array's
    pose: from TF with a `fixed_frame`, or else from `heading_topic`, which is found by itself if
    None and not used if "none". `frame_id` is the array's TF frame, if the audio names another.
    """
    paths = _paths(path)
    try:
        for each in paths:
            if not each.exists():
                raise InputError(f"{each} does not exist. Give an audio file or a bag.")
        first = paths[0]
        if is_bag(first):
            if raw or len(paths) > 1:
                raise InputError(f"{first} is a folder or a bag. Give it alone, with no --raw.")
            return _open_bag(first, topic, heading_topic, fixed_frame or "", frame_id)
        if topic:
            raise InputError(f"{first} is not a bag, so it has no topics. Leave out the topic.")
        moves = fixed_frame or heading_topic or "none"  # a robot's parameters may name one
        if moves.lower() != "none":
            _log.warning("%s is not a bag: turns in %s are not compensated.", first, moves)
        audio = _join_files([open_file(each, raw) for each in paths], block_seconds)
        return replace(audio, frame_id=frame_id)
    except OSError as error:
        raise InputError(f"Can't read {error.filename or paths[0]}: {error.strerror}.") from None


def is_bag(path: Inputs) -> bool:
    """Whether `open_audio` takes this for a bag, which may bring the array's poses."""
    first = _paths(path)[0]
    return os.path.isdir(first) or first.suffix.lower() in BAG_SUFFIXES  # noqa: PTH112


def find_recordings(paths: Iterable[Path], raw: str | None = None) -> list[Path]:
    """The files and bags given, with a folder of audio files standing for all that are under it."""
    found, suffixes = [], RAW_SUFFIXES if raw else FILE_SUFFIXES
    for path in paths:
        files = [each for each in path.rglob("[!.]*") if each.suffix.lower() in suffixes]
        if not (files or path.is_file() or any(p.suffix in BAG_SUFFIXES for p in path.glob("*"))):
            raise InputError(f"There is no audio at {path}. Give audio files or a folder of them.")
        found += sorted(files) or [path]
    return found


def read_audio(
    path: Inputs, topic: str | None = None, *, raw: str | None = None, seconds: float | None = None
) -> tuple[NDArray[np.float32], int]:
    """A recording, or its first `seconds`, as samples[frame, channel] and their rate."""
    return join_blocks(open_audio(path, topic, raw=raw, heading_topic="none").blocks(), seconds)


def read_voice(
    path: str | Path, rate: int, seconds: float | None = None, raw: str | None = None
) -> NDArray[np.float32]:
    """A recording, or its first `seconds`, as one channel at the given rate."""
    from scipy.signal import resample_poly  # slow to import

    samples, file_rate = read_audio(path, raw=raw, seconds=seconds)
    return np.asarray(resample_poly(samples.mean(axis=1), rate, file_rate), np.float32)


def join_blocks(
    blocks: Iterable[Block], seconds: float | None = None
) -> tuple[NDArray[np.float32], int]:
    """Blocks as one array and its rate. Lost audio becomes silence."""
    continuity, parts, forms, size = Continuity(), [], set(), 0
    for block in blocks:
        lost, channels = continuity.add(block), block.samples.shape[1]
        if seconds is not None:  # the rest of a longer gap is cut off anyway
            lost = min(lost, round(seconds * block.sample_rate))
        forms.add((block.sample_rate, channels))
        if len(forms) > 1:
            raise InputError("The audio changes its rate or channels midway. Cut it there.")
        size += (lost + len(block.samples)) * channels
        if size > MAX_WHOLE_SAMPLES:
            limit = MAX_WHOLE_SAMPLES / channels / block.sample_rate / 60
            raise InputError(f"This holds all the audio in memory. Cut it to {limit:.0f} minutes.")
        parts += [np.zeros((lost, channels), np.float32), block.samples]
        if seconds is not None and continuity.elapsed >= seconds:
            break
    rate = block.sample_rate
    return np.concatenate(parts)[: None if seconds is None else round(seconds * rate)], rate


def _paths(inputs: Inputs) -> list[Path]:
    paths = map(as_path, [inputs] if isinstance(inputs, str | os.PathLike) else inputs)
    return [path.parent if path.name == "metadata.yaml" else path for path in paths]


def _open_bag(
    path: Path, topic: str | None, heading_topic: str | None, fixed_frame: str, frame_id: str
) -> AudioReader:
    try:
        from srpnmf_ros.io.bags.audio import AudioBag  # the nodes run without rosbags
    except ModuleNotFoundError as error:
        raise InputError(f"Reading a bag needs {error.name}: pip install rosbags.") from None
    bag = AudioBag(path, topic, heading_topic, fixed_frame, frame_id)
    frames, channels = bag.first.samples.shape
    rate = bag.first.sample_rate
    duration = bag.count * frames / rate
    return AudioReader(
        rate, channels, duration, bag.blocks, bag.frame_id, bag.fixed_frame, bag.pose_source
    )


def _join_files(files: list[AudioFile], block_seconds: float | None) -> AudioReader:
    if len(files) > 1:
        _check_together(files)
    rate, channels = files[0].sample_rate, sum(file.channels for file in files)
    size = max(1, round(block_seconds * rate) if block_seconds else BLOCK_SAMPLES // channels)

    def blocks() -> Iterator[Block]:
        position = 0
        for parts in zip(*(file.read(size) for file in files), strict=False):
            frames = min(map(len, parts))
            samples = np.hstack([part[:frames] for part in parts]) if parts[1:] else parts[0]
            yield Block(samples, rate, position)
            position += frames

    return AudioReader(rate, channels, min(file.frames for file in files) / rate, blocks)


def _check_together(files: list[AudioFile]) -> None:
    """Refuse files that can't be the channels of one recording, and warn of doubtful ones."""
    first = files[0]
    for file in files:
        if file.channels > 1:
            raise InputError(
                f"Several files stand for one recording, so each must be mono; {file.path} has "
                f"{file.channels} channels. Give one recording at a time."
            )
        if file.sample_rate != first.sample_rate:
            raise InputError(
                f"{file.path} is at {file.sample_rate} Hz and {first.path} at "
                f"{first.sample_rate} Hz. Give the files of one recording."
            )
    shortest = min(files, key=lambda file: file.frames)
    if extra := max(file.frames for file in files) - shortest.frames:
        _log.warning(
            "The files differ in length by %d samples; reading to the end of %s. Directions are "
            "right only if all start at the same sample.",
            extra,
            shortest.path,
        )
    names = [str(file.path) for file in files]
    by_number = sorted(names, key=lambda name: re.sub(r"\d+", lambda n: n[0].zfill(20), name))
    if names == sorted(names) != by_number:  # as a shell expands mic*.wav
        _log.warning("The files are in alphabetical order, with 10 before 2. List them by channel.")
