"""The part of a recording that a scene plays."""

from __future__ import annotations

import math
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from srpnmf_ros.errors import InputError
from srpnmf_ros.io.audio import read_voice

Samples = NDArray[np.float32]
Audio = Path | Samples  # a file, or one channel at the scene's rate

LEAD_IN = 30.0  # s of silence that a file may start with
READ_STEP = 120.0  # s; files are read in multiples of this, so that scenes share what was read
FRAME = 0.01  # s over which loudness is judged
FADE = 0.005  # s at each end, against clicks
QUIET = 1e-3, 1e-2  # of the loudest frame's power: silence for certain, and sound for certain
OVER_FLOOR = 4.0  # between the two, sound has this many times the power of the background


def excerpt(
    audio: Audio, rate: int, offset: float, frames: int, *, loop: bool, raw: str | None = None
) -> Samples:
    """Up to `frames` from the first sound after `offset` seconds, with no silence at the ends.

    So the times that a scene gives for it are true. With `loop` it fills all the frames.
    """
    if isinstance(audio, np.ndarray):
        samples, loud = audio.astype(np.float32), _loud_frames(audio, rate)
    else:
        seconds = READ_STEP * math.ceil((offset + frames / rate + LEAD_IN) / READ_STEP)
        path = Path(audio)
        samples, loud = _read(path, path.exists() and path.stat().st_mtime_ns, rate, seconds, raw)
    if not len(loud):
        name = "A sound" if isinstance(audio, np.ndarray) else audio
        raise InputError(f"{name} is silent. Give a recording in which something can be heard.")
    first = loud[np.searchsorted(loud, int(offset * rate) % (loud[-1] + 1))]
    last = loud[-1] + round(FRAME * rate)
    if loop:
        played = np.resize(np.roll(samples[loud[0] : last], loud[0] - first), frames)
    else:
        played = samples[first:last][:frames].copy()
    fade = np.linspace(0, 1, round(FADE * rate) + 1)[1:][: len(played)]
    played[: len(fade)] *= fade
    played[::-1][: len(fade)] *= fade
    return played


@lru_cache(maxsize=256)
def _read(
    path: Path, _version: int, rate: int, seconds: float, raw: str | None
) -> tuple[Samples, NDArray[np.intp]]:
    samples = read_voice(path, rate, seconds, raw)
    return samples, _loud_frames(samples, rate)


def _loud_frames(samples: Samples, rate: int) -> NDArray[np.intp]:
    """The first sample of each frame that is not silence."""
    starts = np.arange(0, len(samples), round(FRAME * rate))
    power = np.add.reduceat(np.square(samples - samples.mean()), starts)
    silence = np.clip(OVER_FLOOR * np.quantile(power, 0.1), *np.multiply(QUIET, power.max()))
    return starts[power > silence]
