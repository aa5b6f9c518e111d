"""The cells of the compared columns as the user has them: what every statement in a reason is checked against."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import polars as pl

from odga.encode.columns import Column
from odga.encode.encoder import Encoder, Rows
from odga.encode.table_cells import TableCells
from odga.explain.describer import Describer
from odga.kernels.matrix import Array, Matrix, dense
from odga.parsing.levels import key_hashes, level_keys
from odga.stored import stored

# A cell's state is one of these, or else the position of its level in `levels_of` its column.
NUMBER, MISSING, OTHER = -1, -2, -3  # OTHER: unreadable, or of a level that was too rare to be kept


def levels_of(column: Column) -> tuple[str, ...]:
    """A category's levels, a boolean's two words, or the words that fill a part of a column of numbers."""
    return column.values or getattr(column, "gap_words", ())


@stored("values")
@dataclass(frozen=True)
class Values:
    """Both arrays are rows by compared columns."""

    numbers: Array  # of numbers and dates, where the state is NUMBER
    states: Array

    @classmethod
    def read(cls, describer: Describer, features: Matrix, table: TableCells | None) -> "Values":
        numbers = dense(describer.compared.inside(features))
        states = np.full(numbers.shape, NUMBER, np.int32)
        if not np.isfinite(numbers).all():
            states[np.isnan(numbers)], states[np.isinf(numbers)] = MISSING, OTHER
        if table is not None:
            for place, column in enumerate(describer.compared_columns):
                if column.role == "category":
                    states[:, place] = _level_states(table.keys(column.name), column.values)
                elif column.role == "boolean":
                    np.copyto(states[:, place], numbers[:, place] >= 0.5, where=states[:, place] == NUMBER)
                elif getattr(column, "gap_words", ()):
                    words = _level_states(table.keys(column.name), getattr(column, "gap_words", ()))
                    np.copyto(states[:, place], words, where=words >= 0)
        return cls(numbers, states)

    def __len__(self) -> int:
        return len(self.states)

    def __getitem__(self, rows: Array | slice) -> "Values":
        return Values(self.numbers[rows], self.states[rows])

    def by_column(self) -> Array:
        """Columns by rows: the numbers, and NaN in every other cell."""
        return np.ascontiguousarray(np.where(self.states == NUMBER, self.numbers, np.nan).T)


def _level_states(keys: Array, levels: tuple[str, ...]) -> Array:
    known, states = _sorted_keys(levels)
    nearest = np.searchsorted(known, keys).clip(max=len(known) - 1)
    return np.where(known[nearest] == keys, states[nearest], OTHER)


@lru_cache(maxsize=1024)
def _sorted_keys(levels: tuple[str, ...]) -> tuple[Array, Array]:
    keys = np.append(np.uint64(0), key_hashes(level_keys(pl.Series(levels, dtype=pl.String))))
    order = np.argsort(keys, kind="stable")
    return keys[order], np.append(MISSING, np.arange(len(levels)))[order]


def read_batches(encoder: Encoder, rows: Rows) -> Iterator[tuple[Rows, Matrix, TableCells | None]]:
    for batch, features in encoder.batches(rows):
        yield batch, features, TableCells(encoder.schema, batch) if encoder.schema else None
