"""Files of arrays: NumPy's .npy and .npz, and MATLAB's .mat."""

import math
import zipfile
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from scipy import sparse

from odga.errors import InputError
from odga.read.columns import check_width, column_names, named_table
from odga.read.notes import Note, NoteKind
from odga.read.source import Source
from odga.read.table import ReadOptions, Table
from odga.wording import excerpt, listed

_SPARSE_PARTS = ("format", "shape", "data", "indices", "indptr", "row", "col", "coords", "offsets", "_is_array")
_USUAL_NAMES = ("X", "x", "data", "features", "fea")
_LABEL_NAMES = ("y", "label", "labels", "target", "class", "gnd")
_PICKLED = "holds pickled Python objects, which can run code and are not read. Save it as numbers or CSV."


class _Unread(NamedTuple):
    """An array that may be the data, but cannot be read. `why` follows its name in a sentence."""

    why: str
    shape: tuple[int, ...] = ()


def read(source: Source, options: ReadOptions) -> Table:
    arrays = {"npy": _read_npy, "npz": _read_npz, "mat": _read_mat}[str(options.format)](source)
    arrays = {key: array for key, array in arrays.items() if isinstance(array, _Unread) or np.ndim(array) > 0}
    if not arrays:
        raise InputError(f"{source.name} holds no array of numbers.")
    if options.sheet is not None and options.sheet not in arrays:
        raise InputError(f"{source.name} has no array {excerpt(options.sheet)}. Give --sheet one of {listed(arrays)}.")
    chosen = options.sheet or max(arrays, key=lambda key: _likelihood(key, arrays[key]))
    if isinstance(array := arrays[chosen], _Unread):
        raise InputError(f"{excerpt(chosen)} in {source.name} {array.why}")
    if _is_vector(array) and len(_vectors(arrays, array.size)) > 1:  # MATLAB's lie flat, like a single row.
        array = array.ravel()
    data = as_rows(array, source)
    others = _vectors(arrays, data.shape[options.transpose])
    columns = [key for key in others if _is_vector(array) and not options.sheet and not _is_label(key, others)]
    if len(columns) > 1:
        table = named_table(source.name, [others[key] for key in columns], columns)
        data, notes = table.data, [Note(NoteKind.VECTORS, tuple(columns))]
    else:
        columns, has_choice = [chosen], bool(arrays.keys() - others.keys() - {chosen})
        notes = [Note(NoteKind.ARRAY, tuple(dict.fromkeys([chosen, *arrays])))] if has_choice else []
    side = [vector for key, vector in others.items() if key not in columns]
    has_header = len(columns) > 1 or array.dtype.names is not None
    return Table(
        source.name, data, pl.DataFrame(side) if side else None, notes=tuple(notes), decimal=".", has_header=has_header
    )


def _likelihood(key: str, array: Any) -> tuple[int, ...]:
    """Of being the features. Labels come last; a matrix comes before what cannot be read, and that before a vector."""
    kind = 1 if isinstance(array, _Unread) and len(array.shape) < 2 else 0 if _is_vector(array) else 2
    by_name = len(_USUAL_NAMES) - _USUAL_NAMES.index(key) if key in _USUAL_NAMES else 0
    return key.lower() not in _LABEL_NAMES, 2 if by_name and kind else kind, by_name, math.prod(array.shape)


def _is_vector(array: Any) -> bool:
    is_plain = isinstance(array, np.ndarray) and array.dtype.kind in "biufUSM"
    return is_plain and array.ndim <= 2 and array.size == max(array.shape)


def _vectors(arrays: Mapping[str, Any], length: int) -> dict[str, pl.Series]:
    fitting = {key: array for key, array in arrays.items() if _is_vector(array) and array.size == length}
    return {key: pl.Series(key, _native(array).ravel()) for key, array in fitting.items()}


def _is_label(key: str, vectors: Mapping[str, pl.Series]) -> bool:
    """A y is a coordinate if it has fractions, or a z beside it."""
    vector = vectors[key]
    has_fractions = vector.dtype.is_float() and (vector % 1 > 0).any()
    is_coordinate = key.lower() == "y" and (has_fractions or "z" in map(str.lower, vectors))
    return key.lower() in _LABEL_NAMES and not is_coordinate


def _read_npy(source: Source) -> dict[str, Any]:
    if b"'|O'" in source.head(256):
        raise InputError(f"{source.name} {_PICKLED}")
    # Mapping first checks the header's shape against the file's size before anything is allocated.
    return {"X": np.array(np.lib.format.open_memmap(source.path, mode="r"))}


