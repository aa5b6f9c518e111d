"""Keeping selection from wiping out a kind of row, such as all orders of the dearest product."""

import numpy as np

from odga.kernels.matrix import Array

_LEAST_SHARE, _FEWEST_ROWS = 0.02, 10
_SPARED_SHARE = 0.3


def spared_rows(cells: Array, is_indicator: Array, unfitness: Array) -> Array:
    """Whether each row is among the fittest of those that share one of its common indicators.

    Only they can show which measurements go with that indicator, so without measurements none is spared.
    """
    spared = np.zeros(len(cells), bool)
    if is_indicator.any() and cells[:, ~is_indicator].any():
        order = np.argsort(unfitness, kind="stable")
        marks = cells[np.ix_(order, is_indicator)] != 0
        counts = marks.sum(axis=0)
        places = _SPARED_SHARE * counts * (counts >= max(_FEWEST_ROWS, _LEAST_SHARE * len(cells)))
        spared[order] = (marks & (marks.cumsum(axis=0) <= places)).any(axis=1)
    return spared
