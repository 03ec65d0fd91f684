"""KL-NMF with the flattening penalty: magnitudes[bin, frame] ≈ atoms @ activations."""

import numpy as np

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
