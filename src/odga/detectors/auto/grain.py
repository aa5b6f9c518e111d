"""How fine the data is: differences below its grain mean nothing."""

from typing import NamedTuple

import numpy as np

from odga.kernels.matrix import Array

_WIDTH_SHARE = 0.7
_LEAST_WIDTH = 0.2
_LONE_COLUMN_WIDTH = 0.8
_INDICATOR_STEP = 0.7  # so that a value which one row in fifty has cannot alone lead past the fence
_LEAST_MISFIT_STEP = 0.35
_TIED_MISFIT_STEP = 1.5
_TAME_CELL = 5
_ORDINARY_SHARE = 0.9

_RIDGE = 3e-4
_SCARCE_RIDGE = 0.1
_MOST_TIE_RIDGE = 0.3
_LEVEL_BLUR = 0.01
# The residual, in standard deviations, of a jump across a column's range: against a strict rule, and by mere rarity.
_FULL_FLIP, _UNCOMMON_FLIP = 12.0, 3.0
# Beside measurements, a rare value must count for no more than its rarity, or it would drown their residuals.
_RARE_VARIANCES = 0.15, 0.7  # among indicators only, and among measurements only


def _tie_rates(cells: Array) -> Array:
    """For each column, the chance that two rows agree in it. Rows come in random order."""
    return np.asarray((cells == np.roll(cells, 1, axis=0)).mean(axis=0))


class Ridges(NamedTuple):
    """The variance that each cell has in any family, even one whose rows all agree on it.

    It is larger where rows are scarce, and in columns with few values, where a step is no sign of an error.
    """

    lenient: Array  # for judging a category's levels
    strict: Array  # for judging the other cells: blurred levels could not say that this product has that price
    is_level: Array

    @classmethod
    def of(cls, cells: Array, is_level: Array, measured_share: float) -> "Ridges":
        n, d = cells.shape
        ranges = np.ptp(cells, axis=0).astype(np.float64)
        # A category's levels lie close together, so the ridge follows the range, or they could predict nothing.
        stepped = np.where(ranges > 0, (ranges / _FULL_FLIP) ** 2, np.inf).clip(max=_MOST_TIE_RIDGE)
        # An uncommon value is not far out just because its column's variance is small.
        rare = np.minimum((ranges / _UNCOMMON_FLIP) ** 2, np.interp(measured_share, (0, 1), _RARE_VARIANCES))
        tied = np.minimum(_tie_rates(cells) ** 2, np.maximum(stepped, rare - cells.var(axis=0)))
        least = _RIDGE + _SCARCE_RIDGE * (d / n) ** 2
        return cls(least + tied, least + tied * np.where(is_level, _LEVEL_BLUR, 1), is_level)


def least_steps(cells: Array, islands: Array, unfitness: Array, measured_share: float) -> tuple[float, float]:
    """The shortest steps for a ruler of distances, and for one of residuals in standard deviations.

    In few columns, or in columns of few values, most rows have very close neighbours. A row a little further out is
    not strange for that.
    """
    variances = cells.clip(-_TAME_CELL, _TAME_CELL).var(axis=0) + 1e-9
    tied = float(np.average(_tie_rates(cells), weights=variances))
    cores = [cells[(islands == island) & (unfitness <= _ORDINARY_SHARE)] for island in np.unique(islands)]
    within = np.average([core.var(axis=0).sum() for core in cores], weights=[len(core) for core in cores])
    varying = max(int(cells.any(axis=0).sum()), 1)
    # Chance cuts one or two columns into narrow islands, so their width is not taken at its word.
    width = float(np.clip(np.sqrt(within / varying), max(_LEAST_WIDTH, _LONE_COLUMN_WIDTH / varying), 1))
    least = _INDICATOR_STEP if measured_share < 1 else 0
    return max(_WIDTH_SHARE * width, tied, least), max(_LEAST_MISFIT_STEP, _TIED_MISFIT_STEP * tied)
