"""Lloyd's k-means, for dense and sparse rows."""

from dataclasses import dataclass

import numpy as np

from odga.kernels.matrix import Array, Matrix, dense, sparse_entries, squared_distances


@dataclass(frozen=True)
class Clustering:
    centroids: Array
    labels: Array
    distances: Array  # from each row to its centroid

    @property
    def sizes(self) -> Array:
        return np.bincount(self.labels, minlength=len(self.centroids))

    @property
    def mean_distances(self) -> Array:
        """From each cluster's rows to its centroid; 0 for an empty cluster."""
        return np.asarray(np.bincount(self.labels, self.distances, len(self.centroids)) / np.maximum(self.sizes, 1))

    @property
    def inertia(self) -> float:
        return float(np.square(self.distances, dtype=np.float64).sum())


def assign(rows: Matrix, centroids: Array) -> Clustering:
    """Give each row to its nearest centroid."""
    distances = squared_distances(rows, centroids)
    labels = distances.argmin(axis=1)
    return Clustering(centroids, labels, np.sqrt(distances[np.arange(len(labels)), labels]))


def means(rows: Matrix, labels: Array, previous: Array) -> Array:
    """The mean of each cluster. An empty cluster keeps its previous centroid."""
    sizes = np.bincount(labels, minlength=len(previous))
    shares = (1 / sizes[labels]).astype(previous.dtype)
    blend = sparse_entries(labels, np.arange(len(labels)), shares, (len(previous), len(labels)))
    return np.where(sizes[:, None] > 0, dense(blend @ rows), previous)


def from_labels(rows: Matrix, labels: Array) -> Clustering:
    """The clustering that another method found."""
    centroids = means(rows, labels, np.zeros((labels.max() + 1, rows.shape[1]), rows.dtype))
    return Clustering(centroids, labels, np.sqrt(squared_distances(rows, centroids)[np.arange(len(labels)), labels]))


def kmeans(rows: Matrix, start: Array, max_iter: int = 100) -> Clustering:
    """Move the centroids from `start` until no row changes cluster."""
    clustering = assign(rows, start)
    for _ in range(max_iter):
        before, clustering = clustering, assign(rows, means(rows, clustering.labels, clustering.centroids))
        if np.array_equal(before.labels, clustering.labels):
            break
    return clustering


def random_rows(rows: Matrix, count: int, rng: np.random.Generator) -> Array:
    """A start for k-means: `count` of the rows, or all of them if there are fewer."""
    return dense(rows[rng.permutation(rows.shape[0])[:count]])
