"""Operations that give the same answer for a dense array and a CSR matrix."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Sparse: TypeAlias = Any  # scipy.sparse.csr_array, which ships without type information
Matrix: TypeAlias = Any  # an Array or a Sparse

# A multiple of every common BLAS tile height.
TILE_ROWS = 48
_SHORT_ROW, _LONG_ROW = 48, 512


def dense(matrix: Matrix) -> Array:
    return np.asarray(matrix.toarray() if sp.issparse(matrix) else matrix)


def sparse(matrix: Matrix) -> Sparse:
    """CSR with sorted, unique indices and no stored zeros. The argument is never changed."""
    rows = sp.csr_array(matrix)
    if not (rows.has_canonical_format and rows.data.all()):
        rows = rows.copy()
        rows.sum_duplicates()
        rows.eliminate_zeros()
    return rows


def tidy(matrix: Matrix) -> Matrix:
    """Floating-point values, and a sparse matrix as `sparse` gives it."""
    if matrix.dtype not in (np.float32, np.float64):
        matrix = matrix.astype(np.float64)
    return sparse(matrix) if sp.issparse(matrix) else matrix


def sparse_entries(rows: Array, columns: Array, values: Array, shape: tuple[int, int]) -> Sparse:
    return sp.csr_array((values, (rows, columns)), shape=shape)


def empty_sparse(shape: tuple[int, int]) -> Sparse:
    return sp.csr_array(shape)


def with_values(matrix: Sparse, values: Array) -> Sparse:
    """The same non-zero places, holding other values."""
    return sp.csr_array((values, matrix.indices, matrix.indptr), shape=matrix.shape)


def entry_rows(matrix: Sparse) -> Array:
    """The row of each stored value."""
    return np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))


def row_entries(matrix: Sparse, row: int) -> tuple[Array, Array]:
    """The columns and values that one row stores."""
    stored = slice(matrix.indptr[row], matrix.indptr[row + 1])
    return matrix.indices[stored], matrix.data[stored]


def reduce_rows(operation: np.ufunc, matrix: Sparse, values: Array) -> Array:
    """Fold `values`, one per stored entry, along each row. An empty row gives 0."""
    folded = np.zeros(matrix.shape[0], values.dtype)
    if len(values):
        filled = np.flatnonzero(np.diff(matrix.indptr))
        folded[filled] = operation.reduceat(values, matrix.indptr[filled])
    return folded


def nonzeros_per_row(matrix: Matrix) -> float:
    return float((sparse(matrix).nnz if sp.issparse(matrix) else np.count_nonzero(matrix)) / matrix.shape[0])


def stored_per_row(matrix: Matrix) -> float:
    """How many values a row takes in memory, on average."""
    return float(matrix.nnz / max(matrix.shape[0], 1) if sp.issparse(matrix) else matrix.shape[1])


def squared_norms(matrix: Matrix) -> Array:
    if sp.issparse(matrix):
        return reduce_rows(np.add, matrix, np.square(matrix.data))
    return np.asarray(
        np.vecdot(matrix, matrix) if matrix.shape[1] > _SHORT_ROW else np.einsum("ij,ij->i", matrix, matrix)
    )


def by_column(operation: np.ufunc, cells: Array, values: Array, out: Array | None = None) -> Array:
    """`operation(cells, values)`, with one value for each column or for all. `out` must be in C order.

    NumPy has a fixed cost for each row, so short rows are taken a tile at a time.
    """
    n, d = cells.shape
    if n % TILE_ROWS or d > _LONG_ROW or len(values) != d or not cells.flags.c_contiguous:
        return np.asarray(operation(cells, values, out=out, order="C"))
    shape, tiled = (n // TILE_ROWS, TILE_ROWS * d), values[None].repeat(TILE_ROWS, axis=0).ravel()
    result = operation(cells.reshape(shape), tiled, out=None if out is None else out.reshape(shape))
    return np.asarray(result).reshape(n, d)


def product(rows: Matrix, columns: Array) -> Array:
    """`rows @ columns`. The last rows are padded to a full tile, so that a lone row takes the same path as a batch.

    Long rows may still differ in the last bit with their place in the tile.
    """
    if sp.issparse(rows):
        return np.asarray(rows @ columns)
    spare = len(rows) % TILE_ROWS
    whole = len(rows) - spare
    result = np.empty((len(rows), columns.shape[1]), np.result_type(rows, columns))
    np.matmul(rows[:whole], columns, out=result[:whole])
    if spare:
        tile = np.zeros((TILE_ROWS, rows.shape[1]), rows.dtype)
        tile[:spare] = rows[whole:]
        result[whole:] = (tile @ columns)[:spare]
    return result


def repeatable_product(rows: Matrix, columns: Array) -> Array:
    """Slower than `product`, but equal rows give equal bits."""
    return np.asarray(rows @ columns if sp.issparse(rows) else np.einsum("ij,kj->ik", rows, columns.T.copy()))


def squared_distances(rows: Matrix, others: Array) -> Array:
    """From every row to every one of `others`."""
    distances = product(rows, -2 * others.T)
    distances += squared_norms(others)
    distances += squared_norms(rows)[:, None]
    return np.asarray(np.maximum(distances, 0, out=distances))


def row_maxima(values: Array) -> Array:
    """0 where there are no columns. Both ways are faster than NumPy's own maximum along a row."""
    if values.shape[1] > _SHORT_ROW:
        return np.asarray(values[np.arange(len(values)), values.argmax(axis=1)])
    return np.asarray(values.T.copy().max(axis=0) if values.shape[1] else np.zeros(len(values), values.dtype))


