"""Estimates against the truth. Angles are in degrees here, as they are in truth files."""

from __future__ import annotations

import math
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields, replace
from itertools import pairwise
from statistics import mode

import numpy as np
from scipy.optimize import linear_sum_assignment

from srpnmf_ros.engine.estimate import Estimate, Source
from srpnmf_ros.evaluation.matching import (
    EPSILON,
    NOTICED,
    NOW,
    PRESENT,
    Timing,
    azimuth_errors,
    in_frame_of,
    latest,
    match,
)
from srpnmf_ros.evaluation.tallies import Score
from srpnmf_ros.evaluation.truth import Talker

HIGH = 15.0  # deg; nearer to its own plane than this, a flat array hardly hears elevation

Sightings = list[tuple[int, int]]  # of one talker: an estimate's index, and the source's id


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
    """Score a recording's estimates, which are in order of time, tick by tick."""
    result, estimates = Score(), in_frame_of(talkers, estimates)
    for estimate, due, hits, counted in _ticks(estimates, talkers, duration, PRESENT):
        result.hits += len(hits)
        result.false += counted - len(hits)
        result.missed += due - len(hits)
        result.confusion[due, counted] += 1
        if estimate.count_probabilities:
            result.confidences.append((max(estimate.count_probabilities), counted == due))
        for source, talker in hits:
            _measure(result, source, talker)
    speaking = [replace(each, sources=_active(each)) for each in estimates]
    for _, due, hits, counted in _ticks(speaking, talkers, duration, NOW):
        result.now_hits += len(hits)
        result.now_errors += due + counted - 2 * len(hits)
    return result


def score_tracks(
    estimates: Sequence[Estimate],
    talkers: Sequence[Talker],
    duration: float,
    sounds: Sequence[Talker] = (),
) -> Score:
    """Score entry by entry: who is heard, how soon, under which id, and what fools us."""
    estimates = [estimate for estimate in estimates if estimate.time <= duration + EPSILON]
    estimates = in_frame_of([*talkers, *sounds], estimates)
    talkers, sounds = ([e for e in each if e.start < duration] for each in (talkers, sounds))
    active, others = [_active(each) for each in estimates], [each.sounds for each in estimates]
    found = _sightings(estimates, talkers)
    result = Score(
        heard=_noticed(estimates, active, talkers),
        fooled=_noticed(estimates, active, sounds),
        placed=_noticed(estimates, others, sounds),
        same_id=_same_id(talkers, found),
    )
    taken = {sighting for sightings in found for sighting in sightings}
    for talker, sightings in zip(talkers, found, strict=True):
        if sightings:
            result.report_delays.append(estimates[sightings[0][0]].time - talker.start)
            result.id_switches += sum(one[1] != other[1] for one, other in pairwise(sightings))
            if talker.end + PRESENT.release <= duration + EPSILON:
                _time_release(result, estimates, talker.end, sightings[-1][1], taken)
        elif talker.start + PRESENT.onset <= min(talker.end, duration):
            result.report_delays.append(math.inf)
    return result


def score_clip(sources: Sequence[Source], talkers: Sequence[Talker]) -> Score:
    """The paper's measures of one answer for a whole clip. Walkers have no one direction."""
    if any(talker.azimuth_rate_deg or talker.in_fixed_frame for talker in talkers):
        return Score()
    errors = azimuth_errors(sources, [talker.azimuth_deg for talker in talkers])
    result = Score(clip_directions=len(sources) + len(talkers))
    for _ in range(min(errors.shape)):
        source, talker = np.unravel_index(errors.argmin(), errors.shape)
        result.clip_errors.append(float(errors[source, talker]))
        errors[source, :] = errors[:, talker] = math.inf
    return result


def _active(estimate: Estimate) -> tuple[Source, ...]:
    return tuple(source for source in estimate.sources if source.active)


def _ticks(
    estimates: Sequence[Estimate], talkers: Sequence[Talker], duration: float, timing: Timing
) -> Iterator[tuple[Estimate, int, list[tuple[Source, Talker]], int]]:
    """At each tick: the estimate, how many are due, the hits, and the sources not set aside."""
    ticks = timing.ticks(duration)
    present = timing.allowed_at(ticks, talkers)
    for time, estimate, allowed in zip(ticks, latest(estimates, ticks), present, strict=True):
        due: list[Talker] = []
        optional: list[Talker] = []
        for talker in (talkers[n] for n in allowed):
            (due if timing.is_due(talker, time) else optional).append(
                talker.at(time, estimate.pose)
            )
        hits = match(estimate.sources, [talker.azimuth_deg for talker in due])
        others = [each for each in estimate.sources if all(each is not hit for hit, _ in hits)]
        counted = estimate.count - len(match(others, [talker.azimuth_deg for talker in optional]))
        yield estimate, len(due), [(source, due[n]) for source, n in hits], counted


