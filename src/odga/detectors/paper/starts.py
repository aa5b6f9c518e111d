"""Where k-means begins: at random points within the scope, or at random rows."""

import numpy as np

from odga.kernels.kmeans import assign, random_rows
from odga.kernels.matrix import Array, Matrix, column_ranges, dense


def random_start(rows: Matrix, k: int, init: str, rng: np.random.Generator) -> Array:
    """`k` centroids, or one per row if there are fewer rows. `init` is "scope" or "rows"."""
    k = min(k, rows.shape[0])
    if init == "rows":
        centroids = random_rows(rows, k, rng)
    else:
        centroids = rng.uniform(*column_ranges(rows), (k, rows.shape[1])).astype(rows.dtype)
    # In many dimensions most of the scope is void. A centroid that no row joins moves to a random row.
    for _ in range(k):
        clustering = assign(rows, centroids)
        empty, apart = np.flatnonzero(clustering.sizes == 0), np.flatnonzero(clustering.distances > 0)
        moved = min(len(empty), len(apart))
        if not moved:
            break
        centroids[empty[:moved]] = dense(rows[rng.choice(apart, moved, replace=False)])
    return centroids
