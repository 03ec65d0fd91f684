"""What the nodes cost live, on a virtual microphone, beside ODAS at the same pace. Linux only."""

import os
import subprocess
import sys
import threading
import time
from contextlib import suppress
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
ODAS_PACES = {"8 ms at a time, as it reads a sound card": 0.008, "0.1 s at a time": PERIOD}
CORE = "% of a core"


def measure(seconds=30.0):
    """Percentages are over all threads and child processes. `doa` and the count have a reader."""
    speech, quiet = (sound(ARRAY, RATE, WARM_UP + seconds + 2, talkers=count) for count in (3, 0))
    talking = live(speech, seconds, with_odas=odas.available())
    both = talking["capture"] + talking["localization"]
    yield Row("both nodes, 4 microphones and 3 talkers", both, CORE)
    for pace in ODAS_PACES if odas.available() else ():
        yield Row(f"odaslive -s, fed {pace}", talking[pace], CORE)
        yield Row("both nodes", both / talking[pace], "× that")
    yield Row("capture_node, with its PortAudio process", talking["capture"], CORE)
    yield Row("localization_node", talking["localization"], CORE)
    yield Row("the engine alone, at the same pace", talking["engine"], CORE)
    yield Row("localization_node", talking["memory"], "MB")
    yield Row("end of the audio to doa, median", np.median(talking["delays"]), "ms")
    yield Row("the same, 99th percentile", np.quantile(talking["delays"], 0.99), "ms")

    idle = live(quiet, seconds, with_odas=odas.available())  # a busier machine wakes more cheaply
    share = (idle["capture"] + idle["localization"]) / both
    yield Row("both nodes in a quiet room", share, "× speech")
    yield Row("the engine alone in a quiet room", idle["engine"], CORE)
    yield Row("both nodes, inactive", idle["inactive"], CORE)

    framed = live(speech, seconds, ForeignMessages(ROOT / ".pytest_cache" / "d" / "messages"))
    yield Row("localization_node with TF at 100 Hz, and talkers", framed["localization"], CORE)
    yield Row("its working thread", framed["wake-ups"], "wake-ups a second")
    yield Row("capture_node, 8 channels at 48 kHz", wide_capture(seconds), CORE)


def live(samples, seconds, foreign=None, with_odas=False):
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
            talkers = ros.collect(TalkerArray, "talkers")
            ros.wait(lambda: talkers, "talkers")
        ros.wait(lambda: delays, "an estimate")
        microphone.play(samples)
        with Peers(samples, Path(folder), with_odas) as peers:
            spin(ros, WARM_UP)
            delays.clear()
            pids = {"capture": capture.pid, "localization": localization.pid}
            meters = {name: Meter(pid) for name, pid in pids.items()} | peers.meters()
            spin(ros, seconds)
            result = {name: meter.percent() for name, meter in meters.items()}
            result["wake-ups"] = meters["localization"].wake_ups_of_busiest()
        result["memory"] = status(Path(f"/proc/{localization.pid}"), "VmHWM") * 1024 / 1e6
        for node in pids:
            ros.drive(f"{node}_node", "deactivate", "inactive")
        spin(ros, WARM_UP)  # while DDS takes leave
        meters = [Meter(pid) for pid in pids.values()]
        spin(ros, seconds / 5)
        return result | {"delays": delays, "inactive": sum(each.percent() for each in meters)}


class Peers:
    """A bare engine, and ODAS if asked for, each fed in real time by a thread."""

    def __init__(self, samples, folder, with_odas):
        self._stopping, self._processes = threading.Event(), {}
        push = Localizer(ARRAY, RATE, on_fault=lambda fault: None).push
        self._threads = [threading.Thread(target=self._feed, args=(push, samples, PERIOD))]
        pcm = (np.clip(samples.take(ARRAY.channels, axis=1), -1, 1) * 32767).astype("<i2")
        for name, pace in ODAS_PACES.items() if with_odas else ():
            home = folder / str(pace)
            home.mkdir()
            os.mkfifo(home / "audio.raw")
            (home / "odas.cfg").write_text(odas.configuration(RATE, ARRAY.positions))
            command = ["odaslive", "-s", "-c", "odas.cfg"]
            self._processes[name] = subprocess.Popen(command, cwd=home, stdout=subprocess.DEVNULL)
            self._threads.append(threading.Thread(target=self._pipe, args=(home, pcm, pace)))

    def __enter__(self):
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_):
        self._stopping.set()
        for thread in self._threads:
            thread.join()
        for process in self._processes.values():
            process.wait()  # it ends with its pipe

    def meters(self):
        engine = Meter(os.getpid(), self._threads[0].native_id)
        return {"engine": engine} | {name: Meter(its.pid) for name, its in self._processes.items()}

    def _pipe(self, home, pcm, pace):
        with (home / "audio.raw").open("wb", buffering=0) as pipe:
            self._feed(pipe.write, pcm, pace)

    def _feed(self, take, samples, pace):
        size, start = round(pace * RATE), time.monotonic()
        for first in range(0, len(samples), size):
            if self._stopping.wait(start + first / RATE - time.monotonic()):
                return
            take(samples[first : first + size])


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
        frames = ros.collect(AudioFrame, "audio")
        ros.wait(lambda: frames, "audio")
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
