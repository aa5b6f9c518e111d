"""Each row's rank, in a third of the memory that one sort of all scores would take."""

import numpy as np

from odga.kernels.chunks import map_chunks
from odga.kernels.matrix import Array

_EDGES = 31
_SAMPLED_SCORES = 2**14
_CHUNK_ROWS = 2**18


def ranks_of(scores: Array) -> Array:
    """1 for the highest score. Of equal scores, the earlier row comes first.

    Scores are sorted one band at a time. An edge between bands is a band of its own, since it may be a score that
    most rows share; its rows are already in order.
    """
    n = len(scores)
    sample = np.sort(scores[:: n // _SAMPLED_SCORES + 1])
    edges = np.unique(sample[len(sample) // _EDGES :: len(sample) // _EDGES + 1])[:_EDGES]

    def bands_in(chunk: slice) -> Array:
        bands = np.zeros(chunk.stop - chunk.start, np.uint8)
        for edge in edges:  # They are few, and comparing needs no branches.
            bands += scores[chunk] >= edge
            bands += scores[chunk] > edge
        return bands

    bands = map_chunks(bands_in, n, _CHUNK_ROWS, -1)
    sizes = sum((np.bincount(each, minlength=2 * len(edges) + 1) for each in bands), np.zeros(1, int))
    ranks, above = np.empty(n, np.min_scalar_type(n)), n - np.cumsum(sizes)

    def rank(some: slice) -> None:
        band, done = some.start, above[some.start]
        pieces = (place * _CHUNK_ROWS + np.flatnonzero(each == band) for place, each in enumerate(bands))
        for rows in pieces if band % 2 else [_highest_first(np.concatenate(list(pieces)), scores)]:
            ranks[rows] = np.arange(done + 1, done + len(rows) + 1)
            done += len(rows)

    map_chunks(rank, len(sizes), 1, -1)
    return ranks


def _highest_first(rows: Array, scores: Array) -> Array:
    """Two of NumPy's vectorised sorts take a fraction of the time of one stable sort."""
    negated = -scores[rows]
    order = np.argsort(negated)
    ties = np.cumsum(np.diff(negated[order], prepend=-np.inf) != 0)
    return np.asarray(rows[np.sort(ties * len(rows) + order) % max(len(rows), 1)])
