"""How sound gets from a place in a scene's room to the microphones.

pyroomacoustics finds the room's image sources, once. The first echoes are made from those and
follow a source or an array that moves. Later ones are too dense to tell from diffuse noise that
dies away, which costs far less to make.
"""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np
import pyroomacoustics
from numpy.typing import NDArray
from scipy import fft
from scipy.signal import oaconvolve
from scipy.spatial.distance import cdist
from scipy.spatial.transform import Rotation

from srpnmf_ros.acoustics.geometry import distances
from srpnmf_ros.errors import InputError
from srpnmf_ros.evaluation.scene import Scene

Signal = NDArray[np.float32]
Points = NDArray[np.float64]

EARLY = 0.08  # s of echoes that come from image sources
STEP = 0.04  # s between responses along a path; a turn at 60°/s moves 2.4° in it
OVERSAMPLING = 8  # echoes are placed on a grid this much finer than the samples
COHERENCE_STEP = 20.0  # Hz over which a diffuse field's coherence is taken as constant
SABINE = 0.161  # s/m


class Room:
    """A scene's acoustics. `rng` draws the microphones' errors and the diffuse sound."""

    def __init__(self, scene: Scene, rng: np.random.Generator) -> None:
        self._scene, self._rng, self._rate = scene, rng, scene.sample_rate
        self._speed = 331.3 * math.sqrt(1 + scene.temperature / 273.15)
        errors = rng.standard_normal((len(scene.array), 3))
        errors *= scene.position_error / np.linalg.norm(errors, axis=1, keepdims=True)
        self._microphones = scene.array.positions - scene.array.positions.mean(axis=0) + errors

        size, place = np.array(scene.room), np.array(scene.place)
        self._check_inside(place + self._microphones, "The array")
        surface = 2 * size @ np.roll(size, 1)
        absorption = min(1.0, SABINE * size.prod() / (surface * max(scene.t60, 1e-6)))
        diagonal = float(np.linalg.norm(size))
        self._horizon = max(EARLY * self._speed, 2 * diagonal)  # m
        shoebox = pyroomacoustics.ShoeBox(
            size,
            materials=pyroomacoustics.Material(absorption),
            max_order=int(self._horizon * np.linalg.norm(1 / size)) + 3,
        )
        shoebox.add_source(place).add_microphone(place).image_source_model()
        source = shoebox.sources[0]
        ranges = np.linalg.norm(source.images.T - place, axis=1)
        near = ranges < self._horizon
        self._images = source.images.T[near] - place  # [image, xyz] of a source at the array
        self._mirrors = 1 - 2 * (source.orders_xyz.T[near] % 2)  # how each follows the source
        self._damping = source.damping[0, near]
        reach = self._horizon + diagonal + scene.array.aperture
        self._length = fft.next_fast_len(int(reach / self._speed * self._rate) + 2, real=True)

        # Images fill space evenly, so the tail starts from the energy of the farthest ones.
        farthest = self._damping[ranges[near] > 0.8 * self._horizon]
        density = 4 * np.pi * self._speed / (size.prod() * self._rate)
        self._tail_level = math.sqrt(density * np.mean(farthest**2))

        frequencies = np.arange(COHERENCE_STEP / 2, self._rate / 2, COHERENCE_STEP)
        delays = distances(self._microphones) / self._speed
        values, vectors = np.linalg.eigh(np.sinc(2 * frequencies[:, None, None] * delays))
        roots = (vectors * np.sqrt(values.clip(0))[:, None]) @ vectors.transpose(0, 2, 1)
        self._coherence_roots = roots.astype(np.complex64)  # [band, mic, mic]

    def diffuse(self, frames: int) -> Signal:
        """White noise of unit power that comes from everywhere, [frame, mic]."""
        bands, microphones, _ = self._coherence_roots.shape
        bins = fft.next_fast_len(frames // (2 * bands) + 1)
        parts = self._rng.standard_normal((bands, bins, 2 * microphones), dtype=np.float32)
        spectrum = (parts.view(np.complex64) @ self._coherence_roots).reshape(-1, microphones)
        return fft.irfft(spectrum, 2 * len(spectrum), axis=0, norm="ortho")[:frames] / math.sqrt(2)

    def hear(self, dry: Signal, start: float, path: Callable[[float], Points]) -> Signal:
        """[frame, mic] of a sound that begins at `start`; `path(time)` is seen from the array."""
        step = round(STEP * self._rate)
        times = start + np.arange(len(dry) // step + 2) * step / self._rate
        places = np.array([path(time) for time in times])
        self._check_inside(places + self._scene.place, "A talker or a machine")
        response = self._tail()
        if not self._scene.yaw_rate_deg and (places == places[0]).all():
            response[: self._length] += self._early(places[0], start)
            return oaconvolve(dry[:, None], response, axes=0)

        padded = np.pad(dry, (step, 2 * step))
        heard = oaconvolve(padded[:, None], response, axes=0)
        fade = np.hanning(2 * step + 1)[:-1, None].astype(np.float32)
        size = fft.next_fast_len(2 * step + self._length, real=True)
        for n, (time, place) in enumerate(zip(times, places, strict=True)):
            piece = fft.rfft(padded[n * step : (n + 2) * step, None] * fade, size, axis=0)
            echoes = fft.irfft(piece * fft.rfft(self._early(place, time), size, axis=0), size, 0)
            span = heard[n * step : n * step + size]
            span += echoes[: len(span)]
        return heard[step:]

    def _early(self, place: Points, time: float) -> Signal:
        """The direct sound and the first echoes, [frame, mic]."""
        microphones = Rotation.from_euler("z", self._scene.yaw_at(time)).apply(self._microphones)
        ranges = cdist(microphones, self._images + self._mirrors * place)  # [mic, image]
        width = self._length * OVERSAMPLING
        part, whole = np.modf(ranges * (self._rate * OVERSAMPLING / self._speed))
        cells = (whole.astype(int) + width * np.arange(len(ranges))[:, None]).ravel()
        amplitudes = self._damping / ranges
        fine = np.bincount(cells, (amplitudes * (1 - part)).ravel(), width * len(ranges))
        fine += np.bincount(cells + 1, (amplitudes * part).ravel(), len(fine))
        return fft.irfft(fft.rfft(fine.astype(np.float32).reshape(-1, width)), self._length).T

    def _tail(self) -> Signal:
        """The echoes after the first ones, [frame, mic]."""
        t60 = max(self._scene.t60, 1e-3)
        onset = self._horizon / self._speed
        times = np.arange(self._length + int(t60 * self._rate)) / self._rate
        decay = 10 ** (-3 * (times.clip(onset) - 0.9 * onset) / t60)
        envelope = (self._tail_level * decay * (times >= onset)).astype(np.float32)
        return self.diffuse(len(times)) * envelope[:, None]

    def _check_inside(self, points: Points, what: str) -> None:
        if not ((points > 0) & (points < self._scene.room)).all():
            raise InputError(f"{what} is outside the room. Move it, or make the room larger.")
