"""A microphone that outlives its device's faults."""

from __future__ import annotations

import os
import socket
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from srpnmf_ros.config.arrays import PRESETS, ArrayFile, load_array_file
from srpnmf_ros.errors import InputError
from srpnmf_ros.io.device.choice import Device, DeviceError, DeviceRequest, is_named
from srpnmf_ros.io.device.clock import ClockOffset, SampleClock
from srpnmf_ros.io.device.process import RETRY, Chunk, Format
from srpnmf_ros.io.device.wire import Wire
from srpnmf_ros.io.stream import Block
from srpnmf_ros.values import SAMPLE_RATES

USUAL_RATES = (16000, 48000, 0)  # Hz; the lowest that holds speech, the commonest, its own
LATE = 0.5  # s past a block's time before the device is reported
SLOW_START = 2.0  # s likewise, for starting PortAudio and opening the device
PATIENCE = 3  # such waits in a row before starting afresh


class Stalled(DeviceError):
    """The device is overdue, and not yet given up on."""


def request_for(
    described: ArrayFile | None,
    device: str = "",
    *,
    channels: int = 0,
    sample_rate: int = 0,
    period: float = 0.1,
) -> DeviceRequest:
    """What to open for an array. A `device`, `channels` or `sample_rate` that is given wins."""
    name = device.strip() or (described.device if described else "")
    if not name or name.isdigit():
        raise InputError(
            "Give the sound device by its name, as `device`; `srpnmf doctor` lists the names. "
            "A number or the system's default could be another microphone tomorrow."
        )
    if 0 < sample_rate < SAMPLE_RATES[0]:
        raise InputError(f"A sample rate of {sample_rate} Hz is too low for speech. Use 16000.")
    least, width, rate = 1, 2, None
    if described:
        array = described.array
        least = max(array.channels or [len(array) - 1]) + 1
        # A sound server mixes channels when asked for fewer than it has. Arrays that send more
        # than their microphones send an even number.
        used = max([least, *(channel + 1 for channel in array.playback_channels)])
        width = array.stream_channels or used + (used % 2 if used > len(array) else 0)
        rate = described.sample_rate
    rates = (sample_rate,) if sample_rate else (rate, *USUAL_RATES) if rate else USUAL_RATES
    return DeviceRequest(name, channels or least, channels or width, not channels, rates, period)


def preset_of(device_name: str) -> str | None:
    """The preset whose device has this name."""
    fitting = (name for name in PRESETS if is_named(load_array_file(name).device, device_name))
    return next(fitting, None)


def list_devices() -> list[Device]:
    """PortAudio's devices, those without a free input included."""
    process = _Process(None)
    try:
        answer = process.receive(PATIENCE * SLOW_START)
    finally:
        process.kill()
    if isinstance(answer, list):
        return answer
    if isinstance(answer, DeviceError):
        raise answer
    raise DeviceError("The sound system does not answer. Replug the device, or restart its server.")


class Microphone:
    """Blocks from a sound device, stamped in the nanoseconds of the clock `now_ns`."""

    def __init__(self, request: DeviceRequest, now_ns: Callable[[], int] = time.time_ns) -> None:
        self.request = request
        self.format: Format | None = None  # of the device that was last opened
        self.overruns = 0
        self._now_ns = now_ns
        self._offset = ClockOffset()
        self._clock = SampleClock(0)
        self._process: _Process | None = None
        self._streaming = False
        self._previous: Chunk | None = None
        self._waits = 0
        self._refusal = ""  # why the device could not be opened last time

    def __enter__(self) -> Microphone:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def lost_samples(self) -> int:
        """The length of all gaps in `first_sample` so far."""
        return self._clock.lost

    def read(self) -> Block:
        """The next block. A DeviceError says why there is none; read again to keep trying."""
        self._process = self._process or _Process(self.request)
        answer = self._process.receive(
            self.request.period + LATE if self._streaming else SLOW_START
        )
        self._waits = self._waits + 1 if answer is None else 0
        if isinstance(answer, Chunk):
            return self._block(answer)
        if isinstance(answer, Format):
            self._opened(answer)
            return self.read()
        if isinstance(answer, DeviceError):
            self._refusal = str(answer)
            raise answer
        name = repr(self.request.same_as or self.request.name)
        if isinstance(answer, EOFError):
            cause = f"Device {name} was disconnected. Check its cable and its power."
            if not self._streaming:
                cause = self._refusal or cause
                time.sleep(RETRY)
            self.close()
            raise DeviceError(cause)
        hung = f"Device {name} hangs: it sends no audio. If this lasts, unplug it and plug it in."
        if self._waits < PATIENCE:
            raise Stalled(hung)
        self.close()
        raise DeviceError(hung)

    def wait(self) -> Block:
        """The next block, even if it is late. A DeviceError says that none will come for now."""
        while True:
            with suppress(Stalled):
                return self.read()

    def record(self, seconds: float) -> NDArray[np.float32]:
        """The next stretch of audio, [frame, channel]."""
        count = max(1, round(seconds / self.request.period))
        return np.concatenate([self.wait().samples for _ in range(count)])

    def close(self) -> None:
        """Free the device."""
        if self._process:
            self._process.kill()
        self._process, self._streaming, self._previous, self._waits = None, False, None, 0

    def _opened(self, opened: Format) -> None:
        if opened.sample_rate != self._clock.sample_rate:
            self._clock = SampleClock(opened.sample_rate)
        self.format, self._streaming, self._refusal = opened, True, ""
        self.request = replace(self.request, same_as=opened.device)

    def _block(self, chunk: Chunk) -> Block:
        assert self.format
        samples = np.frombuffer(chunk.data, np.float32).reshape(-1, self.format.channels)
        previous, self._previous = self._previous, chunk
        overruns = 0
        if previous:
            self._clock.skip((chunk.number - previous.number - 1) * len(samples))
            overruns = chunk.overruns - previous.overruns
        self.overruns += overruns
        after_gap = previous is None or overruns > 0
        first, taken = self._clock.place(len(samples), chunk.arrival, after_gap=after_gap)
        offset = self._offset.update(time.monotonic_ns(), self._now_ns(), time.monotonic_ns())
        stamp = max(0, round(taken * 1e9) + offset)  # simulated time starts at 0
        return Block(samples, self.format.sample_rate, first, stamp)


class _Process:
    """The near end of `process.serve`."""

    def __init__(self, request: DeviceRequest | None) -> None:
        ours, theirs = socket.socketpair()
        self._wire = Wire(ours)
        with theirs:
            self._wire.send(request)
            self._child = subprocess.Popen(
                [sys.executable, "-c", "import srpnmf_ros.io.device.process as p; p.serve()"],
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,  # ALSA complains of every device that isn't there
                env=os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
                cwd="/",
            )

    def receive(self, timeout: float) -> object:
        """The next message: None if none came in time, and an EOFError if none ever will."""
        try:
            return self._wire.receive(timeout)
        except TimeoutError:
            return None
        except EOFError as error:
            return error

    def kill(self) -> None:
        self._child.kill()
        with suppress(subprocess.TimeoutExpired):  # stuck in a driver; Python reaps it later
            self._child.wait(LATE)
        self._wire.close()
