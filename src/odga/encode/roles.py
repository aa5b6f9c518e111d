"""Each column's role, given or guessed, and what is learnt of the column for it."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import polars as pl

from odga.encode.column_cells import ColumnCells
from odga.encode.columns import KINDS, Column
from odga.encode.guesses import guess_role, role_of_time
from odga.encode.marks import decimal_marks, refuse_ambiguous
from odga.encode.notation import gap_words, with_notation
from odga.encode.series import Numbers, map_runs, read_numbers
from odga.encode.words import vocabulary
from odga.errors import InputError
from odga.parsing import Spelling
from odga.parsing.booleans import NO, YES
from odga.parsing.dates import date_order_of, has_offset
from odga.parsing.levels import level_key
from odga.parsing.numbers import Notation
from odga.wording import excerpt

UNSCORED = ("identifier", "empty", "ignore")
ROLES = (*KINDS, "constant", "group", "time", *UNSCORED)

_MOST_SCORED_GROUPS = 100


def choose_roles(
    frame: pl.DataFrame, given: Mapping[str, str], spelling: Spelling, read: dict[str, Numbers]
) -> dict[str, tuple[str, Column | None]]:
    """Each column's role and, if it is scored, its encoding. `read` receives the columns of bare numbers."""
    chosen: dict[str, tuple[str, Column | None]] = {
        name: (role, None) for name, role in given.items() if role in UNSCORED
    }
    columns = [column for column in frame.get_columns() if column.name not in chosen]
    typed = [_whole_if_possible(column) for column in columns]
    shown = [None] * len(columns) if spelling.decimal else decimal_marks(typed)
    marks = [spelling.decimal or mark or spelling.decimal_hint for mark in shown]

    def choose_in(run: slice) -> None:
        notations = [Notation(mark or ".") for mark in marks[run]]
        numbers = read_numbers(typed[run], notations)
        for series, as_typed, mark, notation in zip(columns[run], typed[run], marks[run], notations, strict=True):
            name = series.name
            cells = with_notation(ColumnCells(series, notation, *numbers[name]))
            _, column = chosen[name] = _choose(cells, given.get(name), spelling)
            if column and column.role == "number":
                if mark is None and not (column.clock or as_typed.dtype.is_numeric()):
                    refuse_ambiguous(series, cells.numbers)
                if not len(cells.formatted):
                    read[name] = numbers[name]

    map_runs(choose_in, len(columns), frame.height)
    names = [column.name for column in columns if chosen[column.name][0] == "identifier"]
    if names and not any(column for _, column in chosen.values()):  # Names and codes have shapes and repeats to check.
        return choose_roles(frame, {**given, **dict.fromkeys(names, "category")}, spelling, read)
    return {name: chosen[name] for name in frame.columns}


def _whole_if_possible(column: pl.Series) -> pl.Series:
    """Bare whole numbers need no search for a decimal mark."""
    if column.dtype == pl.String and len(column) and (column[0] or "").isdecimal():
        whole = column.cast(pl.Int64, strict=False)
        if whole.null_count() == column.null_count():
            return whole
    return column


def _choose(cells: ColumnCells, given: str | None, spelling: Spelling) -> tuple[str, Column | None]:
    if given == "group":
        is_scored = 0 < len(cells.levels) <= min(_MOST_SCORED_GROUPS, cells.present / 2)
        return given, _learn(cells, "category", spelling) if is_scored else None
    role = given if given in KINDS else role_of_time(cells) if given == "time" else guess_role(cells)
    if given == "constant" and role in UNSCORED:
        role = "category"
    if role in UNSCORED:
        return role, None
    column = _learn(cells, role, spelling)
    if given is None:
        return "constant" if _is_constant(cells, column) else role, column
    if role in ("number", "date", "boolean") and cells.present:
        values = cells.finite if role == "number" and len(cells.finite) else column.numbers(cells.series)
        if not np.isfinite(values).any():
            raise InputError(
                f'Column "{cells.name}" cannot be a {given}: it holds values like {excerpt(cells.probe[0])}. '
                "Give it another role, such as category."
            )
    return given, column


def _learn(cells: ColumnCells, role: str, spelling: Spelling) -> Column:
    if role == "number":
        notation = cells.notation._replace(sign=cells.sign, reads_estimates=True)
        column = Column(cells.name, role, clock=cells.are_clocks, **notation._asdict())
        return _with_gap_words(column, cells, cells.strays) if len(cells.formatted) else column
    if role == "date":
        is_zoned = bool(getattr(cells.series.dtype, "time_zone", None)) or any(map(has_offset, cells.probe))
        order = spelling.date_order or date_order_of(cells.text)
        column = Column(cells.name, role, date_order=order, is_zoned=is_zoned)
        return _with_gap_words(column, cells, cells.days[1])
    if role == "text":
        return Column(cells.name, role, vocabulary(cells.text))
    if role == "boolean":
        return Column(cells.name, role, (_commonest(cells, NO, "false"), _commonest(cells, YES, "true")))
    return Column(cells.name, role, tuple(cell for _, (cell, count) in sorted(cells.levels.items()) if count >= 2))


def _with_gap_words(column: Column, cells: ColumnCells, strays: Counter[str]) -> Column:
    words = gap_words(strays, cells.present) if strays else ()
    if not words:
        return column
    if strays[words[0]] <= len(cells.numbers) - cells.present:
        return replace(column, gap_words=words)
    return replace(column, gap_words=words, usual_gap=cells.levels[level_key(words[0])][0])


def _commonest(cells: ColumnCells, words: frozenset[str], default: str) -> str:
    return next((cell for key, (cell, _) in cells.levels.items() if key in words), default)


def _is_constant(cells: ColumnCells, column: Column) -> bool:
    if cells.present < len(cells.numbers):
        return False
    if column.role == "number":
        return bool((cells.numbers == cells.numbers[0]).all())
    if column.role == "date":
        days, strays = cells.days
        return not strays and bool((days == days[0]).all())
    return len(cells.levels) == 1
