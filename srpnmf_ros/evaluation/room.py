"""How sound gets from a place in a scene's room to the microphones.

The first echoes come from the room's image sources, and follow a source or an array that moves.
Later ones are too dense to tell from diffuse noise that dies away, which costs far less to make.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import fft
from scipy.signal import oaconvolve
from scipy.spatial.distance import cdist

from srpnmf_ros.acoustics.geometry import unit_vectors
from srpnmf_ros.acoustics.pose import Pose
from srpnmf_ros.acoustics.response import FreeField, Sphere
from srpnmf_ros.errors import InputError
from srpnmf_ros.evaluation.excerpt import Samples
from srpnmf_ros.evaluation.scene import Scene

Points = NDArray[np.float64]

EARLY = 0.08  # s of echoes that come from image sources
STEP = 0.04  # s between responses along a path; a turn at 60°/s moves 2.4° in it
OVERSAMPLING = 4  # echoes are placed on a grid this much finer than the samples
COHERENCE_STEP = 20.0  # Hz over which a diffuse field's coherence is taken as constant
SABINE = 0.161  # s/m
SPHERE_ANGLES = 721  # from a microphone's own side of a sphere to the far side
SPHERE_RINGING = 8  # samples that a sphere's response lasts beyond the way round it
HEAD_CORNER = 700.0  # Hz above which a voice falls 6 dB an octave behind the head


class Room:
    """A scene's acoustics. `rng` draws the microphones' errors and the diffuse sound."""

    def __init__(self, scene: Scene, rng: np.random.Generator) -> None:
        self._scene, self._rng, self._rate = scene, rng, scene.sample_rate
        self._speed = 331.3 * math.sqrt(1 + scene.temperature / 273.15)
        errors = rng.standard_normal((len(scene.array), 3))
        errors *= scene.position_error / np.linalg.norm(errors, axis=1, keepdims=True)
        self._microphones = scene.array.positions - scene.centre + errors
        self._on_sphere = scene.array.body == "sphere"
        self._body = (Sphere if self._on_sphere else FreeField)(self._microphones, self._speed)
        self._bands = np.arange(COHERENCE_STEP / 2, self._rate / 2, COHERENCE_STEP)
        self._coherence = self._body.diffuse(self._bands)  # [band, mic, mic]
        corners = [time for time, *_ in scene.route if time < scene.duration]
        for pose in map(scene.pose_at, (0.0, *corners, scene.duration)):
            self._check_inside(self._microphones + np.array(pose.position), "The array")

        size = np.array(scene.room)
        surface = 2 * size @ np.roll(size, 1)
        absorption = min(1.0, SABINE * size.prod() / (surface * max(scene.t60, 1e-6)))
        diagonal = float(np.linalg.norm(size))
        self._horizon = max(EARLY * self._speed, 2 * diagonal)  # m
        self._images, self._mirrors, bounces = _images(size, np.array(scene.place), self._horizon)
        self._damping = math.sqrt(1 - absorption) ** bounces
        reach = self._horizon + diagonal * (1 + bool(scene.route)) + scene.array.aperture
        self._length = fft.next_fast_len(int(reach / self._speed * self._rate) + 2, real=True)

        # Images fill space evenly, so the tail starts from the energy of the farthest ones.
        farthest = self._damping[np.linalg.norm(self._images, axis=1) > 0.8 * self._horizon]
        density = 4 * np.pi * self._speed / (size.prod() * self._rate)
        self._tail_level = math.sqrt(density * np.mean(farthest**2))

    def diffuse(self, frames: int) -> Samples:
        """White noise of unit power that comes from everywhere, [frame, mic]."""
        return self._noise(frames, self._coherence).T

    def background(self, frames: int, corner: float, hiss: float) -> Samples:
        """Diffuse noise that falls above `corner` Hz, with each microphone's share of `hiss`."""
        warped = np.tan(np.pi * self._bands / self._rate) / np.tan(np.pi * corner / self._rate)
        power = 1 / (1 + warped**2)  # of a first-order filter
        own = hiss**2 * power.mean() * np.eye(len(self._microphones))
        return self._noise(frames, power[:, None, None] * self._coherence + own).T

    def hear(
        self,
        dry: Samples,
        start: float,
        path: Callable[[Points], Points],
        facing_deg: float | None = None,
    ) -> Samples:
        """[frame, mic] of a sound that begins at `start`.

        `path(times)` is its place [time, xyz] in the fixed frame. With `facing_deg` it is beamed
        as a voice is, so far counter-clockwise from the frame's origin.
        """
        step = round(STEP * self._rate)
        times = start + np.arange(len(dry) // step + 2) * step / self._rate
        places = np.broadcast_to(path(times), (len(times), 3))
        self._check_inside(places, "A talker or a sound")
        response = self._tail(beamed=facing_deg is not None)
        if self._scene.still and (places == places[0]).all():
            response[:, : self._length] += self._early(places[0], start, facing_deg)
            return oaconvolve(dry[None], response, axes=1).T

        padded = np.pad(dry, (step, 2 * step))
        heard = oaconvolve(padded[None], response, axes=1)
        fade = np.hanning(2 * step + 1)[:-1].astype(np.float32)
        size = fft.next_fast_len(2 * step + self._length, real=True)
        for n, (time, place) in enumerate(zip(times, places, strict=True)):
            piece = fft.rfft(padded[n * step : (n + 2) * step] * fade, size)
            echoes = fft.irfft(piece * fft.rfft(self._early(place, time, facing_deg), size), size)
            span = heard[:, n * step : n * step + size]
            span += echoes[:, : span.shape[1]]
        return heard[:, step:].T

    def _noise(self, frames: int, covariance: NDArray[np.floating]) -> Samples:
        """[mic, frame] with a covariance [band, mic, mic]."""
        bands, microphones, _ = covariance.shape
        roots = np.linalg.cholesky(covariance + 1e-6 * np.eye(microphones)).astype(np.float32)
        bins = fft.next_fast_len(frames // (2 * bands) + 1, real=True)
        # Uniform numbers are quicker to draw, and the transform makes them Gaussian.
        parts = self._rng.random((bands, microphones, 2 * bins), dtype=np.float32) - 0.5
        mixed = (math.sqrt(6) * roots @ parts).view(np.complex64)
        spectrum = mixed.transpose(1, 0, 2).reshape(microphones, -1)
        return fft.irfft(spectrum, 2 * bands * bins, norm="ortho")[:, :frames]

    def _early(self, place: Points, time: float, facing_deg: float | None) -> Samples:
        """The direct sound and the first echoes, [mic, frame]."""
        pose = self._scene.pose_at(time)
        sources = self._images + self._mirrors * place - np.array(pose.position)
        arrivals = self._on_a_sphere if self._on_sphere else self._in_free_air
        spectrum = arrivals(sources, self._damping, pose)
        if facing_deg is not None:
            mouths = self._mirrors * unit_vectors(
                math.atan2(-place[1], -place[0]) + math.radians(facing_deg)
            )
            away = np.einsum("ij,ij->i", mouths, sources) / np.linalg.norm(sources, axis=1)
            behind = arrivals(sources, self._damping * (1 + away) / 2, pose)
            spectrum -= behind * _head_shadow(fft.rfftfreq(self._length, 1 / self._rate))
        return fft.irfft(spectrum, self._length)

    def _in_free_air(self, sources: Points, strengths: Points, pose: Pose) -> NDArray[np.complex64]:
        """The spectrum [mic, frequency] of a click from each of sources[image, xyz]."""
        ranges = cdist(self._microphones @ pose.rotation.T, sources)  # [mic, image]
        width = self._length * OVERSAMPLING
        delays = ranges * (self._rate * OVERSAMPLING / self._speed)
        whole = delays.astype(int)
        cells = (whole % (width - 1) + width * np.arange(len(ranges))[:, None]).ravel()
        amplitudes = (strengths / ranges).ravel()
        later = amplitudes * (delays - whole).ravel()
        fine = np.zeros(width * len(ranges), np.float32)
        np.add.at(fine, cells, (amplitudes - later).astype(np.float32))
        np.add.at(fine, cells + 1, later.astype(np.float32))
        return fft.rfft(fine.reshape(-1, width))[:, : self._length // 2 + 1]

    def _on_a_sphere(self, sources: Points, strengths: Points, pose: Pose) -> NDArray[np.complex64]:
        """The same, with each click a plane wave that the sphere scatters."""
        ranges = np.linalg.norm(sources, axis=1)
        normals = self._microphones / np.linalg.norm(self._microphones, axis=1, keepdims=True)
        angles = np.arccos((normals @ pose.rotation.T @ sources.T / ranges).clip(-1, 1))
        rows = np.rint(angles * (SPHERE_ANGLES - 1) / np.pi).astype(int)  # [mic, image]
        delays = np.rint(ranges * self._rate / self._speed).astype(int)
        cells = (delays[:, None] + np.arange(self._scattered.shape[1])).ravel()
        amplitudes = (strengths / ranges)[:, None]
        clicks = [np.bincount(cells, (self._scattered[row] * amplitudes).ravel()) for row in rows]
        return fft.rfft(np.array(clicks, np.float32), self._length)

    @cached_property
    def _scattered(self) -> Points:
        """A click on the sphere's surface, [angle from the source, frame]."""
        radius = np.linalg.norm(self._microphones, axis=1).mean()
        lead = math.ceil(radius / self._speed * self._rate) + SPHERE_RINGING
        frequencies = fft.rfftfreq(4 * lead, 1 / self._rate)
        directions = unit_vectors(np.linspace(0, np.pi, SPHERE_ANGLES))
        sphere = Sphere(np.array([[radius, 0, 0]]), self._speed)
        spectra = sphere.towards(directions, frequencies)[:, 0].T
        taper = np.interp(frequencies / self._rate, [0.44, 0.5], [1, 0])  # or it would ring on
        return np.roll(fft.irfft(spectra * taper), lead, axis=1)

    def _tail(self, *, beamed: bool) -> Samples:
        """The echoes after the first ones, [mic, frame]."""
        t60 = max(self._scene.t60, 1e-3)
        onset = self._horizon / self._speed
        times = np.arange(self._length + int(t60 * self._rate)) / self._rate
        decay = 10 ** (-3 * (times.clip(onset) - 0.9 * onset) / t60)
        envelope = (self._tail_level * decay * (times >= onset)).astype(np.float32)
        shadow = _head_shadow(self._bands) * beamed
        power = 1 - shadow.real + np.abs(shadow) ** 2 / 3  # the mean over all directions
        return self._noise(len(times), power[:, None, None] * self._coherence) * envelope

    def _check_inside(self, points: Points, what: str) -> None:
        places = points + self._scene.place
        if not ((places > 0) & (places < self._scene.room)).all():
            raise InputError(f"{what} is outside the room. Move it, or make the room larger.")


def _images(size: Points, place: Points, horizon: float) -> tuple[Points, Points, Points]:
    """The images within `horizon` of a source at `place`.

    They are their offsets [image, xyz] from it, the signs by which they follow it when it moves,
    and the number of walls that each was mirrored in.
    """
    most = np.ceil(horizon / size).astype(int) + 1
    cells = np.indices(2 * most + 1).reshape(3, -1).T - most
    mirrored = cells % 2
    offsets = cells * size + mirrored * (size - 2 * place)
    near = np.linalg.norm(offsets, axis=1) < horizon
    return offsets[near], 1.0 - 2 * mirrored[near], np.abs(cells[near]).sum(axis=1)


def _head_shadow(frequencies: ArrayLike) -> NDArray[np.complex128]:
    """The share of a voice that is lost straight behind: 6 dB at 1 kHz and 17 dB at 4 kHz."""
    return 0.95 - 0.8 / (1 + 1j * np.divide(frequencies, HEAD_CORNER))
