"""The baseline of He, Xu and Deng (2003)."""

from collections.abc import Mapping
from numbers import Real
from typing import Any, ClassVar

import numpy as np

from odga.detectors.constraints import Interval, StrOptions
from odga.detectors.fitting import SAMPLE_ROWS
from odga.detectors.paper.centroid_base import DEFAULT_RUNS, DEFAULT_SHARE, CentroidDetector
from odga.detectors.paper.centroid_model import Run
from odga.detectors.paper.large_clusters import large_clusters
from odga.detectors.paper.squeezer import categorical_values, squeeze
from odga.encode.points import Attributes, Points
from odga.kernels.kmeans import Clustering, from_labels, kmeans


class FindCBLOF(CentroidDetector):
    """The cluster-based local outlier factor: a row's distance to the nearest large cluster.

    Parameters
    ----------
    clusterer : "kmeans" or "squeezer"
        Squeezer, the original, treats every attribute as a category and cuts measurements into five equal bins. It
        finds up to 32 clusters, and ignores `n_clusters` and `init`.
    weighted : bool
        Multiply by the size of the row's own cluster, the one with the nearest centroid. The original does, which
        makes the rows of a small cluster look ordinary.
    alpha : float in (0, 1]
        The large clusters end where they hold this share of the rows,
    beta : float, at least 1
        or where the next cluster is this many times smaller.
    similarity : float in [0, 1] or None
        Squeezer's threshold: the share of its values that a row must have in common with a cluster to join it. None
        is that of two random rows, plus one value.
    contamination, n_clusters, init, n_runs, max_samples, roles, decimal, date_order, random_state, n_jobs
        As for every `CentroidDetector`.
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = CentroidDetector._parameter_constraints | {
        "clusterer": [StrOptions({"kmeans", "squeezer"})],
        "weighted": ["boolean"],
        "alpha": [Interval(Real, 0, 1, closed="right")],
        "beta": [Interval(Real, 1, None, closed="left")],
        "similarity": [Interval(Real, 0, 1, closed="both"), None],
    }

    def __init__(
        self,
        contamination: float | str = DEFAULT_SHARE,
        *,
        n_clusters: int = 8,
        init: str = "rows",
        clusterer: str = "kmeans",
        weighted: bool = False,
        alpha: float = 0.9,
        beta: float = 5.0,
        similarity: float | None = None,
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
        self.clusterer = clusterer
        self.weighted = weighted
        self.alpha = alpha
        self.beta = beta
        self.similarity = similarity
        self.n_runs = n_runs
        self.max_samples = max_samples
        self.roles = roles
        self.decimal = decimal
        self.date_order = date_order
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _runs(self, points: Points, attributes: Attributes, rng: np.random.Generator) -> tuple[list[Run], None]:
        runs = []
        for clustering in self._clusterings(points, attributes, rng):
            is_large = large_clusters(clustering.sizes, self.alpha, self.beta)
            runs.append(Run.of(clustering, clustering.sizes if self.weighted else None, is_anchor=is_large))
        return runs, None

    def _clusterings(self, points: Points, attributes: Attributes, rng: np.random.Generator) -> list[Clustering]:
        rows = points.joined()
        if self.clusterer == "kmeans":
            return [kmeans(rows, start) for start in self._starts(rows, rng)]
        values = categorical_values(points, attributes)
        orders = [rng.permutation(len(points)) for _ in range(self.n_runs)]
        return [from_labels(rows, squeeze(values, self.similarity, order)) for order in orders]
