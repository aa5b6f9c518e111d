"""Running the model of cells alone, without the detector of points."""

import pickle
from dataclasses import dataclass

import numpy as np
import polars as pl

from odga.cells.suspects import SUSPECT
from odga.cells.table_views import TableViews
from odga.encode.schema import Schema
from odga.encode.table_cells import TableCells, WholeTable
from odga.store.codec import encode
from odga.surprise import FENCE


@dataclass
class Batches:
    frame: pl.DataFrame
    size: int
    passes: int = 0

    @property
    def n_rows(self):
        return self.frame.height

    def map(self, work):
        self.passes += 1
        return map(pickle.loads(pickle.dumps(work)), self.frame.iter_slices(self.size))


class Fitted:
    """With a sample of every `step`th row."""

    def __init__(self, columns, roles=None, step=1, batch_rows=10**6):
        self.frame = pl.DataFrame(columns)
        sample, self.scan = self.frame.gather_every(step), Batches(self.frame, batch_rows)
        self.schema = Schema.infer(sample, roles)
        self.view = TableViews.fit(WholeTable(TableCells(self.schema, sample), self.scan), np.random.default_rng(7))

    def cells(self, columns=None):
        return TableCells(self.schema, self.frame if columns is None else pl.DataFrame(columns))

    def scores(self, columns=None):
        rows = self.cells(columns)
        return self.view.score(rows, np.zeros(len(rows)), None)

    def flagged(self, columns=None):
        return np.flatnonzero(self.scores(columns) > FENCE).tolist()

    def flagging(self, columns=None):
        """The cells that flag their rows."""
        return [suspect for suspect in self.view.blame(self.cells(columns)) if suspect.surprise > FENCE]

    def suspects(self, columns=None):
        """The listed cells, by row and column."""
        found = self.view.blame(self.cells(columns))
        return {(each.row, each.column): each for each in found if each.confidence >= SUSPECT}

    def suggestions(self, columns=None):
        """By row, of the listed cells."""
        return {row: suspect.suggestion for (row, _), suspect in self.suspects(columns).items()}

    def saved(self):
        arrays = []
        return encode(self.view, arrays), [array.tobytes() for array in arrays]


def drawn(values, n=600, seed=0):
    return [values[place] for place in np.random.default_rng(seed).integers(0, len(values), n)]


def planted(cells, changes):
    return [changes.get(row, cell) for row, cell in enumerate(cells)]
