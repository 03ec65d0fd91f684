"""Pictures of an evaluation: an overview, and each recording beside its truth."""

from __future__ import annotations

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from srpnmf_ros.engine.estimate import Estimate
from srpnmf_ros.evaluation.matching import EPSILON, PRESENT, TICK, TOLERANCE, in_frame_of, latest
from srpnmf_ros.evaluation.report import Report, cell, confusion_matrix
from srpnmf_ros.evaluation.runner import Outcome
from srpnmf_ros.evaluation.tallies import Score
from srpnmf_ros.evaluation.track_plot import colour_of, plain
from srpnmf_ros.evaluation.truth import Recording, Talker

DUE, OPTIONAL = "0.76", "0.92"  # greys
SOUND, SOUND_MARK = "#f6dfb4", "#8a5a00"
KEY = f"grey: due ±{TOLERANCE:g}°   pale: optional   colour: id   small: pause   sand, ×: sound"


def draw_overview(report: Report) -> Figure:
    """F and count by set, then errors and calibration, then each run's confusion matrix."""
    sets, overall = report.by_set(), report.overall()
    heights = [max(2.0, 1 + 0.22 * len(sets) * len(overall)), 3.2]
    heights += [3.2] * -(-len(overall) // 2)
    figure = Figure(figsize=(11, sum(heights)), constrained_layout=True)
    rows = figure.subplots(len(heights), 2, gridspec_kw={"height_ratios": heights})
    (f, count), (errors, calibration), matrices = rows[0], rows[1], list(rows[2:].flat)

    thickness = 0.8 / len(overall)
    for n, (label, score) in enumerate(overall.items()):
        colour = f"C{n}"
        places = np.arange(len(sets)) - 0.4 + thickness * (n + 0.5)
        for axes, metric in ((f, "f"), (count, "count_accuracy")):
            values = [getattr(scores[label], metric) for scores in sets.values()]
            bars = axes.barh(places, np.nan_to_num(values), thickness, color=colour)
            axes.bar_label(bars, [cell(value, 3) for value in values], padding=3)
        found = np.sort(score.azimuth_errors)
        share = np.arange(1, len(found) + 1) / max(1, score.hits + score.missed)
        errors.plot(found, share, color=colour)
        stated, right, ticks = np.reshape(score.reliability(), (-1, 3)).T
        calibration.plot(stated, right, color=colour, linewidth=0.8)
        calibration.scatter(stated, right, 8 + 200 * ticks / max(1, ticks.sum()), color=colour)
        _draw_confusion(matrices.pop(0), score, label)
    for axes in matrices:
        axes.remove()

    for axes, title in ((f, "F-measure"), (count, "Share of ticks with the right count")):
        axes.set(title=title, xlim=(0, 1.13), ylim=(len(sets) - 0.4, -0.6))
        axes.set_yticks(range(len(sets)), [plain(name) for name in sets])
    errors.set(title="Talkers found within an azimuth error", xlim=(0, TOLERANCE), ylim=(0, 1.02))
    errors.set(xlabel="error (°)", ylabel="share of talkers due")
    calibration.plot([0, 1], [0, 1], color=DUE, linestyle="--", zorder=0)
    calibration.set(title="Is the count as sure as it says? (area: ticks)")
    calibration.set(xlabel="stated probability of the count", ylabel="share right")
    if len(overall) > 1:
        handles = [Line2D([], [], color=f"C{n}", linewidth=4) for n in range(len(overall))]
        errors.legend(handles, [plain(label) for label in overall], loc="lower right")
    return figure


def draw_recording(title: str, recording: Recording, runs: dict[str, Outcome]) -> Figure:
    """Each run's sources over the truth, with its count below."""
    figure = Figure(figsize=(11, 0.4 + 4 * len(runs)), constrained_layout=True)
    figure.suptitle(plain(title))
    talkers, entries = recording.talkers, recording.talkers + recording.sounds
    angle = "bearing" if any(each.in_fixed_frame for each in entries) else "azimuth"
    ratios = {"height_ratios": (3, 1) * len(runs)}
    rows = figure.subplots(2 * len(runs), sharex=True, gridspec_kw=ratios).reshape(-1, 2)
    for (directions, counts), (label, outcome) in zip(rows, runs.items(), strict=True):
        times = np.arange(0, outcome.duration + EPSILON, TICK, dtype=np.float64)
        estimates = latest(in_frame_of(entries, outcome.estimates), times.tolist())
        for sound in recording.sounds:
            span = (sound.start <= times) & (times <= sound.end)
            _draw_band(directions, sound, times, estimates, span, SOUND)
        for shade, holds in ((OPTIONAL, PRESENT.is_allowed), (DUE, PRESENT.is_due)):
            spans = [holds(talker, times) for talker in talkers]
            counts.fill_between(times, sum(spans), step="post", color=shade, linewidth=0)
            for talker, span in zip(talkers, spans, strict=True):
                _draw_band(directions, talker, times, estimates, span, shade)
        _draw_sources(directions, times, estimates)
        counts.step(times, [each.count for each in estimates], where="post", color="black")

        f, count = cell(outcome.score.f, 3), cell(outcome.score.count_accuracy, 3)
        directions.set_title(plain(f"{label}: F {f}, count {count}"), loc="left")
        directions.set_title(KEY, loc="right", fontsize=9)
        directions.set(ylabel=f"{angle} (°)", ylim=(-185, 185), yticks=range(-180, 181, 90))
        counts.set(ylabel="count", xlim=(0, outcome.duration))
        counts.set_ylim(-0.1, max(1.1, counts.get_ylim()[1]))
        counts.yaxis.set_major_locator(MaxNLocator(4, integer=True))
        for axes in (directions, counts):
            axes.axvline(PRESENT.first_tick, color="0.5", linestyle=":", linewidth=1)
    rows[-1, 1].set_xlabel("time (s); scoring starts at the dotted line")
    return figure


def _draw_band(
    axes: Axes,
    talker: Talker,
    times: NDArray[np.float64],
    estimates: list[Estimate],
    span: NDArray[np.bool_],
    shade: str,
) -> None:
    """Where a source would match the talker, drawn once for each turn of the circle it touches."""
    angles = np.array(
        [talker.at(times[n], estimates[n].pose).azimuth_deg for n in np.flatnonzero(span)]
    )
    known = np.isfinite(angles)
    times, azimuths = times[span][known], np.unwrap(angles[known], period=360)
    for turn in np.unique(np.round(np.add.outer(azimuths, [-TOLERANCE, TOLERANCE]) / 360)):
        middle = azimuths - 360 * turn
        near = np.abs(middle) < 360
        low, high = middle[near] - TOLERANCE, middle[near] + TOLERANCE
        axes.fill_between(times[near], low, high, color=shade, linewidth=0)


def _draw_sources(axes: Axes, times: NDArray[np.float64], estimates: list[Estimate]) -> None:
    points = [
        (time, np.degrees(source.azimuth), source.id, source.active)
        for time, estimate in zip(times, estimates, strict=True)
        for source in estimate.sources
    ]
    time, azimuth, ids, active = np.reshape(points, (-1, 4)).T
    colours = [colour_of(int(each)) for each in ids]
    axes.scatter(time, azimuth, 3 + 17 * active, colours or None, linewidths=0)
    sounds = [
        (time, np.degrees(sound.azimuth))
        for time, estimate in zip(times, estimates, strict=True)
        for sound in estimate.sounds
    ]
    time, azimuth = np.reshape(sounds, (-1, 2)).T
    axes.scatter(time, azimuth, 14, SOUND_MARK, marker="x", linewidths=0.8)


def _draw_confusion(axes: Axes, score: Score, label: str) -> None:
    ticks = np.array(confusion_matrix(score) or [[0]])
    shares = ticks / ticks.sum(axis=1, keepdims=True).clip(1)
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect="auto")
    for due, counted in np.argwhere(ticks):
        colour = "white" if shares[due, counted] > 0.5 else "black"
        axes.text(counted, due, str(ticks[due, counted]), ha="center", va="center", color=colour)
    axes.set(xticks=range(len(ticks)), yticks=range(len(ticks)), title=plain(f"Ticks: {label}"))
    axes.set(xlabel="sources counted", ylabel="talkers due")
