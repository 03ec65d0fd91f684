"""Which sound device a name means, and how many channels to open on it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

from srpnmf_ros.errors import InputError

# Sound servers and ALSA plugins offer at least this many channels, whatever lies behind them.
PLUGIN_CHANNELS = 32
CARD_NUMBER = r"hw:\d+"  # in the name of a sound card, and of no plugin or server
ALSA = 0  # the first of PortAudio's host APIs on Linux


class DeviceError(InputError):
    """The device gives no audio now. It may later."""


@dataclass(frozen=True)
class Device:
    """An entry in PortAudio's list. Its index lasts only until a device comes or goes."""

    index: int
    name: str
    channels: int
    sample_rate: int
    host_api: int = ALSA


@dataclass(frozen=True)
class DeviceRequest:
    """The audio that is wanted."""

    name: str
    least_channels: int
    plugin_channels: int  # how many to open where the device doesn't say how many it has
    all_channels: bool  # open all that a sound card has, not only `least_channels`
    sample_rates: tuple[int, ...]  # in order of preference; 0 is the device's own
    period: float  # s of audio in a block
    same_as: str = ""  # the full name of the device that was opened before

    def channels_on(self, device: Device) -> int:
        """The number of channels to open."""
        if device.channels < self.least_channels:
            raise DeviceError(
                f"Device {device.name!r} has too few channels: {device.channels}, where "
                f"{self.least_channels} are needed. Flash the firmware that gives the raw "
                "microphones, or check that the array is the right one."
            )
        if self.all_channels and device.channels < PLUGIN_CHANNELS:
            return device.channels
        return min(self.plugin_channels, device.channels)


def is_named(name: str, full_name: str) -> bool:
    """Whether `name` is whole words of `full_name`: "mic" is not "mic2", nor "mic-rear"."""
    words = r"[\W_]+".join(re.findall(r"[^\W_]+", name))
    return bool(words and re.search(rf"(?<![\w-]){words}(?![\w-])", full_name, re.IGNORECASE))


def choose(request: DeviceRequest, devices: Sequence[Device], cards: str = "") -> Device:
    """The one device that was asked for. `cards` is the kernel's list of sound cards."""
    name = request.name
    named = _meant_by(name, devices, cards)
    if request.same_as:
        named = [each for each in named if _model(each.name) == _model(request.same_as)]
    inputs = [each for each in named if each.channels]
    if len(inputs) == 1:
        return inputs[0]
    if inputs:
        raise DeviceError(
            f"Device {name!r} could be any of {_names(inputs)}. Give the full name of one."
        )
    # PortAudio lists only the inputs that it can open, so a busy one seems to be missing.
    if named or is_named(name, cards):
        raise busy(name)
    present = _names([each for each in devices if each.channels]) or "none"
    raise DeviceError(
        f"Device {name!r} was not found. Plug it in, or set `device` to one of the inputs that "
        f"are present: {present}."
    )


def _meant_by(name: str, devices: Sequence[Device], cards: str) -> list[Device]:
    """The entries that a name stands for, free or not.

    A sound server lists a card that it holds under much the same name, and may mix or process
    its channels. So a card's name means the card alone, and the server's source needs its own.
    """
    exact = [each for each in devices if each.name.lower() == name.lower()]
    named = [each for each in devices if is_named(name, each.name)]
    hardware = [each for each in named if re.search(CARD_NUMBER, each.name)]
    if hardware or is_named(name, cards):
        return [each for each in exact if each.host_api == ALSA] or hardware
    named = exact or named
    # Each host API lists the same device again.
    first = min(named, key=lambda each: not each.channels, default=None)
    return [each for each in named if first and each.host_api == first.host_api]


def busy(name: str) -> DeviceError:
    """The error for a device that is there and can't be opened."""
    return DeviceError(
        f"Device {name!r} is busy, or this user may not record from it. Stop the program that "
        "holds it (`fuser -v /dev/snd/*` names it; if it is PulseAudio or PipeWire, set "
        "the card's profile to Off), and be in the group `audio`."
    )


def _model(name: str) -> str:
    """The name without ALSA's card number, which changes when the device is plugged in again."""
    return re.sub(CARD_NUMBER, "hw:", name)


def _names(devices: Sequence[Device]) -> str:
    return ", ".join(repr(each.name) for each in devices)
