"""Running the views `spelling` and `dependency` alone, on small tables."""

import numpy as np
import polars as pl

from odga.cells import dependency, spelling
from odga.encode.schema import Schema
from odga.encode.table_cells import FrameScan, TableCells, WholeTable

SURE = 0.9


class Views:
    def __init__(self, columns, roles=None, sample=None, scan=None):
        self.table = pl.DataFrame(columns)
        sample = self.table if sample is None else self.table[sample]
        self.schema, rng = Schema.infer(sample, roles), np.random.default_rng(0)
        whole = WholeTable(TableCells(self.schema, sample), scan or FrameScan(self.table))
        spelt = spelling.fit(whole, rng)
        self.views = tuple(view for view in (spelt, dependency.fit(whole, rng, spelt)) if view)

    def suspects(self, columns=None):
        """The most confident one of each cell, by row and column."""
        rows = TableCells(self.schema, self.table if columns is None else pl.DataFrame(columns))
        found = sorted((suspect for view in self.views for suspect in view.blame(rows)), key=lambda s: s.confidence)
        return {(suspect.row, suspect.column): suspect for suspect in found}

    def verdicts(self, columns=None):
        """By row: the repair, or None where the cell is only listed."""
        return {row: s.suggestion if s.confidence >= SURE else None for (row, _), s in self.suspects(columns).items()}


def drawn(values, n=600, seed=0):
    return [values[place] for place in np.random.default_rng(seed).integers(0, len(values), n)]


def planted(cells, changes):
    return [changes.get(row, cell) for row, cell in enumerate(cells)]
