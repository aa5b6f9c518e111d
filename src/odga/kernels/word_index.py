"""Products of sparse rows with a fixed set of sparse rows."""

import numpy as np

from odga.kernels.columns import Selection
from odga.kernels.matrix import Array, Sparse, dense, product

# A word in this share of the stored rows is cheaper in a dense product than in a sparse one.
_COMMON_SHARE = 0.08
_MOST_COMMON_WORDS = 512


class WordIndex:
    """Common words go through BLAS, and the rest through an inverted index."""

    def __init__(self, rows: Sparse) -> None:
        counts = np.bincount(rows.indices, minlength=rows.shape[1])
        commonest = np.argsort(-counts, kind="stable")[:_MOST_COMMON_WORDS]
        self._common = Selection(np.sort(commonest[counts[commonest] >= _COMMON_SHARE * rows.shape[0]]))
        self._common_words = np.ascontiguousarray(dense(self._common.inside(rows)).T)
        self._other_words = self._common.outside(rows).T.tocsr().astype(rows.dtype)

    def products(self, rows: Sparse) -> Array:
        """`rows @ stored.T`, dense."""
        from sklearn.utils.extmath import safe_sparse_dot  # slow to import, and only words need it

        found = product(dense(self._common.inside(rows)), self._common_words)
        # From scikit-learn 1.8 on, this builds no sparse result, and takes a quarter of the time of `@`.
        found += safe_sparse_dot(rows, self._other_words, dense_output=True)
        return found
