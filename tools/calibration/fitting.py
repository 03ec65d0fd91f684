"""Fits the engine's two networks to scenes whose truth is known."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
import perceptron
from numpy.typing import NDArray
from scenes import PERIOD, Drawn
from scipy.optimize import brentq, minimize_scalar
from scipy.special import expit

from srpnmf_ros.acoustics.periods import Periods
from srpnmf_ros.acoustics.spectra import Floats
from srpnmf_ros.config.settings import Settings
from srpnmf_ros.engine import counting, votes
from srpnmf_ros.engine.network import Calibration, Network
from srpnmf_ros.engine.pipeline import Pipeline
from srpnmf_ros.engine.tracking.mixture import around
from srpnmf_ros.evaluation.scene import Scene
from srpnmf_ros.evaluation.truth import Talker

TOLERANCE = 13 / 360  # turns
FOUND_BY = 0.15  # s after a talker's start; until then a peak for it is neither right nor wrong
HELD_FOR = (2.15, 2.35)  # s after its end, between which it may go
ACTIVE_PERIODS = 3  # a talker who spoke in one of these last is active
COVERED = 0.955  # the share of a normal error within two deviations
FITS = 3  # of the talker network, averaged: each errs in its own way on rooms unlike the scenes
SIDE_TASKS = 0.1  # weight of the spread, activity and direction against being a talker

Draw = Callable[[int], Drawn]
Columns = list[NDArray[np.floating]]


def fit(varied: Draw, ordinary: Draw, scenes: int, settings: Settings) -> Calibration:
    """Trust comes first, since it shapes the peaks. Ordinary scenes then set the confidence."""
    trust = _fit_trust(*_gather(partial(_vote_examples, varied, settings), range(scenes // 4)))
    examples = _gather(partial(_peak_examples, varied, settings, trust), range(scenes))
    talker = _fit_talker(*examples, steps=7 * scenes)
    examples = _gather(partial(_peak_examples, ordinary, settings, trust), range(scenes // 10))
    return Calibration(trust, _temper(talker, *examples))


def _gather(examples: Callable[[int], list[Columns]], seeds: Sequence[int]) -> Columns:
    with ProcessPoolExecutor() as pool:
        parts = list(pool.map(partial(_joined, examples), seeds, chunksize=10))
    return [np.concatenate(column) for column in zip(*filter(None, parts), strict=True)]


def _joined(examples: Callable[[int], list[Columns]], seed: int) -> Columns:
    return [np.concatenate(column, dtype="f4") for column in zip(*examples(seed), strict=True)]


def _overhear(
    scene: Scene, samples: Floats, settings: Settings, trust: Network | None
) -> Iterator[tuple[float, Pipeline, Floats]]:
    """Run the engine, and give the cues of the first network that is still to be fitted."""
    heard = []

    def listen(cues: Floats) -> Floats:
        heard.append(cues)
        return np.full((5, cues.shape[1]), -9 if trust else 0, np.float32)

    calibration = Calibration(trust, listen) if trust else Calibration(listen, lambda c: 0 * c[:5])
    pipeline = Pipeline(scene.array, scene.sample_rate, settings, calibration)
    periods = Periods(len(scene.array), scene.sample_rate, PERIOD, pipeline.framing.span, 0)
    for period in periods.fill(samples, list(range(len(scene.array)))):
        pipeline.estimate(period, 0.0, 0.0)
        if heard:
            yield period.time, pipeline, heard.pop()


def _vote_examples(draw: Draw, settings: Settings, seed: int) -> list[Columns]:
    """Cues; each vote's error from the nearest talker, that talker's prior, and the vote's side."""
    scene, samples, _ = draw(seed)
    facing = np.arctan2(scene.array.facing[1], scene.array.facing[0])
    span = 0.5 if scene.array.ambiguous else 1.0
    examples = []
    for time, pipeline, cues in _overhear(scene, samples, settings, None):
        bearings = pipeline.mixture.bearings[0, : cues.shape[1]]
        talking = [each for each in scene.talkers if each.start < time < each.end + PERIOD]
        true = [each.azimuth_at(time - PERIOD / 2) / 360 for each in talking]
        errors = around(bearings[:, None] - (true or [0])) * (list(map(_radius, talking)) or 1)
        errors = errors[np.arange(len(errors)), np.abs(errors).argmin(axis=1)]
        priors = np.full(len(errors), span / len(true) if true else 0)
        sides = np.sin(2 * np.pi * bearings - facing) * scene.array.ambiguous
        examples.append([cues.T, errors, priors, sides])
    return examples


def _radius(talker: Talker) -> float:
    """Overhead, an error of azimuth matters less and less."""
    return np.fmin(1, 3 * np.cos(np.radians(talker.elevation_deg)))


