"""AnnData's .h5ad files, with cells as rows, whole or in slices."""

import warnings
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import Any

import h5py
import numpy as np
import polars as pl
from anndata.io import read_elem, sparse_dataset
from scipy.sparse import csr_array

from odga.errors import InputError
from odga.read.columns import column_names, typed_column
from odga.read.notes import Note, NoteKind
from odga.read.source import Source
from odga.read.table import Piece, ReadOptions, Table
from odga.wording import excerpt, listed

_BYTES_PER_ENTRY = 12


def pieces(source: Source, options: ReadOptions, batch_bytes: int | None) -> Iterator[Piece]:
    with h5py.File(source.path, "r") as file, warnings.catch_warnings(action="ignore"):  # It warns of old files.
        key, notes = _choose_matrix(file, options.sheet, source.name)
        cells, genes = read_elem(file["obs"]), read_elem(file["raw/var" if key == "raw/X" else "var"])
        sizes = _bytes_before_rows(file[key], len(cells))
        can_slice = batch_bytes and file[key].attrs.get("encoding-type") != "csc_matrix"
    cuts = np.searchsorted(sizes, np.arange(0, sizes[-1], batch_bytes)) if can_slice else np.array([0])
    names = column_names([str(name) for name in ("barcode", *cells.columns)], cells.shape[1] + 1)
    barcodes = pl.Series(names[0], cells.index.astype(str).tolist(), pl.String)
    side = pl.DataFrame([_annotation(name, cells.iloc[:, place]) for place, name in enumerate(names[1:])])
    features = tuple(column_names(genes.index.astype(str).tolist(), len(genes)))
    whole = Table(source.name, np.empty((0, 0)), feature_names=features, notes=notes, decimal=".")
    for start, stop in pairwise(np.unique([*cuts, len(cells)]).tolist()):
        source.check_unpacked(sizes[stop] - sizes[start])
        labels = replace(whole, side=side[start:stop] if side.width else None, row_names=barcodes[start:stop])
        load = partial(_read_rows, source, key, start, stop, labels)
        yield Piece(load, source.n_bytes * stop // len(cells) - source.n_bytes * start // len(cells), load)


def _choose_matrix(file: Any, wanted: str | None, name: str) -> tuple[str, tuple[Note, ...]]:
    keys = {"X": "X", "raw": "raw/X"} | {layer: f"layers/{layer}" for layer in file.get("layers", ())}
    keys = {title: key for title, key in keys.items() if key in file}
    if not keys or not isinstance(file.get("obs"), h5py.Group) or "var" not in file:
        raise InputError(f"{name} is HDF5, but has no matrix as anndata 0.7 or later writes it. Save it as .h5ad.")
    if wanted is not None and wanted not in keys:
        raise InputError(f"{name} has no layer {excerpt(wanted)}. Give --sheet one of {listed(keys)}.")
    has_choice = wanted is None and len(keys) > 1
    return keys[wanted or next(iter(keys))], (Note(NoteKind.ARRAY, tuple(keys)),) if has_choice else ()


def _bytes_before_rows(matrix: Any, n_rows: int) -> Any:
    places = np.arange(n_rows + 1)
    if isinstance(matrix, h5py.Dataset):
        return places * (matrix.shape[1] * matrix.dtype.itemsize + 1)
    if matrix.attrs.get("encoding-type") == "csc_matrix":
        return places * (_BYTES_PER_ENTRY * len(matrix["data"]) // max(n_rows, 1) + 1)
    return places + _BYTES_PER_ENTRY * matrix["indptr"][:].astype(np.int64)


def _annotation(name: str, values: Any) -> pl.Series:
    if isinstance(values.dtype, np.dtype) and values.dtype.kind in "biuf":
        return pl.Series(name, values.to_numpy())
    return typed_column(name, values.astype(object).where(values.notna(), None).tolist())


def _read_rows(source: Source, key: str, start: int, stop: int, labels: Table) -> Table:
    with h5py.File(source.path, "r") as file:
        if isinstance(file[key], h5py.Dataset):
            return replace(labels, data=file[key][start:stop])
        rows = sparse_dataset(file[key])[start:stop]
    rows.check_format(full_check=True)  # An index out of range would crash SciPy's loops.
    return replace(labels, data=csr_array(rows))
