"""Start-up, speed and memory of `srpnmf locate`, on files and bags made from the demo recording.

It writes an hour of 8 channels, about 2 GB at a time, to the temporary folder.
"""

import os
import resource
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import soundfile
from figures import Row

import srpnmf_ros
from srpnmf_ros.acoustics.pose import Pose
from srpnmf_ros.io.bags.writer import BagWriter
from srpnmf_ros.io.stream import NS, Block

DEMO = Path(srpnmf_ros.__file__).parent / "evaluation/demo/demo.flac"
RATE, BLOCK = 16000, 1600
TF_RATE = 100  # Hz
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
    yield Row("srpnmf --help", _first_line("--help"), "s")
    writers = {
        "file": _write_file,
        "headerless file": _write_raw,
        "set of mono files": _write_mono,
        "bag": _write_bag,
        f"bag with TF at {TF_RATE} Hz": partial(_write_bag, moving=True),
    }
    cpu = {}
    for kind, write in writers.items():
        with _locating(write, 600, 4) as words:
            yield Row(f"first estimate from a {kind}", _first_line(*words), "s")
            cpu[kind], _ = run(words)
    plain = cpu.pop("file")
    yield Row("10-minute file, 4 microphones", 600 / plain, "× real time")
    for kind, seconds in cpu.items():
        yield Row(f"the same as a {kind}", plain / seconds, "× the speed")

    for kind, write in writers.items():
        with _locating(write, 360, 8) as words:
            short_cpu, short_peak = run(words)
        with _locating(write, 3600, 8) as words:
            long_cpu, long_peak = run(words)
        what = f"1-hour {kind}, 8 channels"
        yield Row(f"{what}: memory", long_peak, "MB")
        yield Row(f"{what}: memory", long_peak / short_peak, "× a tenth's")
        yield Row(f"{what}: CPU", long_cpu / short_cpu, "× a tenth's")


@contextmanager
def _locating(write: Callable, seconds: int, channels: int) -> Iterator[list[str]]:
    """The command's words for an input that lasts as long as this context."""
    with TemporaryDirectory() as folder:
        inputs = map(str, write(Path(folder), seconds, channels))
        yield ["locate", *inputs, "--array", ARRAYS[channels], "--format", "jsonl"]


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


def run(words: list[str]) -> tuple[float, float]:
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


def _write_file(folder: Path, seconds: int, channels: int) -> list[Path | str]:
    with soundfile.SoundFile(folder / "audio.wav", "w", RATE, channels) as file:
        for block in _blocks(seconds, channels):
            file.write(block)
    return [folder / "audio.wav"]


def _write_raw(folder: Path, seconds: int, channels: int) -> list[Path | str]:
    with (folder / "audio.raw").open("wb") as file:
        file.writelines((block * 2**15).astype("<i2") for block in _blocks(seconds, channels))
    return [folder / "audio.raw", "--raw", f"s16le:{RATE}:{channels}"]


def _write_mono(folder: Path, seconds: int, channels: int) -> list[Path | str]:
    paths = [folder / f"{channel}.wav" for channel in range(channels)]
    with ExitStack() as stack:
        files = [stack.enter_context(soundfile.SoundFile(path, "w", RATE, 1)) for path in paths]
        for block in _blocks(seconds, channels):
            for file, samples in zip(files, block.T, strict=True):
                file.write(samples)
    return [*paths]


def _write_bag(folder: Path, seconds: int, channels: int, moving: bool = False) -> list[Path | str]:
    """With `moving`, the robot drives straight ahead, past talkers who are far away."""
    with BagWriter(folder / "bag") as bag:
        for number, block in enumerate(_blocks(seconds, channels)):
            frame = Block(block, RATE, number * BLOCK, NS + number * BLOCK * NS // RATE)
            if moving:
                for stamp_ns in range(frame.stamp_ns, frame.end_stamp_ns, NS // TF_RATE):
                    pose = Pose(position=(0.2 * stamp_ns / NS, 0.0, 0.0))
                    bag.transform(stamp_ns, "odom", "mic_array", pose)
            bag.audio(frame)
    return [folder / "bag", *["--fixed-frame", "odom"] * moving]
