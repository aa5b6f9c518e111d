"""Whole records of delimited text to columns of text, each cell as it was written."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice

import numpy as np
import polars as pl
from numpy.typing import NDArray

from odga import limits
from odga.errors import InputError
from odga.read.columns import check_cell_lengths
from odga.read.header import span
from odga.read.layout import TextLayout
from odga.read.notes import Note, NoteKind, note_on
from odga.read.records import SPACES, has_regular_quotes, split_records
from odga.read.rows import Ragged, Rows
from odga.read.text import LINE_END, count_line_ends

_COMMENT = re.compile(r"#+(?:\s|$)")
_COMMENT_LINE = re.compile(rb"\n#+\s")
_PLAIN_START = re.compile(rb"[-0-9A-Za-w]")
_CELLS_AT_ONCE = 500_000
_BYTES_PER_CELL = 16
# So many separators, all just where rows would have them, do not get into a text by chance.
_SURELY_SWALLOWED_SEPARATORS = 8


def parse_fields(content: bytes, first_line: int, layout: TextLayout) -> tuple[Rows, tuple[Note, ...], Ragged]:
    """Every record but comments, and the lines of those with too many or too few cells."""
    _check_padding(content, layout)
    if (frame := _parse_regular(content, layout)) is None:
        with layout.text.naming_bad_bytes():
            frame, starts, comments, ragged = _parse_irregular(content.decode(), layout)
    else:
        starts, comments, ragged = _record_starts(content, frame.height), [], {}
    if starts[-1] > frame.height or _may_have_long_line(content):
        check_cell_lengths(frame, layout.name)
    lines = first_line + starts
    notes = _check_stray_quotes(content, starts, first_line, layout) + note_on(NoteKind.COMMENTS, lines[comments])
    return Rows(frame, lines[:-1]).without(lines[comments]), notes, {kind: lines[at] for kind, at in ragged.items()}


def _check_padding(content: bytes, layout: TextLayout) -> None:
    """Short lines are filled up with empty cells, so a small file with a wide header can fill the memory."""
    most_lines = (len(content) + limits.MAX_UNPACKED_BYTES // _BYTES_PER_CELL) // layout.n_fields
    if len(content) > most_lines and sum(count_line_ends(content)) > most_lines:
        raise InputError(f"{layout.name} has too many lines that are short of its {layout.n_fields:,} columns.")


def _may_have_long_line(content: bytes) -> bool:
    """Far quicker than measuring each cell."""
    step = limits.MAX_CELL_CHARACTERS // 2
    return any(content.find(b"\n", start, start + step) < 0 for start in range(0, len(content) - step + 1, step))


def _parse_regular(content: bytes, layout: TextLayout) -> pl.DataFrame | None:
    """Parse at Polars' speed, or return None for text that it would refuse or misread."""
    separator = layout.separator
    has_lone_cr = b"\r" in content and count_line_ends(content)[1]
    if separator == SPACES or has_lone_cr or not has_regular_quotes(content, separator):
        return None
    has_comments = b"#" in content and (_COMMENT_LINE.search(content) or _COMMENT_LINE.match(b"\n" + content[:80]))
    if has_comments or (b"=" in content and b'"=""' in content):
        return None
    # Polars takes the width, and even a compression format, from the first bytes. In doubt it gets a line of ours.
    first = content[: content.find(b"\n") + 1]
    is_plain = (
        _PLAIN_START.match(first) and first.count(separator.encode()) == layout.n_fields - 1 and b'"' not in first
    )
    if not is_plain:
        content = separator.join(f'"{position}"' for position in range(layout.n_fields)).encode() + b"\n" + content
    try:
        frame = pl.read_csv(content, has_header=not is_plain, separator=separator, infer_schema=False, null_values="")
    except pl.exceptions.ComputeError:
        return None
    if layout.n_fields > len(layout.columns):
        if any(extra.count() for extra in frame.get_columns()[len(layout.columns) :]):
            return None
        frame = frame[:, : len(layout.columns)]
    if layout.fewest_cells > 1 and frame[:, -1].has_nulls() and _has_short_row(content, layout):
        return None
    frame.columns = list(layout.columns)
    return frame


def _has_short_row(content: bytes, layout: TextLayout) -> bool:
    """Polars fills one up without a word. The quotes are regular, and an empty line is no row."""
    codes = np.frombuffer(content, np.uint8)
    quotes = np.flatnonzero(codes == ord('"'))
    marks = (np.flatnonzero(codes == mark[0]) for mark in (layout.separator.encode(), b"\n"))
    separators, ends = (places[np.searchsorted(quotes, places) % 2 == 0] for places in marks)
    ends = np.concatenate([[-1], ends, [len(codes)]])
    is_empty = np.diff(ends) <= 1 + (codes.take(ends[1:] - 1, mode="clip") == ord("\r"))
    return bool(((np.diff(np.searchsorted(separators, ends)) + 1 < layout.fewest_cells) & ~is_empty).any())


