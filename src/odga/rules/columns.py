"""The rules of one column: what they forbid, and what they allow."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import polars as pl
from rapidfuzz import fuzz, process

from odga.cells.suspects import CellKind
from odga.encode.columns import Column
from odga.encode.series import cell_texts
from odga.encode.table_cells import TableCells
from odga.errors import InputError
from odga.kernels.matrix import Array
from odga.parsing.levels import code_keys, level_keys
from odga.parsing.text import fold, fold_all
from odga.rules.breach import Breach, check_present, column_named
from odga.stored import stored
from odga.wording import listed

_RARE_SHARE = 0.02
_MOST_TOLD = 5  # values, in a rule's words
_CLOSE_SPELLING = 75  # of 100
_OF_SIZE = {CellKind.EXTREME, CellKind.UNKNOWN}
_OF_THE_ROW = {CellKind.DEPENDENCY, CellKind.GROUP, CellKind.TIME, CellKind.MISFIT}


class Allowance(NamedTuple):
    """Cells that are not to be doubted for some reasons."""

    column: str
    is_allowed: Array
    kinds: Collection[CellKind]
    is_excused: Array  # those that would otherwise make their row strange


@stored("user column rules")
@dataclass(frozen=True)
class ColumnRules:
    """The fields up to `repair` are the file's keys. Bounds and values are held as text."""

    name: str
    role: str | None = None
    min: str | None = None
    max: str | None = None
    values: tuple[str, ...] | None = None
    pattern: str | None = None
    unknown: tuple[str, ...] = ()
    fine: tuple[str, ...] = ()
    blank: bool | None = None
    repair: bool = True
    usual: tuple[float, ...] = ()  # the range of most of the fitted numbers
    common: tuple[str, ...] = ()  # those of `values` that were no rarity there

    @property
    def has_demands(self) -> bool:
        return self.blank is False or any(each is not None for each in (self.min, self.max, self.values, self.pattern))

    def bound_to(self, sample: TableCells) -> "ColumnRules":
        own = replace(self, name=column_named(self.name, sample.schema.roles, self.has_demands))
        if own.has_demands:
            check_present([own.name], sample)
        if own.min is not None or own.max is not None:
            numbers, (low, high) = own._numbers(sample), own._bounds(sample)
            if low > high:
                raise InputError(f"min is {own.min}, which is above max.")
            if len(numbers := numbers[~np.isnan(numbers)]):
                own = replace(own, usual=tuple(np.quantile(numbers, [_RARE_SHARE, 1 - _RARE_SHARE]).tolist()))
            elif sample.keys(own.name).any():
                raise InputError("the column holds no numbers or dates, so it can have no min or max.")
        if own.values:
            texts, places = sample.distinct(own.name)
            common = texts.filter(is_among(texts, own.values) & (np.bincount(places) > _RARE_SHARE * len(sample)))
            own = replace(own, common=tuple(sorted(common)))
        return own

    def breaches(self, table: TableCells) -> Iterator[Breach]:
        def breach(words: str, is_broken: Array) -> Breach:
            rows = np.flatnonzero(is_broken & ~self._is_among(table, self.fine))
            return Breach(f"{self.name} {words}", (self.name,), rows)

        if self.blank is False:
            yield breach("is never blank", self._is_blank(table))
        if self.min is not None or self.max is not None:  # An unreadable cell keeps no bound.
            numbers, (low, high), is_blank = self._numbers(table), self._bounds(table), self._is_blank(table)
            if self.min is not None:
                yield breach(f"is at least {self.min}", ~((numbers >= low) | is_blank))
            if self.max is not None:
                yield breach(f"is at most {self.max}", ~((numbers <= high) | is_blank))
        if self.values is not None:
            values = listed(self.values) if len(self.values) <= _MOST_TOLD else f"{len(self.values):,} listed values"
            found = breach(f"is one of {values}", ~self._is_among(table, self.values) & ~self._is_blank(table))
            texts = cell_texts(table.series(self.name), found.rows)
            meant = {text: self._meant(text) for text in set(texts)}
            yield found._replace(suggestions=[meant[text] for text in texts])
        if self.pattern is not None:
            yield breach(f"matches {self.pattern}", ~self._matches(table) & ~self._is_blank(table))

    def allowances(self, table: TableCells) -> Iterator[Allowance]:
        is_fine = self._is_among(table, self.fine)
        if self.blank or (self.unknown and self.blank is None):
            is_fine |= self._is_blank(table)
        yield Allowance(self.name, is_fine, set(CellKind), is_fine)
        if self.values is not None:
            is_listed, is_common = self._is_among(table, self.values), self._is_among(table, self.common)
            yield Allowance(self.name, is_listed, set(CellKind) - _OF_THE_ROW, is_listed & ~is_common)
        if self.pattern is not None:
            yield Allowance(self.name, self._matches(table), {CellKind.PATTERN}, np.zeros(len(table), bool))
        if self.usual:
            numbers, (low, high) = self._numbers(table), self._bounds(table)
            # "Never negative" alone does not say that every small number is proper.
            is_low = (numbers >= low) & (numbers < self.usual[0]) & np.isfinite(low) & (low != 0 or np.isfinite(high))
            is_far = is_low | (numbers <= high) & (numbers > self.usual[1]) & np.isfinite(high)
            yield Allowance(self.name, is_far, _OF_SIZE, is_far)

    def _is_among(self, table: TableCells, values: Collection[str]) -> Array:
        if not values:
            return np.zeros(len(table), bool)
        texts, places = table.distinct(self.name)
        return is_among(texts, values)[places]

    def _is_blank(self, table: TableCells) -> Array:
        column = table.columns.get(self.name)
        is_measured = column and column.role in ("number", "date")
        is_blank = np.isnan(table.numbers(self.name)) if is_measured else table.keys(self.name) == 0
        return np.asarray(is_blank & ~self._is_among(table, self.values or ()))

    def _reader(self, table: TableCells) -> Column:
        """A grade or a key may have bounds, though it is not scored as a number."""
        column = table.columns.get(self.name)
        if column and column.role in ("number", "date"):
            return column
        return Column(self.name, "date" if any(_is_day((end or "")[:10]) for end in (self.min, self.max)) else "number")

    def _numbers(self, table: TableCells) -> Array:
        return numbers_of(table, self._reader(table))

    def _bounds(self, table: TableCells) -> tuple[float, float]:
        reader, ends = replace(self._reader(table), decimal="."), []
        for key, text, none in (("min", self.min, -np.inf), ("max", self.max, np.inf)):
            ends.append(none if text is None else float(reader.numbers(pl.Series([text]))[0]))
            if text is not None and not (np.isfinite(ends[-1]) and (reader.role == "date") == _is_day(text[:10])):
                example = "a date, such as 2024-12-31" if reader.role == "date" else "a number"
                raise InputError(f"{key} is {text}, but must be {example}.")
        return ends[0], float(np.nextafter(ends[1] + 1, -np.inf)) if _is_day(self.max or "") else ends[1]

    def _matches(self, table: TableCells) -> Array:
        return table.text(self.name).str.contains(f"^(?:{self.pattern})$").fill_null(False).to_numpy()

    def _meant(self, text: str) -> str | None:
        """The one allowed value that is spelt much like it."""
        close = process.extract(
            text, self.values or (), scorer=fuzz.ratio, processor=fold, score_cutoff=_CLOSE_SPELLING
        )
        return close[0][0] if len(close) == 1 else None


def numbers_of(table: TableCells, reader: Column) -> Array:
    """NaN where there is none. Through text, a float32 0.1 is no more than 0.1."""
    if table.series(reader.name).dtype == pl.Float32 or table.columns.get(reader.name) is not reader:
        numbers = reader.numbers(table.text(reader.name))
    else:
        numbers = table.numbers(reader.name)
    return np.where(np.isfinite(numbers), numbers, np.nan)


def is_among(texts: pl.Series, values: Collection[str]) -> Array:
    """As levels are compared: whatever the case, and 1.0 is 1. But "NA" is not every blank, nor 1067 01067."""
    keys = [key for key in code_keys(pl.Series(list(values), dtype=pl.String)) if key]
    return (level_keys(texts).is_in(keys) | fold_all(texts).is_in(list(map(fold, values)))).to_numpy(writable=True)


def _is_day(text: str) -> bool:
    return len(text) == len("2024-12-31") and text[4::3] == "--"
