"""A row as a chromosome: which columns form one gene, and the scope of each."""

from dataclasses import dataclass

import numpy as np

from odga.encode.points import Attributes
from odga.kernels.columns import column_counts
from odga.kernels.matrix import Array, Matrix, column_ranges


@dataclass(frozen=True)
class Genome:
    """A gene is a whole attribute: a measurement with the mark of its gaps, a yes or no, or a category."""

    gene: Array  # of each column, numbered from 0 without skips
    low: Array  # the scope of each column
    high: Array
    is_indicator: Array
    is_level: Array
    columns: Array  # sorted by gene
    widths: Array  # how many columns each gene has
    choice: Array  # the number of each level within its category, or -1
    n_choices: Array  # of each category; where rows have none of its levels, that is the last choice

    @classmethod
    def of(cls, rows: Matrix, attributes: Attributes) -> "Genome":
        _, gene, widths = np.unique(attributes.attribute, return_inverse=True, return_counts=True)
        columns = np.argsort(gene, kind="stable")
        low, high = column_ranges(rows)

        levels = columns[(attributes.is_level & (high > 0))[columns]]
        choice = np.full(len(gene), -1)
        choice[levels] = np.arange(len(levels)) - np.searchsorted(gene[levels], gene[levels])
        n_choices = np.bincount(gene[levels], minlength=len(widths))
        if attributes.is_level.any():
            filled, counts = column_counts(rows)
            n_choices += np.bincount(gene[filled], counts, len(widths)) < rows.shape[0]
        return cls(gene, low, high, attributes.is_indicator, attributes.is_level, columns, widths, choice, n_choices)

    def __len__(self) -> int:
        return len(self.widths)

    def columns_of(self, genes: Array) -> tuple[Array, Array]:
        """All columns of `genes`, each with the place in `genes` that it belongs to."""
        widths = self.widths[genes]
        owner = np.repeat(np.arange(len(genes)), widths)
        within = np.arange(len(owner)) - (np.cumsum(widths) - widths)[owner]
        return self.columns[(np.cumsum(self.widths) - self.widths)[genes][owner] + within], owner

    def redraw(self, columns: Array, owner: Array, old: Array, rng: np.random.Generator) -> Array:
        """New values for the genes that `columns_of` spelled out: uniform in the scope, or the other of two values."""
        low, high, choice = self.low[columns], self.high[columns], self.choice[columns]
        leads = np.diff(owner, prepend=-1) > 0
        values = np.where(self.is_indicator[columns], np.where(old == high, low, high), rng.uniform(low, high))

        n_choices = self.n_choices[self.gene[columns[leads]]]
        had_first = np.bincount(owner, (choice == 0) & (old != 0)) > 0
        chosen = np.where(n_choices == 2, had_first, rng.integers(np.maximum(n_choices, 1)))
        # A measurement that was just drawn is not missing, so the mark of its gaps is cleared.
        return np.where(self.is_level[columns], high * (choice == chosen[owner]), values * leads)


def plain_attributes(rows: Matrix) -> Attributes:
    """Every column is an attribute of its own, and a yes or no if it holds only 0 and 1."""
    width = rows.shape[1]
    filled, counts = column_counts(rows)
    ones, one_counts = column_counts(rows == 1)
    is_indicator = np.bincount(filled, counts, width) == np.bincount(ones, one_counts, width)
    return Attributes(np.arange(width), is_indicator, np.zeros(width, bool))
