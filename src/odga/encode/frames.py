"""Users' tables as Polars frames. pandas and pyarrow are only looked at if the user has imported them."""

import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import polars as pl

from odga.encode.names import unique_names
from odga.encode.series import text_to_parse

_FEW_ROWS = 100


def as_frame(X: object) -> pl.DataFrame | None:
    """The table as a Polars frame, or None if `X` is no table. `X` is left as it was."""
    if isinstance(X, pl.DataFrame):
        return X
    if isinstance(X, pl.LazyFrame):
        return X.collect()
    table: Any = X
    if (pandas := sys.modules.get("pandas")) and isinstance(X, pandas.DataFrame):
        return _frame_from_pandas(table, pandas)
    if (pyarrow := sys.modules.get("pyarrow")) and isinstance(X, pyarrow.Table | pyarrow.RecordBatch):
        # Polars refuses a zone such as +05:30, and moments are scored in UTC anyway.
        columns = [
            cells.cast(pyarrow.timestamp(cells.type.unit, "UTC")) if getattr(cells.type, "tz", None) else cells
            for cells in table.columns
        ]
        return pl.DataFrame(pyarrow.table(columns, _distinct_names(table.column_names)))
    return None


def _distinct_names(labels: Sequence[Any]) -> list[str]:
    if set(map(type, labels)) == {str} and "".join(labels).isascii():
        return unique_names(labels)
    return unique_names(
        _storable(" ".join(map(str, label)).strip() if isinstance(label, tuple) else str(label)) for label in labels
    )


def _frame_from_pandas(table: Any, pandas: Any) -> pl.DataFrame:
    names = _distinct_names(table.columns.tolist())
    columns: dict[str, pl.Series] = {}
    if 0 < len(table) < min(_FEW_ROWS, len(names)):
        # Each column costs a call, and each row only one: a few rows of plain numbers are turned over instead.
        dtypes = table.dtypes.tolist()
        for dtype in {dtype for dtype in set(dtypes) if isinstance(dtype, np.dtype) and dtype.kind in "iuf"}:
            places = [place for place, own in enumerate(dtypes) if own is dtype]
            values = (table if len(places) == len(names) else table.iloc[:, places]).to_numpy()
            rows = pl.DataFrame([_from_numpy(row).alias(str(number)) for number, row in enumerate(values)])
            block = rows.transpose(column_names=[names[place] for place in places])
            if block.width == len(names):
                return block
            columns |= block.to_dict()
    return pl.DataFrame(
        {
            name: columns[name] if name in columns else _from_pandas(table.iloc[:, place], pandas)
            for place, name in enumerate(names)
        }
    )


def _from_pandas(column: Any, pandas: Any) -> pl.Series:
    # Polars' own conversion needs pyarrow, and refuses sparse and mixed columns.
    dtype = column.dtype
    if isinstance(dtype, pandas.CategoricalDtype):
        codes = pl.Series(column.cat.codes.to_numpy()).replace(-1, None)
        return _from_pandas(pandas.Series(dtype.categories), pandas).gather(codes)
    if isinstance(dtype, pandas.SparseDtype):
        return _from_pandas(column.sparse.to_dense(), pandas)
    if isinstance(dtype, np.dtype) and dtype.kind in "biuf":
        return _from_numpy(column.to_numpy())
    if isinstance(dtype, np.dtype) and dtype.kind in "mM":
        return pl.Series(column.to_numpy().astype(f"{dtype.kind}8[us]"))
    absent = column.isna().to_numpy()
    if dtype.kind in "biuf":
        values = column.to_numpy(dtype=dtype.numpy_dtype, na_value=dtype.numpy_dtype.type(0))
        return _from_numpy(values).set(pl.Series(absent), None)
    cells = column.tolist()
    for row in np.flatnonzero(absent).tolist():
        cells[row] = None
    if pandas.api.types.infer_dtype(column) == "string":
        with suppress(UnicodeError, TypeError):
            return pl.Series(cells, dtype=pl.String)
    if all(cell is None or isinstance(cell, float) for cell in cells):
        return pl.Series(cells, dtype=pl.Float64)
    return pl.Series([None if cell is None else _storable(text_to_parse(cell)) for cell in cells], dtype=pl.String)


def _from_numpy(values: Any) -> pl.Series:
    too_long = values.dtype.itemsize > 8
    return pl.Series(values.astype(np.float64 if too_long else values.dtype.newbyteorder("=")))


def _storable(text: str) -> str:
    """Lone surrogates, which Python allows, are not UTF-8."""
    return text if text.isascii() else text.encode(errors="replace").decode()
