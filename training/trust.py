"""Fits the network that weighs a vote."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import logsigmoid

from srpnmf_ros.acoustics.spectra import Floats
from srpnmf_ros.engine.frontend.votes import LEAN, NARROWEST, WIDEST
from srpnmf_ros.engine.network import Network
from srpnmf_ros.engine.tracking.mixture import around
from training.cache import load
from training.fitting import descend, exported, perceptron
from training.hearing import Hearing
from training.labels import leniency
from training.tracks import PERIOD

SIZES = [64, 32, 3]
SCENES = 5000  # have votes enough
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
    rows = [ballots for file in files[:SCENES] for ballots in _ballots(load(file))]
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
    for period, votes in enumerate(hearing.votes):
        if not votes:
            continue
        time = (period + 1) * PERIOD
        actors = [each for each in hearing.actors if each.start < time < each.end + PERIOD]
        midway = [each.bearings[max(period - 1, 0) : period + 1].mean() for each in actors]
        errors = around(votes.bearings[:, None] - (midway or 0)) * (
            list(map(leniency, actors)) or 1
        )
        errors = errors[np.arange(len(errors)), np.abs(errors).argmin(axis=1)]
        priors = np.full(len(errors), span / len(actors) if actors else 0, np.float32)
        found.append(Ballots(votes.cues.T, errors, priors, votes.sides))
    return found
