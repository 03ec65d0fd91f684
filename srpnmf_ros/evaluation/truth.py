"""Truth files: which recordings there are, and who talks in them from where."""

from __future__ import annotations

import math
import os
import reprlib
from collections.abc import Iterable
from dataclasses import MISSING, dataclass, fields, replace
from pathlib import Path
from typing import Any

import yaml

from srpnmf_ros.config.yamlfile import read_yaml
from srpnmf_ros.errors import InputError, unknown

TRUTH_FILE = "truth.yaml"
MAX_TALKERS = 10_000  # turns in one recording
WEEK = 7 * 24 * 3600.0  # s
TEXTS = ("file", "array", "topic", "heading_topic")
LIMITS = {
    "azimuth_deg": (-1e6, 1e6),
    "elevation_deg": (-90.0, 90.0),
    "azimuth_rate_deg": (-3600.0, 3600.0),
    "yaw_rate_deg": (-3600.0, 3600.0),
    "start": (0.0, WEEK),
    "end": (0.0, WEEK),
    "duration": (0.0, WEEK),
}


@dataclass(frozen=True)
class Talker:
    """One turn of speech, in degrees in the array's frame and seconds from the first sample."""

    azimuth_deg: float  # at `start`
    elevation_deg: float | None = None
    start: float = 0.0
    end: float = math.inf
    azimuth_rate_deg: float = 0.0  # a second
    person: str | None = None  # ties the turns of one person together

    def azimuth_at(self, time: float) -> float:
        """The azimuth in degrees, not wrapped."""
        return self.azimuth_deg + self.azimuth_rate_deg * (time - self.start)

    def at(self, time: float) -> Talker:
        """The same talker, with the direction that it has at a time."""
        return replace(self, azimuth_deg=self.azimuth_at(time)) if self.azimuth_rate_deg else self


@dataclass(frozen=True)
class Recording:
    """An audio file or a bag, with its truth."""

    file: Path
    array: str  # a preset's name or a path
    talkers: tuple[Talker, ...]
    duration: float | None = None  # how much to score; all of it if None
    topic: str | None = None  # the audio, in a bag that has several
    heading_topic: str | None = None  # odometry or an IMU, in a bag
    yaw_rate_deg: float | None = None  # the array turns steadily, and the localizer is told
    clean: tuple[Path, ...] = ()  # each talker alone
    sounds: tuple[Talker, ...] = ()  # directional, but not speech


def read_truth(path: str | Path) -> list[Recording]:
    """A truth file's recordings, with paths taken from the file's folder."""
    content = read_yaml(path)
    try:
        entries = _mapping(content, ["recordings"], ["recordings"])["recordings"]
        if not _list(entries, "recordings"):
            raise InputError("`recordings` is empty. List at least one.")
    except InputError as error:
        raise InputError(f"{path} is not a truth file. {error}") from None
    recordings = []
    for number, entry in enumerate(entries, start=1):
        try:
            recordings.append(_recording(entry, Path(path).parent))
        except InputError as error:
            raise InputError(f"{path}, recording {number}: {error}") from None
    return recordings


def read_sets(paths: Iterable[Path]) -> dict[str, dict[str, Recording]]:
    """Recordings by name, in sets by name. A path is a truth file or the folder of one."""
    files = list(dict.fromkeys(path / TRUTH_FILE if path.is_dir() else path for path in paths))
    names = [file.resolve().parent.name if file.name == TRUTH_FILE else file.stem for file in files]
    sets = {}
    for name, file in zip(names, files, strict=True):
        named: dict[str, Recording] = {}
        for number, recording in enumerate(read_truth(file), start=1):
            short = os.path.relpath(recording.file, file.parent)
            named[f"{short} ({number})" if short in named else short] = recording
        sets[name if names.count(name) == 1 else str(file)] = named
    return sets


def truth_text(recordings: Iterable[Recording]) -> str:
    """The YAML that `read_truth` reads. Paths are written as they are given."""
    entries = [_plain(recording) for recording in recordings]
    return yaml.safe_dump(
        {"recordings": entries}, sort_keys=False, default_flow_style=None, width=120
    )


def _plain(value: Any) -> Any:
    if isinstance(value, Recording | Talker):
        given = (each for each in fields(value) if getattr(value, each.name) != each.default)
        return {each.name: _plain(getattr(value, each.name)) for each in given}
    if isinstance(value, tuple):
        return [_plain(item) for item in value]
    return str(value) if isinstance(value, str | Path) else round(float(value), 4)


def _recording(entry: object, folder: Path) -> Recording:
    values = _values(entry, Recording)
    talkers = _list(values["talkers"], "talkers")
    if len(talkers) > MAX_TALKERS:
        raise InputError(f"It has over {MAX_TALKERS} talkers. Split the recording.")
    clean = _list(values.get("clean", []), "clean")
    array = folder / values["array"]
    values |= {
        "file": folder / values["file"],
        "array": str(array if array.suffix or array.is_file() else values["array"]),
        "talkers": tuple(_talker(talker) for talker in talkers),
        "sounds": tuple(map(_talker, _list(values.get("sounds", []), "sounds"))),
        "clean": tuple(folder / _text("clean", file) for file in clean),
    }
    return Recording(**values)


def _talker(entry: object) -> Talker:
    values = _values(entry, Talker)
    talker = Talker(**values | ({"person": str(values["person"])} if "person" in values else {}))
    if talker.end <= talker.start:
        raise InputError(
            f"A talker's `end` ({talker.end:g} s) must come after its `start` ({talker.start:g} s)."
        )
    return talker


def _values(entry: object, kind: type) -> dict[str, Any]:
    """An entry's checked values for the fields of a dataclass."""
    required = [each.name for each in fields(kind) if each.default is MISSING]
    values = _mapping(entry, [each.name for each in fields(kind)], required)
    values |= {key: _number(key, values[key]) for key in LIMITS if key in values}
    return values | {key: _text(key, values[key]) for key in TEXTS if key in values}


def _mapping(entry: object, known: list[str], required: list[str]) -> dict[str, Any]:
    if not isinstance(entry, dict):
        raise InputError(f"Expected keys such as `{required[0]}: …`; got {reprlib.repr(entry)}.")
    keys = [str(key).lower() for key in entry]
    for key in keys:
        if key not in known:
            raise unknown("key", key, known)
        if keys.count(key) > 1:
            raise InputError(f"`{key}` is given twice. Keep one.")
    values = {str(key).lower(): value for key, value in entry.items() if value is not None}
    for key in required:
        if key not in values:
            hint = " Write `talkers: []` for nobody." if key == "talkers" else ""
            raise InputError(f"`{key}` is missing.{hint}")
    return values


def _list(value: object, name: str) -> list[Any]:
    if not isinstance(value, list):
        raise InputError(f"`{name}` must be a list; got {reprlib.repr(value)}.")
    return value


def _text(name: str, value: object) -> str:
    if not isinstance(value, str) or not value.isprintable():
        raise InputError(f"`{name}` must be a name; got {reprlib.repr(value)}. Put it in quotes.")
    return value


def _number(name: str, value: Any) -> float:
    low, high = LIMITS[name]
    try:
        number = math.nan if isinstance(value, bool) else float(value)
    except (TypeError, ValueError, OverflowError):
        number = math.nan
    if not low <= number <= high:
        raise InputError(
            f"`{name}` must be a number from {low:g} to {high:g}; got {reprlib.repr(value)}."
        )
    return number
