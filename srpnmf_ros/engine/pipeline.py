"""One period of samples to one estimate."""

from srpnmf_ros.acoustics.geometry import MicArray
from srpnmf_ros.acoustics.periods import Period
from srpnmf_ros.acoustics.pose import Pose
from srpnmf_ros.config.settings import Settings
from srpnmf_ros.engine.estimate import Estimate
from srpnmf_ros.engine.frontend.front_end import FrontEnd
from srpnmf_ros.engine.network import Calibration
from srpnmf_ros.engine.tracking.tracker import Tracker


class Pipeline:
    """A front end and a tracker, joined by votes."""

    def __init__(
        self, array: MicArray, rate: float, settings: Settings, calibration: Calibration
    ) -> None:
        self.settings = settings
        self.front_end = FrontEnd(array, rate, settings, calibration)
        self.tracker = Tracker(settings, self.front_end.voter, calibration)

    def restart(self) -> None:
        self.front_end.restart()
        self.tracker.restart(self.settings, self.front_end.voter)

    def estimate(self, period: Period, pose: Pose | None = None) -> Estimate:
        """`pose` is the array's at the period's end."""
        votes = self.front_end.hear(period, self.settings)
        if self.front_end.microphones.misled:
            self.tracker.restart(self.settings, self.front_end.voter)
        mount = self.front_end.voter.mount
        return self.tracker.follow(period, votes, mount, pose, self.settings)
