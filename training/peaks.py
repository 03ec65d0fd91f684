"""Fits the network that judges a peak, and the prior over its kinds."""

from itertools import product
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, linear, relu

from srpnmf_ros.engine.network import Network
from srpnmf_ros.engine.tracking.counting import (
    MOUNTING_ERROR,
    TYPICAL_ERROR,
    VAGUEST,
    Reading,
    Verdict,
)
from srpnmf_ros.engine.tracking.prior import KINDS
from training.cache import load
from training.fitting import Standardized, descend, exported
from training.labels import CLUTTER, SOUND, TALKER, Examples

SEEN, MEMORY, HIDDEN = 80, 32, 48  # units
RUNS, RUN = 14, 80  # in a batch, so many runs of so many looks, each from a scene's start
EPOCHS = 10
DECAY = 0.1
ABSENT = 0.002  # the prior; a room's echoes leave few directions without some peak
FOOLED = 2.0  # how much worse it is to take a sound for a talker than to err otherwise
WARY = 0.25  # log odds for a sound, since homes hold more kinds of them than the sources do
SIDE_TASKS = 0.1  # weight of the activity, spread and direction against the kind
TAILS = 4.0  # degrees of freedom of the errors' t distribution
COVERED = 0.97  # of the errors lie within two deviations

Verdicts: TypeAlias = Any  # a `Verdict` whose fields are tensors


class PeakModule(nn.Module):
    """`Recurrent` for whole sequences: from cues[look, ..., cue] to a verdict's fields."""

    def __init__(self, sample: Tensor) -> None:
        super().__init__()
        self.first = Standardized(sample, SEEN)
        self.gates = nn.Linear(SEEN + MEMORY, 2 * MEMORY)
        self.hidden = nn.Linear(SEEN + MEMORY, HIDDEN)
        self.last = nn.Linear(HIDDEN, len(Verdict._fields))
        self.gates.bias.data[:MEMORY] = torch.linspace(-2, 0, MEMORY)  # from seconds to a moment

    def forward(self, cues: Tensor, same: Tensor) -> Tensor:
        seen = relu(self.first(cues))
        from_seen, from_memory = self.gates.weight.split([SEEN, MEMORY], dim=1)
        memories = [torch.zeros(*same.shape[1:], MEMORY)]
        for now, kept in zip(
            linear(seen, from_seen, self.gates.bias), same[..., None], strict=True
        ):
            memory = memories[-1] * kept
            opening, content = (now + linear(memory, from_memory)).tanh().chunk(2, dim=-1)
            memories.append(memory.lerp(content, (opening + 1) / 2))
        return self.last(relu(self.hidden(torch.cat([seen, torch.stack(memories[1:])], dim=-1))))


class Looks:
    """The examples of many scenes, end to end."""

    def __init__(self, scenes: list[Examples]) -> None:
        columns = zip(*scenes, strict=True)
        self.known = Examples(*(torch.from_numpy(np.concatenate(each)) for each in columns))
        self._starts = torch.tensor([0] + [len(each.kind) for each in scenes[:-1]]).cumsum(0)

    def prior(self) -> Tensor:
        kinds = self.known.kind[self.known.judged > 0].long()
        prior = torch.bincount(kinds, minlength=len(KINDS)) / len(kinds)
        prior[KINDS.index("absent")] = ABSENT
        return prior / prior.sum()

    def draw(self, module: PeakModule, runs: int) -> tuple[Examples, Verdicts]:
        """The peaks that can be judged in so many runs, and the verdicts on them."""
        firsts = self._starts[torch.randint(len(self._starts), (runs,))]
        looks = (firsts + torch.arange(RUN)[:, None]) % len(self.known.kind)
        batch = Examples(*(column[looks].float() for column in self.known))
        outputs, judged = module(batch.cues, batch.same), batch.judged > 0
        batch = batch._replace(cues=batch.judged)  # spares copying them
        return Examples(*(column[judged] for column in batch)), Verdict(*outputs[judged].T)


