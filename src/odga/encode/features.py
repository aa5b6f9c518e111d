"""The columns of a table, side by side as one matrix of unscaled features."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from odga.encode.layout import Kind, Layout
from odga.kernels.matrix import Matrix

# Features are sparse if there are more than this many, and more than two for each column.
_MOST_DENSE_FEATURES = 64
_TURNED_AT_ONCE = 32  # columns; few enough to stay in the cache


def joined_features(blocks: Sequence[Matrix], layout: Layout, n_rows: int) -> Matrix:
    """Each column's block is its numbers, the places of its levels, or a sparse matrix of its word counts."""
    width = len(layout.kind)
    starts = np.searchsorted(layout.column, np.arange(len(blocks)))
    kinds = layout.kind[starts]
    if not np.isin(kinds, (Kind.LEVEL, Kind.WORD)).any():
        numbers = np.empty((n_rows, width))
        for start in range(0, width, _TURNED_AT_ONCE):
            numbers[:, start : start + _TURNED_AT_ONCE] = np.array(blocks[start : start + _TURNED_AT_ONCE]).T
        return numbers
    # A column that is no text has one entry in every row, so no matrix of indicators is ever needed.
    single = np.flatnonzero(kinds != Kind.WORD).tolist()
    values, places = np.ones((n_rows, len(single))), np.empty((len(single), n_rows), np.int32)
    for entry, column in enumerate(single):
        if kinds[column] == Kind.LEVEL:
            np.add(blocks[column], starts[column], out=places[entry])
        else:
            values[:, entry], places[entry] = blocks[column], starts[column]
    ends = np.arange(n_rows + 1, dtype=np.int32 if values.size <= np.iinfo(np.int32).max else np.int64) * len(single)
    features = csr_array((values.ravel(), places.T.ravel(), ends), shape=(n_rows, width))
    for column in np.flatnonzero(kinds == Kind.WORD).tolist():
        words = blocks[column]
        features += csr_array((words.data, words.indices + int(starts[column]), words.indptr), shape=features.shape)
    if width <= max(_MOST_DENSE_FEATURES, 2 * len(blocks)):
        return features.toarray()
    features.eliminate_zeros()
    return features
