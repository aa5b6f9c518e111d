"""Products of sparse rows with a fixed set of sparse rows."""

import sys

import numpy as np

from odga.kernels.columns import Selection
from odga.kernels.matrix import Array, Sparse, dense, product, squared_norms

# A word in this share of the stored rows is cheaper in a dense product than in a sparse one.
_COMMON_SHARE = 0.08
_MOST_COMMON_WORDS = 512
_ROUNDING = 1e-5


class WordIndex:
    """Common words go through BLAS, and the rest through an inverted index."""

    def __init__(self, rows: Sparse) -> None:
        self._norms = squared_norms(rows)
        counts = np.bincount(rows.indices, minlength=rows.shape[1])
        commonest = np.argsort(-counts, kind="stable")[:_MOST_COMMON_WORDS]
        self._common = Selection(np.sort(commonest[counts[commonest] >= _COMMON_SHARE * rows.shape[0]]))
        self._common_words = np.ascontiguousarray(dense(self._common.inside(rows)).T)
        self._other_words = self._common.outside(rows).T.tocsr().astype(rows.dtype)

    def products(self, rows: Sparse) -> Array:
        """`rows @ stored.T`, dense."""
        found = product(dense(self._common.inside(rows)), self._common_words)
        # From 1.8 on, scikit-learn's product takes a quarter of the time of `@`, but its import takes a second.
        if extmath := sys.modules.get("sklearn.utils.extmath"):
            found += extmath.safe_sparse_dot(rows, self._other_words, dense_output=True)
        else:
            found += dense(rows @ self._other_words)
        return found

    def twins(self, rows: Sparse, products: Array) -> tuple[Array, Array]:
        """Those of the `rows` that equal a stored row, and that row for each."""
        norms = squared_norms(rows)
        slack = _ROUNDING * norms
        close = np.flatnonzero((products.max(axis=1) >= norms - slack) & (norms > 0))
        equal = self._norms + norms[close, None] - 2 * products[close] <= slack[close, None]
        return close[equal.any(axis=1)], equal.argmax(axis=1)[equal.any(axis=1)]
