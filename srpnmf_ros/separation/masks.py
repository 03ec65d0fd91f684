"""Which place each frame of each band comes from.

The model is a mixture of complex angular central Gaussians (cACGMM), one for each place, the
background first. Each is drawn toward its geometry, so the places keep their order in every band.
"""

import math

import numpy as np

from srpnmf_ros.acoustics.spectra import Floats
from srpnmf_ros.separation.matrices import SILENCE, normalized, pack, solve, unpack

LOADING = 1e-4
SUREST = 30.0  # log odds; more would underflow
BACKGROUND = 0.5  # its prior odds against a source, at a steady level
FADING = 3.0  # and at most so many times that, where the level falls
DOUBT = 0.02  # the bands vote on who is heard in a frame, and every place gets this share


class Shapes:
    """The places' shapes [band, place, mic²], made ready to judge frames by."""

    def __init__(self, shapes: Floats) -> None:
        mics = self._mics = math.isqrt(shapes.shape[2])
        matrices = unpack(normalized(shapes))
        identity = np.broadcast_to(
            np.eye(mics, dtype=np.complex64)[..., None, None], matrices.shape
        )
        inverses, self._log_determinants = solve(matrices, identity, LOADING)
        self._inverses = pack(inverses) / mics

    def judge(self, products: Floats, decay: Floats) -> tuple[Floats, Floats]:
        """Masks [place, frame, band], and the power that each place would need to explain a frame.

        The frames are products[band, frame, mic²]. decay[frame, band] is the power of a moment ago
        over the power now: neither reverberation nor steady noise can rise.
        """
        quadratic = (self._inverses @ products.swapaxes(1, 2)).transpose(1, 2, 0)
        powers = np.maximum(quadratic, SILENCE, order="C")
        costs = self._mics * np.log(powers) + self._log_determinants[:, None]
        likelihoods = np.exp(np.maximum(costs.min(axis=0) - costs, -SUREST))
        likelihoods[0] *= BACKGROUND * np.minimum(decay, FADING)
        votes = (likelihoods / likelihoods.sum(axis=0)).sum(axis=2, keepdims=True) / len(products)
        masks = likelihoods * np.square(votes + DOUBT)
        return masks / masks.sum(axis=0), powers
