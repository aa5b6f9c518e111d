"""A column's cells, seen in the ways that the rules for roles ask about."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from odga.encode.identifiers import Named, named_by_values
from odga.encode.series import as_text, distinct_cells
from odga.parsing.clocks import is_clock, is_iso_duration
from odga.parsing.dates import parse_dates
from odga.parsing.levels import level_keys
from odga.parsing.numbers import Notation
from odga.parsing.text import fold, fold_all

_PROBE = 20  # cells that are tried before a whole column is


@dataclass
class ColumnCells:
    """A column with what is known of it. Most columns of numbers are settled without a look at their text."""

    series: pl.Series
    notation: Notation  # in which `numbers` were read
    numbers: NDArray[np.float64]
    formatted: NDArray[np.intp]  # the rows that hold neither a plain number nor a plain gap
    sign: str | None = ""

    @property
    def name(self) -> str:
        return self.series.name

    @cached_property
    def named(self) -> Named:
        return named_by_values(self.name, self.finite)

    @cached_property
    def present(self) -> int:
        return len(self.numbers) - int(np.count_nonzero(np.isnan(self.numbers)))

    @cached_property
    def finite(self) -> NDArray[np.float64]:
        is_finite = np.isfinite(self.numbers)
        return self.numbers if is_finite.all() else self.numbers[is_finite]

    @cached_property
    def strays(self) -> Counter[str]:
        """The cells that are no numbers, folded."""
        rows = self.formatted[np.isinf(self.numbers[self.formatted])]
        return self._folded(rows)

    @cached_property
    def days(self) -> tuple[NDArray[np.float64], Counter[str]]:
        """The dates, and the cells that are none, folded."""
        days = parse_dates(self.text).fill_null(np.inf).to_numpy()
        return days[np.isfinite(days)], self._folded(np.flatnonzero(np.isinf(days)))

    @cached_property
    def are_clocks(self) -> bool:
        if not (len(self.formatted) and len(self.finite)):
            return False
        first = fold(self.text[int(np.isfinite(self.numbers).argmax())])
        return self.notation.in_minutes or is_clock(first) or is_iso_duration(first)

    @cached_property
    def text(self) -> pl.Series:
        return as_text(self.series)

    @cached_property
    def probe(self) -> list[str]:
        """A few of the cells that are not missing, from all along the column."""
        rows = np.flatnonzero(~np.isnan(self.numbers))
        return [self.text[row] for row in rows[:: max(1, len(rows) // _PROBE)].tolist()]

    @cached_property
    def levels(self) -> dict[str, tuple[str, int]]:
        """Each level's commonest spelling and its count, by its key."""
        distinct, places = distinct_cells(self.text)
        stripped, among = distinct_cells(distinct.str.strip_chars())
        counts = np.bincount(among[places]).tolist()
        spellings = zip(stripped.to_list(), counts, level_keys(stripped).to_list(), strict=True)
        levels: dict[str, tuple[str, int]] = {}
        for cell, count, key in sorted(spellings, key=lambda spelling: (-spelling[1], spelling[0])):
            if key:
                commonest, total = levels.get(key, (cell, 0))
                levels[key] = (commonest, total + count)
        return levels

    def _folded(self, rows: NDArray[np.intp]) -> Counter[str]:
        if not len(rows):
            return Counter()
        distinct, places = distinct_cells(self.text.gather(rows))
        counts: Counter[str] = Counter()
        for cell, count in zip(fold_all(distinct).to_list(), np.bincount(places).tolist(), strict=True):
            counts[cell] += count
        return counts
