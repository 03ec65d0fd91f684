"""A scene as the microphones hear it."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.signal import butter, sosfilt

from srpnmf_ros.acoustics.geometry import unit_vectors
from srpnmf_ros.acoustics.pose import Pose
from srpnmf_ros.errors import InputError
from srpnmf_ros.evaluation.excerpt import Samples
from srpnmf_ros.evaluation.room import Points, Room
from srpnmf_ros.evaluation.scene import Scene
from srpnmf_ros.evaluation.sources import Loudspeaker, Machine, Sound, Speaker

TALKER_RMS = 0.03  # of full scale, at a level of 0 dB
SELF_NOISE = 0.1  # each microphone's own hiss, as a share of the diffuse noise's amplitude
PLAYBACK_PEAK = 0.5  # of full scale
MAX_SAMPLES = 200_000_000  # over all channels: 26 minutes of 8 at 16 kHz


@dataclass(frozen=True)
class Rendering:
    """Audio [frame, channel], laid out as the array's stream, with its playback channels."""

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
        heard = room.hear(dry, source.start, source.place_at, source.facing_deg)
        image = as_stream(_at_level(heard, len(dry), source.level_db), round(source.start * rate))
        samples += image
        if clean:
            images.append(image)
    for machine in scene.machines:
        path = partial(_path, scene, machine, machine.onboard)
        # It is already running when the recording starts, so its echoes have built up.
        times = np.arange(-rate, frames) / rate
        heard = room.hear(_machine_sound(machine, times, rate, rng), -1.0, path)[rate:]
        samples += as_stream(_at_level(heard, frames, machine.level_db))
    if own := scene.loudspeaker:
        sent, first = scene.dry(own), round(own.start * rate)
        sent *= PLAYBACK_PEAK / np.abs(sent).max()
        samples[first : first + len(sent), array.playback_channels] = sent[: frames - first, None]
        heard = room.hear(_played(own, sent, rate), own.start, partial(_path, scene, own, True))
        samples += as_stream(_at_level(heard, len(sent), own.level_db), first)
    speakers = len(scene.speakers)
    return Rendering(np.ascontiguousarray(samples), (*images[:speakers],), (*images[speakers:],))


def _path(scene: Scene, source: Machine | Loudspeaker, onboard: bool, times: Points) -> Points:
    place = source.distance * unit_vectors(*np.radians([source.azimuth_deg, source.elevation_deg]))
    if scene.still or not onboard:
        return place
    mounted = Pose(position=tuple(place))
    return np.array([(scene.pose_at(time) @ mounted).position for time in times])


def _played(loudspeaker: Loudspeaker, sent: Samples, rate: int) -> Samples:
    """What leaves a loudspeaker: late, and with its peaks squeezed."""
    squeezed = np.tanh(sent / (2 * _rms(sent)))
    error = squeezed - sent * (squeezed @ sent / (sent @ sent))
    played = sent + error * (loudspeaker.distortion * _rms(sent) / _rms(error))
    return np.pad(played, (round(loudspeaker.delay * rate), 0))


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
