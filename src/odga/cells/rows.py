"""The rows that expectations read: all of a batch, or a few in which another value is being tried."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from odga.encode.columns import Column
from odga.encode.table_cells import TableCells
from odga.kernels.matrix import Array
from odga.parsing.levels import MIXER, key_hashes, level_keys, mixed_bits
from odga.parsing.text import blank_for_null
from odga.wording import shortened

_MAX_SIZE = 1e100  # Products of larger numbers would overflow.


class TriedValues(NamedTuple):
    texts: pl.Series
    numbers: Array  # NaN in a column of labels
    is_new_text: Array  # A number that is tried is taken to be written as its cell was.

    def at(self, rows: Array) -> "TriedValues":
        return TriedValues(self.texts.gather(rows), self.numbers[rows], self.is_new_text[rows])


@dataclass(frozen=True, eq=False)
class CellRows:
    table: TableCells
    places: Array | None = None  # in the table; None is all its rows
    tried: Mapping[str, TriedValues] = field(default_factory=dict)
    _memo: dict[Hashable, Any] = field(default_factory=dict, repr=False)  # of the whole table
    _gathered: dict[Hashable, Array] = field(default_factory=dict, repr=False, init=False)  # of these rows

    def __len__(self) -> int:
        return len(self.table if self.places is None else self.places)

    def at(self, rows: Array, tried: Mapping[str, TriedValues] | None = None) -> "CellRows":
        kept = {name: values.at(rows) for name, values in self.tried.items()}
        return replace(self, places=rows if self.places is None else self.places[rows], tried=tried or kept)

    def column(self, name: str) -> Column:
        return self.table.columns.get(name) or Column(name, "identifier")

    def is_measured(self, name: str) -> bool:
        return self.column(name).role in ("number", "date")

    def shared(
        self, tag: Hashable, columns: Sequence[str], work: Callable[["CellRows"], Array], part: slice | None = None
    ) -> Array:
        """`work`, which reads these columns and has results for each row, is done once for the whole table."""
        is_tried = any(name in self.tried for name in columns)
        if not is_tried and tag not in self._memo:
            self._memo[tag] = work(replace(self, places=None, tried={}))
        if part is not None:
            return self._own(self._memo[tag][:, part])
        if tag not in self._gathered:
            self._gathered[tag] = work(self) if is_tried else self._own(self._memo[tag])
        return self._gathered[tag]

    def parsed(self, name: str) -> Array:
        """NaN is a missing cell, and infinity an unreadable one."""
        return self.tried[name].numbers if name in self.tried else self._own(self.table.numbers(name))

    def numbers(self, name: str) -> Array:
        """NaN wherever there is no number."""
        return self.shared(("numbers", name), [name], lambda rows: _finite(rows.parsed(name)))

    def texts(self, name: str) -> pl.Series:
        if name in self.tried:
            return self.tried[name].texts
        return blank_for_null(self.table.text(name)) if self.places is None else self.table.texts_at(name, self.places)

    def distinct(self, name: str) -> tuple[pl.Series, Array]:
        """The distinct texts, and each row's place among them. A few rows are taken as they are."""
        return self.table.distinct(name) if self.places is None else (self.texts(name), np.arange(len(self)))

    def keys(self, name: str) -> Array:
        """A hash of each cell's number or level; 0 if there is none."""
        if self.is_measured(name):
            return self.shared(("keys", name), [name], lambda rows: number_hashes(rows.numbers(name)))
        return self.text_keys(name)

    def text_keys(self, name: str) -> Array:
        return text_hashes(self.tried[name].texts) if name in self.tried else self._own(self.table.keys(name))

    def joint_keys(self, names: Sequence[str], by_text: bool = False) -> Array:
        """One hash for a row's cells in these columns; 0 if one is missing. Without columns, all rows have 1."""
        keys = list(map(self.text_keys if by_text else self.keys, names))
        return reduce(joint_hashes, keys) if keys else np.ones(len(self), np.uint64)

    def shown(self, name: str, row: int) -> str:
        text = self.table.texts_at(name, np.array([row if self.places is None else self.places[row]]))[0]
        return shortened(text.removesuffix(".000000") if self.table.series(name).dtype == pl.Datetime else text)

    def group_name(self, names: Sequence[str], row: int) -> str:
        """Such as "VendorNum 2417"."""
        return " with ".join(f"{name} {self.shown(name, row)}" for name in names)

    def _own(self, whole: Array) -> Array:
        return whole if self.places is None else whole[self.places]


def _finite(numbers: Array) -> Array:
    return np.where(np.abs(numbers) < _MAX_SIZE, numbers, np.nan)


def text_hashes(texts: pl.Series) -> Array:
    return key_hashes(level_keys(texts))


def number_hashes(numbers: Array) -> Array:
    bits = (np.asarray(numbers, np.float64) + 0.0).view(np.uint64)
    return np.where(np.isnan(numbers), np.uint64(0), mixed_bits(bits + np.uint64(1)))


def joint_hashes(first: Array, second: Array) -> Array:
    return np.where((first == 0) | (second == 0), np.uint64(0), first * MIXER + second)
