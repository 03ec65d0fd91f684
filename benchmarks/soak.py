"""Both nodes on the virtual microphone, with one fault after another.

    tools/ros-env python benchmarks/soak.py [MINUTES]

Prints what each fault cost and whether the run held up; the exit status is 1 if it did not.
"""

import argparse
import math
import os
import signal
import sys
import tempfile
import time
from collections import defaultdict
from itertools import cycle, pairwise
from pathlib import Path

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "test"))
os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
os.environ["ROS_DOMAIN_ID"] = str(1 + os.getpid() % 100)

from plane_wave import RATE, degrees_apart, talker
from ros_harness import Harness, stamp_ns
from srpnmf_ros.msg import AudioFrame, DoaArray
from virtual_microphone import VirtualMicrophone

from srpnmf_ros import load_array
from srpnmf_ros.nodes.diagnostics import ERROR

ARRAY = "respeaker_usb_v2"
AZIMUTH = 40.0  # deg
FAULT = 4.0  # s
SILENCE = 60.0  # s
SETTLE = 5.0  # s after a fault
CALM = 15.0  # s in which the nodes are then measured


class Soak:
    def __init__(self, ros, microphone):
        self.ros, self.microphone = ros, microphone
        self.speech = talker(load_array(ARRAY), AZIMUTH, seconds=30)
        self.player = microphone.play(self.speech)
        self.frames = []  # when each came, its first sample, and its end's age
        self.estimates = []  # when each came, and whether it was right
        self.errors = []  # when the capture node reported one
        self.reported = {}  # each status's latest values
        ros.node.create_subscription(AudioFrame, "audio", self.on_audio, 1000)
        ros.node.create_subscription(DoaArray, "doa", self.on_doa, 1000)
        ros.node.create_subscription(DiagnosticArray, "/diagnostics", self.on_diagnostics, 100)
        self.localization = ros.start("localization_node", {"array.name": ARRAY})
        ros.wait(lambda: "localization_node: audio" in self.reported, "the localization node")
        parameters = {"array.name": ARRAY, "device": microphone.name}
        self.capture = ros.start("capture_node", parameters, env=microphone.env)
        ros.wait(lambda: self.estimates, "an estimate")
        self.run(SETTLE)
        self.head_start = len(self.frames) - len(self.estimates)  # until the nodes found each other

    def on_audio(self, frame):
        age = (time.time_ns() - stamp_ns(frame)) / 1e9 - 0.1
        self.frames.append((time.monotonic(), frame.first_sample, age))

    def on_doa(self, doa):
        off = [degrees_apart(math.degrees(each.azimuth), AZIMUTH) for each in doa.sources]
        self.estimates.append((time.monotonic(), len(off) == 1 and off[0] < 10))

    def on_diagnostics(self, message):
        for status in message.status:
            name = status.name.rpartition("/")[2]
            self.reported[name] = {each.key: each.value for each in status.values}
            if name == "capture_node: device" and status.level == ERROR:
                self.errors.append(time.monotonic())

    def run(self, seconds, speaking=True):
        end = time.monotonic() + seconds
        while time.monotonic() < end:
            if speaking and self.player.poll() is not None:
                self.player = self.microphone.play(self.speech)
            self.ros.executor.spin_once(timeout_sec=0.02)

    def unplugged(self):
        self.microphone.unplug()
        self.run(FAULT, speaking=False)
        self.microphone.plug()

    def hung(self):
        self.microphone.hang()
        self.run(FAULT)
        self.microphone.resume()

    def portaudio_crashed(self):
        os.kill(children(self.capture.pid)[0], signal.SIGKILL)

    def capture_frozen(self):
        self.freeze(self.capture, FAULT)

    def localization_frozen(self):
        self.freeze(self.localization, 2 * FAULT)

    def digital_silence(self):
        self.player.kill()
        self.run(SILENCE, speaking=False)

    def freeze(self, process, seconds):
        process.send_signal(signal.SIGSTOP)
        self.run(seconds)
        process.send_signal(signal.SIGCONT)

    def round(self, fault):
        """Inject a fault, and measure the recovery and the calm after it."""
        began = time.monotonic()
        fault()
        ended = time.monotonic()
        self.run(SETTLE)
        calm, cpu = time.monotonic(), cpu_seconds(self.localization.pid)
        self.run(CALM)
        return {
            "report s": next((each - began for each in self.errors if each > began), math.nan),
            "resume s": next((at - ended for at, *_ in self.frames if at > ended), math.inf),
            "stamp ms": 1000 * min(abs(age) for at, _, age in self.frames if at > calm),
            "right %": 100 * np.mean([right for at, right in self.estimates if at > calm]),
            "cpu %": 100 * (cpu_seconds(self.localization.pid) - cpu) / CALM,
            "capture MB": sum(map(megabytes, [self.capture.pid, *children(self.capture.pid)])),
            "localize MB": megabytes(self.localization.pid),
        }

    def lost_samples(self):
        """What this subscriber and `doa` missed, each with what the diagnostics own up to."""
        firsts = [first for _, first, _ in self.frames]
        gaps = sum(later - first - RATE // 10 for first, later in pairwise(firsts))
        unanswered = gaps + (len(self.frames) - len(self.estimates) - self.head_start) * RATE // 10
        return {
            "audio": (gaps, int(self.reported["capture_node: device"]["lost_samples"])),
            "doa": (unanswered, int(self.reported["localization_node: audio"]["lost_samples"])),
        }


def threads(pid):
    return Path(f"/proc/{pid}/task").iterdir()


def children(pid):
    return [int(each) for task in threads(pid) for each in (task / "children").read_text().split()]


def cpu_seconds(pid):
    return sum(int((task / "schedstat").read_text().split()[0]) for task in threads(pid)) / 1e9


def megabytes(pid):
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE") / 1e6


def verdicts(soak, rounds):
    """Each requirement with its figure, and whether it holds."""
    column = defaultdict(list)
    for name, row in rounds:
        for key, value in row.items():
            column[key].append(value)
            column[name, key].append(value)
    report = np.max(column["unplugged", "report s"] + column["hung", "report s"])
    yield f"faults reported within {report:.2f} s", report < 1
    yield f"audio back within {max(column['resume s']):.2f} s", max(column["resume s"]) < 3
    yield f"stamps within {max(column['stamp ms']):.1f} ms", max(column["stamp ms"]) < 10
    yield (
        f"at least {min(column['right %']):.0f} % right after a fault",
        min(column["right %"]) > 90,
    )
    if after_silence := column["digital_silence", "cpu %"]:
        ratio = np.median(after_silence) / np.median(column["cpu %"])
        yield f"CPU after silence is {ratio:.2f} of the usual", ratio < 1.5
    for key in ("capture MB", "localize MB"):
        growth = column[key][-1] - column[key][len(rounds) // 2]
        yield f"{key} grew by {growth:.1f} in the second half", growth < 3
    # A gap may cut a period in two, and the last message may be on its way.
    slack = {"audio": 0, "doa": (len(rounds) + 1) * RATE // 10}
    for topic, (lost, owned) in soak.lost_samples().items():
        figure = f"{topic} lacks {lost / RATE:.1f} s; diagnostics report {owned / RATE:.1f} s"
        yield figure, abs(lost - owned) <= slack[topic]
    statuses = soak.capture.interrupt(), soak.localization.interrupt()
    yield f"exit statuses {statuses}", statuses == (0, 0)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("minutes", type=float, nargs="?", default=20.0)
    end = time.monotonic() + 60 * parser.parse_args().minutes
    with (
        tempfile.TemporaryDirectory() as folder,
        VirtualMicrophone() as microphone,
        Harness(folder) as ros,
    ):
        soak, rounds = Soak(ros, microphone), []
        faults = soak.unplugged, soak.hung, soak.portaudio_crashed, soak.capture_frozen
        for fault in cycle([*faults, soak.localization_frozen, soak.digital_silence]):
            row = soak.round(fault)
            if not rounds:
                print(f"{'fault':20}", *(f"{key:>11}" for key in row))
            print(f"{fault.__name__:20}", *(f"{each:11.2f}" for each in row.values()), flush=True)
            rounds.append((fault.__name__, row))
            if time.monotonic() > end:
                break
        results = list(verdicts(soak, rounds))
    for figure, holds in results:
        print("ok  " if holds else "FAIL", figure)
    sys.exit(not all(holds for _, holds in results))


if __name__ == "__main__":
    main()
