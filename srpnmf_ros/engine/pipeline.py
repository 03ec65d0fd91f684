"""One period of samples to one estimate."""

from srpnmf_ros.engine.counting import Counter, count_posterior
from srpnmf_ros.engine.dictionary import SHIPPED, Dictionary, compress
from srpnmf_ros.engine.estimate import Estimate
from srpnmf_ros.engine.geometry import MicArray
from srpnmf_ros.engine.grid import shortest_wavelength
from srpnmf_ros.engine.microphones import Microphones
from srpnmf_ros.engine.mixture import Mixture
from srpnmf_ros.engine.network import Calibration
from srpnmf_ros.engine.nmf import AdaptiveAtoms
from srpnmf_ros.engine.periods import Period
from srpnmf_ros.engine.salience import Background
from srpnmf_ros.engine.settings import Settings
from srpnmf_ros.engine.spectra import Framing
from srpnmf_ros.engine.tracking import Tracker, outside
from srpnmf_ros.engine.votes import Voter


class Pipeline:
    """The stages, and what they remember of a stream."""

    def __init__(
        self, array: MicArray, rate: float, settings: Settings, calibration: Calibration
    ) -> None:
        self.settings, self._calibration = settings, calibration
        speed = settings["speed_of_sound"]
        high = min(settings["band.high"], 0.475 * rate, speed / shortest_wavelength(array))
        band = min(settings["band.low"], high / 2), high
        self.framing = Framing(rate, band, settings["period"], array.aperture / speed)
        frequencies = self.framing.frequencies
        dictionary = Dictionary.load(settings["nmf.dictionary"] or SHIPPED)
        self._dictionary = dictionary.on(frequencies, settings["nmf.atoms"])
        self.microphones = Microphones(
            array,
            lambda alive: Voter(alive, settings["up_axis"], self.framing, speed, calibration.trust),
        )
        self.tracker = Tracker()
        self.restart()

    def restart(self) -> None:
        period, voter = self.settings["period"], self.microphones.voter
        periods = round(self.settings["window"] / period)
        self.background = Background(self.framing, period)
        self.atoms = AdaptiveAtoms(self._dictionary)
        self.mixture = Mixture(periods, period, voter.capacity, voter.mount.one_sided)
        self.counter = Counter(self.mixture, self._calibration.talker)
        self.tracker.forget()

    def estimate(self, period: Period, heading: float, turning: float) -> Estimate:
        """`heading` is in turns at the period's end, and `turning` in turns a second."""
        settings = self.settings
        self.mixture.advance(1 + period.skipped)
        phases, power = self.microphones.listen(self.framing.spectra(period.samples))
        voter = self.microphones.voter
        if salience := self.background.separate(power):
            atoms, activations = self.atoms.factorize(compress(salience.power), settings)
            votes = voter.vote(phases, salience, atoms, activations)
            # The robot's own sounds turn with it, and would smear across the room.
            votes = votes.outside(settings["ignore_sectors"]) if abs(turning) > 0.01 else votes
            self.mixture.add(votes, heading - turning * votes.ages)
        peaks = self.counter.weigh(settings["counting.evidence"])
        peaks = outside(settings["ignore_sectors"], peaks, voter.mount, heading)
        posterior = count_posterior(peaks, settings["counting.max_sources"])
        talkers = peaks[: posterior.index(max(posterior))]
        sources = self.tracker.follow(talkers, period.time, voter.mount, heading)
        return Estimate(period.time, period.end, tuple(posterior), sources)
