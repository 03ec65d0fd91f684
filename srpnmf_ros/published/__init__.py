"""The papers' batch methods and their baselines: one estimate for a whole clip."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from srpnmf_ros.acoustics.geometry import MicArray
from srpnmf_ros.acoustics.spectra import Floats
from srpnmf_ros.config.settings import Settings
from srpnmf_ros.engine.estimate import Estimate
from srpnmf_ros.errors import InputError, unknown
from srpnmf_ros.published.clip import Clip, ClipFraming
from srpnmf_ros.published.methods import METHODS, Request
from srpnmf_ros.published.result import Result, sources_at
from srpnmf_ros.values import as_sample_rate

__all__ = ["MAX_DURATION", "METHODS", "STREAMING", "Result", "check_size", "locate", "method_named"]

STREAMING = "streaming"  # the name of our own pipeline, where it stands beside these methods
MAX_DURATION = 600.0  # s
MAX_SAMPLES = 120_000_000  # over all channels: 5 minutes of 8 at 48 kHz
MAX_SOURCES = 10
NMF_SETTINGS = ("nmf.atoms", "nmf.beta", "nmf.iterations")


def locate(
    method: str,
    samples: ArrayLike,
    sample_rate: float,
    array: MicArray,
    *,
    sources: int | None = None,
    clean: Sequence[ArrayLike] | None = None,
    settings: Mapping[str, object] | None = None,
    subsample: bool = False,
) -> Result:
    """Find the talkers in samples[frame, channel], which hold every channel of the stream.

    `sources` is the count, if known. `clean` holds one channel of each talker alone, at the same
    rate, for `snmf-srp`. `settings` are changes from the papers' values; those that apply are
    `speed_of_sound`, `counting.max_sources`, `nmf.atoms`, `nmf.beta` and `nmf.iterations`.
    """
    name = method_named(method)
    chosen, values = METHODS[name], Settings(settings)
    clean = list(clean) if clean is not None and chosen.supervised else []
    _check_request(name, sources, len(clean), subsample)
    sample_rate = as_sample_rate(sample_rate)

    stream = _checked(samples, 2, "The audio", chosen.framing, sample_rate)
    microphones = stream[:, array.channels_in(stream.shape[1])]
    clip = Clip.of(
        _scaled(microphones),
        sample_rate,
        array,
        values["speed_of_sound"],
        chosen.framing,
        chosen.step,
    )
    voices = (_checked(each, 1, "Clean audio", chosen.framing, sample_rate) for each in clean)
    changed = {key.lower() for key in settings or ()}
    if not values["nmf.atoms"]:  # 0 asks for no particular number
        changed.discard("nmf.atoms")
    request = Request(
        sources=None if sources is None else int(sources),
        max_sources=values["counting.max_sources"],
        clean=[chosen.framing.spectrum(_scaled(voice), sample_rate) for voice in voices],
        nmf={key.removeprefix("nmf."): values[key] for key in NMF_SETTINGS if key in changed},
        subsample=subsample,
    )
    found = chosen.find(clip, request)

    probabilities = found.probabilities
    if probabilities is None:
        probabilities = np.eye(max(len(found.peaks), request.max_sources) + 1)[len(found.peaks)]
    estimate = Estimate(
        time=len(stream) / sample_rate,
        sample=len(stream),
        count_probabilities=tuple(probabilities.tolist()),
        sources=sources_at(found.peaks, array.ambiguous),
    )
    return Result(name, estimate, found.profile)


def method_named(name: str, *others: str) -> str:
    """One of the methods' names or of `others`, however it was typed."""
    known = [*METHODS, *others]
    if str(name).lower() not in known:
        raise unknown("method", name, known)
    return name.lower()


def check_size(frames: int, sample_rate: float, channels: int) -> None:
    """Refuse audio that is too long to hold and factorize whole."""
    limit = min(MAX_DURATION, MAX_SAMPLES / (sample_rate * channels))
    if frames > limit * sample_rate:
        raise InputError(
            f"The published methods take up to {limit:.0f} s of this audio, as they hold it all "
            "at once. Cut it shorter, or leave out --method to stream it."
        )


def _check_request(name: str, sources: int | None, voices: int, subsample: bool) -> None:
    method = METHODS[name]
    if sources is None and not method.counts:
        raise InputError(f"{name} can't count talkers. Say how many there are with --sources.")
    if sources is not None and sources not in range(MAX_SOURCES + 1):
        raise InputError(f"--sources takes a whole number up to {MAX_SOURCES}; got {sources!r}.")
    if method.supervised and not 1 <= voices <= MAX_SOURCES:
        raise InputError(
            f"{name} needs a recording of each talker alone, for 1 to {MAX_SOURCES} talkers. "
            "Give each with --clean; `srpnmf simulate` can keep them."
        )
    if method.supervised and sources not in (None, voices):
        raise InputError(f"--sources is {sources}, but --clean gives {voices} talker(s).")
    if subsample and not method.subsamples:
        able = ", ".join(other for other in METHODS if METHODS[other].subsamples)
        raise InputError(f"{name} has no histogram to subsample. These have: {able}.")


def _checked(
    samples: ArrayLike, axes: int, what: str, framing: ClipFraming, sample_rate: float
) -> NDArray[Any]:
    audio = np.asarray(samples)
    if audio.ndim != axes or audio.dtype.kind not in "fi":
        form = "[frames, channels]" if axes == 2 else "one channel"
        raise InputError(
            f"{what} must be {form} of floats or signed integers; "
            f"got {audio.dtype} of shape {audio.shape}."
        )
    if len(audio) < 2 * framing.hop(sample_rate) or not audio.size:
        raise InputError(f"{what} is shorter than one frame of {framing.duration * 1000:.0f} ms.")
    check_size(len(audio), sample_rate, audio.size // len(audio))
    return audio


def _scaled(audio: NDArray[Any]) -> Floats:
    """Full scale, whatever the level and format, with silence for what is not a number."""
    scaled = np.nan_to_num(audio.astype(np.float32), copy=False, posinf=0, neginf=0)
    scaled /= max(scaled.max(), -scaled.min()) or 1
    return scaled
