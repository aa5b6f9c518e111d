"""Whether outliers blend into the tail. In any data some row is the strangest, so that needs a test."""

import math

import numpy as np

from odga.detectors.auto.tails import Tails
from odga.kernels.kmeans import means
from odga.kernels.matrix import Array, row_maxima
from odga.surprise import normal_deviates

_FALSE_DISCOVERIES = 0.25
_RIDGE = 0.05  # ranks follow an exact rule, such as a product, only this closely
_FURTHEST_CELL = 100  # one absurd cell must not swamp a covariance
_SHOULDER = 0.1  # tails are fitted to all but this share of a side, and tested beyond


def count_in_table(cells: Array, rank_scores: Array, clusters: Array, is_extreme: Array) -> int:
    """Rows that columns with tails up to log-normal ones, joined by a Gaussian copula, would not have produced.

    `rank_scores` are the normal deviates of each column's ranks. Extreme rows are flagged anyway, and take none along.
    """
    in_tails = Tails.fit(cells, _SHOULDER).furthest(cells[~is_extreme])
    whole, worst = _copula_deviates(rank_scores)
    n_sides = 2 * rank_scores.shape[1]
    # One copula fits several populations badly, so as many rows must stand out within their clusters.
    if n_misfits := count_discoveries(worst, n_sides):
        n_misfits = min(n_misfits, count_discoveries(_worst_in_clusters(cells, clusters), n_sides))
    return max(count_discoveries(whole), n_misfits, count_discoveries(in_tails, n_sides))


def count_discoveries(deviates: Array, n_tests: int = 1) -> int:
    """Benjamini and Hochberg's count, for each row's largest of `n_tests` normal deviates."""
    tail = -np.sort(-deviates[deviates > normal_deviates(0.95)]).astype(np.float64)
    expected = len(deviates) * n_tests * np.array(list(map(math.erfc, (tail / math.sqrt(2)).tolist()))) / 2
    return int(np.flatnonzero(expected <= _FALSE_DISCOVERIES * np.arange(len(tail))).max(initial=-1) + 1)


def _copula_deviates(rank_scores: Array) -> tuple[Array, Array]:
    """How far out each row is as a whole, and in its worst cell given the others."""
    scores = rank_scores - rank_scores.mean(axis=0)
    covariance = (scores.T @ scores).astype(np.float64) / len(scores)
    # Tied ranks stand for a stretch of deviates, which is the variance that they lack.
    np.fill_diagonal(covariance, np.maximum(covariance.diagonal(), 1) + _RIDGE)
    precision = np.linalg.inv(covariance).astype(np.float32)
    pulls, freedom = scores @ precision, len(precision)
    squared = np.einsum("ij,ij->i", pulls, scores)
    # Wilson and Hilferty's normal deviate of a chi-squared value.
    whole = (np.cbrt(1 + (squared - squared.mean()) / freedom) - 1 + 2 / (9 * freedom)) / math.sqrt(2 / (9 * freedom))
    return whole, row_maxima(np.abs(pulls / np.sqrt(precision.diagonal())))


def _worst_in_clusters(cells: Array, clusters: Array) -> Array:
    """Each row's largest residual in a linear regression of each column on the others and on the cluster."""
    cells = cells.clip(-_FURTHEST_CELL, _FURTHEST_CELL)
    deviations = cells - means(cells, clusters, np.zeros((int(clusters.max()) + 1, 1), cells.dtype))[clusters]
    covariance = (deviations.T @ deviations).astype(np.float64) / len(cells)
    np.fill_diagonal(covariance, covariance.diagonal() * 1.001 + 1e-6)
    sizes = np.abs(deviations @ np.linalg.inv(covariance).astype(np.float32))
    usual = np.sort(sizes.T, axis=1)[:, int((1 - _SHOULDER) * len(sizes))] / normal_deviates(1 - _SHOULDER / 2)
    return row_maxima(sizes / (usual + 1e-6))
