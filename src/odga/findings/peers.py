"""A row beside the rows of its own file that have its key, such as the other payments to its vendor."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from odga.encode.columns import MISSING_LEVEL, Column
from odga.encode.encoder import Rows
from odga.encode.series import cell_texts
from odga.encode.table_cells import TableCells
from odga.findings.clues import CellComparison, Diagnosis, Strip
from odga.findings.contrast import usual_ends
from odga.kernels.matrix import Array
from odga.wording import counted, rounded_outward, shortened

_PLACE_DIGITS = 3


def key_names(table: TableCells, keys: Sequence[str], rows: Array) -> list[str]:
    """Such as "VendorNum 2018". A later file may lack an identifier column."""
    parts = [
        [f"{key} {shortened(cell) or MISSING_LEVEL}" for cell in cell_texts(table.series(key), rows)]
        for key in keys
        if key in table
    ]
    return [" and ".join(part[place] for part in parts) for place in range(len(rows))]


class SameKey(NamedTuple):
    own: TableCells  # the row
    keys: tuple[str, ...]
    places: Array  # of the other rows, in `Peers.table`


@dataclass(frozen=True)
class Peers:
    table: TableCells | None  # the file, or a uniform sample of it
    numbers: Array  # of those rows, in the file
    is_whole: bool
    keys_of: Callable[[str], tuple[str, ...]]

    def of(self, row: Rows, number: int, diagnosis: Diagnosis) -> SameKey | None:
        """None unless a cell that the reason names is judged within a key."""
        keys = next(filter(None, (self.keys_of(clue.name) for clue in diagnosis.main_clues)), ())
        if self.table is None or not keys or not all(key in self.table for key in keys):
            return None
        assert isinstance(row, pl.DataFrame)
        own = TableCells(self.table.schema, row)
        places = np.flatnonzero(np.all([self.table.keys(key) == own.keys(key)[0] for key in keys], axis=0))
        return SameKey(own, keys, places[self.numbers[places] != number])

    def beside(self, row: Rows, number: int, diagnosis: Diagnosis) -> Diagnosis:
        """The diagnosis, with the key's rows in place of the model's similar ones."""
        if self.table is None or (same := self.of(row, number, diagnosis)) is None:
            return diagnosis
        [name], n = key_names(same.own, same.keys, np.zeros(1, int)), len(same.places)
        peers = f"the {counted(n, 'other row')} of {name}" if n else f"none: there is no other row of {name}"
        lines, strips = [], []
        for line in diagnosis.comparisons:
            if line.column not in self.table.columns:  # a word of a text
                continue
            others = self._numbers(line.column, same.places)
            lines.append(self._ranged(line, same, others) if len(others) else self._levelled(line, same.places))
            if line.share and lines[-1].numbers and self.keys_of(line.column) == same.keys:
                strips.append(_strip(self.table.columns[line.column], lines[-1].numbers[0], others))
        peers += "" if self.is_whole else " in a sample of the file"
        return diagnosis._replace(comparisons=tuple(lines), peers=peers, strips=tuple(strips))

    def _numbers(self, name: str, places: Array) -> Array:
        assert self.table is not None
        if self.table.columns[name].role not in ("number", "date"):
            return np.empty(0)
        numbers = self.table.numbers(name)[places]
        return np.sort(numbers[np.isfinite(numbers)])

    def _ranged(self, line: CellComparison, same: SameKey, ordered: Array) -> CellComparison:
        column, value = same.own.columns[line.column], float(same.own.numbers(line.column)[0])
        low, _, high = usual_ends(ordered[None], np.array([len(ordered)]))[:, 0].tolist()
        if is_plain := column.role == "number" and not column.clock:
            low, high = rounded_outward(low, high, ordered[0], ordered[-1]).tolist()
        similar = " to ".join(dict.fromkeys(map(column.show, (low, high))))
        return line._replace(similar=similar, numbers=(value, low, high) if is_plain and np.isfinite(value) else None)

    def _levelled(self, line: CellComparison, places: Array) -> CellComparison:
        assert self.table is not None
        if not len(places):
            return line._replace(similar="", numbers=None)
        _, firsts, counts = np.unique(self.table.keys(line.column)[places], return_index=True, return_counts=True)
        [commonest] = cell_texts(self.table.series(line.column), places[firsts[[counts.argmax()]]])
        share = "" if len(counts) == 1 else f" ({counts.max():,} of {len(places):,})"
        return line._replace(similar=(shortened(commonest) or MISSING_LEVEL) + share, numbers=None)


def _strip(column: Column, value: float, ordered: Array) -> Strip:
    """Far from 0 the scale is logarithmic, on both sides, so that signs show."""
    sizes = np.abs(ordered[ordered != 0])
    numbers = np.arcsinh(np.append([0, value], ordered) / (np.median(sizes) if len(sizes) else 1))
    least, span = numbers[1:].min(), np.ptp(numbers[1:]) or 1
    places = ((numbers - least) / span).round(_PLACE_DIGITS)
    labels = column.show(value), column.show(ordered[0]), column.show(ordered[-1])
    return Strip(column.name, float(places[1]), tuple(np.unique(places[2:]).tolist()), float(places[0]), labels)
