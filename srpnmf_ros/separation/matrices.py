"""A small Hermitian matrix for each frequency.

The bins are the last axis, so that one numpy call works on all of them. For matrices this small
that is several times quicker than `numpy.linalg`, which takes them one by one.

Sums of matrices are kept *packed*, as the real part plus the imaginary part. That loses nothing,
since one is symmetric and the other antisymmetric, and the trace of a product of two matrices is
then the dot product of their packed forms.
"""

import math

import numpy as np

from srpnmf_ros.acoustics.spectra import Floats, Spectra

SILENCE = np.float32(1e-12)  # a bin's power, far under any microphone's own noise


def real_diagonal(matrices: Spectra) -> Floats:
    """A view [n, ...] of the diagonal of matrices[n, n, ...]."""
    return np.einsum("ii...->i...", matrices.real)


def solve(matrices: Spectra, right: Spectra, loading: float) -> tuple[Spectra, Floats]:
    """solutions[n, column, ...] for positive matrices[n, n, ...], and their log determinants.

    `loading` is added to each diagonal, as a share of its mean.
    """
    size = len(matrices)
    rows = np.empty((size, size + right.shape[1], *right.shape[2:]), np.complex64)
    rows[:, :size], rows[:, size:] = matrices, right
    pivots, solutions = real_diagonal(rows[:, :size]), rows[:, size:]
    least = loading * pivots.sum(axis=0) / size + SILENCE
    pivots += least
    for n in range(size):
        np.maximum(pivots[n], least, out=pivots[n])  # only rounding could take it lower
        rows[n, n + 1 :] *= 1 / pivots[n]
        rows[n + 1 :, n + 1 :] -= rows[n + 1 :, n, None] * rows[n, n + 1 :]
    for n in range(size - 1, 0, -1):
        solutions[:n] -= rows[:n, n, None] * solutions[n]
    return solutions, np.log(pivots).sum(axis=0)


def pack(matrices: Spectra) -> Floats:
    """packed[bin, n, mic²] of matrices[mic, mic, n, bin]."""
    return _bins_first(matrices.real + matrices.imag)


def unpack(packed: Floats) -> Spectra:
    """matrices[mic, mic, n, bin] of packed[bin, n, mic²]."""
    bins, count, size = packed.shape
    mics = math.isqrt(size)
    halves = np.multiply(packed.T, np.float32(0.5), order="C").reshape(mics, mics, count, bins)
    matrices = np.empty(halves.shape, np.complex64)
    np.add(halves, halves.swapaxes(0, 1), out=matrices.real)
    np.subtract(halves, halves.swapaxes(0, 1), out=matrices.imag)
    return matrices


def outer_products(spectra: Spectra) -> Floats:
    """x xᴴ, packed as [bin, frame, mic²], for each x in spectra[frame, mic, bin]."""
    real, imaginary = spectra.real.swapaxes(0, 1).copy(), spectra.imag.swapaxes(0, 1).copy()
    products = (real + imaginary)[:, None] * real
    products += (imaginary - real)[:, None] * imaginary
    return _bins_first(products)


def diagonals(packed: Floats) -> Floats:
    """A view [bin, n, mic] of the diagonals of packed[bin, n, mic²]."""
    return packed[..., :: math.isqrt(packed.shape[2]) + 1]


def traces(packed: Floats) -> Floats:
    """[bin, n] of packed[bin, n, mic²]."""
    return np.einsum("bnm->bn", diagonals(packed))  # quicker than `sum` over so short an axis


def normalized(packed: Floats) -> Floats:
    """Scaled so that each diagonal's mean is 1."""
    return packed * (np.float32(math.isqrt(packed.shape[2])) / traces(packed))[..., None]


def _bins_first(values: Floats) -> Floats:
    return values.reshape(-1, *values.shape[2:]).T.copy()
