"""The tracker's stages, in order."""

import math
from collections.abc import Sequence

import numpy as np

from srpnmf_ros.acoustics.periods import Period
from srpnmf_ros.acoustics.pose import Pose
from srpnmf_ros.config.settings import Settings
from srpnmf_ros.engine.estimate import Estimate, Source
from srpnmf_ros.engine.frontend.steady import Hum
from srpnmf_ros.engine.frontend.votes import Votes
from srpnmf_ros.engine.model import Model
from srpnmf_ros.engine.motion import Viewpoint, seen_after
from srpnmf_ros.engine.mount import Mount
from srpnmf_ros.engine.tracking.counting import Counter, Peak, count_posterior
from srpnmf_ros.engine.tracking.identity import Identities
from srpnmf_ros.engine.tracking.masks import Masks
from srpnmf_ros.engine.tracking.mixture import Mixture
from srpnmf_ros.engine.tracking.sounds import OtherSounds
from srpnmf_ros.engine.tracking.triangulation import NEARNESS

NEGLIGIBLE = 0.05  # a peak that is less likely to be anything is not worth carrying


class Tracker:
    """Who is there."""

    def __init__(self, settings: Settings, capacity: int, mount: Mount, model: Model) -> None:
        """`capacity` is the most votes in a period."""
        self._capacity, self._model = capacity, model
        self.next_id = 1
        self.restart(settings, mount)

    def restart(self, settings: Settings, mount: Mount) -> None:
        period = settings["period"]
        periods = round(settings["window"] / period)
        self.mixture = Mixture(periods, period, self._capacity, mount.one_sided)
        self._counter = Counter(self.mixture, self._model)
        self.view, self._masks = Viewpoint(mount), Masks()
        self._talkers, self._sounds = Identities(self._new_id), Identities(self._new_id)
        self._others = OtherSounds()
        self.peaks: list[Peak] = []  # as last weighed, masked ones included
        self._heard_for = period  # s of sound that are new in this estimate
        self._posed = 0.0  # s; when the pose was last known

    def follow(
        self,
        periods: Sequence[Period],
        votes: Votes | None,
        hum: Hum | None,
        mount: Mount,
        pose: Pose | None,
        settings: Settings,
    ) -> Estimate:
        """The estimate after consecutive periods. `pose` is the array's at their end."""
        period, steps = periods[-1], periods[0].skipped + len(periods)
        time, elapsed = period.time, steps * self.mixture.period
        self._heard_for = len(periods) * self.mixture.period
        view = self._move(mount, pose, time, elapsed)
        self.mixture.advance(steps)
        if votes:
            self.mixture.add(votes, view.heading - view.turn / elapsed * votes.ages)
        self.peaks = self._counter.weigh(settings["counting.evidence"])
        peaks = self._others.with_hum(self.peaks, hum, view.heading)
        peaks = self._masks.visible(peaks, view, settings)
        posterior = count_posterior(peaks, settings["counting.max_sources"])
        count = posterior.index(max(posterior))
        sources = self._report(self._talkers, peaks[:count], time, settings)
        sounds = self._report(self._sounds, self._others.among(peaks[count:], time), time, settings)
        return Estimate(time, period.end, tuple(posterior), sources, sounds, pose)

    def _move(self, mount: Mount, pose: Pose | None, time: float, elapsed: float) -> Viewpoint:
        before = self.view
        if pose or before.pose or mount is not before.mount:
            self.view = before.after(mount, pose, elapsed)
        if self.view.jumped:
            for track in self._talkers.remembered + self._sounds.remembered:
                if track.reported >= self._posed:
                    track.settle(self.view)
        elif self.view.moves_peaks or (self.view.turn and self._masks.on_board):
            self._carry_peaks(before)
        if pose:
            self._posed = time
        return self.view

    def _carry_peaks(self, before: Viewpoint) -> None:
        """Move each peak to where the array will now hear it, so that it need not seem to walk."""
        view, serials = self.view, self.mixture.serials
        tracks = self._sounds.by_serial | self._talkers.by_serial
        turns, lifts = [0.0] * len(serials), [0.0] * len(serials)
        for peak in self.peaks:
            if peak.serial not in serials or peak.probability + peak.sound < NEGLIGIBLE:
                continue
            index = serials.index(peak.serial)
            if peak.serial in self._masks.on_board:
                turns[index] = view.turn
                continue
            if track := tracks.get(peak.serial):
                ray, next_ray = track.ray, track.next_ray(view)
            else:
                ray = before.ray(before.direction(peak.bearing, peak.height))
                nearness = self._masks.nearness.get(peak.serial, NEARNESS)
                next_ray = seen_after(ray, view.step * nearness)
            (bearing, height), (next_bearing, next_height) = before.peak(ray), view.peak(next_ray)
            turns[index] = math.remainder(next_bearing - bearing, 1)
            lifts[index] = next_height - height
        self.mixture.carry(np.array([turns, lifts], np.float32))

    def _report(
        self, identities: Identities, peaks: list[Peak], time: float, settings: Settings
    ) -> tuple[Source, ...]:
        if not (peaks or identities.by_serial):
            return ()
        tracks = identities.match(peaks, time, self.view, settings["id_memory"])
        for track, peak in zip(tracks, peaks, strict=True):
            track.update(peak, time, self._heard_for, self.view, self.mixture)
        return tuple([track.source(self.view) for track in tracks])

    def _new_id(self) -> int:
        self.next_id += 1
        return self.next_id - 1
