"""Suspect cells that are one change, such as a new price or a renamed supplier, and not so many errors."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from odga.cells.suspects import SUSPECT, CellKind, Relation, Suspect
from odga.deliveries.delivery import Delivery
from odga.deliveries.shifts import Shift, ShiftKind
from odga.encode.calendar_names import is_calendar
from odga.encode.series import cell_texts
from odga.encode.table_cells import TableCells
from odga.kernels.matrix import Array
from odga.parsing.levels import key_hashes, level_keys
from odga.stored import stored
from odga.wording import counted, excerpt, joined

Breaches = Sequence[tuple[Relation, CellKind, Array]]  # as `TableViews.breaches` gives them

FEWEST_CELLS = 10
_LEAST_SHARE = 1 / 3  # of the rows that it could have hit. Errors spare most, and a change may come in mid-month.
_OF_VALUES = (ShiftKind.NEW_LEVELS, ShiftKind.LOST_LEVELS, ShiftKind.MIX, ShiftKind.REPEATED_VALUES, ShiftKind.FORMAT)
_OF_SPELLING = (CellKind.TYPO, CellKind.PATTERN)
_OF_CONTEXT = (CellKind.DEPENDENCY, CellKind.GROUP, CellKind.MISFIT)
_NO_VALUES = (CellKind.UNKNOWN, CellKind.UNREADABLE, CellKind.FORMAT, CellKind.UNIT)


@stored("change")
@dataclass(frozen=True)
class FeedChange:
    column: str
    cells: dict[str, int]  # the keys that mark its rows. Without any, it is all of the column's suspects of a `kind`.
    kind: str = ""
    sentence: str = ""

    @property
    def mark(self) -> str:
        """The same in the next delivery, and free of cells."""
        return hashlib.sha256(repr((self.column, sorted(self.cells.items()), self.kind)).encode()).hexdigest()[:16]

    @property
    def is_lost_relation(self) -> bool:
        return bool(self.sentence) and self.kind not in ("", CellKind.PATTERN)

    def rows(self, table: TableCells) -> Array:
        is_met = [
            table.keys(name) == key if name in table else np.zeros(len(table), bool) for name, key in self.cells.items()
        ]
        return np.asarray(np.all(is_met, axis=0)) if is_met else np.zeros(len(table), bool)

    def holds(self, suspect: Suspect, table: TableCells) -> bool:
        if suspect.column != self.column or not self.cells:
            return (suspect.column, suspect.kind) == (self.column, self.kind)
        return all(name in table and table.keys(name)[suspect.row] == key for name, key in self.cells.items())


def changes_in(
    table: TableCells, suspects: Sequence[Suspect], keys_of: Callable[[str], Sequence[str]], shifts: Sequence[Shift]
) -> Iterator[FeedChange]:
    """A column that has moved as a whole makes its partners look wrong, and they have not changed."""
    by_column, moved = defaultdict(list), {shift.column for shift in shifts if shift.kind is ShiftKind.MOVED}
    for suspect in suspects:
        is_upset = suspect.kind is CellKind.MISFIT and bool(moved - {suspect.column})
        if suspect.confidence >= SUSPECT and table.keys(suspect.column)[suspect.row] and not is_upset:
            by_column[suspect.column].append(suspect)
    for column, own in by_column.items():
        yield from _new_shapes(table, column, own)
        if not _is_time(table, column):
            expected = {each.row: each.suggestion for each in own if each.kind not in _NO_VALUES}
            yield from _new_values(
                table, column, expected, [key for key in keys_of(column) if _names_a_thing(table, key)][:1]
            )


def changed_keys(table: TableCells, suspects: Sequence[Suspect], breaches: Breaches) -> Iterator[FeedChange]:
    """A key with another value than it always had. The judge is slow to doubt what so many rows share."""
    for (what, (name, *keys), *_), _, is_broken in breaches:
        if what == "follows" and len(keys) == 1 and _names_a_thing(table, keys[0]) and not _is_time(table, name):
            rows = {*np.flatnonzero((is_broken == 1) & (table.keys(name) != 0)).tolist()}
            rows -= {each.row for each in suspects if each.column == name and each.kind in _NO_VALUES}
            yield from _new_values(table, name, dict.fromkeys(sorted(rows)), keys)


def _names_a_thing(table: TableCells, key: str) -> bool:
    """Two routes may be equally long, and a day has passed when its rows change."""
    return key in table and table.schema.roles[key] != "number" and not _is_time(table, key)


def _is_time(table: TableCells, name: str) -> bool:
    return is_calendar(name) or table.schema.roles[name] in ("date", "time")


def _new_shapes(table: TableCells, column: str, suspects: Sequence[Suspect]) -> Iterator[FeedChange]:
    rows = sorted({suspect.row for suspect in suspects if suspect.kind == CellKind.PATTERN})
    # One new value is a new level, however it is written.
    if len(rows) >= max(FEWEST_CELLS, _LEAST_SHARE * len(table)) and len(np.unique(table.keys(column)[rows])) > 1:
        share, example = len(rows) / len(table), _quoted(table, column, rows[0])
        yield FeedChange(
            column, {}, CellKind.PATTERN.value, f"{column} has a new form in {share:.0%} of the rows, such as {example}"
        )


def _new_values(
    table: TableCells, column: str, doubted: Mapping[int, str | None], keys: list[str]
) -> Iterator[FeedChange]:
    """One value that has taken the place of the expected one: in the whole column, or among the rows of one key.

    `doubted` has rows, each with its suggestion.
    """
    groups = defaultdict(list)
    for row in doubted:
        groups[tuple(int(table.keys(name)[row]) for name in (column, *keys))].append(row)
    known = keys_of_texts(table.columns[column].values if column in table.columns else ())
    for marks, group in groups.items():
        if len(group) < FEWEST_CELLS:
            continue
        [(expected, times)] = Counter(map(doubted.get, group)).most_common(1)
        expected = expected if 2 * times > len(group) else None
        change, row = FeedChange(column, dict(zip((column, *keys), marks, strict=True))), group[0]
        if keys:
            n_possible = np.count_nonzero(table.keys(keys[0]) == marks[1])
        elif expected and marks[0] not in known and (len(known) == 1 or not change.rows(table).all()):
            n_possible = len(group) + np.count_nonzero(table.keys(column) == keys_of_texts([expected])[0])
        else:
            continue
        n_rows = int(change.rows(table).sum())
        # A value that is right in most rows is no change: only its suspects are in doubt.
        if len(group) >= _LEAST_SHARE * n_possible and 2 * len(group) > n_rows:
            place = "".join(f" of {key} {_quoted(table, key, row)}" for key in keys)
            before = f", where it was {excerpt(expected)}" if expected else ""
            sentence = f"{column} is now {_quoted(table, column, row)} in {counted(n_rows, 'row')}{place}{before}"
            yield FeedChange(column, change.cells, sentence=sentence)


def lost_relations(table: TableCells, breaches: Breaches, shifts: Sequence[Shift]) -> Iterator[FeedChange]:
    """What the fitted rows kept and most of these break, as when two columns are swapped or one is sorted alone.

    A season may turn the order of two measurements, and a new period gives a key other dates.
    """
    told = {shift.column for shift in shifts}
    moved = {shift.column for shift in shifts if shift.kind in (ShiftKind.MOVED, ShiftKind.FORMAT)}
    for (what, (name, *others), *_), kind, is_broken in breaches:
        is_time = [_is_time(table, each) for each in (name, *others)]
        is_lasting = {"formula": True, "order": all(is_time), "follows": not any(is_time)}.get(what)
        is_lost = (n_broken := int(np.sum(is_broken == 1))) > max(np.sum(is_broken == 0), FEWEST_CELLS)
        if is_lasting and is_lost and told.isdisjoint({name} - moved | {*others}):
            told.update([name, *others])
            moved.discard(name)
            how = f"comes before {others[0]}" if what == "order" else f"no longer follows from {joined(others)}"
            yield FeedChange(name, {}, kind.value, f"{name} {how} in {counted(n_broken, 'row')}")


def new_levels(
    table: TableCells, suspects: Sequence[Suspect], new: Delivery, shifts: Sequence[Shift], accepted: set[str]
) -> Iterator[FeedChange]:
    """Those that a shift tells or the user has accepted, unless they are misspellings of an old one."""
    typos = (each for each in suspects if each.kind is CellKind.TYPO and each.suggestion)
    misspelt = {(each.column, int(table.keys(each.column)[each.row])) for each in typos}
    shifted = {shift.column for shift in shifts if shift.kind in (ShiftKind.NEW_LEVELS, ShiftKind.LOST_LEVELS)}
    for name, column in table.columns.items():
        if column.role == "category" and (name in shifted or accepted):
            for key in keys_of_texts(new.columns[name].levels.keys() - set(column.values)):
                change, may_be_new = FeedChange(name, {name: key}), name in shifted and (name, key) not in misspelt
                if change.mark in accepted or (may_be_new and change.rows(table).sum() >= FEWEST_CELLS):
                    yield change


def side_effects(
    table: TableCells, suspects: Sequence[Suspect], shifts: Sequence[Shift], accepted: set[str]
) -> Iterator[FeedChange]:
    """Many suspects of one kind that follow from a shift, or from the calendar: January had only last year's dates."""
    kinds = {shift.column: shift.kind for shift in shifts if shift.column is not None}
    for (name, kind), count in Counter((each.column, each.kind) for each in suspects).items():
        has_moved_on = table.schema.roles[name] in ("date", "time") and count >= _LEAST_SHARE * len(table)
        follows = kind in _OF_CONTEXT and (has_moved_on or bool(kinds.keys() - {name}))
        follows |= kind is CellKind.EXTREME and has_moved_on
        is_respelt = kind in _OF_SPELLING and kinds.get(name) is ShiftKind.FORMAT
        change = FeedChange(name, {}, kind.value)
        if is_respelt or (count >= FEWEST_CELLS and (follows or change.mark in accepted)):
            yield change


def with_changes(shifts: Sequence[Shift], changes: Sequence[FeedChange]) -> list[Shift]:
    """Still one for each column. A change says more than the share of a value that it has moved."""
    found = {shift.column: shift for shift in shifts}
    for column in dict.fromkeys(change.column for change in changes if change.sentence):
        first, *others = (change.sentence for change in changes if change.sentence and change.column == column)
        if column not in found or found[column].kind in _OF_VALUES:
            more = f"; {counted(len(others), 'other value')} changed too" if others else ""
            found[column] = Shift(column, ShiftKind.CHANGE, f"{first}{more}.")
    return list(found.values())


def keys_of_texts(texts: Iterable[str]) -> list[int]:
    return list(key_hashes(level_keys(pl.Series(list(texts), dtype=pl.String))).tolist())


def _quoted(table: TableCells, column: str, row: int) -> str:
    return excerpt(cell_texts(table.series(column), [row])[0])
