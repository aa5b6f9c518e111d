"""Cutting tables, and joining the tables of several batches or files into one."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
import scipy.sparse as sp

from odga.encode.marks import decimal_marks
from odga.encode.names import MODEL_NEEDS_IT, places_of
from odga.encode.schema import Schema
from odga.errors import InputError
from odga.kernels.matrix import Array, Matrix, stack
from odga.limits import MAX_DECIMAL_DIGITS
from odga.read.table import Table
from odga.write.plain_cells import flatten

RESULT_COLUMNS = ("outlier_score", "outlier_rank", "is_outlier", "reason")
KEPT_SUFFIX = "_input"  # for an input column that has one of those names
_BYTES_PER_CELL = 16
_INTEGER_DIGITS = len(str(2**64))
_ONE_TABLE = "Files that are given together must have the same columns."


def take(table: Table, rows: Array | slice) -> Table:
    """Those rows. The side fields keep only their names."""
    return replace(
        table,
        data=table.data[rows],
        side=None if table.side is None else table.side.clear(),
        lines=None if table.lines is None else table.lines[rows],
        row_names=None if table.row_names is None else table.row_names[rows],
        is_ragged=None if table.is_ragged is None else table.is_ragged[rows],
    )


def join(tables: Sequence[Table]) -> Table:
    """One table under the first one's name. Columns are matched by name, and a column of several types is text."""
    first = tables[0]
    if len(tables) == 1:
        return first
    template = take(first, slice(0))
    for table in tables[1:]:
        if not _are_alike(table.data, template.data):
            _check_same_columns(first, table)
            template = _covering(template, table)
    parts: list[Any] = [conformed(table, template) for table in tables]
    lines = [table.lines for table in tables if table.lines is not None]
    row_names = [table.row_names for table in tables if table.row_names is not None]
    hints = {table.decimal for table in tables}
    return replace(
        template,
        data=pl.concat(parts) if isinstance(template.data, pl.DataFrame) else stack(parts),
        lines=np.concatenate(lines) if len(lines) == len(tables) else None,
        row_names=pl.concat(row_names) if len(row_names) == len(tables) else None,
        is_ragged=np.concatenate([ragged_rows(table) for table in tables]),
        decimal=hints.pop() if len(hints) == 1 else None,
    )


def ragged_rows(table: Table) -> Array:
    return np.zeros(table.n_rows, bool) if table.is_ragged is None else table.is_ragged


def in_template(table: Table, template: Table) -> Table:
    """A batch, with the name, columns and types of the whole input."""
    row_names = None if template.row_names is None else table.row_names
    rows = conformed(table, template)
    return replace(template, data=rows, lines=table.lines, row_names=row_names, is_ragged=table.is_ragged)


def conformed(table: Table, template: Table) -> Any:
    """The table's rows in the template's columns and types. The template must cover it, as their `join` does."""
    rows = table.data
    if isinstance(rows, pl.DataFrame):
        assert isinstance(template.data, pl.DataFrame)
        if _are_alike(rows, template.data):
            return rows
        columns = zip(_places(table, template.data.columns), template.data.schema.items(), strict=True)
        return pl.DataFrame([_cast(rows.to_series(place), dtype).alias(name) for place, (name, dtype) in columns])
    if table.feature_names and template.feature_names and table.feature_names != template.feature_names:
        rows = rows[:, _places(table, template.feature_names)]
    return padded(rows, template.data.shape[1]) if sp.issparse(template.data) else rows


def as_frame(rows: Any) -> pl.DataFrame:
    """A table's rows as they are, or a dense matrix as a table of numbers."""
    if isinstance(rows, pl.DataFrame):
        return rows
    return pl.DataFrame(rows, [f"column {index}" for index in range(rows.shape[1])], orient="row")


def numeric_text(path: str, sample: Table, schema: Schema | None) -> set[str]:
    """For a workbook: the columns that are text only because their file has no types, and lose nothing as numbers."""
    frame = sample.data
    if not (path.lower().endswith(".xlsx") and isinstance(frame, pl.DataFrame) and set(frame.dtypes) == {pl.String}):
        return set()
    columns = zip(schema.columns, schema.cells_in(frame), strict=True) if schema else ()
    marks = {cells.name: column.decimal for column, cells in columns if column.role == "number"}
    for cells, mark in zip(frame, decimal_marks(frame.get_columns()), strict=True):
        numbers = cells.unique().cast(pl.Float64, strict=False).drop_nulls()
        if numbers.n_unique() == len(numbers):  # The codes 250.1 and 250.10 would become one.
            marks.setdefault(cells.name, mark or sample.decimal or ".")
    return {name for name, mark in marks.items() if mark == "."}


def padded(rows: Matrix, width: int) -> Matrix:
    """As a sparse matrix, with columns of zeros added."""
    rows = sp.csr_array(rows)
    return sp.csr_array((rows.data, rows.indices, rows.indptr), shape=(rows.shape[0], width))


