"""Limits on input, well above what users bring. Past them, odga refuses instead of exhausting the machine."""

MAX_TABLE_COLUMNS = 100_000
MAX_CELL_CHARACTERS = 1_000_000
MAX_DECIMAL_DIGITS = 38
MAX_EXACT_FLOAT = 2**53
MAX_LINE_BYTES = 64 * 2**20
MAX_SHEET_CELLS = 100_000_000
MAX_UNPACKED_BYTES = 4 * 2**30
MAX_MODEL_BYTES = 2 * 2**30
