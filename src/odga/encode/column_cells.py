"""A column's cells, seen in the ways that the rules for roles ask about."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from odga.encode.identifiers import Named, named_as
from odga.encode.series import as_text, read_numbers
from odga.parsing.levels import level_key
from odga.parsing.numbers import unit_of
from odga.parsing.text import fold

_PROBE = 20  # cells that are tried before a whole column is
_FEWEST_VALUES = 5
_MULTIPLIERS = frozenset({"k", "m", "mn", "mio", "b", "bn", "万", "亿"})  # 45k beside 45000 is not 45


@dataclass
class ColumnCells:
    """A column with what is known of it. Most columns of numbers are settled without a look at their text."""

    series: pl.Series
    decimal: str
    numbers: NDArray[np.float64]
    strays: int
    unit: str = ""

    @cached_property
    def name(self) -> str:
        return self.series.name

    @cached_property
    def named(self) -> Named:
        return named_as(self.name)

    @cached_property
    def present(self) -> int:
        return len(self.numbers) - int(np.count_nonzero(np.isnan(self.numbers)))

    @cached_property
    def finite(self) -> NDArray[np.float64]:
        return self.numbers[np.isfinite(self.numbers)]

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
        levels: dict[str, tuple[str, int]] = {}
        spellings = Counter(cell.strip() for cell in self.text.drop_nulls().to_list())
        for cell, count in sorted(spellings.items(), key=lambda item: (-item[1], item[0])):
            if key := level_key(cell):
                commonest, total = levels.get(key, (cell, 0))
                levels[key] = (commonest, total + count)
        return levels


def with_unit(cells: ColumnCells) -> ColumnCells:
    """The cells read again, if they are numbers of which many have one and the same unit."""
    if cells.strays <= 0.1 * cells.present or not any(unit_of(fold(cell)) for cell in cells.probe):
        return cells
    units = Counter(unit for cell in cells.text.drop_nulls().to_list() if (unit := unit_of(fold(cell))))
    unit, count = min(units.items(), key=lambda item: (-item[1], item[0]))
    if count < 0.9 * cells.present and not _is_optional(unit, count, cells):
        return cells
    [(_, numbers, strays)] = read_numbers([cells.series], [(cells.decimal, unit)])
    return replace(cells, numbers=numbers, strays=strays, unit=unit)


def _is_optional(unit: str, count: int, cells: ColumnCells) -> bool:
    """Whether the cells without the unit are bare numbers. On a value or two, as in "5more", a suffix is no unit."""
    values = {cell for cell in cells.levels if unit_of(cell) == unit}
    return count >= 0.9 * cells.strays and len(values) >= _FEWEST_VALUES and unit not in _MULTIPLIERS