def _record_starts(content: bytes, n_records: int) -> NDArray[np.int64]:
    """The line, counted from 0, on which each regular record starts, and then the number of lines."""
    has_open_end = not content.endswith(b"\n")
    if b'"' not in content or count_line_ends(content)[0] + has_open_end == n_records:
        return np.arange(n_records + 1)
    codes = np.frombuffer(content, np.uint8)
    line_ends, quotes = np.flatnonzero(codes == ord("\n")), np.flatnonzero(codes == ord('"'))
    ends_record = np.searchsorted(quotes, line_ends) % 2 == 0
    return np.flatnonzero(np.concatenate([[True], ends_record, np.ones(int(has_open_end), bool)]))


def _parse_irregular(
    text: str, layout: TextLayout
) -> tuple[pl.DataFrame, NDArray[np.int64], list[int], dict[NoteKind, list[int]]]:
    """Parse any text. Also gives the records' starts, and which records are comments and which are ragged."""
    width = len(layout.columns)
    starts, comments, spare, ragged = [0], [], [], defaultdict(list)

    def records() -> Iterator[list[str]]:
        position = 0
        for place, (cells, end) in enumerate(split_records(text, layout.separator)):
            starts.append(starts[-1] + len(LINE_END.findall(text, position, end)) + (text[end - 1] not in "\r\n"))
            position = end
            if _is_comment(cells, layout):
                comments.append(place)
            elif len(cells) > width and (length := span(cells)) > width:
                ragged[NoteKind.LONG_ROWS].append(place)
                cells = [*cells[: width - 1], layout.separator.join(cells[width - 1 : length])]
            elif len(cells) < layout.fewest_cells:
                ragged[NoteKind.SHORT_ROWS].append(place)
            elif len(cells) > max(width, layout.n_fields) and any(cells):
                spare.append(place)
            yield cells + [""] * (width - len(cells))

    schema, rest = dict.fromkeys(layout.columns, pl.String), records()
    frames = [pl.DataFrame(schema=schema)]
    while rows := list(islice(rest, _CELLS_AT_ONCE // width + 1)):
        columns = zip(layout.columns, zip(*rows, strict=False), strict=False)
        frames.append(pl.DataFrame({name: [cell or None for cell in cells] for name, cells in columns}, schema))
    frame = pl.concat(frames)
    # Where rows may end in a blank, a rare separator too many can as well stand in the middle, as in Doe, Jane.
    if spare and len(spare) ** 2 < len(frame):
        is_ordinary = frame.to_series(0).is_not_null().scatter(comments + spare, False)
        if frame.to_series(width - 1).filter(is_ordinary).has_nulls():
            ragged[NoteKind.LONG_ROWS] = sorted(ragged[NoteKind.LONG_ROWS] + spare)
    return frame, np.array(starts), comments, ragged


def _is_comment(cells: list[str], layout: TextLayout) -> bool:
    """With as many cells as the others, "# of staff" starts a row. Where spaces separate, a count says nothing."""
    is_odd = len(cells) != layout.n_fields or layout.separator == SPACES
    return layout.may_skip_rows and is_odd and any(map(_COMMENT.match, cells[:1]))


def _check_stray_quotes(
    content: bytes, starts: NDArray[np.int64], first_line: int, layout: TextLayout
) -> tuple[Note, ...]:
    """Two stray quotes look like one quoted cell, but each of its lines has the separators of a row."""
    if starts[-1] == len(starts) - 1 or layout.n_fields == 1:
        return ()
    lines = pl.Series(content.splitlines(), dtype=pl.Binary).cast(pl.String).str.strip_chars(" ")
    n_separators = lines.str.count_matches(
        r"[ \t]+" if layout.separator == SPACES else pl.escape_regex(layout.separator)
    )
    is_row = n_separators == layout.n_fields - 1
    if layout.separator == ",":  # In prose, a space follows each.
        is_row &= lines.str.count_matches(", ", literal=True) < n_separators
    n_lines, n_rows = np.diff(starts), np.diff(np.concatenate([[0], is_row.cum_sum().to_numpy()])[starts])
    suspects = np.flatnonzero((n_rows > 1) & (n_rows >= 0.8 * n_lines) & is_row.to_numpy()[starts[:-1]])
    is_sure = n_rows[suspects] * (layout.n_fields - 1) >= _SURELY_SWALLOWED_SEPARATORS
    sure = suspects if layout.ignored else suspects[is_sure]  # Ignored cells must not get into another column.
    if len(sure) and layout.may_skip_rows:
        raise InputError(
            f"{layout.name} has a quote on line {first_line + starts[sure[0]]} that is not closed until line "
            f"{first_line + starts[sure[0] + 1] - 1}, so the rows between would be one cell. Remove both quotes, or, "
            "if that is meant, give --header LINE."
        )
    return note_on(NoteKind.SWALLOWED_ROWS, first_line + starts[suspects])
