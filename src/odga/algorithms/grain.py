"""How fine the data is: differences below its grain mean nothing."""

import numpy as np

from odga.kernels.matrix import Array

_WIDTH_SHARE = 0.7
_LEAST_WIDTH = 0.2
_LONE_COLUMN_WIDTH = 0.8
_LEAST_MISFIT_STEP = 0.35
_TIED_MISFIT_STEP = 1.5
_TAME_CELL = 5
_ORDINARY_SHARE = 0.9


def tie_rates(cells: Array) -> Array:
    """For each column, the chance that two rows agree in it. Rows come in random order."""
    return np.asarray((cells == np.roll(cells, 1, axis=0)).mean(axis=0))


def least_steps(cells: Array, islands: Array, unfitness: Array) -> tuple[float, float]:
    """The shortest steps for a ruler of distances, and for one of residuals in standard deviations.

    In few columns, or in columns of few values, most rows have very close neighbours. A row a little further out is
    not strange for that.
    """
    variances = cells.clip(-_TAME_CELL, _TAME_CELL).var(axis=0) + 1e-9
    tied = float(np.average(tie_rates(cells), weights=variances))
    cores = [cells[(islands == island) & (unfitness <= _ORDINARY_SHARE)] for island in np.unique(islands)]
    within = np.average([core.var(axis=0).sum() for core in cores], weights=[len(core) for core in cores])
    varying = max(int(cells.any(axis=0).sum()), 1)
    # Chance cuts one or two columns into narrow islands, so their width is not taken at its word.
    width = float(np.clip(np.sqrt(within / varying), max(_LEAST_WIDTH, _LONE_COLUMN_WIDTH / varying), 1))
    return max(_WIDTH_SHARE * width, tied), max(_LEAST_MISFIT_STEP, _TIED_MISFIT_STEP * tied)
