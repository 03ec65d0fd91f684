"""Runs the engine's front end on a scene."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from srpnmf_ros.acoustics.geometry import MicArray
from srpnmf_ros.acoustics.periods import Periods
from srpnmf_ros.config.settings import Settings
from srpnmf_ros.engine.frontend.front_end import FrontEnd
from srpnmf_ros.engine.frontend.votes import Votes
from srpnmf_ros.engine.network import Network
from srpnmf_ros.engine.resting import most_together
from training.cache import load
from training.scenes import Actor
from training.speech_tracks import PERIOD
from training.synthesis import RATE

RESTING = 0.2, 1.0  # the chance that a period waits, which each scene draws from this range


class Batch(NamedTuple):
    """Periods that were heard together."""

    periods: int
    last: int  # the index of the newest
    votes: Votes | None  # not yet weighed


class Hearing(NamedTuple):
    array: MicArray
    actors: list[Actor]
    batches: list[Batch]
    capacity: int  # votes in a period
    ordinary: bool


def hear(take: Path, speech: Network, seed: int) -> Hearing:
    """The engine rests when its tracker is settled. There is none yet, so rests come by chance."""
    array, actors, ordinary, samples = load(take)
    settings, random = Settings(), np.random.default_rng([6, seed])
    front_end = FrontEnd(array, RATE, settings, speech)
    periods = Periods(len(array), RATE, PERIOD, front_end.framing.span, 0)
    resting, waiting, batches = random.uniform(*RESTING), [], []
    for index, period in enumerate(periods.fill(samples, range(len(array)))):
        waiting.append(period)
        if len(waiting) >= most_together(PERIOD) or random.random() > resting:
            batches.append(Batch(len(waiting), index, front_end.hear(waiting, settings)))
            waiting = []
    return Hearing(array, actors, batches, front_end.voter.capacity, ordinary)
