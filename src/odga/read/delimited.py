"""CSV and its relatives, read as text with each cell as it was written."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, lru_cache, partial

import numpy as np
import polars as pl
from numpy.typing import NDArray

from odga.read.columns import margin_roles
from odga.read.fields import parse_fields
from odga.read.footer import without_totals
from odga.read.layout import TextLayout, find_layout
from odga.read.notes import Note, NoteKind, note_of_count, note_on
from odga.read.records import end_of_records
from odga.read.rows import Ragged, Rows, with_ragged
from odga.read.source import Source
from odga.read.sums import Sums, find_sums
from odga.read.table import Dialect, Piece, ReadOptions, Table
from odga.read.text import Block, open_text

_MOST_COLUMNS_AT_ONCE, _MOST_BATCHES_IN_ONE = 1000, 4
_SUMMED_BYTES = 2**24


def pieces(source: Source, options: ReadOptions, batch_bytes: int | None) -> Iterator[Piece]:
    layout = find_layout(open_text(source, options.encoding), options)
    # Each column costs a call in each batch, so a wide table gets larger ones.
    n_bytes = batch_bytes and batch_bytes * min(1 + layout.n_fields // _MOST_COLUMNS_AT_ONCE, _MOST_BATCHES_IN_ONE)
    for block in _blocks(layout, n_bytes):
        yield block.piece(partial(_read_block, layout))


def _blocks(layout: TextLayout, n_bytes: int | None) -> Iterator[Block]:
    least = 2 * layout.data_start + 8  # In any encoding, the first block then holds all that is above the data.
    return layout.text.blocks(n_bytes, partial(end_of_records, separator=layout.separator), least)


def _read_block(layout: TextLayout, block: Block) -> Table:
    found, notes, ragged = _rows_of(layout, block)
    is_whole = block.is_last and not block.start
    sums = cache(lambda: find_sums([found])) if is_whole else partial(_sums_in_file, layout)
    (frame, lines), more_notes = without_totals(found, sums, layout.may_skip_totals, block.is_last)
    table = Table(
        layout.name,
        frame,
        roles=margin_roles(frame, len(layout.names)),
        notes=layout.notes + notes + more_notes,
        decimal={",": ".", ";": ","}.get(layout.separator),
        has_header=bool(layout.names),
        header=layout.names,
        lines=lines,
        dialect=Dialect(layout.text.encoding, layout.separator),
    )
    table = with_ragged(table, lines, ragged, layout.ignored, layout.separator)
    assert isinstance(table.data, pl.DataFrame)
    return replace(table, notes=layout.text.notes(table.data) + table.notes)


@lru_cache(maxsize=4)
def _sums_in_file(layout: TextLayout) -> Sums:
    """A total may add up rows of earlier batches, so a suspect costs one more pass."""
    return find_sums(_rows_of(layout, block)[0] for block in _blocks(layout, _SUMMED_BYTES))


def _rows_of(layout: TextLayout, block: Block) -> tuple[Rows, tuple[Note, ...], Ragged]:
    """The block's records, without comments, empty ones and repeats of the header."""
    if block.start:
        rows, notes, ragged = parse_fields(block.utf8(), block.first_line, layout)
    else:
        rows, notes, ragged = parse_fields(block.utf8()[layout.data_start :], layout.data_line, layout)
    empty = _empty_lines(rows)
    repeats = _repeats_of_header(rows, layout.names) if layout.may_skip_rows else []
    notes += note_of_count(NoteKind.EMPTY_ROWS, len(empty)) + note_on(NoteKind.REPEATED_HEADER, repeats)
    return rows.without(empty + repeats), notes, ragged


def _repeats_of_header(rows: Rows, names: tuple[str, ...]) -> list[int]:
    """The lines where files were joined end to end, each perhaps with its byte-order mark."""
    if len(names) < 2 or (suspects := (rows.frame.to_series(len(names) - 1) == names[-1]).arg_true()).is_empty():
        return []
    cells = rows.frame[suspects, : len(names)].fill_null("").rows()
    return [
        int(rows.lines[place])
        for place, (first, *rest) in zip(suspects, cells, strict=True)
        if tuple(rest) == names[1:] and first.strip('\ufeff"') == names[0]
    ]


def _empty_lines(rows: Rows) -> list[int]:
    places = np.arange(rows.frame.height)
    for place in range(rows.frame.width):
        cells = rows.frame.to_series(place).gather(places) if place else rows.frame.to_series()
        places = places[_is_blank(cells)]
        if not len(places):
            break
    return list(rows.lines[places])


def _is_blank(cells: pl.Series) -> NDArray[np.bool_]:
    return (cells.str.strip_chars().str.len_bytes().fill_null(0) == 0).to_numpy()
