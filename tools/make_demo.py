"""Render the demo recording and its truth: .venv/bin/python tools/make_demo.py"""

from pathlib import Path

import numpy as np

from srpnmf_ros import evaluation, load_array
from srpnmf_ros.evaluation.dataset import write_scenes
from srpnmf_ros.evaluation.scene import VOICES, Scene, Sound, Speaker

RATE = 16000


def struck(pitches, partials, ring, beat):
    """Notes a `beat` apart, whose partials (multiples of the pitch) die away in about `ring` s."""
    time = np.arange(round((len(pitches) * beat + ring) * RATE)) / RATE
    sound = np.zeros(len(time))
    for note, pitch in enumerate(pitches):
        since = (time - note * beat).clip(0)
        for rank, multiple in enumerate(partials, start=1):
            decay = np.exp(-3 * since * rank**0.3 / ring) / rank**0.7
            sound += decay * np.sin(2 * np.pi * pitch * multiple * since)
    return sound


semitones = np.array([0, 4, 7, 12, 9, 5, 7, 4, 2, 0])
tune = struck(330 * 2 ** (semitones / 12), range(1, 11), ring=0.9, beat=0.27)
knocks = struck([170] * 4, np.random.default_rng(0).uniform(1, 25, 40).cumsum() / 20, 0.06, 0.22)

cori, john, ljspeech, _ = VOICES
scene = Scene(
    load_array("respeaker_usb_v2"),
    (
        Speaker(ljspeech, 30, 20, 1.5, start=1.0, end=8.3, person="a"),
        Speaker(cori, -100, 25, 1.4, start=4.5, end=13.0, person="b"),
        Speaker(john, 80, 22, 1.8, start=11.5, end=15.5, azimuth_rate_deg=15, person="c"),
        Speaker(john, 140, 22, 1.8, start=15.5, end=17.0, offset=4.0, person="c"),  # stands
        Speaker(ljspeech, 30, 20, 1.5, start=19.0, end=21.5, offset=8.0, person="a"),
    ),
    sounds=(
        Sound(tune, -40, 15, 1.7, start=17.2, loop=False, level_db=-3),
        Sound(knocks, -155, 10, 2.0, start=22.0, loop=False, level_db=-3),
    ),
    duration=24.0,
    sample_rate=RATE,
    t60=0.35,
    snr_db=25.0,
)
write_scenes(Path(evaluation.__file__).with_name("demo"), {"demo.flac": scene}, force=True)
