"""The process that talks to PortAudio.

When a device misbehaves, PortAudio can block for good or abort. In a process of its own it can
simply be killed. The process is sent a `DeviceRequest`. It answers with a `DeviceError` for each
failed attempt, then a `Format`, then `Chunk`s until the device goes. Sent None, it lists devices.
"""

from __future__ import annotations

import itertools
import os
import select
import signal
import socket
import threading
import time
from pathlib import Path
from typing import Any, NamedTuple

from srpnmf_ros.io.device.choice import Device, DeviceError, DeviceRequest, busy, choose
from srpnmf_ros.io.device.wire import Wire

RETRY = 0.7  # s between attempts; each costs some 20 ms of CPU
BACKLOG = 2.0  # s of audio that wait for a slow reader, before the oldest goes
SEND_WAIT = 0.02  # s that a slow reader may keep us from the device
DEVICE_BUFFER = 0.2  # s that we may be late without an overrun
DEVICE_UNAVAILABLE = -9985  # PortAudio's code for EBUSY
CARDS = Path("/proc/asound/cards")


class Format(NamedTuple):
    """What was opened."""

    device: str
    channels: int
    sample_rate: int


class Chunk(NamedTuple):
    """One period of audio."""

    number: int  # from 0; a missing number was dropped from the backlog
    arrival: float  # s on the monotonic clock, which all processes share
    overruns: int  # since the device was opened
    data: bytes  # interleaved float32


def serve() -> None:
    """Answer the request that comes on standard input, a socket."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's business
    end = socket.socket(fileno=0)
    parent = Wire(end)
    request = parent.receive()
    threading.Thread(target=_exit_with, args=(end,), daemon=True).start()
    try:
        import sounddevice

        if isinstance(request, DeviceRequest):
            _record(sounddevice, request, Wire(end, round(BACKLOG / request.period)))
        else:
            parent.send(_devices(sounddevice))
    except (ImportError, OSError) as error:
        remedy = "Install them: `sudo apt install libportaudio2` and `pip install sounddevice`."
        parent.send(DeviceError(f"Recording needs PortAudio and sounddevice ({error}). {remedy}"))
    except Exception as error:
        parent.send(DeviceError(f"PortAudio failed: {error}."))
    finally:
        os._exit(0)  # closing a dead stream can block


def _exit_with(parent: socket.socket) -> None:
    """Free the device when the parent goes, however it goes."""
    select.select([parent], [], [])
    os._exit(0)


def _devices(sounddevice: Any) -> list[Device]:
    return [
        Device(
            index,
            each["name"],
            each["max_input_channels"],
            round(each["default_samplerate"]),
            each["hostapi"],
        )
        for index, each in enumerate(sounddevice.query_devices())
    ]


def _record(sounddevice: Any, request: DeviceRequest, parent: Wire) -> None:
    while True:
        try:
            stream, opened = _open(sounddevice, request)
            break
        except DeviceError as error:
            parent.send(error)
        time.sleep(RETRY)
        # PortAudio looks for devices only when it starts, and sounddevice has no public restart.
        sounddevice._terminate()
        sounddevice._initialize()

    stream.start()
    parent.send(opened)
    overruns = 0
    for number in itertools.count():
        try:
            data, overran = stream.read(stream.blocksize)
        except sounddevice.PortAudioError:  # the device has gone
            return
        overruns += overran
        parent.send(Chunk(number, time.monotonic(), overruns, bytes(data)), SEND_WAIT)


def _open(sounddevice: Any, request: DeviceRequest) -> tuple[Any, Format]:
    cards = CARDS.read_text(errors="replace") if CARDS.exists() else ""
    device = choose(request, _devices(sounddevice), cards)
    channels = request.channels_on(device)
    rates = [rate or device.sample_rate for rate in request.sample_rates]
    for rate in rates:
        try:
            stream = sounddevice.RawInputStream(
                device=device.index,
                channels=channels,
                samplerate=rate,
                dtype="float32",
                blocksize=round(request.period * rate),
                latency=DEVICE_BUFFER,
            )
        except sounddevice.PortAudioError as error:
            if DEVICE_UNAVAILABLE in error.args:
                raise busy(device.name) from None
            cause = error
        else:
            return stream, Format(device.name, channels, rate)
    raise DeviceError(
        f"Device {device.name!r} won't give {channels} channels at {rates[0]} Hz ({cause}). "
        f"Set `channels` and `sample_rate` to what it offers, such as {device.sample_rate} Hz."
    )
