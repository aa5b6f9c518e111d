"""How far a rare value lies from the usual ones: as far as a normal deviate that is as unlikely."""

import numpy as np

from odga.kernels.matrix import Array

# A stray word or an infinity is an error. So is an impossible date, unless it is frequent, as 9999-12-31 may be.
UNREADABLE = 12.0
_MOST_IMPLAUSIBLE_SHARE = 0.01
_MOST_IMPLAUSIBLE_CELLS = 3


def rarity(counts: Array | float, usual: Array | float) -> Array:
    """Of a value seen `counts` times, where the usual value is seen `usual` times. Never seen counts as once."""
    return np.asarray(np.sqrt(2 * np.log(np.maximum(usual / np.maximum(counts, 1), 1))))


def level_rarities(counts: Array, columns: Array) -> Array:
    """Of each level, against the typical level of its column: among thousands of levels, none is rare."""
    totals = np.bincount(columns, counts)[columns]
    typical = np.exp(np.bincount(columns, counts * np.log(np.maximum(counts, 1)))[columns] / totals)
    # The factor sets two equally common levels as far apart as the two values of an even yes or no.
    return rarity(counts, typical * np.sqrt(2))


def pooled_rarities(counts: Array, columns: Array) -> Array:
    """Of each level together with its column's others that are about as rare. Where most rows have such a level, as
    among thousands of keys, a small count is chance.
    """
    keys = columns * (counts.max(initial=0) + 3) + np.maximum(counts, 1)
    order, totals = np.argsort(keys), np.bincount(columns, counts)
    as_rare = np.cumsum(counts[order])[np.searchsorted(keys[order], keys + 1, "right") - 1]
    return rarity(as_rare - (np.cumsum(totals) - totals)[columns], totals[columns] / 2)


def implausible_rarities(counts: Array, n_rows: int) -> Array:
    few = counts <= max(_MOST_IMPLAUSIBLE_SHARE * n_rows, min(_MOST_IMPLAUSIBLE_CELLS, n_rows / 10))
    return np.where(few, UNREADABLE, rarity(counts, n_rows))
