"""AutoODGA's score of points: the largest surprise among a few views, some of which are made of others."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from odga.detectors.auto.calibration import Calibration
from odga.detectors.auto.combiner import Combiner
from odga.detectors.auto.extremes import Extremes
from odga.detectors.auto.populations import Population
from odga.detectors.auto.view import View
from odga.encode.normal_scores import NormalScores
from odga.encode.points import Points
from odga.findings.blame import Blame, interleaved
from odga.kernels.fingerprints import RowLookup
from odga.kernels.matrix import Array, squared_norms
from odga.stored import stored
from odga.surprise import FENCE

PointView = View[Points, Blame]


@stored("combined views")
@dataclass(frozen=True)
class CombinedViews:
    """Views that see the same columns, as one view."""

    views: tuple[PointView, ...]
    combiner: Combiner
    calibration: Calibration
    normal_scores: NormalScores | None = None
    # A parent is close to itself. So the sampled rows are known by value, and score as if they had been left out.
    left_out: RowLookup | None = None

    def surprise(self, rows: Points) -> Array:
        combined = self.combiner(self.measures(rows))
        if self.left_out is not None:
            marked = rows.marked_cells(with_surprises=True)
            self.left_out.recall(marked, np.sqrt(squared_norms(marked)), combined)
        return self.calibration(combined)

    def blame(self, rows: Points) -> Blame:
        """From the view that adds most to each row's score."""
        seen = self._seen(rows)
        surprises = [view.surprise(seen) for view in self.views]
        weighted = np.max(self.combiner.weights, axis=0).clip(max=0.5)[:, None] * np.vstack(surprises)
        owners = np.repeat(np.arange(len(surprises)), [len(measures) for measures in surprises])
        blame = _blame_by(self.views, owners[weighted.argmax(axis=0)], seen)
        if self.normal_scores is None or blame.band is None:
            return blame
        return replace(blame, band=self.normal_scores.undo(blame.band))

    def measures(self, rows: Points) -> Array:
        seen = self._seen(rows)
        return np.vstack([view.surprise(seen) for view in self.views])

    def _seen(self, rows: Points) -> Points:
        return rows if self.normal_scores is None else self.normal_scores(rows)


@stored("auto scorer")
@dataclass(frozen=True)
class AutoScorer:
    """Cells and words are scored apart, so that a long text cannot drown the other columns."""

    views: tuple[PointView, ...]
    populations: tuple[Population, ...] = ()

    def score(self, points: Points) -> Array:
        return np.asarray(self._surprises(points).max(axis=0))

    def blame(self, points: Points) -> Blame:
        """From the view that gave the score. But a cell beyond the fence on its own is the plainer reason."""
        surprises = self._surprises(points)
        alone = np.array([[isinstance(view, Extremes)] for view in self.views]) & (surprises > FENCE)
        return _blame_by(self.views, np.where(alone, np.inf, surprises).argmax(axis=0), points)

    def measures(self, points: Points) -> Array:
        """The views' surprises before they are combined: measures by rows."""
        return np.vstack([view.measures(points) for view in self.views if isinstance(view, CombinedViews)])

    def _surprises(self, points: Points) -> Array:
        """Views by rows. A row's cells are no stranger than they are within a small population of its own."""
        surprises = np.array([view.surprise(points) for view in self.views])
        of_cells = surprises[: -1 if points.words else None]
        for population in self.populations:
            np.minimum(of_cells, population.surprise(points), out=of_cells)
        return surprises


def _blame_by(views: Sequence[PointView], chosen: Array, points: Points) -> Blame:
    """Each row from its chosen view."""
    parts = [(np.flatnonzero(chosen == place), views[place]) for place in np.unique(chosen)]
    return interleaved([(rows, view.blame(points[rows])) for rows, view in parts], points)
