"""A kernel regression of the verdicts, on top of what the scores already say."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from odga.detectors.auto.verdicts.kernel import Kernel, Placed
from odga.detectors.auto.verdicts.traits import Traits
from odga.kernels.matrix import TILE_ROWS, Array
from odga.stored import stored

# Of each kind, the latest verdicts: the work on each scored row grows with their number.
MOST_LEARNT = 250
_CHUNK_ROWS = 43 * TILE_ROWS
# Outliers hide among look-alikes that are fine, so a dismissal says less about its neighbours.
_NOISE_OF_OUTLIER, _NOISE_OF_FINE = 0.3, 0.6


@stored("verdict learner")
@dataclass(frozen=True)
class Learner:
    """Before any verdict, a row's chance to be an outlier is taken as `base + slope * asinh(score)`."""

    kernel: Kernel
    judged: Traits
    weights: Array
    base: float = 0.15
    slope: float = 0.1

    @classmethod
    def fit(cls, kernel: Kernel, rows: Traits, is_outlier: Array) -> "Learner":
        latest = np.append(np.flatnonzero(is_outlier)[-MOST_LEARNT:], np.flatnonzero(~is_outlier)[-MOST_LEARNT:])
        judged, is_outlier = rows[latest], is_outlier[latest]
        noise = np.diag(np.where(is_outlier, _NOISE_OF_OUTLIER, _NOISE_OF_FINE))
        surprises = is_outlier - np.minimum(cls.base + cls.slope * np.arcsinh(judged.scores), 1)
        return cls(kernel, judged, np.linalg.solve(kernel.between(kernel.place(judged)) + noise, surprises))

    def chances(self, scores: Array) -> Array:
        """A linear estimate, which may lie outside 0 to 1."""
        return np.asarray(self.base + self.slope * np.arcsinh(scores))

    def scores(self, rows: Traits) -> Array:
        """For each row, the score that would have given it its new chance from the start."""
        chunks = (rows[start : start + _CHUNK_ROWS] for start in range(0, len(rows), _CHUNK_ROWS))
        shifts = [
            self.kernel.weighted_sum(self.kernel.place(chunk), self._placed, self.weights, self._column_effects)
            for chunk in chunks
        ]
        return np.asarray(np.sinh(np.arcsinh(rows.scores) + np.concatenate([np.empty(0), *shifts]) / self.slope))

    @cached_property
    def _placed(self) -> Placed:
        return self.kernel.place(self.judged)

    @cached_property
    def _column_effects(self) -> Array:
        return self.kernel.column_effects(self._placed, self.weights)
