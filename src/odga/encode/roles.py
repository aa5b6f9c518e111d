"""Choosing each column's role from its cells. docs/columns.md gives the rules and their reasons."""

import re
from collections.abc import Iterable, Mapping

import numpy as np
import polars as pl
from numpy.typing import NDArray

from odga.encode.column_cells import ColumnCells, with_unit
from odga.encode.columns import KINDS, Column
from odga.encode.identifiers import ADDRESS_OR_UUID, FEWEST_CELLS, Named, are_keys, are_party_numbers, are_rounded
from odga.encode.marks import decimal_marks, refuse_ambiguous, with_ambiguous_cells
from odga.encode.series import read_numbers
from odga.encode.words import UNSPACED, vocabulary
from odga.errors import InputError
from odga.parsing import Spelling
from odga.parsing.booleans import NO, YES
from odga.parsing.clocks import is_clock, is_iso_duration
from odga.parsing.dates import SPREADSHEET_DAYS, UNIX_TIMES, date_order_of, is_date, parse_dates
from odga.parsing.text import fold

UNSCORED = ("identifier", "empty", "ignore")
ROLES = (*KINDS, "constant", "group", "time", *UNSCORED)

_MOST_SCORED_GROUPS = 100

_PIECE_OF_TEXT = re.compile(rf"[{UNSPACED}]{{1,3}}|[^\s{UNSPACED}]+")


def choose_roles(
    frame: pl.DataFrame, given: Mapping[str, str], spelling: Spelling
) -> dict[str, tuple[str, Column | None]]:
    """Each column's role and, if it is scored, its encoding."""
    chosen: dict[str, tuple[str, Column | None]] = {
        name: (role, None) for name, role in given.items() if role in UNSCORED
    }
    columns = [column for column in frame.get_columns() if column.name not in chosen]
    shown = [None] * len(columns) if spelling.decimal else decimal_marks(columns)
    marks = [spelling.decimal or mark or spelling.decimal_hint for mark in shown]
    doubtful = with_ambiguous_cells([column for column, mark in zip(columns, marks, strict=True) if mark is None])
    for position, numbers, strays in read_numbers(columns, [(mark or ".", "") for mark in marks]):
        cells = with_unit(ColumnCells(columns[position], marks[position] or ".", numbers, strays))
        _, column = chosen[cells.name] = _choose(cells, given.get(cells.name), spelling)
        if cells.name in doubtful and column and column.role == "number" and not column.clock:
            refuse_ambiguous(cells.series, cells.numbers)
    return {name: chosen[name] for name in frame.columns}


def _choose(cells: ColumnCells, given: str | None, spelling: Spelling) -> tuple[str, Column | None]:
    if given == "group":
        is_scored = 0 < len(cells.levels) <= min(_MOST_SCORED_GROUPS, cells.present / 2)
        return given, _learn(cells, "category", spelling) if is_scored else None
    role = given if given in KINDS else _role_of_time(cells) if given == "time" else _guess(cells)
    if given == "constant" and role in UNSCORED:
        role = "category"
    if role in UNSCORED:
        return role, None
    column = _learn(cells, role, spelling)
    if given is None:
        return "constant" if _is_constant(cells, column) else role, column
    if role in ("number", "date", "boolean") and cells.present:
        values = cells.numbers if role == "number" else column.encode(cells.series)
        if not np.isfinite(values).any():
            raise InputError(
                f'Column "{cells.name}" cannot be a {given}: it holds values like "{cells.probe[0][:40]}". '
                "Give it another role, such as category."
            )
    return given, column


def _guess(cells: ColumnCells) -> str:
    if cells.present == 0:
        return "empty"
    if _are_most(cells.present - cells.strays, cells.present, cells.finite):
        return _role_of_numbers(cells)
    if _are_booleans(cells):
        return "boolean"
    if any(map(is_date, cells.probe)):
        days = parse_dates(cells.text).drop_nulls().drop_nans().to_numpy()
        if _are_most(len(days), cells.present, days):
            return "date"
    return _role_of_labels(cells)


def _role_of_time(cells: ColumnCells) -> str:
    if cells.present - cells.strays <= cells.strays:
        return "date"
    return "date" if _are_counted_dates(cells) or _are_compact_dates(cells) else "number"


def _are_most(readable: int, present: int, values: NDArray[np.float64]) -> bool:
    """Whether the other cells are strays. Beside a few distinct values, as in 2, 3, 4, "5+", they are levels."""
    strays = present - readable
    if readable <= strays or strays <= max(1, 0.1 * present):
        return readable > strays
    # A short column cannot have many values, but measurements seldom repeat.
    return len(np.unique(values)) > min(20, max(FEWEST_CELLS, 0.7 * readable))


