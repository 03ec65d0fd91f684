"""One period of samples to one estimate."""

from dataclasses import replace

from srpnmf_ros.acoustics.geometry import MicArray
from srpnmf_ros.acoustics.periods import Period
from srpnmf_ros.acoustics.pose import Pose
from srpnmf_ros.config.settings import Settings
from srpnmf_ros.engine.estimate import Estimate
from srpnmf_ros.engine.frontend.front_end import FrontEnd
from srpnmf_ros.engine.model import Model
from srpnmf_ros.engine.resting import Rest, keeps_still
from srpnmf_ros.engine.tracking.tracker import Tracker


class Pipeline:
    """A front end and a tracker, joined by votes."""

    def __init__(self, array: MicArray, rate: float, settings: Settings, model: Model) -> None:
        self.settings, self._trust = settings, model.trust
        self.front_end = FrontEnd(array, rate, settings, model.speech)
        voter = self.front_end.voter
        self.tracker = Tracker(settings, voter.capacity, voter.mount, model)
        self._rest = Rest(rate, settings["period"])
        self._waiting: list[Period] = []
        self._last: Estimate | None = None  # while it may be repeated

    def restart(self) -> None:
        self.front_end.restart()
        self.tracker.restart(self.settings, self.front_end.voter.mount)
        self._waiting, self._last = [], None

    def configure(self, settings: Settings) -> None:
        self._catch_up()
        self.settings = settings

    def estimate(self, period: Period, pose: Pose | None = None) -> Estimate:
        """`pose` is the array's at the period's end."""
        last = self._last
        if period.skipped or period.is_blank or not (last and keeps_still(last.pose, pose)):
            self._catch_up()
        self._waiting.append(period)
        self._rest.listen(period.samples[:, self.front_end.microphones.first])
        if self._last and self._rest.goes_on(len(self._waiting), self.tracker.peaks):
            return replace(self._last, time=period.time, sample=period.end, pose=pose)
        self._last = self._hear(pose)
        return self._last

    def _catch_up(self) -> None:
        """End the rest, so that the next period is heard alone."""
        if self._last and self._waiting:
            self._hear(self._last.pose)
        self._last = None

    def _hear(self, pose: Pose | None) -> Estimate:
        periods, self._waiting = self._waiting, []
        votes = self.front_end.hear(periods, self.settings)
        mount, hum = self.front_end.voter.mount, self.front_end.steady.found
        if self.front_end.misled:
            self.tracker.restart(self.settings, mount)
        votes = votes.weighed(self._trust) if votes else None
        return self.tracker.follow(periods, votes, hum, mount, pose, self.settings)
