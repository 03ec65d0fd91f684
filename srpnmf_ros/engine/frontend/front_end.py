"""The front end's stages, in order."""

from functools import lru_cache

import numpy as np

from srpnmf_ros.acoustics.geometry import MicArray
from srpnmf_ros.acoustics.periods import Period
from srpnmf_ros.acoustics.response import response_of
from srpnmf_ros.acoustics.spectra import Framing, phat
from srpnmf_ros.checks.monitor import ArrayMonitor
from srpnmf_ros.config.settings import Settings
from srpnmf_ros.engine.frontend.dictionary import SHIPPED, Dictionary, compress
from srpnmf_ros.engine.frontend.grid import shortest_wavelength
from srpnmf_ros.engine.frontend.nmf import AdaptiveAtoms
from srpnmf_ros.engine.frontend.own_voice import OwnVoice
from srpnmf_ros.engine.frontend.salience import Background
from srpnmf_ros.engine.frontend.speech import SpeechJudge
from srpnmf_ros.engine.frontend.steady import SteadySound
from srpnmf_ros.engine.frontend.votes import Voter, Votes
from srpnmf_ros.engine.network import Network


class FrontEnd:
    """What is heard, and from where."""

    def __init__(self, array: MicArray, rate: float, settings: Settings, speech: Network) -> None:
        self._array, self._rate, self._speech = array, rate, speech
        self._speed, self._period = settings["speed_of_sound"], settings["period"]
        high = min(settings["band.high"], 0.475 * rate, self._speed / shortest_wavelength(array))
        band = min(settings["band.low"], high / 2), high
        self.framing = Framing(rate, band, self._period, array.aperture / self._speed)
        dictionary = Dictionary.load(settings["nmf.dictionary"] or SHIPPED)
        self._dictionary = dictionary.on(self.framing.frequencies, settings["nmf.atoms"])

        @lru_cache(maxsize=3)
        def voter_for(part: MicArray) -> Voter:
            return Voter(part, response_of(part, self._speed), settings["up_axis"], self.framing)

        self._voter_for = voter_for
        self.restart()

    @property
    def voter(self) -> Voter:
        """For the array that the microphones in use make."""
        return self._voter_for(self.microphones.array)

    def restart(self) -> None:
        self.microphones = ArrayMonitor(self._array, self._rate, self._period, self._speed)
        self.steady = SteadySound(self._period)
        self._own_voice = OwnVoice(self.framing, self._rate, self._period)
        self._background = Background(self.framing, self._period)
        self._judge = SpeechJudge(self._speech, self.framing, self._period)
        self._atoms = AdaptiveAtoms(self._dictionary)

    def hear(self, period: Period, settings: Settings) -> Votes | None:
        """The period's votes, not yet weighed. None if nothing stands out."""
        self.microphones.check(period)
        spectra, others, hush = self._own_voice.remove(period)
        if self.microphones.deaf:
            self.steady.forget()
            return None
        spectra, band = self.microphones.select(spectra), self.framing.band
        magnitudes = np.abs(spectra)
        power = np.square(magnitudes.sum(axis=1))  # equation 14
        salience = self._background.separate(
            (power * hush)[:, band], None if others is None else others[:, band]
        )
        if self.steady.is_due() and others is None:
            weights = self._background.steady(power[:, band])
            self.steady.look(self.voter, phat(spectra[..., band]), weights)
        if not salience:
            self._judge.overhear(power)
            return None
        speech = self._judge.judge(power)
        atoms, activations = self._atoms.factorize(compress(salience.power), settings)
        phases = phat(spectra[..., band], magnitudes[..., band])
        return self.voter.vote(phases, salience, speech, atoms, activations)
