"""The baseline of Ahmed and Mahmood (2013)."""

from collections.abc import Mapping
from numbers import Real
from typing import Any, ClassVar

import numpy as np

from odga.detectors.constraints import Interval
from odga.detectors.fitting import SAMPLE_ROWS
from odga.detectors.paper.centroid_base import DEFAULT_RUNS, DEFAULT_SHARE, CentroidDetector
from odga.detectors.paper.centroid_model import Run, least_distance
from odga.detectors.paper.removal import odc
from odga.encode.points import Attributes, Points


class ODC(CentroidDetector):
    """Outlier detection and clustering: k-means that removes far rows in each of its iterations.

    Every row, removed or new, is scored by the ratio that the removal tests: its distance to the nearest final
    centroid, over that cluster's mean distance.

    Parameters
    ----------
    factor : float, at least 1
        The method's p: a row is removed if it lies farther out than this many times its cluster's mean distance.
        No more than half of the rows are removed.
    contamination, n_clusters, init, n_runs, max_samples, roles, decimal, date_order, random_state, n_jobs
        As for every `CentroidDetector`.
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = CentroidDetector._parameter_constraints | {
        "factor": [Interval(Real, 1, None, closed="left")],
    }

    def __init__(
        self,
        contamination: float | str = DEFAULT_SHARE,
        *,
        n_clusters: int = 2,
        init: str = "rows",
        factor: float = 2.0,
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
        self.factor = factor
        self.n_runs = n_runs
        self.max_samples = max_samples
        self.roles = roles
        self.decimal = decimal
        self.date_order = date_order
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _runs(self, points: Points, attributes: Attributes, rng: np.random.Generator) -> tuple[list[Run], None]:
        rows, runs = points.joined(), []
        for start in self._starts(rows, rng):
            clustering, _ = odc(rows, points.unplaced(), start, self.factor)
            runs.append(Run.of(clustering, 1 / np.maximum(clustering.mean_distances, least_distance(points))))
        return runs, None
