"""demo_node: prints what the nodes make of the bundled recording, beside its truth."""

from __future__ import annotations

import math
import sys
from collections.abc import Iterable
from pathlib import Path

from rclpy.node import Node

from srpnmf_ros import evaluation
from srpnmf_ros.engine.estimate import Estimate
from srpnmf_ros.evaluation.truth import read_truth
from srpnmf_ros.io.heading import stamp_of
from srpnmf_ros.io.stream import NS
from srpnmf_ros.msg import AudioFrame, DoaArray

RECORDING = read_truth(Path(evaluation.__file__).with_name("demo") / "truth.yaml")[0]
ROW = "{:>6}  {:>5}  {:<20}  {:>5}  {}"
ROW_PERIOD = 0.5  # s


class DemoNode(Node):
    """Ends the process when the recording ends."""

    def __init__(self) -> None:
        super().__init__("demo_node")
        self._origin_ns: int | None = None
        self._estimates: list[Estimate] = []
        self._audio: object = None
        self.create_subscription(DoaArray, "doa", self._on_doa, 100)
        print("Azimuths run counter-clockwise from straight ahead. (Brackets) mark a pause.")
        print(ROW.format("time", "truth", "azimuths", "count", "#id azimuth"), flush=True)

    def _on_audio(self, audio: AudioFrame) -> None:
        self._origin_ns = stamp_of(audio, 0) - audio.first_sample * NS // audio.sample_rate

    def _on_doa(self, message: DoaArray) -> None:
        if self._audio is None:  # only now, because the recording starts for its first subscriber
            self._audio = self.create_subscription(AudioFrame, "audio", self._on_audio, 1)
        if self._origin_ns is None:
            return
        time = round((stamp_of(message, 0) - self._origin_ns) / NS, 3)
        self._estimates.append(Estimate(time, 0, (), tuple(message.sources)))
        if time % ROW_PERIOD == 0:
            print(_row(self._estimates[-1]), flush=True)
        if RECORDING.duration and time >= RECORDING.duration:
            from srpnmf_ros.evaluation.scoring import score  # slow, and the start must be quick

            result = score(self._estimates, RECORDING.talkers, RECORDING.duration)
            print(
                f"F is {result.f:.2f}; the count was right {result.count_accuracy:.0%} of the time."
            )
            sys.exit()


def _row(estimate: Estimate) -> str:
    time = estimate.time
    truth = [each.azimuth_at(time) for each in RECORDING.talkers if each.start <= time <= each.end]
    heard = [
        ("{}" if each.active else "({})").format(f"#{each.id} {math.degrees(each.azimuth):.0f}°")
        for each in sorted(estimate.sources, key=lambda source: source.id)
    ]
    return ROW.format(
        f"{time:.1f} s", len(truth), _degrees(truth), len(heard), "  ".join(heard)
    ).rstrip()


def _degrees(azimuths: Iterable[float]) -> str:
    return "  ".join(f"{math.remainder(azimuth, 360):.0f}°" for azimuth in azimuths)