def table_bytes(table: Table) -> int:
    """About the sum of `row_bytes`, and much quicker."""
    if isinstance(table.data, pl.DataFrame):
        return int(table.data.estimated_size()) + _BYTES_PER_CELL * table.data.height * table.data.width
    return int(row_bytes(table).sum())


def row_bytes(table: Table) -> Array:
    """About how much memory each row takes. It depends on that row alone."""
    rows = table.data
    if isinstance(rows, np.ndarray):
        return np.full(len(rows), rows.itemsize * rows.shape[1])
    if not isinstance(rows, pl.DataFrame):
        return np.asarray(16 * np.diff(rows.indptr).astype(np.int64) + 8)
    sizes = np.full(rows.height, _BYTES_PER_CELL * rows.width)
    if texts := [column for column in rows.get_columns() if column.dtype == pl.String]:
        # End to end, because a call for each of thousands of columns is slow.
        lengths = pl.concat(texts).str.len_bytes().fill_null(0).to_numpy()
        sizes += lengths.reshape(len(texts), rows.height).sum(axis=0, dtype=np.int64)
    for column in rows.get_columns():
        if column.dtype == pl.Binary:
            sizes += column.bin.size().fill_null(0).to_numpy()
        elif isinstance(column.dtype, pl.List):
            sizes += 8 * column.list.len().fill_null(0).to_numpy()
        elif isinstance(column.dtype, pl.Array):
            sizes += 8 * column.dtype.size
    return sizes


def _are_alike(one: Any, other: Any) -> bool:
    """Whether they are frames with the same columns. Comparing schemas takes several times as long."""
    are_frames = isinstance(one, pl.DataFrame) and isinstance(other, pl.DataFrame)
    return are_frames and one.columns == other.columns and one.dtypes == other.dtypes


def _names(table: Table) -> Sequence[str]:
    return table.data.columns if isinstance(table.data, pl.DataFrame) else table.feature_names or ()


def _places(table: Table, wanted: Sequence[str], why: str = MODEL_NEEDS_IT) -> list[int]:
    return places_of(wanted, _names(table), table=table.name, why=why)


def _check_same_columns(first: Table, other: Table) -> None:
    for one, another in ((first, other), (other, first)):
        if isinstance(one.data, pl.DataFrame) and not isinstance(another.data, pl.DataFrame):
            raise InputError(f"{one.name} is a table, but {another.name} is a matrix. {_ONE_TABLE}")
        _places(another, _names(one), f"which {one.name} has. {_ONE_TABLE}")
    narrow, wide = sorted((first, other), key=lambda table: table.data.shape[1])
    if narrow.data.shape[1] < wide.data.shape[1] and not (narrow.is_open_ended and wide.is_open_ended):
        widths = f"{narrow.name} has {narrow.data.shape[1]:,} columns, but {wide.name} has {wide.data.shape[1]:,}."
        raise InputError(f"{widths} {_ONE_TABLE}")


def _covering(template: Table, table: Table) -> Table:
    """A template, without rows, that can hold the rows of both."""
    empty, rows = template.data, table.data
    if isinstance(empty, pl.DataFrame) and isinstance(rows, pl.DataFrame):
        types = rows.dtypes
        pairs = zip(empty.schema.items(), _places(table, empty.columns), strict=True)
        empty = pl.DataFrame(schema={name: _common_type(dtype, types[place]) for (name, dtype), place in pairs})
    elif sp.issparse(empty) or sp.issparse(rows):
        empty = sp.csr_array((0, max(empty.shape[1], rows.shape[1])))
    return replace(template, data=empty, side=table.side if template.side is None else template.side)


def _common_type(one: pl.DataType, other: pl.DataType) -> pl.DataType:
    if one == other:
        return one
    if isinstance(one, pl.Decimal) and isinstance(other, pl.Decimal):
        scale = max(one.scale, other.scale)
        digits = max(one.precision - one.scale, other.precision - other.scale) + scale
        return pl.Decimal(digits, scale) if digits <= MAX_DECIMAL_DIGITS else pl.String()  # Text keeps every digit.
    if pl.Decimal in (one, other) and (one.is_integer() or other.is_integer()):
        return _common_type(*(pl.Decimal(_INTEGER_DIGITS, 0) if each.is_integer() else each for each in (one, other)))
    if pl.Null in (one, other) or (one.is_numeric() and other.is_numeric()):
        return pl.concat([pl.DataFrame(schema={"": dtype}) for dtype in (one, other)], how="vertical_relaxed").dtypes[0]
    return pl.String()


def _cast(column: pl.Series, dtype: pl.DataType) -> pl.Series:
    return (flatten(column.to_frame()).to_series() if dtype == pl.String else column).cast(dtype)
