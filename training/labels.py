"""Runs the engine's mixture on a scene's votes, and says what each peak really was."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from srpnmf_ros.acoustics.spectra import Floats
from srpnmf_ros.config.settings import Settings
from srpnmf_ros.engine.network import Network
from srpnmf_ros.engine.tracking.counting import KINDS, Reading
from srpnmf_ros.engine.tracking.evidence import laplace_evidence
from srpnmf_ros.engine.tracking.mixture import PEAKS, Fit, Mixture, around
from srpnmf_ros.engine.tracking.support import Support
from training.cache import load
from training.hearing import Hearing
from training.scenes import Actor
from training.tracks import PERIOD

TOLERANCE = 13 / 360  # turns
FOUND_BY = 0.15  # s after a start; until then a peak for it is neither right nor wrong
HELD_FOR = (2.15, 2.35)  # s after an end, between which it may go
PAUSE = 5  # periods; one who sounded in so many is active
ACTIVE_FOR = 0.35  # s after an end
CLUTTER, SOUND, TALKER = map(KINDS.index, ("clutter", "sound", "talker"))


class Examples(NamedTuple):
    """Peaks, each at one moment. All but the first two are one number a peak."""

    cues: Floats  # [peak, cue]
    readings: Floats  # [peak, field of `Reading`]
    evidence: Floats
    kind: Floats  # an index into `KINDS`; an absent peak passes for clutter
    error: Floats  # turns
    height: Floats
    active: Floats


def examples(file: Path, trust: Network) -> Examples | None:
    rows = list(_follow(load(file), trust))
    return (
        Examples(*(np.concatenate(c, dtype="f2") for c in zip(*rows, strict=True)))
        if rows
        else None
    )


def leniency(actor: Actor) -> float:
    """Overhead, an error of azimuth matters less and less."""
    return min(1, 3 * math.cos(actor.elevation))


def _follow(hearing: Hearing, trust: Network) -> Iterator[Examples]:
    periods = round(Settings()["window"] / PERIOD)
    mixture = Mixture(periods, PERIOD, hearing.capacity, hearing.array.ambiguous)
    support = Support(mixture)
    for period, votes in enumerate(hearing.votes):
        mixture.advance(1)
        if votes:
            mixture.add(votes.weighed(trust), 0.0)
        if fit := mixture.refit():
            judged, labels = _label(mixture, fit, hearing.actors, period)
            heard = (
                support.cues(fit).T,
                np.transpose(Reading.of(fit)),
                laplace_evidence(mixture, fit),
            )
            yield Examples(*(column[judged] for column in (*heard, *labels)))


def _label(mixture: Mixture, fit: Fit, actors: list[Actor], period: int) -> tuple[Floats, Floats]:
    """Which peaks can be judged, and the last four fields of `Examples`."""
    time, free, judged = (period + 1) * PERIOD, mixture.masses > 0, mixture.masses > 0
    kind, error, height, active = labels = np.zeros((4, PEAKS), np.float32)
    kind[:] = CLUTTER
    present = [each for each in actors if each.start < time < each.end + HELD_FOR[1]]
    # A talker's claim comes first and then the latest, as one may take the place of one who left.
    present.sort(key=lambda each: (each.is_talker, each.start), reverse=True)
    claimed: dict[float, int] = {}  # by bearing, since one person's turns share a peak
    for actor in present:
        bearing = float(actor.bearings[period])
        if bearing in claimed:
            if time < actor.end + HELD_FOR[0]:
                judged[claimed[bearing]] = True
            continue
        offsets = around(mixture.centres - bearing)
        misses = np.minimum(np.abs(offsets), np.abs(offsets - fit.walks)) * leniency(actor)
        near = free & (misses < TOLERANCE)
        if not near.any():
            continue
        peak = claimed[bearing] = int((mixture.masses * near).argmax())
        free[peak], kind[peak] = False, TALKER if actor.is_talker else SOUND
        error[peak], height[peak] = offsets[peak], math.sin(actor.elevation)
        # A sound is never a talker, however briefly it has been heard.
        settled = actor.start + FOUND_BY < time < actor.end + HELD_FOR[0]
        judged[peak] = settled or not actor.is_talker
        sounded = actor.sounding[max(0, period + 1 - PAUSE) : period + 1].any()
        active[peak] = sounded and time < actor.end + ACTIVE_FOR
    return judged, labels
