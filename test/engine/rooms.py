"""Talkers in a simulated room, and checks on what the engine makes of them."""

import numpy as np
from plane_wave import degrees_apart

from srpnmf_ros import MicArray
from srpnmf_ros.evaluation.render import render
from srpnmf_ros.evaluation.scene import VOICES, Scene, Speaker

RATE = 16000
SQUARE = MicArray([[0.032, 0, 0], [0, 0.032, 0], [-0.032, 0, 0], [0, -0.032, 0]])


def person(azimuth, voice=0, elevation=10.0, **how):
    return Speaker(VOICES[voice], azimuth, elevation, 1.0, **how)


def heard(array, *people, seconds=4, **room):
    """People are azimuths in degrees, or Speakers."""
    speakers = (p if isinstance(p, Speaker) else person(p, n) for n, p in enumerate(people))
    return render(Scene(array, tuple(speakers), duration=seconds, **{"t60": 0.3, **room})).samples


def azimuths(estimate):
    return sorted(np.degrees(source.azimuth) for source in estimate.sources)


def hears(estimate, *expected, within=10):
    """Whether the sources are these azimuths and no others."""
    found = azimuths(estimate)
    near = (any(degrees_apart(each, wanted) < within for each in found) for wanted in expected)
    return len(found) == len(expected) and all(near)


def share(flags):
    return np.mean(list(flags))
