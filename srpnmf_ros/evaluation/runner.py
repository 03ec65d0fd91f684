"""Run localizers on recordings and score them, a process a core."""

from __future__ import annotations

import logging
import math
import os
import signal
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

import numpy as np

from srpnmf_ros import published
from srpnmf_ros.acoustics.geometry import MicArray, Shape, unit_vectors
from srpnmf_ros.config.arrays import load_array
from srpnmf_ros.config.settings import Settings
from srpnmf_ros.engine.estimate import Estimate
from srpnmf_ros.errors import InputError
from srpnmf_ros.evaluation import scoring
from srpnmf_ros.evaluation.matching import EPSILON, NOBODY, PRESENT, TICK, TOLERANCE
from srpnmf_ros.evaluation.summary import Summary
from srpnmf_ros.evaluation.tallies import Score
from srpnmf_ros.evaluation.truth import Recording, Talker
from srpnmf_ros.io import audio
from srpnmf_ros.io.stream import Continuity, Stream
from srpnmf_ros.published import STREAMING

WINDOW, WINDOW_STEP = 2.0, 0.5  # s; what a batch method hears when it is made to stream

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


def check(recording: Recording) -> None:
    """Refuse what can be seen to be wrong before any audio is read, and warn of the doubtful."""
    array = load_array(recording.array)
    for file in (recording.file, *recording.clean):
        if not file.exists():
            raise InputError(f"{file} does not exist. Paths start from the truth file's folder.")
    upright = array.shape is not Shape.SPACE and abs(array.facing[2]) < 0.5
    sides = (
        unit_vectors(np.radians([each.azimuth_deg for each in recording.talkers])) @ array.facing
    )
    if upright and (sides < -math.sin(math.radians(TOLERANCE / 2))).any():
        _log.warning(
            "%s has a talker behind the array, which can only report the mirror image. "
            "Give that azimuth instead, or change the array's `facing`.",
            recording.file,
        )


@contextmanager
def run_all(
    tasks: Sequence[tuple[Recording, Run]], jobs: int | None = None
) -> Iterator[Iterator[Outcome]]:
    """The outcomes in order, as they are ready. Leaving the context ends the workers."""
    workers = min(jobs or os.cpu_count() or 1, len(tasks))
    with ProcessPoolExecutor(workers, initializer=_leave_signals_to_parent) as pool:
        try:
            # Not `pool.map`, whose cancelled futures upset a pool that then loses its workers.
            futures = deque(pool.submit(_run_task, *task) for task in tasks)
            yield (futures.popleft().result() for _ in tasks)
        except BaseException:
            # The pool has no public way to stop. It would finish every task first, and wait
            # for ever for the rest of a result that a dead worker had begun to send.
            for worker in list(pool._processes.values()):
                worker.terminate()
            pool._result_queue._writer.close()  # type: ignore[attr-defined]
            raise


def run_one(recording: Recording, run: Run) -> Outcome:
    """Localize and score one recording."""
    array = load_array(recording.array)
    sound = audio.open_audio(
        recording.file,
        recording.topic,
        heading_topic=recording.heading_topic if run.method == STREAMING else "none",
        block_seconds=TICK if recording.yaw_rate_deg else None,
    )
    return (_streaming if run.method == STREAMING else _published)(sound, array, recording, run)


def _leave_signals_to_parent() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)


def _run_task(recording: Recording, run: Run) -> Outcome:
    try:
        return run_one(recording, run)
    except InputError as error:
        file = str(recording.file)
        raise InputError(str(error) if file in str(error) else f"{file}: {error}") from None


def _streaming(sound: audio.Recording, array: MicArray, recording: Recording, run: Run) -> Outcome:
    stream, continuity = Stream(array, run.settings), Continuity()
    limit = (recording.duration or math.inf) + EPSILON
    estimates = []
    for block in sound.blocks():
        if continuity.elapsed > limit + TICK:
            break
        continuity.add(block)
        if recording.yaw_rate_deg:
            block = replace(block, yaw=math.radians(recording.yaw_rate_deg * continuity.elapsed))
        estimates += [estimate for estimate, _ in stream.push(block) if estimate.time <= limit]
    summary = Summary(Settings(run.settings)["period"])
    for estimate in estimates:
        summary.add(estimate)
    duration = _scored_duration(recording, continuity.elapsed)
    scores = (
        scoring.score(estimates, recording.talkers, duration),
        scoring.score_tracks(estimates, recording.talkers, duration, recording.sounds),
        scoring.score_clip(summary.finish()[0].sources, _heard(recording, duration)),
    )
    return Outcome(scoring.total(scores), estimates, duration)


def _published(sound: audio.Recording, array: MicArray, recording: Recording, run: Run) -> Outcome:
    seconds = min(sound.duration, recording.duration or math.inf)
    published.check_size(round(seconds * sound.sample_rate), sound.sample_rate, sound.channels)
    samples, rate = audio.join_blocks(sound.blocks(), recording.duration or None)
    duration = _scored_duration(recording, len(samples) / rate)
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
    return Outcome(scoring.total(scores), estimates, duration)


def _heard(recording: Recording, duration: float) -> list[Talker]:
    """The talkers of a whole clip: several turns from one place are one talker."""
    started = (talker for talker in recording.talkers if talker.start < duration)
    return list(
        {(each.azimuth_deg % 360, each.azimuth_rate_deg): each for each in started}.values()
    )


def _scored_duration(recording: Recording, length: float) -> float:
    duration = recording.duration or length
    if duration > length + TICK:
        _log.warning(
            "%s lasts %.1f s, not the %g s of its truth; scored what there is.",
            *(recording.file, length, duration),
        )
        duration = length
    if duration < PRESENT.first_tick:
        _log.warning("%s ends before scoring starts, at %g s.", recording.file, PRESENT.first_tick)
    return duration