def _measure(result: Score, source: Source, talker: Talker) -> None:
    """Add the errors of a hit."""
    error = abs(math.remainder(math.degrees(source.azimuth) - talker.azimuth_deg, 360))
    result.azimuth_errors.append(error)
    if math.isfinite(source.azimuth_stddev):
        result.within_two_deviations.append(error <= 2 * math.degrees(source.azimuth_stddev))
    if talker.elevation_deg is not None and math.isfinite(source.elevation):
        result.elevation_errors.append(abs(math.degrees(source.elevation) - talker.elevation_deg))
        if abs(talker.elevation_deg) >= HIGH:
            result.high_elevation_errors.append(result.elevation_errors[-1])
    if talker.position_m:
        result.has_position.append(source.position is not None)
        if source.position and source.position_stddev is not None:
            distance = math.dist(source.position, talker.position_m)
            result.position_errors.append(distance)
            result.position_within_two_deviations.append(distance <= 2 * source.position_stddev)


def _noticed(
    estimates: Sequence[Estimate], reports: Sequence[Sequence[Source]], entries: Sequence[Talker]
) -> list[bool]:
    """For each entry, whether one of the estimates' `reports` lay near it while it lasted."""
    times = np.array([estimate.time for estimate in estimates])
    return [
        any(
            match(reports[n], [entry.at(times[n], estimates[n].pose).azimuth_deg])
            for n in np.flatnonzero(NOTICED.is_allowed(entry, times)).tolist()
        )
        for entry in entries
    ]


def _sightings(estimates: Sequence[Estimate], talkers: Sequence[Talker]) -> list[Sightings]:
    """Each talker's source, from its start to its end."""
    found: list[Sightings] = [[] for _ in talkers]
    times = np.array([estimate.time for estimate in estimates])
    for index, allowed in enumerate(NOTICED.allowed_at(times, talkers)):
        estimate = estimates[index]
        now = estimate.time - EPSILON
        speaking = [n for n in allowed if talkers[n].start < now <= talkers[n].end]
        azimuths = [talkers[n].at(estimate.time, estimate.pose).azimuth_deg for n in speaking]
        held = [found[n][-1][1] if found[n] else None for n in speaking]
        for source, n in match(estimate.sources, azimuths, held):
            found[speaking[n]].append((index, source.id))
    return found


def _same_id(talkers: Sequence[Talker], found: Sequence[Sightings]) -> list[bool]:
    """For each entry with a person, whether the id that it had most often is that person's."""
    named = [
        (talker.person, mode(source_id for _, source_id in sightings) if sightings else None)
        for talker, sightings in zip(talkers, found, strict=True)
        if talker.person is not None
    ]
    persons = list({person for person, _ in named})
    ids = list({source_id for _, source_id in named} - {None})
    entries = np.zeros((len(persons), len(ids)), int)
    for person, source_id in named:
        if source_id is not None:
            entries[persons.index(person), ids.index(source_id)] += 1
    right = entries[linear_sum_assignment(entries, maximize=True)].sum()
    return [True] * right + [False] * (len(named) - right)


def _time_release(
    result: Score,
    estimates: Sequence[Estimate],
    end: float,
    source_id: int,
    taken: set[tuple[int, int]],
) -> None:
    """Add how long after a talker's `end` its source fell silent, and was dropped."""
    inactive = release = math.inf
    first = bisect_right(estimates, end + EPSILON, key=lambda estimate: estimate.time)
    for index in range(first, len(estimates)):
        if (index, source_id) in taken:
            return  # the next turn took the source over, so there was nothing to let go
        delay = estimates[index].time - end
        left = [source for source in estimates[index].sources if source.id == source_id]
        inactive = math.inf if any(source.active for source in left) else min(inactive, delay)
        if not left:
            release = delay
            break
    result.inactive_delays.append(inactive)
    result.release_delays.append(release)
