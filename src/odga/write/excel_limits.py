"""What a sheet can hold. Known without importing the library that writes one."""

import re

from odga.errors import InputError

ROWS = 1_048_576
COLUMNS = 16_384
CELL_CHARACTERS = 32_767
DIGITS = 15
_PLAIN_NUMBER = re.compile(r"(?!-[0.]+$)-?(0|[1-9][0-9]*)(?:\.([0-9]+))?")


def decimal_places(text: str) -> int | None:
    """None unless a sheet can show the same characters as a number, which it cannot for 007, 1E5 or a 20-digit ID."""
    match = _PLAIN_NUMBER.fullmatch(text)
    return places if match and len(match[1]) + (places := len(match[2] or "")) <= DIGITS else None


def check_sheet(name: str, n_rows: int, n_columns: int) -> None:
    """`n_rows` is without the header."""
    if n_columns > COLUMNS:
        raise too_large(name, f"{COLUMNS:,} columns")
    if n_rows + 1 > ROWS:
        raise too_large(name, f"{ROWS:,} rows")


def too_large(name: str, limit: str) -> InputError:
    return InputError(f"Cannot write {name}: Excel holds at most {limit}. Use .csv or .parquet.")
