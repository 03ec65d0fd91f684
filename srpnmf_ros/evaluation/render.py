"""A scene as the microphones hear it."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.signal import butter, sosfilt

from srpnmf_ros.acoustics.geometry import unit_vectors
from srpnmf_ros.errors import InputError
from srpnmf_ros.evaluation.excerpt import Samples
from srpnmf_ros.evaluation.room import Points, Room
from srpnmf_ros.evaluation.scene import Machine, Playing, Scene, Sound, Speaker

TALKER_RMS = 0.03  # of full scale, at a level of 0 dB
SELF_NOISE = 0.1  # each microphone's own hiss, as a share of the diffuse noise's amplitude
MAX_SAMPLES = 200_000_000  # over all channels: 26 minutes of 8 at 16 kHz


@dataclass(frozen=True)
class Rendering:
    """Audio [frame, channel], laid out as the array's stream; other channels are silent."""

    samples: Samples
    clean: tuple[Samples, ...]  # each speaker with its echoes and nothing else, if asked for
    sounds: tuple[Samples, ...] = ()  # the same for each of the scene's `sounds`


def render(scene: Scene, *, clean: bool = False) -> Rendering:
    """The same audio for the same scene."""
    array, rate = scene.array, scene.sample_rate
    frames = round(scene.duration * rate)
    channels = list(array.channels or range(len(array)))
    width = array.stream_channels or max(*channels, *array.playback_channels) + 1
    if frames * width * (1 + clean * len(scene.speakers + scene.sounds)) > MAX_SAMPLES:
        raise InputError(
            f"The scene has more than {MAX_SAMPLES:,} samples over all channels. "
            "Make several shorter ones."
        )
    rng = np.random.default_rng(scene.seed)
    room = Room(scene, rng)
    gains = _amplitude(scene.gain_error_db) ** rng.uniform(-1, 1, len(array)).astype(np.float32)

    def as_stream(heard: Samples, first: int = 0) -> Samples:
        stream = np.zeros((width, frames), np.float32).T
        heard = heard[: frames - first]
        for channel, gain, microphone in zip(channels, gains, heard.T, strict=True):
            np.multiply(microphone, gain, out=stream[first : first + len(heard), channel])
        return stream

    noise = room.background(frames, scene.noise_corner, SELF_NOISE)
    samples = as_stream(_at_level(noise, frames, -scene.snr_db))
    images = []
    sources: tuple[Speaker | Sound, ...] = (*scene.speakers, *scene.sounds)
    for source in sources:
        dry = scene.dry(source)
        path = _path(source, source.azimuth_rate_deg, source.start)
        heard = room.hear(dry, source.start, path, source.facing_deg)
        image = as_stream(_at_level(heard, len(dry), source.level_db), round(source.start * rate))
        samples += image
        if clean:
            images.append(image)
    for machine in scene.machines:
        path = _path(machine, machine.onboard * scene.yaw_rate_deg, 0.0)
        # It is already running when the recording starts, so its echoes have built up.
        times = np.arange(-rate, frames) / rate
        heard = room.hear(_machine_sound(machine, times, rate, rng), -1.0, path)[rate:]
        samples += as_stream(_at_level(heard, frames, machine.level_db))
    speakers = len(scene.speakers)
    return Rendering(np.ascontiguousarray(samples), (*images[:speakers],), (*images[speakers:],))


def _path(source: Playing | Machine, rate_deg: float, start: float) -> Callable[[float], Points]:
    def place(time: float) -> Points:
        azimuth = source.azimuth_deg + rate_deg * (time - start)
        return source.distance * unit_vectors(np.radians(azimuth), np.radians(source.elevation_deg))

    fixed = place(start)
    return place if rate_deg else lambda _: fixed


def _machine_sound(machine: Machine, times: Points, rate: int, rng: np.random.Generator) -> Samples:
    speed = np.interp(times, *np.transpose(machine.speeds))
    seconds = np.arange(times[0], times[-1] + 1, 0.25)
    flutter = 1 + 0.003 * np.interp(times, seconds, rng.standard_normal(len(seconds)))
    phase = (2 * np.pi * (np.cumsum(machine.pitch * speed * flutter) / rate % 1)).astype(np.float32)
    harmonics, tone_share = {"fan": (5, 0.3), "motor": (30, 3.0)}[machine.kind]
    tone = np.zeros(len(times), np.float32)
    for n in range(1, harmonics + 1):
        if n * machine.pitch * speed.max() < 0.45 * rate:
            tone += rng.uniform(0.2, 1) / math.sqrt(n) * np.sin(n * phase + rng.uniform(0, 7))
    air = _filtered(rng.standard_normal(len(times)), "lowpass", rng.uniform(300, 3000), rate)
    air *= _amplitude(machine.air_db) / _rms(air)
    sound = (air + tone_share * tone / (_rms(tone) or 1)) * speed**2
    return _filtered(sound, "highpass", 60.0, rate)


def _filtered(signal: Samples | Points, kind: str, corner: float, rate: int) -> Samples:
    return sosfilt(
        butter(1, corner, kind, fs=rate, output="sos").astype(np.float32), signal, axis=0
    ).astype(np.float32)


def _at_level(heard: Samples, frames: int, level_db: float) -> Samples:
    """Scaled so that its first `frames` have the level."""
    return heard * (TALKER_RMS * _amplitude(level_db) / (_rms(heard[:frames]) or 1))


def _amplitude(level_db: float) -> float:
    return float(10 ** (level_db / 20))


def _rms(signal: Samples) -> float:
    return math.sqrt(np.mean(np.square(signal)))
