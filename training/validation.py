"""How a model does on scenes of speakers and sounds that nothing was fitted to."""

import math
from pathlib import Path

from srpnmf_ros.engine.localizer import Localizer
from srpnmf_ros.engine.model import Model
from srpnmf_ros.evaluation import scoring
from srpnmf_ros.evaluation.tallies import Score
from srpnmf_ros.evaluation.truth import Talker
from srpnmf_ros.evaluation.workers import in_parallel
from training.cache import load
from training.scenes import Actor
from training.speech_tracks import PERIOD
from training.synthesis import RATE

SHOWN = ("f", "count_accuracy", "calibration_error", "now_f", "heard", "fooled", "placed")


def report(model: Model, takes: list[Path], jobs: int) -> str:
    with in_parallel(score, [(model, take) for take in takes], jobs) as scores:
        metrics = scoring.total(scores).metrics()
    return "Held out: " + ", ".join(f"{name} {metrics[name] or 0:.3f}" for name in SHOWN)


def score(model: Model, take: Path) -> Score:
    array, actors, _, samples = load(take)
    estimates = Localizer(array, RATE, model=model, on_fault=lambda fault: None).push(samples)
    talkers = [_truth(each) for each in actors if each.is_talker]
    sounds = [_truth(each) for each in actors if not each.is_talker]
    duration = len(estimates) * PERIOD
    by_tick = scoring.score(estimates, talkers, duration)
    return scoring.total([by_tick, scoring.score_tracks(estimates, talkers, duration, sounds)])


def _truth(actor: Actor) -> Talker:
    first, second = 360 * actor.bearings[:2].astype(float)
    rate = round((second - first) / PERIOD, 2)
    azimuth = first + rate * (actor.start - PERIOD)
    return Talker(azimuth, math.degrees(actor.elevation), actor.start, actor.end, rate)
