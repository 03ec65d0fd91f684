"""The front end's stages, in order."""

from collections.abc import Sequence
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
from srpnmf_ros.engine.frontend.own_voice import OwnVoice, joined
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
        self.misled = False  # the latest periods have shown that earlier directions were wrong
        self.steady = SteadySound(self._period)
        self._own_voice = OwnVoice(self.framing, self._rate, self._period)
        self._background = Background(self.framing, self._period)
        self._judge = SpeechJudge(self._speech, self.framing, self._period)
        self._atoms = AdaptiveAtoms(self._dictionary)

    def hear(self, periods: Sequence[Period], settings: Settings) -> Votes | None:
        """The votes of consecutive periods, not yet weighed. None if nothing stands out."""
        self.misled = False
        for period in periods:
            self.microphones.check(period)
            self.misled |= self.microphones.misled
        spectra, others, hush = joined([self._own_voice.remove(period) for period in periods])
        if self.microphones.deaf:
            self.steady.forget()
            return None
        spectra, band = self.microphones.select(spectra), self.framing.band
        magnitudes = np.abs(spectra)
        power = np.square(magnitudes.sum(axis=1))  # equation 14
        salience = self._background.separate(
            (power * hush)[:, band], None if others is None else others[:, band]
        )
        if self.steady.is_due(len(periods)) and others is None:
            latest = slice(-self.framing.frames, None)
            weights = self._background.steady(power[latest, band])
            self.steady.look(self.voter, phat(spectra[latest, :, band]), weights)
        self._judge.hear(power)
        if not salience:
            return None
        speech = self._judge.judge(len(power))
        atoms, activations = self._atoms.factorize(compress(salience.power), settings)
        phases = phat(spectra[..., band], magnitudes[..., band])
        return self.voter.vote(phases, salience, speech, atoms, activations)
