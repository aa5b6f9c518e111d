"""What a sheet can hold. Known without importing the library that writes one."""

from odga.errors import InputError

ROWS = 1_048_576
COLUMNS = 16_384
CELL_CHARACTERS = 32_767


def check_sheet(name: str, n_rows: int, n_columns: int) -> None:
    """`n_rows` is without the header."""
    if n_columns > COLUMNS:
        raise too_large(name, f"{COLUMNS:,} columns")
    if n_rows + 1 > ROWS:
        raise too_large(name, f"{ROWS:,} rows")


def too_large(name: str, limit: str) -> InputError:
    return InputError(f"Cannot write {name}: Excel holds at most {limit}. Use .csv or .parquet.")
