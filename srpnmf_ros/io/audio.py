"""Recordings: audio files and bags alike, read as a stream of blocks.

What is wrong with a recording that can still be used is logged as a warning, once it is read.
"""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile
from numpy.typing import NDArray

from srpnmf_ros.errors import InputError
from srpnmf_ros.io.stream import Block, Continuity
from srpnmf_ros.io.wav import inspect_wav

BLOCK_SAMPLES = 1 << 17  # of all channels; a file is read so many at a time, unless told otherwise
MAX_WHOLE_SAMPLES = 1 << 28  # 1 GiB of float32
FILE_SUFFIXES = (".wav", ".flac", ".ogg", ".mp3", ".aiff")  # looked for in a folder
BAG_SUFFIXES = (".mcap", ".db3", ".zstd", ".bag", ".active")

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Recording:
    """An input that holds audio. Each call of `blocks()` reads it from the start."""

    sample_rate: int  # at the start; a bag's may change
    channels: int
    duration: float  # s; for a bag, an estimate that leaves out lost audio
    blocks: Callable[[], Iterator[Block]]
    frame_id: str = ""


def open_audio(
    path: str | Path,
    topic: str | None = None,
    *,
    heading_topic: str | None = None,
    block_seconds: float | None = None,
) -> Recording:
    """Open an audio file or a bag.

    A bag's blocks are its messages. They carry a yaw from `heading_topic`, which is found by
    itself if None and not used if "none". A file's blocks are `block_seconds` long.
    """
    path = Path(path).expanduser()
    try:
        if not path.exists():
            raise InputError(f"{path} does not exist. Give an audio file or a bag.")
        if path.name == "metadata.yaml":
            path = path.parent
        if path.is_dir() or path.suffix.lower() in BAG_SUFFIXES:
            return _open_bag(path, topic, heading_topic)
        if not path.is_file():
            raise InputError(f"{path} is a pipe or a device. Save the audio to a file first.")
        if topic:
            raise InputError(f"{path} is not a bag, so it has no topics. Leave out the topic.")
        if heading_topic and heading_topic.lower() != "none":  # a robot's parameters may name one
            _log.warning("%s is not a bag: turns on %s are not compensated.", path, heading_topic)
        return _open_file(path, block_seconds)
    except OSError as error:
        raise InputError(f"Can't read {path}: {error.strerror}.") from None


def find_recordings(paths: Iterable[Path]) -> list[Path]:
    """The files and bags given, with a folder of audio files standing for all that are under it."""
    found = []
    for path in paths:
        files = [each for each in path.rglob("[!.]*") if each.suffix.lower() in FILE_SUFFIXES]
        if not (files or path.is_file() or any(p.suffix in BAG_SUFFIXES for p in path.glob("*"))):
            raise InputError(f"There is no speech at {path}. Give audio files or a folder of them.")
        found += sorted(files) or [path]
    return found


def read_audio(
    path: str | Path, topic: str | None = None, *, seconds: float | None = None
) -> tuple[NDArray[np.float32], int]:
    """A recording, or its first `seconds`, as samples[frame, channel] and their rate."""
    return join_blocks(open_audio(path, topic, heading_topic="none").blocks(), seconds)


def read_voice(path: str | Path, rate: int, seconds: float | None = None) -> NDArray[np.float32]:
    """A recording, or its first `seconds`, as one channel at the given rate."""
    from scipy.signal import resample_poly  # slow to import

    samples, file_rate = read_audio(path, seconds=seconds)
    return np.asarray(resample_poly(samples.mean(axis=1), rate, file_rate), np.float32)


def join_blocks(
    blocks: Iterable[Block], seconds: float | None = None
) -> tuple[NDArray[np.float32], int]:
    """Blocks as one array and its rate. Lost audio becomes silence."""
    continuity, parts, forms, size = Continuity(), [], set(), 0
    for block in blocks:
        lost, channels = continuity.add(block), block.samples.shape[1]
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


def _open_bag(path: Path, topic: str | None, heading_topic: str | None) -> Recording:
    try:
        from srpnmf_ros.io.bags.audio import AudioBag  # the nodes run without rosbags
    except ModuleNotFoundError as error:
        raise InputError(f"Reading a bag needs {error.name}: pip install rosbags.") from None
    bag = AudioBag(path, topic, heading_topic)
    frames, channels = bag.first.samples.shape
    rate = bag.first.sample_rate
    return Recording(rate, channels, bag.count * frames / rate, bag.blocks, bag.frame_id)


def _open_file(path: Path, block_seconds: float | None) -> Recording:
    wav = inspect_wav(path)
    try:
        info = soundfile.info(bytes(path))
    except TypeError:  # soundfile's answer to a name that ends in .raw
        raise InputError(f"{path} has no header to give its format. Convert it to WAV.") from None
    except RuntimeError as error:
        cause = str(error).rpartition(": ")[2].rstrip(".")
        if wav and wav.width > 4:
            cause = f"{8 * wav.width}-bit integer samples are not supported"
        elif not path.stat().st_size:
            cause = "the file is empty"
        raise InputError(
            f"Can't read {path} as audio: {cause}. Give a complete WAV or FLAC file with up to "
            "32 bits a sample, or a bag."
        ) from None
    rate, channels = info.samplerate, info.channels
    frames = wav.size // (wav.width * channels) if wav else info.frames
    size = max(1, round(block_seconds * rate) if block_seconds else BLOCK_SAMPLES // channels)
    if not frames:
        raise InputError(f"{path} holds no samples. Record it again.")

    def blocks() -> Iterator[Block]:
        position = 0
        for samples in wav.read(size) if wav and wav.is_misread else _decode(path, size):
            yield Block(samples, rate, position)
            position += len(samples)
        if not position:
            raise InputError(f"{path} is damaged: none of its audio can be read. Record it again.")
        if position < frames or (wav and wav.size != wav.promised):
            _log.warning(
                "%s is cut off or was not closed; read the %.2f s in it.", path, position / rate
            )

    return Recording(rate, channels, frames / rate, blocks)


def _decode(path: Path, frames: int) -> Iterator[NDArray[np.float32]]:
    """A file's samples, up to its end or to where it is damaged."""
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
