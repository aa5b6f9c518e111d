"""Users' tables as Polars frames. pandas and pyarrow are only looked at if the user has imported them."""

import sys
from collections.abc import Iterable
from typing import Any

import numpy as np
import polars as pl

from odga.encode.names import unique_names
from odga.encode.series import text_to_parse


def as_frame(X: object) -> pl.DataFrame | None:
    """The table as a Polars frame, or None if `X` is no table. `X` is left as it was."""
    if isinstance(X, pl.DataFrame):
        return X
    if isinstance(X, pl.LazyFrame):
        return X.collect()
    table: Any = X
    if (pandas := sys.modules.get("pandas")) and isinstance(X, pandas.DataFrame):
        columns = [_from_pandas(column, pandas) for _, column in table.items()]
        return pl.DataFrame(dict(zip(_distinct_names(table.columns), columns, strict=True)))
    if (pyarrow := sys.modules.get("pyarrow")) and isinstance(X, pyarrow.Table | pyarrow.RecordBatch):
        # Polars refuses a zone such as +05:30, and moments are scored in UTC anyway.
        columns = [
            cells.cast(pyarrow.timestamp(cells.type.unit, "UTC")) if getattr(cells.type, "tz", None) else cells
            for cells in table.columns
        ]
        return pl.DataFrame(pyarrow.table(columns, _distinct_names(table.column_names)))
    return None


def _distinct_names(labels: Iterable[object]) -> list[str]:
    return unique_names(
        _storable(" ".join(map(str, label)).strip() if isinstance(label, tuple) else str(label)) for label in labels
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
    cells = [None if gone else cell for cell, gone in zip(column.tolist(), absent.tolist(), strict=True)]
    if all(cell is None or isinstance(cell, float) for cell in cells):
        return pl.Series(cells, dtype=pl.Float64)
    return pl.Series([None if cell is None else _storable(text_to_parse(cell)) for cell in cells], dtype=pl.String)


def _from_numpy(values: Any) -> pl.Series:
    too_long = values.dtype.itemsize > 8
    return pl.Series(values.astype(np.float64 if too_long else values.dtype.newbyteorder("=")))


def _storable(text: str) -> str:
    """Lone surrogates, which Python allows, are not UTF-8."""
    return text if text.isascii() else text.encode(errors="replace").decode()
