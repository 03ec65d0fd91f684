"""A scene as the microphones hear it."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.signal import butter, sosfilt

from srpnmf_ros.acoustics.geometry import unit_vectors
from srpnmf_ros.errors import InputError
from srpnmf_ros.evaluation.room import Points, Room, Signal
from srpnmf_ros.evaluation.scene import Machine, Scene, Speaker
from srpnmf_ros.io.audio import read_voice

TALKER_RMS = 0.03  # of full scale, at a level of 0 dB
SELF_NOISE = 0.1  # each microphone's own hiss, as a share of the diffuse noise's amplitude
SILENCE = 0.1  # speech starts at the first sample above this share of its RMS
LEAD_IN = 30.0  # s of silence that a speech file may start with
MAX_SAMPLES = 200_000_000  # over all channels: 26 minutes of 8 at 16 kHz


@dataclass(frozen=True)
class Rendering:
    """Audio [frame, channel], laid out as the array's stream; other channels are silent."""

    samples: Signal
    clean: tuple[Signal, ...]  # each speaker with its echoes and nothing else, if asked for


def render(scene: Scene, *, clean: bool = False) -> Rendering:
    """The same audio for the same scene."""
    array, rate = scene.array, scene.sample_rate
    frames = round(scene.duration * rate)
    channels = list(array.channels or range(len(array)))
    width = array.stream_channels or max(channels) + 1
    if frames * width * (1 + clean * len(scene.speakers)) > MAX_SAMPLES:
        raise InputError(
            f"The scene has more than {MAX_SAMPLES:,} samples over all channels. "
            "Make several shorter ones."
        )
    rng = np.random.default_rng(scene.seed)
    room = Room(scene, rng)
    gains = _amplitude(scene.gain_error_db) ** rng.uniform(-1, 1, len(array))

    def as_stream(heard: Signal, first: int = 0) -> Signal:
        stream = np.zeros((frames, width), np.float32)
        heard = heard[: frames - first]
        stream[first : first + len(heard), channels] = heard * gains.astype(np.float32)
        return stream

    noise = _filtered(room.diffuse(frames), "lowpass", scene.noise_corner, rate)
    noise += SELF_NOISE * _rms(noise) * rng.standard_normal(noise.shape, dtype=np.float32)
    samples = as_stream(_at_level(noise, frames, -scene.snr_db))
    images = []
    for speaker in scene.speakers:
        first, last = (round(min(t, scene.duration) * rate) for t in (speaker.start, speaker.end))
        if last <= first:
            raise InputError("Each talker must start before its end, and before the scene's.")
        dry = _speech(speaker, last - first, rate)
        path = partial(_place, speaker, speaker.azimuth_rate_deg, speaker.start)
        heard = room.hear(dry, speaker.start, path)
        image = as_stream(_at_level(heard, len(dry), speaker.level_db), first)
        samples += image
        if clean:
            images.append(image)
    for machine in scene.machines:
        path = partial(_place, machine, machine.onboard * scene.yaw_rate_deg, 0.0)
        # It is already running when the recording starts, so its echoes have built up.
        times = np.arange(-rate, frames) / rate
        heard = room.hear(_machine_sound(machine, times, rate, rng), -1.0, path)[rate:]
        samples += as_stream(_at_level(heard, frames, machine.level_db))
    return Rendering(samples, tuple(images))


def _place(source: Speaker | Machine, rate_deg: float, start: float, time: float) -> Points:
    azimuth = source.azimuth_deg + rate_deg * (time - start)
    return source.distance * unit_vectors(np.radians(azimuth), np.radians(source.elevation_deg))


def _speech(speaker: Speaker, frames: int, rate: int) -> Signal:
    """Speech that begins on its first sample, so that `start` is true."""
    voice = read_voice(speaker.speech, rate, speaker.offset + frames / rate + LEAD_IN)
    loud = np.flatnonzero(np.abs(voice) > SILENCE * _rms(voice))
    if not len(loud):
        raise InputError(f"{speaker.speech} is silent. Give a recording of one person talking.")
    first = loud[np.searchsorted(loud, speaker.offset * rate % loud[-1])]
    speech = np.resize(np.roll(voice[loud[0] : loud[-1] + 1], loud[0] - first), frames)
    edge = np.minimum(np.arange(1, frames + 1), np.arange(frames, 0, -1))
    return speech * np.minimum(edge / (0.005 * rate), 1).astype(np.float32)  # no clicks


def _machine_sound(machine: Machine, times: Points, rate: int, rng: np.random.Generator) -> Signal:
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


def _filtered(signal: Signal | Points, kind: str, corner: float, rate: int) -> Signal:
    return sosfilt(
        butter(1, corner, kind, fs=rate, output="sos").astype(np.float32), signal, axis=0
    ).astype(np.float32)


def _at_level(heard: Signal, frames: int, level_db: float) -> Signal:
    """Scaled so that its first `frames` have the level."""
    return heard * (TALKER_RMS * _amplitude(level_db) / (_rms(heard[:frames]) or 1))


def _amplitude(level_db: float) -> float:
    return float(10 ** (level_db / 20))


def _rms(signal: Signal) -> float:
    return math.sqrt(np.mean(np.square(signal), dtype=np.float64))