def nearest(distances: Array, count: int) -> Array:
    """The places of the `count` smallest distances in each row, in no order."""
    return np.argpartition(distances, count - 1, axis=1)[:, :count]


def stack(parts: Sequence[Matrix]) -> Matrix:
    return sp.vstack(parts, format="csr") if sp.issparse(parts[0]) else np.vstack(parts)


def side_by_side(left: Array, right: Sparse) -> Sparse:
    return sp.hstack([sp.csr_array(left), right], format="csr")


def column_ranges(matrix: Matrix) -> tuple[Array, Array]:
    """The lowest and the highest value of each column."""
    return dense(matrix.min(axis=0)).ravel(), dense(matrix.max(axis=0)).ravel()


def splice(heads: Matrix, tails: Matrix, positions: Array, cuts: Array) -> Matrix:
    """Each row of `heads` in the columns whose position is below the row's cut, and of `tails` in the others."""
    if not sp.issparse(heads):
        return np.where(positions < cuts[:, None], heads, tails)
    head = with_values(heads, heads.data * (positions[heads.indices] < cuts[entry_rows(heads)]))
    tail = with_values(tails, tails.data * (positions[tails.indices] >= cuts[entry_rows(tails)]))
    return head + tail


def overwritten(matrix: Matrix, rows: Array, columns: Array, values: Array) -> Matrix:
    """A copy with other values in some cells, of which none may be named twice."""
    if not sp.issparse(matrix):
        changed = matrix.copy()
        changed[rows, columns] = values
        return changed
    cleared = matrix - sparse_entries(rows, columns, matrix[rows, columns], matrix.shape)
    return cleared + sparse_entries(rows, columns, values.astype(matrix.dtype), matrix.shape)


def widened(matrix: Matrix, extra: Sparse) -> Matrix:
    """With more columns at the right. It stays dense if that at most doubles its width.

    A sparse result has the 32-bit indices that scikit-learn's trees and SVMs need.
    """
    if not sp.issparse(matrix) and extra.shape[1] <= matrix.shape[1]:
        return np.hstack([matrix, dense(extra).astype(matrix.dtype)])
    wider = side_by_side(matrix, extra.astype(matrix.dtype))
    return sp.csr_array((wider.data, *sp.safely_cast_index_arrays(wider)), shape=wider.shape)
