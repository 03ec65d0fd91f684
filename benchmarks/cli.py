"""Start-up, speed and memory of `srpnmf locate`, on files and bags made from the demo recording.

It writes an hour of 8 channels, about 2 GB at a time, to the temporary folder.
"""

import os
import resource
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import soundfile
from figures import Row
from rosbags.rosbag2 import StoragePlugin, Writer

import srpnmf_ros
from srpnmf_ros.io.bags.types import our_types

DEMO = Path(srpnmf_ros.__file__).parent / "evaluation/demo/demo.flac"
RATE, BLOCK = 16000, 1600
SRPNMF = [sys.executable, "-m", "srpnmf_ros.cli"]
# The peak that wait() reports includes the parent's, so the child reports its own.
REPORTING = [
    sys.executable,
    "-c",
    "import atexit, sys; from srpnmf_ros.cli import main; "
    "atexit.register(lambda: sys.stderr.write(open('/proc/self/status').read())); main()",
]
ENVIRONMENT = {name: value for name, value in os.environ.items() if "_NUM_THREADS" not in name}
ARRAYS = {4: "respeaker_usb_v2", 8: "matrix_creator"}


def measure() -> Iterator[Row]:
    """Each figure as it is measured."""
    yield Row("srpnmf --help", _first_line("--help"), "s", "at most 0.2")
    with TemporaryDirectory() as name:
        folder, cpu = Path(name), {}
        for kind, write in (("file", _write_file), ("bag", _write_bag)):
            words = _locate(write(folder, 600, 4), 4)
            yield Row(f"first estimate from a {kind}", _first_line(*words), "s", "at most 1")
            cpu[kind], _ = _run(words)
        what = "10-minute file, 4 microphones"
        yield Row(what, 600 / cpu["file"], "× real time", "at least 150")
        yield Row("the same as a bag", cpu["file"] / cpu["bag"], "× the speed", "at least 0.5")

        for kind, write in (("file", _write_file), ("bag", _write_bag)):
            (short_cpu, short_peak), (long_cpu, long_peak) = (
                _run(_locate(write(folder, minutes * 60, 8), 8)) for minutes in (6, 60)
            )
            what = f"1-hour {kind}, 8 channels"
            yield Row(f"{what}: memory", long_peak, "MB", "under 250")
            yield Row(f"{what}: memory", long_peak / short_peak, "× a tenth's", "at most 1.1")
            yield Row(f"{what}: CPU", long_cpu / short_cpu, "× a tenth's", "at most 11")


def _locate(source: Path, channels: int) -> list[str]:
    return ["locate", str(source), "--array", ARRAYS[channels], "--format", "jsonl"]


def _first_line(*words: str) -> float:
    """Seconds on the clock until the first line of output, at best of five."""
    times = []
    for _ in range(5):
        start = time.perf_counter()
        with subprocess.Popen(
            [*SRPNMF, *words], stdout=subprocess.PIPE, env=ENVIRONMENT
        ) as process:
            if not process.stdout.readline():
                raise RuntimeError(f"srpnmf {' '.join(words)} printed nothing")
            times.append(time.perf_counter() - start)
            process.terminate()
    return min(times)


def _run(words: list[str]) -> tuple[float, float]:
    """CPU seconds over all threads, start-up included, and peak memory in MB."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    streams = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    result = subprocess.run([*REPORTING, *words], env=ENVIRONMENT, text=True, check=True, **streams)
    cpu = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    return cpu, int(result.stderr.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6


def _blocks(seconds: int, channels: int) -> Iterator[np.ndarray]:
    """The demo's talkers, over and over, as plane waves on the array for so many channels."""
    array = srpnmf_ros.load_array(ARRAYS[channels])
    voices = soundfile.read(DEMO, dtype="float32")[0][:, 1]
    frequencies = np.fft.rfftfreq(len(voices), 1 / RATE)[:, None]
    loop = np.random.default_rng(0).normal(0, 1e-3, (len(voices), channels))
    for number, azimuth in enumerate(np.radians([20, 130, -100])):  # three at once
        lead = array.positions @ [np.cos(azimuth), np.sin(azimuth), 0] / 343
        spectrum = np.fft.rfft(np.roll(voices, number * len(voices) // 3))[:, None]
        loop += np.fft.irfft(spectrum * np.exp(2j * np.pi * frequencies * lead), axis=0) / 3
    loop = loop.astype(np.float32)
    for start in range(0, seconds * RATE, BLOCK):
        yield loop[start % len(loop) :][:BLOCK]


def _write_file(folder: Path, seconds: int, channels: int) -> Path:
    with soundfile.SoundFile(folder / "audio.wav", "w", RATE, channels) as file:
        for block in _blocks(seconds, channels):
            file.write(block)
    return folder / "audio.wav"


def _write_bag(folder: Path, seconds: int, channels: int) -> Path:
    (folder / "audio.wav").unlink(missing_ok=True)
    shutil.rmtree(folder / "bag", ignore_errors=True)
    store, name = our_types(), "srpnmf_ros/msg/AudioFrame"
    with Writer(folder / "bag", version=8, storage_plugin=StoragePlugin.MCAP) as writer:
        connection = writer.add_connection("/audio", name, typestore=store)
        for number, block in enumerate(_blocks(seconds, channels)):
            stamp_ns = number * BLOCK * 10**9 // RATE
            stamp = store.types["builtin_interfaces/msg/Time"](*divmod(stamp_ns, 10**9))
            header = store.types["std_msgs/msg/Header"](stamp, "mic_array")
            frame = store.types[name](header, number * BLOCK, RATE, channels, block.ravel())
            writer.write(connection, stamp_ns, store.serialize_cdr(frame, name))
    return folder / "bag"
