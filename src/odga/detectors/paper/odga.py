"""The paper's method, as published."""

from collections.abc import Mapping
from typing import Any, ClassVar, cast

import numpy as np

from odga.detectors.fitting import SAMPLE_ROWS
from odga.detectors.paper.breeder import BREEDING_CONSTRAINTS, breeding_of
from odga.detectors.paper.centroid_base import DEFAULT_RUNS, DEFAULT_SHARE, CentroidDetector
from odga.detectors.paper.centroid_model import Lineage, Run
from odga.detectors.paper.genome import Genome
from odga.detectors.paper.interpolation import Breeding, evolve
from odga.detectors.paper.units import in_user_units
from odga.encode.points import Attributes, Points
from odga.kernels.matrix import Array, stored_per_row

# A saved model must not grow with the rows.
_MOST_KEPT_CHILDREN = 4096
_MOST_KEPT_VALUES = 2**18


class ODGA(CentroidDetector):
    """Fills the sparsest k-means cluster with bred rows, clusters again, and scores by distance to the centroids.

    This is the method of Chen, Tian, Zhang, Liang and Gao (2020). The paper gives no value but `mutation_rate`'s.

    Parameters
    ----------
    parent_rate : float in (0, 1]
        The share of the worst cluster's rows that become parents in a generation, the paper's geneticrate.
    crossover_rate : float in [0, 1]
        The probability that a pair is cut at one attribute and swaps its tails.
    mutation_rate : float in [0, 1] or None
        The probability that an attribute of a child is redrawn within its scope. None is 1/L for L attributes, which
        also keeps the children of sparse rows sparse.
    n_generations : int
        Generations in a round, the paper's Gtimes. 0 switches breeding off.
    n_rounds : int
        How often the worst cluster is interpolated and the population clustered again.
    max_growth : float
        The most children of a run, as a multiple of the original rows. Each round gets an equal part.
    contamination, n_clusters, init, n_runs, max_samples, roles, decimal, date_order, random_state, n_jobs
        As for every `CentroidDetector`.

    Attributes
    ----------
    children_ : array, CSR matrix or Polars table
        The children of the tightest run, oldest first, in the form of `centroids_`. Of very many, an evenly spaced
        selection is kept: at most 4,096 rows or 262,144 values.
    fitness_ : array of shape (n_rounds + 1, n_clusters)
        Each cluster's fitness in that run, at the start and after each round. An empty cluster has NaN.

    Examples
    --------
    >>> import numpy as np
    >>> X = np.random.default_rng(0).normal(size=(200, 5))
    >>> X[7, 2] = 12
    >>> int(ODGA().fit(X).distances(X).argmax())
    7
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = (
        CentroidDetector._parameter_constraints | BREEDING_CONSTRAINTS
    )

    def __init__(
        self,
        contamination: float | str = DEFAULT_SHARE,
        *,
        n_clusters: int = 2,
        init: str = "scope",
        parent_rate: float = Breeding.parent_rate,
        crossover_rate: float = Breeding.crossover_rate,
        mutation_rate: float | None = None,
        n_generations: int = Breeding.n_generations,
        n_rounds: int = Breeding.n_rounds,
        max_growth: float = 1.0,
        n_runs: int = DEFAULT_RUNS,
        max_samples: int | None = SAMPLE_ROWS,
        roles: Mapping[str, str] | None = None,
        decimal: str | None = None,
        date_order: str | None = None,
        random_state: Any = 0,
        n_jobs: int | None = -1,
    ) -> None:
        self.contamination = contamination
        self.n_clusters = n_clusters
        self.init = init
        self.parent_rate = parent_rate
        self.crossover_rate = crossover_rate
        self.mutation_rate = mutation_rate
        self.n_generations = n_generations
        self.n_rounds = n_rounds
        self.max_growth = max_growth
        self.n_runs = n_runs
        self.max_samples = max_samples
        self.roles = roles
        self.decimal = decimal
        self.date_order = date_order
        self.random_state = random_state
        self.n_jobs = n_jobs

    @property
    def children_(self) -> Any:
        return in_user_units(self._lineage.children, self._model.encoder)

    @property
    def fitness_(self) -> Array:
        return self._lineage.fitness

    @property
    def _lineage(self) -> Lineage:
        return cast(Lineage, self._scorer.lineage)

    def _runs(self, points: Points, attributes: Attributes, rng: np.random.Generator) -> tuple[list[Run], Lineage]:
        rows = points.joined()
        genome = Genome.of(rows, attributes)
        evolutions = [evolve(rows, start, genome, breeding_of(self), rng) for start in self._starts(rows, rng)]
        best = min(evolutions, key=lambda evolution: evolution.clustering.inertia)
        born = best.children.shape[0]
        most = min(born, _MOST_KEPT_CHILDREN, int(_MOST_KEPT_VALUES / max(stored_per_row(best.children), 1)))
        kept = np.linspace(0, born, most, endpoint=False).astype(np.int64)
        return [Run.of(evolution.clustering) for evolution in evolutions], Lineage(best.children[kept], best.fitness)
