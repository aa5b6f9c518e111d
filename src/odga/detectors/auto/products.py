"""Finding columns that are products or ratios of each other, such as price, quantity and total."""

import numpy as np

from odga.kernels.matrix import Array

_ROWS_PER_COLUMN = 10
_LEAST_POSITIVE_SHARE = 0.98
_TRUSTED_SHARE = 0.9
_LEAST_GAIN = 0.25
_RIDGE = 1e-5


def product_columns(cells: Array, sizes: Array, measured: Array) -> Array:
    """The `measured` columns that the others predict far better once all their `sizes` are taken as logarithms.

    `sizes` are the cells counted from their column's zero.
    """
    columns = np.flatnonzero(measured & ((sizes > 0).mean(axis=0) >= _LEAST_POSITIVE_SHARE))
    rows = (sizes[:, columns] > 0).all(axis=1)
    if len(columns) < 2 or rows.sum() < _ROWS_PER_COLUMN * measured.sum():
        return columns[:0]
    logarithms = cells[rows].astype(np.float64)
    logarithms[:, columns] = np.log(sizes[rows][:, columns])
    gains = _unexplained(logarithms[:, measured]) / _unexplained(cells[rows][:, measured].astype(np.float64))
    return np.intersect1d(columns, np.flatnonzero(measured)[gains < _LEAST_GAIN])


def _unexplained(values: Array) -> Array:
    """For each column, the typical error of a regression on the others, as a share of its own typical deviation."""
    for _ in range(2):
        values = values - values.mean(axis=0)
        values /= np.abs(values).mean(axis=0) + 1e-12
        precision = np.linalg.inv(values.T @ values / len(values) + _RIDGE * np.eye(values.shape[1]))
        errors = np.abs(values @ precision / np.diag(precision))
        # The rows that break a rule must not hide it.
        worst = (errors * np.sqrt(np.diag(precision))).max(axis=1)
        values = values[worst <= np.quantile(worst, _TRUSTED_SHARE)]
    return np.asarray(errors.mean(axis=0) + np.sqrt(_RIDGE))
