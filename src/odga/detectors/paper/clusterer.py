"""ODGA's clustering step as a scikit-learn clusterer."""

from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from odga.detectors.fitting import generator
from odga.detectors.paper.breeder import BREEDING_CONSTRAINTS, breeding_of
from odga.detectors.paper.centroid_base import CLUSTERING_CONSTRAINTS, DEFAULT_RUNS
from odga.detectors.paper.genome import Genome, plain_attributes
from odga.detectors.paper.interpolation import Breeding, evolve
from odga.detectors.paper.starts import random_start
from odga.kernels.chunks import serial_blas
from odga.kernels.kmeans import assign
from odga.kernels.matrix import Array, Matrix, tidy


class InterpolatedKMeans(ClusterMixin, BaseEstimator):  # type: ignore[misc]
    """k-means that fills its sparsest cluster with bred rows and clusters again.

    It takes a dense or sparse matrix of finite numbers and does not scale it. Each column is an attribute.

    Parameters
    ----------
    n_clusters, init, parent_rate, crossover_rate, mutation_rate, n_generations, n_rounds, max_growth, random_state
        As for `ODGA`.
    n_runs : int
        Runs from new random starts. The one with the least inertia is kept.

    Attributes
    ----------
    cluster_centers_ : array
        Fewer than `n_clusters` if some hold no original row.
    labels_ : array
        The cluster of each original row.
    inertia_ : float
        The sum of their squared distances to their centres.
    children_ : array or CSR matrix
        The bred rows.
    fitness_ : array of shape (n_rounds + 1, n_clusters)
        Each cluster's fitness at the start and after each round.
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = (
        CLUSTERING_CONSTRAINTS | BREEDING_CONSTRAINTS | {"random_state": ["random_state", np.random.Generator]}
    )

    def __init__(
        self,
        n_clusters: int = 2,
        *,
        init: str = "scope",
        parent_rate: float = Breeding.parent_rate,
        crossover_rate: float = Breeding.crossover_rate,
        mutation_rate: float | None = None,
        n_generations: int = Breeding.n_generations,
        n_rounds: int = Breeding.n_rounds,
        max_growth: float = 1.0,
        n_runs: int = DEFAULT_RUNS,
        random_state: Any = 0,
    ) -> None:
        self.n_clusters = n_clusters
        self.init = init
        self.parent_rate = parent_rate
        self.crossover_rate = crossover_rate
        self.mutation_rate = mutation_rate
        self.n_generations = n_generations
        self.n_rounds = n_rounds
        self.max_growth = max_growth
        self.n_runs = n_runs
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        """`y` is ignored."""
        self._validate_params()
        rows, rng = self._rows(X, reset=True), generator(self.random_state)
        genome = Genome.of(rows, plain_attributes(rows))
        with serial_blas():
            starts = [random_start(rows, self.n_clusters, self.init, rng) for _ in range(self.n_runs)]
            evolutions = (evolve(rows, start, genome, breeding_of(self), rng) for start in starts)
            best = min(evolutions, key=lambda evolution: evolution.clustering.inertia)
        filled, self.labels_ = np.unique(best.clustering.labels, return_inverse=True)
        self.cluster_centers_ = best.clustering.centroids[filled]
        self.inertia_, self.children_, self.fitness_ = best.clustering.inertia, best.children, best.fitness
        return self

    def predict(self, X: Any) -> Array:
        """The nearest centre of each row."""
        check_is_fitted(self)
        with serial_blas():
            return assign(self._rows(X, reset=False), self.cluster_centers_).labels

    def _rows(self, X: Any, reset: bool) -> Matrix:
        return tidy(validate_data(self, X, accept_sparse="csr", dtype=np.float64, reset=reset))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags
