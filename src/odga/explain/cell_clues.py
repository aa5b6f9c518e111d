"""Clues from numbers, dates and categories."""

from itertools import repeat
from typing import NamedTuple

import numpy as np

from odga.encode.columns import MISSING_LEVEL, Column
from odga.encode.table_cells import TableCells
from odga.explain.blame import SUSPECT, CellKind
from odga.explain.clues import Clue
from odga.explain.contrast import BASES, Contrast
from odga.explain.describer import Describer, cell_texts, shortened
from odga.explain.evidence import Oddity, UsualRange, UsualValue
from odga.explain.far_out import is_far_out
from odga.explain.profile import Profile
from odga.explain.shares import Blamed
from odga.explain.values import MISSING, NUMBER, OTHER, Values, levels_of
from odga.kernels.matrix import Array

_NEARLY_ALONE = 0.8  # of a row's blame
_FAR_OUT_CONFIDENCE, _UNREADABLE_CONFIDENCE = 0.6, 0.8
_HELPFUL_WIDTH = 0.2  # of a range, against its middle: a looser estimate is no suggestion

_KINDS = {
    Oddity.MISSING: CellKind.MISSING,
    Oddity.UNREADABLE: CellKind.UNREADABLE,
    Oddity.RARE: CellKind.RARE,
}


class Cases(NamedTuple):
    """Blamed cells, with all that is known of each."""

    blamed: Blamed
    places: Array
    cells: Values
    contrast: Contrast
    is_rare: Array
    is_flagged: Array

    @property
    def is_telling(self) -> Array:
        return np.asarray(self.blamed.is_weighty & (self.contrast.differs | self.is_rare))

    def chosen(self, which: Array) -> "Cases":
        contrast = Contrast(*(part[which] for part in self.contrast))
        flags = self.is_rare[which], self.is_flagged[which]
        return Cases(self.blamed.chosen(which), self.places[which], self.cells[which], contrast, *flags)


def rare_cells(describer: Describer, profile: Profile, places: Array, states: Array) -> Array:
    is_rare = np.zeros(len(places), bool)
    for place in np.unique(places[states != NUMBER]).tolist():
        if (column := describer.compared_columns[place]).role == "category":
            own = np.flatnonzero(places == place)
            is_rare[own] = profile.is_rare(column.name, states[own])
    return is_rare


def cell_clues(describer: Describer, profile: Profile, table: TableCells | None, cases: Cases) -> list[Clue]:
    """One for each case, in their order."""
    places, states, contrast = cases.places.tolist(), cases.cells.states, cases.contrast
    numbers = np.where((states == NUMBER) | np.isinf(cases.cells.numbers), cases.cells.numbers, np.nan)
    columns = [describer.compared_columns[place] for place in places]
    keys = {place: describer.key(describer.compared.columns[place]) for place in set(places)}
    values = _shown(describer, table, cases, columns)
    oddities = _oddities(describer, cases)

    is_far = (states == NUMBER) & is_far_out(profile, cases.places, numbers.astype(np.float64))
    kinds = [
        CellKind.EXTREME if far else _KINDS.get(oddity, CellKind.MISFIT)
        for far, oddity in zip(is_far.tolist(), oddities, strict=True)
    ]
    is_unreadable = (states == OTHER) & ~cases.is_rare
    confidences = (cases.is_flagged & cases.is_telling) * np.where(
        is_unreadable, _UNREADABLE_CONFIDENCE, _FAR_OUT_CONFIDENCE * (is_far & (cases.blamed.shares >= _NEARLY_ALONE))
    )

    bases = [BASES[basis] for basis in contrast.basis.tolist()]
    ends = contrast.low.tolist(), contrast.middle.tolist(), contrast.high.tolist()
    evidence: list[UsualRange | UsualValue]
    evidence = list(map(UsualRange._make, zip(columns, *ends, bases, oddities, values, strict=True)))
    for case in np.flatnonzero(contrast.usual != NUMBER).tolist():
        usual = _level(columns[case], contrast.usual[case])
        evidence[case] = UsualValue(usual, bases[case], oddities[case], values[case])

    fields = (
        map(keys.get, places),
        values,
        cases.blamed.shares.tolist(),
        evidence,
        cases.is_telling.tolist(),
        kinds,
        confidences.tolist(),
        repeat(None, len(places)),
        numbers.tolist(),
        ends[1],
    )
    clues = list(map(Clue._make, zip(*fields, strict=True)))
    for case in np.flatnonzero(confidences >= SUSPECT).tolist():
        clues[case] = clues[case]._replace(suggestion=_estimate(evidence[case]))
    return clues


def _shown(describer: Describer, table: TableCells | None, cases: Cases, columns: list[Column]) -> list[str]:
    """A number in its column's way; any other cell as it was written, and in quotes if it could not be read."""
    states, numbers = cases.cells.states, cases.cells.numbers.tolist()
    values = [
        column.show(number) if state == NUMBER else MISSING_LEVEL if state == MISSING else str(number)
        for column, number, state in zip(columns, numbers, states.tolist(), strict=True)
    ]
    written = np.flatnonzero((states != NUMBER) & (states != MISSING))
    for place in np.unique(cases.places[written]).tolist() if table is not None else ():
        own, column = written[cases.places[written] == place], describer.compared_columns[place]
        texts = cell_texts(table.series(column.name), cases.blamed.rows[own])  # type: ignore[union-attr]
        short = {text: shortened(text) for text in set(texts)}
        for case, state, text in zip(own.tolist(), states[own].tolist(), texts, strict=True):
            if state == OTHER and column.role != "category":
                values[case] = f'"{short[text]}"'
            else:
                values[case] = column.values[state] if column.role == "boolean" else short[text]
    return values


def _oddities(describer: Describer, cases: Cases) -> list[Oddity]:
    states, numbers, contrast = cases.cells.states, cases.cells.numbers, cases.contrast
    is_date = np.array([column.role == "date" for column in describer.compared_columns], bool)[cases.places]
    is_above, is_below = numbers > contrast.high, numbers < contrast.low
    first_that_holds = {
        Oddity.RARE: cases.is_rare,
        Oddity.MISSING: states == MISSING,
        Oddity.UNREADABLE: states == OTHER,
        Oddity.UNLIKE: states >= 0,
        Oddity.AFTER: is_date & is_above,
        Oddity.BEFORE: is_date & is_below,
        Oddity.ABOVE: is_above,
        Oddity.BELOW: is_below,
        Oddity.MISFIT: np.ones(len(states), bool),
    }
    oddities = list(first_that_holds)
    return [oddities[first] for first in np.argmax(list(first_that_holds.values()), axis=0).tolist()]


def _level(column: Column, state: int) -> str | None:
    return shortened(levels_of(column)[state]) if state >= 0 else "" if state == MISSING else None


def _estimate(usual: UsualRange | UsualValue) -> str | None:
    if isinstance(usual, UsualValue) or usual.column.role != "number" or usual.column.unit or usual.column.clock:
        return None
    is_tight = usual.high - usual.low <= _HELPFUL_WIDTH * abs(usual.middle)
    return usual.column.show(usual.middle).replace(".", usual.column.decimal) if is_tight else None
