"""Squeezer (He, Xu and Deng), the one-pass clustering of categorical rows that FindCBLOF was published with."""

import numpy as np

from odga.encode.points import Attributes, Points
from odga.kernels.matrix import Array, Sparse, row_entries, side_by_side, sparse_entries, with_values

_BINS = 5
_MOST_CLUSTERS = 32


def categorical_values(points: Points, attributes: Attributes) -> Sparse:
    """A 1 for each value that a row has: one per attribute, and one per word. Measurements fall into equal bins."""
    n, width = points.cells.shape
    low, high = points.cells.min(axis=0), points.cells.max(axis=0)
    bins = ((points.cells - low) / np.where(high > low, high - low, 1) * _BINS).astype(np.int64).clip(max=_BINS - 1)
    # A category is coded by its level, and a gap by a code beyond the bins, in the first column of its attribute.
    _, first, attribute = np.unique(attributes.attribute[:width], return_index=True, return_inverse=True)
    codes = np.where(attributes.is_level[first], 0, bins[:, first])
    marks = attributes.is_level[:width] | (np.arange(width) != first[attribute])
    for column in np.flatnonzero(marks):
        codes[points.cells[:, column] != 0, attribute[column]] = _BINS + column
    seen, values = np.unique(codes * len(first) + np.arange(len(first)), return_inverse=True)
    cells = sparse_entries(np.repeat(np.arange(n), len(first)), values.ravel(), np.ones(codes.size), (n, len(seen)))
    if points.words is None:
        return cells
    return side_by_side(cells, with_values(points.words.known, np.ones(points.words.known.nnz)))


def squeeze(values: Sparse, threshold: float | None, order: Array) -> Array:
    """The cluster of each row. In the given order, a row joins the most similar cluster or founds one.

    Similarity is the share of a cluster's rows that have the row's value, averaged over the row's values. With no
    `threshold`, a row must be more like the cluster than two random rows are alike, by one value.
    """
    n, width = values.shape
    if threshold is None:
        shared = np.square(np.bincount(values.indices, minlength=width) / n).sum()
        threshold = min((shared + 1) / max(values.nnz / n, 1), 1)
    support, sizes = np.zeros((width, _MOST_CLUSTERS)), np.zeros(_MOST_CLUSTERS)
    labels, n_clusters = np.zeros(n, np.int64), 0
    for row in order.tolist():
        own, _ = row_entries(values, row)
        similarity = support[own, :n_clusters].sum(axis=0) / (sizes[:n_clusters] * max(len(own), 1))
        if n_clusters < _MOST_CLUSTERS and similarity.max(initial=-1) < threshold:
            labels[row], n_clusters = n_clusters, n_clusters + 1
        else:
            labels[row] = similarity.argmax()
        support[own, labels[row]] += 1
        sizes[labels[row]] += 1
    return labels
