"""Fits the network that weighs a vote."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import logsigmoid

from srpnmf_ros.acoustics.spectra import FRAME_TIME, Floats
from srpnmf_ros.engine.frontend.votes import LEAN, NARROWEST, WIDEST
from srpnmf_ros.engine.network import Network
from srpnmf_ros.engine.tracking.mixture import around
from training.cache import load
from training.fitting import descend, exported, perceptron
from training.hearing import Hearing
from training.labels import leniency
from training.speech_tracks import PERIOD

SIZES = [64, 32, 3]
SCENES = 6000  # have votes enough
BATCH = 2048
EPOCHS = 4


class Ballots(NamedTuple):
    cues: Floats  # [vote, cue]
    errors: Floats  # turns from the nearest source
    priors: Floats  # the share of the circle that is that source's; 0 if there is none
    sides: Floats


def fit_trust(files: list[Path]) -> Network:
    """By maximum likelihood: a vote is a Laplacian draw about a source, or else falls anywhere."""
    torch.manual_seed(0)
    rows = [
        ballots for file in files[:: 1 + len(files) // SCENES] for ballots in _ballots(load(file))
    ]
    cues, errors, priors, sides = (
        torch.from_numpy(np.concatenate(column, dtype="f4")) for column in zip(*rows, strict=True)
    )
    module = perceptron(cues[::50], SIZES)

    def loss() -> Tensor:
        batch = torch.randint(len(cues), (BATCH,))
        odds, breadth, pull = module(cues[batch]).T
        widths = NARROWEST * (WIDEST / NARROWEST) ** breadth.sigmoid()
        misfits = (errors[batch] + LEAN * pull * sides[batch]).abs() / widths
        sourced = logsigmoid(odds) + (priors[batch] / (2 * widths) + 1e-9).log() - misfits
        return -torch.logaddexp(sourced, logsigmoid(-odds)).mean()

    descend("trust", module, loss, steps=50 + EPOCHS * len(cues) // BATCH, decay=0.02)
    return exported(module)


def _ballots(hearing: Hearing) -> list[Ballots]:
    span, found = 0.5 if hearing.array.ambiguous else 1.0, []
    for _, last, votes in hearing.batches:
        if not votes:
            continue
        times = (last + 1) * PERIOD - votes.ages
        errors, sources = np.full(len(times), 0.5), np.zeros(len(times))
        for actor in hearing.actors:
            present = (actor.start - FRAME_TIME / 2 < times) & (times < actor.end + FRAME_TIME)
            path = np.interp(times / PERIOD - 1, np.arange(len(actor.bearings)), actor.bearings)
            misses = around(votes.bearings - path) * leniency(actor)
            errors = np.where(present & (abs(misses) < abs(errors)), misses, errors)
            sources += present
        priors = span * (sources > 0) / np.maximum(sources, 1)
        found.append(Ballots(votes.cues.T, errors, priors, votes.sides))
    return found
