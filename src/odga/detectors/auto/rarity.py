"""The rarity view: values that are unlikely on their own, whatever else their row holds."""

from dataclasses import dataclass, replace

import numpy as np

from odga.encode.points import Points
from odga.findings.blame import Blame, blame_on_cells
from odga.kernels.matrix import Array, row_maxima, squared_norms
from odga.stored import stored
from odga.surprise import RankScale

_BINS = 4097
_TAME_CELL = 8  # standard deviations: one absurd cell makes no column skewed


@stored("rarity")
@dataclass(frozen=True)
class Rarity:
    """It has three measures: how rare the row's rarest value is, how rare all its values are, and how low they lie.

    The last is for skewed columns, such as amounts. Those end near zero, so distances find only their high values.
    """

    columns: Array  # those whose values recur
    rarities: Array  # by column and bin of the normal score: the logarithm of a typical value's count over this one's
    skewed: Array  # those with a long tail of high values
    scales: tuple[RankScale, ...] = ()
    bins_per_unit: int = 256

    @classmethod
    def fit(cls, rows: Points, plain: Points) -> tuple["Rarity", Array]:
        """The view, and the surprises of each row. `plain` are the same rows without normal scores."""
        cells = plain.present_cells()
        columns = np.flatnonzero(np.count_nonzero(cells[1:] == cells[:-1], axis=0) > 2)
        tame = plain.cells.clip(-_TAME_CELL, _TAME_CELL)
        skewed = np.flatnonzero((tame * tame * tame).mean(axis=0) > 1)
        view = cls(columns, np.zeros((len(columns), _BINS), np.float32), skewed)
        counts = np.bincount(view._bins(rows).ravel(), minlength=view.rarities.size).reshape(-1, _BINS)
        logs = np.log(counts.clip(1).astype(np.float32))
        view = replace(
            view, rarities=np.einsum("ij,ij->i", logs, counts.astype(np.float32))[:, None] / len(rows) - logs
        )
        view = replace(view, scales=tuple(map(RankScale.fit, view._measures(rows))))
        return view, view.surprise(rows)

    def surprise(self, rows: Points) -> Array:
        return np.array([scale(measure) for scale, measure in zip(self.scales, self._measures(rows), strict=True)])

    def blame(self, rows: Points) -> Blame:
        return blame_on_cells(np.square(rows.cells, dtype=np.float64), rows)

    def _measures(self, rows: Points) -> tuple[Array, ...]:
        rarities = self.rarities.take(self._bins(rows), mode="wrap")
        low = rows.cells.take(self.skewed, axis=1).clip(None, np.float32(0))
        return row_maxima(rarities), np.einsum("ij->i", rarities), np.sqrt(squared_norms(low))

    def _bins(self, rows: Points) -> Array:
        width = self.rarities.shape[1]
        bins = np.rint(rows.cells.take(self.columns, axis=1) * self.bins_per_unit).clip(-(width // 2), width // 2)
        bins += np.arange(width // 2, self.rarities.size, width, dtype=np.float32)
        return np.asarray(bins.astype(np.intp))
