"""What Parquet and Arrow files need on their way through Polars."""

import json
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import polars as pl

from odga.errors import InputError
from odga.limits import MAX_DECIMAL_DIGITS
from odga.read.columns import check_width, named_table
from odga.read.table import Table
from odga.wording import excerpt

_STDERR = 2
_ACCEPT_OFFSETS = "POLARS_IGNORE_TIMEZONE_PARSE_ERROR"
_ONE_AT_A_TIME = threading.Lock()
_MONTHS = ("JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC")
_WEEKDAYS = ("SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT")
_MONTHS_IN = {"Y": 12, "A": 12, "Q": 3, "M": 1}
_MICROSECONDS_IN = {"H": 3600 * 10**6, "MIN": 60 * 10**6, "T": 60 * 10**6, "S": 10**6, "MS": 1000, "L": 1000, "US": 1}


@contextmanager
def polars_reading() -> Iterator[None]:
    """Two process-wide switches, which last only for one read.

    Polars refuses a time zone such as +05:30 unless the environment says otherwise. And on some damaged files it
    panics, which Rust prints straight to standard error before Python can turn it into one line.
    """
    with _ONE_AT_A_TIME, Path(os.devnull).open("wb") as nowhere:
        was_set, stderr = _ACCEPT_OFFSETS in os.environ, os.dup(_STDERR)
        try:
            os.environ.setdefault(_ACCEPT_OFFSETS, "1")
            if threading.current_thread() is threading.main_thread():  # Others would silence the main one.
                os.dup2(nowhere.fileno(), _STDERR)
            yield
        finally:
            os.dup2(stderr, _STDERR)
            os.close(stderr)
            if not was_set:
                del os.environ[_ACCEPT_OFFSETS]


def check_schema(schema: pl.Schema, name: str) -> None:
    check_width(len(schema), name)
    for column, dtype in schema.items():
        if isinstance(dtype, pl.Decimal) and dtype.precision > MAX_DECIMAL_DIGITS:
            raise InputError(
                f"{name} has decimals of more than {MAX_DECIMAL_DIGITS} digits (decimal256) in column "
                f"{excerpt(column)}. Save them with less precision, or as floats."
            )


def typed_table(name: str, frame: pl.DataFrame) -> Table:
    """The rows, in types that the rest of Polars can work with and write."""
    return named_table(name, [_plain(column) for column in frame.get_columns()], frame.columns)


def _plain(column: pl.Series) -> pl.Series:
    dtype = column.dtype
    if isinstance(dtype, pl.Datetime) and ":" in (dtype.time_zone or ""):
        return column.dt.convert_time_zone("UTC")
    if not isinstance(dtype, pl.Extension):
        return column
    if dtype.ext_name() == "pandas.period":
        return _period_starts(column.ext.storage(), json.loads(dtype.ext_metadata() or "{}")["freq"])
    return column.ext.storage()


def _period_starts(counts: pl.Series, frequency: str) -> pl.Series:
    """pandas counts periods from 1970. "Q-MAR" are the quarters of years that end in March."""
    unit, _, end = frequency.upper().lstrip("0123456789").partition("-")
    if unit in _MONTHS_IN:
        months = counts * _MONTHS_IN[unit] + _MONTHS.index(end or "DEC") - 11
        return pl.select(pl.date(1970 + pl.lit(months) // 12, pl.lit(months) % 12 + 1, 1)).to_series()
    if unit in _MICROSECONDS_IN:
        return (counts * _MICROSECONDS_IN[unit]).cast(pl.Datetime("us"))
    if unit == "W":
        counts = 7 * counts - 10 + _WEEKDAYS.index(end or "SUN")
    elif unit == "B":  # The first of January 1970 was a Thursday.
        counts = (counts + 3) // 5 * 7 + (counts + 3) % 5 - 3
    return counts.cast(pl.Date if unit in ("D", "W", "B") else pl.Datetime("ns"))
