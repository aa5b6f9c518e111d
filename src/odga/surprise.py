"""The scale that all scores share: the negative logarithm of a tail probability.

The median row has a surprise of 0, and each step is five times rarer: one row in ten lies above 1.
"""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

STEP = math.log(5)
# One ordinary row in 1,250. AutoODGA's automatic threshold flags every row above it.
FENCE = 4.0


def surprise_of(chance: ArrayLike) -> NDArray[np.float64]:
    """Of something that an ordinary row shows, or exceeds, with this probability."""
    return np.asarray(np.log(0.5 / np.maximum(np.asarray(chance, np.float64), 1e-300)) / STEP)
