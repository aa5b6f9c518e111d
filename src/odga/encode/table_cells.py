"""Rows of a table, with each column read on demand and only once."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Protocol, TypeVar

import polars as pl

from odga.encode.columns import Column
from odga.encode.schema import Schema
from odga.encode.series import Numbers, as_text, distinct_cells, read_numbers, texts_at
from odga.kernels.matrix import Array, Matrix
from odga.parsing.levels import key_hashes, level_keys

Result = TypeVar("Result")

_SCAN_ROWS = 2**20


@dataclass(frozen=True, eq=False)
class TableCells:
    """Columns go by the names that they had at fitting. Ignored columns cannot be reached."""

    schema: Schema
    frame: pl.DataFrame
    read: dict[str, Numbers] = field(default_factory=dict, repr=False)  # the columns that were read so far
    _distinct: dict[str, tuple[pl.Series, Array]] = field(default_factory=dict, repr=False)
    _keys: dict[str, Array] = field(default_factory=dict, repr=False)

    def __len__(self) -> int:
        return self.frame.height

    def __contains__(self, name: str) -> bool:
        """A later file may lack an identifier column."""
        return name in self._places

    @property
    def columns(self) -> dict[str, Column]:
        """The scored columns. `schema.roles` names the identifiers too."""
        return self.schema.by_name

    def series(self, name: str) -> pl.Series:
        """The cells in the input's own type, and under the input's own spelling of the name."""
        return self.frame.to_series(self._places[name])

    def text(self, name: str) -> pl.Series:
        return as_text(self.series(name))

    def texts_at(self, name: str, rows: Array) -> pl.Series:
        """A null is blank."""
        return texts_at(self.series(name), rows)

    def numbers(self, name: str) -> Array:
        """Of a number, date (days since 1970) or boolean column. NaN is a missing cell; infinity an unreadable one."""
        return self._numbers(name).values

    def formatted_rows(self, name: str) -> Array:
        """Of a number column: the rows whose text is neither a bare number nor a usual spelling of a gap."""
        return self._numbers(name).formatted

    @property
    def features(self) -> Matrix:
        """Built anew at each call, from the numbers that were read."""
        return self.schema.features(self.frame, self.read)

    def distinct(self, name: str) -> tuple[pl.Series, Array]:
        """The text of each distinct cell, in no fixed order, and each row's place among them. A null is blank."""
        if name not in self._distinct:
            self._distinct[name] = distinct_cells(self.series(name))
        return self._distinct[name]

    def keys(self, name: str) -> Array:
        """Of any column: a hash of each cell's level key that is the same everywhere and for ever; 0 if missing."""
        if name not in self._keys:
            distinct, places = self.distinct(name)
            self._keys[name] = key_hashes(level_keys(distinct))[places]
        return self._keys[name]

    def take(self, rows: Array) -> "TableCells":
        """Some of the rows, with the numbers that were read."""
        plain = {name: Numbers(read.values[rows]) for name, read in self.read.items() if not len(read.formatted)}
        return TableCells(self.schema, self.frame[rows], plain)

    def _numbers(self, name: str) -> Numbers:
        if name not in self.read:
            column, cells = self.columns[name], self.series(name)
            if column.role == "number":
                [self.read[name]] = read_numbers([cells], [column.notation]).values()
            else:
                self.read[name] = Numbers(column.numbers(cells))
        return self.read[name]

    @cached_property
    def _places(self) -> dict[str, int]:
        return self.schema.places_in(self.frame)


class Scan(Protocol):
    """Every row of the input, wherever it is: in memory, in files, or on a cluster."""

    @property
    def n_rows(self) -> int: ...

    def map(self, work: Callable[[pl.DataFrame], Result]) -> Iterator[Result]:
        """One pass: `work` on each batch, in input order. `work` must pickle, and its results should be small."""


@dataclass(frozen=True)
class FrameScan:
    frame: pl.DataFrame

    @property
    def n_rows(self) -> int:
        return self.frame.height

    def map(self, work: Callable[[pl.DataFrame], Result]) -> Iterator[Result]:
        return map(work, self.frame.iter_slices(_SCAN_ROWS))


@dataclass(frozen=True)
class WholeTable:
    """What a view of tables learns from. A pass over a large file is dear, so most choices rest on the sample."""

    sample: TableCells  # uniform, and in input order
    scan: Scan

    @property
    def n_rows(self) -> int:
        return self.scan.n_rows

    def map(self, work: Callable[[TableCells], Result]) -> Iterator[Result]:
        """As `Scan.map`."""
        if len(self.sample) == self.n_rows:
            return iter([work(self.sample)])
        return self.scan.map(partial(_on_cells, work, self.sample.schema))


def _on_cells(work: Callable[[TableCells], Result], schema: Schema, frame: pl.DataFrame) -> Result:
    return work(TableCells(schema, frame))
