"""A scored column: what was learnt of it, and how its cells become features."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_array

from odga.encode.layout import Kind
from odga.encode.series import as_text
from odga.encode.words import words_in
from odga.parsing.booleans import parse_boolean
from odga.parsing.clocks import show_clock
from odga.parsing.dates import parse_dates, show_date
from odga.parsing.levels import level_key

KINDS = {"number": Kind.NUMBER, "boolean": Kind.NUMBER, "date": Kind.DATE, "category": Kind.LEVEL, "text": Kind.WORD}
OTHER_LEVEL, MISSING_LEVEL, OTHER_WORDS = "any other value", "missing", "other words"


@dataclass(frozen=True)
class Column:
    name: str
    role: str  # one of KINDS; a constant column has the role of its one value
    values: tuple[str, ...] = ()  # a category's levels, a text's words, or a boolean's words for no and yes
    decimal: str = "."
    unit: str = ""  # written after the numbers, as in "12 kg"
    clock: bool = False  # the numbers are the seconds of times or durations
    date_order: str | None = None

    @cached_property
    def labels(self) -> tuple[str, ...]:
        """What to call each of the column's features."""
        if self.role == "category":
            return (*self.values, OTHER_LEVEL, MISSING_LEVEL)
        return (*self.values, OTHER_WORDS) if self.role == "text" else (self.name,)

    def show(self, value: float) -> str:
        """A number, date or boolean feature as a user would read it."""
        value = float(value)
        if not math.isfinite(value):
            return MISSING_LEVEL if math.isnan(value) else "unreadable"
        if self.role == "boolean":
            return self.values[value >= 0.5]
        if self.role == "date":
            return show_date(value)
        if self.clock:
            return show_clock(value)
        return f"{value:.0f}" if 1e5 <= abs(value) < 1e15 else f"{value + 0.0:.6g}"

    def encode(self, cells: pl.Series) -> NDArray[np.float64] | csr_array:
        """The features of any column but one of numbers, which are read many columns at a time."""
        text = as_text(cells).fill_null("")
        if self.role == "date":
            return parse_dates(text, self.date_order).fill_null(np.inf).to_numpy()
        if self.role == "text":
            words = words_in(text)
            return self._counts(len(text), words["row"].to_numpy(), self._word_features(words["word"]))
        distinct = text.unique()
        read = parse_boolean if self.role == "boolean" else self._level_feature
        codes = _look_up(text, distinct, [float(read(cell)) for cell in distinct.to_list()])
        return codes if self.role == "boolean" else self._counts(len(text), np.arange(len(text)), codes)

    @cached_property
    def _levels(self) -> dict[str, int]:
        return {level_key(value): feature for feature, value in enumerate(self.values)} | {"": len(self.values) + 1}

    def _level_feature(self, cell: str) -> int:
        return self._levels.get(level_key(cell), len(self.values))

    def _word_features(self, words: pl.Series) -> NDArray[np.float64]:
        known = words.cast(pl.Enum(self.values), strict=False).to_physical()
        return known.cast(pl.Float64).fill_null(len(self.values)).to_numpy()

    def _counts(self, n_rows: int, rows: NDArray[np.int64], features: NDArray[np.float64]) -> csr_array:
        places = (rows.astype(np.int32), features.astype(np.int32))
        return csr_array((np.ones(len(rows)), places), shape=(n_rows, len(self.labels)))


def _look_up(text: pl.Series, distinct: pl.Series, values: list[float]) -> NDArray[np.float64]:
    positions = text.cast(pl.Enum(distinct)).to_physical().to_numpy()
    return np.array(values, dtype=np.float64).take(positions.astype(np.intp))
