"""Truth files: which recordings there are, and who talks in them from where."""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, fields, replace
from functools import partial
from pathlib import Path
from typing import Any

import yaml

from srpnmf_ros.acoustics.pose import Pose
from srpnmf_ros.config.yamlfile import read_yaml
from srpnmf_ros.errors import InputError, found_in
from srpnmf_ros.values import as_list, as_mapping, as_number, as_numbers, as_path, as_text

TRUTH_FILE = "truth.yaml"
MAX_TALKERS = 10_000  # turns in one recording
WEEK = 7 * 24 * 3600.0  # s
DIRECTIONS = ("azimuth_deg", "bearing_deg", "position_m")  # an entry has one of them

Readers = Mapping[str, Callable[[str, Any], Any]]  # by key: each takes the key and its value

_time = partial(as_number, limits=(0, WEEK), unit="s")
_rate = partial(as_number, limits=(-3600, 3600))


@dataclass(frozen=True)
class Talker:
    """One turn of speech, or another sound, in seconds from the first sample."""

    azimuth_deg: float = math.nan  # in the array's frame at `start`
    elevation_deg: float | None = None
    start: float = 0.0
    end: float = math.inf
    azimuth_rate_deg: float = 0.0  # a second, of the azimuth or the bearing
    person: str | None = None  # ties the turns of one person together
    # In the fixed frame at `start`, in place of the azimuth:
    bearing_deg: float | None = None  # from the array
    position_m: tuple[float, ...] | None = None  # x, y and perhaps z
    velocity_m_s: tuple[float, float] = (0.0, 0.0)

    @property
    def in_fixed_frame(self) -> bool:
        return self.bearing_deg is not None or self.position_m is not None

    def azimuth_at(self, time: float) -> float:
        """The azimuth or the bearing in degrees, not wrapped."""
        first = self.azimuth_deg if self.bearing_deg is None else self.bearing_deg
        return first + self.azimuth_rate_deg * (time - self.start)

    def at(self, time: float, pose: Pose | None = None) -> Talker:
        """The talker as it is at a time, with its direction from the array as its azimuth.

        That is in the frame that it was given in. A position has none without the array's `pose`.
        """
        if self.position_m and pose and pose.position:
            (x, y, *z), (vx, vy), elapsed = self.position_m, self.velocity_m_s, time - self.start
            place = x + vx * elapsed, y + vy * elapsed
            dx, dy = place[0] - pose.position[0], place[1] - pose.position[1]
            up = (
                math.degrees(math.atan2(z[0] - pose.position[2], math.hypot(dx, dy))) if z else None
            )
            bearing = math.degrees(math.atan2(dy, dx))
            return replace(self, azimuth_deg=bearing, elevation_deg=up, position_m=place)
        is_steady = self.bearing_deg is None and not self.azimuth_rate_deg
        return self if is_steady else replace(self, azimuth_deg=self.azimuth_at(time))


@dataclass(frozen=True)
class Recording:
    """Audio with its truth."""

    file: Path | tuple[Path, ...]  # an audio file, a bag, or a mono file for each channel
    array: str  # a preset's name or a path
    talkers: tuple[Talker, ...]
    duration: float | None = None  # how much to score; all of it if None
    topic: str | None = None  # the audio, in a bag that has several
    heading_topic: str | None = None  # odometry or an IMU, in a bag
    yaw_rate_deg: float | None = None  # the array turns steadily, and the localizer is told
    clean: tuple[Path, ...] = ()  # each talker alone
    sounds: tuple[Talker, ...] = ()  # directional, but not speech
    fixed_frame: str | None = None  # the array's pose in it comes from the bag's TF
    raw: str | None = None  # format, rate and channels of audio that has no header

    @property
    def files(self) -> tuple[Path, ...]:
        return self.file if isinstance(self.file, tuple) else (self.file,)


def read_truth(path: str | Path) -> list[Recording]:
    """A truth file's recordings, with paths taken from the file's folder."""
    content = read_yaml(path)
    with found_in(f"{path} is not a truth file"):
        entries = as_mapping(content, ["recordings"], ["recordings"])["recordings"]
        if not as_list("recordings", entries):
            raise InputError("`recordings` is empty. List at least one.")
    recordings = []
    for number, entry in enumerate(entries, start=1):
        with found_in(f"{path}, recording {number}"):
            recordings.append(_recording(entry, Path(path).parent))
    return recordings


def truth_file(path: Path) -> Path:
    """A folder stands for the truth file in it."""
    return path / TRUTH_FILE if path.is_dir() else path


