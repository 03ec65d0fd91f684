"""Matrix products that stay on the calling thread.

For small matrices the engine writes `a.dot(b)`, which costs half as much a call as `a @ b`.
"""

import numpy as np

from srpnmf_ros.engine.spectra import Floats

# Above this many multiplications OpenBLAS wakes its threads, which then spin between estimates.
SINGLE_THREAD_LIMIT = 1 << 18


def product(left: Floats, right: Floats) -> Floats:
    """`left @ right` for two matrices, computed in strips of columns."""
    (rows, inner), columns = left.shape, right.shape[1]
    if left.size * columns <= SINGLE_THREAD_LIMIT:
        return left.dot(right)
    width = 1 << max(1, (SINGLE_THREAD_LIMIT // left.size).bit_length() - 1)
    whole = columns - columns % width
    result = np.empty((rows, columns), np.float32)
    strips = right[:, :whole].reshape(inner, -1, width).swapaxes(0, 1)
    np.matmul(left, strips, out=result[:, :whole].reshape(rows, -1, width).swapaxes(0, 1))
    if whole < columns:
        np.matmul(left, right[:, whole:], out=result[:, whole:])
    return result
