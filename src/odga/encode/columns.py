"""A scored column: what was learnt of it, and how its cells become features."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_array

from odga.encode.layout import Kind
from odga.encode.series import as_text, distinct_cells, read_numbers
from odga.encode.words import words_in
from odga.parsing.booleans import parse_boolean
from odga.parsing.clocks import show_clock
from odga.parsing.dates import days_of, parse_dates, show_date
from odga.parsing.levels import level_keys
from odga.parsing.numbers import Notation
from odga.parsing.text import fold_all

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
    sign: str | None = None  # this and the next three are as in `Notation`
    gap_words: tuple[str, ...] = ()
    reads_estimates: bool = False
    in_minutes: bool = False
    usual_gap: str = MISSING_LEVEL  # what most cells without a value say
    is_zoned: bool = False  # so that its cells show other hours than those of UTC, in which they are read

    @cached_property
    def labels(self) -> tuple[str, ...]:
        """What to call each of the column's features."""
        if self.role == "category":
            return (*self.values, OTHER_LEVEL, MISSING_LEVEL)
        return (*self.values, OTHER_WORDS) if self.role == "text" else (self.name,)

    @cached_property
    def notation(self) -> Notation:
        return Notation(self.decimal, self.unit, self.sign, self.gap_words, self.reads_estimates, self.in_minutes)

    @property
    def zone_label(self) -> str:
        return " UTC" * self.is_zoned

    def show(self, value: float) -> str:
        """A number, date or boolean feature as a user would read it."""
        value = float(value)
        if not math.isfinite(value):
            return self.usual_gap if math.isnan(value) else "unreadable"
        if self.role == "boolean":
            return self.values[value >= 0.5]
        if self.role == "date":
            return show_date(value, self.zone_label)
        if self.clock:
            return show_clock(value, self.in_minutes)
        text = f"{value + 0.0:.12g}"  # An amount keeps its cents.
        if float(text) != value or "e+" in text:
            text = f"{value:.0f}" if 1e5 <= abs(value) < 1e15 else f"{value + 0.0:.6g}"
        return text.replace(".", self.decimal)

    def numbers(self, cells: pl.Series) -> NDArray[np.float64]:
        """Of a number, date or boolean column. NaN is a missing cell; infinity an unreadable one."""
        if self.role == "number":
            return read_numbers([cells], [self.notation])[cells.name].values
        if self.role == "date":
            return self._days(cells)
        if cells.dtype == pl.Boolean:
            return cells.cast(pl.Float64).to_numpy()
        distinct, places = distinct_cells(cells)
        return np.array([parse_boolean(cell) for cell in distinct.to_list()], np.float64)[places]

    def levels(self, cells: pl.Series) -> NDArray[np.int32]:
        """Of a category: each cell's place in `labels`."""
        text = as_text(cells)
        known = text.cast(self._enum, strict=False).to_physical()
        places = known.cast(pl.Int32).fill_null(len(self.values) + 1).to_numpy(writable=True)
        if known.null_count() > text.null_count():
            rest = (known.is_null() & text.is_not_null()).arg_true()
            distinct, among = distinct_cells(text.gather(rest))
            found = [self._levels.get(key, len(self.values)) for key in level_keys(distinct).to_list()]
            places[rest.to_numpy()] = np.array(found)[among]
        return places

    def word_counts(self, cells: pl.Series) -> csr_array:
        """Of a text: rows by `labels`."""
        words = words_in(as_text(cells).fill_null(""))
        known = words["word"].cast(self._enum, strict=False).to_physical().cast(pl.Int32).fill_null(len(self.values))
        places = (words["row"].to_numpy().astype(np.int32), known.to_numpy())
        return csr_array((np.ones(len(words)), places), shape=(len(cells), len(self.labels)))

    def _days(self, cells: pl.Series) -> NDArray[np.float64]:
        if cells.dtype in (pl.Date, pl.Datetime) and (days := days_of(cells)).null_count() == cells.null_count():
            return days.to_numpy()
        text = as_text(cells)
        days = parse_dates(text, self.date_order)
        if self.gap_words and days.has_nulls():
            unread = days.is_null().arg_true()
            days.scatter(unread.filter(fold_all(text.gather(unread)).is_in(self.gap_words)), np.nan)
        return days.fill_null(np.inf).to_numpy()

    @cached_property
    def _enum(self) -> pl.Enum:
        return pl.Enum(self.values)

    @cached_property
    def _levels(self) -> dict[str, int]:
        keys = level_keys(pl.Series(self.values, dtype=pl.String)).to_list()
        return {key: feature for feature, key in enumerate(keys)} | {"": len(self.values) + 1}