def read_sets(paths: Iterable[Path], raw: str | None = None) -> dict[str, dict[str, Recording]]:
    """Recordings by name, in sets by name. A path is a truth file or the folder of one.

    `raw` is for the recordings that give none.
    """
    files = list(dict.fromkeys(map(truth_file, paths)))
    names = [file.resolve().parent.name if file.name == TRUTH_FILE else file.stem for file in files]
    sets = {}
    for name, file in zip(names, files, strict=True):
        named: dict[str, Recording] = {}
        for number, recording in enumerate(read_truth(file), start=1):
            short = os.path.relpath(recording.files[0], file.parent)
            named[f"{short} ({number})" if short in named else short] = replace(
                recording, raw=recording.raw or raw
            )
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
        items = ((each.name, getattr(value, each.name), each.default) for each in fields(value))
        return {key: _plain(item) for key, item, usual in items if item not in (usual, None)}
    if isinstance(value, tuple):
        return [_plain(item) for item in value]
    return str(value) if isinstance(value, str | Path) else round(float(value), 4)


def _recording(entry: object, folder: Path) -> Recording:
    def path(name: str, value: object) -> Path:
        return folder / as_path(as_text(name, value))

    def paths(name: str, value: object) -> tuple[Path, ...]:
        return tuple(path(name, each) for each in as_list(name, value))

    def array(name: str, value: object) -> str:
        file = path(name, value)
        return str(file if file.suffix or os.path.isfile(file) else value)  # noqa: PTH113

    readers: Readers = {
        "file": lambda name, value: (paths if value and type(value) is list else path)(name, value),
        "array": array,
        "talkers": _entries,
        "sounds": _entries,
        "clean": paths,
        "duration": _time,
        "yaw_rate_deg": _rate,
        **dict.fromkeys(("topic", "heading_topic", "fixed_frame", "raw"), as_text),
    }
    values = _values(entry, readers, required=["file", "array"])
    if "talkers" not in values:
        raise InputError("`talkers` is missing. Write `talkers: []` for nobody.")
    recording = Recording(**values)
    if len({each.in_fixed_frame for each in recording.talkers + recording.sounds}) > 1:
        raise InputError(
            "`azimuth_deg` is in the array's frame, and `bearing_deg` and `position_m` are in the "
            "fixed one. Give all its talkers and sounds in the same frame."
        )
    return recording


def _entries(name: str, value: object) -> tuple[Talker, ...]:
    if len(entries := as_list(name, value)) > MAX_TALKERS:
        raise InputError(f"It has over {MAX_TALKERS} {name}. Split the recording.")
    return tuple(map(_talker, entries))


def _talker(entry: object) -> Talker:
    readers: Readers = {
        "azimuth_deg": as_number,
        "bearing_deg": as_number,
        "elevation_deg": partial(as_number, limits=(-90, 90)),
        "start": _time,
        "end": _time,
        "azimuth_rate_deg": _rate,
        "person": _name,
        "position_m": _coordinates,
        "velocity_m_s": lambda name, value: _coordinates(name, value)[:2],
    }
    values = _values(entry, readers)
    if len(values.keys() & DIRECTIONS) != 1:
        raise InputError("Each entry needs one of `azimuth_deg`, `bearing_deg` and `position_m`.")
    unused = {"azimuth_rate_deg", "elevation_deg"} if "position_m" in values else {"velocity_m_s"}
    for key in sorted(unused & values.keys()):
        (direction,) = values.keys() & DIRECTIONS
        raise InputError(f"`{key}` does not go with `{direction}`. Leave it out.")
    talker = Talker(**values)
    if talker.end <= talker.start:
        raise InputError(
            f"An entry's `end` ({talker.end:g} s) must come after its `start` ({talker.start:g} s)."
        )
    return talker


def _values(entry: object, readers: Readers, required: Collection[str] = ()) -> dict[str, Any]:
    given = as_mapping(entry, readers, required)
    return {key: readers[key](key, value) for key, value in given.items()}


def _name(key: str, value: object) -> str:
    """People may be numbered, and letter case is ignored."""
    return as_text(key, str(value) if isinstance(value, int | float) else value).casefold()


def _coordinates(key: str, value: object) -> tuple[float, ...]:
    if len(numbers := as_numbers(key, value)) not in (2, 3):
        raise InputError(f"`{key}` must be [x, y] or [x, y, z]; got {len(numbers)} number(s).")
    return numbers
