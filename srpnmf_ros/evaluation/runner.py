"""Run localizers on recordings and score them, a process a core."""

from __future__ import annotations

import logging
import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import numpy as np

from srpnmf_ros import published
from srpnmf_ros.acoustics.geometry import MicArray, Shape, unit_vectors
from srpnmf_ros.acoustics.pose import Pose
from srpnmf_ros.checks.faults import Fault
from srpnmf_ros.checks.recording import examine
from srpnmf_ros.config.arrays import load_array
from srpnmf_ros.config.settings import Settings
from srpnmf_ros.engine.estimate import Estimate
from srpnmf_ros.errors import InputError
from srpnmf_ros.evaluation import scoring
from srpnmf_ros.evaluation.matching import EPSILON, NOBODY, PRESENT, TICK, TOLERANCE
from srpnmf_ros.evaluation.sdr import best_sdr
from srpnmf_ros.evaluation.summary import Summary
from srpnmf_ros.evaluation.tallies import Score
from srpnmf_ros.evaluation.truth import Recording, Talker
from srpnmf_ros.evaluation.workers import in_parallel
from srpnmf_ros.io import audio
from srpnmf_ros.io.stream import Block, Continuity, Stream
from srpnmf_ros.published import STREAMING
from srpnmf_ros.separation.frames import RATE
from srpnmf_ros.separation.pipeline import Voice
from srpnmf_ros.separation.recording import VoiceStream, joined

WINDOW, WINDOW_STEP = 2.0, 0.5  # s; what a batch method hears when it is made to stream
MAX_LOST = 3600.0  # s of gaps in one recording; every tick in them is scored
OVERRUN = 1.0  # s that a truth may outlast its audio, as rounding would have it

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Run:
    """One way to localize. The last four fields are for the published methods."""

    label: str
    settings: Mapping[str, object] = field(default_factory=dict)  # changes from the defaults
    method: str = STREAMING
    told: bool = False  # it is given the true count
    sources: int | None = None  # or this count
    windows: bool = False
    subsample: bool = False


@dataclass(frozen=True)
class Outcome:
    """What a run made of a recording."""

    score: Score
    estimates: Sequence[Estimate]
    duration: float  # s that were scored
    misfit: str = ""  # why the truth can't be this audio's


def check(recording: Recording) -> None:
    """Refuse what can be seen to be wrong before any audio is read, and warn of the doubtful."""
    array = load_array(recording.array)
    for file in (*recording.files, *recording.clean):
        if not file.exists():
            raise InputError(f"{file} does not exist. Paths start from the truth file's folder.")
    upright = array.shape is not Shape.SPACE and abs(array.facing[2]) < 0.5
    azimuths = [each.azimuth_deg for each in recording.talkers if not each.in_fixed_frame]
    sides = unit_vectors(np.radians(azimuths)) @ array.facing
    if upright and (sides < -math.sin(math.radians(TOLERANCE / 2))).any():
        _log.warning(
            "%s has a talker behind the array, which can only report the mirror image. "
            "Give that azimuth instead, or change the array's `facing`.",
            recording.files[0],
        )


def run_all(
    tasks: Sequence[tuple[Recording, Run]], jobs: int | None = None
) -> AbstractContextManager[Iterator[Outcome]]:
    """The outcomes in order, as they are ready. Leaving the context ends the workers."""
    return in_parallel(run_one, tasks, jobs)


def run_one(recording: Recording, run: Run) -> Outcome:
    """Localize and score one recording."""
    is_streaming, name = run.method == STREAMING, str(recording.files[0])
    try:
        sound = audio.open_audio(
            recording.file,
            recording.topic,
            raw=recording.raw,
            heading_topic=recording.heading_topic if is_streaming else "none",
            fixed_frame=recording.fixed_frame if is_streaming else None,
            block_seconds=TICK if recording.yaw_rate_deg else None,
        )
        localize = _streaming if is_streaming else _published
        outcome = localize(sound, load_array(recording.array), recording, run)
    except InputError as error:
        raise InputError(str(error) if name in str(error) else f"{name}: {error}") from None
    if outcome.misfit:
        _log.warning("%s: %s", name, outcome.misfit)
    elif outcome.duration < PRESENT.first_tick:
        _log.warning("%s ends before scoring starts, at %g s.", name, PRESENT.first_tick)
    return outcome


def _blocks(sound: audio.AudioReader, recording: Recording, seen: Continuity) -> Iterator[Block]:
    """The audio that is to be scored, with a steady turn as its pose."""
    limit, lost = recording.duration or math.inf, 0.0
    for block in sound.blocks():
        gap = seen.add(block) / block.sample_rate
        if seen.elapsed - len(block.samples) / block.sample_rate > limit + TICK:
            return
        if (lost := lost + gap) > MAX_LOST:
            raise InputError(
                f"Its gaps add up to {lost / 3600:,.1f} hours, and the limit is one. Cut it at the "
                "gap, or give a `duration` that ends before it."
            )
        if recording.yaw_rate_deg:
            yaw = math.radians(recording.yaw_rate_deg * seen.elapsed)
            block = replace(block, pose=Pose.from_yaw(yaw))
        yield block


def _warn(recording: Recording, fault: Fault) -> None:
    _log.warning("%s: %s", recording.files[0], fault.message)


