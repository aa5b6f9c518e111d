"""The rarity view's far end: one cell beyond its column's own tail. It needs no other view to agree."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from odga.detectors.auto.tails import Tails
from odga.encode.points import Points
from odga.findings.blame import Blame, blame_on_cells
from odga.kernels.matrix import Array, by_column
from odga.stored import stored
from odga.surprise import FENCE, STEP

_DOUBTED_SHARE = 0.01
# The deviate at the fence. Among many columns every row has a far cell, so it grows with the median row's furthest.
_LEAST_LIMIT, _RELATIVE_LIMIT = 4.7, 2.5
_CHECKED_ROWS = 128


@stored("extremes")
@dataclass(frozen=True)
class Extremes:
    """An unreadable cell counts as a deviate of its own, and so does a level or a gap that is too rare for a place."""

    tails: Tails
    limit: float

    @classmethod
    def fit(cls, rows: Points) -> "Extremes":
        tails = Tails.fit(rows.cells, _DOUBTED_SHARE)
        usual = float(np.median(tails.furthest(rows.cells[:_CHECKED_ROWS])))
        return cls(tails, max(_LEAST_LIMIT, _RELATIVE_LIMIT * usual))

    def surprise(self, rows: Points) -> Array:
        deviates = rows.largest_surprise().astype(np.float64)
        places, _, far = self._far_cells(rows.cells)
        np.maximum.at(deviates, places, far)
        # Beyond the fence the fitted tail is a guess, so the surprise grows only with the deviate itself.
        within, beyond = (deviates**2 - self.limit**2) / (2 * STEP), FENCE * np.abs(deviates / self.limit - 1)
        return np.asarray(FENCE + np.minimum(within, beyond))

    def blame(self, rows: Points) -> Blame:
        shares = np.zeros(rows.cells.shape)
        places, columns, far = self._far_cells(rows.cells)
        shares[places, columns] = far**2
        return blame_on_cells(shares, rows)

    def _far_cells(self, cells: Array) -> tuple[Array, Array, Array]:
        """The row, column and deviate of the few cells that have a surprise above 1."""
        low, high = self._bounds
        is_far = by_column(np.less, cells, low) | by_column(np.greater, cells, high)
        places, columns = np.divmod(np.flatnonzero(is_far), cells.shape[1])
        return places, columns, self.tails.deviates(cells[places, columns], columns)

    @cached_property
    def _bounds(self) -> Array:
        return self.tails.cells_at(np.sqrt(self.limit**2 - 2 * STEP * (FENCE - 1)))
