"""The cells of the compared columns as the user has them: what every statement in a reason is checked against."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from odga.encode.columns import Column
from odga.encode.series import as_text
from odga.encode.table_cells import TableCells
from odga.findings.describer import Describer
from odga.kernels.matrix import Array, Matrix, dense
from odga.parsing.text import fold_all
from odga.stored import stored

# A cell's state is one of these, or else the position of its level in `levels_of` its column.
NUMBER, MISSING, OTHER = -1, -2, -3  # OTHER: unreadable, or of a level that was too rare to be kept


def levels_of(column: Column) -> tuple[str, ...]:
    """A category's levels, a boolean's two words, or the words that fill a part of a column of numbers."""
    return column.values or column.gap_words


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
                    states[:, place] = _level_states(column, table)
                elif column.role == "boolean":
                    np.copyto(states[:, place], numbers[:, place] >= 0.5, where=states[:, place] == NUMBER)
                elif column.gap_words:
                    rows = np.flatnonzero(states[:, place] == MISSING)
                    words = fold_all(as_text(table.series(column.name).gather(rows)))
                    found = words.cast(pl.Enum(column.gap_words), strict=False).to_physical()
                    states[rows, place] = found.cast(pl.Int32).fill_null(MISSING).to_numpy()
        return cls(numbers, states)

    def __len__(self) -> int:
        return len(self.states)

    def __getitem__(self, rows: Array | slice) -> "Values":
        return Values(self.numbers[rows], self.states[rows])

    def by_column(self) -> Array:
        """Columns by rows: the numbers, and NaN in every other cell."""
        return np.ascontiguousarray(np.where(self.states == NUMBER, self.numbers, np.nan).T)


def _level_states(column: Column, table: TableCells) -> Array:
    states = np.append(np.arange(len(column.values)), (OTHER, MISSING))
    return np.asarray(states[column.levels(table.series(column.name))])
