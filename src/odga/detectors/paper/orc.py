"""The baseline of Hautamäki et al. (2005)."""

from collections.abc import Mapping
from numbers import Real
from typing import Any, ClassVar

import numpy as np

from odga.detectors.constraints import Interval, StrOptions
from odga.detectors.fitting import SAMPLE_ROWS
from odga.detectors.paper.centroid_base import COUNT, DEFAULT_RUNS, DEFAULT_SHARE, CentroidDetector
from odga.detectors.paper.centroid_model import Run, least_distance
from odga.detectors.paper.removal import largest_distances, orc
from odga.encode.points import Attributes, Points


class ORC(CentroidDetector):
    """Outlier removal clustering: k-means, then rounds of removing the farthest rows and clustering again.

    Every row, removed or new, is scored by its distance to the nearest final centroid.

    Parameters
    ----------
    cutoff : float in (0, 1]
        The method's T: a round removes the rows beyond this share of the largest distance.
    n_rounds : int
        The method's I. The rounds end early rather than remove more than half of the rows.
    largest : "global" or "cluster"
        Whether the largest distance is that of all rows or of the row's cluster; sources differ. With "cluster", the
        score is divided by it too.
    contamination, n_clusters, init, n_runs, max_samples, roles, decimal, date_order, random_state, n_jobs
        As for every `CentroidDetector`.
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = CentroidDetector._parameter_constraints | {
        "cutoff": [Interval(Real, 0, 1, closed="right")],
        "n_rounds": [COUNT],
        "largest": [StrOptions({"global", "cluster"})],
    }

    def __init__(
        self,
        contamination: float | str = DEFAULT_SHARE,
        *,
        n_clusters: int = 2,
        init: str = "rows",
        cutoff: float = 0.9,
        n_rounds: int = 5,
        largest: str = "global",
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
        self.cutoff = cutoff
        self.n_rounds = n_rounds
        self.largest = largest
        self.n_runs = n_runs
        self.max_samples = max_samples
        self.roles = roles
        self.decimal = decimal
        self.date_order = date_order
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _runs(self, points: Points, attributes: Attributes, rng: np.random.Generator) -> tuple[list[Run], None]:
        rows, per_cluster, runs = points.joined(), self.largest == "cluster", []
        for start in self._starts(rows, rng):
            clustering, _ = orc(rows, points.unplaced(), start, self.cutoff, self.n_rounds, per_cluster)
            weights = 1 / np.maximum(largest_distances(clustering), least_distance(points))
            runs.append(Run.of(clustering, weights if per_cluster else None))
        return runs, None
