"""What `Localizer.push` costs, beside ODAS and pyroomacoustics on the same audio.

The scenes use voices and rooms that the engine was not fitted to. CPU time is over all threads.
"""

import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import odas
import pyroomacoustics
from figures import Row, ring

from srpnmf_ros import Localizer, MicArray, Pose, load_array
from srpnmf_ros.evaluation.render import render
from srpnmf_ros.evaluation.scene import VOICES, random_scene
from srpnmf_ros.evaluation.sources import Loudspeaker

ARRAYS = {
    "4 microphones": (ring(4, 0.032), 16000),
    "6 microphones": (ring(6, 0.0463), 16000),
    "7 microphones": (MicArray(load_array("minidsp_uma8").positions), 16000),
    "8 microphones": (ring(8, 0.1), 16000),
    "16 microphones at 48 kHz": (MicArray(load_array("minidsp_uma16").positions), 48000),
}
REPEATS = 5
START_UP = """
import time, numpy
from srpnmf_ros import Localizer, load_array
array, start = load_array("minidsp_uma16"), time.perf_counter()
Localizer(array, 48000).push(numpy.random.default_rng(0).normal(size=(48000, 16)))
print(time.perf_counter() - start, open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""


def measure(seconds: float = 30.0) -> Iterator[Row]:
    for name, (array, rate) in ARRAYS.items():
        samples = sound(array, rate, seconds, talkers=3)
        ours, ratios = [], []
        for _ in range(REPEATS):  # in turns, so that the machine's moods fall on both
            ours.append(cpu_by_block(array, rate, samples).sum())
            if odas.available():
                ratios.append(ours[-1] / odas.cpu_seconds(samples, rate, array.positions))
        yield Row(name, 100 * statistics.median(ours) / seconds, "% of a core")
        if ratios:
            yield Row(name, statistics.median(ratios), "× ODAS")

    array, rate = ARRAYS["4 microphones"]
    yield from _features(array, rate, seconds)
    samples = sound(array, rate, seconds, talkers=3)
    speech = least_cpu(array, rate, samples)
    for method in ("SRP", "NormMUSIC"):
        ratio = speech / seconds / _pyroomacoustics_cpu(method, array, rate, samples)
        yield Row("4 microphones", ratio, f"× pyroomacoustics' {method}")
    quiet = least_cpu(array, rate, sound(array, rate, seconds, talkers=0))
    yield Row("a quiet room", quiet / speech, "× speech")
    blocks = cpu_by_block(array, rate, np.tile(samples, (10, 1)))
    yield Row("ten times the duration", blocks.sum() / speech, "× the time")
    yield Row("slowest estimate in a thousand", 1000 * np.quantile(blocks, 0.999), "ms")
    rings = [ring(mics, 0.05) for mics in (4, 8, 16, 32)]
    costs = [least_cpu(each, rate, sound(each, rate, 10, talkers=3)) for each in rings]
    doubling = max(np.divide(costs[1:], costs[:-1]))
    yield Row("twice the microphones, from 4 to 32", doubling, "× the time")
    duration, kilobytes = subprocess.check_output([sys.executable, "-c", START_UP]).split()
    yield Row("an engine for 16 microphones", float(duration), "s")
    yield Row("an engine for 16 microphones", int(kilobytes) * 1024 / 1e6, "MB")


def _features(array: MicArray, rate: int, seconds: float) -> Iterator[Row]:
    """What a playback channel, a pose and a solid head add, each with three talkers."""
    mics = len(array)
    speaking = MicArray(array.positions, range(mics), playback_channels=[mics])
    scene = random_scene(speaking, seed=7, talkers=3, duration=seconds)
    silent = render(scene).samples
    playing = render(replace(scene, loudspeaker=Loudspeaker(VOICES[3], 100, level_db=15))).samples
    plain = least_cpu(array, rate, silent[:, :mics])
    with_echo = least_cpu(speaking, rate, playing)
    if odas.available():
        theirs = odas.cpu_seconds(playing[:, :mics], rate, array.positions)
        yield Row("while the robot speaks", with_echo / theirs, "× ODAS")
    yield Row("a silent playback channel", least_cpu(speaking, rate, silent) / plain, "× none")
    poses = [Pose.from_angles(0, position=(n / 100, 0, 0)) for n in range(round(10 * seconds))]
    driving = min(cpu_by_block(array, rate, silent[:, :mics], poses).sum() for _ in range(3))
    yield Row("with the pose of a robot that drives", driving / plain, "× none")
    head = MicArray(3 * array.positions, body="sphere")
    on_a_head = least_cpu(head, rate, sound(head, rate, seconds, talkers=3))
    yield Row("4 microphones round a head", on_a_head / plain, "× the small ring")


def sound(array: MicArray, rate: int, seconds: float, talkers: int) -> np.ndarray:
    scene = random_scene(array, seed=7, talkers=talkers, duration=seconds)
    return render(replace(scene, sample_rate=rate)).samples


def cpu_by_block(array: MicArray, rate: int, samples: np.ndarray, poses=None) -> np.ndarray:
    """Seconds for each block of 0.1 s."""
    localizer = Localizer(array, rate)
    time.sleep(0.3)  # the set-up's BLAS threads go to sleep
    clock = [time.process_time()]
    for n, start in enumerate(range(0, len(samples), rate // 10)):
        localizer.push(samples[start : start + rate // 10], pose=poses and poses[n])
        clock.append(time.process_time())
    return np.diff(clock)


def least_cpu(array: MicArray, rate: int, samples: np.ndarray) -> float:
    return min(cpu_by_block(array, rate, samples).sum() for _ in range(3))


def _pyroomacoustics_cpu(method: str, array: MicArray, rate: int, samples: np.ndarray) -> float:
    """A second's CPU when each 0.1 s is located alone, in azimuth only, with the count given."""
    finder = pyroomacoustics.doa.algorithms[method](array.positions.T[:2], rate, 512, num_src=3)
    start = time.process_time()
    for block in np.split(samples[: 2 * rate], 20):
        spectra = pyroomacoustics.transform.stft.analysis(block, 512, 256).transpose(2, 1, 0)
        finder.locate_sources(spectra, freq_range=[150.0, 7600.0])
    return (time.process_time() - start) / 2
