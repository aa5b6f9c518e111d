"""Filling a row's gaps from its other cells."""

import numpy as np

from odga.kernels.matrix import Array

FILLING_SWEEPS = 4


def fill_gaps(deviations: Array, gaps: Array, precision: Array, sweeps: int) -> None:
    """Give each gap its regression on the other cells, in place. Gaps in one row take turns, so many times."""
    deviations[gaps] = 0
    holes = [(cell, np.flatnonzero(gaps[:, cell])) for cell in np.flatnonzero(gaps.any(axis=0))]
    for cell, rows in holes * sweeps:
        deviations[rows, cell] -= np.einsum("ij,j->i", deviations[rows], precision[cell]) / precision[cell, cell]
