"""The array's response to a far source."""

import numpy as np
from numpy.typing import NDArray

from srpnmf_ros.acoustics.linear import product
from srpnmf_ros.acoustics.response import Response
from srpnmf_ros.acoustics.spectra import Floats, Spectra, phat

MICROPHONE_MISMATCH = 0.15  # power that the microphones don't share, relative to diffuse sound
INTERPOLATION_ERROR = 2.5e-3  # share of the response's power that the probes may miss
MAX_PROBES = 256


class SteeredResponse:
    """SRP-PHAT, whitened against diffuse sound, from 0 to 1 in each bin.

    Over a grid the response has low rank. So each bin is steered to a few probe directions only,
    and the rest of the grid is interpolated from those after the bins have been pooled. Each of
    the `frequencies` stands for a group of bins.
    """

    def __init__(
        self, response: Response, directions: Floats, frequencies: NDArray[np.float64]
    ) -> None:
        def whitened(towards: Floats, bins: slice) -> Spectra:
            vectors = phat(response.towards(towards, frequencies[bins]))
            vectors = (whitener[bins] @ vectors.view(np.float32)).view(np.complex64)
            return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

        positions, whitener = response.positions, _whitener(response.diffuse(frequencies))
        # Neighbouring bins are alike, so a share of them shows the rank.
        stride = 1 + len(frequencies) * len(positions) * len(directions) // 600_000
        probes, self._interpolation = _skeleton(whitened(directions, slice(None, None, -stride)))
        # The second whitening is the signal's, done here once instead of in every period.
        vectors = whitener @ whitened(directions[probes], slice(None))
        # Real products are quicker than complex ones. From interleaved real and imaginary parts,
        # the table gives each probe's beam in phase, then in quadrature, then the whitened phases.
        beams = np.concatenate([vectors, 1j * vectors, whitener, 1j * whitener], axis=2)
        parts = np.stack([beams.real, beams.imag], axis=2).astype(np.float32)
        self._table = parts.reshape(len(frequencies), 2 * len(positions), -1)
        self._ones = np.ones(2 * len(positions), np.float32)

    def at_probes(self, phases: Spectra, weights: Floats) -> Floats:
        """Squared columns of the table, summed over each group: [group, frame, 1, column].

        From phases[frame, mic, bin] and weights[frame, group, bin].
        """
        (frames, groups, size), parts = weights.shape, len(self._ones)
        phases = np.ascontiguousarray(
            phases.reshape(frames, -1, groups, size).transpose(2, 0, 3, 1)
        )
        powers = product(phases.view(np.float32).reshape(groups, -1, parts), self._table)
        np.square(powers, out=powers)
        whole = (powers[:, :, -parts:] @ self._ones).reshape(groups, frames, 1, size) + 1e-6
        shares = np.divide(weights.swapaxes(0, 1)[:, :, None], whole, dtype=np.float32)
        return shares @ powers.reshape(groups, frames, size, -1)

    def on_grid(self, pooled: Floats) -> Floats:
        """responses[vote, cell] from those sums, pooled[vote, column]."""
        probes = len(self._interpolation)
        return product(pooled[:, :probes] + pooled[:, probes : 2 * probes], self._interpolation)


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
