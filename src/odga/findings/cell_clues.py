"""Clues from numbers, dates and categories."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple, TypeVar

import numpy as np

from odga.cells.suspects import SUSPECT, CellKind, Proof
from odga.encode.columns import MISSING_LEVEL, Column
from odga.encode.series import cell_texts
from odga.encode.table_cells import TableCells
from odga.findings.clues import Clue
from odga.findings.contrast import BASES, Contrast
from odga.findings.describer import Describer, shown_numbers
from odga.findings.evidence import Oddity, UsualRange, UsualValue
from odga.findings.far_out import is_far_out
from odga.findings.profile import Profile
from odga.findings.shares import Blamed
from odga.findings.values import MISSING, NUMBER, OTHER, Values, levels_of
from odga.kernels.matrix import Array
from odga.wording import shortened

_NEARLY_ALONE = 0.8  # of a row's blame
_FAR_OUT_CONFIDENCE, _UNREADABLE_CONFIDENCE = 0.5, 0.8
_HELPFUL_WIDTH = 0.2  # of a range, against its middle and its column's spread: a looser estimate is no suggestion

_ODDITIES = tuple(Oddity)
_KIND_OF = {Oddity.MISSING: CellKind.MISSING, Oddity.UNREADABLE: CellKind.UNREADABLE, Oddity.RARE: CellKind.RARE}
_KINDS = np.fromiter((_KIND_OF.get(oddity, CellKind.MISFIT) for oddity in _ODDITIES), object)

First = TypeVar("First")
Second = TypeVar("Second")
Record = TypeVar("Record", bound=tuple[Any, ...])


class Cases(NamedTuple):
    """Blamed cells, with all that is known of each."""

    blamed: Blamed
    places: Array
    cells: Values
    contrast: Contrast
    is_rare: Array
    is_flagged: Array
    keys: Array  # as `UsualRange.key`

    @property
    def is_telling(self) -> Array:
        return np.asarray(self.blamed.is_weighty & (self.contrast.differs | self.is_rare))

    def chosen(self, which: Array) -> "Cases":
        contrast = Contrast(*(part[which] for part in self.contrast))
        flags = self.is_rare[which], self.is_flagged[which], self.keys[which]
        return Cases(self.blamed.chosen(which), self.places[which], self.cells[which], contrast, *flags)


def rare_cells(describer: Describer, profile: Profile, places: Array, states: Array) -> Array:
    is_rare = np.zeros(len(places), bool)
    for place in np.unique(places[states != NUMBER]).tolist():
        if (column := describer.compared_columns[place]).role == "category":
            own = np.flatnonzero(places == place)
            is_rare[own] = profile.is_rare(column.name, place, states[own])
    return is_rare


def cell_clues(describer: Describer, profile: Profile, table: TableCells | None, cases: Cases) -> Iterator[Clue]:
    """One for each case, in their order. They are made on demand, which spares the garbage collector most work."""
    places, states, contrast = cases.places, cases.cells.states, cases.contrast
    numbers = np.where((states == NUMBER) | np.isinf(cases.cells.numbers), cases.cells.numbers, np.nan).astype(float)
    values, ends = _shown(describer, table, cases)
    oddities = _oddities(describer, cases)
    is_far = np.zeros(len(places), bool)
    judged = np.flatnonzero((states == NUMBER) & cases.is_flagged)
    is_far[judged] = is_far_out(profile, places[judged], numbers[judged])
    kinds = np.where(is_far, _objects([CellKind.EXTREME]), _KINDS[oddities])
    confidences = (cases.is_flagged & cases.is_telling) * np.where(
        oddities == _ODDITIES.index(Oddity.UNREADABLE),
        _UNREADABLE_CONFIDENCE,
        _FAR_OUT_CONFIDENCE * (is_far & (cases.blamed.shares >= _NEARLY_ALONE)),
    )
    columns, suggestions = _objects(describer.compared_columns)[places], np.full(len(places), None)
    spreads = profile.quartile_range[places]
    is_tight = contrast.high - contrast.low <= _HELPFUL_WIDTH * np.minimum(spreads, np.abs(contrast.middle))
    for case in np.flatnonzero((confidences >= SUSPECT) & is_tight).tolist():
        suggestions[case] = _spelt(columns[case], contrast.middle[case])

    facts = _objects(BASES)[contrast.basis], _objects(_ODDITIES)[oddities], values
    is_range = contrast.usual == NUMBER
    figures = contrast.low, contrast.middle, contrast.high
    ranges = _made(UsualRange, (columns, *figures, *facts, ends, cases.keys), is_range)
    evidence = interleaved(is_range, ranges, _made(UsualValue, (ends, *facts), ~is_range))
    keys = _objects(describer.compared_keys)[places]
    before = (part.tolist() for part in (keys, values, cases.blamed.shares))
    after = (part.tolist() for part in (cases.is_telling, kinds, confidences, suggestions, numbers, contrast.middle))
    return map(partial(tuple.__new__, Clue), zip(*before, evidence, *after, [Proof.NONE] * len(keys), strict=True))


def interleaved(is_first: Array, first: Iterator[First], second: Iterator[Second]) -> Iterator[First | Second]:
    sources = _objects([second, first])
    return first if is_first.all() else map(next, sources[is_first.astype(np.intp)].tolist())


def _made(kind: type[Record], fields: Sequence[Array], which: Array) -> Iterator[Record]:
    """Named tuples, from an array for each field."""
    return map(partial(tuple.__new__, kind), zip(*(field[which].tolist() for field in fields), strict=True))


def _objects(items: Sequence[object]) -> Array:
    return np.fromiter(items, object, len(items))


def _shown(describer: Describer, table: TableCells | None, cases: Cases) -> tuple[Array, Array]:
    """Each cell, and the range or the level of similar rows, as text."""
    values, usual = np.full(len(cases.places), MISSING_LEVEL, object), np.full(len(cases.places), None)
    states, contrast = cases.cells.states, cases.contrast
    # All columns of a matrix are shown alike.
    groups = np.zeros_like(cases.places) if table is None else cases.places
    order = np.argsort(groups, kind="stable")
    for own in np.split(order, np.flatnonzero(np.diff(groups[order])) + 1) if len(order) else ():
        column = describer.compared_columns[cases.places[own[0]]]
        numeric, written = own[states[own] == NUMBER], own[(states[own] != NUMBER) & (states[own] != MISSING)]
        values[numeric] = shown_numbers(column, cases.cells.numbers[numeric])
        if table is None:
            values[written] = [str(number) for number in cases.cells.numbers[written].tolist()]
        elif len(written):
            texts = cell_texts(table.series(column.name), cases.blamed.rows[written])
            values[written] = _as_written(column, texts, states[written].tolist())

        ranged, levelled = own[contrast.usual[own] == NUMBER], own[contrast.usual[own] != NUMBER]
        low, high = (shown_numbers(column, end[ranged]) for end in (contrast.low, contrast.high))
        usual[ranged] = np.where(contrast.low[ranged] == contrast.high[ranged], low, low + " to " + high)
        distinct, among = np.unique(contrast.usual[levelled], return_inverse=True)
        usual[levelled] = _objects([_level(column, state) for state in distinct.tolist()])[among]
    return values, usual


def _as_written(column: Column, texts: list[str], states: list[int]) -> list[str]:
    """In quotes if they could not be read."""
    shown = {}
    for text, state in dict(zip(texts, states, strict=True)).items():
        if state == OTHER and column.role != "category":
            shown[text] = f'"{shortened(text)}"'
        else:
            shown[text] = column.values[state] if column.role == "boolean" else shortened(text)
    return [shown[text] for text in texts]


def _oddities(describer: Describer, cases: Cases) -> Array:
    """Positions in `_ODDITIES`."""
    states, numbers, contrast = cases.cells.states, cases.cells.numbers, cases.contrast
    is_date = describer.has_role("date")[cases.places]
    is_above, is_below = numbers > contrast.high, numbers < contrast.low
    first_that_holds = {
        Oddity.RARE: cases.is_rare,
        Oddity.MISSING: states == MISSING,
        Oddity.UNREADABLE: (states == OTHER) & ~describer.has_role("category")[cases.places],
        Oddity.UNLIKE: states >= 0,
        Oddity.AFTER: is_date & is_above,
        Oddity.BEFORE: is_date & is_below,
        Oddity.ABOVE: is_above,
        Oddity.BELOW: is_below,
        Oddity.MISFIT: np.ones(len(states), bool),
    }
    return np.select(list(first_that_holds.values()), [_ODDITIES.index(oddity) for oddity in first_that_holds])


def _level(column: Column, state: int) -> str | None:
    return shortened(levels_of(column)[state]) if state >= 0 else "" if state == MISSING else None


def _spelt(column: Column, number: float) -> str | None:
    is_bare = column.role == "number" and not (column.unit or column.sign or column.clock)
    return column.show(number) if is_bare else None
