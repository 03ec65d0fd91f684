"""What scoring counts, and the figures that follow from it."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from srpnmf_ros.evaluation.matching import EPSILON

CLIP_TOLERANCE = 7.5  # deg, as in section 6.4 of the SRP-NMF paper
CALIBRATION_BINS = 10


@dataclass
class Score:
    """Tallies of one recording, or of many: they add up with `total`."""

    hits: int = 0
    false: int = 0
    missed: int = 0
    confusion: Counter[tuple[int, int]] = field(default_factory=Counter)  # ticks by (due, counted)
    confidences: list[tuple[float, bool]] = field(default_factory=list)  # in a count; was it right
    azimuth_errors: list[float] = field(default_factory=list)  # of hits, as are the next three
    elevation_errors: list[float] = field(default_factory=list)
    high_elevation_errors: list[float] = field(default_factory=list)
    within_two_deviations: list[bool] = field(default_factory=list)
    has_position: list[bool] = field(default_factory=list)  # of hits whose truth has one
    position_errors: list[float] = field(default_factory=list)  # m
    position_within_two_deviations: list[bool] = field(default_factory=list)
    now_hits: int = 0
    now_errors: int = 0  # false and missed together
    heard: list[bool] = field(default_factory=list)  # a talker
    fooled: list[bool] = field(default_factory=list)  # a sound, as is the next
    placed: list[bool] = field(default_factory=list)
    same_id: list[bool] = field(default_factory=list)  # a talker who has a `person`
    sdrs: list[float] = field(default_factory=list)  # dB a talker who has a clean voice
    id_switches: int = 0
    report_delays: list[float] = field(default_factory=list)  # s a talker; infinite for never
    inactive_delays: list[float] = field(default_factory=list)
    release_delays: list[float] = field(default_factory=list)
    clip_errors: list[float] = field(default_factory=list)  # of greedy pairs on whole clips
    clip_directions: int = 0  # true and reported ones together

    @property
    def f(self) -> float:
        return _share(2 * self.hits, 2 * self.hits + self.false + self.missed)

    @property
    def count_accuracy(self) -> float:
        right = sum(ticks for (due, counted), ticks in self.confusion.items() if due == counted)
        return _share(right, self.confusion.total())

    def reliability(self) -> list[tuple[float, float, int]]:
        """For each bin of confidence in the count: its mean, the share right, and the ticks."""
        confidence, right = np.reshape(self.confidences, (-1, 2)).T
        bins = np.minimum(confidence * CALIBRATION_BINS, CALIBRATION_BINS - 1).astype(int)
        members = (bins == each for each in np.unique(bins))
        return [(confidence[m].mean(), right[m].mean(), int(m.sum())) for m in members]

    def metrics(self) -> dict[str, float]:
        """Every figure by name; NaN where there was nothing to measure."""
        miscalibrated = sum(abs(stated - right) * n for stated, right, n in self.reliability())
        fine = [error for error in self.clip_errors if error <= CLIP_TOLERANCE + EPSILON]
        empty = sum(ticks for (due, _), ticks in self.confusion.items() if not due)
        return {
            "f": self.f,
            "precision": _share(self.hits, self.hits + self.false),
            "recall": _share(self.hits, self.hits + self.missed),
            "count_accuracy": self.count_accuracy,
            "now_f": _share(2 * self.now_hits, 2 * self.now_hits + self.now_errors),
            "heard": _mean(self.heard),
            "fooled": _mean(self.fooled),
            "placed": _mean(self.placed),
            "same_id": _mean(self.same_id),
            "sdr_db": _mean(self.sdrs),
            "azimuth_error_deg": _median(self.azimuth_errors),
            "elevation_error_deg": _median(self.elevation_errors),
            "high_elevation_error_deg": _median(self.high_elevation_errors),
            "within_two_deviations": _mean(self.within_two_deviations),
            "has_position": _mean(self.has_position),
            "position_error_m": _median(self.position_errors),
            "worst_position_error_m": max(self.position_errors, default=math.nan),
            "position_within_two_deviations": _mean(self.position_within_two_deviations),
            "calibration_error": _share(float(miscalibrated), len(self.confidences)),
            "ghosts": _share(empty - self.confusion[0, 0], empty),
            "first_report_s": _median(self.report_delays),
            "inactive_s": _median(self.inactive_delays),
            "release_s": _median(self.release_delays),
            "id_switches": self.id_switches if self.report_delays else math.nan,
            "clip_f": _share(2 * len(fine), self.clip_directions),
            "clip_mae_deg": _mean(self.clip_errors),
            "clip_mae_fine_deg": _mean(fine),
        }


def _share(part: float, whole: float) -> float:
    return part / whole if whole else math.nan


def _mean(values: Sequence[float]) -> float:
    return _share(sum(values), len(values))


def _median(values: Sequence[float]) -> float:
    return float(np.median(values)) if values else math.nan
