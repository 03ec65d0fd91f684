"""The sources and the synthetic sounds as short mono files, sorted by kind and by use."""

import re
import zlib
from collections.abc import Iterator
from enum import Enum
from functools import cache
from io import BytesIO
from pathlib import Path

import numpy as np
import soundfile
from scipy.signal import resample_poly

from srpnmf_ros.acoustics.spectra import Floats
from training.random_draws import Random, pick
from training.sources import Corpus
from training.synthesis import GENERATORS, RATE, Band, faster

# How often each kind is drawn.
SPEECH = {"sentences": 5.0, "phrases": 2.5, "words": 2.0, "high": 1.2}
SOUNDS = {"cries": 2.0, "noises": 1.0, "effects": 2.0, "music": 1.5, "tunes": 2.0, "synthetic": 3.5}

LONGEST = 16 * RATE  # samples; a longer recording becomes several clips
EDGE = {"speech": 0.01, "sound": 0.001}  # of the loudest moment's power, at which a clip is trimmed
MOMENT = RATE // 50  # samples
TUNES, SYNTHETIC = 700, 2400


class Use(Enum):
    """What a speaker or a kind of sound is for."""

    BOTH = "both"  # every network
    PEAKS = "peaks"  # new to the speech network, so that the later ones learn how far it errs
    CHECK = "check"  # no network: for validation


SHARES = (Use.BOTH,) * 15 + (Use.PEAKS,) * 3 + (Use.CHECK,) * 2


class Clips:
    """A folder of them: KIND/USE/NAME.wav."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def draw(self, random: Random, kinds: dict[str, float], uses: dict[Use, float]) -> Path:
        shelves = {
            self.folder / kind / use.value: weight * share
            for kind, weight in kinds.items()
            for use, share in uses.items()
        }
        files = _files_in(pick(random, {key: shelves[key] for key in shelves if _files_in(key)}))
        return files[random.integers(len(files))]

    def add(self, kind: str, name: str, group: str, sound: Floats) -> None:
        """Clips of one `group` get the same use."""
        shelf = self.folder / kind / SHARES[zlib.crc32(group.encode()) % len(SHARES)].value
        shelf.mkdir(parents=True, exist_ok=True)
        for n, piece in enumerate(np.array_split(sound, 1 + len(sound) // LONGEST)):
            if len(piece) > MOMENT and piece.any():
                piece = _trimmed(piece, EDGE["speech" if kind in SPEECH else "sound"])
                soundfile.write(shelf / f"{name}-{n}.wav", 0.9 * piece / np.abs(piece).max(), RATE)

    def add_corpus(self, corpus: Corpus, downloads: Path) -> None:
        random = np.random.default_rng(0)
        for n, (path, content) in enumerate(corpus.read(downloads)):
            kind, name = corpus.kind_of(path) or "", f"{corpus.name}{n}"
            if kind == "instruments":
                (font := self.folder / "instruments.sf2").write_bytes(content)
                band = Band(font)
                for tune in (f"tune{each}" for each in range(TUNES)):
                    self.add("tunes", tune, tune, band.tune(random))
                continue
            group = match[0] if (match := re.search(corpus.apart, path)) else path
            for sound in _decoded(content):
                self.add(kind, name, group, sound)
                if kind in SPEECH and random.random() < 0.15:  # a small child's pitch and formants
                    self.add("high", name, group, faster(sound, random.uniform(1.25, 1.7)))

    def add_synthetic(self, count: int = SYNTHETIC) -> None:
        for n in range(count):
            sound = GENERATORS[n % len(GENERATORS)](np.random.default_rng(n))
            self.add("synthetic", str(n), str(n), sound)


@cache
def _files_in(shelf: Path) -> list[Path]:
    return sorted(shelf.glob("*.wav"))


def _decoded(content: bytes) -> Iterator[Floats]:
    """Nothing for the few files that libsndfile can't read."""
    try:
        samples, rate = soundfile.read(BytesIO(content), dtype="float32", always_2d=True)
    except soundfile.LibsndfileError:
        return
    yield resample_poly(samples.mean(axis=1), RATE, rate)


def _trimmed(sound: Floats, edge: float) -> Floats:
    """Without the quiet before and after, so that a scene's times are true of it."""
    power = sound[: len(sound) // MOMENT * MOMENT].reshape(-1, MOMENT).var(axis=1)
    first, last = np.flatnonzero(power >= edge * power.max())[[0, -1]]
    return sound[first * MOMENT : (last + 2) * MOMENT]
