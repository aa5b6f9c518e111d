"""Values that are far more, or far less, frequent than their column's values are.

Both have innocent causes too, so they count only in a table that other checks have shown to be dirty.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from odga.cells.cell_checks import Count, Doubt, Doubted, Remark, doubted_rows, places_in
from odga.cells.suspects import CellKind
from odga.encode.table_cells import TableCells
from odga.kernels.matrix import Array
from odga.stored import stored

_FEWEST_ROWS = 50
_MOST_CODES = 30


@dataclass(frozen=True)
class Overused:
    count: Count

    def clause(self) -> str:
        return f"it stands in {self.count} rows, though nearly every other value of the column stands in one"

    def pattern(self) -> str:
        return "copied from another row"

    def expected(self) -> str:
        return ""


@stored("copied values")
@dataclass(frozen=True)
class Copies:
    """Values that were filled down or pasted into a column of unique values."""

    column: str
    values: Array  # sorted hashes
    counts: Array
    rows_per_sampled: float
    confidence: float = 0.65

    @classmethod
    def fit(cls, sample: TableCells, column: str, rows_per_sampled: float) -> "Copies | None":
        keys = sample.keys(column)
        values, counts = np.unique(keys[keys != 0], return_counts=True)
        once, twice = np.count_nonzero(counts == 1), np.count_nonzero(counts == 2)
        is_heap = counts >= 3
        # Where values repeat by nature, more of them do so twice than many times.
        if once < max(_FEWEST_ROWS, 0.5 * counts.sum()) or twice > 0.06 * once or counts[is_heap].sum() < 3 * twice:
            return None
        # One value that dwarfs the rest is a default, a floor or a cap.
        is_heap &= counts <= counts[is_heap].sum() / 2
        if np.count_nonzero(is_heap) < 3:
            return None
        return cls(column, values[is_heap], counts[is_heap], rows_per_sampled)

    def doubts(self, rows: TableCells) -> Iterator[Doubted]:
        if self.column in rows:
            places, is_copy = places_in(self.values, rows.keys(self.column))
            doubts = {
                place: Doubt(CellKind.DUPLICATE, self.confidence, None, self._evidence(place))
                for place in set(places[is_copy].tolist())
            }
            yield from doubted_rows(self.column, np.flatnonzero(is_copy), places[is_copy], doubts)

    def _evidence(self, place: int) -> Overused:
        return Overused(Count(int(self.counts[place]), self.rows_per_sampled))


@stored("stray numbers")
@dataclass(frozen=True)
class Strays:
    """Numbers that are none of their column's few codes."""

    column: str
    codes: Array
    confidence: float = 0.65

    @classmethod
    def fit(cls, sample: TableCells, column: str) -> "Strays | None":
        numbers = sample.numbers(column)
        values, counts = np.unique(numbers[np.isfinite(numbers)], return_counts=True)
        order = np.argsort(-counts, kind="stable")
        ranked = counts[order[: _MOST_CODES + 1]]
        # Counts and measurements thin out by degrees. Codes end at a cliff.
        cliffs = np.flatnonzero((ranked[:-1] >= 2.5 * ranked[1:]) & (ranked[:-1] >= 20))
        if not len(cliffs):
            return None
        codes, rest = np.split(order, [cliffs[-1] + 1])
        # One frequent value among scattered ones is a zero, or a filled gap, among measurements.
        is_dust = len(rest) >= 10 and counts[rest[0]] <= 0.015 * counts.sum() <= counts[codes[-1]] / 2
        if len(codes) < 2 or not is_dust or counts[codes].sum() < 0.4 * counts.sum():
            return None
        return cls(column, np.sort(values[codes]))

    def doubts(self, rows: TableCells) -> Iterator[Doubted]:
        numbers = rows.numbers(self.column)
        if len(strays := np.flatnonzero(np.isfinite(numbers) & ~np.isin(numbers, self.codes))):
            evidence = Remark(f"it is none of the column's {len(self.codes)} usual values", "none of its usual values")
            yield Doubted(self.column, strays, Doubt(CellKind.RARE, self.confidence, None, evidence))
