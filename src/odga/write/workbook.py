"""Result tables as xlsx workbooks."""

import datetime as dt
import math
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from decimal import Decimal
from functools import cache
from pathlib import Path
from typing import Any

import polars as pl
import xlsxwriter
from xlsxwriter.exceptions import FileCreateError

from odga.write import excel_limits
from odga.write.plain_cells import flatten

_FIRST_TRUE_DATE = (1900, 3)  # Excel has no earlier years, and believes in 29 February 1900.
_DATE_PATTERNS = {
    dt.date: "yyyy-mm-dd",
    dt.datetime: "yyyy-mm-dd hh:mm:ss",
    dt.time: "hh:mm:ss",
    dt.timedelta: "[h]:mm:ss",
}
_FIXED_POINT = [f"{0:.{places}f}" for places in range(excel_limits.DIGITS)]
_SUSPECT_LOOK = {"bg_color": "#FFD9C2", "font_color": "#8A2A08"}


@contextmanager
def workbook_writer(draft: Path, name: str, numeric: Collection[str]) -> Iterator[Callable[..., None]]:
    """Yield a `Write` for the workbook at `draft`, which messages call `name`."""
    book = xlsxwriter.Workbook(draft, {"constant_memory": True, "tmpdir": draft.parent, "use_zip64": True})
    sheet = _Sheet(book, name, numeric)
    try:
        yield sheet.append
        sheet.finish()
        book.close()
    except FileCreateError as error:
        raise error.args[0] from error
    finally:
        with suppress(OSError):
            sheet.grid.row_data_fh.close()  # Windows cannot remove an open file.


class _Sheet:
    def __init__(self, book: xlsxwriter.Workbook, name: str, numeric: Collection[str]) -> None:
        self.book, self.grid = book, book.add_worksheet("odga")
        self.name, self.numeric = name, numeric
        self.height = self.width = 0
        self.style = cache(self._new_style)

    def append(self, batch: pl.DataFrame, cells: pl.DataFrame | None = None) -> None:
        excel_limits.check_sheet(self.name, max(self.height - 1, 0) + batch.height, batch.width)
        if not self.height:
            self._write_header(batch.schema)
        suspects: dict[int, set[str]] = {}
        for row, title in () if cells is None else cells.select("row", "column").iter_rows():
            suspects.setdefault(row, set()).add(title)
        titles = batch.columns
        writers = [self._write_spelled if title in self.numeric else self._write for title in titles]
        # Through text, a float32 0.1 stays 0.1.
        plain = flatten(batch).with_columns(
            pl.col(pl.Float32).cast(pl.String).cast(pl.Float64), *batch.select(pl.col(pl.Duration))
        )
        for row, values in enumerate(plain.iter_rows()):
            coloured = suspects.get(row, ())
            for column, value in enumerate(values):
                writers[column](column, value, titles[column] in coloured)
            self.height += 1

    def finish(self) -> None:
        if self.width:
            self.grid.freeze_panes(1, 0)
            self.grid.autofilter(0, 0, self.height - 1, self.width - 1)

    def _write_header(self, schema: pl.Schema) -> None:
        bold = self.book.add_format({"bold": True})
        for column, (title, dtype) in enumerate(schema.items()):
            width = min(max(len(title) + 4, 19 if dtype.is_temporal() else 10), 40)
            # What a user types into a column of text stays as typed: 007, or a date.
            is_text = dtype == pl.String and title not in self.numeric
            self.grid.set_column(column, column, width, self.style("@" if is_text else None, False))
            self._write_text(column, title, bold)
        self.height, self.width = 1, len(schema)

    def _write(self, column: int, value: object, is_suspect: bool) -> None:
        style = self.style(None, is_suspect)
        if value is None:
            self.grid.write_blank(self.height, column, None, style)
        elif isinstance(value, str):
            self._write_text(column, value, style)
        elif isinstance(value, bool):
            self.grid.write_boolean(self.height, column, value, style)
        elif _is_excel_number(value):
            self.grid.write_number(self.height, column, value, style)
        elif _is_excel_date(value):
            self.grid.write_datetime(self.height, column, value, self.style(_DATE_PATTERNS[type(value)], is_suspect))
        else:
            self._write_text(column, str(value), style)

    def _write_spelled(self, column: int, value: object, is_suspect: bool) -> None:
        if isinstance(value, str) and (places := excel_limits.decimal_places(value)) is not None:
            self.grid.write_number(self.height, column, float(value), self.style(_FIXED_POINT[places], is_suspect))
        else:
            self._write(column, value, is_suspect)

    def _write_text(self, column: int, text: str, style: Any) -> None:
        if text.startswith("<r>") and text.endswith("</r>"):
            # XlsxWriter would take this for its own markup and copy it into the file unescaped.
            pieces = (text[0], text[1], text[2:], *([style] if style else []))
            is_cut_short = self.grid.write_rich_string(self.height, column, *pieces)
        else:
            is_cut_short = self.grid.write_string(self.height, column, text, style)
        if is_cut_short:
            raise excel_limits.too_large(self.name, f"{excel_limits.CELL_CHARACTERS:,} characters in a cell")

    def _new_style(self, number_format: str | None, is_suspect: bool) -> Any:
        look = ({"num_format": number_format} if number_format else {}) | (_SUSPECT_LOOK if is_suspect else {})
        return self.book.add_format(look) if look else None


def _is_excel_number(value: object) -> bool:
    if isinstance(value, float):
        return math.isfinite(value)
    if isinstance(value, int):
        return len(str(abs(value))) <= excel_limits.DIGITS
    # Zeros at the end of a fraction lose nothing: PostgreSQL gives 1 / 2 twenty digits.
    return isinstance(value, Decimal) and Decimal(f"{value:.{excel_limits.DIGITS}g}") == value


def _is_excel_date(value: object) -> bool:
    if isinstance(value, dt.date):
        return (value.year, value.month) >= _FIRST_TRUE_DATE
    return isinstance(value, dt.time) or (isinstance(value, dt.timedelta) and value.days >= 0)
