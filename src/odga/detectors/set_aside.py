"""Cells that have changed as a whole would make an outlier of every row, and so count for nothing."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from odga.cells.suspects import CellKind, Suspect
from odga.cells.table_views import TableViews
from odga.deliveries.changes import FEWEST_CELLS, FeedChange
from odga.deliveries.shifts import Shift, ShiftKind
from odga.encode.calendar_names import is_calendar
from odga.encode.points import Points, Words
from odga.encode.table_cells import TableCells
from odga.findings.describer import Describer
from odga.findings.profile import Profile
from odga.findings.references import References
from odga.findings.values import MISSING, NUMBER, OTHER, Values
from odga.kernels.matrix import Array, Matrix, empty_sparse, entry_rows, sparse, stack, with_values
from odga.stored import stored

Key = str | int  # a column's name, or its index in a matrix

_BROKEN_SHARE = 0.25  # of the rows: with so many more cells of a sort that was rare, a column buries the outliers


@stored("set aside")
@dataclass(frozen=True)
class SetAside:
    whole: tuple[Key, ...]
    partly: tuple[Key, ...]  # only the cells that are missing, unreadable or of an unknown level
    ranges: tuple[tuple[Key, float, float], ...] = ()  # only the numbers in the range to which the column has moved
    changes: tuple[FeedChange, ...] = ()
    fills_measurements: bool = False  # from a similar row. In format 2 they become the median.

    @classmethod
    def of(
        cls, describer: Describer, values: Values, now: Profile, then: Profile, shifts: Sequence[Shift]
    ) -> "SetAside":
        """Against the fitted rows, and so also where a column has moved in a way that its feed usually does."""
        kinds, whole, ranges = {shift.column: shift.kind for shift in shifts}, list[Key](), []
        odd_gains = (now.missing + now.others) / now.n_rows - (then.missing + then.others) / then.n_rows
        zero_gains = now.zeros / now.n_rows - then.zeros / then.n_rows
        lows, highs, numbers = then.quantile(0.01), then.quantile(0.99), values.by_column()
        outside = (((numbers < lows[:, None]) | (numbers > highs[:, None])) & (numbers != 0)).sum(axis=1) / np.maximum(
            now.nonzeros, 1
        )
        partly: list[Key] = [
            name
            for name, n in now.blanks.items()
            if n / now.n_rows - then.blanks.get(name, then.n_rows) / then.n_rows >= _BROKEN_SHARE
        ]
        for place, (key, column) in enumerate(zip(describer.compared_keys, describer.compared_columns, strict=True)):
            kind, is_turning = kinds.get(key), is_calendar(column.name) and column.role != "date"
            has_left = outside[place] >= 2 * _BROKEN_SHARE and now.nonzeros[place] >= FEWEST_CELLS
            if kind in (ShiftKind.BLANK, ShiftKind.CONSTANT) or (
                kind is ShiftKind.MOVED and (has_left or column.role == "date")
            ):
                whole.append(key)
            elif odd_gains[place] >= _BROKEN_SHARE or (is_turning and now.others[place] >= FEWEST_CELLS):
                partly.append(key)
            elif kind is ShiftKind.ZEROS and zero_gains[place] >= _BROKEN_SHARE:
                ranges.append((key, 0.0, 0.0))
            elif column.role == "number" and (
                has_left or (is_turning and outside[place] * now.nonzeros[place] >= FEWEST_CELLS)
            ):
                low, high = now.quantile(0.05)[place], now.quantile(0.95)[place]
                ranges.append((key, 2 * low - high - is_turning, 2 * high - low + is_turning))
        uncompared = (key for key in kinds if key is not None and key not in describer.compared_keys)
        whole += [key for key in uncompared if kinds[key] is ShiftKind.CONSTANT]
        return cls(tuple(whole), tuple(partly), tuple(ranges), fills_measurements=True)

    @property
    def columns(self) -> list[Key]:
        moved, changed = (key for key, *_ in self.ranges), (change.column for change in self.changes)
        return list(dict.fromkeys([*self.whole, *self.partly, *moved, *changed]))

    def views(self, fitted: TableViews) -> TableViews:
        return fitted.apart_from(self.whole, [key for key, *_ in self.ranges])

    def with_changes(self, changes: Sequence[FeedChange]) -> "SetAside":
        lost = (change.column for change in changes if change.is_lost_relation)
        return replace(self, whole=(*self.whole, *lost), changes=tuple(changes))

    def cells(self, describer: Describer, features: Matrix, table: TableCells | None) -> Array:
        """Rows by compared columns: whether each cell is set aside."""
        keys, values = describer.compared_keys, Values.read(describer, features, table)
        cells = np.isin(values.states, (MISSING, OTHER)) & np.array([key in self.partly for key in keys], bool)
        cells |= np.array([key in self.whole for key in keys], bool)
        for key, low, high in self.ranges:
            numbers, states = values.numbers[:, place := keys.index(key)], values.states[:, place]
            cells[:, place] |= (numbers >= low) & (numbers <= high) & (states == NUMBER)
        for change in self.changes:
            if table is not None and change.column in keys:
                cells[:, keys.index(change.column)] |= change.rows(table)
        return np.asarray(cells)

    def without_cells(self, points: Points, cells: Array, describer: Describer, references: References) -> Points:
        """Each becomes that of the most similar ordinary row. A measurement is a gap too, which is no surprise."""
        space = describer.encoder.space
        if space.cells is None or not cells.any():
            return points
        is_aside = cells[:, describer.cell_places]
        is_measured = np.append(~space.cells.is_indicator, np.zeros(len(space.cells.gapped), bool))
        gaps = is_aside & is_measured if points.gaps is None else (is_aside & is_measured) | (points.gaps & ~is_aside)
        rows, filled = np.flatnonzero(is_aside.any(axis=1)), points.cells.copy()
        nearest = references.similar(filled[rows], ~(is_aside | gaps)[rows], 1)[:, 0]
        stand_ins = np.nan_to_num(references.cells)[nearest] * (~is_measured | self.fills_measurements)
        filled[rows] = np.where(is_aside[rows], stand_ins, filled[rows])
        surprises = points.surprises
        places = describer.compared.places(describer.first_features(space.unscaled_features(surprises.indices)))
        kept = (places < 0) | ~cells[entry_rows(surprises), places]
        return replace(points, cells=filled, gaps=gaps, surprises=sparse(with_values(surprises, surprises.data * kept)))

    def blank_texts(self, table: TableCells | None) -> Array | None:
        """For each row, whether it lacks a text that is set aside. None if no text is."""
        if table is None:
            return None
        names = [name for name, column in table.columns.items() if column.role == "text"]
        blanks = [table.keys(name) == 0 for name in names if name in self.partly]
        return np.any(blanks, axis=0) if blanks else None

    def holds(self, suspect: Suspect, describer: Describer, cells: Array, table: TableCells) -> bool:
        """`cells` are as the method of that name gives them."""
        if suspect.kind is CellKind.RULE:
            return False
        name, row, place = suspect.column, suspect.row, describer.places_by_name.get(suspect.column)
        if (name in self.partly and table.keys(name)[row] == 0) if place is None else cells[row, place]:
            return True
        return any(change.holds(suspect, table) for change in self.changes)


def without_words(points: Points, is_blank: Array, references: References) -> Points:
    """Those rows get the words of an ordinary one."""
    if points.words is None or references.usual_words is None:
        return points
    words, (known, length, peak) = points.words, references.usual_words
    rare = stack([words.rare, empty_sparse((1, words.rare.shape[1]))])
    with_usual = Words(stack([words.known, known]), rare, np.append(words.length, length), np.append(words.peak, peak))
    return replace(points, words=with_usual[np.where(is_blank, len(points), np.arange(len(points)))])
