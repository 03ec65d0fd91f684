"""Nested sampling (Escolano's section IV.A), with half the live points replaced at a time.

The prior is uniform on the unit cube; a likelihood maps the cube to its own parameters.
"""

from collections.abc import Callable, Generator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
LogLikelihood = Callable[[Floats], Floats]  # [point, dimension] to [point]

TOLERANCE = 0.05  # stop when the live points can add no more than this share of the evidence
ACCEPTANCE = 0.3  # the share of accepted moves that the step size is steered to


@dataclass(frozen=True)
class Evidence:
    """The integral of a likelihood over the unit cube, and the posterior."""

    log_evidence: float
    error: float  # standard deviation of log_evidence, for well-mixed moves
    samples: Floats  # [sample, dimension], equally weighted
    best: Floats  # [dimension], the likeliest point met
    best_log_likelihood: float


def nested_sampling(
    log_likelihood: LogLikelihood,
    dimensions: int,
    *,
    live: int = 1000,
    steps: int | None = None,
    seed: int = 0,
) -> Evidence:
    """Run `nested_rounds` to its end."""
    rounds = nested_rounds(log_likelihood, dimensions, live=live, steps=steps, seed=seed)
    return next(result for result in rounds if result is not None)


def nested_rounds(
    log_likelihood: LogLikelihood,
    dimensions: int,
    *,
    live: int = 1000,
    steps: int | None = None,
    seed: int = 0,
) -> Generator[Evidence | None, None, None]:
    """Yield None after each round, and last of all the result.

    A round calls the likelihood `steps` times, on half the `live` points, and halves the prior
    mass that is left. The likelihood may be -inf but not NaN.
    """
    random = np.random.default_rng(seed)
    steps = steps or 8 + 3 * dimensions
    points = random.random((live, dimensions))
    levels = np.array(log_likelihood(points), dtype=float)
    dead: list[tuple[Floats, Floats, Floats]] = []
    log_mass, log_evidence, step_size = 0.0, -np.inf, 1.0
    while True:
        order = np.argsort(levels, kind="stable")
        points, levels = points[order], levels[order]
        floor = levels[live // 2 - 1]
        dying = int(np.count_nonzero(levels <= floor))  # a plateau goes as a whole
        if dying == live:
            floor = levels[0]
            dying = int(np.count_nonzero(levels <= floor))
        if dying == live or levels[-1] + log_mass < log_evidence + np.log(TOLERANCE):
            break
        alive = live - np.arange(dying, dtype=float)
        dead.append((points[:dying].copy(), levels[:dying].copy(), alive))
        log_evidence = np.logaddexp.reduce(
            levels[:dying] + log_mass + _log_shells(alive), initial=log_evidence
        )
        log_mass -= np.sum(1 / alive)
        points[:dying], levels[:dying], accepted = _walk(
            log_likelihood, points[dying:], levels[dying:], floor, dying, steps, step_size, random
        )
        step_size = min(1.0, step_size * np.exp(2 * (accepted - ACCEPTANCE)))
        yield None
    dead.append((points, levels, live - np.arange(live, dtype=float)))
    points, levels, alive = (np.concatenate(part) for part in zip(*dead, strict=True))
    yield _summary(points, levels, alive, live, random)


def _log_shells(alive: Floats) -> Floats:
    """Prior mass that each death takes off: with n alive, the rest shrinks by exp(-1/n)."""
    return np.log(np.expm1(1 / alive)) - np.cumsum(1 / alive)


def _walk(
    log_likelihood: LogLikelihood,
    survivors: Floats,
    survivor_levels: Floats,
    floor: float,
    count: int,
    steps: int,
    step_size: float,
    random: np.random.Generator,
) -> tuple[Floats, Floats, float]:
    """New points above `floor`, their levels, and the share of moves accepted.

    Each walks off from a survivor along differences between survivors, which have the shape of
    the region. Half the moves keep to a few coordinates, so that one part of a mixture can move
    while the rest stay fitted. Moves wrap around the cube, and so stay symmetric.
    """
    start = np.arange(count) % len(survivors)
    points, levels = survivors[start], survivor_levels[start]
    dimensions = points.shape[1]
    ends = random.integers(len(survivors), size=(2, steps, count))
    moves = survivors.take(ends[0], axis=0) - survivors.take(ends[1], axis=0)
    moves *= step_size * random.standard_exponential((steps, count, 1))
    moves[::2] *= random.random(moves[::2].shape, dtype=np.float32) < 2 / dimensions
    accepted = 0
    for move in moves:
        proposed = points + move
        proposed -= np.floor(proposed)
        proposed_levels = log_likelihood(proposed)
        inside = proposed_levels > floor
        np.copyto(points, proposed, where=inside[:, None])
        np.copyto(levels, proposed_levels, where=inside)
        accepted += int(np.count_nonzero(inside))
    return points, levels, accepted / (steps * count)


def _summary(
    points: Floats, levels: Floats, alive: Floats, samples: int, random: np.random.Generator
) -> Evidence:
    """Equation 9 over the points in their order of death, and what follows from its terms."""
    log_shells = _log_shells(alive)
    log_shells[-1] = -np.sum(1 / alive[:-1])  # the last point takes all that is left
    log_evidence = np.logaddexp.reduce(levels + log_shells)
    if log_evidence == -np.inf:
        raise ValueError("The likelihood is zero at every live point.")
    weights = np.exp(levels + log_shells - log_evidence)
    # Each shrinkage is uncertain by 1/alive, and scales what lies above its level.
    above = 1 - np.cumsum(weights) - np.exp(levels - np.cumsum(1 / alive) - log_evidence)
    error = np.linalg.norm((above / alive)[:-1])
    chosen = random.choice(len(points), samples, p=weights / weights.sum())
    return Evidence(
        float(log_evidence), float(error), points[chosen], points[-1], float(levels[-1])
    )
