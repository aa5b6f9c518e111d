"""The ordinary rows that a model keeps, to say what similar rows look like."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from odga.encode.points import Points
from odga.kernels.matrix import Array
from odga.stored import stored

_MOST_ROWS = 1024
_MOST_VALUES = 2**19
_FEWEST_ROWS = 64
_SIMILAR_ROWS = 20
_ORDINARY_SHARE = 0.95


@stored("references")
@dataclass(frozen=True)
class References:
    cells: Array  # NaN in the gaps

    @classmethod
    def choose(cls, points: Points, scores: Array, threshold: float) -> "References":
        """`points` come in random order."""
        highest = max(min(threshold, np.quantile(scores, _ORDINARY_SHARE, method="higher")), scores.min())
        count = np.clip(_MOST_VALUES // max(points.cells.shape[1], 1), _FEWEST_ROWS, _MOST_ROWS)
        chosen = np.flatnonzero(scores <= highest)[:count]
        cells = points.cells[chosen]
        return cls(cells if points.gaps is None else np.where(points.gaps[chosen], np.float32(np.nan), cells))

    def similar(self, row: Array, ignored: Array) -> Array:
        """The cells of the references that are nearest to `row` in all but the `ignored` cells."""
        if ignored.all():
            return self.cells
        counted = (~ignored).astype(np.float32)
        distances = self._squares @ counted - 2 * (self._filled @ (row * counted))
        count = min(_SIMILAR_ROWS, -(-len(self.cells) // 2))
        return np.asarray(self.cells[distances <= np.partition(distances, count - 1)[count - 1]])

    @cached_property
    def _filled(self) -> Array:
        return np.nan_to_num(self.cells)

    @cached_property
    def _squares(self) -> Array:
        return np.square(self._filled)
