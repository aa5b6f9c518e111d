"""Rules about keys: `follows` within the model, and `unique` and `found_in`, which need a whole file."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from odga.encode.names import places_of
from odga.encode.series import distinct_cells
from odga.encode.table_cells import TableCells, WholeTable
from odga.errors import InputError
from odga.kernels.matrix import Array
from odga.limits import MAX_EXACT_FLOAT
from odga.parsing.levels import code_keys, key_hashes, mixed_bits
from odga.read import ReadOptions, read_batches
from odga.rules.breach import Breach, column_named
from odga.stored import stored
from odga.wording import joined

_MOST_PAIRS = 2**22  # of a key and a value


@stored("user follows")
@dataclass(frozen=True)
class Follows:
    """Each key has one value: the commonest among its fitted rows, or the first of those."""

    column: str
    follows: tuple[str, ...]
    keys: Array = field(default_factory=lambda: np.empty(0, np.uint64))  # sorted hashes
    hashes: Array = field(default_factory=lambda: np.empty(0, np.uint64))  # of each one's value
    texts: pl.Series | None = None  # of the same; a model holds no identifier

    @property
    def columns(self) -> tuple[str, ...]:
        return self.column, *self.follows

    def bound_to(self, table: WholeTable) -> "Follows":
        column, *keys = (column_named(name, table.sample.schema.roles) for name in self.columns)
        pairs = pl.DataFrame()
        for more in table.map(partial(_pairs, column, keys)):
            pairs = _summed(pl.concat([pairs, more], how="diagonal"))
            if len(pairs) > _MOST_PAIRS:
                raise InputError(f"{joined(keys)} and {column} have more than {_MOST_PAIRS:,} pairs of values.")
        usual = pairs.sort("key", -pl.col("n"), maintain_order=True).unique("key", keep="first", maintain_order=True)
        scored = table.sample.columns.get(column)
        if scored and scored.role == "number" and int(usual["n"].sum()) - len(usual) < len(pairs) - len(usual):
            raise InputError(
                f"few values of {joined(keys)} have just one {column}. Write a check for a loose relation."
            )
        texts = usual["text"] if scored else None
        return Follows(column, tuple(keys), usual["key"].to_numpy(), usual["value"].to_numpy(), texts)

    def breach(self, table: TableCells) -> Breach:
        keys, values = row_keys(table, self.follows), row_keys(table, [self.column])
        rows = np.flatnonzero(np.isin(keys, self.keys) & (values != 0))
        rows = rows[self.hashes[np.searchsorted(self.keys, keys[rows])] != values[rows]]
        texts = None if self.texts is None else self.texts.gather(np.searchsorted(self.keys, keys[rows])).to_list()
        return Breach(f"{self.column} follows from {joined(self.follows)}", self.columns, rows, texts)


def _pairs(column: str, keys: Sequence[str], rows: TableCells) -> pl.DataFrame:
    pairs = pl.DataFrame({"key": row_keys(rows, keys), "value": row_keys(rows, [column]), "text": rows.text(column)})
    return _summed(pairs.filter(pl.col("key") != 0, pl.col("value") != 0).with_columns(n=pl.lit(1, pl.Int64)))


def _summed(pairs: pl.DataFrame) -> pl.DataFrame:
    return pairs.group_by("key", "value", maintain_order=True).agg(pl.first("text"), pl.sum("n"))


@stored("user unique")
@dataclass(frozen=True)
class Unique:
    columns: tuple[str, ...]

    def __str__(self) -> str:
        return f"no two rows have the same {joined(self.columns)}"

    def hashes(self, table: TableCells) -> Array:
        return row_keys(table, self.columns, keeps_zeros=True)


@stored("user found in")
@dataclass(frozen=True)
class FoundIn:
    """The other table is read anew at each run."""

    columns: tuple[str, ...]
    path: str
    other_columns: tuple[str, ...]
    table: str | None  # in a SQLite file
    reading: dict[str, Any]  # fields of `ReadOptions`

    def __str__(self) -> str:
        return f"each {joined(self.columns)} is found in {Path(self.path).name}"

    def hashes(self, table: TableCells) -> Array:
        return _combined([_code_hashes(*table.distinct(name)) for name in self.columns])

    def known(self) -> Iterator[Array]:
        """The distinct hashes of each batch of the other table."""
        query = self.table and 'SELECT * FROM "{}"'.format(self.table.replace('"', '""'))
        for batch in read_batches(Path(self.path).absolute(), ReadOptions(**self.reading, query=query)):
            if not isinstance(batch.data, pl.DataFrame):
                raise InputError(f"{batch.name} is a matrix, and has no columns to look in.")
            places = places_of(self.other_columns, batch.data.columns, table=batch.name, why="to look in.")
            cells = (distinct_cells(batch.data.to_series(place)) for place in places)
            yield np.unique(_combined([_code_hashes(*distinct) for distinct in cells]))


def row_keys(table: TableCells, names: Sequence[str], keeps_zeros: bool = False) -> Array:
    """A hash of each row's cells, however a number or a date is spelt; 0 if one is blank."""
    parts = []
    for name in names:
        column = table.columns.get(name)
        keys = _code_hashes(*table.distinct(name)) if keeps_zeros else table.keys(name)
        if column and column.role in ("number", "date"):
            numbers = table.numbers(name) + 0.0
            is_exact = np.abs(numbers) < MAX_EXACT_FLOAT
            keys = np.where(is_exact, mixed_bits(numbers.view(np.uint64) + np.uint64(1)), keys)
        parts.append(keys)
    return _combined(parts)


def _code_hashes(texts: pl.Series, places: Array) -> Array:
    return np.asarray(key_hashes(code_keys(texts))[places])


def _combined(parts: Sequence[Array]) -> Array:
    hashes = np.zeros(len(parts[0]), np.uint64)
    for part in parts:
        hashes = mixed_bits(hashes + part)
    return np.where(np.all(parts, axis=0), hashes, np.uint64(0))
