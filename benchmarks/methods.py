"""How long each published method takes on a short and a long clip of 4 channels."""

import time
from collections.abc import Iterator

from figures import Row, ring

from srpnmf_ros import published
from srpnmf_ros.evaluation.render import render
from srpnmf_ros.evaluation.scene import random_scene


def measure() -> Iterator[Row]:
    for seconds, repeats in ((5, 3), (50, 1)):
        scene = random_scene(ring(4, 0.032), seed=7, talkers=3, duration=seconds)
        sound = render(scene, clean=True)
        arguments = sound.samples, scene.sample_rate, scene.array
        for name, method in published.METHODS.items():
            clean = [each[:, 0] for each in sound.clean if method.supervised]
            times = []
            for _ in range(repeats):
                start = time.perf_counter()
                published.locate(name, *arguments, sources=3, clean=clean)
                times.append(time.perf_counter() - start)
            yield Row(f"{name}, {seconds} s", min(times), "s")
