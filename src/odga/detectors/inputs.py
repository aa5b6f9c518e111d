"""Checks on what the caller passes."""

import os
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl
import scipy.sparse as sp

from odga.detectors.dask_collections import is_dask
from odga.encode.encoder import Encoder, Rows
from odga.encode.frames import as_frame
from odga.encode.names import places_of, unique_names
from odga.errors import InputError, TableError
from odga.kernels.matrix import dense
from odga.limits import MAX_TABLE_COLUMNS


def rows_to_fit(X: Any, has_roles: bool, feature_names: Any = None) -> tuple[Rows, tuple[str, ...] | None]:
    """A Polars frame, an array or a CSR matrix; and the names of a matrix's columns, if it has any."""
    if feature_names is not None:
        rows, own = rows_to_fit(X, has_roles)
        if own or isinstance(rows, pl.DataFrame):
            raise InputError("X has names for its columns already. Leave feature_names out.")
        if len(feature_names) != rows.shape[1]:
            raise InputError(f"X has {rows.shape[1]:,} columns, but feature_names has {len(feature_names):,} names.")
        return rows, tuple(unique_names(map(str, feature_names)))
    if _is_anndata(X) or (_is_sparse_frame(X) and not has_roles):
        return _named_matrix(X, fewest_rows=1)
    frame = as_frame(X)
    if frame is None:
        return _matrix(X), None
    if frame.width > MAX_TABLE_COLUMNS:
        raise TableError(f"has {frame.width:,} columns; the limit is {MAX_TABLE_COLUMNS:,}. Pass a matrix.")
    if frame.is_empty():
        raise TableError("has no rows to learn from.")
    return frame, None


def rows_to_score(X: Any, encoder: Encoder, detector: str) -> Rows:
    """The rows in the form that the encoder was fitted on."""
    if is_dask(X):
        raise InputError("Only scores and predictions are lazy. Choose rows of the Dask collection, and compute them.")
    if encoder.schema is None and (_is_anndata(X) or _is_sparse_frame(X)):
        X, names = _named_matrix(X, fewest_rows=0)
        if encoder.names not in (None, names):
            X = X[:, _places(names, encoder.names)]
    elif encoder.schema is not None and _is_anndata(X):
        X, names = _named_matrix(X, fewest_rows=0)
        needed = [column.name for column in encoder.schema.columns]
        return pl.DataFrame(dense(X[:, places_of(needed, names)]), needed, orient="row")
    frame = as_frame(X)
    if frame is not None and encoder.schema is not None:
        return frame
    if frame is not None:
        X = _numbers(frame[:, _places(frame.columns, encoder.names)])
    rows = _matrix(X, fewest_rows=0)  # As in `reasons(X[is_flagged])`, when none is.
    if rows.shape[1] != encoder.n_columns:
        raise InputError(
            f"X has {rows.shape[1]} features, but {detector} is expecting {encoder.n_columns} features as input."
        )
    if encoder.schema is None:
        return rows
    return pl.DataFrame(dense(rows), list(encoder.schema.roles), orient="row")


def _matrix(X: Any, fewest_rows: int = 1) -> Rows:
    if isinstance(X, str | os.PathLike):
        raise InputError("X must hold rows, not a file's name. To read a file, use odga.read.read_table(path).data.")
    if np.ma.isMaskedArray(X):
        X = np.ma.filled(X.astype(np.float64), np.nan)
    if type(X) in (np.ndarray, np.memmap) or sp.issparse(X):
        is_sound = X.ndim == 2 and X.dtype.kind in "biuf" and X.shape[0] >= fewest_rows and X.shape[1] > 0
        if is_sound:
            return sp.csr_array(X) if sp.issparse(X) else np.asarray(X)
    # Slow to import, so it is kept for other containers, and for the refusals that its users know.
    from sklearn.utils import check_array

    try:
        rows = check_array(X, "csr", ensure_all_finite=False, ensure_min_samples=fewest_rows, input_name="X")
    except ValueError as error:
        hint = (
            ". Pass a table, which may hold text."
            if any(isinstance(cell, str) for cell in np.asarray(X, object).flat)
            else ""
        )
        raise InputError(f"{error}{hint}") from None
    if sp.issparse(rows):
        return sp.csr_array(rows)
    if rows.dtype.kind not in "biuf":
        raise InputError(f"An array of {rows.dtype} cannot be scored. Pass it as a table.")
    return rows


def _named_matrix(X: Any, fewest_rows: int) -> tuple[Rows, tuple[str, ...]]:
    """Of an AnnData object, or a pandas frame of sparse columns."""
    if not _is_anndata(X):
        return _matrix(X.sparse.to_coo(), fewest_rows), tuple(unique_names(map(str, X.columns)))
    values = X.X
    if values is None:
        raise InputError("The AnnData object has no X. Put the layer to score there: adata.X = adata.layers[...].")
    if not (sp.issparse(values) or isinstance(values, np.ndarray)):  # It is still on disk.
        values = values[:]
    values = values if sp.issparse(values) else np.asarray(values)
    return _matrix(values, fewest_rows), tuple(unique_names(map(str, X.var_names)))


def _is_anndata(X: Any) -> bool:
    return (anndata := sys.modules.get("anndata")) is not None and isinstance(X, anndata.AnnData)


def _is_sparse_frame(X: Any) -> bool:
    pandas = sys.modules.get("pandas")
    if not (pandas and isinstance(X, pandas.DataFrame) and X.shape[1]):
        return False
    return all(isinstance(dtype, pandas.SparseDtype) and dtype.fill_value == 0 for dtype in X.dtypes)


def _places(given: Sequence[str], needed: tuple[str, ...] | None) -> list[int]:
    return list(range(len(given))) if needed is None else places_of(needed, given)


def _numbers(frame: pl.DataFrame) -> Rows:
    try:
        return frame.cast(pl.Float64).to_numpy()
    except pl.exceptions.PolarsError:
        raise InputError("The model was fitted on a matrix, so every column must hold plain numbers.") from None
