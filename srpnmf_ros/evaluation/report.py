"""An evaluation's scores, as tables for people and as JSON for programs."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import asdict, dataclass
from typing import Any

from rich import box
from rich.table import Table
from rich.text import Text

from srpnmf_ros.errors import printable
from srpnmf_ros.evaluation.runner import Run
from srpnmf_ros.evaluation.scoring import total
from srpnmf_ros.evaluation.tallies import Score

Scores = Mapping[str, Score]  # by the run's label
Rows = Sequence[tuple[str, Scores | None]]  # a name without scores heads the rows below it

FORMAT_VERSION = 1
TABLES = {  # each column's heading, metric and decimals
    "Every 0.1 s, within 10°": (
        ("F", "f", 3),
        ("Prec.", "precision", 3),
        ("Recall", "recall", 3),
        ("Count", "count_accuracy", 3),
        ("Azim.\nerr.°", "azimuth_error_deg", 1),
        ("Elev.\nerr.°", "elevation_error_deg", 1),
    ),
    "People and other sounds": (
        ("Now", "now_f", 3),
        ("Heard", "heard", 3),
        ("Fooled", "fooled", 3),
        ("Placed", "placed", 3),
        ("Same\nid", "same_id", 3),
    ),
    "Positions, in metres": (
        ("Given", "has_position", 3),
        ("Median\nerror", "position_error_m", 2),
        ("Worst\nerror", "worst_position_error_m", 2),
        ("In 2σ", "position_within_two_deviations", 3),
    ),
    "Separated voices": (("SDR, dB", "sdr_db", 1),),
    "Median delays in seconds, and ids": (
        ("First\nreport", "first_report_s", 2),
        ("Not\nactive", "inactive_s", 2),
        ("Gone", "release_s", 2),
        ("Id\nswitches", "id_switches", 0),
    ),
    "How far to trust it": (
        ("Calib.\nerror", "calibration_error", 3),
        ("Azim.\nin 2σ", "within_two_deviations", 3),
        ("Ghosts", "ghosts", 3),
        ("Elev. err.°\nfrom 15° up", "high_elevation_error_deg", 1),
    ),
    "Whole clips, within 7.5°": (
        ("F", "clip_f", 3),
        ("MAE°", "clip_mae_deg", 1),
        ("MAEfine°", "clip_mae_fine_deg", 1),
    ),
}


@dataclass(frozen=True)
class Report:
    """Scores by set, then by recording, then by run."""

    runs: Sequence[Run]
    sets: Mapping[str, Mapping[str, Scores]]

    def by_set(self) -> dict[str, Scores]:
        return {name: self._pooled(list(each.values())) for name, each in self.sets.items()}

    def overall(self) -> Scores:
        return self._pooled(list(self.by_set().values()))

    def tables(self, detail: int | None = 1) -> Iterator[Table]:
        """The first `detail` kinds of table by recording, then all by set; no empty ones."""
        recordings: list[tuple[str, Scores | None]] = []
        for name, each in self.sets.items():
            recordings += [(name, None), *each.items()]
        measured = {
            key
            for score in self.overall().values()
            for key, value in score.metrics().items()
            if not math.isnan(value)
        }
        verdict, *others = TABLES
        titles = [verdict, *(t for t in others if any(key in measured for _, key, _ in TABLES[t]))]
        for title in list(TABLES)[:detail]:
            if title in titles:
                yield self._table(title, "Recording", recordings)
        for label, score in self.overall().items():
            if score.confusion:
                yield _confusion_table(score, f" ({label})" if len(self.runs) > 1 else "")
        sets = list(self.by_set().items())
        if len(sets) > 1:
            sets.append(("all", self.overall()))
        for title in reversed(titles):  # the verdict comes last, where a terminal still shows it
            yield self._table(title, "Set", sets)

    def failures(self, least_f: float, least_count: float, with_talkers: Set[str]) -> Iterator[str]:
        """Each set and run that is under a limit, or has nothing to hold against it."""
        for name, scores in self.by_set().items():
            for label, score in scores.items():
                if not score.confusion:
                    yield f"{name}, {label}: too short to be scored"
                elif name in with_talkers and not score.hits + score.missed:
                    yield f"{name}, {label}: none of its talkers is ever due"
                for metric, least in (("f", least_f), ("count_accuracy", least_count)):
                    # An F of NaN passes: it means rightly nobody throughout.
                    if (value := getattr(score, metric)) < least:
                        yield f"{name}, {label}: {metric} is {value:.4f}, under {least:g}"

    def as_json(self) -> dict[str, Any]:
        sets, overall = self.by_set(), self.overall()

        def set_record(name: str, label: str) -> dict[str, Any]:
            recordings = self.sets[name].items()
            return {
                "name": name,
                **_record(sets[name][label]),
                "recordings": [{"name": file, **_record(by[label])} for file, by in recordings],
            }

        runs = [
            {
                **asdict(run),
                "all": _record(overall[run.label]),
                "sets": [set_record(name, run.label) for name in sets],
            }
            for run in self.runs
        ]
        return {"version": FORMAT_VERSION, "runs": runs}

    def _pooled(self, many: Sequence[Scores]) -> Scores:
        return {run.label: total(scores[run.label] for scores in many) for run in self.runs}

    def _table(self, title: str, kind: str, rows: Rows) -> Table:
        several = len(self.runs) > 1
        table = _new_table(title if several else f"{title}: {self.runs[0].label}")
        table.add_column(kind, overflow="fold")
        for heading, _, _ in TABLES[title]:
            table.add_column(heading, justify="right", no_wrap=True)
        indent = "  " * (kind == "Recording")
        for name, scores in rows:
            if scores is None:
                table.add_row(Text(printable(name), "bold"))
                continue
            if several:
                table.add_row(Text(indent + printable(name)))
            for label, score in scores.items():
                metrics = score.metrics()
                cells = (cell(metrics[key], decimals) for _, key, decimals in TABLES[title])
                table.add_row(Text(indent + printable(f"  {label}" if several else name)), *cells)
        return table


def confusion_matrix(score: Score) -> list[list[int]]:
    """Ticks, [talkers due][sources counted]."""
    counts = range(1 + max(map(max, score.confusion), default=-1))
    return [[score.confusion[due, counted] for counted in counts] for due in counts]


def _new_table(title: str) -> Table:
    return Table(
        title=Text(f"\n{printable(title)}", "bold"),
        title_justify="left",
        box=box.SIMPLE_HEAD,
        show_edge=False,
        padding=0,
        min_width=60,
    )


def _confusion_table(score: Score, suffix: str) -> Table:
    matrix = confusion_matrix(score)
    table = _new_table(f"Ticks by talkers due and sources counted{suffix}")
    table.add_column("Due \\ counted")
    for counted in range(len(matrix)):
        table.add_column(str(counted), justify="right")
    for due, row in enumerate(matrix):
        if any(row):
            cells = (
                Text(str(n), "bold" if counted == due else "") for counted, n in enumerate(row)
            )
            table.add_row(str(due), *cells)
    return table


def cell(value: float, decimals: int) -> str:
    """A figure as people read it."""
    if math.isnan(value):
        return "-"
    return "never" if math.isinf(value) else f"{value:.{decimals}f}"


def _record(score: Score) -> dict[str, Any]:
    metrics = score.metrics().items()
    return {
        **{key: round(value, 6) if math.isfinite(value) else None for key, value in metrics},
        "hits": score.hits,
        "false": score.false,
        "missed": score.missed,
        "confusion": confusion_matrix(score),
    }
