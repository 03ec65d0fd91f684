"""What the nodes cost live, on a virtual microphone, beside ODAS at the same pace. Linux only."""

import os
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import odas
from engine import sound
from figures import Row

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "test"))
os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
os.environ["ROS_DOMAIN_ID"] = str(1 + os.getpid() % 100)

from foreign_messages import ForeignMessages  # noqa: E402
from ros_harness import LATCHED, Harness, stamp_ns, transform  # noqa: E402
from srpnmf_ros.msg import AudioFrame, DoaArray, SourceCount, TalkerArray  # noqa: E402
from virtual_microphone import VirtualMicrophone  # noqa: E402

from srpnmf_ros import Localizer, load_array  # noqa: E402
from srpnmf_ros.acoustics.pose import Pose  # noqa: E402

PRESET, RATE = "respeaker_usb_v2", 16000
ARRAY = load_array(PRESET)
PERIOD = 0.1  # s
WARM_UP = 5.0  # s
CORE = "% of a core"


def measure(seconds=30.0):
    """Percentages are over all threads and child processes. `doa` and the count have a reader."""
    speech, quiet = (sound(ARRAY, RATE, WARM_UP + seconds + 2, talkers=count) for count in (3, 0))
    talking = live(speech, seconds)
    both = talking["capture"] + talking["localization"]
    yield Row("both nodes, 4 microphones and 3 talkers", both, CORE)
    if "odas" in talking:
        yield Row("odaslive -s, fed at the same pace", talking["odas"], CORE)
        yield Row("both nodes", both / talking["odas"], "× ODAS", "at most 0.75")
    yield Row("capture_node, with its PortAudio process", talking["capture"], CORE)
    yield Row("localization_node", talking["localization"], CORE)
    yield Row("the engine alone, at the same pace", talking["engine"], CORE)
    yield Row("localization_node", talking["memory"], "MB", "under 150")
    yield Row("end of the audio to doa, median", np.median(talking["delays"]), "ms")
    yield Row("the same, 99th percentile", np.quantile(talking["delays"], 0.99), "ms")

    idle = live(quiet, seconds)
    share = (idle["capture"] + idle["localization"]) / both
    yield Row("both nodes in a quiet room", share, "× speech", "at most 0.5")
    yield Row("the engine alone in a quiet room", idle["engine"], CORE)
    yield Row("both nodes, inactive", idle["inactive"], CORE)

    framed = live(speech, seconds, ForeignMessages(ROOT / ".pytest_cache" / "d" / "messages"))
    yield Row("localization_node with TF at 100 Hz, and talkers", framed["localization"], CORE)
    yield Row("its working thread", framed["wake-ups"], "wake-ups a second")
    yield Row("capture_node, 8 channels at 48 kHz", wide_capture(seconds), CORE, "under 2")


def live(samples, seconds, foreign=None):
    """Run both nodes, ODAS and a bare engine on the samples, at once so that they share moods."""
    parameters = {"array.name": PRESET, "device": "vmic", "fixed_frame": "odom" if foreign else ""}
    with VirtualMicrophone() as microphone, TemporaryDirectory() as folder, Harness(folder) as ros:
        localization = ros.start("localization_node", parameters, env=foreign and foreign.env)
        capture = ros.start("capture_node", parameters, env=microphone.env)
        delays = []
        ros.node.create_subscription(
            DoaArray, "doa", lambda doa: delays.append((time.time_ns() - stamp_ns(doa)) / 1e6), 100
        )
        ros.collect(SourceCount, "source_count")
        if foreign:
            broadcast(ros, foreign.tf_message)
            ros.wait(ros.collect(TalkerArray, "talkers").__len__, "talkers")
        ros.wait(lambda: delays, "an estimate")
        microphone.play(samples)
        with peers(samples, Path(folder)) as others:
            spin(ros, WARM_UP)
            delays.clear()
            pids = {"capture": capture.pid, "localization": localization.pid}
            meters = {name: Meter(pid) for name, pid in pids.items()} | others()
            spin(ros, seconds)
            result = {name: meter.percent() for name, meter in meters.items()}
            result["wake-ups"] = meters["localization"].wake_ups_of_busiest()
        result["memory"] = status(Path(f"/proc/{localization.pid}"), "VmHWM") * 1024 / 1e6
        for node in pids:
            ros.drive(f"{node}_node", "deactivate", "inactive")
        meters = [Meter(pid) for pid in pids.values()]
        spin(ros, seconds / 5)
        return result | {"delays": delays, "inactive": sum(each.percent() for each in meters)}


