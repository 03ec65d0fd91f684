"""Array files, and the presets that ship as such files."""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path

import yaml

from srpnmf_ros.acoustics.geometry import MAX_CHANNELS, MicArray
from srpnmf_ros.config.yamlfile import read_yaml
from srpnmf_ros.errors import found_in, unknown
from srpnmf_ros.values import SAMPLE_RATES, as_mapping, as_text, as_whole_number

PRESETS = {path.stem: path for path in sorted(Path(__file__).with_name("presets").glob("*.yaml"))}

_GEOMETRY = ("positions", "channels", "facing", "playback_channels", "body")
_COUNTS = {"stream_channels": (2, MAX_CHANNELS), "sample_rate": SAMPLE_RATES}
_TEXTS = ("name", "device", "source", "cautions")


@dataclass(frozen=True)
class ArrayFile:
    """An array's geometry, and what is known of the device that it is built into."""

    array: MicArray
    name: str = ""
    device: str = ""  # part of the sound device's name
    sample_rate: int | None = None
    source: str = ""  # where the positions come from
    cautions: str = ""
    path: Path | None = None  # of the file that it was read from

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


def load_array(name_or_path: str | os.PathLike[str]) -> MicArray:
    """The array of a preset's name or of an array file."""
    return load_array_file(name_or_path).array


def load_array_file(name_or_path: str | os.PathLike[str]) -> ArrayFile:
    """All that a preset or an array file says."""
    given = str(name_or_path)
    path = PRESETS.get(given.strip().lower().replace("-", "_"), Path(given))
    if path.name == given and not path.suffix and not os.path.isfile(path):  # noqa: PTH113
        raise unknown("array preset", given, PRESETS)
    content = read_yaml(path)
    with found_in(given):
        values = as_mapping(content or {}, (*_GEOMETRY, *_COUNTS, *_TEXTS), ["positions"])
        width, rate = (
            as_whole_number(key, values[key], limits) if key in values else None
            for key, limits in _COUNTS.items()
        )
        geometry = {key: values[key] for key in _GEOMETRY if key in values}
        texts = {key: _words(key, values.get(key, "")) for key in _TEXTS}
        array = MicArray(**geometry, stream_channels=width)
        return ArrayFile(array, sample_rate=rate, path=path, **texts)


def _words(key: str, value: object) -> str:
    """Text, which may be a bare number, as in `name: 3800`."""
    return as_text(key, value if isinstance(value, list | dict | bool) else str(value)).strip()
