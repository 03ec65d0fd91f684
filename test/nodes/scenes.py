"""Audio for the nodes' tests, and what the engine itself makes of it."""

from pathlib import Path

import numpy as np
import soundfile

import srpnmf_ros
from srpnmf_ros import Localizer, load_array

RATE = 16000
PRESET = "respeaker_usb_v2"
ARRAY = {"array.name": PRESET}
EVALUATION = Path(srpnmf_ros.__file__).with_name("evaluation")
DEMO = EVALUATION / "demo" / "demo.flac"


def demo(start, end):
    """Seconds of the demo: a talker at 30° from 1 to 8.3 s, and one at -100° from 4.5 to 13 s."""
    return soundfile.read(DEMO, start=int(start * RATE), stop=int(end * RATE), dtype="float32")[0]


class Talker:
    """A voice that can be heard from any azimuth, a block at a time, over some hiss."""

    MARGIN = 64  # samples either side of a block, which take the delays' wrap-around

    def __init__(self, voice=0):
        speech, rate = soundfile.read(sorted(EVALUATION.glob("voices/*.ogg"))[voice])
        assert rate == RATE
        self._speech, self._position = speech, 0
        self._array, self._random = load_array(PRESET), np.random.default_rng(voice)

    def block(self, azimuth, size=1600):
        span = np.arange(-self.MARGIN, size + self.MARGIN) + self._position
        self._position += size
        lead = self._array.positions[:, :2] @ [np.cos(azimuth), np.sin(azimuth)] / 343 * RATE
        shift = np.exp(2j * np.pi * np.fft.rfftfreq(len(span))[:, None] * lead)
        spectrum = np.fft.rfft(self._speech.take(span, mode="wrap"))
        heard = np.fft.irfft(spectrum[:, None] * shift, axis=0)[self.MARGIN : -self.MARGIN]
        stream = self._random.normal(scale=1e-3, size=(size, 6))
        stream[:, list(self._array.channels)] += heard
        return stream.astype(np.float32)


def expected(samples, settings=None):
    return Localizer(load_array(PRESET), RATE, settings).push(samples)


def assert_same(results, estimates):
    """Messages or estimates have the same sources, to a message's precision."""
    assert len(results) == len(estimates), f"{len(results)} results for {len(estimates)} estimates"
    assert any(estimate.sources for estimate in estimates)
    for result, estimate in zip(results, estimates, strict=True):
        assert [(s.id, s.active) for s in result.sources] == [
            (s.id, s.active) for s in estimate.sources
        ]
        np.testing.assert_allclose(_numbers(result), _numbers(estimate), atol=1e-4)


def hears(result, azimuth_deg):
    errors = (np.degrees(source.azimuth) - azimuth_deg for source in result.sources)
    return any(abs((error + 180) % 360 - 180) < 10 for error in errors)


def _numbers(result):
    return [(s.azimuth, s.elevation, s.azimuth_stddev, s.probability) for s in result.sources]
