"""demo_node: prints what the nodes make of the bundled recording, beside its truth."""

from __future__ import annotations

import math
import sys
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from rclpy.node import Node

from srpnmf_ros import evaluation
from srpnmf_ros.engine.estimate import Estimate, Source
from srpnmf_ros.evaluation.truth import Talker, read_truth
from srpnmf_ros.io.stream import NS
from srpnmf_ros.io.transforms import stamp_of
from srpnmf_ros.msg import AudioFrame, DoaArray

RECORDING = read_truth(Path(evaluation.__file__).with_name("demo") / "truth.yaml")[0]
ROW = "{:>6}  {:<22}  {:>5}  {:<22}  {}"
ROW_PERIOD = 0.5  # s
TOPICS = ("doa", "other_sounds")


class DemoNode(Node):
    """Ends the process when the recording ends."""

    def __init__(self) -> None:
        super().__init__("demo_node")
        self._origin_ns: int | None = None
        self._estimates: list[Estimate] = []
        self._audio: object = None
        self._halves: dict[int, dict[str, DoaArray]] = {}  # of estimates, by stamp and by topic
        for topic in TOPICS:
            self.create_subscription(DoaArray, topic, partial(self._on_result, topic), 100)
        print("Azimuths run counter-clockwise from straight ahead. (Brackets) mark a pause.")
        print(
            "A, B and C are people. Watch A return under the same id, and the noises go uncounted."
        )
        print(
            ROW.format("time", "truth", "count", "talkers: #id azimuth", "other sounds"), flush=True
        )

    def _on_audio(self, audio: AudioFrame) -> None:
        self._origin_ns = stamp_of(audio, 0) - audio.first_sample * NS // audio.sample_rate

    def _on_result(self, topic: str, message: DoaArray) -> None:
        if self._audio is None:  # only now, because the recording starts for its first subscriber
            self._audio = self.create_subscription(AudioFrame, "audio", self._on_audio, 1)
        stamp = stamp_of(message, 0)
        halves = self._halves.setdefault(stamp, {})
        halves[topic] = message
        if self._origin_ns is None or len(halves) < len(TOPICS):
            return
        time = round((stamp - self._origin_ns) / NS, 3)
        talkers, sounds = (tuple(halves[each].sources) for each in TOPICS)
        self._estimates.append(Estimate(time, 0, (), talkers, sounds))
        if time % ROW_PERIOD == 0:
            print(_row(self._estimates[-1]), flush=True)
        if RECORDING.duration and time >= RECORDING.duration:
            print(_verdict(self._estimates, RECORDING.duration))
            sys.exit()


def _row(estimate: Estimate) -> str:
    time = estimate.time
    truth = [*_named(RECORDING.talkers, time), *_named(RECORDING.sounds, time)]
    reported = _listed(estimate.sources), _listed(estimate.sounds)
    return ROW.format(f"{time:.1f} s", "  ".join(truth), estimate.count, *reported).rstrip()


def _named(entries: Iterable[Talker], time: float) -> list[str]:
    """Those who can be heard at a time. A turn that starts just then is not one of them."""
    heard = (each.at(time) for each in entries if each.start < time <= each.end)
    return [
        f"{(each.person or 'noise').title()} {math.remainder(each.azimuth_deg, 360):.0f}°"
        for each in heard
    ]


def _listed(sources: Iterable[Source]) -> str:
    return "  ".join(
        ("{}" if each.active else "({})").format(f"#{each.id} {math.degrees(each.azimuth):.0f}°")
        for each in sorted(sources, key=lambda source: source.id)
    )


def _verdict(estimates: list[Estimate], duration: float) -> str:
    from srpnmf_ros.evaluation.scoring import score, score_tracks  # slow; the start must be quick

    ticks = score(estimates, RECORDING.talkers, duration)
    tracks = score_tracks(estimates, RECORDING.talkers, duration, RECORDING.sounds)
    return (
        f"F is {ticks.f:.2f}; the count was right {ticks.count_accuracy:.0%} of the time.\n"
        f"{sum(tracks.same_id)} of {len(tracks.same_id)} turns had their person's id. "
        f"Of {len(tracks.placed)} noises, {sum(tracks.placed)} were reported as other sounds, "
        f"and {sum(tracks.fooled)} taken for a talker."
    )
