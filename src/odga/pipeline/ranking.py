"""Each row's rank, in a third of the memory that one sort of all scores would take."""

import numpy as np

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
    chunks = [slice(start, start + _CHUNK_ROWS) for start in range(0, n, _CHUNK_ROWS)]
    bands = np.empty(n, np.uint8)
    for chunk in chunks:
        below = np.searchsorted(edges, scores[chunk])
        bands[chunk] = 2 * below + (edges.take(below, mode="clip") == scores[chunk])

    ranks, done = np.empty(n, np.min_scalar_type(n)), 0
    for band in range(2 * len(edges), -1, -1):
        pieces = (chunk.start + np.flatnonzero(bands[chunk] == band) for chunk in chunks)
        for rows in pieces if band % 2 else [_highest_first(np.concatenate(list(pieces)), scores)]:
            ranks[rows] = np.arange(done + 1, done + len(rows) + 1)
            done += len(rows)
    return ranks


def _highest_first(rows: Array, scores: Array) -> Array:
    """Two of NumPy's vectorised sorts take a fraction of the time of one stable sort."""
    negated = -scores[rows]
    order = np.argsort(negated)
    ties = np.cumsum(np.diff(negated[order], prepend=-np.inf) != 0)
    return np.asarray(rows[np.sort(ties * len(rows) + order) % max(len(rows), 1)])
