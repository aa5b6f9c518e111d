"""TF-IDF directions for words, and for any matrix that is mostly zeros."""

from dataclasses import dataclass

import numpy as np

from odga.encode.points import Words
from odga.kernels.columns import Selection, column_counts, keep_entries
from odga.kernels.matrix import Array, Sparse, reduce_rows, with_values
from odga.stored import stored

_IDF_POWER = 0.75


@stored("word weights")
@dataclass(frozen=True)
class WordWeights:
    """A word seen in one row is as rare as one never seen, so fitted rows and new ones are weighted alike."""

    known: Selection
    weights: Array  # one per known word, then the weight of all others
    largest_count: float = 1e30

    @classmethod
    def fit(cls, sample: Sparse, pooled: Array) -> "WordWeights":
        """`pooled` are features that count many different words, and so make no two rows alike."""
        features, counts = column_counts(sample)
        known = (counts >= 2) & ~np.isin(features, pooled)
        idf = 1 + np.log((1 + sample.shape[0]) / (1 + np.append(counts[known], 1)))
        return cls(Selection(features[known]), (idf**_IDF_POWER).astype(np.float32))

    def counts(self, weighted: Array, places: Array) -> Array:
        """Back from the weights of some known words to their counts."""
        return np.asarray(np.sign(weighted) * np.expm1(np.abs(weighted) / self.weights[places], dtype=np.float64))

    def transform(self, rows: Sparse) -> Words:
        with np.errstate(over="ignore"):
            counts = rows.data.astype(np.float32)
        # A missing count is a word that is absent.
        sizes = np.log1p(np.fmin(np.fmax(np.abs(counts), 0), self.largest_count))
        places = self.known.places(rows.indices)
        values = np.copysign(sizes, counts) * self.weights.take(places)
        length = np.sqrt(reduce_rows(np.add, rows, np.square(values)))
        values /= np.repeat(np.where(length > 0, length, 1), np.diff(rows.indptr))
        unit = with_values(rows, values)
        return Words(
            known=keep_entries(unit, places >= 0, places, len(self.known)),
            rare=keep_entries(unit, places < 0, rows.indices, rows.shape[1]),
            length=length,
            peak=reduce_rows(np.maximum, rows, sizes),
        )
