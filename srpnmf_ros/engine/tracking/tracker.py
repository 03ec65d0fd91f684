"""The tracker's stages, in order."""

from srpnmf_ros.acoustics.periods import Period
from srpnmf_ros.config.settings import Settings
from srpnmf_ros.engine.estimate import Estimate
from srpnmf_ros.engine.frontend.votes import Voter, Votes
from srpnmf_ros.engine.mount import Mount
from srpnmf_ros.engine.network import Calibration
from srpnmf_ros.engine.tracking.counting import Counter, count_posterior
from srpnmf_ros.engine.tracking.identity import Identities, outside
from srpnmf_ros.engine.tracking.mixture import Mixture


class Tracker:
    """Who is there."""

    def __init__(self, settings: Settings, voter: Voter, calibration: Calibration) -> None:
        self._calibration = calibration
        self.identities = Identities()
        self.restart(settings, voter)

    def restart(self, settings: Settings, voter: Voter) -> None:
        period = settings["period"]
        periods = round(settings["window"] / period)
        self.mixture = Mixture(periods, period, voter.capacity, voter.mount.one_sided)
        self.counter = Counter(self.mixture, self._calibration.talker)
        self.identities.forget()

    def follow(
        self,
        period: Period,
        votes: Votes | None,
        mount: Mount,
        heading: float,
        turning: float,
        settings: Settings,
    ) -> Estimate:
        """`heading` is in turns at the period's end, and `turning` in turns a second."""
        self.mixture.advance(1 + period.skipped)
        if votes:
            # The robot's own sounds turn with it, and would smear across the room.
            votes = votes.outside(settings["ignore_sectors"]) if abs(turning) > 0.01 else votes
            self.mixture.add(votes, heading - turning * votes.ages)
        peaks = self.counter.weigh(settings["counting.evidence"])
        peaks = outside(settings["ignore_sectors"], peaks, mount, heading)
        posterior = count_posterior(peaks, settings["counting.max_sources"])
        talkers = peaks[: posterior.index(max(posterior))]
        sources = self.identities.follow(talkers, period.time, mount, heading)
        return Estimate(period.time, period.end, tuple(posterior), sources)
