"""Turning a table or a matrix that lies on its side."""

from dataclasses import replace

import numpy as np
import polars as pl

from odga.parsing.numbers import is_number
from odga.parsing.text import text_of
from odga.read.columns import check_width, column_names
from odga.read.notes import Note, NoteKind
from odga.read.table import Table

_JUDGED_CELLS = 100


def transposed(table: Table) -> Table:
    """Names of columns become names of rows, and the other way round."""
    notes = (*(note for note in table.notes if note.kind is not NoteKind.NO_HEADER), Note(NoteKind.TRANSPOSED))
    # An example's column is now a row, so it may be the cell of any column.
    turned = Table(
        table.name, table.data, notes=tuple(replace(note, examples=()) for note in notes), decimal=table.decimal
    )
    if isinstance(table.data, pl.DataFrame):
        return _with_frame_turned(turned, table.data, table.header or tuple(table.data.columns) * table.has_header)
    rows = table.data.T
    if not isinstance(rows, np.ndarray):
        rows = rows.tocsr()
    has_labels = table.side is not None and len(table.side) == rows.shape[0] != table.n_rows
    return replace(
        turned,
        data=np.ascontiguousarray(rows) if isinstance(rows, np.ndarray) else rows,
        first_column=table.first_column,
        side=table.side if has_labels else None,
        feature_names=None if table.row_names is None else tuple(column_names(list(table.row_names), table.n_rows)),
        row_names=None if table.feature_names is None else pl.Series("name", table.feature_names),
        has_header=table.row_names is not None,
    )


def _with_frame_turned(table: Table, frame: pl.DataFrame, header: tuple[str, ...]) -> Table:
    check_width(frame.height, table.name)
    has_names = frame.width > 1 and _starts_with_names(frame, header)
    names = [text_of(cell) for cell in frame.to_series()] if has_names else []
    body = frame[:, int(has_names) :]
    if len(set(body.dtypes)) > 1 and not all(dtype.is_numeric() for dtype in body.dtypes):
        body = body.cast(pl.String)
    columns = body.transpose().get_columns()
    if header:
        cells = [cell or None for cell in (*header, *[""] * frame.width)[has_names : frame.width]]
        columns = [pl.Series(cells, dtype=pl.String), *columns]
        names = [(has_names and header[0].strip()) or "name", *names]
    turned = pl.DataFrame(dict(zip(column_names(names, len(columns)), columns, strict=True)))
    return replace(table, data=turned, has_header=has_names)


def _starts_with_names(frame: pl.DataFrame, header: tuple[str, ...]) -> bool:
    """Whether the first column has words, stands under a blank, or counts as years and IDs do."""
    cells = [text_of(cell) for cell in frame.to_series().drop_nulls().head(_JUDGED_CELLS)]
    if 2 * sum(map(is_number, cells)) < len(cells) or (header and not header[0].strip()):
        return True
    numbers = [int(cell) for cell in cells if cell.isdecimal()]
    return bool(header) and len(numbers) == len(cells) > 2 and numbers == sorted(set(numbers))
