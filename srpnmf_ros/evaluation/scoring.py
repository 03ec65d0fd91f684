"""Estimates against the truth. Angles are in degrees here, as they are in truth files."""

from __future__ import annotations

import math
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from srpnmf_ros.engine.estimate import Estimate, Source
from srpnmf_ros.evaluation.truth import Talker

TICK = 0.1  # s
FIRST_TICK = 2.0  # s
TOLERANCE = 10.0  # deg
ONSET = 0.5  # s after its start in which a talker is optional
RELEASE = 2.5  # s after its end in which a talker is optional
CLIP_TOLERANCE = 7.5  # deg, as in section 6.4 of the SRP-NMF paper
HIGH = 15.0  # deg; nearer to its own plane than this, a flat array hardly hears elevation
CALIBRATION_BINS = 10
EPSILON = 1e-6  # keeps rounding from moving a time or an angle across a boundary

NOBODY = Estimate(time=0.0, sample=0, count_probabilities=(), sources=())


@dataclass
class Score:
    """Tallies of one recording, or of many: they add up with `total`."""

    hits: int = 0
    false: int = 0
    missed: int = 0
    confusion: Counter[tuple[int, int]] = field(default_factory=Counter)  # ticks by (due, counted)
    confidences: list[tuple[float, bool]] = field(default_factory=list)  # in a count; was it right
    azimuth_errors: list[float] = field(default_factory=list)  # of hits, as are the next three
    elevation_errors: list[float] = field(default_factory=list)
    high_elevation_errors: list[float] = field(default_factory=list)
    within_two_deviations: list[bool] = field(default_factory=list)
    id_switches: int = 0
    report_delays: list[float] = field(default_factory=list)  # s a talker; infinite for never
    inactive_delays: list[float] = field(default_factory=list)
    release_delays: list[float] = field(default_factory=list)
    clip_errors: list[float] = field(default_factory=list)  # of greedy pairs on whole clips
    clip_directions: int = 0  # true and reported ones together

    @property
    def f(self) -> float:
        return _share(2 * self.hits, 2 * self.hits + self.false + self.missed)

    @property
    def count_accuracy(self) -> float:
        right = sum(ticks for (due, counted), ticks in self.confusion.items() if due == counted)
        return _share(right, self.confusion.total())

    def reliability(self) -> list[tuple[float, float, int]]:
        """For each bin of confidence in the count: its mean, the share right, and the ticks."""
        confidence, right = np.reshape(self.confidences, (-1, 2)).T
        bins = np.minimum(confidence * CALIBRATION_BINS, CALIBRATION_BINS - 1).astype(int)
        members = (bins == each for each in np.unique(bins))
        return [(confidence[m].mean(), right[m].mean(), int(m.sum())) for m in members]

    def metrics(self) -> dict[str, float]:
        """Every figure by name; NaN where there was nothing to measure."""
        miscalibrated = sum(abs(stated - right) * n for stated, right, n in self.reliability())
        fine = [error for error in self.clip_errors if error <= CLIP_TOLERANCE + EPSILON]
        empty = sum(ticks for (due, _), ticks in self.confusion.items() if not due)
        return {
            "f": self.f,
            "precision": _share(self.hits, self.hits + self.false),
            "recall": _share(self.hits, self.hits + self.missed),
            "count_accuracy": self.count_accuracy,
            "azimuth_error_deg": _median(self.azimuth_errors),
            "elevation_error_deg": _median(self.elevation_errors),
            "high_elevation_error_deg": _median(self.high_elevation_errors),
            "within_two_deviations": _mean(self.within_two_deviations),
            "calibration_error": _share(float(miscalibrated), len(self.confidences)),
            "ghosts": _share(empty - self.confusion[0, 0], empty),
            "first_report_s": _median(self.report_delays),
            "inactive_s": _median(self.inactive_delays),
            "release_s": _median(self.release_delays),
            "id_switches": self.id_switches if self.report_delays else math.nan,
            "clip_f": _share(2 * len(fine), self.clip_directions),
            "clip_mae_deg": _mean(self.clip_errors),
            "clip_mae_fine_deg": _mean(fine),
        }


def total(scores: Iterable[Score]) -> Score:
    """The score of several recordings taken as one."""
    result = Score()
    for each in scores:
        for name in (tally.name for tally in fields(Score)):
            tally = getattr(result, name)
            tally += getattr(each, name)
            setattr(result, name, tally)
    return result


def score(estimates: Sequence[Estimate], talkers: Sequence[Talker], duration: float) -> Score:
    """Score a recording's estimates, which are in order of time."""
    result = Score()
    numbers = range(round(FIRST_TICK / TICK), int(duration / TICK + EPSILON) + 1)
    ticks = [number * TICK for number in numbers]
    present = _allowed_at(ticks, talkers)
    for time, estimate, allowed in zip(ticks, latest(estimates, ticks), present, strict=True):
        _score_tick(result, estimate, [talkers[n] for n in allowed], time)
    return result


