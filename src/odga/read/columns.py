"""Naming, typing and checking the columns of a table, whatever its format."""

import datetime as dt
import json
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import polars as pl

from odga import limits
from odga.errors import InputError
from odga.read.table import counted, excerpt

_LARGEST_EXACT_FLOAT = 2**53
_JUDGED_ROWS = 100
_ROW_COUNT = re.compile(r"(Skipped (?=[\d,]+ empty)|Found more cells than columns in )([\d,]+) ((?:empty )?row)s?(.*)")


def column_names(header: Sequence[str], width: int) -> list[str]:
    """One distinct name per column: blank ones are named by position, and repeated ones get a suffix."""
    given = [" ".join(name.split()) for name in header[:width]] + [""] * (width - len(header))
    wanted = [name or f"column_{position}" for position, name in enumerate(given, 1)]
    # Polars takes "*" and "^…$" for patterns wherever it is given a column's name.
    wanted = [f"{name}_" if re.fullmatch(r"\*|\^.*\$", name) else name for name in wanted]
    taken = set(wanted)
    uses: Counter[str] = Counter()
    names = []
    for name in wanted:
        uses[name] += 1
        unique = name
        if uses[name] > 1:
            while (unique := f"{name}_{uses[name]}") in taken:
                uses[name] += 1
            taken.add(unique)
        names.append(unique)
    return names


def typed_column(name: str, values: Sequence[Any]) -> pl.Series:
    """A column of Python values in their one type, or as text if they have several."""
    present = [value for value in values if value is not None]
    types = set(map(type, present))
    if types == {int} and all(-(2**63) <= value < 2**63 for value in present):
        return pl.Series(name, values, pl.Int64)
    if float in types and types <= {int, float}:
        if all(abs(value) <= _LARGEST_EXACT_FLOAT for value in present if type(value) is int):
            return whole_as_integers(pl.Series(name, values, pl.Float64, strict=False))
    elif types == {dt.date, dt.datetime}:  # Sheets give a date for a time at midnight.
        return pl.Series(name, [dt.datetime.combine(v, dt.time()) if type(v) is dt.date else v for v in values])
    elif len(types) == 1 and types <= {str, bool, dt.date, dt.datetime, dt.time, dt.timedelta}:
        return pl.Series(name, values)
    return pl.Series(name, [None if value is None else as_text(value) for value in values], pl.String)


def whole_as_integers(numbers: pl.Series) -> pl.Series:
    is_whole = (numbers == numbers.floor()) & (numbers.abs() <= _LARGEST_EXACT_FLOAT)
    return numbers.cast(pl.Int64) if is_whole.all() else numbers


def as_text(value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, float) and value.is_integer() and abs(value) <= _LARGEST_EXACT_FLOAT:
        return str(int(value))
    return json.dumps(value, ensure_ascii=False) if isinstance(value, bool | list | dict) else str(value)


def check_width(width: int, name: str) -> None:
    if width > limits.MAX_TABLE_COLUMNS:
        raise InputError(
            f"{name} has more than {limits.MAX_TABLE_COLUMNS:,} columns, the limit for a table. "
            "Save it as a matrix: .npy, .npz or LIBSVM."
        )


def check_cell_lengths(frame: pl.DataFrame, name: str) -> None:
    limit = limits.MAX_CELL_CHARACTERS
    for column in frame.get_columns():
        may_be_long = column.dtype == pl.String and column.estimated_size() > limit
        if may_be_long and (column.str.len_bytes() > limit).any() and (column.str.len_chars() > limit).any():
            raise InputError(
                f"{name} has a cell of more than {limit:,} characters in column {excerpt(column.name)}. "
                "Shorten it, or look for a quote that is not closed."
            )


def margin_roles(frame: pl.DataFrame, n_named: int) -> dict[str, str]:
    """Scattered cells to the right of the last name are remarks or side calculations, and belong to no row."""
    margin = frame.head(_JUDGED_ROWS).get_columns()[n_named:] if n_named else []
    return {cells.name: "ignore" for cells in margin if cells.count() < len(cells) / 5}


def empty_row_notes(count: int) -> tuple[str, ...]:
    return (f"Skipped {counted(count, 'empty row')}.",) if count else ()


def merged_notes(batches: Iterable[Sequence[str]]) -> list[str]:
    """The notes on a file, from those on its batches: each one once, and with the counts of rows added up."""
    totals: Counter[tuple[str, ...]] = Counter()
    for notes in batches:
        for note in notes:
            if match := _ROW_COUNT.fullmatch(note):
                totals[match.group(1, 3, 4)] += int(match[2].replace(",", ""))
            else:
                totals[(note,)] = 0
    return [words[0] + counted(total, words[1]) + words[2] if total else words[0] for words, total in totals.items()]