def fit_peaks(files: list[Path]) -> tuple[Network, tuple[float, ...]]:
    torch.manual_seed(0)
    torch.set_num_threads(1)  # the steps are too small to share
    scenes: list[Examples] = list(filter(None, map(load, files)))
    looks, ordinary = Looks(scenes), Looks([each for each in scenes if each.ordinary.any()])
    prior, sample = looks.prior(), slice(None, None, 20)
    module = PeakModule(looks.known.cues[sample][looks.known.judged[sample] > 0])

    def loss() -> Tensor:
        batch, verdict = looks.draw(module, RUNS)
        return (_surprise(batch, verdict, prior) + SIDE_TASKS * _side_losses(batch, verdict)).mean()

    steps = 30 + EPOCHS * len(looks.known.kind) // (RUN * RUNS)
    descend("peaks", module, loss, steps=steps, decay=DECAY)
    with torch.no_grad():
        _temper(module.last, *ordinary.draw(module, min(len(scenes), 1500)), prior)
    return exported(module.modules()), tuple(prior.tolist())


def _temper(last: nn.Linear, batch: Examples, verdict: Verdicts, prior: Tensor) -> None:
    """The varied scenes are harder than most. Rescale odds and spreads to suit ordinary ones."""
    talkers = batch.kind == TALKER
    misses = (_errors(batch, verdict).abs() / _spreads(verdict))[talkers]
    last.bias[Verdict._fields.index("spread")] += (misses.quantile(COVERED) / 2).log()

    *others, talker = _log_posterior(batch, verdict, prior)
    odds = talker - torch.stack(others).logsumexp(0)
    costs = 1 + (FOOLED - 1) * (batch.kind == SOUND)

    def surprise(scale: float, shift: float) -> float:
        return binary_cross_entropy_with_logits(scale * odds + shift, talkers.float(), costs).item()

    scale, shift = min(
        product(np.linspace(1, 2, 21), np.linspace(-1, 1, 21)), key=lambda each: surprise(*each)
    )
    for kind in ("sound", "talker"):
        output, head_start = Verdict._fields.index(kind), prior[KINDS.index(kind)] / prior[CLUTTER]
        last.weight[output] *= scale
        last.bias[output] = scale * last.bias[output] + (scale - 1) * head_start.log()
    last.bias[Verdict._fields.index("talker")] += shift
    last.bias[Verdict._fields.index("sound")] += WARY


def _log_posterior(batch: Examples, verdict: Verdicts, prior: Tensor) -> Tensor:
    """[kind, peak], as `Counter` has it."""
    ratios = [-batch.evidence, torch.zeros_like(batch.evidence), verdict.sound, verdict.talker]
    return (torch.stack(ratios) + prior.log()[:, None]).log_softmax(0)


def _surprise(batch: Examples, verdict: Verdicts, prior: Tensor) -> Tensor:
    absent, clutter, sound, talker = _log_posterior(batch, verdict, prior)
    neither = torch.logaddexp(absent, clutter)
    return -(
        (batch.kind == CLUTTER) * neither
        + (batch.kind == SOUND) * (sound + (FOOLED - 1) * torch.logaddexp(neither, sound))
        + (batch.kind == TALKER) * talker
    )


def _side_losses(batch: Examples, verdict: Verdicts) -> Tensor:
    heights, _ = Reading(*batch.readings.T).corrected(verdict)
    spreads = _spreads(verdict)
    misfits = (_errors(batch, verdict) / spreads) ** 2
    direction = spreads.log() + (TAILS + 1) / 2 * (misfits / TAILS).log1p()
    activity = binary_cross_entropy_with_logits(verdict.active, batch.active, reduction="none")
    return (batch.kind != CLUTTER) * (direction + 4 * (heights - batch.height).abs() + 2 * activity)


def _errors(batch: Examples, verdict: Verdicts) -> Tensor:
    return batch.error + Reading(*batch.readings.T).corrected(verdict)[1]


def _spreads(verdict: Verdicts) -> Tensor:
    typical = TYPICAL_ERROR * verdict.spread.clamp(max=VAGUEST).exp()
    return torch.hypot(typical, torch.tensor(MOUNTING_ERROR))