def _role_of_numbers(cells: ColumnCells) -> str:
    finite = cells.finite
    if len(finite) == 0 or cells.unit:
        return "number"
    if cells.named is Named.MOMENT and _are_counted_dates(cells):
        return "date"
    if (finite != np.rint(finite)).any() or _are_clocks(cells):
        return "number"
    if cells.named is not Named.AMOUNT and _are_compact_dates(cells):
        return "date"
    if cells.named is Named.KEY or are_party_numbers(finite, cells.name) or _are_codes(cells):
        return _role_of_labels(cells)
    return "identifier" if are_keys(finite, cells.named) else "number"


def _are_counted_dates(cells: ColumnCells) -> bool:
    # A "time" of 45,000 is more likely milliseconds than a spreadsheet's day.
    counts = [*UNIX_TIMES] + [SPREADSHEET_DAYS] * bool(re.search("(?i)dat|stamp|日期", cells.name))
    return any(np.mean((cells.finite >= low) & (cells.finite <= high)) >= 0.9 for low, high, _, _ in counts)


def _are_compact_dates(cells: ColumnCells) -> bool:
    """Whether the numbers are dates like 20240102, which few eight-digit numbers are by chance."""
    if np.count_nonzero(cells.finite > 18_000_000) < 0.95 * len(cells.finite):
        return False
    dates = (is_date(f"{number:.0f}") for number in cells.finite.tolist())
    return any(map(is_date, cells.probe)) and sum(dates) >= 0.95 * len(cells.finite)


def _are_clocks(cells: ColumnCells) -> bool:
    first = cells.series[int(np.isfinite(cells.numbers).argmax())] if cells.series.dtype == pl.String else None
    if first is None:
        return cells.series.dtype in (pl.Time, pl.Duration)
    return is_clock(fold(first)) or is_iso_duration(fold(first))


def _are_codes(cells: ColumnCells) -> bool:
    """Digits of one length that are padded with zeros, or too many for an amount."""
    low, high = cells.finite.min(), cells.finite.max()
    if low < 0 or high < 10 or cells.named in (Named.AMOUNT, Named.SERIAL):
        return False
    if low >= 1e9 and len(f"{low:.0f}") == len(f"{high:.0f}"):
        return all(cell.strip(" +").isdecimal() for cell in cells.probe) and (
            low >= 1e15 or not are_rounded(cells.finite)
        )
    if cells.series.dtype.is_numeric():
        return False
    rows = np.flatnonzero(cells.numbers == low)[0], np.flatnonzero(cells.numbers == high)[0]
    lowest, highest = (cells.text[int(row)].strip() for row in rows)
    return lowest.isdecimal() and lowest.startswith("0") and len(lowest) == len(highest) >= 3


def _are_booleans(cells: ColumnCells) -> bool:
    words = cells.levels.keys() & (YES | NO)
    others = [count for key, (_, count) in cells.levels.items() if key not in words]
    # Letters of both pairs, as in "f" and "n", are codes for something else.
    if not words or (words & {"t", "f"} and words & {"y", "n"}):
        return False
    return not others or (len(words) > 1 and max(others) == 1 and len(others) <= max(1, 0.05 * cells.present))


def _role_of_labels(cells: ColumnCells) -> str:
    levels, named = cells.levels, cells.named
    distinct = len(levels) / cells.present
    if named in (Named.SERIAL, Named.KEY, Named.PERSONAL) or all(map(ADDRESS_OR_UUID.fullmatch, levels)):
        return "identifier" if distinct > 0.5 else "category"
    once = [key for key, (_, count) in levels.items() if count == 1]
    if len(once) >= max(2, 0.1 * cells.present) and _mean_words(levels) >= 3:
        return "text"
    return "identifier" if distinct >= 0.9 and cells.present >= FEWEST_CELLS else "category"


def _mean_words(cells: Iterable[str]) -> float:
    """Groups of digits, as in a telephone number, are no words."""
    return float(
        np.mean([sum(any(map(str.isalpha, word)) for word in _PIECE_OF_TEXT.findall(cell[:200])) for cell in cells])
    )


def _learn(cells: ColumnCells, role: str, spelling: Spelling) -> Column:
    if role == "number":
        clock = len(cells.finite) > 0 and _are_clocks(cells)
        return Column(cells.name, role, decimal=cells.decimal, unit=cells.unit, clock=clock)
    if role == "date":
        return Column(cells.name, role, date_order=spelling.date_order or date_order_of(cells.text.drop_nulls()))
    if role == "text":
        return Column(cells.name, role, vocabulary(cells.text))
    if role == "boolean":
        return Column(cells.name, role, (_commonest(cells, NO, "false"), _commonest(cells, YES, "true")))
    return Column(cells.name, role, tuple(cell for _, (cell, count) in sorted(cells.levels.items()) if count >= 2))


def _commonest(cells: ColumnCells, words: frozenset[str], default: str) -> str:
    return next((cell for key, (cell, _) in cells.levels.items() if key in words), default)


def _is_constant(cells: ColumnCells, column: Column) -> bool:
    if cells.present < len(cells.numbers):
        return False
    if column.role == "number":
        return bool((cells.numbers == cells.numbers[0]).all())
    return len(cells.levels) == 1
