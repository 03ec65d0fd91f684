"""The steered response: how well each direction explains the phases between microphones."""

import numpy as np
from numpy.typing import NDArray

from srpnmf_ros.acoustics.geometry import distances
from srpnmf_ros.acoustics.matrix_products import product
from srpnmf_ros.acoustics.response import Response
from srpnmf_ros.acoustics.spectra import Floats, Spectra, phat

MICROPHONE_MISMATCH = 0.15  # power that the microphones don't share, relative to diffuse sound
INTERPOLATION_ERROR = 2.5e-3  # share of the response's power that the probes may miss
MAX_PROBES = 256
MOST_STEERED = 16  # microphones; the cost grows with their pairs


class SteeredResponse:
    """SRP-PHAT, whitened against diffuse sound, from 0 to 1 in each bin.

    Over a grid the response has low rank. So each group of bins is steered to a few probe
    directions only, and the rest of the grid is interpolated from those after the groups have been
    pooled. Each of the `frequencies` stands for a group.
    """

    def __init__(
        self, response: Response, directions: Floats, frequencies: NDArray[np.float64]
    ) -> None:
        def whitened(towards: Floats, bins: slice) -> Spectra:
            vectors = phat(response.towards(towards, frequencies[bins]).take(mics, axis=1))
            vectors = (whitener[bins] @ vectors.view(np.float32)).view(np.complex64)
            return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

        mics = _spread_out(response.positions)
        whitener = _whitener(response.diffuse(frequencies)[:, mics[:, None], mics])
        # Neighbouring bins are alike, so a share of them shows the rank.
        stride = 1 + len(frequencies) * len(mics) * len(directions) // 600_000
        probes, self._interpolation = _skeleton(whitened(directions, slice(None, None, -stride)))
        # The second whitening is the signal's, done here once instead of in every period.
        vectors = whitener @ whitened(directions[probes], slice(None))
        # A beam's power is a sum over pairs of microphones, and so is the whitened phases' own.
        # Every microphone's power is 1, so the first paired with itself stands for them all.
        first, second = np.insert(np.triu_indices(len(mics), 1), 0, 0, axis=1)
        self._pairs = mics[first], mics[second]
        beams = vectors[:, first]
        beams *= 2 * vectors.conj()[:, second]
        beams[:, 0] = np.square(np.abs(vectors)).sum(axis=1)
        inverse = whitener @ whitener
        own = 2 * inverse[:, first, second].astype(np.complex64, order="C")
        own[:, 0] = inverse.trace(axis1=1, axis2=2)
        # Real products are quicker than complex ones, so real and imaginary parts take turns.
        self._own = own.view(np.float32)
        parts = np.stack([beams.real, beams.imag], axis=2)
        self._beams = parts.reshape(*self._own.shape, -1)

    def at_probes(self, phases: Spectra, weights: Floats) -> Floats:
        """The weighted sum over each group, [group, frame, probe].

        From phases[frame, mic, bin] and weights[frame, group, bin].
        """
        (frames, groups, size), (first, second) = weights.shape, self._pairs
        cross = phases.take(first, axis=1) * phases.conj().take(second, axis=1)  # GCC-PHAT
        cross[:, 0] = 1  # even if that microphone is silent
        cross = cross.reshape(frames, -1, groups, size).transpose(2, 0, 3, 1)
        parts = np.ascontiguousarray(cross).view(np.float32)  # [group, frame, bin, part]
        whole = np.einsum("gfbp,gp->gfb", parts, self._own)
        shares = np.divide(weights.swapaxes(0, 1), whole, dtype=np.float32)
        return product((shares[:, :, None] @ parts)[:, :, 0], self._beams)

    def on_grid(self, pooled: Floats) -> Floats:
        """responses[vote, cell] from sums of those, pooled[vote, probe]."""
        return product(pooled, self._interpolation)


def _spread_out(positions: NDArray[np.floating]) -> NDArray[np.intp]:
    """The microphones to steer: all, or those that are left by dropping the most crowded."""
    apart, mics = distances(positions), list(range(len(positions)))
    crowding = 1 / (apart + np.eye(len(apart))) ** 2
    while len(mics) > MOST_STEERED:
        del mics[int(crowding[np.ix_(mics, mics)].sum(axis=0).argmax())]
    return np.array(mics)


def _whitener(coherence: NDArray[np.floating]) -> Floats:
    """The inverse square root of a diffuse field's coherence, [bin, mic, mic]."""
    values, vectors = np.linalg.eigh(coherence)
    scaled = vectors / np.sqrt(values + MICROPHONE_MISMATCH)[:, None]
    return (scaled @ vectors.swapaxes(1, 2)).astype(np.float32)


def _skeleton(vectors: Spectra) -> tuple[list[int], Floats]:
    """Probe directions, and the interpolation[probe, cell] from them, by pivoted Cholesky."""
    bins, _, cells = vectors.shape
    probes: list[int] = []
    factor = np.zeros((min(cells, MAX_PROBES), cells))
    unexplained = np.ones(cells)
    while len(probes) < len(factor) and unexplained.mean() > INTERPOLATION_ERROR:
        # The offset breaks the ties of a symmetric array, which rounding would otherwise decide.
        probe = int(np.argmax(unexplained - 1e-4 * np.arange(cells) / cells))
        overlap = np.abs(vectors[:, None, :, probe].conj() @ vectors)[:, 0]
        likeness = np.einsum("bc,bc->c", overlap, overlap) / bins
        row = (likeness - factor[:, probe] @ factor) / np.sqrt(unexplained[probe])
        factor[len(probes)] = row
        unexplained -= row**2
        probes.append(probe)
    factor = factor[: len(probes)]
    return probes, np.linalg.solve(factor[:, probes], factor).astype(np.float32)
