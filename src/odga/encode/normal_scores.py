"""Each column bent towards a normal distribution, so that neither a long tail nor a short one decides alone."""

from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np

from odga.encode.points import Points
from odga.kernels.columns import sorted_columns
from odga.kernels.matrix import Array, by_column
from odga.stored import stored
from odga.surprise import normal_deviates

_STEPS = 1024
_KNEE = 3.0  # standard deviations; beyond, a cell counts by its logarithm
_LAST_RANK = 2.6  # further out, a rank is mostly chance
_LEAST_VARIANCE = 0.02  # among the parents, as a share of that among all rows


@stored("normal scores")
@dataclass(frozen=True)
class NormalScores:
    """A cell becomes the mean of its rank's normal deviate and of its distance from the median, both softened.

    Ranks stretch the short side of a skewed column; the distance keeps a far cell apart from the next one.
    The curve is a table, evenly spaced in x / (spread + |x|), so a cell's entry is found without a search.
    """

    spreads: Array
    curves: Array  # by column

    @classmethod
    def of_ranks(cls, points: Points) -> "NormalScores":
        """The ranks' deviates alone."""
        ordered, counts = sorted_columns(points.present_cells())
        spreads, curves = np.ones(len(counts), np.float32), np.zeros((len(counts), _STEPS + 1))
        reach, deviates = _knots(_STEPS), cache(_deviates_of_doubled_ranks)
        for column in np.flatnonzero(counts):
            cells = ordered[column, : counts[column]]
            starts = np.flatnonzero(np.append(True, cells[1:] != cells[:-1]))
            doubled_ranks = starts + np.append(starts[1:], len(cells))
            sizes = np.abs(cells[cells != 0])
            spreads[column] = np.partition(sizes, len(sizes) // 2)[len(sizes) // 2] if len(sizes) else 1
            curves[column] = np.interp(reach * spreads[column], cells[starts], deviates(len(cells))[doubled_ranks])
        return cls(spreads, (curves - curves[:, [_STEPS // 2]]).astype(np.float32))

    def with_distances(self, parents: Array) -> "NormalScores":
        """Halfway from the ranks to the distances, in standard deviations of the `parents`' cells."""
        reach = np.outer(self.spreads / np.sqrt(parents.var(axis=0) + _LEAST_VARIANCE), _knots(_STEPS))
        # Ranks are softened too, or they would tear the last rows of a column that ends abruptly from the others.
        softened = _KNEE * np.arcsinh(np.array([self.curves.clip(-_LAST_RANK, _LAST_RANK), reach]) / _KNEE)
        return replace(self, curves=softened.mean(axis=0).astype(np.float32))

    def __call__(self, points: Points) -> Points:
        places = np.abs(points.cells, order="C")
        by_column(np.add, places, self.spreads, out=places)
        np.divide(points.cells, places, out=places)
        places += self._rounder
        entries = by_column(np.add, places.view(np.int32), self._offsets, out=np.empty(places.shape, np.intp))
        return replace(points, cells=self.curves.take(entries, mode="wrap", out=places))

    def undo(self, band: Array) -> Array:
        """Back to plain cells. The columns are the last axis, and NaN stays."""
        plain, reach = band.copy(), _knots(self.curves.shape[1] - 1)
        for column in np.flatnonzero(~np.isnan(band).all(axis=(0, 1))):
            plain[..., column] = np.interp(band[..., column], self.curves[column], reach) * self.spreads[column]
        return plain

    @cached_property
    def _rounder(self) -> np.float32:
        """Floats of this size are one step of a curve apart. So a sum with it is rounded, and its bits count steps."""
        return np.float32(3 * 2 ** np.finfo(np.float32).nmant / (self.curves.shape[1] - 1))

    @cached_property
    def _offsets(self) -> Array:
        """From the bits of such a sum to its entry among all curves."""
        middles = np.arange(self.curves.shape[1] // 2, self.curves.size, self.curves.shape[1], dtype=np.int32)
        return middles - self._rounder.view(np.int32)


def _knots(steps: int) -> Array:
    """In spreads. The outermost stand for infinity."""
    squeezed = np.linspace(-1, 1, steps + 1)
    return np.asarray(squeezed / np.maximum(1 - np.abs(squeezed), 0.5 / steps))


def _deviates_of_doubled_ranks(count: int) -> Array:
    """Tied cells share a mean rank, which doubled is a whole number."""
    return normal_deviates((np.arange(2 * count + 1) + 1) / (2 * count + 2))
