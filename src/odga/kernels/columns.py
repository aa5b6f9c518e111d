"""Column work whose cost follows the non-zeros, however wide the matrix is."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy.sparse as sp

from odga.kernels.matrix import Array, Matrix, Sparse, sparse
from odga.stored import stored

_MOST_LOOKUP_ENTRIES = 2**22


def column_counts(matrix: Matrix) -> tuple[Array, Array]:
    """The columns that hold anything but zeros, and in how many rows they do."""
    if not sp.issparse(matrix):
        counts = np.count_nonzero(matrix, axis=0)
    elif matrix.shape[1] < _MOST_LOOKUP_ENTRIES:
        counts = np.bincount(sparse(matrix).indices)
    else:
        columns, counts = np.unique(sparse(matrix).indices, return_counts=True)
        return columns.astype(np.int64), counts
    return np.flatnonzero(counts), counts[counts > 0]


def sorted_columns(values: Array) -> tuple[Array, Array]:
    """Each column's finite values as a sorted row that ends in NaN for the others, and how many they are."""
    ordered = np.array(values.T, order="C")
    is_finite = np.isfinite(ordered)
    if not is_finite.all():
        ordered[~is_finite] = np.nan
    ordered.sort(axis=1)
    return ordered, np.count_nonzero(is_finite, axis=1)


def keep_entries(matrix: Sparse, kept: Array, columns: Array, width: int) -> Sparse:
    """The entries where `kept` is true, moved to `columns` (one per stored entry)."""
    places = np.flatnonzero(kept)
    parts = (matrix.data[places], columns[places], np.searchsorted(places, matrix.indptr).astype(columns.dtype))
    return sp.csr_array(parts, shape=(matrix.shape[0], width))


@stored("selection")
@dataclass(frozen=True)
class Selection:
    """Some columns of a matrix, in rising order."""

    columns: Array

    def __len__(self) -> int:
        return len(self.columns)

    def places(self, columns: Array) -> Array:
        """Where each column stands in the selection, or -1."""
        if not len(self):
            return np.full(len(columns), -1, np.int32)
        if self.columns[-1] < _MOST_LOOKUP_ENTRIES:
            return self._lookup.take(columns, mode="clip")
        nearest = np.searchsorted(self.columns, columns).clip(max=len(self) - 1)
        return np.where(self.columns[nearest] == columns, nearest, -1).astype(np.int32)

    def inside(self, matrix: Matrix) -> Matrix:
        """The selected columns, side by side."""
        if len(self) == matrix.shape[1]:
            return matrix
        if not sp.issparse(matrix):
            return matrix.take(self.columns, axis=1)
        places = self.places(matrix.indices)
        return keep_entries(matrix, places >= 0, places, len(self))

    def outside(self, matrix: Matrix) -> Sparse:
        """The non-zeros of all other columns, where they stood."""
        if len(self) == matrix.shape[1]:
            return sp.csr_array(matrix.shape)
        if sp.issparse(matrix):
            rows = sparse(matrix)
            return keep_entries(rows, self.places(rows.indices) < 0, rows.indices, rows.shape[1])
        others = np.flatnonzero(self.places(np.arange(matrix.shape[1])) < 0)
        rows = sparse(matrix.take(others, axis=1))
        return sp.csr_array((rows.data, others[rows.indices], rows.indptr), shape=matrix.shape)

    @cached_property
    def _lookup(self) -> Array:
        lookup = np.full(self.columns[-1] + 2, -1, np.int32)
        lookup[self.columns] = np.arange(len(self))
        return lookup
