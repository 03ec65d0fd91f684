"""Gradient descent, and the way from a PyTorch module to the engine's `Network`."""

from collections.abc import Callable, Iterable
from itertools import pairwise

import torch
from rich.progress import track
from torch import Tensor, nn

from srpnmf_ros.engine.network import Network


def descend(
    name: str, module: nn.Module, loss: Callable[[], Tensor], *, steps: int, decay: float
) -> None:
    """Minimise `loss`, which takes a new batch at each call."""
    optimizer = torch.optim.AdamW(module.parameters(), weight_decay=decay, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 4e-3, steps, pct_start=0.15)
    for _ in track(range(steps), f"Fitting {name}"):
        optimizer.zero_grad()
        loss().backward()
        nn.utils.clip_grad_norm_(module.parameters(), 1.0)
        optimizer.step()
        schedule.step()


class Standardized(nn.Linear):
    """A first layer that sees its inputs at the zero mean and unit spread of a sample."""

    def __init__(self, sample: Tensor, outputs: int) -> None:
        super().__init__(sample.shape[-1], outputs)
        sample = sample.flatten(end_dim=-2).float()
        self.centre, self.spread = sample.mean(0), sample.std(0) + 1e-2

    def folded(self) -> tuple[Tensor, Tensor]:
        """Weights and biases for the inputs as they come."""
        weights = self.weight / self.spread
        return weights, self.bias - weights @ self.centre

    def forward(self, input: Tensor) -> Tensor:
        return nn.functional.linear(input, *self.folded())


def perceptron(sample: Tensor, sizes: list[int]) -> nn.Sequential:
    layers: list[nn.Module] = [Standardized(sample, sizes[0])]
    for before, after in pairwise(sizes):
        layers += [nn.ReLU(), nn.Linear(before, after)]
    return nn.Sequential(*layers)


def exported(modules: Iterable[nn.Module]) -> Network:
    layers = (
        each.folded() if isinstance(each, Standardized) else (each.weight, each.bias)
        for each in modules
        if isinstance(each, nn.Linear)
    )
    return Network(tuple((w.detach().numpy(), b.detach().numpy()[:, None]) for w, b in layers))
