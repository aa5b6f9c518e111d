"""Columns of any type as text or as numbers.

Most types go through their text, so that typed and untyped tables cannot differ.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from decimal import Decimal
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from odga.kernels.chunks import Result, map_chunks
from odga.kernels.matrix import Array
from odga.parsing.numbers import AMBIGUOUS, Notation, plain_numbers, with_formatted
from odga.parsing.text import blank_for_null, text_of

# Each Polars call has a fixed cost, so columns are read end to end, in runs of about this many cells.
_RUN_CELLS, _FEW_CELLS = 500_000, 1000
_NO_ROWS = np.empty(0, np.intp)


def text_to_parse(cell: object) -> str:
    """`text_of`, for the parsers and not for people. Saved models hold bytes, lists and dicts in this spelling."""
    if isinstance(cell, bytes):
        return cell.decode(errors="backslashreplace")
    text = str(cell) if isinstance(cell, list | dict) else text_of(cell)
    # A typed number's point is a decimal point, and a fourth decimal says so.
    return text + "0" if isinstance(cell, float | Decimal) and re.match(AMBIGUOUS, text) else text


def as_text(column: pl.Series) -> pl.Series:
    dtype = column.dtype
    if dtype == pl.String:
        return column
    if dtype == pl.Time:
        return column.dt.to_string("%H:%M:%S%.f")
    if dtype == pl.Duration:
        return column.dt.to_string("iso")
    if dtype.is_float():
        return column.cast(pl.String).str.strip_suffix(".0")
    # Databases store "infinity" as the largest integer, which Polars cannot spell.
    if dtype == pl.Date:
        return column.to_physical().clip(-(2**26), 2**26).cast(pl.Date).cast(pl.String)
    if dtype == pl.Datetime:
        in_utc = column.dt.epoch("us").clip(-(2**62), 2**62).cast(pl.Datetime("us"))
        return in_utc.cast(pl.String)
    if dtype.is_numeric() or dtype in (pl.Boolean, pl.Categorical, pl.Enum, pl.Null):
        return column.cast(pl.String)
    cells = [None if cell is None else text_to_parse(cell) for cell in column.to_list()]
    return pl.Series(column.name, cells, pl.String)


def distinct_cells(column: pl.Series) -> tuple[pl.Series, NDArray[np.intp]]:
    """The text of each distinct cell, in no fixed order, and each row's place among them. A null is blank."""
    text = blank_for_null(as_text(column))
    if len(text) <= _FEW_CELLS:
        known: dict[str, int] = {}
        places = np.array([known.setdefault(cell, len(known)) for cell in text.to_list()], np.intp)
        return pl.Series(text.name, list(known), pl.String), places
    distinct = text.unique()
    return distinct, text.cast(pl.Enum(distinct)).to_physical().to_numpy().astype(np.intp)


def map_runs(work: Callable[[slice], Result], n_columns: int, n_rows: int) -> list[Result]:
    """`work` on each run of columns that are read together. Polars would read one series on only one of its threads."""
    return map_chunks(work, n_columns, max(1, _RUN_CELLS // max(1, n_rows)), pl.thread_pool_size())


def end_to_end(work: Callable[[pl.Series, int], Iterable[Result]], columns: Sequence[pl.Series]) -> list[Result]:
    """`work` gets a run of equally long columns as one text, and their number. It gives a result for each column."""

    def of_run(run: slice) -> list[Result]:
        texts = [as_text(column) for column in columns[run]]
        return list(work(pl.concat(texts, rechunk=len(texts) > 1), len(texts)))

    return list(chain.from_iterable(map_runs(of_run, len(columns), len(columns[0])))) if columns else []


class Numbers(NamedTuple):
    values: NDArray[np.float64]  # NaN for a missing cell, infinite for an unreadable one
    formatted: NDArray[np.intp] = _NO_ROWS  # the rows that hold neither a plain number nor a plain gap


def read_numbers(columns: Sequence[pl.Series], notations: Sequence[Notation]) -> dict[str, Numbers]:
    """The numbers of equally long columns, by name."""
    read: dict[str, Numbers] = {}
    groups: dict[Notation, list[pl.Series]] = {}
    for column, notation in zip(columns, notations, strict=True):
        if column.dtype.is_numeric():
            read[column.name] = Numbers(column.cast(pl.Float64).to_numpy())
        else:
            groups.setdefault(notation, []).append(column)
    for notation, group in groups.items():
        read.update(zip((column.name for column in group), end_to_end(partial(_parsed, notation), group), strict=True))
    return read


def _parsed(notation: Notation, text: pl.Series, width: int) -> Iterator[Numbers]:
    plain, shape = plain_numbers(text, notation.decimal), (width, len(text) // width)
    values = with_formatted(plain, text, notation).fill_null(np.inf).to_numpy().reshape(shape)
    if not plain.has_nulls():
        return map(Numbers, values)
    return map(Numbers, values, map(np.flatnonzero, plain.is_null().to_numpy().reshape(shape)))


def count_by_column(marked: pl.Series, width: int) -> list[int]:
    """How many cells are marked in each column of a run."""
    counts: list[int] = marked.fill_null(False).to_numpy().reshape(width, len(marked) // width).sum(axis=1).tolist()
    return counts


def texts_at(cells: pl.Series, rows: Array | list[int]) -> pl.Series:
    """Some cells as the user wrote them. A null is blank."""
    return blank_for_null(as_text(cells[np.asarray(rows, np.intp)]))


def cell_texts(cells: pl.Series, rows: Array | list[int]) -> list[str]:
    return texts_at(cells, rows).to_list()
