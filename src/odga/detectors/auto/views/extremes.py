"""The rarity view's far end: one cell beyond its column's own tail. It needs no other view to agree."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from odga.encode.points import Points
from odga.explain.blame import Blame, blame_on_cells
from odga.kernels.columns import sorted_columns
from odga.kernels.matrix import Array
from odga.stored import stored
from odga.surprise import FENCE, STEP, normal_deviates

_DOUBTED_SHARE, _DOUBTED_CELLS = 0.01, 3  # the furthest cells of a side may be the errors, and do not shape it
_GAP_RATIO, _MOST_BEYOND_GAP = 1.6, 0.06  # nor do those beyond a gap, up to this share of all rows
_COMPANY = 0.15
_FEWEST_CELLS = 10  # a side with fewer takes the shape of both
_LEAST_SKEW, _CAUTION = 0.05, 1.2  # the fewer cells a side has, the longer the tail that it might have
# The deviate at the fence. Among many columns every row has a far cell, so it also grows with the median row's furthest.
_LEAST_LIMIT, _RELATIVE_LIMIT = 4.7, 2.5
_CHECKED_ROWS = 128
_SKEWS = np.linspace(1e-3, 4, 41)


@stored("extremes")
@dataclass(frozen=True)
class Extremes:
    """Each side of a column is Tukey's g distribution: x = spread × (exp(g z) - 1) / g for a normal deviate z.

    Cells at the median do not count, so a column that is mostly zero is shaped by its other values.
    """

    spreads: Array  # the low side and the high side, by columns
    skews: Array
    limit: float

    @classmethod
    def fit(cls, rows: Points) -> "Extremes":
        cells = rows.cells
        ordered, _ = sorted_columns(cells)
        low, high = np.count_nonzero(cells < 0, axis=0), np.count_nonzero(cells > 0, axis=0)
        sides = np.array([_shape(ordered[:, ::-1], low), _shape(ordered, high)])
        thin = np.flatnonzero(np.minimum(low, high) < _FEWEST_CELLS)
        both = _shape(np.sort(np.abs(ordered[thin]), axis=1), (low + high)[thin])
        sides[:, :, thin] = np.where((np.array([low, high]) < _FEWEST_CELLS)[:, None, thin], both, sides[:, :, thin])
        view = cls(sides[:, 0], sides[:, 1], _LEAST_LIMIT)
        furthest = view._deviates(cells[:_CHECKED_ROWS], np.arange(cells.shape[1])).max(axis=1)
        return replace(view, limit=max(_LEAST_LIMIT, _RELATIVE_LIMIT * float(np.median(furthest))))

    def surprise(self, rows: Points) -> Array:
        deviates = rows.largest_surprise().astype(np.float64)
        places, _, far = self._far_cells(rows.cells)
        np.maximum.at(deviates, places, far)
        # Beyond the fence the fitted tail is a guess, so the surprise grows only with the deviate itself.
        return np.asarray(
            FENCE + np.minimum((deviates**2 - self.limit**2) / (2 * STEP), FENCE * np.abs(deviates / self.limit - 1))
        )

    def blame(self, rows: Points) -> Blame:
        shares = np.zeros(rows.cells.shape)
        places, columns, far = self._far_cells(rows.cells)
        shares[places, columns] = far**2
        return blame_on_cells(shares, rows)

    def _far_cells(self, cells: Array) -> tuple[Array, Array, Array]:
        """The row, column and deviate of the few cells that could have a surprise above 0."""
        low, high = self._bounds
        places, columns = np.divmod(np.flatnonzero((cells < -low) | (cells > high)), cells.shape[1])
        return places, columns, self._deviates(cells[places, columns], columns)

    def _deviates(self, values: Array, columns: Array) -> Array:
        sides = (values > 0).astype(np.intp)
        skews = self.skews[sides, columns]
        return np.asarray(np.log1p(skews * np.abs(values) / self.spreads[sides, columns]) / skews)

    @cached_property
    def _bounds(self) -> Array:
        deviate = np.sqrt(self.limit**2 - 2 * STEP * FENCE)
        return np.asarray((self.spreads * np.expm1(self.skews * deviate) / self.skews).clip(max=1e30), np.float32)


def _shape(ordered: Array, counts: Array) -> Array:
    """The spread and the skew of each side, whose cells are the last `counts` of a row, the furthest last."""
    each = np.arange(len(ordered))
    finest = np.abs(ordered[each, -np.maximum(counts, 1)])  # of a count, that is 1
    errors = _beyond_gap(ordered, counts, finest)
    counts = counts - errors
    doubted = np.minimum(np.maximum(_DOUBTED_SHARE * counts, _DOUBTED_CELLS), counts // 2).astype(np.int64)
    skipped = np.array([counts // 2, doubted])
    middle, far = np.abs(ordered[each, -1 - errors - skipped]) + finest / 2
    deviates = normal_deviates(1 - (skipped + 1) / (2 * counts + 3))
    # How much further out the far cell would lie than the middle one, under each skew.
    ratios = np.divide(*np.expm1(deviates[::-1, :, None] * _SKEWS))
    fitting = np.count_nonzero(ratios * middle[:, None] < far[:, None], axis=1)
    skews = np.maximum(fitting * (_SKEWS[1] - _SKEWS[0]), _LEAST_SKEW + _CAUTION / np.sqrt(np.maximum(counts, 1)))
    # The more cells lie beyond a gap, the likelier that they are a proper minority, so the further out they must be.
    far = far * np.maximum(errors, 1) ** _COMPANY
    return np.array([np.where(counts > 0, far * skews / np.expm1(skews * deviates[1]), 1), skews])


def _beyond_gap(ordered: Array, counts: Array, finest: Array) -> Array:
    """How many cells lie beyond the innermost gap. One step of a count is no gap."""
    furthest = np.abs(ordered[:, : -2 - max(_DOUBTED_CELLS, int(_MOST_BEYOND_GAP * ordered.shape[1])) : -1])
    beyond = np.arange(1, furthest.shape[1])
    is_gap = (furthest[:, :-1] - finest[:, None] > _GAP_RATIO * furthest[:, 1:]) & (beyond <= counts[:, None] // 2)
    return np.asarray((is_gap * beyond).max(axis=1, initial=0))