@contextmanager
def peers(samples, folder):
    """Feed a bare engine and ODAS a period at a time. Yields a function that starts meters."""
    blocks = np.split(samples, range(round(PERIOD * RATE), len(samples), round(PERIOD * RATE)))
    localizer, stopping = Localizer(ARRAY, RATE, on_fault=lambda fault: None), threading.Event()

    def feed(take, blocks):
        start = time.monotonic()
        for number, block in enumerate(blocks):
            if stopping.wait(start + number * PERIOD - time.monotonic()):
                return
            take(block)

    def feed_odas():
        channels = list(ARRAY.channels)
        pcm = [(np.clip(each[:, channels], -1, 1) * 32767).astype("<i2") for each in blocks]
        with (folder / "audio.raw").open("wb", buffering=0) as pipe:
            feed(pipe.write, [each.tobytes() for each in pcm])

    threads = [threading.Thread(target=feed, args=(localizer.push, blocks))]
    peer = None
    if odas.available():
        os.mkfifo(folder / "audio.raw")
        (folder / "odas.cfg").write_text(odas.configuration(RATE, ARRAY.positions))
        command = ["odaslive", "-s", "-c", "odas.cfg"]
        peer = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
        threads.append(threading.Thread(target=feed_odas))
    for thread in threads:
        thread.start()
    try:
        yield lambda: (
            {"engine": Meter(os.getpid(), threads[0].native_id)}
            | ({"odas": Meter(peer.pid)} if peer else {})
        )
    finally:
        stopping.set()
        for thread in threads:
            thread.join()
        if peer:
            peer.wait()  # it ends with its pipe


def broadcast(ros, kind):
    """Send a base and a head that keep still, as the talkers do, a hundred times a second."""
    still = Pose(position=(0.0, 0.0, 0.5))
    static = ros.node.create_publisher(kind, "/tf_static", LATCHED)
    static.publish(kind(transforms=[transform("head", "mic_array", still)]))
    moving = ros.node.create_publisher(kind, "/tf", 100)

    def send():
        links = ("odom", "base_link"), ("base_link", "head")
        moving.publish(kind(transforms=[transform(*each, still, time.time_ns()) for each in links]))

    ros.node.create_timer(0.01, send)


def wide_capture(seconds):
    microphone = VirtualMicrophone(channels=8, rate=48000)
    parameters = {"device": microphone.name, "channels": 8, "sample_rate": 48000}
    with microphone, TemporaryDirectory() as folder, Harness(folder) as ros:
        process = ros.start("capture_node", parameters, env=microphone.env)
        ros.wait(ros.collect(AudioFrame, "audio").__len__, "audio")
        microphone.play(np.random.default_rng(0).normal(0, 0.1, (int(48000 * (seconds + 2)), 8)))
        meter = Meter(process.pid)
        spin(ros, seconds)
        return meter.percent()


def spin(ros, seconds):
    end = time.monotonic() + seconds
    while (left := end - time.monotonic()) > 0:
        ros.executor.spin_once(timeout_sec=left)


def status(task, key):
    return int((task / "status").read_text().partition(f"\n{key}:")[2].split()[0])


class Meter:
    """From now on: a process's threads and its children's, or one thread."""

    def __init__(self, pid, thread="*"):
        self._pid, self._thread = pid, str(thread)
        self._start, self._before = time.monotonic(), self._read(pid)

    def percent(self):
        return 100 * sum(seconds for seconds, _ in self._rates())

    def wake_ups_of_busiest(self):
        return max(self._rates())[1]

    def _rates(self):
        elapsed, now = time.monotonic() - self._start, self._read(self._pid)
        return [tuple((used - self._before.get(task, 0)) / elapsed) for task, used in now.items()]

    def _read(self, pid):
        """Each thread's CPU seconds, and how often it has gone to sleep."""
        used = {}
        for task in Path(f"/proc/{pid}/task").glob(self._thread):
            with suppress(FileNotFoundError):  # it has just ended
                seconds = int((task / "schedstat").read_text().split()[0]) / 1e9
                used[task] = np.array([seconds, status(task, "voluntary_ctxt_switches")])
                for child in (task / "children").read_text().split():
                    used |= self._read(child)
        return used
