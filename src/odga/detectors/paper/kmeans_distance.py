"""The plainest of the paper's baselines."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from odga.detectors.fitting import SAMPLE_ROWS
from odga.detectors.paper.centroid_base import DEFAULT_RUNS, DEFAULT_SHARE, CentroidDetector
from odga.detectors.paper.centroid_model import Run
from odga.encode.points import Attributes, Points
from odga.kernels.kmeans import kmeans


class KMeansDistance(CentroidDetector):
    """Scores a row by its distance to the nearest k-means centroid.

    Parameters
    ----------
    contamination, n_clusters, init, n_runs, max_samples, roles, decimal, date_order, random_state, n_jobs
        As for every `CentroidDetector`.
    """

    def __init__(
        self,
        contamination: float | str = DEFAULT_SHARE,
        *,
        n_clusters: int = 2,
        init: str = "rows",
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
        self.n_runs = n_runs
        self.max_samples = max_samples
        self.roles = roles
        self.decimal = decimal
        self.date_order = date_order
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _runs(self, points: Points, attributes: Attributes, rng: np.random.Generator) -> tuple[list[Run], None]:
        rows = points.joined()
        return [Run.of(kmeans(rows, start)) for start in self._starts(rows, rng)], None
