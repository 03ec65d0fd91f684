"""A mixture of Laplacians over azimuth."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def laplacians(offsets: NDArray[Any], widths: NDArray[Any]) -> NDArray[Any]:
    """Laplacians of height 1, at `offsets` from their centres."""
    # The clamp keeps far tails from becoming denormals.
    return np.exp(np.maximum(np.abs(offsets) / -widths, -30))
