"""From the surprises of several views to one. `benchmarks/train_combiner.py` learns the weights."""

from dataclasses import dataclass

import numpy as np

from odga.kernels.matrix import Array
from odga.stored import stored


@stored("combiner")
@dataclass(frozen=True)
class Combiner:
    """The soft maximum of a few weighted sums. No weight is negative, so more surprise never lowers a score."""

    weights: tuple[tuple[float, ...], ...]  # for each sum, one per measure
    offsets: tuple[float, ...]
    sharpness: float = 2.0

    def __call__(self, surprises: Array) -> Array:
        """`surprises` are measures by rows."""
        sums = self.sharpness * (np.array(self.weights) @ surprises + np.array(self.offsets)[:, None])
        highest = sums.max(axis=0)
        return np.asarray((highest + np.log(np.exp((sums - highest).astype(np.float32)).sum(axis=0))) / self.sharpness)


# Neighbours; interpolation of the whole row and of its worst cell; the blend; rare values and low ones.
# Either the views agree that the row is strange, or one cell clearly does not fit.
TABLE = Combiner(((0.17, 0.26, 0.0, 0.31, 0.15, 0.11), (0.0, 0.0, 1.43, 0.0, 0.0, 0.0)), (0.0, -1.95))
# Neighbours; the blend. Either may be blind.
WIDE = Combiner(((1.0, 0.0), (0.0, 1.0)), (0.0, 0.0))
WORDS = Combiner(((1.0, 0.0), (0.0, 1.0)), (0.0, -0.6))
