"""The tails of each column, fitted so that the errors in them do not shape them."""

from dataclasses import dataclass

import numpy as np

from odga.kernels.columns import sorted_columns
from odga.kernels.matrix import Array, row_maxima
from odga.stored import stored
from odga.surprise import normal_deviates

_DOUBTED_CELLS = 3
_GAP_RATIO, _MOST_BEYOND_GAP = 1.6, 0.06  # the second is a share of all rows
_GROUP_POWER = 0.18  # the more cells lie beyond a gap, the likelier they are a proper minority
_FEWEST_CELLS = 10  # a side with fewer takes the shape of both
_LEAST_SKEW, _CAUTION = 0.05, 1.2  # the fewer cells a side has, the longer the tail that it might have
_SKEWS = np.linspace(1e-3, 4, 41)


@stored("tails")
@dataclass(frozen=True)
class Tails:
    """Each side of a column is Tukey's g distribution: x = spread × (exp(g z) - 1) / g for a normal deviate z.

    Cells at the median do not count, so a column that is mostly zero is shaped by its other values.
    Each array holds the low side and the high side, by columns.
    """

    spreads: Array
    skews: Array
    gaps: Array  # where a few cells lie beyond a gap, its place; or else infinity
    gap_deviate: float = 4.4  # such cells rank high, however long the tail that leads up to the gap

    @classmethod
    def fit(cls, cells: Array, doubted_share: float) -> "Tails":
        """Cells beyond a gap may be the errors, and so may the furthest `doubted_share` of the rest of a side."""
        ordered, _ = sorted_columns(cells)
        counts = np.array([np.count_nonzero(cells < 0, axis=0), np.count_nonzero(cells > 0, axis=0)])
        sides = np.array([_side(ordered[:, ::-1], counts[0], doubted_share), _side(ordered, counts[1], doubted_share)])
        thin = np.flatnonzero(counts.min(axis=0) < _FEWEST_CELLS)
        both = _side(np.sort(np.abs(ordered[thin]), axis=1), counts.sum(axis=0)[thin], doubted_share)
        sides[:, :, thin] = np.where(counts[:, None, thin] < _FEWEST_CELLS, both, sides[:, :, thin])
        return cls(sides[:, 0], sides[:, 1], sides[:, 2])

    def deviates(self, values: Array, columns: Array) -> Array:
        at, sizes = ((values > 0).astype(np.intp), columns), np.abs(values)
        fitted = np.log1p(self.skews[at] * sizes / self.spreads[at]) / self.skews[at]
        return np.asarray(np.maximum(fitted, self.gap_deviate * (sizes > self.gaps[at])))

    def furthest(self, cells: Array) -> Array:
        """Each row's largest deviate under the fitted distributions alone."""
        skews, spreads = self.skews.astype(np.float32), self.spreads.astype(np.float32)
        rates = skews / spreads
        deviates = np.log1p(np.maximum(cells * -rates[0], cells * rates[1])) / np.where(cells > 0, skews[1], skews[0])
        return row_maxima(deviates)

    def cells_at(self, deviate: float) -> Array:
        """The lowest and the highest cell of each column that stay within the deviate."""
        sizes = self.spreads * np.expm1(self.skews * deviate) / self.skews
        sizes = np.minimum(sizes, self.gaps) if self.gap_deviate > deviate else sizes
        return np.asarray(sizes.clip(max=1e30) * [[-1], [1]], np.float32)


def _side(ordered: Array, counts: Array, doubted_share: float) -> Array:
    """The fields of `Tails` for each side, whose cells are the last `counts` of a row, the furthest last."""
    each = np.arange(len(ordered))
    finest = np.abs(ordered[each, -np.maximum(counts, 1)])  # of a count, that is 1
    errors = _beyond_gap(ordered, counts, finest)
    counts = counts - errors
    doubted = np.minimum(np.maximum(doubted_share * counts, _DOUBTED_CELLS), counts // 2).astype(np.int64)
    skipped = np.array([counts // 2, doubted])
    middle, far = np.abs(ordered[each, -1 - errors - skipped]) + finest / 2
    deviates = normal_deviates(1 - (skipped + 1) / (2 * counts + 3))
    # How much further out the far cell would lie than the middle one, under each skew.
    ratios = np.divide(*np.expm1(deviates[::-1, :, None] * _SKEWS))
    fitting = np.count_nonzero(ratios * middle[:, None] < far[:, None], axis=1) * (_SKEWS[1] - _SKEWS[0])
    skews = np.maximum(fitting, _LEAST_SKEW + _CAUTION / np.sqrt(np.maximum(counts, 1)))
    spreads = far * np.maximum(errors, 1) ** _GROUP_POWER * skews / np.expm1(skews * deviates[1])
    gaps = _GAP_RATIO * np.abs(ordered[each, -1 - errors]) + finest
    are_few = (errors > 0) & (errors <= max(_DOUBTED_CELLS, doubted_share * ordered.shape[1]))
    return np.array([np.where(counts > 0, spreads, 1), skews, np.where(are_few, gaps, np.inf)])


def _beyond_gap(ordered: Array, counts: Array, finest: Array) -> Array:
    """How many cells lie beyond the innermost gap. One step of a count is no gap."""
    furthest = np.abs(ordered[:, : -2 - max(_DOUBTED_CELLS, int(_MOST_BEYOND_GAP * ordered.shape[1])) : -1])
    beyond = np.arange(1, furthest.shape[1])
    is_gap = (furthest[:, :-1] - finest[:, None] > _GAP_RATIO * furthest[:, 1:]) & (beyond <= counts[:, None] // 2)
    return np.asarray((is_gap * beyond).max(axis=1, initial=0))
