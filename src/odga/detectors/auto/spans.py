"""The interpolation view for wide data: the distance to the closest blend of an island's parents.

With more columns than a covariance can hold, the ridge regression runs over the parents instead of the columns.
"""

from dataclasses import dataclass

import numpy as np

from odga.detectors.auto.islands import Placed
from odga.explain.blame import RowBlame
from odga.kernels.matrix import Array, product, squared_norms
from odga.stored import stored

_MOST_PARENTS = 256
_RIDGE = 0.05


@stored("format 1 Span")
@dataclass(frozen=True)
class Span:
    centre: Array
    basis: Array  # the parents' principal directions, each shortened by the ridge

    def residuals(self, cells: Array) -> Array:
        """Squared, and with the ridge's penalty on far-fetched blends."""
        deviations = cells - self.centre
        return np.asarray(np.maximum(squared_norms(deviations) - squared_norms(product(deviations, self.basis)), 0))


@stored("format 1 Spans")
@dataclass(frozen=True)
class Spans:
    spans: tuple[Span, ...]  # by island

    @classmethod
    def fit(cls, rows: Placed, selected: Array) -> tuple["Spans", Array]:
        """The model, and each row's misfit with the row itself left out. `selected` rows must be distinct."""
        spans, left_out = [], []
        for island in range(rows.islands.max() + 1):
            parents = np.flatnonzero(selected & (rows.islands == island))[:_MOST_PARENTS]
            cells = rows.cells[parents].astype(np.float64)
            centre = cells.mean(axis=0)
            cells -= centre
            strengths, mixtures = np.linalg.eigh(cells @ cells.T)
            strengths = np.maximum(strengths, 0)
            ridge = _RIDGE * max(strengths.mean(), 1e-3)
            basis = cells.T @ (mixtures / np.sqrt(strengths + ridge))
            spans.append(Span(centre.astype(np.float32), basis.astype(np.float32)))
            leverage = np.square(mixtures) @ (strengths / (strengths + ridge))
            stretch = len(parents) / max(len(parents) - 1, 1)
            left_out.append((parents, ridge * leverage * stretch**2 / np.maximum(1 - stretch * leverage, 1e-9)))
        model = cls(tuple(spans))
        misfits = model.misfits(rows)
        for parents, residuals in left_out:
            misfits[parents] = np.sqrt(residuals)
        return model, misfits

    def misfits(self, rows: Placed) -> Array:
        """A gap stays at its column's median, which among so many columns matters little."""
        residuals = np.empty(len(rows.cells))
        for island, span in enumerate(self.spans):
            residuals[rows.islands == island] = span.residuals(rows.cells[rows.islands == island])
        return np.asarray(np.sqrt(residuals))

    def blame(self, rows: Placed) -> list[RowBlame]:
        blames = []
        for row, island in zip(rows.cells, rows.islands, strict=True):
            span = self.spans[island]
            deviation = row - span.centre
            blames.append(
                RowBlame(cells=np.square(deviation - span.basis @ (deviation @ span.basis), dtype=np.float64))
            )
        return blames
