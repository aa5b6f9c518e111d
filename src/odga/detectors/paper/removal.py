"""ORC and ODC: two kinds of k-means that remove outliers as they go, so that those cannot drag the centroids.

`unplaced` is each row's squared length at right angles to every centroid.
"""

from dataclasses import replace

import numpy as np

from odga.kernels.kmeans import Clustering, assign, kmeans, means
from odga.kernels.matrix import Array, Matrix

# Where distances are nearly all equal, as among texts, the published rules would remove every row.
_LEAST_KEPT_SHARE = 0.5
_MOST_ITERATIONS = 100


def orc(
    rows: Matrix, unplaced: Array, start: Array, cutoff: float, n_rounds: int, per_cluster: bool
) -> tuple[Clustering, Array]:
    """Outlier removal clustering. Gives the clustering of the rows that are left, and their numbers."""
    kept = np.arange(rows.shape[0])
    clustering = _in_full(kmeans(rows, start), unplaced)
    for _ in range(n_rounds):
        largest = largest_distances(clustering)[clustering.labels] if per_cluster else clustering.distances.max()
        stays = clustering.distances <= cutoff * largest
        if stays.sum() < _LEAST_KEPT_SHARE * rows.shape[0]:
            break
        kept = kept[stays]
        clustering = _in_full(kmeans(rows[kept], start=clustering.centroids), unplaced[kept])
    return clustering, kept


def odc(rows: Matrix, unplaced: Array, start: Array, factor: float) -> tuple[Clustering, Array]:
    """Outlier detection and clustering. Gives the clustering of the rows that are left, and their numbers."""
    kept = np.arange(rows.shape[0])
    clustering = _in_full(assign(rows, start), unplaced)
    for _ in range(_MOST_ITERATIONS):
        stays = clustering.distances <= factor * clustering.mean_distances[clustering.labels]
        if stays.sum() < _LEAST_KEPT_SHARE * rows.shape[0]:
            stays[:] = True
        kept, labels = kept[stays], clustering.labels[stays]
        left = rows[kept]
        clustering = _in_full(assign(left, means(left, labels, clustering.centroids)), unplaced[kept])
        if np.array_equal(labels, clustering.labels):
            break
    return clustering, kept


def largest_distances(clustering: Clustering) -> Array:
    """From each centroid to the farthest of its rows."""
    largest = np.zeros(len(clustering.centroids))
    np.maximum.at(largest, clustering.labels, clustering.distances)
    return largest


def _in_full(clustering: Clustering, unplaced: Array) -> Clustering:
    return replace(clustering, distances=np.hypot(clustering.distances, np.sqrt(unplaced), dtype=np.float64))
