"""Encoded rows, as every detector sees them, and what a detector says against them."""

from dataclasses import dataclass

import numpy as np

from odga.kernels.matrix import Array, Matrix, Sparse, reduce_rows, side_by_side, squared_norms

# With more cells than this, a covariance matrix costs too much and a sample says too little about it.
MOST_NARROW_CELLS = 320


@dataclass(frozen=True)
class Attributes:
    """What each column of `Points.joined` is."""

    # The levels of a category share a number, and so do a measurement and the indicator of its gaps.
    # The numbers rise in the order of the user's columns, but may skip.
    attribute: Array
    is_indicator: Array  # it takes only 0 and one other value
    is_level: Array  # an indicator, of which at most one per attribute is not 0


@dataclass(frozen=True)
class Words:
    """Weighted words, or any other sparse features. Each row that is not empty has length 1."""

    known: Sparse  # the words that the model has a place for
    rare: Sparse  # the others, by their feature in the unscaled matrix
    length: Array  # before the row was brought to length 1
    peak: Array  # the logarithm of the largest count

    def __getitem__(self, rows: Array) -> "Words":
        return Words(self.known[rows], self.rare[rows], self.length[rows], self.peak[rows])


@dataclass(frozen=True)
class Points:
    """Rows in a space where a distance of 1 is about one standard deviation of one column."""

    cells: Array  # float32: measurements and indicators; it has no columns if the input is all words
    gaps: Array | None  # true where a measurement is absent and `cells` holds 0; None if there is no such cell
    # Cells too rare to have a place in `cells`, by their place among the features that are not words.
    # Each stands at right angles to everything that a model has seen.
    surprises: Sparse
    words: Words | None

    def __len__(self) -> int:
        return len(self.cells)

    def __getitem__(self, rows: Array) -> "Points":
        gaps = None if self.gaps is None else self.gaps[rows]
        return Points(self.cells[rows], gaps, self.surprises[rows], None if self.words is None else self.words[rows])

    def joined(self) -> Matrix:
        """Cells and known words as one matrix, which is sparse if there are words."""
        return self.cells if self.words is None else side_by_side(self.cells, self.words.known)

    def unplaced(self) -> Array:
        """The squared length of all that `joined` leaves out."""
        surprise = squared_norms(self.surprises)
        return surprise if self.words is None else surprise + squared_norms(self.words.rare)

    def present_cells(self) -> Array:
        """With NaN in the gaps."""
        return self.cells if self.gaps is None else np.where(self.gaps, np.float32(np.nan), self.cells)

    def marked_cells(self, with_surprises: bool = False) -> Array:
        """For telling rows apart: a gap and a median both give a cell of 0, and so does any rare level."""
        marked = self.cells if self.gaps is None else self.cells + self.gaps * np.float32(np.pi)
        if with_surprises and self.surprises.nnz:
            marked = marked.copy()
            marked[:, 0] += np.pi * squared_norms(self.surprises)
        return marked

    def largest_surprise(self) -> Array:
        return reduce_rows(np.maximum, self.surprises, self.surprises.data)
