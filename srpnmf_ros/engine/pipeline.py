"""One period of samples to one estimate."""

from srpnmf_ros.acoustics.geometry import MicArray
from srpnmf_ros.acoustics.periods import Period
from srpnmf_ros.acoustics.pose import Pose
from srpnmf_ros.config.settings import Settings
from srpnmf_ros.engine.estimate import Estimate
from srpnmf_ros.engine.frontend.front_end import FrontEnd
from srpnmf_ros.engine.model import Model
from srpnmf_ros.engine.tracking.tracker import Tracker


class Pipeline:
    """A front end and a tracker, joined by votes."""

    def __init__(self, array: MicArray, rate: float, settings: Settings, model: Model) -> None:
        self.settings, self._trust = settings, model.trust
        self.front_end = FrontEnd(array, rate, settings, model.speech)
        voter = self.front_end.voter
        self.tracker = Tracker(settings, voter.capacity, voter.mount, model)

    def restart(self) -> None:
        self.front_end.restart()
        self.tracker.restart(self.settings, self.front_end.voter.mount)

    def estimate(self, period: Period, pose: Pose | None = None) -> Estimate:
        """`pose` is the array's at the period's end."""
        votes = self.front_end.hear(period, self.settings)
        if self.front_end.microphones.misled:
            self.tracker.restart(self.settings, self.front_end.voter.mount)
        votes = votes.weighed(self._trust) if votes else None
        mount, hum = self.front_end.voter.mount, self.front_end.steady.found
        return self.tracker.follow(period, votes, hum, mount, pose, self.settings)
