"""The process that talks to PortAudio.

When a device misbehaves, PortAudio can block for good or abort. In a process of its own it can
simply be killed. The process is sent a `DeviceRequest`. It answers with a `DeviceError` for each
failed attempt, then a `Format`, then `Chunk`s until the device goes. Sent None, it lists devices.
"""

from __future__ import annotations

import itertools
import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from srpnmf_ros.io.device.choice import Device, DeviceError, DeviceRequest, busy, choose

RETRY = 0.7  # s between attempts; each costs some 20 ms of CPU
BACKLOG = 2.0  # s of audio that wait for a slow reader, before the oldest goes
DEVICE_BUFFER = 0.2  # s that the callback may be late without an overrun
DEVICE_UNAVAILABLE = -9985  # PortAudio's code for EBUSY
CARDS = Path("/proc/asound/cards")


@dataclass(frozen=True)
class Format:
    """What was opened."""

    device: str
    channels: int
    sample_rate: int


@dataclass(frozen=True)
class Chunk:
    """What one callback got."""

    number: int  # from 0; a missing number was dropped from the backlog
    arrival: float  # s on the monotonic clock, which all processes share
    overruns: int  # since the device was opened
    data: bytes  # interleaved float32


def serve() -> None:
    """Answer the request that comes on standard input, a socket."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's business
    parent = Connection(0)
    request = parent.recv()
    threading.Thread(target=_exit_with, args=(parent,), daemon=True).start()
    try:
        import sounddevice

        if request is None:
            parent.send(_devices(sounddevice))
        else:
            _record(sounddevice, request, parent.send)
    except (ImportError, OSError) as error:
        remedy = "Install them: `sudo apt install libportaudio2` and `pip install sounddevice`."
        parent.send(DeviceError(f"Recording needs PortAudio and sounddevice ({error}). {remedy}"))
    except Exception as error:
        parent.send(DeviceError(f"PortAudio failed: {error}."))
    finally:
        os._exit(0)  # closing a dead stream can block


def _exit_with(parent: Connection) -> None:
    """Free the device when the parent goes, however it goes."""
    with suppress(OSError):
        parent.poll(None)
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


def _record(sounddevice: Any, request: DeviceRequest, send: Callable[[object], None]) -> None:
    backlog: deque[Chunk | None] = deque(maxlen=round(BACKLOG / request.period))
    waiting = threading.Semaphore(0)
    numbers = itertools.count()
    overruns = 0

    def put(chunk: Chunk | None = None) -> None:
        backlog.append(chunk)
        waiting.release()

    def copy(data: Any, _frames: int, _time: object, status: Any) -> None:
        nonlocal overruns
        overruns += status.input_overflow
        put(Chunk(next(numbers), time.monotonic(), overruns, bytes(data)))

    while True:
        try:
            stream, opened = _open(sounddevice, request, callback=copy, finished_callback=put)
            break
        except DeviceError as error:
            send(error)
        time.sleep(RETRY)
        # PortAudio looks for devices only when it starts, and sounddevice has no public restart.
        sounddevice._terminate()
        sounddevice._initialize()

    stream.start()
    send(opened)
    while waiting.acquire():
        if backlog:
            if (chunk := backlog.popleft()) is None:
                return
            send(chunk)


def _open(sounddevice: Any, request: DeviceRequest, **callbacks: Callable) -> tuple[Any, Format]:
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
                **callbacks,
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