def _streaming(
    sound: audio.AudioReader, array: MicArray, recording: Recording, run: Run
) -> Outcome:
    stream, seen = Stream(array, run.settings, on_fault=partial(_warn, recording)), Continuity()
    separator, estimates, voices = VoiceStream(array, run.settings), [], []
    for block in _blocks(sound, recording, seen):
        fresh = [estimate for estimate, _ in stream.push(block)]
        estimates += fresh
        if recording.clean:
            voices += separator.push(block, fresh)
    duration = min(recording.duration or math.inf, seen.elapsed)
    estimates = [estimate for estimate in estimates if estimate.time <= duration + EPSILON]
    _check_poses(recording, [estimate.pose for estimate in estimates if estimate.pose])
    summary = Summary(Settings(run.settings)["period"])
    for estimate in estimates:
        summary.add(estimate)
    scores = (
        scoring.score(estimates, recording.talkers, duration),
        scoring.score_tracks(estimates, recording.talkers, duration, recording.sounds),
        scoring.score_clip(summary.finish()[0].sources, _heard(recording, duration)),
        _score_voices(voices + separator.finish(), recording.clean, duration),
    )
    misfit = _misfit(recording, max(seen.elapsed, sound.duration))
    return Outcome(scoring.total(scores), estimates, duration, misfit)


def _score_voices(voices: Sequence[Voice], clean: Sequence[Path], duration: float) -> Score:
    """One SDR for each person: their turns all name the same clean file."""
    outputs = joined(voices, round(duration * RATE)).values()
    dry = (audio.read_voice(file, RATE, duration) for file in dict.fromkeys(clean))
    sdrs = (best_sdr(outputs, voice, RATE) for voice in dry)
    return Score(sdrs=[sdr for sdr in sdrs if not math.isnan(sdr)])


def _published(
    sound: audio.AudioReader, array: MicArray, recording: Recording, run: Run
) -> Outcome:
    if any(talker.in_fixed_frame for talker in recording.talkers):
        raise InputError(f"{run.method} knows no fixed frame. Give each talker's `azimuth_deg`.")
    seconds = min(sound.duration, recording.duration or math.inf)
    published.check_size(round(seconds * sound.sample_rate), sound.sample_rate, sound.channels)
    samples, rate = audio.join_blocks(sound.blocks(), recording.duration or None)
    duration = len(samples) / rate
    for fault in examine(samples, rate, array).faults:  # the methods themselves notice none
        _warn(recording, fault)
    supervised = published.METHODS[run.method].supervised
    if supervised and len(recording.clean) != len(recording.talkers):
        raise InputError(
            f"{run.method} needs a file of each talker alone. List them under `clean:` in the "
            "truth file, as `srpnmf simulate --clean` does."
        )
    voices = [audio.read_voice(file, rate) for file in recording.clean if supervised]
    clean = dict(zip(recording.talkers, voices, strict=False))

    def locate(start: float, end: float, talkers: Sequence[Talker]) -> Estimate:
        count = len(talkers) if run.told or (supervised and not talkers) else run.sources
        if count == 0:
            return replace(NOBODY, time=end)
        result = published.locate(
            run.method,
            samples[round(start * rate) : round(end * rate)],
            rate,
            array,
            sources=count,
            clean=[clean[each] for each in talkers if supervised],
            settings=run.settings,
            subsample=run.subsample,
        )
        return replace(result.estimate, time=end)

    heard = _heard(recording, duration)
    whole = locate(0.0, duration, heard)
    if run.windows:
        estimates = [
            locate(end - WINDOW, end, [t for t in recording.talkers if PRESENT.is_due(t, end)])
            for end in np.arange(WINDOW, duration + EPSILON, WINDOW_STEP).tolist()
        ]
    else:
        estimates = [replace(whole, time=0.0)]
    scores = (
        scoring.score(estimates, recording.talkers, duration),
        scoring.score_clip(whole.sources, heard),
    )
    misfit = _misfit(recording, max(duration, sound.duration))
    return Outcome(scoring.total(scores), estimates, duration, misfit)


def _heard(recording: Recording, duration: float) -> list[Talker]:
    """The talkers of a whole clip: several turns from one place are one talker."""
    started = (talker for talker in recording.talkers if talker.start < duration)
    return list(
        {(each.azimuth_deg % 360, each.azimuth_rate_deg): each for each in started}.values()
    )


def _check_poses(recording: Recording, poses: Sequence[Pose]) -> None:
    entries = recording.talkers + recording.sounds
    if any(each.position_m for each in entries) and not any(pose.position for pose in poses):
        needed = "position"
    elif any(each.in_fixed_frame for each in entries) and not poses:
        needed = "heading"
    else:
        return
    raise InputError(
        f"Its truth is in the fixed frame, but the array's {needed} there is never known. Give a "
        "bag with odometry, or one with TF and name its `fixed_frame`."
    )


def _misfit(recording: Recording, length: float) -> str:
    """What is wrong, if the truth goes on after `length` seconds of audio."""
    entries = recording.talkers + recording.sounds
    late = [each.start for each in entries if each.start >= length]
    ends = [recording.duration or 0, *(each.end for each in entries)]
    late += [end for end in ends if length + OVERRUN < end < math.inf]
    if not late:
        return ""
    return (
        f"The audio lasts {length:.1f} s, but its truth goes on to {max(late):g} s. Times are "
        "seconds from the first sample."
    )
