"""From a model's blame to the few cells of each row that have most of it."""

from typing import NamedTuple

import numpy as np

from odga.encode.points import Points
from odga.findings.blame import Blame
from odga.findings.describer import Describer
from odga.kernels.matrix import Array, Sparse, entry_rows, reduce_rows, sparse_entries

# A cell with less than this part of the largest share in its row is not mentioned.
_LEAST_RELATIVE_SHARE = 0.2


class Blamed(NamedTuple):
    """Cells, one in each entry of the arrays: by row, and the largest share first."""

    rows: Array
    features: Array  # the column's first, or the word's
    shares: Array
    is_weighty: Array

    def chosen(self, which: Array) -> "Blamed":
        return Blamed(*(part[which] for part in self))

    def ranks(self) -> Array:
        """Within each row, from 0."""
        counts = np.bincount(self.rows)
        return np.asarray(np.arange(len(self.rows)) - (np.cumsum(counts) - counts)[self.rows])


class Shares(NamedTuple):
    """Each row's blame, which sums to 1 unless there is none."""

    columns: Array  # rows by compared columns
    others: Sparse  # rows by features: words, and a matrix's columns that were all zeros
    largest: Array  # for each row

    @classmethod
    def of(cls, describer: Describer, points: Points, blame: Blame, excused: Array | None = None) -> "Shares":
        """No share falls on the `excused` cells of the compared columns."""
        n, compared, places, space = len(points), describer.compared, describer.cell_places, describer.encoder.space
        if np.array_equal(places, np.arange(len(compared))):
            columns = np.array(blame.cells, np.float64)
        else:
            shape = (len(places), len(compared))
            columns = blame.cells @ sparse_entries(np.arange(len(places)), places, np.ones(len(places)), shape)
        rows, amounts = entry_rows(points.surprises), np.square(points.surprises.data, dtype=np.float64)
        features = describer.first_features(space.unscaled_features(points.surprises.indices))
        own = compared.places(features)
        np.add.at(columns, (rows[own >= 0], own[own >= 0]), amounts[own >= 0])
        columns[blame.by_words] = 0
        if excused is not None:
            columns[excused] = 0
        spare = (own < 0) & ~blame.by_words[rows]

        layout = describer.encoder.layout
        shape = (n, describer.encoder.n_columns if layout is None else len(layout.column))
        others = sparse_entries(rows[spare], features[spare], amounts[spare], shape)
        if blame.words is not None and points.words is not None and space.words is not None:
            known, rare = blame.words, points.words.rare
            words = sparse_entries(entry_rows(known), space.words.known.columns[known.indices], known.data, shape)
            words = words + sparse_entries(entry_rows(rare), rare.indices, np.square(rare.data), shape)
            if blame.by_cells is not None:
                words.data[blame.by_cells[entry_rows(words)]] = 0
            others = others + words
        totals = np.maximum(columns.sum(axis=1) + reduce_rows(np.add, others, others.data), 1e-300)
        columns /= totals[:, None]
        others.data = others.data / totals[entry_rows(others)]
        largest = np.maximum(columns.max(axis=1, initial=0), reduce_rows(np.maximum, others, others.data))
        return cls(columns, others, largest)

    def top(self, describer: Describer, count: int) -> Blamed:
        """Up to `count` cells of each row."""
        width, least = self.columns.shape[1], np.zeros((len(self.columns), 1))
        if count < width:
            least = np.partition(self.columns, width - count, axis=1)[:, width - count, None]
        rows, places = np.nonzero(self.columns >= np.maximum(least, 1e-300))
        stored = self.others.data > 0
        shares = np.append(self.columns[rows, places], self.others.data[stored])
        features = np.append(describer.compared.columns[places], self.others.indices[stored])
        rows = np.append(rows, entry_rows(self.others)[stored])
        blamed = Blamed(rows, features, shares, shares >= _LEAST_RELATIVE_SHARE * self.largest[rows])
        # One integer key sorts far faster than two. The bits of a positive float rise with it.
        keys = (rows.astype(np.int64) << 32) - shares.astype(np.float32).view(np.int32)
        order = np.argsort(keys, kind="stable")
        return blamed.chosen(order[Blamed(rows[order], *blamed[1:]).ranks() < count])


def counted_cells(describer: Describer, points: Points, shares: Shares) -> Array:
    """Rows are similar in the cells that are neither blamed nor absent."""
    counted = shares.columns < np.maximum(_LEAST_RELATIVE_SHARE * shares.largest[:, None], 1e-300)
    counted = counted.take(describer.cell_places, axis=1)
    return np.asarray(counted if points.gaps is None else counted & ~points.gaps)
