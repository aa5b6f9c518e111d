"""Changes, as `marked_changes` gives them, put into a copy of a table in memory. Every other cell stays as it is."""

import sys
from collections.abc import Iterator
from datetime import date
from numbers import Real
from typing import Any

import numpy as np
import polars as pl
import scipy.sparse as sp

from odga.cells.approval import check_values, marked_changes
from odga.encode.series import as_text
from odga.errors import InputError
from odga.kernels.matrix import dense
from odga.parsing.booleans import parse_boolean
from odga.wording import excerpt


def repaired(frame: pl.DataFrame, changes: pl.DataFrame, may_widen: bool = True) -> pl.DataFrame:
    """Integers that get a fraction become floats, if they may."""
    parts = _by_column(frame, changes, may_widen)
    return frame.with_columns(_with_cells(frame[:, place], rows, new) for place, rows, new in parts)


def repaired_like(X: Any, frame: pl.DataFrame, changes: pl.DataFrame) -> Any:
    """A copy of `X`, of its type. `frame` holds the same cells."""
    if isinstance(X, pl.DataFrame | pl.LazyFrame):
        return repaired(frame, changes).lazy() if isinstance(X, pl.LazyFrame) else repaired(frame, changes)
    parts = list(_by_column(frame, changes, may_widen=True))
    if (pandas := sys.modules.get("pandas")) and isinstance(X, pandas.DataFrame):
        table = X.copy()
        for place, rows, new in parts:
            table.isetitem(place, _pandas_cells(X.iloc[:, place], frame[:, place], rows, new, pandas))
        return table
    if (pyarrow := sys.modules.get("pyarrow")) and isinstance(X, pyarrow.Table | pyarrow.RecordBatch):
        for place, rows, new in parts:
            field, cells = X.schema.field(place), X.column(place)
            if new.dtype.is_float() and frame[:, place].dtype.is_integer():
                cells = cells.cast(pyarrow.float64())
            cells = arrow_cells(cells, rows, new.to_arrow())
            X = X.set_column(place, field.with_type(cells.type).with_nullable(field.nullable or new.has_nulls()), cells)
        return X
    return _with_numbers(X, [(place, rows, new.to_numpy()) for place, rows, new in parts])


def repaired_numbers(X: Any, matrix: Any, cells: pl.DataFrame) -> Any:
    """The same for a matrix, whose columns go by their numbers. Only those that change are made dense."""
    changes = marked_changes(cells, list(map(str, range(matrix.shape[1]))), matrix.shape[0])
    names = changes["column"].unique().to_list()
    frame = pl.DataFrame({name: dense(matrix[:, [int(name)]]).ravel().astype(float) for name in names})
    parts = _by_column(frame, changes, may_widen=True)
    return _with_numbers(X, [(int(names[place]), rows, new.to_numpy()) for place, rows, new in parts])


def _with_numbers(X: Any, parts: list[tuple[int, Any, Any]]) -> Any:
    """`parts` are a column, some rows and their new numbers."""
    matrix: Any = X.copy() if hasattr(X, "shape") else np.array(X)
    if any(matrix.dtype.kind != "f" and not np.array_equal(numbers, np.rint(numbers)) for *_, numbers in parts):
        matrix = matrix.astype(np.float64)
    editable = matrix.tolil() if sp.issparse(matrix) and parts else matrix
    for column, rows, numbers in parts:
        editable[rows, np.full(len(rows), column)] = numbers
    return editable.asformat(matrix.format) if sp.issparse(matrix) else matrix


def arrow_cells(cells: Any, rows: Any, new: Any) -> Any:
    """An Arrow column with new values in some rows. A dictionary keeps its levels, in their order."""
    import pyarrow as pa
    import pyarrow.compute as pc

    if isinstance(cells, pa.ChunkedArray):
        cells = cells.combine_chunks()
    if pa.types.is_dictionary(cells.type):
        levels, new = cells.dictionary, new.cast(pa.large_string()).cast(cells.type.value_type)
        levels = pa.concat_arrays([levels, new.filter(pc.invert(pc.is_in(new, levels))).drop_null().unique()])
        codes = arrow_cells(cells.indices, rows, pc.index_in(new, levels))
        return pa.DictionaryArray.from_arrays(codes, levels, ordered=cells.type.ordered)
    return pa.concat_arrays([cells, new.cast(cells.type)]).take(_sources(len(cells), rows))


def can_hold(dtype: pl.DataType, text: str) -> bool:
    return not text or not _typed(pl.Series([text]), dtype).has_nulls()


def _by_column(frame: pl.DataFrame, changes: pl.DataFrame, may_widen: bool) -> Iterator[tuple[int, Any, pl.Series]]:
    """Each column's place, the rows to change, and their new values."""
    check_values(frame, changes)
    for (name,), own in changes.group_by("column", maintain_order=True):
        texts, dtype = own["suggestion"].replace("", None), frame[name].dtype
        if isinstance(dtype, pl.Enum):
            dtype = pl.Enum(pl.concat([dtype.categories, texts.drop_nulls()]).unique(maintain_order=True))
        elif may_widen and dtype.is_integer() and _typed(texts, dtype).count() < texts.count():
            is_exact = frame[name].cast(pl.Float64).cast(dtype, strict=False).equals(frame[name])
            dtype = pl.Float64() if is_exact else dtype
        new = _typed(texts, dtype)
        for text, origin in own.filter(new.is_null() & texts.is_not_null()).select("suggestion", "origin").iter_rows():
            raise InputError(
                f"{origin}: column {excerpt(name)} has the type {dtype}, which cannot hold {excerpt(text)}."
            )
        yield frame.get_column_index(name), own["row"].to_numpy(), new


def _sources(n_old: int, rows: Any) -> Any:
    """Where each cell comes from, among the old ones followed by the new."""
    sources = np.arange(n_old)
    sources[rows] = n_old + np.arange(len(rows))
    return sources


def _with_cells(series: pl.Series, rows: Any, new: pl.Series) -> pl.Series:
    return pl.concat([series.cast(new.dtype), new]).gather(_sources(len(series), rows))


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
    if isinstance(dtype, pl.Decimal):  # A cast would round.
        new = texts.cast(dtype, strict=False)
        return new.set(new.cast(pl.String).cast(pl.Float64) != texts.cast(pl.Float64, strict=False), None)
    if dtype.is_numeric() or dtype in (pl.String, pl.Binary, pl.Categorical, pl.Enum):
        return texts.cast(dtype, strict=False)
    return pl.Series([None] * len(texts), dtype=dtype)


def _pandas_cells(column: Any, series: pl.Series, rows: Any, new: pl.Series, pandas: Any) -> Any:
    """`series` is the same column in Polars, where one of mixed or unusual types is text."""
    values, dtype = new.to_list(), column.dtype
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
        cells = _pandas_cells(column.sparse.to_dense().astype(float), series, rows, new, pandas)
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