def score_tracks(
    estimates: Sequence[Estimate], talkers: Sequence[Talker], duration: float
) -> Score:
    """How soon each talker is found and let go, and how often its id changes."""
    estimates = [estimate for estimate in estimates if estimate.time <= duration + EPSILON]
    times = [estimate.time for estimate in estimates]
    found: list[list[tuple[int, int]]] = [[] for _ in talkers]  # (estimate's index, source's id)
    for index, allowed in enumerate(_allowed_at(times, talkers)):
        estimate = estimates[index]
        now = estimate.time - EPSILON
        speaking = [n for n in allowed if talkers[n].start < now <= talkers[n].end]
        held = [found[n][-1][1] if found[n] else None for n in speaking]
        for source, n in _match(
            estimate.sources, [talkers[n] for n in speaking], estimate.time, held
        ):
            found[speaking[n]].append((index, source.id))

    result = Score()
    taken = {sighting for sightings in found for sighting in sightings}
    for talker, sightings in zip(talkers, found, strict=True):
        if not sightings:
            if talker.start + ONSET <= min(talker.end, duration):
                result.report_delays.append(math.inf)
            continue
        result.report_delays.append(times[sightings[0][0]] - talker.start)
        result.id_switches += sum(one[1] != other[1] for one, other in pairwise(sightings))
        if talker.end + RELEASE > duration + EPSILON:
            continue
        source_id = sightings[-1][1]
        inactive = release = math.inf
        after = range(bisect_right(times, talker.end + EPSILON), len(estimates))
        for index in after:
            left = [source for source in estimates[index].sources if source.id == source_id]
            active = any(source.active for source in left)
            inactive = math.inf if active else min(inactive, times[index] - talker.end)
            if not left:
                release = times[index] - talker.end
            if not left or (index, source_id) in taken:
                break
        # When the next turn takes the source over, there was nothing to let go.
        if after and (index, source_id) not in taken:
            result.inactive_delays.append(inactive)
            result.release_delays.append(release)
    return result


def score_clip(sources: Sequence[Source], talkers: Sequence[Talker]) -> Score:
    """The paper's measures of one answer for a whole clip. Walkers have no one direction."""
    if any(talker.azimuth_rate_deg for talker in talkers):
        return Score()
    errors = _azimuth_errors(sources, talkers, time=0.0)
    result = Score(clip_directions=len(sources) + len(talkers))
    for _ in range(min(errors.shape)):
        source, talker = np.unravel_index(errors.argmin(), errors.shape)
        result.clip_errors.append(float(errors[source, talker]))
        errors[source, :] = errors[:, talker] = math.inf
    return result


def latest(estimates: Sequence[Estimate], times: Iterable[float]) -> list[Estimate]:
    """The estimate that stands at each time."""
    made, standing = [estimate.time for estimate in estimates], [NOBODY, *estimates]
    return [standing[bisect_right(made, time + EPSILON)] for time in times]


def is_due(talker: Talker, time: float | NDArray[np.float64]) -> Any:
    """Whether it is an error not to report the talker."""
    return (talker.start + ONSET - EPSILON <= time) & (time <= talker.end + EPSILON)


def is_allowed(talker: Talker, time: float | NDArray[np.float64]) -> Any:
    """Whether the talker may be reported."""
    return (talker.start - EPSILON <= time) & (time <= talker.end + RELEASE + EPSILON)


def _allowed_at(times: Sequence[float], talkers: Sequence[Talker]) -> list[list[int]]:
    """For each time, the indices of the few talkers that matter then."""
    allowed: list[list[int]] = [[] for _ in times]
    axis = np.array(times)
    for n, talker in enumerate(talkers):
        for index in np.flatnonzero(is_allowed(talker, axis)):
            allowed[index].append(n)
    return allowed


def _score_tick(result: Score, estimate: Estimate, allowed: Sequence[Talker], time: float) -> None:
    due = [talker for talker in allowed if is_due(talker, time)]
    optional = [talker for talker in allowed if not is_due(talker, time)]

    hits = _match(estimate.sources, due, time)
    others = [source for source in estimate.sources if all(source is not hit for hit, _ in hits)]
    counted = estimate.count - len(_match(others, optional, time))

    result.hits += len(hits)
    result.false += counted - len(hits)
    result.missed += len(due) - len(hits)
    result.confusion[len(due), counted] += 1
    if estimate.count_probabilities:
        result.confidences.append((max(estimate.count_probabilities), counted == len(due)))
    for source, n in hits:
        error = _azimuth_errors([source], [due[n]], time).item()
        result.azimuth_errors.append(error)
        if math.isfinite(source.azimuth_stddev):
            result.within_two_deviations.append(error <= 2 * math.degrees(source.azimuth_stddev))
        elevation = due[n].elevation_deg
        if elevation is not None and math.isfinite(source.elevation):
            result.elevation_errors.append(abs(math.degrees(source.elevation) - elevation))
            if abs(elevation) >= HIGH:
                result.high_elevation_errors.append(result.elevation_errors[-1])


def _match(
    sources: Sequence[Source],
    talkers: Sequence[Talker],
    time: float,
    held: Sequence[int | None] = (),
) -> list[tuple[Source, int]]:
    """Sources with their talkers' indices: as many pairs as can be made, and then the closest.

    A talker keeps the id that it `held` while that source is near, even if another is nearer.
    """
    if not sources or not talkers:
        return []
    errors = _azimuth_errors(sources, talkers, time)
    near = errors <= TOLERANCE + EPSILON
    for n, source_id in enumerate(held):
        errors[[source.id == source_id for source in sources], n] -= 360
    rows, columns = linear_sum_assignment(np.where(near, errors, 1e6))
    return [(sources[row], n) for row, n in zip(rows, columns, strict=True) if near[row, n]]


def _azimuth_errors(
    sources: Sequence[Source], talkers: Sequence[Talker], time: float
) -> NDArray[np.float64]:
    """[source, talker]"""
    reported = np.degrees([source.azimuth for source in sources])
    true = np.array([talker.azimuth_at(time) for talker in talkers])
    return np.abs((reported[:, None] - true + 180) % 360 - 180)


def _share(part: float, whole: float) -> float:
    return part / whole if whole else math.nan


def _mean(values: Sequence[float]) -> float:
    return _share(sum(values), len(values))


def _median(values: Sequence[float]) -> float:
    return float(np.median(values)) if values else math.nan
