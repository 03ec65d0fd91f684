"""The one way to check a value from a file, a parameter, an option or a caller.

Each function takes a value, however a person would type it, and most take its name for the message.
It returns the value in its proper type, or raises InputError.
"""

import math
import os
import reprlib
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any

from srpnmf_ros.errors import InputError, unknown

Limits = tuple[float, float]

FINITE: Limits = (-1e9, 1e9)
SAMPLE_RATES = (8_000, 96_000)  # Hz


def as_number(name: str, value: Any, limits: Limits = FINITE, unit: str = "") -> float:
    """A number within limits. Not `yes` or `no`, which Python would take for 1 and 0."""
    try:
        number = math.nan if isinstance(value, bool) else float(value)
    except (TypeError, ValueError, OverflowError):
        number = math.nan
    if not limits[0] <= number <= limits[1]:
        span = f"from {limits[0]:.10g} to {limits[1]:.10g} {unit}".strip()
        raise _wrong(name, "a finite number" if limits == FINITE else f"a number {span}", value)
    return number


def as_whole_number(name: str, value: object, limits: Limits = FINITE, unit: str = "") -> int:
    """The same with no fraction: 3, 3.0 or "3"."""
    number = as_number(name, value, limits, unit)
    if not number.is_integer():
        raise _wrong(name, "a whole number", value)
    return int(number)


def as_sample_rate(value: object) -> float:
    """A rate that we work at, in Hz."""
    try:
        return as_number("sample rate", value, SAMPLE_RATES)
    except InputError:
        raise InputError(
            f"The sample rate must be from {SAMPLE_RATES[0]} to {SAMPLE_RATES[1]} Hz; got "
            f"{reprlib.repr(value)}. Resample the audio, or record at a rate in that range."
        ) from None


def as_numbers(
    name: str, value: object, limits: Limits = FINITE, unit: str = ""
) -> tuple[float, ...]:
    """Numbers from a list, from text such as "[1, 2]" or "1 2", or from a lone number."""
    if isinstance(value, str):
        value = value.strip("[]() ").replace(",", " ").split()
    items = as_list(name, value) if isinstance(value, Iterable) else [value]
    return tuple(as_number(name, item, limits, unit) for item in items)


def as_vector(
    name: str, value: object, limits: Limits = FINITE, unit: str = ""
) -> tuple[float, float, float]:
    """Three numbers."""
    numbers = as_numbers(name, value, limits, unit)
    if len(numbers) != 3:
        raise _wrong(name, "[x, y, z]", value)
    return numbers


def as_switch(name: str, value: object) -> bool:
    """True or false, in any letter case."""
    if str(value).lower() not in ("true", "false"):
        raise _wrong(name, "true or false", value)
    return str(value).lower() == "true"


def as_text(name: str, value: object) -> str:
    """Text. YAML takes some names, such as 1.10 or `no`, for something else."""
    if not isinstance(value, str) or "\0" in value:
        raise _wrong(name, "text, in quotes if need be", value)
    return value


def as_path(value: str | os.PathLike[str]) -> Path:
    """With a leading ~ for the home folder. Path's own method fails on a name such as ~take.wav."""
    return Path(os.path.expanduser(value))  # noqa: PTH111


def as_choice(name: str, value: object, choices: Collection[str]) -> str:
    """One of some lower-case words, in any letter case."""
    choice = as_text(name, value).strip().lower()
    if choice not in choices:
        raise unknown(name, value, choices)
    return choice


def as_list(name: str, value: Any) -> list[Any]:
    """The items of a list, a tuple or an array."""
    is_scalar = isinstance(value, str | bytes) or getattr(value, "ndim", 1) == 0
    if is_scalar or isinstance(value, Mapping) or not isinstance(value, Iterable):
        raise _wrong(name, "a list", value)
    return list(value)


def as_mapping(
    value: object, known: Collection[str], required: Collection[str] = ()
) -> dict[str, Any]:
    """An entry of a file by lower-case key. A key that is left empty counts as absent."""
    if not isinstance(value, Mapping):
        example = next(iter(required or known))
        raise InputError(f"Expected keys such as `{example}: …`; got {reprlib.repr(value)}.")
    given: dict[str, Any] = {}
    for typed, item in value.items():
        key = as_choice("key", str(typed), known)
        if key in given:
            raise InputError(f"`{key}` is given twice. Keep one.")
        given[key] = item
    for key in required:
        if given.get(key) is None:
            raise InputError(f"`{key}` is missing.")
    return {key: item for key, item in given.items() if item is not None}


def _wrong(name: str, form: str, value: object) -> InputError:
    return InputError(f"`{name}` must be {form}; got {reprlib.repr(value)}.")
