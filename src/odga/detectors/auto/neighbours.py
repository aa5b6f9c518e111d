"""The neighbours view: remote rows and small groups lie far from every neighbourhood of parents."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from odga.encode.points import Points
from odga.findings.blame import Blame, blame_on_cells
from odga.kernels.chunks import cache_blocks
from odga.kernels.matrix import Array, nearest, squared_distances, squared_norms
from odga.stored import stored
from odga.surprise import LinearScale

_NEIGHBOURHOODS = 64
_MOST_PARENTS = 1024
_NEIGHBOUR_SHARE = 0.2  # so many that a small group of outliers cannot vouch for itself
# In few columns most rows have very close neighbours, and a row a little further out is not strange for that.
_LEAST_STEP = 0.7


@stored("neighbours")
@dataclass(frozen=True)
class Neighbours:
    """The mean squared distance to some rows is that to their mean plus their variance, so no parent is kept."""

    centres: Array
    variances: Array
    scale: LinearScale
    rare_weight: float = 1.35  # of a level or a gap that is too rare to have a place

    @classmethod
    def fit(cls, rows: Points, is_parent: Array) -> tuple["Neighbours", Array]:
        """The view, and the surprise of each row with that row left out. Rows come in random order."""
        parents = np.flatnonzero(is_parent)[:_MOST_PARENTS]
        cells, anchors = rows.cells[parents], parents[:_NEIGHBOURHOODS]
        count = min(len(parents), max(3, round(_NEIGHBOUR_SHARE * len(parents))))
        weights = np.zeros((len(anchors), len(parents)), np.float32)
        np.put_along_axis(weights, nearest(squared_distances(cells[: len(anchors)], cells), count), 1 / count, axis=1)
        centres = weights @ cells
        variances = np.maximum(weights @ squared_norms(cells) - squared_norms(centres), 0)

        # Leaving a member out removes one distance of zero from the mean, and a new row anchors no neighbourhood.
        squared = squared_distances(rows.cells, centres) + variances
        squared[parents] /= np.maximum(1 - weights.T, 0.5)
        if len(anchors) > 1:
            squared[anchors, np.arange(len(anchors))] = np.inf
        distances = np.sqrt(squared.min(axis=1) + cls.rare_weight**2 * squared_norms(rows.surprises))
        scale = LinearScale.fit(distances, _LEAST_STEP)
        return cls(centres, variances, scale), scale(distances)[None]

    def surprise(self, rows: Points) -> Array:
        """Of the root mean square distance to the rows of the closest neighbourhood."""
        blocks = cache_blocks(len(rows), len(self.centres))
        squared = np.concatenate([self._relative_distances(rows.cells[block]).min(axis=0) for block in blocks])
        squared += squared_norms(rows.cells)
        return self.scale(np.sqrt(np.maximum(squared, 0) + self.rare_weight**2 * squared_norms(rows.surprises)))[None]

    def blame(self, rows: Points) -> Blame:
        offsets = rows.cells - self.centres[self._relative_distances(rows.cells).argmin(axis=0)]
        return blame_on_cells(np.square(offsets / self.rare_weight, dtype=np.float64), rows)

    def _relative_distances(self, cells: Array) -> Array:
        """Neighbourhoods by rows: the mean squared distances, less each row's own squared length."""
        distances = self._directions @ cells.T
        distances += self._offsets
        return distances

    @cached_property
    def _directions(self) -> Array:
        return -2 * self.centres

    @cached_property
    def _offsets(self) -> Array:
        return np.asarray(squared_norms(self.centres) + self.variances)[:, None]
