"""Where an array is."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Pose:
    """The array's frame in one that stands still and whose z axis is up."""

    rotation: NDArray[np.float64]  # [3, 3], from the array's frame to the fixed one
    position: NDArray[np.float64]  # [xyz] in metres
