"""A kernel regression of the verdicts, on top of what the scores already say."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from odga.kernels.matrix import TILE_ROWS, Array
from odga.stored import stored
from odga.surprise import FENCE
from odga.verdicts.kernel import Coordinates, Kernel
from odga.verdicts.traits import Traits

# Of each kind, the latest verdicts: the work on each scored row grows with their number.
MOST_LEARNT = 250
_CHUNK_ROWS = 43 * TILE_ROWS
# Outliers hide among look-alikes that are fine, so a dismissal says less about its neighbours.
_NOISE_OF_OUTLIER, _NOISE_OF_FINE = 0.4, 1.0


@stored("verdict learner")
@dataclass(frozen=True)
class Learner:
    """Before any verdict, a row's chance to be an outlier is taken as `base + slope * asinh(score)`."""

    kernel: Kernel
    judged: Traits
    weights: Array
    is_by_table: Array
    base: float = 0.11
    slope: float = 0.1
    fully_heeding_score: float = FENCE

    @classmethod
    def fit(cls, kernel: Kernel, rows: Traits, is_outlier: Array, is_by_table: Array) -> "Learner":
        latest = np.append(np.flatnonzero(is_outlier)[-MOST_LEARNT:], np.flatnonzero(~is_outlier)[-MOST_LEARNT:])
        judged, is_outlier, is_by_table = rows[latest], is_outlier[latest], is_by_table[latest]
        noise = np.diag(np.where(is_outlier, _NOISE_OF_OUTLIER, _NOISE_OF_FINE))
        surprises = is_outlier - np.minimum(cls.base + cls.slope * np.arcsinh(judged.scores), 1)
        placed = kernel.place(judged)

        def weights(kernel: Kernel) -> Array:
            likeness = kernel.between(placed)
            likeness[:, is_by_table] *= _relevance(judged.scores, cls.fully_heeding_score)[:, None]
            return np.linalg.solve(likeness + noise, surprises)

        even = replace(kernel, column_factors=None)
        kernel = even.refocused(placed, weights(even))
        return cls(kernel, judged, weights(kernel), is_by_table)

    def chances(self, scores: Array) -> Array:
        """A linear estimate, which may lie outside 0 to 1."""
        return np.asarray(self.base + self.slope * np.arcsinh(scores))

    def scores(self, rows: Traits) -> Array:
        """For each row, the score that would have given it its new chance from the start."""
        chunks = (rows[start : start + _CHUNK_ROWS] for start in range(0, len(rows), _CHUNK_ROWS))
        shifts = np.concatenate([np.empty(0), *map(self._shifts, chunks)])
        return np.asarray(np.sinh(np.arcsinh(rows.scores) + shifts / self.slope))

    def _shifts(self, rows: Traits) -> Array:
        placed, shifts = self.kernel.place(rows), np.zeros(len(rows))
        for is_by_table, teachers in self._teachers.items():
            relevance = _relevance(rows.scores, self.fully_heeding_score) if is_by_table else 1
            shifts += relevance * self.kernel.weighted_sum(placed, *teachers)
        return shifts

    @cached_property
    def _teachers(self) -> dict[bool, tuple[Coordinates, Array, Array]]:
        """By `is_by_table`: the judged rows, their weights, and their effects in each column."""
        teachers = {}
        for is_by_table in np.unique(self.is_by_table).tolist():
            rows = np.flatnonzero(self.is_by_table == is_by_table)
            placed, weights = self.kernel.place(self.judged[rows]), self.weights[rows]
            teachers[is_by_table] = placed, weights, self.kernel.column_effects(placed, weights)
        return teachers


def _relevance(scores: Array, fully: float) -> Array:
    """A verdict on a typo or a wrong date is about that cell, and says little about rows that share the others."""
    return np.asarray(np.square(np.clip(scores / fully, 0, 1)))
