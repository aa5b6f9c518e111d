"""The interpolation view: cells that do not fit the row's other cells.

The blend of a cluster's parents that best matches all but one of a row's cells is a ridge regression, and it says what
the remaining cell should be. One product with the cluster's precision matrix does that for every cell at once.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from odga.encode.points import Points
from odga.findings.blame import Blame, blame_on_cells, no_band
from odga.kernels.gaps import FILLING_SWEEPS, fill_gaps
from odga.kernels.kmeans import kmeans
from odga.kernels.matrix import Array, by_column, product, row_maxima, squared_norms
from odga.stored import stored
from odga.surprise import LinearScale, normal_deviates, softened

_MOST_CLUSTERS = 12
_FEWEST_PARENTS = 150
_SMALLEST_CLUSTER = 0.6  # of the mean size
# A covariance needs this many parents for each column. A cluster borrows as many again from the others.
_PARENTS_PER_COLUMN = 2
_RIDGE = 6e-4
# Of the covariance of all parents. k-means cuts a smooth cloud into slices, and a row may lie past the end of one.
_SHARED_VARIANCE = 0.01
_SCARCE_RIDGE = 0.5  # with few rows for each column, a tight fit is partly chance
_TIE_RIDGE = 0.5  # in a column of few values, a step is no sign of an error
_TRUSTED_SHARE = 0.95
_USUAL_SHARE = 0.98
_LEAST_STEP = 0.8
_KMEANS_ROUNDS = 6
_BLAMED_CELLS = 5


@stored("interpolation")
@dataclass(frozen=True)
class Interpolation:
    """It has two measures: the misfit of the whole row, which is Mahalanobis' distance, and that of its worst cells."""

    centres: Array
    precisions: Array
    tolerances: Array  # clusters by columns: what turns the product with a precision matrix into usual residuals
    scales: tuple[LinearScale, ...] = ()
    knee: float = 2.0
    filling_sweeps: int = FILLING_SWEEPS

    @classmethod
    def fit(cls, rows: Points, is_parent: Array) -> tuple["Interpolation", Array]:
        """The view, and the surprises of each row with that row left out. Rows come in random order."""
        centres = _cluster_centres(rows.cells[is_parent])
        clusters = _nearest_centres(rows.cells, centres)
        first, residuals, _ = cls._learn(rows, rows.cells, centres, clusters, is_parent)
        # A second selection: parents whose cells do not fit together would loosen their cluster.
        worst = row_maxima(np.abs(residuals))
        is_parent = is_parent & (worst <= np.quantile(worst, _TRUSTED_SHARE, method="higher"))
        view, residuals, distances = cls._learn(rows, first._filled(rows), centres, clusters, is_parent)

        # A column that often defies the others, such as one that is mostly zero, must not drown a sharp one.
        sizes = np.abs(residuals)
        usual = np.sort(sizes.T, axis=1)[:, int(_USUAL_SHARE * (len(sizes) - 2))]
        slack = np.maximum(usual / normal_deviates(0.5 + _USUAL_SHARE / 2), 1)
        misfits = np.array([distances, _four_norms(sizes / slack)])
        scales = tuple(LinearScale.fit(measure, _LEAST_STEP) for measure in misfits)
        view = replace(view, tolerances=(view.tolerances * slack).astype(np.float32), scales=scales)
        return view, view._surprises(misfits)

    def surprise(self, rows: Points) -> Array:
        misfits = np.empty((2, len(rows)), np.float32)
        for cluster, members, deviations in self._by_cluster(rows):
            pulls = product(deviations, self.precisions[cluster])
            misfits[0, members] = np.einsum("ij,ij->i", pulls, deviations)
            pulls /= self.tolerances[cluster]
            misfits[1, members] = _four_norms(pulls)
        misfits[0] = np.sqrt(np.maximum(misfits[0], 0))
        return self._surprises(misfits)

    def blame(self, rows: Points) -> Blame:
        """Repair the worst cell, then the next. One wrong cell upsets its partners too, but they take no share."""
        shares, band = np.zeros(rows.cells.shape), no_band(rows.cells.shape)
        for cluster, members, deviations in self._by_cluster(rows):
            precision, each = self.precisions[cluster].astype(np.float64), np.arange(len(members))
            pulls, open_cells = deviations @ precision, np.ones(deviations.shape) / self.tolerances[cluster]
            for _ in range(min(_BLAMED_CELLS, len(precision))):
                residuals = np.abs(pulls) * open_cells - (open_cells == 0)
                worst = residuals.argmax(axis=1)
                errors, spreads = (
                    np.array([pulls[each, worst], self.tolerances[cluster, worst]]) / precision[worst, worst]
                )
                shares[members, worst] = residuals[each, worst] ** 2
                band[:, members, worst] = rows.cells[members, worst] - errors + np.outer([-2, 0, 2], spreads)
                pulls -= errors[:, None] * precision[worst]
                open_cells[each, worst] = 0
        return blame_on_cells(shares, rows, band)

    def clusters(self, rows: Points) -> Array:
        return _nearest_centres(rows.cells, self.centres)

    @classmethod
    def _learn(
        cls, rows: Points, cells: Array, centres: Array, clusters: Array, is_parent: Array
    ) -> tuple["Interpolation", Array, Array]:
        """A view without scales; and each row's residuals and distance, with that row left out."""
        (n, d), places = cells.shape, np.arange(len(centres))
        parents = [(cells[is_parent & (clusters == place)] - centres[place]).astype(np.float64) for place in places]
        scatters = np.array([deviations.T @ deviations for deviations in parents])
        sizes, borrowed = np.array([len(deviations) for deviations in parents]), _PARENTS_PER_COLUMN * d
        weights = 1 / (sizes + borrowed)
        covariances = (scatters + borrowed * scatters.sum(axis=0) / max(sizes.sum(), 1)) * weights[:, None, None]
        covariances += _SHARED_VARIANCE * np.cov(cells[is_parent].T, ddof=0)
        ties = (rows.cells == np.roll(rows.cells, 1, axis=0)).mean(axis=0)
        precisions = np.linalg.inv(covariances + np.diag(_RIDGE + _TIE_RIDGE * ties**2 + _SCARCE_RIDGE * (d / n) ** 2))
        tolerances = np.sqrt(np.diagonal(precisions, axis1=1, axis2=2))
        view = cls(centres, precisions.astype(np.float32), tolerances.astype(np.float32))

        residuals, distances = np.empty((n, d), np.float32), np.empty(n)
        for cluster, members, deviations in view._by_cluster(rows):
            pulls = deviations @ view.precisions[cluster]
            squared, own = np.maximum(np.einsum("ij,ij->i", pulls, deviations), 0), pulls / view.tolerances[cluster]
            # The Sherman-Morrison formula takes each parent out of the covariance.
            weight = (weights[cluster] * (1 + borrowed / max(sizes.sum(), 1)) * is_parent[members]).astype(np.float32)
            rest = np.maximum(1 - weight * (1 + squared), 0.01)[:, None]
            residuals[members] = own / np.sqrt(rest * (rest + weight[:, None] * own**2))
            distances[members] = np.sqrt(squared / rest[:, 0])
        return view, residuals, distances

    def _surprises(self, misfits: Array) -> Array:
        return softened(np.array([scale(each) for scale, each in zip(self.scales, misfits, strict=True)]), self.knee)

    def _by_cluster(self, rows: Points) -> Iterator[tuple[int, Array, Array]]:
        """Each cluster's rows, and their deviations from its centre. A gap gets what the other cells suggest."""
        clusters = self.clusters(rows)
        order = np.argsort(clusters, kind="stable")
        for cluster, members in enumerate(np.split(order, np.cumsum(np.bincount(clusters))[:-1])):
            if not len(members):
                continue
            deviations = rows.cells.take(members, axis=0)
            deviations -= self.centres[cluster]
            if rows.gaps is not None:
                fill_gaps(deviations, rows.gaps[members], self.precisions[cluster], self.filling_sweeps)
            yield cluster, members, deviations

    def _filled(self, rows: Points) -> Array:
        if rows.gaps is None:
            return rows.cells
        filled = np.empty_like(rows.cells)
        for cluster, members, deviations in self._by_cluster(rows):
            filled[members] = deviations + self.centres[cluster]
        return filled


def _four_norms(residuals: Array) -> Array:
    """Mostly each row's worst cell, and a little of the others. The argument is overwritten."""
    return np.asarray(np.sqrt(np.sqrt(squared_norms(np.square(residuals, out=residuals)))))


def _cluster_centres(parents: Array) -> Array:
    n, d = parents.shape
    count = int(np.clip(n // max(_FEWEST_PARENTS, _PARENTS_PER_COLUMN * d), 1, _MOST_CLUSTERS))
    clustering = kmeans(parents, parents[:count], _KMEANS_ROUNDS)
    # A small cluster may be a group of outliers, which must not breed among themselves.
    return np.asarray(clustering.centroids[clustering.sizes >= _SMALLEST_CLUSTER * clustering.sizes.mean()])


def _nearest_centres(cells: Array, centres: Array) -> Array:
    distances = product(cells, -2 * centres.T)
    by_column(np.add, distances, squared_norms(centres), out=distances)
    return np.asarray(distances.argmin(axis=1).astype(np.uint8))
