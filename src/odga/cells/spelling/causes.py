"""Values that look wrong are proper if they belong to a kind of row."""

from collections.abc import Sequence

import numpy as np

from odga.encode.table_cells import TableCells
from odga.kernels.matrix import Array

_FEWEST_ROWS = 5
_MOST_CAUSES = 50  # columns


def have_a_cause(is_odd: Array, sample: TableCells, labels: Sequence[str]) -> bool:
    """Whether the odd rows are those of some levels, or of some weekdays, as when a shop is closed."""
    if np.count_nonzero(is_odd) < _FEWEST_ROWS:
        return False
    dates = [name for name, column in sample.columns.items() if column.role == "date"]
    weekdays = [np.nan_to_num(sample.numbers(name), posinf=0) // 1 % 7 for name in dates[:_MOST_CAUSES]]
    for levels in [*map(sample.keys, labels[:_MOST_CAUSES]), *weekdays]:
        _, codes, counts = np.unique(levels, return_inverse=True, return_counts=True)
        n_odd = np.bincount(codes, is_odd)
        if n_odd[(n_odd >= 0.9 * counts) & (n_odd >= 3)].sum() >= 0.8 * n_odd.sum():
            return True
    return False
