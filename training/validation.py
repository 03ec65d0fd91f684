"""How a model does on scenes of speakers and sounds that nothing was fitted to."""

import math
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from srpnmf_ros.acoustics.periods import Period
from srpnmf_ros.config.settings import Settings
from srpnmf_ros.engine.model import Model
from srpnmf_ros.engine.mount import Mount
from srpnmf_ros.engine.tracking.tracker import Tracker
from srpnmf_ros.evaluation import scoring
from srpnmf_ros.evaluation.tallies import Score
from srpnmf_ros.evaluation.truth import Talker
from training.cache import load
from training.hearing import Hearing
from training.scenes import Actor
from training.tracks import PERIOD

SHOWN = ("f", "count_accuracy", "calibration_error", "now_f", "heard", "fooled", "placed")


def report(model: Model, files: Iterable[Path]) -> str:
    metrics = scoring.total(score(model, load(file)) for file in files).metrics()
    return "Held out: " + ", ".join(f"{name} {metrics[name] or 0:.3f}" for name in SHOWN)


def score(model: Model, hearing: Hearing) -> Score:
    settings, no_samples = Settings(), np.empty((0, 0), np.float32)
    mount = Mount(hearing.array, settings["up_axis"])
    tracker, estimates = Tracker(settings, hearing.capacity, mount, model), []
    for n, votes in enumerate(hearing.votes, start=1):
        period = Period(n * PERIOD, n, 0, no_samples)
        votes = votes.weighed(model.trust) if votes else None
        estimates.append(tracker.follow(period, votes, None, mount, None, settings))
    talkers = [_truth(each) for each in hearing.actors if each.is_talker]
    sounds = [_truth(each) for each in hearing.actors if not each.is_talker]
    duration = len(estimates) * PERIOD
    by_tick = scoring.score(estimates, talkers, duration)
    return scoring.total([by_tick, scoring.score_tracks(estimates, talkers, duration, sounds)])


def _truth(actor: Actor) -> Talker:
    first, second = 360 * actor.bearings[:2].astype(float)
    rate = round((second - first) / PERIOD, 2)
    azimuth = first + rate * (actor.start - PERIOD)
    return Talker(azimuth, math.degrees(actor.elevation), actor.start, actor.end, rate)