def _read_npz(source: Source) -> dict[str, Any]:
    source.check_zip_size()
    arrays: dict[str, Any] = {}
    with source.open() as stream, np.lib.npyio.NpzFile(stream, allow_pickle=False) as archive:
        is_scipys = {"format", "shape", "data"} <= set(archive.files)
        for key in archive.files:
            shape, _, dtype = _header_of(archive.zip, key)
            if dtype.hasobject:
                arrays[key] = _Unread(_PICKLED, shape)
            elif not (is_scipys and key in _SPARSE_PARTS):
                arrays[key] = archive[key]
    if is_scipys:
        with source.open() as stream:
            return arrays | {"X": sparse.load_npz(stream)}
    for prefix in [key.removesuffix("data") for key in arrays if key.endswith("data")]:
        if (matrix := _from_parts({part: arrays.get(prefix + part) for part in _SPARSE_PARTS})) is not None:
            arrays = {key: array for key, array in arrays.items() if key not in [prefix + p for p in _SPARSE_PARTS]}
            arrays[prefix.rstrip("_.") or "X"] = matrix
    return arrays


def _header_of(archive: zipfile.ZipFile | None, key: str) -> tuple[tuple[int, ...], bool, np.dtype[Any]]:
    assert archive is not None
    with archive.open(f"{key}.npy") as stream:
        is_first_version = np.lib.format.read_magic(stream) == (1, 0)
        return (np.lib.format.read_array_header_1_0 if is_first_version else np.lib.format.read_array_header_2_0)(
            stream
        )


def _from_parts(parts: Mapping[str, Any]) -> Any:
    """The sparse matrix whose arrays were saved one by one, or None."""
    shape = None if parts["shape"] is None else tuple(parts["shape"])
    if parts["indices"] is not None and parts["indptr"] is not None:
        is_by_rows = shape is None or len(parts["indptr"]) == shape[0] + 1
        build = sparse.csr_array if is_by_rows else sparse.csc_array
        return build((parts["data"], parts["indices"], parts["indptr"]), shape=shape)
    if parts["row"] is not None and parts["col"] is not None:
        return sparse.coo_array((parts["data"], (parts["row"], parts["col"])), shape=shape)
    return None


def _read_mat(source: Source) -> dict[str, Any]:
    from scipy.io import loadmat, whosmat

    if source.starts_with(b"MATLAB 7.3"):
        raise InputError(f"{source.name} is a MATLAB 7.3 file, which odga does not read. Save it with -v7.")
    with source.open() as stream:
        variables = [item for item in whosmat(stream) if item[2] not in ("function", "char")]
        unread = {
            name: _Unread(f"is a MATLAB {kind}, which odga does not read. Save its numbers as one matrix.")
            for name, _, kind in variables
            if kind in ("cell", "struct", "object", "opaque")
        }
        sizes = (shape[1] if kind in ("sparse", "logical") else math.prod(shape) for _, shape, kind in variables)
        source.check_numbers(sum(sizes))
        names = [name for name, _, _ in variables if name not in unread]
        loaded = loadmat(stream, variable_names=names, spmatrix=False) if names else {}
    return {name: loaded[name] for name in names} | unread


def as_rows(array: Any, source: Source) -> Any:
    """A matrix of numbers, or else a table."""
    if array.ndim > 2:
        raise InputError(f"{source.name} holds an array of shape {array.shape}. Reshape it to rows and columns.")
    if (names := array.dtype.names) and array.ndim == 1:
        return named_table(source.name, [pl.Series(_native(array[name])) for name in names], names).data
    if array.dtype.kind not in "biufUSMm":
        raise InputError(f"{source.name} holds values of type {array.dtype}. Save real numbers instead.")
    array = array.reshape(-1, 1) if array.ndim == 1 else array
    if sparse.issparse(array):
        source.check_numbers(array.shape[0])
        if hasattr(array, "check_format"):
            array.check_format(full_check=True)  # An index out of range would crash SciPy's loops.
        return sparse.csr_array(array)
    if array.dtype.kind in "USMm":
        check_width(array.shape[1], source.name)
        return pl.DataFrame(dict(zip(column_names([], array.shape[1]), _native(array).T, strict=True)))
    return _native(array)


def _native(array: Any) -> Any:
    """In this machine's byte order, with bytes as text, and with times in a unit that Polars has."""
    kind = array.dtype.kind
    if kind in "Mm" and (unit := np.datetime_data(array.dtype)[0]) != "ns":
        return array.astype(f"{kind}8[{'D' if kind == 'M' and unit in ('Y', 'M', 'W', 'D') else 'us'}]")
    return np.char.decode(array) if kind == "S" else array.astype(array.dtype.newbyteorder("="), copy=False)