def _fit_trust(cues: Floats, errors: Floats, priors: Floats, sides: Floats) -> Network:
    """Maximum likelihood: a vote is a Laplacian draw about a talker, or else falls anywhere."""

    def gradient(outputs: Floats, items: NDArray[np.intp]) -> Floats:
        trust, widths, pulls = votes.read_trust(outputs)
        misfits = (errors[items] + pulls * sides[items]) / widths
        likelihood = trust * priors[items] * np.exp(-np.abs(misfits).clip(0, 30)) / (2 * widths)
        posterior = likelihood / (likelihood + (1 - trust) + 1e-9)
        breadth = expit(outputs[1])
        widening = np.log(votes.WIDEST / votes.NARROWEST) * breadth * (1 - breadth)
        by_width = posterior * (1 - np.abs(misfits)) * widening
        by_pull = posterior * np.sign(misfits) / widths * sides[items] * votes.LEAN
        return np.array([trust - posterior, by_width, by_pull])

    return perceptron.fit(cues, [32, 16, 3], gradient, steps=len(cues) // 100, decay=0.02)


def _peak_examples(draw: Draw, settings: Settings, trust: Network, seed: int) -> list[Columns]:
    """Cues; whether each peak is a talker and, if so, its error, activity and height."""
    scene, samples, speaking = draw(seed)
    examples = []
    for time, pipeline, cues in _overhear(scene, samples, settings, trust):
        mixture, period = pipeline.mixture, round(time / PERIOD)
        real, error, active, height = labels = np.zeros((4, len(mixture.masses)))
        free, judged = mixture.masses > 0, mixture.masses > 0
        # Those who started last come first, as one may take the place of one who has left.
        for n, talker in reversed(list(enumerate(scene.talkers))):
            offsets = around(mixture.centres - talker.azimuth_at(time) / 360)
            near = free & (np.abs(offsets) * _radius(talker) < TOLERANCE)
            if not (near.any() and talker.start < time < talker.end + HELD_FOR[1]):
                continue
            peak = (mixture.masses * near).argmax()
            free[peak], real[peak], error[peak] = False, 1, offsets[peak]
            judged[peak] = talker.start + FOUND_BY < time < talker.end + HELD_FOR[0]
            active[peak] = speaking[max(0, period - ACTIVE_PERIODS) : period, n].any()
            active[peak] *= time < talker.end + 2 * PERIOD  # its echoes don't count
            height[peak] = np.sin(np.radians(talker.elevation_deg))
        places = pipeline.counter.places.T
        examples.append([cues.T[judged], places[judged], *labels[:, judged]])
    return examples


def _fit_talker(cues: Floats, places: Floats, real: Floats, *truth: Floats, steps: int) -> Network:
    def gradient(outputs: Floats, items: NDArray[np.intp]) -> Floats:
        error, active, height = (column[items] for column in truth)
        place = places[items].T
        belief, stddev, heights, shifts = counting.read_talker(outputs, cues[items, -1], place)
        error = error + shifts
        by_odds = (1 - expit(outputs[0])) * np.where(real[items], -1, belief / (1 - belief))
        # Only the part above the mounting error can shrink. To ask for more would run away.
        free = 1 - (counting.MOUNTING_ERROR / stddev) ** 2
        by_spread = free * np.maximum(1 - (error / stddev) ** 2, -8)
        by_place = 3 * np.nan_to_num(np.sign([heights - height, error])) * place
        side = np.array([by_spread, expit(outputs[2]) - active, *by_place])
        return np.vstack([by_odds, SIDE_TASKS * real[items] * side])

    one = partial(perceptron.fit, cues, [32, 20, 5], gradient, steps=steps, decay=0.08)
    return perceptron.mean([one(seed=seed) for seed in range(FITS)])


def _temper(
    talker: Network, cues: Floats, places: Floats, real: Floats, error: Floats, *_: Floats
) -> Network:
    """The varied scenes are harder than most. Rescale odds and spreads to suit ordinary ones."""
    weights, biases = talker.layers[-1]

    def tempered(sharper: float, wider: float) -> Network:
        scale, shift = np.float32([[sharper, 1, 1, 1, 1], [0, wider, 0, 0, 0]])[:, :, None]
        return Network((*talker.layers[:-1], (weights * scale, biases * scale + shift)))

    def surprise(sharper: float) -> float:
        belief = counting.read_talker(tempered(sharper, 0)(cues.T), cues[:, -1], places.T)[0]
        return -np.log(np.where(real, belief, 1 - belief) + 1e-3).mean(dtype=float)

    def excess(wider: float) -> float:
        outputs = tempered(1, wider)(cues.T)
        _, stddev, _, shifts = counting.read_talker(outputs, cues[:, -1], places.T)
        return np.mean((np.abs(error + shifts) < 2 * stddev)[real > 0]) - COVERED

    sharper = minimize_scalar(surprise, bounds=(0.5, 2), method="bounded").x
    return tempered(sharper, brentq(excess, -2, 2, xtol=0.01))
