"""Runs the engine's mixture on a scene's votes, and says what each peak really was."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from srpnmf_ros.config.settings import Settings
from srpnmf_ros.engine.network import Network
from srpnmf_ros.engine.tracking.counting import Reading
from srpnmf_ros.engine.tracking.evidence import laplace_evidence
from srpnmf_ros.engine.tracking.mixture import PEAKS, Fit, Mixture, around
from srpnmf_ros.engine.tracking.prior import KINDS
from srpnmf_ros.engine.tracking.support import Support
from training.cache import load
from training.hearing import Hearing
from training.random_draws import Random
from training.scenes import Actor
from training.speech_tracks import PERIOD

TOLERANCE = 6 / 360, 13 / 360  # turns, for the faintest peak and a solid one
SOLID = 16.0  # mass; a fainter peak is often near a source only by chance
FOUND_BY = 0.15  # s after a start; until then a peak for it is neither right nor wrong
RELEASE = (-0.15, 0.05)  # s after its end has left the window, between which a source may go
PAUSE = 5  # periods; one who sounded in so many is active
ACTIVE_FOR = 0.35  # s after an end
CLUTTER, SOUND, TALKER = map(KINDS.index, ("clutter", "sound", "talker"))

Column: TypeAlias = Any  # an array here, and a tensor while fitting


class Examples(NamedTuple):
    """Each is [look, peak], for the times at which the mixture was refitted."""

    cues: Column  # [look, peak, cue]
    readings: Column  # [look, peak, field of `Reading`]
    evidence: Column
    same: Column  # 1 if the peak was there at the look before
    ordinary: Column  # 1 if the scene is
    judged: Column  # 0 if it has no votes, or any verdict on it would do
    kind: Column  # an index into `KINDS`; an absent peak passes for clutter
    error: Column  # turns
    height: Column
    active: Column


def examples(file: Path, trust: Network, seed: int) -> Examples | None:
    looks = list(_follow(load(file), trust, np.random.default_rng(seed)))
    return Examples(*(np.array(c, "f2") for c in zip(*looks, strict=True))) if looks else None


def leniency(actor: Actor) -> float:
    """Overhead, an error of azimuth matters less and less."""
    return min(1, 3 * math.cos(actor.elevation))


def _follow(hearing: Hearing, trust: Network, random: Random) -> Iterator[Examples]:
    """With other windows at times."""
    window = random.uniform(0.8, 6) if random.random() < 0.1 else Settings()["window"]
    mixture = Mixture(round(window / PERIOD), PERIOD, hearing.capacity, hearing.array.ambiguous)
    support, ordinary = Support(mixture), np.full(PEAKS, hearing.ordinary)
    for periods, last, votes in hearing.batches:
        mixture.advance(periods)
        if votes:
            mixture.add(votes.weighed(trust), 0.0)
        if fit := mixture.refit():
            heard = (
                support.cues(fit).T,
                np.transpose(Reading.of(fit)),
                laplace_evidence(mixture, fit),
            )
            yield Examples._make([*heard, fit.same, ordinary, *_label(mixture, fit, hearing, last)])


def _label(mixture: Mixture, fit: Fit, hearing: Hearing, period: int) -> list[NDArray]:
    """The last five fields of `Examples`."""
    earliest, latest = (len(mixture.ages) * PERIOD + each for each in RELEASE)
    time, free, judged = (period + 1) * PERIOD, mixture.masses > 0, mixture.masses > 0
    kind, error, height, active = labels = np.zeros((4, PEAKS), np.float32)
    kind[:] = CLUTTER
    present = [each for each in hearing.actors if each.start < time < each.end + latest]
    # A talker's claim comes first and then the latest, as one may take the place of one who left.
    present.sort(key=lambda each: (each.is_talker, each.start), reverse=True)
    claimed: dict[float, int] = {}  # by bearing, since one person's turns share a peak
    for actor in present:
        bearing = float(actor.bearings[period])
        if bearing in claimed:
            if time < actor.end + earliest:
                judged[claimed[bearing]] = True
            continue
        offsets = around(mixture.centres - bearing)
        misses = np.minimum(np.abs(offsets), np.abs(offsets - fit.walks)) * leniency(actor)
        if hearing.array.ambiguous:  # toward the ends of a line, angles spread out
            facing = math.atan2(hearing.array.facing[1], hearing.array.facing[0])
            misses *= max(0.65, math.cos(math.tau * bearing - facing)) ** 0.7
        near = free & (misses < np.interp(mixture.masses, (0, SOLID), TOLERANCE))
        if not near.any():
            continue
        peak = claimed[bearing] = int((mixture.masses * near).argmax())
        free[peak], kind[peak] = False, TALKER if actor.is_talker else SOUND
        error[peak], height[peak] = offsets[peak], math.sin(actor.elevation)
        # A sound is never a talker, however briefly it has been heard.
        settled = actor.start + FOUND_BY < time < actor.end + earliest
        judged[peak] = settled or not actor.is_talker
        sounded = actor.sounding[max(0, period + 1 - PAUSE) : period + 1].any()
        active[peak] = sounded and time < actor.end + ACTIVE_FOR
    return [judged, *labels]
