"""The front end's stages, in order."""

from functools import lru_cache, partial

import numpy as np

from srpnmf_ros.acoustics.geometry import MicArray
from srpnmf_ros.acoustics.periods import Period
from srpnmf_ros.acoustics.spectra import Framing, phat
from srpnmf_ros.checks.monitor import ArrayMonitor
from srpnmf_ros.config.settings import Settings
from srpnmf_ros.engine.frontend.dictionary import SHIPPED, Dictionary, compress
from srpnmf_ros.engine.frontend.grid import shortest_wavelength
from srpnmf_ros.engine.frontend.nmf import AdaptiveAtoms
from srpnmf_ros.engine.frontend.own_voice import OwnVoice
from srpnmf_ros.engine.frontend.salience import Background
from srpnmf_ros.engine.frontend.votes import Voter, Votes
from srpnmf_ros.engine.network import Calibration


class FrontEnd:
    """What is heard, and from where."""

    def __init__(
        self, array: MicArray, rate: float, settings: Settings, calibration: Calibration
    ) -> None:
        speed, self._period = settings["speed_of_sound"], settings["period"]
        high = min(settings["band.high"], 0.475 * rate, speed / shortest_wavelength(array))
        band = min(settings["band.low"], high / 2), high
        self.framing = Framing(rate, band, self._period, array.aperture / speed)
        dictionary = Dictionary.load(settings["nmf.dictionary"] or SHIPPED)
        self._dictionary = dictionary.on(self.framing.frequencies, settings["nmf.atoms"])
        self._new_monitor = partial(ArrayMonitor, array, rate, self._period, speed)
        self._rate = rate

        @lru_cache(maxsize=3)
        def voter_for(part: MicArray) -> Voter:
            return Voter(part, settings["up_axis"], self.framing, speed, calibration.trust)

        self._voter_for = voter_for
        self.restart()

    @property
    def voter(self) -> Voter:
        """For the array that the microphones in use make."""
        return self._voter_for(self.microphones.array)

    def restart(self) -> None:
        self.microphones = self._new_monitor()
        self._own_voice = OwnVoice(self.framing, self._rate, self._period)
        self._background = Background(self.framing, self._period)
        self._atoms = AdaptiveAtoms(self._dictionary)

    def hear(self, period: Period, settings: Settings) -> Votes | None:
        """None if nothing stands out."""
        self.microphones.check(period)
        spectra, others = self._own_voice.remove(period)
        if self.microphones.deaf:
            return None
        spectra = self.microphones.select(spectra)
        spectra = spectra[..., self.framing.band]
        magnitudes = np.abs(spectra)
        keep = None if others is None else others[:, self.framing.band]
        salience = self._background.separate(np.square(magnitudes.sum(axis=1)), keep)  # equation 14
        if not salience:
            return None
        atoms, activations = self._atoms.factorize(compress(salience.power), settings)
        phases = phat(spectra, magnitudes).transpose(2, 0, 1)
        return self.voter.vote(phases, salience, atoms, activations)
