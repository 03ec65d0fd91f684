"""KL-NMF with the flattening penalty: magnitudes[bin, frame] ≈ atoms @ activations."""

import numpy as np

from srpnmf_ros.engine.settings import Settings
from srpnmf_ros.engine.spectra import TINY, Floats


def update_activations(magnitudes: Floats, atoms: Floats, activations: Floats) -> Floats:
    """Equation 21, left: activations[atom, frame]."""
    ratio = magnitudes / (atoms @ activations + TINY)
    return activations * (atoms.T @ ratio) / (atoms.sum(axis=0)[:, None] + TINY)


def update_atoms(magnitudes: Floats, atoms: Floats, activations: Floats, beta: float) -> Floats:
    """Equation 21, right: atoms[bin, atom]."""
    ratio = magnitudes / (atoms @ activations + TINY)
    return atoms * (ratio @ activations.T) / (activations.sum(axis=1) + 2 * beta * atoms + TINY)


def factorize(
    magnitudes: Floats, *, atoms: int, beta: float, iterations: int, seed: int = 0
) -> tuple[Floats, Floats]:
    """atoms[bin, atom] and activations[atom, frame], from a seeded random start."""
    random = np.random.default_rng(seed)
    magnitudes = np.ascontiguousarray(magnitudes, dtype=np.float32)
    dictionary = random.random((len(magnitudes), atoms), dtype=np.float32)
    activations = random.random((atoms, magnitudes.shape[1]), dtype=np.float32)
    for _ in range(iterations):
        # Values left to decay would become denormals, which are slow and never grow back.
        activations = np.maximum(update_activations(magnitudes, dictionary, activations), 1e-12)
        dictionary = np.maximum(update_atoms(magnitudes, dictionary, activations, beta), 1e-12)
    return dictionary, activations


class AdaptiveAtoms:
    """A speech dictionary that leans toward the voices of the recent window."""

    def __init__(self, dictionary: Floats, periods: int) -> None:
        self.atoms = self._dictionary = dictionary
        self._keep = 1 - 1 / periods
        # Running sums of the two sides of the atoms' update.
        self._claimed = np.zeros_like(dictionary)
        self._usage = np.zeros(dictionary.shape[1], np.float32)

    def factorize(self, magnitudes: Floats, settings: Settings) -> tuple[Floats, Floats]:
        """atoms[bin, atom] and activations[atom, frame] for one period."""
        atoms = self.atoms if settings["nmf.adaptation"] else self._dictionary
        activations = np.ones((atoms.shape[1], magnitudes.shape[1]), np.float32)
        for _ in range(settings["nmf.iterations"]):
            activations = update_activations(magnitudes, atoms, activations)
        if settings["nmf.adaptation"]:
            self._adapt(magnitudes, activations, settings["nmf.adaptation"], settings["nmf.beta"])
        return atoms, activations

    def _adapt(self, magnitudes: Floats, activations: Floats, share: float, beta: float) -> None:
        ratio = magnitudes / (self.atoms @ activations + TINY)
        self._claimed = self._keep * self._claimed + self.atoms * (ratio @ activations.T)
        self._usage = self._keep * self._usage + activations.sum(axis=1)
        learned = self._claimed / (self._usage + 2 * beta * self.atoms + TINY) + 1e-9
        self.atoms = (1 - share) * self._dictionary + share * learned / learned.sum(axis=0)
