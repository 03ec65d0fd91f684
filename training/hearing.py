"""Runs the engine's front end on a scene."""

from pathlib import Path
from typing import NamedTuple

from srpnmf_ros.acoustics.geometry import MicArray
from srpnmf_ros.acoustics.periods import Periods
from srpnmf_ros.config.settings import Settings
from srpnmf_ros.engine.frontend.front_end import FrontEnd
from srpnmf_ros.engine.frontend.votes import Votes
from srpnmf_ros.engine.network import Network
from training.cache import load
from training.scenes import Actor
from training.synthesis import RATE
from training.tracks import PERIOD


class Hearing(NamedTuple):
    array: MicArray
    actors: list[Actor]
    votes: list[Votes | None]  # for each period, not yet weighed
    capacity: int  # votes in a period
    ordinary: bool


def hear(take: Path, speech: Network) -> Hearing:
    array, actors, ordinary, samples = load(take)
    settings = Settings()
    front_end = FrontEnd(array, RATE, settings, speech)
    periods = Periods(len(array), RATE, PERIOD, front_end.framing.span, 0)
    channels = list(range(len(array)))
    votes = [front_end.hear(period, settings) for period in periods.fill(samples, channels)]
    return Hearing(array, actors, votes, front_end.voter.capacity, ordinary)
