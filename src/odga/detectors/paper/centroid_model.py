"""The fitted form of all the paper's methods: a weighted distance to centroids, averaged over runs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from odga.encode.points import Points
from odga.findings.blame import Blame, RowBlame, stacked
from odga.kernels.kmeans import Clustering
from odga.kernels.matrix import Array, Matrix, dense, product, squared_norms
from odga.stored import stored
from odga.surprise import LinearScale

_LEAST_CELL_STEP = 0.35  # standard deviations
_LEAST_WORD_STEP = 0.02  # on the sphere of length 1
_ABSURD_CELL = 30  # standard deviations


def without_absurd_rows(points: Points) -> Points:
    """The rows to cluster. An absurd cell would stretch the scope, and win a centroid that makes it look normal."""
    sane = np.abs(points.cells).max(axis=1, initial=0) <= _ABSURD_CELL
    return points if sane.all() or sane.mean() < 0.5 else points[np.flatnonzero(sane)]


def least_distance(points: Points) -> float:
    """Differences below this mean nothing."""
    return _LEAST_CELL_STEP if points.cells.shape[1] else _LEAST_WORD_STEP


@stored("run")
@dataclass(frozen=True)
class Run:
    """What one run found. A row's distance is that to the nearest anchor, times the weight of its own cluster."""

    centroids: Array
    sizes: Array
    is_anchor: Array
    weights: Array
    inertia: float  # the mean squared distance of the rows that were clustered

    @classmethod
    def of(cls, clustering: Clustering, weights: Array | None = None, is_anchor: Array | None = None) -> "Run":
        """Empty clusters are dropped. So is the centroid of a lone row, which would be at no distance from it."""
        sizes = clustering.sizes
        kept = sizes >= min(2, sizes.max()) if is_anchor is None else sizes > 0
        return cls(
            centroids=clustering.centroids[kept],
            sizes=sizes[kept],
            is_anchor=(kept if is_anchor is None else is_anchor)[kept],
            weights=(np.ones(len(sizes)) if weights is None else weights)[kept],
            inertia=clustering.inertia / len(clustering.labels),
        )


@stored("lineage")
@dataclass(frozen=True)
class Lineage:
    """How the best run of ODGA came about."""

    children: Matrix
    fitness: Array


@stored("centroid model")
@dataclass(frozen=True)
class CentroidModel:
    runs: tuple[Run, ...]  # the one with the least inertia first
    scale: LinearScale
    lineage: Lineage | None

    @classmethod
    def fit(cls, runs: Sequence[Run], points: Points, lineage: Lineage | None = None) -> "CentroidModel":
        unscaled = cls(tuple(sorted(runs, key=lambda run: run.inertia)), LinearScale(0.0, 1.0), lineage)
        usual_weight = float(np.mean([np.average(run.weights, weights=run.sizes) for run in runs]))
        return replace(
            unscaled, scale=LinearScale.fit(unscaled.distances(points), usual_weight * least_distance(points))
        )

    def distances(self, points: Points) -> Array:
        total = np.zeros(len(points))
        for run, squared in zip(self.runs, self._squared_distances(points), strict=True):
            distances = np.sqrt(squared[run.is_anchor].min(axis=0))
            total += distances * run.weights[squared.argmin(axis=0) if np.ptp(run.weights) else 0]
        return total / len(self.runs)

    def score(self, points: Points) -> Array:
        return self.scale(self.distances(points))

    def blame(self, points: Points) -> Blame:
        """A row is compared with the mean of its anchors in all runs."""
        anchors = [
            np.flatnonzero(run.is_anchor)[squared[run.is_anchor].argmin(axis=0)]
            for run, squared in zip(self.runs, self._squared_distances(points), strict=True)
        ]
        width, blames = points.cells.shape[1], []
        for row, own_anchors in enumerate(zip(*anchors, strict=True)):
            usual = np.mean([run.centroids[own] for run, own in zip(self.runs, own_anchors, strict=True)], axis=0)
            blame = RowBlame(np.square(points.cells[row] - usual[:width], dtype=np.float64) if width else None)
            if points.words is not None:
                words, child = dense(points.words.known[[row]])[0], usual[width:]
                # A centroid holds a little of every word, so a word's absence says nothing.
                blame = blame._replace(words=np.square(words - child, dtype=np.float64) * (words != 0), child=child)
            blames.append(blame)
        return stacked(blames, points)

    def _squared_distances(self, points: Points) -> list[Array]:
        """For each run, centroids by rows. One product serves all runs."""
        rows, (doubled, norms) = points.joined(), self._all_centroids
        squared = np.ascontiguousarray(product(rows, doubled).T)
        squared += norms
        squared += squared_norms(rows) + points.unplaced()
        ends = np.cumsum([len(run.centroids) for run in self.runs])
        return np.split(np.maximum(squared, 0, out=squared), ends[:-1])

    @cached_property
    def _all_centroids(self) -> tuple[Array, Array]:
        # BLAS rounds a float32 product by the row's place in its tile, and so by the batch.
        centroids = np.vstack([run.centroids for run in self.runs], dtype=np.float64)
        return np.ascontiguousarray(-2 * centroids.T), squared_norms(centroids)[:, None]
