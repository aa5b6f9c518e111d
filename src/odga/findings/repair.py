"""The sure suggestions put into a copy of the input. A column changes its type only where it could not hold them."""

import sys
from collections.abc import Iterator
from datetime import date
from numbers import Real
from typing import Any

import numpy as np
import polars as pl
import scipy.sparse as sp

from odga.cells.repair import applied
from odga.encode.series import as_text
from odga.parsing.booleans import parse_boolean


def repaired(frame: pl.DataFrame, cells: pl.DataFrame) -> pl.DataFrame:
    """`cells` is a `cell_table` of the frame's rows."""
    return frame.with_columns(_with_cells(frame[:, place], *change) for place, *change in _changes(frame, cells))


def repaired_like(X: Any, frame: pl.DataFrame | None, cells: pl.DataFrame) -> Any:
    """A copy of `X`, of its type. `frame` is `X` as the model reads it, or None if that is as a matrix."""
    if isinstance(X, pl.DataFrame | pl.LazyFrame):
        copy = X.clone() if frame is None else repaired(frame, cells)
        return copy.lazy() if isinstance(X, pl.LazyFrame) else copy
    changes = [] if frame is None else [(frame[:, place], place, *rest) for place, *rest in _changes(frame, cells)]
    if (pandas := sys.modules.get("pandas")) and isinstance(X, pandas.DataFrame):
        table = X.copy()
        for series, place, rows, texts in changes:
            table.isetitem(place, _pandas_cells(X.iloc[:, place], series, rows, texts, pandas))
        return table
    if (pyarrow := sys.modules.get("pyarrow")) and isinstance(X, pyarrow.Table | pyarrow.RecordBatch):
        for series, place, rows, texts in changes:
            new = _with_cells(series, rows, texts)
            field = X.schema.field(place)
            kept = new.dtype.is_numeric() and new.dtype != series.dtype
            column = new.to_arrow() if kept else _arrow_cells(new, field.type, pyarrow)
            X = X.set_column(place, field.with_type(column.type).with_nullable(True), column)
        return X
    matrix = X.copy() if hasattr(X, "shape") else np.array(X)
    for series, place, rows, texts in changes:
        matrix = _with_numbers(matrix, rows, place, _with_cells(series, rows, texts).gather(rows).to_numpy())
    return matrix


def _changes(frame: pl.DataFrame, cells: pl.DataFrame) -> Iterator[tuple[Any, Any, Any]]:
    """For each column: its place, the rows to change, and their new texts, with null for a blank."""
    for (name,), own in applied(cells).group_by("column", maintain_order=True):
        yield frame.get_column_index(str(name)), own["row"].to_numpy(), own["suggestion"].replace("", None)


def _with_cells(series: pl.Series, rows: Any, texts: pl.Series) -> pl.Series:
    dtype = series.dtype
    if isinstance(dtype, pl.Enum):
        dtype = pl.Enum(pl.concat([dtype.categories, texts.drop_nulls()]).unique(maintain_order=True))
    elif dtype.is_integer() and texts.cast(dtype, strict=False).null_count() > texts.null_count():
        dtype = pl.Float64()
    new = _typed(texts, dtype)
    fits = (new.is_not_null() | texts.is_null()).to_numpy()
    if not fits.any():
        return series
    sources = np.arange(len(series))
    sources[rows[fits]] = len(series) + np.flatnonzero(fits)
    return pl.concat([series.cast(dtype), new]).gather(sources)


def _typed(texts: pl.Series, dtype: pl.DataType) -> pl.Series:
    """The inverse of `as_text`. Null where the type cannot hold the value."""
    if isinstance(dtype, pl.Datetime):
        in_utc = texts.str.replace(r"^(\d{4}-\d\d-\d\d)$", "$1 00:00:00").str.to_datetime("%F %T%.f", strict=False)
        return in_utc.cast(dtype)
    if dtype == pl.Date:
        return texts.str.to_date("%F", strict=False)
    if dtype == pl.Time:
        return texts.str.to_time("%T%.f", strict=False)
    if dtype == pl.Boolean:
        return pl.Series([{0.0: False, 1.0: True}.get(parse_boolean(text or "")) for text in texts], dtype=pl.Boolean)
    if dtype.is_numeric() or dtype in (pl.String, pl.Binary, pl.Categorical, pl.Enum):
        return texts.cast(dtype, strict=False)
    return pl.Series([None] * len(texts), dtype=dtype)


def _arrow_cells(series: pl.Series, kind: Any, pyarrow: Any) -> Any:
    if pyarrow.types.is_dictionary(kind):
        return pyarrow.array(series.to_list(), kind.value_type).dictionary_encode().cast(kind)
    return series.to_arrow().cast(kind)


def _pandas_cells(column: Any, series: pl.Series, rows: Any, texts: pl.Series, pandas: Any) -> Any:
    """`series` is the same column in Polars, where one of mixed or unusual types is text."""
    new, dtype = _with_cells(series, rows, texts), column.dtype
    values = new.gather(rows).to_list()
    if new.dtype == pl.String:
        # A value that the column has already is put in as the same object.
        spelt = as_text(series)
        twins = {text: spelt.index_of(text) for text in set(values) - {None}}
        values = [
            _like(column.iloc[row], text, pandas) if twins.get(text) is None else column.iloc[twins[text]]
            for row, text in zip(rows.tolist(), values, strict=True)
        ]
    if isinstance(dtype, pandas.CategoricalDtype):
        column = column.cat.add_categories(
            [each for each in dict.fromkeys(values) if each not in [None, *dtype.categories]]
        )
    elif isinstance(dtype, pandas.SparseDtype):
        cells = _pandas_cells(column.sparse.to_dense().astype(float), series, rows, texts, pandas)
        return pandas.arrays.SparseArray(cells, fill_value=dtype.fill_value)
    elif dtype.kind in "iu" and new.dtype.is_float():
        column = column.astype(float if isinstance(dtype, np.dtype) else "Float64")
    elif dtype.kind in "iub" and None in values:
        column = column.convert_dtypes()  # to the same integers or booleans, with room for a blank
    cells = column.array.copy()
    cells[rows] = np.array(values, object) if dtype == np.dtype(object) else pandas.array(values, dtype=column.dtype)
    return pandas.Series(cells, index=column.index, dtype=column.dtype)


def _like(old: Any, text: str | None, pandas: Any) -> Any:
    """The text as an object of the old cell's type, if it can be one."""
    try:
        if text is not None and isinstance(old, Real):
            return int(text) if text.lstrip("-").isdigit() else float(text)
        if text is not None and isinstance(old, date):
            return pandas.Timestamp(text).date() if type(old) is date else pandas.Timestamp(text)
    except ValueError:
        pass
    return text


def _with_numbers(matrix: Any, rows: Any, column: int, numbers: Any) -> Any:
    if matrix.dtype.kind != "f" and not np.array_equal(numbers, np.rint(numbers)):
        matrix = matrix.astype(np.float64)
    if not sp.issparse(matrix):
        matrix[rows, column] = numbers
        return matrix
    editable = matrix.tolil()
    editable[rows, np.full(len(rows), column)] = numbers
    return editable.asformat(matrix.format)
