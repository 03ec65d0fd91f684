"""Every setting, defined once. ROS parameters, `--set` and the docs all come from here."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from srpnmf_ros.errors import InputError
from srpnmf_ros.values import (
    FINITE,
    Limits,
    as_choice,
    as_number,
    as_numbers,
    as_switch,
    as_text,
    as_whole_number,
)

Value = bool | int | float | str | tuple[float, ...]


@dataclass(frozen=True)
class Setting:
    """A setting's definition. Its type is that of its default."""

    name: str
    default: Value
    description: str
    limits: Limits | None = None
    unit: str = ""
    choices: tuple[str, ...] = ()
    live: bool = False  # whether a running localizer can take a new value

    def parse(self, value: object) -> Value:
        """The value in this setting's type, from however a person would type it."""
        if self.choices:
            return as_choice(self.name, value, self.choices)
        if isinstance(self.default, str):
            return as_text(self.name, value)
        if isinstance(self.default, bool):
            return as_switch(self.name, value)
        limits = self.limits or FINITE
        if isinstance(self.default, tuple):
            return as_numbers(self.name, value, limits, self.unit)
        if isinstance(self.default, int):
            return as_whole_number(self.name, value, limits, self.unit)
        return as_number(self.name, value, limits, self.unit)


_DEFINITIONS = (
    Setting("period", 0.1, "Time between estimates.", (0.05, 1.0), "s"),
    Setting("window", 2.3, "How long a talker counts after last being heard.", (0.5, 10.0), "s"),
    Setting(
        "id_memory",
        60.0,
        "How long a silent talker's id is kept for their return.",
        (0.0, 3600.0),
        "s",
        live=True,
    ),
    Setting("speed_of_sound", 343.0, "In the air around the array.", (300.0, 400.0), "m/s"),
    Setting(
        "ignore_sectors",
        (),
        "Azimuths where nothing is reported: pairs of from and to, counter-clockwise.",
        (-360.0, 360.0),
        "deg",
        live=True,
    ),
    Setting(
        "ignore_places",
        (),
        "Fixed things where nothing is reported, such as a television: x, y and radius of each, in "
        "the fixed frame.",
        (-1e7, 1e7),
        "m",
        live=True,
    ),
    Setting(
        "up_axis",
        (0.0, 0.0, 1.0),
        "The robot's up axis in the array's frame; yaw turns about it.",
        (-1.0, 1.0),
    ),
    Setting("band.low", 350.0, "Lowest frequency used.", (50.0, 2000.0), "Hz"),
    Setting("band.high", 7600.0, "Highest frequency used.", (1000.0, 8000.0), "Hz"),
    Setting("nmf.dictionary", "", "A file from `srpnmf train`; empty for the shipped one."),
    Setting("nmf.atoms", 0, "Atoms to use; 0 for as many as the dictionary has.", (0, 128)),
    Setting("nmf.beta", 60.0, "Weight of the penalty that flattens atoms.", (0.0, 1e4), live=True),
    Setting("nmf.iterations", 1, "Activation updates for each frame.", (1, 200), live=True),
    Setting(
        "nmf.adaptation",
        0.5,
        "How far atoms follow the recent window; 0 keeps the dictionary fixed.",
        (0.0, 1.0),
        live=True,
    ),
    Setting("counting.max_sources", 5, "Most talkers reported at once.", (1, 8), live=True),
    Setting(
        "counting.evidence",
        "fast",
        "How each count's evidence is computed.",
        choices=("fast", "nested"),
        live=True,
    ),
)
SETTINGS = {setting.name: setting for setting in _DEFINITIONS}


class Settings(Mapping[str, Any]):
    """A checked, read-only value for every setting: `Settings({"nmf.atoms": 16})`."""

    def __init__(self, changes: Mapping[str, object] | None = None) -> None:
        self._values: dict[str, Any] = {name: each.default for name, each in SETTINGS.items()}
        for name, value in (changes or {}).items():
            setting = SETTINGS[as_choice("setting", name, SETTINGS)]
            self._values[setting.name] = setting.parse(value)
        if self["band.high"] < self["band.low"] + 500:
            raise InputError("band.high must be at least 500 Hz above band.low.")
        if self["window"] < 2 * self["period"]:
            raise InputError("window must be at least twice the period.")
        if len(self["ignore_sectors"]) % 2:
            raise InputError("ignore_sectors takes pairs of azimuths, such as [170.0, -170.0].")
        places = self["ignore_places"]
        if len(places) % 3 or any(radius <= 0 for radius in places[2::3]):
            raise InputError(
                "ignore_places takes x, y and a radius above 0 for each, such as [2.0, -1.5, 0.5]."
            )
        if len(self["up_axis"]) != 3 or math.hypot(*self["up_axis"]) < 1e-3:
            raise InputError("up_axis must be an [x, y, z] vector that is not zero.")

    def __getitem__(self, name: str) -> Any:
        return self._values[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)
