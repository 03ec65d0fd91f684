"""Fits the network that judges a peak, and the prior over its kinds."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from srpnmf_ros.engine.network import Network
from srpnmf_ros.engine.tracking.counting import (
    KINDS,
    MOUNTING_ERROR,
    TYPICAL_ERROR,
    Reading,
    Verdict,
)
from training.cache import load
from training.fitting import descend, exported, perceptron
from training.labels import CLUTTER, SOUND, TALKER, Examples

SIZES = [96, 48, len(Verdict._fields)]
BATCH = 1024
EPOCHS = 10
DECAY = 0.1
ABSENT = 0.002  # the prior; a room's echoes leave few directions without some peak
FOOLED = 2.0  # how much worse it is to misjudge a sound than anything else
SIDE_TASKS = 0.1  # weight of the activity, spread and direction against the kind
TAILS = 4.0  # degrees of freedom of the errors' t distribution
COVERED = 0.955  # the share of a normal error within two deviations


def fit_peaks(files: list[Path]) -> tuple[Network, tuple[float, ...]]:
    torch.manual_seed(0)
    rows = filter(None, map(load, files))
    columns = [torch.from_numpy(np.concatenate(column)) for column in zip(*rows, strict=True)]
    known = Examples(*columns)
    prior = torch.bincount(known.kind.long(), minlength=len(KINDS)) / len(known.kind)
    prior[KINDS.index("absent")] = ABSENT
    module = perceptron(known.cues[::20], SIZES)

    def draw(size: int) -> tuple[Examples, Verdict]:
        items = torch.randint(len(known.kind), (size,))
        batch = Examples(*(column[items].float() for column in columns))
        return batch, Verdict(*module(batch.cues).T)

    def loss() -> Tensor:
        batch, verdict = draw(BATCH)
        return (_surprise(batch, verdict, prior) + SIDE_TASKS * _side_losses(batch, verdict)).mean()

    descend("peaks", module, loss, steps=50 + EPOCHS * len(known.kind) // BATCH, decay=DECAY)
    with torch.no_grad():  # scale the spreads so that two of them hold as much as users expect
        batch, verdict = draw(100 * BATCH)
        misses = (_errors(batch, verdict).abs() / _spreads(verdict))[batch.kind == TALKER]
        module[-1].bias[Verdict._fields.index("spread")] += (misses.quantile(COVERED) / 2).log()
    return exported(module), tuple((prior / prior.sum()).tolist())


def _surprise(batch: Examples, verdict: Verdict, prior: Tensor) -> Tensor:
    """The negative log of the posterior that `Counter` gives the true kind."""
    ratios = [-batch.evidence, torch.zeros_like(batch.evidence), verdict.sound, verdict.talker]
    absent, clutter, sound, talker = (torch.stack(ratios) + prior.log()[:, None]).log_softmax(0)
    neither = torch.logaddexp(absent, clutter)
    return -(
        (batch.kind == CLUTTER) * neither
        + (batch.kind == SOUND) * (sound + (FOOLED - 1) * torch.logaddexp(neither, sound))
        + (batch.kind == TALKER) * talker
    )


def _side_losses(batch: Examples, verdict: Verdict) -> Tensor:
    heights, _ = Reading(*batch.readings.T).corrected(verdict)
    spreads = _spreads(verdict)
    direction = (
        spreads.log() + (TAILS + 1) / 2 * ((_errors(batch, verdict) / spreads) ** 2 / TAILS).log1p()
    )
    activity = binary_cross_entropy_with_logits(verdict.active, batch.active, reduction="none")
    return (batch.kind != CLUTTER) * (direction + 3 * (heights - batch.height).abs() + 2 * activity)


def _errors(batch: Examples, verdict: Verdict) -> Tensor:
    return batch.error + Reading(*batch.readings.T).corrected(verdict)[1]


def _spreads(verdict: Verdict) -> Tensor:
    return torch.hypot(
        TYPICAL_ERROR * verdict.spread.clamp(max=3).exp(), torch.tensor(MOUNTING_ERROR)
    )
