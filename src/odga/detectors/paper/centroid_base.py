"""What ODGA and its four baselines share."""

from abc import abstractmethod
from dataclasses import replace
from numbers import Integral
from typing import Any, ClassVar, cast

import numpy as np

from odga.detectors.base import Detector
from odga.detectors.constraints import Interval, StrOptions
from odga.detectors.fitting import Method, Sample
from odga.detectors.fork import fork_safe
from odga.detectors.paper.centroid_model import CentroidModel, Lineage, Run, without_absurd_rows
from odga.detectors.paper.starts import random_start
from odga.detectors.paper.units import in_user_units
from odga.detectors.threshold import automatic_threshold
from odga.encode.points import Attributes, Points
from odga.kernels.matrix import Array, Matrix
from odga.surprise import LinearScale

DEFAULT_SHARE, DEFAULT_RUNS = 0.05, 10
POSITIVE = Interval(Integral, 1, None, closed="left")
COUNT = Interval(Integral, 0, None, closed="left")
CLUSTERING_CONSTRAINTS: dict[str, list[Any]] = {
    "n_clusters": [POSITIVE],
    "init": [StrOptions({"scope", "rows"})],
    "n_runs": [POSITIVE],
}


class CentroidDetector(Detector):
    """A detector that measures distances to centroids. A subclass implements `_runs`.

    Parameters
    ----------
    contamination : float in [0, 0.5] or "auto"
        The share of the fitted rows to flag. The default is the paper's 5%.
    n_clusters : int
        The k of k-means. Fewer clusters remain if the rows cannot fill so many.
    init : "scope" or "rows"
        Start from random points within each attribute's range, or from random rows.
    n_runs : int
        Runs from new random starts, the paper's Runtimes. A row's distance is its mean over them.
    max_samples : int or None
        The most rows to learn from, drawn uniformly. None is all of them.
    roles, decimal, date_order, random_state, n_jobs
        As for every `Detector`.

    Attributes
    ----------
    centroids_ : array, CSR matrix or Polars table
        Those of the tightest run, in the input's units. A table gives its numbers and each category's commonest
        level. A matrix of word counts gives TF-IDF weights.
    cluster_sizes_ : array
        How many of the rows that it learnt from belong to each centroid.
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = (
        Detector._parameter_constraints | CLUSTERING_CONSTRAINTS | {"max_samples": [POSITIVE, None]}
    )

    n_clusters: int
    init: str
    n_runs: int
    max_samples: int | None

    @abstractmethod
    def _runs(
        self, points: Points, attributes: Attributes, rng: np.random.Generator
    ) -> tuple[list[Run], Lineage | None]:
        """Cluster the points `n_runs` times."""

    def distances(self, X: Any) -> Array:
        """The method's own measure for each row, among the encoded columns. `outlier_score` only rescales it."""
        unscaled = replace(self._model, scorer=replace(self._scorer, scale=LinearScale(0.0, 1.0)))
        return fork_safe(unscaled.scores, X, self.n_jobs)

    @property
    def centroids_(self) -> Any:
        return in_user_units(self._scorer.runs[0].centroids, self._model.encoder)

    @property
    def cluster_sizes_(self) -> Array:
        return self._scorer.runs[0].sizes

    @property
    def _scorer(self) -> CentroidModel:
        return cast(CentroidModel, self._model.scorer)

    def _method(self) -> Method:
        return Method(type(self).__name__, self.get_params(), self._learn, automatic_threshold, self.max_samples)

    def _learn(self, sample: Sample, rng: np.random.Generator) -> CentroidModel:
        runs, lineage = self._runs(without_absurd_rows(sample.points), sample.encoder.attributes, rng)
        return CentroidModel.fit(runs, sample.points, lineage)

    def _starts(self, rows: Matrix, rng: np.random.Generator) -> list[Array]:
        """Drawn before anything else, so that methods with the same seed and `init` start alike."""
        return [random_start(rows, self.n_clusters, self.init, rng) for _ in range(self.n_runs)]
