"""The array's response to a far source."""

import numpy as np
from numpy.typing import NDArray

from srpnmf_ros.engine.spectra import Spectra


def steering_vectors(
    positions: NDArray[np.float64],
    directions: NDArray[np.float64],
    frequencies: NDArray[np.float64],
    speed_of_sound: float,
) -> Spectra:
    """Equation 3: the phase at each microphone, [bin, mic, direction]."""
    lead = (positions - positions.mean(axis=0)) @ directions.T / speed_of_sound
    phase = (2 * np.pi * frequencies[:, None, None]).astype(np.float32) * lead.astype(np.float32)
    vectors = np.empty(phase.shape, np.complex64)
    vectors.real, vectors.imag = np.cos(phase), np.sin(phase)
    return vectors
