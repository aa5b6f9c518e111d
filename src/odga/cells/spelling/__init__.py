"""Typing errors, broken patterns, other formats and units, and codes for "unknown". Each check is a file."""

from collections.abc import Iterable

import numpy as np

from odga.cells.cell_checks import CellChecks, Check, Doubted
from odga.cells.spelling.dates import ClockFormat, fit_date_formats
from odga.cells.spelling.frequencies import Copies, Strays
from odga.cells.spelling.garbled import Garbled
from odga.cells.spelling.notations import Notations
from odga.cells.spelling.patterns import Pattern
from odga.cells.spelling.slips import Slips
from odga.cells.spelling.typos import Typos, WordTypos, sparing_namesakes
from odga.cells.spelling.unknowns import Unknowns
from odga.cells.suspects import CellKind
from odga.encode.table_cells import TableCells, WholeTable

_DIRTY = 0.015  # From this much dirt on, a table gets the checks that would raise false alarms in a clean one.
_SLOPPY = (CellKind.TYPO, CellKind.PATTERN, CellKind.UNREADABLE)
_MOST_COUNTED = 200  # columns whose frequencies are checked


def fit(table: WholeTable, rng: np.random.Generator) -> CellChecks:
    sample = table.sample
    kinds = {name: _kind(sample, name) for name in sample.schema.roles if name in sample}

    def named(*wanted: str) -> list[str]:
        return [name for name, kind in kinds.items() if kind in wanted]

    typos, dirt = _fit_typos(table, named("category", "boolean", "text", "date"))
    view = _view(
        *typos,
        *(Pattern.fit(sample, name, dirt) for name in named("category", "identifier", "text")),
        *fit_date_formats(table, named("date")),
        *map(ClockFormat, named("clock")),
        Notations.fit(sample, named("number"), named("category")),
        Unknowns.fit(sample, named("number", "date"), named("category", "boolean")),
        Slips.fit(sample, named("number"), named("category", "boolean")),
        Garbled(tuple(named("category", "identifier", "text"))),
    )
    if dirt_of(view.doubts(sample), len(sample)) < _DIRTY:
        return view
    return _view(
        *view.checks,
        *(WordTypos.fit(table, name, dirt) for name in named("category", "text")),
        *(Copies.fit(sample, name, table.n_rows / len(sample)) for name in list(kinds)[:_MOST_COUNTED]),
        *(Strays.fit(sample, name) for name in named("number")[:_MOST_COUNTED]),
    )


def dirt_of(doubts: Iterable[Doubted], n_rows: int) -> float:
    """The mean share of mistyped cells in a table's three worst columns. It tells how readily to doubt other cells."""
    wrong: dict[str, set[int]] = {}
    for column, rows, doubt in doubts:
        if doubt.kind in _SLOPPY or (doubt.kind == CellKind.FORMAT and doubt.suggestion is None):
            wrong.setdefault(column, set()).update(rows.tolist())
    return sum(sorted(map(len, wrong.values()))[-3:]) / (3 * n_rows)


def _fit_typos(table: WholeTable, names: list[str]) -> tuple[list[Typos], float]:
    """The checks, and the dirt that they find. Errors in some columns make them likelier in the others."""
    checks = [check for name in names if (check := Typos.fit(table, name, 0))]
    dirt = dirt_of(_view(*checks).doubts(table.sample), len(table.sample))
    if dirt >= _DIRTY:
        checks = [check for first in checks if (check := Typos.fit(table, first.column, dirt))]
    return sparing_namesakes(checks, table.sample) if dirt else checks, dirt


def _view(*checks: Check | None) -> CellChecks:
    return CellChecks(tuple(check for check in checks if check))


def _kind(sample: TableCells, name: str) -> str:
    column = sample.columns.get(name)
    if column is None:
        return "empty" if sample.schema.roles[name] == "empty" else "identifier"
    return "clock" if column.clock else column.role
