"""From unscaled features to points. The geometry is chosen from the values, never from their container."""

from dataclasses import dataclass

import numpy as np

from odga.encode.cell_scale import CellScale
from odga.encode.layout import Kind, Layout
from odga.encode.points import MOST_NARROW_CELLS, Attributes, Points
from odga.encode.word_weights import WordWeights
from odga.kernels.columns import Selection, column_counts
from odga.kernels.matrix import Array, Matrix, empty_sparse, sparse
from odga.stored import stored

_MOST_WORD_DENSITY = 0.1
# Narrower matrices of counts are tables with many zeros. Indicators must be too many for a covariance.
_FEWEST_COUNT_COLUMNS = 64
FEWEST_KINDS, _LEAST_ONES, _VARIED = 16, 0.1, 3


@stored("space")
@dataclass(frozen=True)
class Space:
    """Splits the features into cells, which lie at Euclidean distances, and words, which lie at angles."""

    plain: Selection | None  # the features that are not words; None if that is all of them
    cells: CellScale | None
    words: WordWeights | None

    @classmethod
    def fit(cls, sample: Matrix, layout: Layout | None) -> "Space":
        """`layout` is None if every feature is a number."""
        if layout is None:
            if _are_like_words(sample) or _are_counts_of_varied_length(sample):
                return cls(Selection(np.empty(0, np.int64)), None, WordWeights.fit(sparse(sample), np.empty(0)))
            return cls(None, CellScale.fit(sample, None), None)
        is_number, is_word = layout.kind == Kind.NUMBER, layout.kind == Kind.WORD
        # The last feature of a text column counts all words without a feature of their own.
        pooled = np.flatnonzero(is_word & (np.diff(layout.column, append=-1) != 0))
        if _are_like_words(Selection(np.flatnonzero(is_number)).inside(sample)):
            is_word = is_word | is_number
        if not is_word.any():
            return cls(None, CellScale.fit(sample, layout), None)
        plain = Selection(np.flatnonzero(~is_word))
        rest = Layout(layout.column[plain.columns], layout.kind[plain.columns])
        cells = CellScale.fit(plain.inside(sample), rest) if len(plain) else None
        return cls(plain, cells, WordWeights.fit(plain.outside(sample), pooled))

    def transform(self, rows: Matrix) -> Points:
        """`rows` must be `tidy`."""
        words = None
        if self.plain is not None and self.words is not None:
            words = self.words.transform(self.plain.outside(rows) if len(self.plain) else sparse(rows))
        if self.cells is None:
            return Points(np.empty((rows.shape[0], 0), np.float32), None, empty_sparse((rows.shape[0], 1)), words)
        return Points(*self.cells.transform(rows if self.plain is None else self.plain.inside(rows)), words)

    @property
    def n_cells(self) -> int:
        return len(self.cells.features) if self.cells else 0

    def unscaled_features(self, plain_features: Array) -> Array:
        """Where features of `cells`, or of the surprises, stand among all features."""
        return plain_features if self.plain is None else self.plain.columns[plain_features]

    def attributes(self, layout: Layout | None) -> Attributes:
        features, is_indicator = [np.empty(0, np.int64)], [np.empty(0, bool)]
        if self.cells is not None:
            features.append(self.unscaled_features(self.cells.features))
            is_indicator += [self.cells.is_indicator, np.ones(len(self.cells.gapped), bool)]
        if self.words is not None:
            features.append(self.words.known.columns)
            is_indicator.append(np.zeros(len(self.words.known), bool))
        joined = np.concatenate(features)
        if layout is None:
            return Attributes(joined, np.concatenate(is_indicator), np.zeros(len(joined), bool))
        is_level = layout.kind[joined] == Kind.LEVEL
        first_of_column = np.searchsorted(layout.column, layout.column[joined])
        return Attributes(np.where(is_level, first_of_column, joined), np.concatenate(is_indicator), is_level)


def _are_like_words(numbers: Matrix) -> bool:
    features, counts = column_counts(numbers)
    if len(features) < _FEWEST_COUNT_COLUMNS or counts.mean() >= _MOST_WORD_DENSITY * numbers.shape[0]:
        return False
    return len(features) > MOST_NARROW_CELLS or bool(np.mean(sparse(numbers).data == 1) < 0.99)


def _are_counts_of_varied_length(matrix: Matrix) -> bool:
    """Of a few kinds of events. As plain numbers, the busiest rows would be the strangest."""
    features, counts = column_counts(matrix)
    if not FEWEST_KINDS <= len(features) <= MOST_NARROW_CELLS or counts.mean() > matrix.shape[0] / 2:
        return False
    rows = sparse(matrix)
    if np.any(rows.data != np.rint(np.abs(rows.data))) or np.mean(rows.data == 1) < _LEAST_ONES:
        return False
    short, long = np.quantile(rows.sum(axis=1), [0.1, 0.9])
    return (
        bool(long > _VARIED * max(short, _VARIED)) and len(np.unique(rows.indices[rows.data > 1])) > len(features) / 2
    )
