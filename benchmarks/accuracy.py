"""Accuracy on fresh scenes: voices, rooms and arrays that the engine was not fitted to.

python benchmarks/accuracy.py [SECTION ...]
"""

import itertools
import math
import sys
from collections.abc import Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace

import numpy as np
from figures import DATA, Row, report, ring

from srpnmf_ros import Estimate, Localizer, MicArray, load_array
from srpnmf_ros.evaluation import scoring
from srpnmf_ros.evaluation.render import render
from srpnmf_ros.evaluation.scene import VOICES, Machine, Scene, Speaker, random_scene
from srpnmf_ros.evaluation.truth import read_truth
from srpnmf_ros.io.audio import read_audio

LEVEL = [
    MicArray(load_array(name).positions)
    for name in ("respeaker_usb_v2", "matrix_voice", "pepper", "azure_kinect")
]
SHAPES = {
    "upright plane, 6 microphones": MicArray(ring(6, 0.05).positions[:, [2, 0, 1]]),
    "cube, 8 cm": MicArray(list(itertools.product([0, 0.08], repeat=3))),
    "level plane, 16 microphones": MicArray(load_array("minidsp_uma16").positions),
    "line, 6 cm": MicArray(load_array("ps3_eye").positions),
    "pair, 20 cm": MicArray([[0, 0.1, 0], [0, -0.1, 0]]),
}


def scenes(count: int, arrays: list[MicArray] = LEVEL, **options) -> list[Scene]:
    return [random_scene(arrays[n % len(arrays)], n, **options) for n in range(count)]


def listen(scene: Scene, told_yaw: bool = True, dead: int | None = None) -> list[Estimate]:
    samples, size = render(scene).samples, scene.sample_rate // 10
    if dead is not None:
        samples[:, dead] = 0
    localizer, estimates = Localizer(scene.array, scene.sample_rate, on_fault=lambda _: None), []
    for start in range(0, len(samples), size):
        yaw = scene.yaw_at((start + size) / scene.sample_rate) if told_yaw else None
        estimates += localizer.push(samples[start : start + size], yaw=yaw)
    return estimates


def _score(scene: Scene, options: dict) -> scoring.Score:
    arguments = listen(scene, **options), scene.talkers, scene.duration
    return scoring.total([scoring.score(*arguments), scoring.score_tracks(*arguments)])


def scores(cases: Iterable[Scene], **options) -> list[scoring.Score]:
    with ProcessPoolExecutor() as pool:
        return list(pool.map(_score, cases, itertools.repeat(options)))


def figures(cases: Iterable[Scene], **options) -> dict[str, float]:
    return scoring.total(scores(cases, **options)).metrics()


def probabilities() -> Iterator[Row]:
    cases = [each for talkers in (1, 2, 3, 4) for each in scenes(40, talkers=talkers)]
    found = figures(cases)
    yield Row("F, 1 to 4 talkers", found["f"])
    yield Row("count accuracy", found["count_accuracy"])
    yield Row("calibration error of the count", found["calibration_error"])
    yield Row("errors within two deviations", 100 * found["within_two_deviations"], "%")


def timing() -> Iterator[Row]:
    found = figures(scenes(60, turns=True, duration=12))
    yield Row("first report, median", found["first_report_s"], "s")
    yield Row("no longer active, median", found["inactive_s"], "s")
    yield Row("gone, median", found["release_s"], "s")


def ids() -> Iterator[Row]:
    def steady(what: str, people) -> Row:
        rooms = scenes(24, talkers=0, duration=8)
        cases = [replace(room, speakers=people(15.0 * n)) for n, room in enumerate(rooms)]
        kept = [each.id_switches == 0 and each.f > 0.8 for each in scores(cases)]
        return Row(what, 100 * np.mean(kept), "% keep their ids")

    def person(voice: int, azimuth: float, **how) -> Speaker:
        return Speaker(VOICES[voice], azimuth, 15.0, 1.2, offset=abs(azimuth) / 40, **how)

    yield steady("a walker at 30°/s", lambda at: (person(0, at, azimuth_rate_deg=30),))
    yield steady(
        "two who cross",
        lambda at: (person(1, at, azimuth_rate_deg=15), person(2, at + 120, azimuth_rate_deg=-15)),
    )
    paused = [
        replace(room, speakers=(person(3, 15.0 * n, end=3), person(3, 15.0 * n, start=4)))
        for n, room in enumerate(scenes(24, talkers=0))
    ]
    kept = [len({s.id for e in listen(each)[20:] for s in e.sources}) == 1 for each in paused]
    yield Row("a pause of a second", 100 * np.mean(kept), "% keep their ids")


def ghosts() -> Iterator[Row]:
    def share(what: str, cases: list[Scene]) -> Row:
        wrong = 1 - figures(cases)["count_accuracy"]
        return Row(what, 100 * wrong, "% of estimates")

    yield share("room noise, 10 minutes", scenes(10, talkers=0, duration=60))
    yield share("two machines, a change in 15 s", scenes(40, talkers=0, machines=2, duration=30))
    beside = [
        replace(each, machines=(Machine("fan", each.speakers[0].azimuth_deg + 10, level_db=0),))
        for each in scenes(24, talkers=1)
    ]
    yield Row("F, a talker 10° from an equally loud fan", figures(beside)["f"])


def robustness() -> Iterator[Row]:
    cases = scenes(48)
    base = figures(cases)["f"]
    yield Row("F, still and perfect", base)
    changes = {
        "turning at 60°/s": {"yaw_rate_deg": 60},
        "positions 2 mm off": {"position_error": 0.002},
        "gains ±3 dB": {"gain_error_db": 3},
        "air at 5 °C": {"temperature": 5},
        "air at 35 °C": {"temperature": 35},
        "8 kHz": {"sample_rate": 8000},
        "48 kHz": {"sample_rate": 48000},
    }
    for what, change in changes.items():
        yield Row(f"F, {what}", figures(replace(each, **change) for each in cases)["f"])
    turning = [replace(each, yaw_rate_deg=60) for each in cases]
    yield Row("F, turning with no yaw given", figures(turning, told_yaw=False)["f"])
    yield Row("F, one microphone dead", figures(cases, dead=1)["f"])
    for what, array in SHAPES.items():
        yield Row(f"F, {what}", figures(scenes(24, [array]))["f"])


def _agreement(recording) -> list[bool]:
    samples, rate = read_audio(recording.file)
    array = load_array(recording.array)
    fast = Localizer(array, rate, on_fault=lambda _: None).push(samples)
    nested = Localizer(array, rate, {"counting.evidence": "nested"}, on_fault=lambda _: None).push(
        samples
    )
    return [one.count == other.count for one, other in zip(fast, nested, strict=True)]


def nested() -> Iterator[Row]:
    recordings = [each for truth in DATA.glob("*/truth.yaml") for each in read_truth(truth)]
    with ProcessPoolExecutor() as pool:
        same = list(itertools.chain(*pool.map(_agreement, recordings)))
    share = 100 * np.mean(same) if same else math.nan
    yield Row("fast and nested evidence, recordings", share, "% the same count")


SECTIONS = {
    each.__name__: each for each in (probabilities, timing, ids, ghosts, robustness, nested)
}

if __name__ == "__main__":
    for name in sys.argv[1:] or SECTIONS:
        report(name.capitalize(), SECTIONS[name]())
