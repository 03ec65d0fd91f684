"""KL-NMF with the flattening penalty: magnitudes[bin, frame] ≈ atoms @ activations."""

import numpy as np

from srpnmf_ros.acoustics.spectra import TINY, Floats
from srpnmf_ros.config.settings import Settings

SMALLEST = 1e-12  # values left to decay would become denormals, which are slow and never grow back
ADAPTATION_FRAMES = 40  # a second of sound
FRAME_WEIGHT = 8e3  # against the penalty; that of 90 bins of magnitude 1


def update_activations(magnitudes: Floats, atoms: Floats, activations: Floats) -> Floats:
    """Equation 21, left: activations[atom, frame]."""
    ratio = magnitudes / (atoms.dot(activations) + TINY)
    return activations * atoms.T.dot(ratio) / (atoms.sum(axis=0)[:, None] + TINY)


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
        activations = np.maximum(update_activations(magnitudes, dictionary, activations), SMALLEST)
        dictionary = np.maximum(update_atoms(magnitudes, dictionary, activations, beta), SMALLEST)
    return dictionary, activations


def learn_atoms(magnitudes: Floats, *, atoms: int, beta: float) -> Floats:
    """A dictionary[bin, atom] for `AdaptiveAtoms`, under the same penalty."""
    magnitudes = np.ascontiguousarray(magnitudes)
    dictionary, activations = factorize(magnitudes, atoms=atoms, beta=0, iterations=1)
    for _ in range(200):
        dictionary = _flatter_atoms(magnitudes, dictionary, activations, beta)
        activations = update_activations(magnitudes, dictionary, activations) + SMALLEST
    return dictionary


class AdaptiveAtoms:
    """A speech dictionary that leans toward the voices heard lately."""

    def __init__(self, dictionary: Floats) -> None:
        self._atoms = self._dictionary = np.asfortranarray(dictionary)
        self._recent: list[tuple[Floats, Floats]] = []

    def factorize(self, magnitudes: Floats, settings: Settings) -> tuple[Floats, Floats]:
        """atoms[bin, atom] and activations[atom, frame] for the latest frames."""
        atoms = self._atoms
        activations = atoms.T.dot(magnitudes)  # near enough that one update serves
        for _ in range(settings["nmf.iterations"]):
            activations = update_activations(magnitudes, atoms, activations)
        self._recent.append((magnitudes, activations))
        if sum(each.shape[1] for each, _ in self._recent) >= ADAPTATION_FRAMES:
            self._adapt(settings["nmf.adaptation"], settings["nmf.beta"])
        return atoms, activations

    def _adapt(self, share: float, beta: float) -> None:
        """One update from the recent frames, drawn back toward the dictionary."""
        magnitudes, activations = (np.hstack(each) for each in zip(*self._recent, strict=True))
        learned = _flatter_atoms(magnitudes, self._atoms, activations + SMALLEST, beta)
        self._atoms = np.asfortranarray((1 - share) * self._dictionary + share * learned)
        self._recent = []


def _flatter_atoms(magnitudes: Floats, atoms: Floats, activations: Floats, beta: float) -> Floats:
    """An update that keeps each atom's sum at 1, so that shrinking can't dodge the penalty."""
    # Soft frames teach as much as loud ones, and β means the same for any number of bins.
    gains = FRAME_WEIGHT / (len(magnitudes) * magnitudes.sum(axis=0) + TINY)
    penalty = beta * magnitudes.shape[1] / ADAPTATION_FRAMES
    atoms = update_atoms(magnitudes * gains, atoms, activations * gains, penalty) + SMALLEST
    return atoms / atoms.sum(axis=0)
