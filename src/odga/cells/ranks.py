"""Quantiles of many groups at once."""

from dataclasses import dataclass

import numpy as np

from odga.kernels.matrix import Array


@dataclass(frozen=True)
class Ranked:
    """Values in the order of their groups, and ascending within each."""

    values: Array
    sizes: Array  # of each group, in rows
    ends: Array | None = None  # if a value stands for several rows: the rows up to and with each value

    @classmethod
    def of(cls, groups: Array, values: Array, n_groups: int, rows: Array | None = None) -> "Ranked":
        """`rows` says for how many rows each value stands."""
        order = order_within(groups, values)
        sizes = np.bincount(groups, rows, n_groups).astype(np.int64)
        return cls(values[order], sizes, None if rows is None else np.cumsum(rows[order]))

    def at(self, ranks: Array) -> Array:
        """Each group's value at a rank that counts from 0, and may lie between two rows. NaN for an empty group."""
        if not len(self.values):
            return np.full(len(self.sizes), np.nan)
        ranks = np.clip(ranks, 0, np.maximum(self.sizes - 1, 0))
        below, above = self._row(np.floor(ranks)), self._row(np.ceil(ranks))
        return np.where(self.sizes > 0, below + (above - below) * (ranks % 1), np.nan)

    def quantile(self, share: float) -> Array:
        return self.at(share * (self.sizes - 1))

    def median(self) -> Array:
        return self.at((self.sizes - 1) / 2)

    def _row(self, ranks: Array) -> Array:
        rows = np.cumsum(self.sizes) - self.sizes + ranks.astype(np.int64)
        places = rows if self.ends is None else np.searchsorted(self.ends, rows, "right")
        return np.asarray(self.values.take(places, mode="clip"))


def order_within(groups: Array, values: Array) -> Array:
    """As `np.lexsort((values, groups))`, but several times faster, and ties fall in any order."""
    by_value, n = np.argsort(values), max(len(values), 1)
    return np.asarray(by_value[np.sort(groups[by_value].astype(np.int64) * n + np.arange(len(values))) % n])


def medians(groups: Array, values: Array, n_groups: int, rows: Array | None = None) -> Array:
    return Ranked.of(groups, values, n_groups, rows).median()


def runs(*columns: Array) -> Array:
    """Numbers the runs of equal rows in sorted columns."""
    is_new = np.any([column[1:] != column[:-1] for column in columns], axis=0)
    return np.concatenate([[0], np.cumsum(is_new)])[: len(columns[0])]
