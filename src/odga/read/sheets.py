"""Excel and OpenDocument workbooks."""

import datetime as dt
import zipfile
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import cache
from itertools import islice
from typing import Any

import numpy as np
import polars as pl
from python_calamine import (
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from odga.errors import InputError
from odga.parsing.text import text_of
from odga.read.columns import check_width, column_names, margin_roles, typed_column
from odga.read.footer import without_totals
from odga.read.header import SAMPLE_ROWS, Row, find_header, span
from odga.read.notes import Note, NoteKind, note_of_count, note_on
from odga.read.rows import Rows
from odga.read.sheet_xml import check_extent, merged_ranges_in_ods
from odga.read.source import Source
from odga.read.sums import find_sums
from odga.read.table import ReadOptions, SheetPlace, Table
from odga.wording import excerpt, listed

# The day numbers of 9999-12-31, which stands for "no end". Calamine leaves its last moments as numbers.
_LAST_DAY = (2_958_465, 2_958_466)


def read(source: Source, options: ReadOptions) -> Table:
    if zipfile.is_zipfile(source.path):
        source.check_zip_size()
        check_extent(source)
    with source.open() as stream:  # Given a path, calamine would trust its extension.
        sheet, notes = _choose_sheet(CalamineWorkbook.from_filelike(stream), options.sheet, source.name)
    check_width(sheet.width, source.name)
    top = sheet.start[0] + 1 if sheet.start else 1
    grid: list[list[Any]] = sheet.to_python(preserve_errors=True)
    rows = [
        (line, [cell.value if isinstance(cell, CellError) else None if cell == "" else cell for cell in cells])
        for line, cells in enumerate(grid, top)
        if any(not isinstance(cell, str) or cell.strip() for cell in cells)
    ]
    if not rows:
        raise InputError(f"Sheet {excerpt(sheet.name)} of {source.name} is empty.")
    header = find_header(_first_rows(rows, SAMPLE_ROWS + (options.header or 0)), options, source.name)
    body = rows[header.first_data :]
    if not body:
        raise InputError(f"{source.name} has a header but no rows. If that line is data, use --header 0.")
    notes += header.notes + note_of_count(NoteKind.EMPTY_ROWS, body[-1][0] - body[0][0] + 1 - len(body))
    records = dict(body)
    notes += _fill_merged(source, sheet, records)
    names = header.names or [""] * sheet.width
    if options.header is None and span(names) > 1:
        repeat = [name or None for name in names]
        notes += note_on(NoteKind.REPEATED_HEADER, (line for line, cells in body if cells == repeat))
        records = {line: cells for line, cells in body if cells != repeat}
    found = Rows(_frame(names, list(records.values())), np.array(list(records), np.int64))
    (frame, lines), more_notes = without_totals(found, cache(lambda: find_sums([found])), options.may_skip_totals)
    kept = [records[line] for line in lines.tolist()]
    if len(kept) < len(records):  # Their words have turned columns of numbers or dates into text.
        frame = _frame(names, kept)
    places, left = _used_columns(names, kept), sheet.start[1] if sheet.start else 0
    # No decimal mark: numbers in a mixed column are written out with a point, but typed text may have either.
    return Table(
        source.name,
        frame,
        roles=margin_roles(frame, bisect_left(places, span(names))),
        notes=notes + more_notes,
        has_header=header.names is not None,
        header=tuple(names[place] for place in places) if header.names else (),
        lines=lines,
        sheet=SheetPlace(sheet.name, tuple(left + place for place in places), lines.tolist()),
    )


def _used_columns(names: Sequence[str], records: list[list[Any]]) -> list[int]:
    return [place for place, name in enumerate(names) if name.strip() or any(row[place] is not None for row in records)]


def _frame(names: Sequence[str], records: list[list[Any]]) -> pl.DataFrame:
    places = _used_columns(names, records)
    columns = zip(column_names([names[place] for place in places], len(places)), places, strict=True)
    return pl.DataFrame([_column(name, [row[place] for row in records]) for name, place in columns])


def _column(name: str, cells: list[Any]) -> pl.Series:
    types = set(map(type, cells))
    if float in types and types & {dt.date, dt.datetime}:
        cells = [dt.datetime.max if type(c) is float and _LAST_DAY[0] <= c <= _LAST_DAY[1] else c for c in cells]
    return typed_column(name, cells)


def _fill_merged(source: Source, sheet: CalamineSheet, rows: dict[int, list[Any]]) -> tuple[Note, ...]:
    """A cell that is merged down over several rows belongs to each, but only the first holds it. `rows` go by line."""
    try:
        ranges = sheet.merged_cell_ranges
    except MergedCellsNotSupported:
        ranges = merged_ranges_in_ods(source, sheet.name)
    left, lines, n_filled = sheet.start[1] if sheet.start else 0, list(rows), 0
    for (top, column), (bottom, _) in ranges:
        place = column - left
        if top + 1 in rows and 0 <= place < sheet.width and (value := rows[top + 1][place]) is not None:
            for line in lines[bisect_right(lines, top + 1) : bisect_right(lines, bottom + 1)]:
                rows[line][place] = value
                n_filled += 1
    return note_of_count(NoteKind.MERGED_CELLS, n_filled)


def _choose_sheet(book: CalamineWorkbook, wanted: str | None, name: str) -> tuple[CalamineSheet, tuple[Note, ...]]:
    """The sheet that the user named or numbered, or else the largest visible one: notes and covers are small."""
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    titles = [sheet.name for sheet in sheets]
    if wanted is not None:
        numbered = {str(number): title for number, title in enumerate(titles, 1)}
        spellings = numbered | {title.strip().casefold(): title for title in titles}
        if (title := spellings.get(wanted.strip().casefold())) is None:
            raise InputError(f"{name} has no sheet {excerpt(wanted)}. Give --sheet one of {listed(titles)}.")
        return _load_sheet(book, title), ()
    visible = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible] or titles
    largest = max((_load_sheet(book, title) for title in visible), key=lambda sheet: sheet.height * sheet.width)
    note = Note(NoteKind.SHEET, tuple(dict.fromkeys([largest.name, *titles])))
    return largest, (note,) if len(titles) > 1 else ()


def _load_sheet(book: CalamineWorkbook, title: str) -> CalamineSheet:
    try:
        return book.get_sheet_by_name(title, load_merged_cells=True)
    except MergedCellsNotSupported:  # An .ods file.
        return book.get_sheet_by_name(title, load_merged_cells=False)


def _first_rows(rows: list[tuple[int, list[Any]]], count: int) -> list[Row]:
    previous_lines = [rows[0][0], *(line for line, _ in islice(rows, count - 1))]
    return [
        Row(line, [text_of(cell) for cell in cells], follows_gap=line > previous + 1)
        for previous, (line, cells) in zip(previous_lines, rows, strict=False)
    ]
