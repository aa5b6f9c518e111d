"""Files of arrays: NumPy's .npy and .npz, MATLAB's .mat and Matrix Market."""

import io
import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from odga.errors import InputError
from odga.read.columns import check_width, column_names
from odga.read.notes import Note, NoteKind
from odga.read.source import Source
from odga.read.table import ReadOptions, Table, excerpt
from odga.read.text import open_text

_SPARSE_PARTS = {"format", "shape", "data", "indices", "indptr", "row", "col", "coords", "offsets", "_is_array"}
_USUAL_NAMES = ("X", "x", "data", "features", "fea")


def read(source: Source, options: ReadOptions) -> Table:
    readers = {"npy": _read_npy, "npz": _read_npz, "mat": _read_mat}
    if options.format in readers:
        return _choose_matrix(source, readers[options.format](source), options.sheet)
    return _choose_matrix(source, _read_matrix_market(source, options.encoding), None)


def _read_npy(source: Source) -> dict[str, Any]:
    if b"'|O'" in source.head(256):
        raise InputError(f"{source.name} holds pickled Python objects, which can run code. Save it as numbers or CSV.")
    # Mapping first checks the header's shape against the file's size before anything is allocated.
    return {"X": np.array(np.lib.format.open_memmap(source.path, mode="r"))}


def _read_npz(source: Source) -> dict[str, Any]:
    source.check_zip_size()
    arrays = {}
    with source.open() as stream, np.lib.npyio.NpzFile(stream, allow_pickle=False) as archive:
        is_sparse = {"format", "shape", "data"} <= set(archive.files)
        for key in archive.files:
            if not (is_sparse and key in _SPARSE_PARTS):
                try:
                    arrays[key] = archive[key]
                except ValueError as error:
                    if "allow_pickle" not in str(error):
                        raise
    if is_sparse:
        with source.open() as stream:
            arrays["X"] = sparse.load_npz(stream)
    return arrays


def _read_mat(source: Source) -> dict[str, Any]:
    from scipy.io import loadmat, whosmat

    if source.head(10) == b"MATLAB 7.3":
        raise InputError(f"{source.name} is a MATLAB 7.3 file, which odga does not read. Save it with -v7.")
    with source.open() as stream:
        variables = [
            item for item in whosmat(stream) if item[2] not in ("cell", "struct", "object", "function", "char")
        ]
        sizes = (shape[1] if kind in ("sparse", "logical") else math.prod(shape) for _, shape, kind in variables)
        source.check_unpacked(8 * sum(sizes))
        names = [name for name, _, _ in variables]
        loaded = loadmat(stream, variable_names=names, spmatrix=False)
    return {name: loaded[name] for name in names}


def _read_matrix_market(source: Source, encoding: str | None) -> dict[str, Any]:
    from scipy.io import mminfo, mmread

    content = "\n".join(open_text(source, encoding).read().strip().splitlines()).encode() + b"\n"
    if b"\0" in content:  # SciPy's parser crashes the process on one.
        raise InputError(f"{source.name} is damaged: it has a NUL character.")
    n_rows, n_columns, n_entries, layout, _, _ = mminfo(io.BytesIO(content))
    source.check_unpacked(8 * (n_rows * n_columns if layout == "array" else n_rows + 2 * n_entries))
    if not n_rows or not n_columns:
        raise InputError(f"{source.name} has no rows.")
    return {"X": mmread(io.BytesIO(content), spmatrix=False)}


def _choose_matrix(source: Source, arrays: Mapping[str, Any], wanted: str | None) -> Table:
    """Take one array as the features. Others with one value for each of its rows stand aside."""
    arrays = {key: array for key, array in arrays.items() if getattr(array, "ndim", 0)}
    listed = ", ".join(excerpt(key) for key in list(arrays)[:12])
    if not arrays:
        raise InputError(f"{source.name} holds no array of numbers. Pickled objects are not read: they can run code.")
    if wanted is not None and wanted not in arrays:
        raise InputError(f"{source.name} has no array {excerpt(wanted)}. Give --sheet one of {listed}.")
    largest = max(arrays, key=lambda key: math.prod(arrays[key].shape))
    chosen = wanted or next((key for key in _USUAL_NAMES if key in arrays), largest)
    data = _as_rows(arrays[chosen], source)
    n_rows = data.shape[0]
    side = [
        pl.Series(key, _native(array).ravel())
        for key, array in arrays.items()
        if key != chosen and isinstance(array, np.ndarray) and array.dtype.kind in "biufU"
        if array.shape in ((n_rows,), (n_rows, 1), (1, n_rows))
    ]
    has_others = len(arrays) > len(side) + 1
    notes = (Note(NoteKind.ARRAY, tuple(dict.fromkeys([chosen, *arrays]))),) if has_others else ()
    has_header = arrays[chosen].dtype.names is not None
    return Table(
        source.name, data, pl.DataFrame(side) if side else None, notes=notes, decimal=".", has_header=has_header
    )


def _as_rows(array: Any, source: Source) -> Any:
    if array.ndim > 2:
        raise InputError(f"{source.name} holds an array of shape {array.shape}. Reshape it to rows and columns.")
    if array.dtype.names and array.ndim == 1:
        names = column_names(array.dtype.names, len(array.dtype.names))
        return pl.DataFrame(
            [pl.Series(n, _native(array[field])) for n, field in zip(names, array.dtype.names, strict=True)]
        )
    if array.dtype.kind not in "biufUS":
        raise InputError(f"{source.name} holds values of type {array.dtype}. Save real numbers instead.")
    array = array.reshape(-1, 1) if array.ndim == 1 else array
    if sparse.issparse(array):
        source.check_unpacked(8 * array.shape[0])
        if hasattr(array, "check_format"):
            array.check_format(full_check=True)  # An index out of range would crash SciPy's loops.
        return sparse.csr_array(array)
    if array.dtype.kind in "US":
        check_width(array.shape[1], source.name)
        return pl.DataFrame(dict(zip(column_names([], array.shape[1]), _native(array).T, strict=True)))
    return _native(array)


def _native(array: Any) -> Any:
    """In this machine's byte order, and with bytes as text."""
    return np.char.decode(array) if array.dtype.kind == "S" else array.astype(array.dtype.newbyteorder("="), copy=False)
