"""Cells as they were meant, so that a misspelt key still finds its group and a misspelt value still votes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from odga.cells.cell_checks import Doubted, places_in
from odga.cells.suspects import CellKind
from odga.encode.table_cells import TableCells
from odga.kernels.matrix import Array
from odga.parsing.levels import key_hashes, level_keys
from odga.stored import stored

BLANK, BROKEN = np.uint64(0), np.uint64(1)  # A broken cell is wrong, and nobody knows what was meant.
_SPOILT = (CellKind.TYPO, CellKind.PATTERN, CellKind.UNREADABLE)


@stored("corrections")
@dataclass(frozen=True)
class Corrections:
    columns: dict[str, Array]  # two rows of hashes: the wrong values, sorted, and what each was meant to be

    @classmethod
    def of(cls, doubts: Sequence[Doubted], sample: TableCells) -> "Corrections":
        meant: dict[str, dict[int, str]] = {}
        for column, rows, doubt in sorted(doubts, key=lambda doubted: doubted.doubt.confidence):
            # A number in another unit is neither the same value nor a broken one.
            if doubt.kind in _SPOILT or (doubt.kind in (CellKind.FORMAT, CellKind.UNIT) and doubt.suggestion is None):
                wrong = dict.fromkeys(sample.keys(column)[rows].tolist(), doubt.suggestion or "")
                meant.setdefault(column, {}).update(wrong)
        columns = {}
        for column, texts in meant.items():
            ordered = sorted(texts)
            right = key_hashes(level_keys(pl.Series([texts[value] for value in ordered], dtype=pl.String)))
            columns[column] = np.stack([np.array(ordered, np.uint64), np.maximum(right, BROKEN)])
        return cls(columns)

    def only(self, names: set[str]) -> "Corrections":
        return Corrections({name: pairs for name, pairs in self.columns.items() if name in names})

    def values(self, rows: TableCells, column: str) -> Array:
        """A hash for each cell."""
        if column not in self.columns:
            return rows.keys(column)
        wrong, right = self.columns[column]
        places, is_wrong = places_in(wrong, rows.keys(column))
        return np.where(is_wrong, right[places], rows.keys(column))
