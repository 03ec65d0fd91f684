"""The JSON form of an estimate, from which every text format is made. Angles are degrees."""

from __future__ import annotations

import json
import math
from typing import Any

from srpnmf_ros.engine.estimate import Estimate, Source

Record = dict[str, Any]


def as_record(estimate: Estimate, stamp_ns: int | None = None) -> Record:
    """The JSON form of an estimate. What can't be observed is None."""
    posed = estimate.pose is not None
    return {
        "time": round(estimate.time, 6),
        **({} if stamp_ns is None else {"stamp_ns": stamp_ns}),
        "count": estimate.count,
        "count_probabilities": [_rounded(each, 6) for each in estimate.count_probabilities],
        "sources": [_source_record(source, posed) for source in estimate.sources],
        "sounds": [_source_record(sound, posed) for sound in estimate.sounds],
    }


def json_line(estimate: Estimate, stamp_ns: int | None = None) -> str:
    """An estimate as one line of JSON, without the line's end."""
    return json.dumps(as_record(estimate, stamp_ns))


def _source_record(source: Source, posed: bool) -> Record:
    record: Record = {
        "id": int(source.id),
        "azimuth_deg": _azimuth_deg(source.azimuth),
        "elevation_deg": _rounded(math.degrees(source.elevation), 4),
        "azimuth_std_deg": _rounded(math.degrees(source.azimuth_stddev), 4),
        "probability": _rounded(source.probability, 6),
        "active": bool(source.active),
        "ambiguous": bool(source.ambiguous),
    }
    if posed:
        ray, spread = source.ray, source.position_stddev
        record["bearing_deg"] = ray and _azimuth_deg(math.atan2(ray[1], ray[0]))
        record["position_m"] = source.position and [_rounded(each, 4) for each in source.position]
        record["position_std_m"] = spread and _rounded(spread, 4)
    return record


def _azimuth_deg(angle: float) -> float | None:
    degrees = _rounded(math.degrees(angle), 4)
    return 180.0 if degrees == -180 else degrees


def _rounded(value: float, digits: int) -> float | None:
    return round(float(value), digits) + 0.0 if math.isfinite(value) else None
