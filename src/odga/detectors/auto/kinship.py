"""Dividing the parents into families, by k-means on each island."""

import numpy as np

from odga.detectors.auto.islands import Placed
from odga.kernels.kmeans import kmeans, random_rows
from odga.kernels.matrix import Array

_FAMILY_ROWS, _FAMILY_ROWS_PER_CELL = 60, 2
_TINY, _NEVER_TINY = 0.3, 0.04  # of a family's usual size, and of all rows


def find_families(rows: Placed, selected: Array, most: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """Each parent's family (-1 for other rows), and each family's island."""
    labels, homes = np.full(len(selected), -1), list[int]()
    rows_each = max(_FAMILY_ROWS, _FAMILY_ROWS_PER_CELL * rows.cells.shape[1], selected.sum() // most)
    for island in range(rows.islands.max() + 1):
        parents = np.flatnonzero(selected & (rows.islands == island))
        cells = rows.cells[parents]
        clustering = kmeans(cells, random_rows(cells, max(1, len(cells) // rows_each), rng), max_iter=10)
        # A tiny cluster may be a group of outliers, which must not get a family of its own.
        large = clustering.sizes >= min(_TINY * clustering.sizes.mean(), max(_FAMILY_ROWS, _NEVER_TINY * len(labels)))
        labels[parents] = np.where(large, len(homes) + np.cumsum(large) - 1, -1)[clustering.labels]
        homes += [island] * int(large.sum())
    return labels, np.array(homes)
