"""Result tables as xlsx workbooks."""

import datetime as dt
import math
import re
import tempfile
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from decimal import Decimal
from functools import cache
from pathlib import Path

import polars as pl
import xlsxwriter
from xlsxwriter.exceptions import FileCreateError

from odga.errors import InputError
from odga.write.plain_cells import flatten

EXCEL_ROWS = 1_048_576
EXCEL_COLUMNS = 16_384
EXCEL_CELL_CHARACTERS = 32_767
_EXCEL_DIGITS = 15
_FIRST_TRUE_DATE = (1900, 3)  # Excel has no earlier years, and believes in 29 February 1900.
_DATE_PATTERNS = {
    dt.date: "yyyy-mm-dd",
    dt.datetime: "yyyy-mm-dd hh:mm:ss",
    dt.time: "hh:mm:ss",
    dt.timedelta: "[h]:mm:ss",
}
_PLAIN_NUMBER = re.compile(r"(?!-[0.]+$)-?(0|[1-9][0-9]*)(?:\.([0-9]+))?")


@contextmanager
def workbook_writer(draft: Path, name: str, numeric: Collection[str]) -> Iterator[Callable[[pl.DataFrame], None]]:
    """Yield a function that appends rows to the workbook at `draft`, which messages call `name`."""
    with tempfile.TemporaryDirectory(prefix=".odga-", dir=draft.parent) as folder:
        book = xlsxwriter.Workbook(draft, {"constant_memory": True, "tmpdir": folder, "use_zip64": True})
        sheet = _Sheet(book, name, numeric)
        try:
            yield sheet.append
            sheet.finish()
            book.close()
        except FileCreateError as error:
            raise error.args[0] from error
        finally:
            with suppress(OSError):
                sheet.cells.row_data_fh.close()


class _Sheet:
    def __init__(self, book: xlsxwriter.Workbook, name: str, numeric: Collection[str]) -> None:
        self.cells = book.add_worksheet("odga")
        self.name, self.numeric = name, numeric
        self.height = self.width = 0
        self.bold = book.add_format({"bold": True})
        self.date_formats = {kind: book.add_format({"num_format": pattern}) for kind, pattern in _DATE_PATTERNS.items()}
        self.fixed_point = cache(lambda places: book.add_format({"num_format": f"{0:.{places}f}"}))

    def append(self, batch: pl.DataFrame) -> None:
        if batch.width > EXCEL_COLUMNS:
            raise self._too_large(f"{EXCEL_COLUMNS:,} columns")
        if max(self.height, 1) + batch.height > EXCEL_ROWS:
            raise self._too_large(f"{EXCEL_ROWS:,} rows")
        if not self.height:
            for column, (title, dtype) in enumerate(batch.schema.items()):
                self.cells.set_column(column, column, min(max(len(title) + 4, 19 if dtype.is_temporal() else 10), 40))
                self._write_text(column, title, self.bold)
            self.height, self.width = 1, batch.width
        writers = [self._write_spelled if title in self.numeric else self._write for title in batch.columns]
        # Through text, a float32 0.1 stays 0.1.
        cells = flatten(batch).with_columns(
            pl.col(pl.Float32).cast(pl.String).cast(pl.Float64), *batch.select(pl.col(pl.Duration))
        )
        for row in cells.iter_rows():
            for column, value in enumerate(row):
                if value is not None:
                    writers[column](column, value)
            self.height += 1

    def finish(self) -> None:
        if self.width:
            self.cells.freeze_panes(1, 0)
            self.cells.autofilter(0, 0, self.height - 1, self.width - 1)

    def _write(self, column: int, value: object) -> None:
        if isinstance(value, bool):
            self.cells.write_boolean(self.height, column, value)
        elif _is_excel_number(value):
            self.cells.write_number(self.height, column, value)
        elif _is_excel_date(value):
            self.cells.write_datetime(self.height, column, value, self.date_formats[type(value)])
        else:
            self._write_text(column, str(value))

    def _write_spelled(self, column: int, value: object) -> None:
        """As a number if the sheet then shows the same characters, which 007 or a 20-digit ID would not."""
        match = _PLAIN_NUMBER.fullmatch(value) if isinstance(value, str) else None
        if match and len(match[1]) + (places := len(match[2] or "")) <= _EXCEL_DIGITS:
            self.cells.write_number(self.height, column, float(match[0]), self.fixed_point(places))
        else:
            self._write(column, value)

    def _write_text(self, column: int, text: str, *style: object) -> None:
        if len(text) > EXCEL_CELL_CHARACTERS:
            raise self._too_large(f"{EXCEL_CELL_CHARACTERS:,} characters in a cell")
        if text.startswith("<r>") and text.endswith("</r>"):
            # XlsxWriter would take this for its own markup and copy it into the file unescaped.
            self.cells.write_rich_string(self.height, column, text[0], text[1], text[2:], *style)
        else:
            self.cells.write_string(self.height, column, text, *style)

    def _too_large(self, limit: str) -> InputError:
        return InputError(f"Cannot write {self.name}: Excel holds at most {limit}. Use .csv or .parquet.")


def _is_excel_number(value: object) -> bool:
    if isinstance(value, float):
        return math.isfinite(value)
    return isinstance(value, int | Decimal) and len(Decimal(value).as_tuple().digits) <= _EXCEL_DIGITS


def _is_excel_date(value: object) -> bool:
    if isinstance(value, dt.date):
        return (value.year, value.month) >= _FIRST_TRUE_DATE
    return isinstance(value, dt.time) or (isinstance(value, dt.timedelta) and value.days >= 0)
