"""Voices as WAV files, written piece by piece."""

import re
import struct
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from numpy.typing import NDArray

from srpnmf_ros.acoustics.spectra import Floats
from srpnmf_ros.errors import InputError
from srpnmf_ros.io.writers.output import Paths, new_folder, protect_inputs
from srpnmf_ros.separation.frames import RATE
from srpnmf_ros.separation.pipeline import Voice

MAX_HOURS = 36  # about what a WAV file holds
WIDTH = 2  # bytes in a sample
HEADER = struct.Struct("<4sI4s 4sIHHIIHH 4sI")
NAME = re.compile(r"[1-9][0-9]*\.wav")


def pcm16(samples: Floats) -> NDArray[np.int16]:
    return np.rint(samples * 32768).clip(-32768, 32767).astype("<i2")


def check_length(samples: int) -> None:
    """Refuse a timeline that is too long to be held whole."""
    if (hours := samples / RATE / 3600) > MAX_HOURS:
        raise InputError(
            f"The audio and its gaps last {hours:.0f} hours, and the limit for whole voices is "
            f"{MAX_HOURS}. Split the recording."
        )


class VoiceFiles:
    """ID.wav for each talker. Silence is left as holes, which cost neither time nor space."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._spoken: Counter[str] = Counter()  # samples, by file name

    def write(self, voices: Iterable[Voice]) -> None:
        for voice in voices:
            check_length(voice.end)
            name = f"{voice.id}.wav"
            with (self._folder / name).open("r+b" if name in self._spoken else "wb") as file:
                file.seek(HEADER.size + WIDTH * voice.start)
                file.write(pcm16(voice.samples).tobytes())
            self._spoken[name] += voice.active * len(voice.samples)

    def close(self, length: int) -> None:
        """Give every file this many samples, and its header."""
        check_length(length)
        size = WIDTH * length
        for name in self._spoken:
            with (self._folder / name).open("r+b") as file:
                file.write(_header(size))
                file.truncate(HEADER.size + size)

    def spoken(self) -> dict[str, float]:
        """For how many seconds each file's talker spoke."""
        return {name: samples / RATE for name, samples in self._spoken.items()}


@contextmanager
def voice_folder(folder: Path, inputs: Paths, force: bool) -> Iterator[VoiceFiles]:
    """Files that appear in the folder on success, in place of all its voices if that is forced."""
    inputs = list(inputs)
    try:
        with new_folder(folder), TemporaryDirectory(prefix=".srpnmf-", dir=folder) as drafts:
            _replaceable(folder, inputs, force)
            yield VoiceFiles(Path(drafts))
            for old in _replaceable(folder, inputs, force):  # some may have appeared meanwhile
                if _is_voice(old):  # or it would pass for a talker of this run
                    old.unlink()
            for draft in list(Path(drafts).iterdir()):
                draft.replace(folder / draft.name)
    except OSError as error:
        raise InputError(f"Can't write to {folder}: {error.strerror}.") from None


def _replaceable(folder: Path, inputs: Paths, force: bool) -> list[Path]:
    """The files that are named as voices are."""
    old = sorted(each for each in folder.iterdir() if NAME.fullmatch(each.name))
    protect_inputs(old, inputs)
    if old and not force:
        raise InputError(f"{old[0]} exists already. Choose another folder, or add --force.")
    return old


def _header(size: int) -> bytes:
    """For `size` bytes of samples."""
    riff = b"RIFF", HEADER.size - 8 + size, b"WAVE"
    mono_pcm = b"fmt ", 16, 1, 1, RATE, WIDTH * RATE, WIDTH, 8 * WIDTH
    return HEADER.pack(*riff, *mono_pcm, b"data", size)


def _is_voice(path: Path) -> bool:
    """Whether a file is in just the form that we write."""
    size = path.stat().st_size - HEADER.size if path.is_file() else 0
    if not 0 < size <= WIDTH * RATE * 3600 * MAX_HOURS:
        return False
    with path.open("rb") as file:
        return file.read(HEADER.size) == _header(size)
