"""Estimates as rows: CSV for programs, and tables for people."""

from __future__ import annotations

import csv
import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TextIO

from srpnmf_ros.engine.estimate import Estimate, Source
from srpnmf_ros.io.stream import Stamped
from srpnmf_ros.io.writers.records import as_record

SOURCE_COLUMNS = (
    "id",
    "azimuth_deg",
    "elevation_deg",
    "azimuth_std_deg",
    "probability",
    "active",
    "ambiguous",
    "bearing_deg",
    "position_x_m",
    "position_y_m",
    "position_std_m",
)
# Sounds get no rows, which a reader would take for talkers. Each cell lists them, with spaces.
SOUND_COLUMNS = {"sound_ids": "id", "sound_azimuths_deg": "azimuth_deg"}
_MIRROR_NOTE = "This array can't tell these azimuths from their mirror images behind it."

Span = tuple[float, float, float]  # seconds of activity, and the first and last report


def write_csv(results: Iterable[Stamped], file: TextIO) -> None:
    """A row for each source of each estimate, and one with no source where there is nobody."""
    writer = None
    for estimate, stamp_ns in results:
        record = as_record(estimate, stamp_ns)
        sources, sounds = record.pop("sources") or [{}], record.pop("sounds")
        record["count_probability"] = record.pop("count_probabilities")[estimate.count]
        if writer is None:
            columns = [*record, *SOURCE_COLUMNS, *SOUND_COLUMNS]
            writer = csv.DictWriter(file, columns, lineterminator="\n")
            writer.writeheader()
        for column, key in SOUND_COLUMNS.items():
            record[column] = " ".join(str(sound[key]) for sound in sounds)
        for source in sources:
            if position := source.pop("position_m", None):
                source["position_x_m"], source["position_y_m"] = position
            writer.writerow(record | {key: _cell(value) for key, value in source.items()})
        file.flush()


def running_table(estimates: Iterable[Estimate]) -> Iterator[str]:
    """A line whenever a talker or a sound comes or goes, and one a second while any is there."""
    shown, second = None, 0
    for estimate in estimates:
        if shown is None:
            yield f"{'time':>9}  count  talkers by id: azimuth, and * while speaking"
        ids = {each.id for each in (*estimate.sources, *estimate.sounds)}
        before, second = second, int(estimate.time)
        if ids != shown or (ids and second != before):
            cells = [
                f"#{each.id:<2} {round(math.degrees(each.azimuth)):4d}°{' *'[each.active]}"
                for each in sorted(estimate.sources, key=lambda source: source.id)
            ]
            if sounds := [f"{round(math.degrees(each.azimuth))}°" for each in estimate.sounds]:
                cells.append(f"(not speech: {', '.join(sounds)})")
            yield f"{estimate.time:7.1f} s  {estimate.count:5d}  {'   '.join(cells)}".rstrip()
        shown = ids


def summary_table(estimate: Estimate, spans: Sequence[Span] = ()) -> list[str]:
    """Who spoke from where, and what else was heard. `spans` are the sources', then the sounds'."""
    count, sounds = estimate.count, estimate.sounds
    who = {0: "Nobody", 1: "1 talker"}.get(count, f"{count} talkers")
    lines = [f"{who} in {estimate.time:.1f} s.", *_rows(estimate.sources, spans[:count], "spoke")]
    if sounds:
        lines += ["Sounds that are not speech:", *_rows(sounds, spans[count:], "heard")]
    return lines + [_MIRROR_NOTE] * any(each.ambiguous for each in (*estimate.sources, *sounds))


def _rows(sources: Sequence[Source], spans: Sequence[Span], verb: str) -> Iterator[str]:
    if sources:
        timing = f"{verb:>9}  reported" * bool(spans)
        yield f"  id  azimuth   spread  elevation  probability{timing}"
    for number, source in enumerate(sources):
        angles = source.azimuth, source.azimuth_stddev, source.elevation
        azimuth, spread, elevation = (
            f"{math.degrees(angle):.1f}°" if math.isfinite(angle) else "-" for angle in angles
        )
        line = f"{source.id:4d} {azimuth:>8} {spread:>8} {elevation:>10} {source.probability:12.2f}"
        if spans:
            line += " {:6.1f} s  {:.1f} to {:.1f} s".format(*spans[number])
        if source.position:
            x, y = source.position
            line += f"  at x {x:.2f}, y {y:.2f} ± {source.position_stddev:.2f} m"
        yield line


def _cell(value: Any) -> Any:
    return str(value).lower() if isinstance(value, bool) else value
