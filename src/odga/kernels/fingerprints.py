"""Recognising rows by value."""

from dataclasses import dataclass

import numpy as np

from odga.kernels.matrix import Array, Matrix, product, repeatable_product
from odga.stored import stored

_PROBES = 4


def random_probes(n_columns: int, rng: np.random.Generator) -> Array:
    """Directions whose products with a row make its fingerprint."""
    return rng.standard_normal((n_columns, _PROBES), np.float32)


def copy_counts(rows: Matrix, probes: Array) -> Array:
    """For the first of each set of equal rows, how many there are. For the others, 0."""
    first, counts = _distinct(repeatable_product(rows, probes))
    return np.bincount(first, counts, rows.shape[0]).astype(np.int64)


@stored("row lookup")
@dataclass(frozen=True)
class RowLookup:
    """Values by the fingerprint of a row. Rows that differ only by rounding are the same row."""

    probes: Array
    fingerprints: Array  # sorted by the first
    values: Array
    tolerance: float = 2e-5  # of a row's length

    @classmethod
    def of(cls, rows: Array, values: Array, probes: Array) -> "RowLookup":
        fingerprints = repeatable_product(rows, probes)
        first, _ = _distinct(fingerprints)
        return cls(probes, fingerprints[first], values[first])

    def recall(self, rows: Array, lengths: Array, values: Array) -> None:
        """Overwrite the `values` of the rows that are known."""
        fingerprints, tolerance = product(rows, self.probes), self.tolerance * lengths
        keys = np.append(self.fingerprints[:, 0], np.float32(np.inf))
        places = np.searchsorted(keys, fingerprints[:, 0] - tolerance)
        open_rows = np.flatnonzero(keys[places] <= fingerprints[:, 0] + tolerance)
        while len(open_rows):
            differences = np.abs(self.fingerprints[places[open_rows]] - fingerprints[open_rows]).max(axis=1)
            same = differences <= tolerance[open_rows]
            values[open_rows[same]] = self.values[places[open_rows[same]]]
            open_rows = open_rows[~same]
            places[open_rows] += 1
            open_rows = open_rows[keys[places[open_rows]] <= fingerprints[open_rows, 0] + tolerance[open_rows]]


def _distinct(fingerprints: Array) -> tuple[Array, Array]:
    """The first row of each set of equal ones, in the order of the fingerprints, and the size of each set."""
    order = np.lexsort(fingerprints.T[::-1])
    starts = np.flatnonzero(np.diff(fingerprints[order], axis=0, prepend=np.nan).any(axis=1))
    return order[starts], np.diff(starts, append=len(order))
