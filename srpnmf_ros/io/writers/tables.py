"""Estimates as rows: CSV for programs, and tables for people."""

from __future__ import annotations

import csv
import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TextIO

from srpnmf_ros.engine.estimate import Estimate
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
)
_MIRROR_NOTE = "This array can't tell these azimuths from their mirror images behind it."


def write_csv(results: Iterable[Stamped], file: TextIO) -> None:
    """A row for each source of each estimate, and one with no source where there is nobody."""
    writer = None
    for estimate, stamp_ns in results:
        record = as_record(estimate, stamp_ns)
        sources = record.pop("sources") or [{}]
        record["count_probability"] = record.pop("count_probabilities")[estimate.count]
        if writer is None:
            writer = csv.DictWriter(file, [*record, *SOURCE_COLUMNS], lineterminator="\n")
            writer.writeheader()
        for source in sources:
            writer.writerow(record | {key: _cell(value) for key, value in source.items()})
        file.flush()


def running_table(estimates: Iterable[Estimate]) -> Iterator[str]:
    """A line whenever somebody comes or goes, and one a second while anybody is there."""
    shown, second = None, 0
    for estimate in estimates:
        if shown is None:
            yield f"{'time':>9}  count  talkers by id: azimuth, and * while speaking"
        sources = sorted(estimate.sources, key=lambda source: source.id)
        ids, before, second = [source.id for source in sources], second, int(estimate.time)
        if ids != shown or (ids and second != before):
            cells = (
                f"#{each.id:<2} {round(math.degrees(each.azimuth)):4d}°{' *'[each.active]}"
                for each in sources
            )
            yield f"{estimate.time:7.1f} s  {estimate.count:5d}  {'   '.join(cells)}".rstrip()
        shown = ids


def summary_table(
    estimate: Estimate, spans: Sequence[tuple[float, float, float]] = ()
) -> list[str]:
    """Who spoke from where. `spans` has each source's seconds of speech, start and end."""
    who = {0: "Nobody", 1: "1 talker"}.get(estimate.count, f"{estimate.count} talkers")
    lines = [f"{who} in {estimate.time:.1f} s."]
    if estimate.sources:
        timing = "    spoke  reported" * bool(spans)
        lines.append(f"  id  azimuth   spread  elevation  probability{timing}")
    for number, source in enumerate(estimate.sources):
        angles = source.azimuth, source.azimuth_stddev, source.elevation
        azimuth, spread, elevation = (
            f"{math.degrees(angle):.1f}°" if math.isfinite(angle) else "-" for angle in angles
        )
        line = f"{source.id:4d} {azimuth:>8} {spread:>8} {elevation:>10} {source.probability:12.2f}"
        if spans:
            line += " {:6.1f} s  {:.1f} to {:.1f} s".format(*spans[number])
        lines.append(line)
    return lines + [_MIRROR_NOTE] * any(source.ambiguous for source in estimate.sources)


def _cell(value: Any) -> Any:
    return str(value).lower() if isinstance(value, bool) else value
