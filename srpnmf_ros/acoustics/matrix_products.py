"""Matrix products that stay on the calling thread.

For small matrices the engine writes `a.dot(b)`, which costs half as much a call as `a @ b`.
"""

import numpy as np

from srpnmf_ros.acoustics.spectra import Floats

# Above this many multiplications OpenBLAS wakes its threads, which then spin between estimates.
SINGLE_THREAD_LIMIT = 1 << 18


def product(left: Floats, right: Floats) -> Floats:
    """`left @ right` for two matrices or two stacks of them, computed in strips of columns."""
    size, columns = left.shape[-2] * left.shape[-1], right.shape[-1]
    if size * columns <= SINGLE_THREAD_LIMIT:
        return left.dot(right) if left.ndim == 2 else left @ right
    width = 1 << max(1, (SINGLE_THREAD_LIMIT // size).bit_length() - 1)
    whole = columns - columns % width

    def strips(matrices: Floats) -> Floats:
        return matrices[..., :whole].reshape(*matrices.shape[:-1], -1, width).swapaxes(-3, -2)

    result = np.empty((*left.shape[:-1], columns), np.float32)
    np.matmul(left[..., None, :, :], strips(right), out=strips(result))
    if whole < columns:
        np.matmul(left, right[..., whole:], out=result[..., whole:])
    return result
