"""What the nodes cost: CPU beside a bare rclpy node, memory and latency. Linux only."""

import os
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from figures import Row

ROOT = Path(__file__).resolve().parents[1]
sys.path[:0] = [str(ROOT / "test"), str(ROOT / "test" / "nodes")]
os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
os.environ["ROS_DOMAIN_ID"] = str(1 + os.getpid() % 100)

from ros_harness import Harness, audio_frames, stamp_ns  # noqa: E402
from scenes import ARRAY, PRESET, RATE, demo  # noqa: E402
from srpnmf_ros.msg import AudioFrame, DoaArray, SourceCount  # noqa: E402
from virtual_microphone import VirtualMicrophone  # noqa: E402

from srpnmf_ros import Localizer, load_array  # noqa: E402

PERIOD = 0.1  # s
WARM_UP = 20  # periods
REPEATS = 5
BARE_NODE = """
import sys, rclpy
from geometry_msgs.msg import Vector3
from srpnmf_ros.msg import AudioFrame, Doa, DoaArray, SourceCount

def on_audio(audio):
    sources = [
        Doa(id=n, direction=Vector3(x=1.0, y=0.0, z=0.0), azimuth=0.0, elevation=0.0,
            azimuth_stddev=0.0, probability=1.0, active=True, ambiguous=False)
        for n in (1, 2)
    ]
    doa.publish(DoaArray(header=audio.header, sources=sources))
    count.publish(SourceCount(header=audio.header, count=2, probabilities=[0.0] * 6))

rclpy.init()
node = rclpy.create_node("bare_node", namespace=sys.argv[1])
doa = node.create_publisher(DoaArray, "doa", 100)
count = node.create_publisher(SourceCount, "source_count", 100)
node.create_subscription(AudioFrame, "audio", on_audio, 50)
rclpy.spin(node)
"""


def measure(seconds=10.0):
    """Percentages are of one core, over all threads. The audio is two talkers on 4 microphones."""
    periods = WARM_UP + round(seconds / PERIOD)
    samples = np.resize(demo(5, 8), (periods * round(PERIOD * RATE), 6))
    nodes, bares, engines = [], [], []
    for _ in range(REPEATS):  # in turns, so that the machine's moods fall on all three
        nodes.append(feed(lambda ros: ros.start("localization_node", ARRAY), samples))
        bare = feed(lambda ros: ros.run(sys.executable, "-c", BARE_NODE, ros.namespace), samples)
        bares.append(bare["cpu"])
        engines.append(paced_engine_cpu(np.split(samples, periods)))
    cpus, memories, latencies = ([each[key] for each in nodes] for key in nodes[0])
    overheads = np.subtract(cpus, engines) / bares
    yield Row("engine at the node's pace", np.median(engines), "% of a core")
    yield Row("bare rclpy node", np.median(bares), "% of a core")
    yield Row("localization_node", np.median(cpus), "% of a core")
    yield Row("the node less the engine", np.median(overheads), "× the bare node", "at most 1.3")
    yield Row(f"the same, worst of {REPEATS} runs", max(overheads), "× the bare node")
    yield Row("localization_node", max(memories), "MB", "under 150")
    yield Row("audio to doa, median", np.median(latencies), "ms")
    yield Row("audio to doa, 99th percentile", np.quantile(latencies, 0.99), "ms", "under 10")
    capture = capture_cpu(3 * seconds)
    yield Row("capture_node, 8 channels at 48 kHz", capture, "% of a core", "under 2")


def feed(start, samples):
    """Start a node and send it audio in real time."""
    with TemporaryDirectory() as folder, Harness(folder) as ros:
        process = start(ros)
        results = ros.connect(DoaArray, "doa")
        ros.connect(SourceCount, "source_count")
        audio = ros.publisher(AudioFrame, "audio", 50)
        latencies = []
        for number, frame in enumerate(paced(audio_frames(samples))):
            if number == WARM_UP:
                meter = CpuMeter(process.pid)
            results.clear()
            sent = time.perf_counter()
            audio.publish(frame)
            if number >= WARM_UP:
                due = stamp_ns(frame)
                ros.wait(lambda due=due: results and stamp_ns(results[-1]) >= due)
                latencies.append(1000 * (time.perf_counter() - sent))
            while time.perf_counter() - sent < PERIOD / 2:  # take what else has come
                ros.executor.spin_once(timeout_sec=PERIOD / 10)
        status = Path(f"/proc/{process.pid}/status").read_text()
        memory = int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6
        return {"cpu": meter.percent(), "memory": memory, "latencies": latencies}


def paced_engine_cpu(blocks):
    """Between blocks the caches cool, so this is more than a tight loop's."""
    localizer, used = Localizer(load_array(PRESET), RATE), []
    for block in paced(blocks):
        before = time.thread_time()
        localizer.push(block)
        used.append(time.thread_time() - before)
    return 100 * np.mean(used[WARM_UP:]) / PERIOD


def capture_cpu(seconds):
    microphone = VirtualMicrophone(channels=8, rate=48000)
    parameters = {"device": microphone.name, "channels": 8, "sample_rate": 48000}
    with microphone, TemporaryDirectory() as folder, Harness(folder) as ros:
        process = ros.start("capture_node", parameters, env=microphone.env)
        frames = ros.collect(AudioFrame, "audio")
        microphone.play(np.random.default_rng(0).normal(0, 0.1, (int(48000 * (seconds + 10)), 8)))
        ros.wait(lambda: len(frames) > WARM_UP)
        meter = CpuMeter(process.pid)
        ros.wait(lambda: len(frames) > WARM_UP + seconds / PERIOD, timeout=2 * seconds + 10)
        return meter.percent()


def paced(items):
    start = time.monotonic()
    for number, item in enumerate(items):
        time.sleep(max(0, start + number * PERIOD - time.monotonic()))
        yield item


class CpuMeter:
    """The CPU of a process's threads, and of its children's, from now on."""

    def __init__(self, pid):
        self._pid, self._start, self._used = pid, time.monotonic(), self._seconds(pid)

    def percent(self):
        return 100 * (self._seconds(self._pid) - self._used) / (time.monotonic() - self._start)

    def _seconds(self, pid):
        return sum(
            int((task / "schedstat").read_text().split()[0]) / 1e9
            + sum(map(self._seconds, (task / "children").read_text().split()))
            for task in Path(f"/proc/{pid}/task").iterdir()
        )
