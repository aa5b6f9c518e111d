"""Naming, typing and checking the columns of a table, whatever its format."""

import datetime as dt
import re
from collections.abc import Sequence
from typing import Any

import polars as pl

from odga import limits
from odga.encode.names import unique_names
from odga.errors import InputError
from odga.limits import MAX_EXACT_FLOAT
from odga.parsing.text import text_of
from odga.read.table import Table
from odga.wording import excerpt

_JUDGED_ROWS = 100


def column_names(header: Sequence[str], width: int) -> list[str]:
    """One distinct name per column: blank ones are named by position, and repeated ones get a suffix."""
    given = [" ".join(name.split()) for name in header[:width]] + [""] * (width - len(header))
    wanted = [name or f"column_{position}" for position, name in enumerate(given, 1)]
    # Polars takes "*" and "^…$" for patterns wherever it is given a column's name.
    wanted = [f"{name}_" if re.fullmatch(r"\*|\^.*\$", name) else name for name in wanted]
    return unique_names(wanted)


def named_table(name: str, columns: Sequence[pl.Series], header: Sequence[str]) -> Table:
    """The table of a format that has types, within the limits."""
    check_width(len(columns), name)
    frame = pl.DataFrame(dict(zip(column_names(header, len(columns)), columns, strict=True)))
    check_cell_lengths(frame, name)
    return Table(name, frame, decimal=".")


def typed_column(name: str, values: Sequence[Any]) -> pl.Series:
    """A column of Python values in their one type, or as text if they have several."""
    types = set(map(type, values)) - {type(None)}
    if types == {int}:
        if (integers := pl.Series(name, values, pl.Int64, strict=False)).null_count() == values.count(None):
            return integers
    elif float in types and types <= {int, float}:
        if int not in types or all(abs(value) <= MAX_EXACT_FLOAT for value in values if type(value) is int):
            return whole_as_integers(pl.Series(name, values, pl.Float64, strict=False))
    elif types == {dt.date, dt.datetime}:  # Sheets give a date for a time at midnight.
        return pl.Series(name, [dt.datetime.combine(v, dt.time()) if type(v) is dt.date else v for v in values])
    elif len(types) == 1 and types <= {str, bytes, bool, dt.date, dt.datetime, dt.time, dt.timedelta}:
        return pl.Series(name, values)
    return pl.Series(name, [None if value is None else text_of(value) for value in values], pl.String)


def whole_as_integers(numbers: pl.Series) -> pl.Series:
    is_whole = (numbers == numbers.floor()) & (numbers.abs() <= MAX_EXACT_FLOAT)
    return numbers.cast(pl.Int64) if is_whole.all() else numbers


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
    margin = frame[:_JUDGED_ROWS, n_named:].get_columns() if 0 < n_named < frame.width else []
    return {cells.name: "ignore" for cells in margin if cells.count() < len(cells) / 5}
