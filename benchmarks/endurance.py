"""A day of audio through the engine: memory, speed and accuracy, hour by hour.

    python benchmarks/endurance.py [HOURS]

Each hour is the same 40 minutes of talk and room noise, then 20 minutes of digital silence.
"""

import mmap
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from figures import ring, table

from srpnmf_ros import Localizer
from srpnmf_ros.evaluation import scoring
from srpnmf_ros.evaluation.render import render
from srpnmf_ros.evaluation.scene import random_scene


def hours(count: int):
    scene = random_scene(ring(4, 0.032), seed=3, talkers=3, turns=True, duration=60)
    minute = render(scene).samples
    silence = np.zeros_like(minute)
    localizer = Localizer(scene.array, scene.sample_rate, on_fault=lambda _: None)
    for hour in range(count):
        start = time.process_time()
        estimates = localizer.push(minute)  # straight after the silence
        cpu = time.process_time() - start
        local = [replace(each, time=each.time - 3600 * hour) for each in estimates]
        score = scoring.score(local, scene.talkers, scene.duration)
        made = len(estimates)
        for number in range(1, 60):
            estimates = localizer.push(minute if number < 40 else silence)
            made += len(estimates)
        megabytes = int(Path("/proc/self/statm").read_text().split()[1]) * mmap.PAGESIZE / 1e6
        drift = estimates[-1].time - 3600 * (hour + 1)
        yield hour + 1, made, f"{drift:g}", f"{cpu / 0.6:.2f}", f"{score.f:.3f}", f"{megabytes:.1f}"


if __name__ == "__main__":
    header = "Hour", "Estimates", "Drift, s", "First minute's CPU, %", "Its F", "Memory, MB"
    table("Endurance", header, hours(int(sys.argv[1]) if sys.argv[1:] else 24))
