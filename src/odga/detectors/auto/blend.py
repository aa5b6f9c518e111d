"""The interpolation view over all parents at once: the distance to their closest blend.

It is a ridge regression, so it works with more columns than rows. With few columns it is Mahalanobis' distance.
"""

from dataclasses import dataclass, replace

import numpy as np

from odga.encode.points import Points
from odga.findings.blame import Blame, blame_on_cells
from odga.kernels.gaps import FILLING_SWEEPS, fill_gaps
from odga.kernels.matrix import Array, by_column, product, squared_norms
from odga.stored import stored
from odga.surprise import LinearScale, softened

_MOST_WIDE_PARENTS = 256
_MOST_DIRECTIONS = 32  # of a table; the others count as equally wide
_RIDGE, _WIDE_RIDGE = 0.01, 0.1  # of the mean variance along a direction
_LEAST_STEP = 0.8


@stored("blend")
@dataclass(frozen=True)
class Blend:
    """In wide data a gap stays at its column's median, which among so many columns matters little."""

    centre: Array
    weights: Array  # by column
    basis: Array  # the parents' principal directions, each shortened by the ridge
    scale: LinearScale
    filling_sweeps: int
    knee: float = 2.0

    @classmethod
    def fit(cls, rows: Points, is_parent: Array, is_wide: bool) -> tuple["Blend", Array]:
        """The view, and the surprise of each row with that row left out."""
        parents = np.flatnonzero(is_parent)[: _MOST_WIDE_PARENTS if is_wide else None]
        centre, spreads = rows.cells[parents].mean(axis=0), np.ones(1) if is_wide else rows.cells.std(axis=0)
        weights = (1 / np.where(spreads > 0, spreads, 1)).astype(np.float32)
        cells = ((rows.cells[parents] - centre) * weights).astype(np.float64)
        strengths, vectors = np.linalg.eigh(cells @ cells.T if is_wide else cells.T @ cells)
        strengths = np.maximum(strengths, 0)
        ridge = _WIDE_RIDGE * max(strengths.mean(), 1e-3) if is_wide else _RIDGE * len(parents)
        if is_wide:
            basis = cells.T @ (vectors / np.sqrt(strengths + ridge))
        else:
            rest = strengths[:-_MOST_DIRECTIONS].mean() if len(strengths) > _MOST_DIRECTIONS else 0
            strengths, vectors, ridge = (
                strengths[-_MOST_DIRECTIONS:] - rest,
                vectors[:, -_MOST_DIRECTIONS:],
                ridge + rest,
            )
            basis = vectors * np.sqrt(strengths / (strengths + ridge))
        view = cls(centre, weights, basis.astype(np.float32), LinearScale(0, 1), 0 if is_wide else FILLING_SWEEPS)

        distances = _distances(view._deviations(rows), view.basis)
        stretch = len(parents) / max(len(parents) - 1, 1)  # leaving a parent out moves the centre too
        distances[parents] *= stretch / np.sqrt(np.maximum(1 - stretch * distances[parents] ** 2 / ridge, 1e-6))
        unit = 1 if is_wide else np.sqrt(ridge / len(parents))
        view = replace(view, scale=LinearScale.fit(distances, _LEAST_STEP * unit))
        return view, softened(view.scale(distances), view.knee)[None]

    def surprise(self, rows: Points) -> Array:
        return softened(self.scale(_distances(self._deviations(rows), self.basis)), self.knee)[None]

    def blame(self, rows: Points) -> Blame:
        deviations = self._deviations(rows)
        residuals = deviations - deviations @ self.basis @ self.basis.T
        return blame_on_cells(np.maximum(residuals * deviations, 0, dtype=np.float64) / self.scale.step**2, rows)

    def _deviations(self, rows: Points) -> Array:
        deviations = by_column(np.subtract, rows.cells, self.centre)
        by_column(np.multiply, deviations, self.weights, out=deviations)
        if rows.gaps is not None and self.filling_sweeps:
            precision = np.eye(len(self.basis), dtype=np.float32) - self.basis @ self.basis.T
            fill_gaps(deviations, rows.gaps, precision, self.filling_sweeps)
        return deviations


def _distances(deviations: Array, basis: Array) -> Array:
    """With the ridge's penalty on far-fetched blends."""
    return np.asarray(np.sqrt(np.maximum(squared_norms(deviations) - squared_norms(product(deviations, basis)), 0)))
