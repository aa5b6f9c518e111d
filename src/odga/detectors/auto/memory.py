"""Recognising the fitted rows by value, so that they can be scored as if they had been left out."""

from dataclasses import dataclass

import numpy as np

from odga.kernels.matrix import Array, Matrix, product, repeatable_product
from odga.stored import stored

_PROBES = 4
_TOLERANCE = 2e-5


def random_probes(n_columns: int, rng: np.random.Generator) -> Array:
    """Directions whose products with a row make its fingerprint."""
    return rng.standard_normal((n_columns, _PROBES), np.float32)


def copy_counts(rows: Matrix, probes: Array) -> Array:
    """For the first of each set of equal rows, how many there are. For the others, 0."""
    _, first, counts = np.unique(repeatable_product(rows, probes), axis=0, return_index=True, return_counts=True)
    return np.bincount(first, counts, rows.shape[0]).astype(np.int64)


@stored("format 1 Memory")
@dataclass(frozen=True)
class Memory:
    """Values by fingerprint. Rows that differ only by rounding are the same row."""

    probes: Array
    fingerprints: Array  # sorted by the first
    values: Array

    @classmethod
    def of(cls, rows: Array, values: Array, probes: Array) -> "Memory":
        fingerprints, first = np.unique(repeatable_product(rows, probes), axis=0, return_index=True)
        return cls(probes, fingerprints, values[first])

    def recall(self, rows: Array, lengths: Array, values: Array) -> None:
        """Overwrite the `values` of the rows that are remembered."""
        fingerprints, tolerance = product(rows, self.probes), _TOLERANCE * lengths
        keys = np.append(self.fingerprints[:, 0], np.float32(np.inf))
        places = np.searchsorted(keys, fingerprints[:, 0] - tolerance)
        open_rows = np.arange(len(rows))
        while True:
            open_rows = open_rows[keys[places[open_rows]] <= fingerprints[open_rows, 0] + tolerance[open_rows]]
            if not len(open_rows):
                return
            differences = np.abs(self.fingerprints[places[open_rows]] - fingerprints[open_rows]).max(axis=1)
            same = differences <= tolerance[open_rows]
            values[open_rows[same]] = self.values[places[open_rows[same]]]
            open_rows = open_rows[~same]
            places[open_rows] += 1
