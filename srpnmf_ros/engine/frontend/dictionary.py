"""A dictionary of speech atoms: learning one, storing it, and fitting it to a stream's bins."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO
from zipfile import ZipFile

import numpy as np
from numpy.typing import NDArray

from srpnmf_ros.acoustics.spectra import GROUP_PHASE, HOP_TIME, Floats, Framing
from srpnmf_ros.engine.frontend.nmf import learn_atoms
from srpnmf_ros.errors import InputError

SHIPPED = Path(__file__).with_name("dictionary.npz")
FORMAT = 1
MAX_ATOMS = 128
MAX_BYTES = 1 << 20  # unpacked; the most atoms take a twentieth of this
STEP = 100.0  # Hz; atoms that resolve harmonics locate no better
# Hz, on which atoms are learned. Lower down, speech is loud but says little of direction.
FREQUENCIES = np.arange(200, 8000, STEP)
MIN_SPEECH = 2.0  # s
SPEECH_FLOOR = 0.3  # frames with less than this share of the mean level are pauses


def compress(power: Floats) -> Floats:
    """What NMF sees of power[frame, bin]: the magnitudes' square roots, [bin, frame]."""
    return np.sqrt(np.sqrt(power)).T


@dataclass(frozen=True)
class Dictionary:
    frequencies: NDArray[np.float64]  # Hz
    atoms: Floats  # [frequency, atom]

    @classmethod
    def learn(cls, frames: Iterable[Floats], *, atoms: int, beta: float) -> Dictionary:
        """Learn from what `speech_frames` gives for each recording."""
        magnitudes = np.concatenate(list(frames), axis=1)
        if magnitudes.shape[1] * HOP_TIME < MIN_SPEECH:
            raise InputError(f"A dictionary needs at least {MIN_SPEECH:g} s of speech. Give more.")
        learned = learn_atoms(magnitudes, atoms=atoms, beta=beta)
        return cls(FREQUENCIES, learned[:, np.argsort(FREQUENCIES @ learned)])

    @classmethod
    def load(cls, path: str | Path) -> Dictionary:
        remedy = "`srpnmf train` makes one."
        try:
            with ZipFile(Path(path).expanduser()) as archive:
                if sum(each.file_size for each in archive.infolist()) > MAX_BYTES:
                    raise MemoryError
            with np.load(Path(path).expanduser()) as file:
                version = int(file["format"])
                frequencies = file["frequencies"].astype(float)
                atoms = file["atoms"].astype(np.float32)
        except MemoryError:  # also where an array's header claims more than the file holds
            raise InputError(
                f"The dictionary {path} is too large: the limits are {MAX_ATOMS} atoms and "
                f"{MAX_BYTES >> 20} MB. {remedy}"
            ) from None
        except Exception as error:  # zipfile, its decompressors and numpy each have their own
            cause = getattr(error, "strerror", None) or "not a dictionary"
            raise InputError(f"Can't read the dictionary {path}: {cause}. {remedy}") from None
        if version > FORMAT:
            raise InputError(f"The dictionary {path} is from a later release. Upgrade srpnmf_ros.")
        fits = atoms.ndim == 2 and frequencies.shape == atoms.shape[:1] and atoms.size
        fits = fits and atoms.shape[1] <= MAX_ATOMS and (np.diff(frequencies) > 0).all()
        if not (fits and ((atoms >= 0) & (atoms < 1e9)).all()):
            raise InputError(f"The dictionary {path} is damaged. {remedy}")
        return cls(frequencies, atoms)

    def save(self, file: BinaryIO) -> None:
        np.savez(file, format=FORMAT, frequencies=self.frequencies, atoms=self.atoms)

    def on(self, frequencies: NDArray[np.float64], count: int = 0) -> Floats:
        """atoms[bin, atom], each summing to 1. Another `count` blends neighbouring atoms."""
        atoms = _interpolate(frequencies, self.frequencies, self.atoms.T) + 1e-6
        have = atoms.shape[1]
        count = count or have
        apart = np.abs(np.arange(have)[:, None] - (np.arange(count) + 0.5) * have / count + 0.5)
        atoms = atoms @ np.maximum(1 - apart / max(1, have / count), 0)
        return (atoms / atoms.sum(axis=0)).astype(np.float32)


def speech_frames(samples: Floats, rate: float) -> Floats:
    """The frames of samples[sample, channel] that aren't pauses, as magnitudes[bin, frame]."""
    framing = Framing(rate, (0, math.inf), period=0.1, delay=GROUP_PHASE / STEP)
    samples = np.pad(np.nan_to_num(samples, posinf=0, neginf=0), ((0, framing.span), (0, 0)))
    power = framing.by_group(
        np.square(np.abs(framing.spectra(samples)[..., framing.band]).mean(axis=1))
    )
    level = compress(power).sum(axis=0)
    spoken = power[level * len(level) > SPEECH_FLOOR * level.sum()]
    return compress(_interpolate(FREQUENCIES, framing.frequencies, spoken).T.astype(np.float32))


def _interpolate(new: NDArray[np.float64], old: NDArray[np.float64], rows: Floats) -> Floats:
    return np.array([np.interp(new, old, row) for row in rows], np.float32).reshape(-1, len(new)).T
