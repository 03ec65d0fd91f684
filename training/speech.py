"""Fits the network that `engine/frontend/speech.py` runs."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, pad, relu

from srpnmf_ros.engine.frontend.speech import DILATIONS, TAPS
from srpnmf_ros.engine.network import Network
from training.fitting import Standardized, descend, exported
from training.speech_mixtures import Tracks, mixtures

WIDTH = 80
BATCH = 16  # mixtures


class SpeechModule(nn.Module):
    """`SpeechJudge` for whole sequences: from levels[frame, example, input] to log odds."""

    def __init__(self, sample: Tensor, outputs: int) -> None:
        super().__init__()
        self.first = Standardized(sample, WIDTH)
        self.convolutions = nn.ModuleList(nn.Linear(TAPS * WIDTH, WIDTH) for _ in DILATIONS)
        self.last = nn.Linear(WIDTH, outputs)

    def forward(self, levels: Tensor) -> Tensor:
        values = relu(self.first(levels))
        for step, layer in zip(DILATIONS, self.convolutions, strict=True):
            past = pad(values, (0, 0, 0, 0, step * (TAPS - 1), 0))
            taps = [past.narrow(0, tap * step, len(values)) for tap in range(TAPS)]
            values = values + relu(layer(torch.cat(taps, dim=-1)))
        return self.last(values)


def fit_speech(tracks: Tracks, steps: int) -> Network:
    torch.manual_seed(0)
    random = np.random.default_rng(0)
    sample = mixtures(tracks, random, 10 * BATCH)
    module = SpeechModule(torch.from_numpy(sample.levels), sample.targets.shape[-1])

    def loss() -> Tensor:
        levels, targets, weights = map(torch.from_numpy, mixtures(tracks, random, BATCH))
        return binary_cross_entropy_with_logits(module(levels), targets, weights)

    descend("speech", module, loss, steps=steps, decay=0.05)
    return exported(module.modules())
