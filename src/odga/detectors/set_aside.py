"""Broken columns, which would make an outlier of every row, and so count for nothing."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from odga.cells.suspects import CellKind, Suspect
from odga.encode.encoder import Rows
from odga.encode.points import Points, Words
from odga.encode.table_cells import TableCells
from odga.findings.describer import Describer
from odga.findings.references import References
from odga.findings.shifts import Shift, ShiftKind
from odga.findings.values import MISSING, OTHER, Values
from odga.kernels.matrix import Array, Matrix, empty_sparse, entry_rows, sparse, stack, tidy, with_values
from odga.stored import stored

_OF_SOME_CELLS = {ShiftKind.MISSING, ShiftKind.UNREADABLE, ShiftKind.NEW_LEVELS}


@stored("set aside")
@dataclass(frozen=True)
class SetAside:
    whole: tuple[str | int, ...]
    partly: tuple[str | int, ...]  # only the cells that are missing, unreadable or of an unknown level

    @classmethod
    def of(cls, shifts: Iterable[Shift]) -> "SetAside | None":
        broken = [shift for shift in shifts if shift.is_broken]
        whole = tuple(shift.column for shift in broken if shift.kind not in _OF_SOME_CELLS)
        return cls(whole, tuple(shift.column for shift in broken if shift.kind in _OF_SOME_CELLS)) if broken else None

    def cells(self, describer: Describer, features: Matrix, table: TableCells | None) -> Array:
        """Rows by compared columns: whether each cell is set aside."""
        keys = describer.compared_keys
        is_odd = np.isin(Values.read(describer, features, table).states, (MISSING, OTHER))
        return np.asarray(
            np.array([key in self.whole for key in keys], bool)
            | is_odd & np.array([key in self.partly for key in keys], bool)
        )

    def blank_texts(self, table: TableCells | None) -> Array | None:
        """For each row, whether it lacks a text that is set aside. None if no text is."""
        if table is None:
            return None
        names = [name for name, column in table.columns.items() if column.role == "text"]
        blanks = [table.keys(name) == 0 for name in names if name in self.whole + self.partly]
        return np.any(blanks, axis=0) if blanks else None

    def rows(self, describer: Describer, rows: Rows) -> Array:
        """Whether each row has a cell that is set aside."""
        found = []
        for _, features, table in describer.encoder.read_batches(rows):
            blank = self.blank_texts(table)
            found.append(self.cells(describer, tidy(features), table).any(axis=1) | (False if blank is None else blank))
        return np.concatenate(found)

    def holds(self, suspect: Suspect, describer: Describer, cells: Array, table: TableCells) -> bool:
        """`cells` are as the method of that name gives them."""
        if suspect.kind is CellKind.RULE:
            return False
        if suspect.column not in self.partly:
            return suspect.column in self.whole
        place = describer.places_by_name.get(suspect.column)
        return bool(table.keys(suspect.column)[suspect.row] == 0 if place is None else cells[suspect.row, place])


def without_cells(points: Points, cells: Array, describer: Describer, references: References) -> Points:
    """A measurement becomes a gap that is no surprise, and a level becomes that of the most similar ordinary row."""
    space = describer.encoder.space
    if space.cells is None or not cells.any():
        return points
    is_aside = cells[:, describer.cell_places]
    is_measured = np.append(~space.cells.is_indicator, np.zeros(len(space.cells.gapped), bool))
    gaps = is_aside & is_measured if points.gaps is None else (is_aside & is_measured) | (points.gaps & ~is_aside)
    filled = np.where(is_aside, np.float32(0), points.cells)
    if (is_aside & ~is_measured).any():
        nearest = references.similar(points.cells, ~(is_aside | gaps), 1)[:, 0]
        filled = np.where(is_aside & ~is_measured, np.nan_to_num(references.cells)[nearest], filled)
    surprises = points.surprises
    places = describer.compared.places(describer.first_features(space.unscaled_features(surprises.indices)))
    kept = (places < 0) | ~cells[entry_rows(surprises), places]
    return replace(points, cells=filled, gaps=gaps, surprises=sparse(with_values(surprises, surprises.data * kept)))


def without_words(points: Points, is_blank: Array, references: References) -> Points:
    """Those rows get the words of an ordinary one."""
    if points.words is None or references.usual_words is None:
        return points
    words, (known, length, peak) = points.words, references.usual_words
    rare = stack([words.rare, empty_sparse((1, words.rare.shape[1]))])
    with_usual = Words(stack([words.known, known]), rare, np.append(words.length, length), np.append(words.peak, peak))
    return replace(points, words=with_usual[np.where(is_blank, len(points), np.arange(len(points)))])
