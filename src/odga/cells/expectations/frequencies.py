"""How often a value occurs, beside how often its column's values do."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from odga.cells.expectation import ODD, ColumnExpectation, Facts, Reading, misfit_of
from odga.cells.rows import CellRows
from odga.cells.scale import FEW_ROWS
from odga.cells.suspects import CellKind, Remark
from odga.cells.tally import Counts, places_among
from odga.kernels.matrix import Array
from odga.stored import stored


@stored("frequency")
@dataclass(frozen=True)
class Frequency(ColumnExpectation):
    family, kind = "frequency", CellKind.RARE

    column: str
    counts: Counts  # in the sample, of the values that occur twice
    singles: int

    @classmethod
    def fit(cls, sample: CellRows, column: str) -> "Frequency | None":
        keys = sample.keys(column)
        counts, n = Counts.of(keys[keys != 0], fewest=2), np.count_nonzero(keys)
        singles = int(n - counts.counts.sum())
        # Beside a heap, such as of zeros, a measurement may be new in every row.
        return (
            cls(column, counts, singles) if 2 * singles * (FEW_ROWS if sample.is_measured(column) else 1) < n else None
        )

    @property
    def can_object(self) -> bool:
        return bool(self._misfits[1].max() > ODD)

    def read(self, rows: CellRows, column: str) -> Reading:
        keys = rows.keys(column)
        places, counts = places_among(self.counts.hashes, keys), np.append(self.counts.counts, 1.0)
        misfit = np.where(keys == 0, np.nan, np.interp(counts, *self._misfits).take(places))
        return Reading(misfit, lambda: self._facts(counts[places]), lambda row: self._remark(counts[places[row]]))

    def _facts(self, counts: Array) -> Facts:
        ordered, n = self._ordered, self._ordered.sum() + self.singles
        return {
            "count": counts,
            "share": counts / n,
            "share as rare": self._share_up_to(counts),
            "next count": np.append(ordered, n)[np.searchsorted(ordered, 2 * np.nan_to_num(counts), "right")] / counts,
            "singles": self.singles,
            "share of singles": self.singles / n,
            "pairs for each single": np.sum(ordered == 2) / (self.singles + 1),
            "common values": np.sum(ordered > FEW_ROWS),
            "commonest": ordered[-1] / n,
        }

    def _remark(self, count: float) -> Remark:
        rows = "hardly any other row has it" if count <= FEW_ROWS else "few other rows have it"
        return Remark(rows, "has a rare value")

    def _share_up_to(self, counts: Array) -> Array:
        totals = np.cumsum([self.singles + 1, *self._ordered])
        return np.asarray(totals[np.searchsorted(self._ordered, counts, "right")] / totals[-1])

    @cached_property
    def _misfits(self) -> tuple[Array, Array]:
        """By count. Where a few values fill half the column, any that is far rarer than those is heard."""
        counts = np.unique([1, *self._ordered])
        shares = self._share_up_to(counts)
        usual = counts[np.searchsorted(shares, 1 / 2)]
        return counts, np.maximum(misfit_of(shares), (ODD + 1e-9) * (misfit_of(counts / usual) > ODD) * (counts <= 2))

    @cached_property
    def _ordered(self) -> Array:
        return np.sort(self.counts.counts.astype(np.float64))
