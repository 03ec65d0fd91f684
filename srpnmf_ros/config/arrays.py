"""Array files, and the presets that ship as such files."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, cast

import yaml

from srpnmf_ros.acoustics.geometry import MAX_CHANNELS, MicArray
from srpnmf_ros.config.settings import Setting
from srpnmf_ros.config.yamlfile import read_yaml
from srpnmf_ros.errors import InputError, unknown

PRESETS = {path.stem: path for path in sorted(Path(__file__).with_name("presets").glob("*.yaml"))}
SAMPLE_RATES = (8000, 96000)  # Hz

_TEXTS = ("name", "device", "source", "cautions")
_KEYS = (
    "positions",
    "channels",
    "facing",
    "stream_channels",
    "playback_channels",
    "body",
    "sample_rate",
    *_TEXTS,
)


@dataclass(frozen=True)
class ArrayFile:
    """An array's geometry, and what is known of the device that it is built into."""

    array: MicArray
    name: str = ""
    device: str = ""  # part of the sound device's name
    sample_rate: int | None = None
    source: str = ""  # where the positions come from
    cautions: str = ""

    def to_yaml(self) -> str:
        """The text of a file that loads as this one."""
        array = self.array
        content = {
            "name": self.name,
            "positions": (array.positions.round(6) + 0).tolist(),
            "channels": list(array.channels or ()),
            "facing": (array.facing.round(6) + 0).tolist(),
            "playback_channels": list(array.playback_channels),
            "body": array.body,
            "device": self.device,
            "sample_rate": self.sample_rate,
            "stream_channels": array.stream_channels,
            "source": self.source,
            "cautions": self.cautions,
        }
        given = {key: value for key, value in content.items() if value}
        return yaml.safe_dump(given, default_flow_style=None, sort_keys=False, allow_unicode=True)


def load_array(name_or_path: str | PathLike[str]) -> MicArray:
    """The array of a preset's name or of an array file."""
    return load_array_file(name_or_path).array


def load_array_file(name_or_path: str | PathLike[str]) -> ArrayFile:
    """All that a preset or an array file says."""
    given = str(name_or_path)
    path = PRESETS.get(given.strip().lower().replace("-", "_"), Path(given))
    if path.name == given and not path.suffix and not _is_file(path):
        raise unknown("array preset", given, PRESETS)
    content = read_yaml(path)
    try:
        return _parse(content)
    except InputError as error:
        raise InputError(f"{given}: {error}") from None


def _is_file(path: Path) -> bool:
    try:
        return path.is_file()
    except OSError:  # too long a name
        return False


def _parse(content: Any) -> ArrayFile:
    if not isinstance(content, Mapping):
        raise InputError("An array file needs `positions: [[x, y, z], ...]`, in metres.")
    values: dict[str, Any] = {}
    for key, value in content.items():
        name = str(key).lower()
        if name not in _KEYS:
            raise unknown("key", key, _KEYS)
        if name in values:
            raise InputError(f"`{name}` is given twice. Keep one.")
        _check_plain(name, value, depth=2 if name == "positions" else int(name not in _TEXTS))
        values[name] = value

    width = _whole_number(values, "stream_channels", 2, MAX_CHANNELS)
    array = MicArray(
        values.get("positions", ()),
        values.get("channels"),
        values.get("facing"),
        width,
        values.get("playback_channels") or (),
        values.get("body"),
    )
    if width and width <= max(array.channels or [len(array) - 1]):
        raise InputError(f"`stream_channels` is {width}, too few for the microphones' channels.")
    texts = {key: str(values.get(key) or "").strip() for key in _TEXTS}
    return ArrayFile(
        array, sample_rate=_whole_number(values, "sample_rate", *SAMPLE_RATES), **texts
    )


def _check_plain(key: str, value: object, depth: int) -> None:
    """Refuse what numpy would take for numbers (yes, no) and lists that nest too deep."""
    if isinstance(value, list) and depth and len(value) <= MAX_CHANNELS:
        for item in value:
            _check_plain(key, item, depth - 1)
    elif isinstance(value, (bool, list, dict)):
        raise InputError(
            f"`{key}` has the wrong form. An array file looks like: "
            "{positions: [[0, 0.05, 0], [0, -0.05, 0]], channels: [0, 1], facing: [1, 0, 0]}"
        )


def _whole_number(values: Mapping[str, Any], key: str, low: int, high: int) -> int | None:
    value = values.get(key)
    return None if value is None else cast(int, Setting(key, 0, "", (low, high)).parse(value))
