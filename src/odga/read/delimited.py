"""CSV and its relatives, read as text with each cell as it was written."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from statistics import median_low

import polars as pl

from odga import limits
from odga.errors import InputError
from odga.read.columns import check_cell_lengths, check_width, column_names, empty_row_notes, margin_roles
from odga.read.footer import SKIPPED_SUBTOTALS, find_footer, find_subtotals
from odga.read.header import REPEATED_HEADER, SAMPLE_ROWS, Row, find_header, span
from odga.read.records import SPACES, end_of_records, has_regular_quotes, split_records
from odga.read.separator import NO_SEPARATOR, SEPARATOR_NAMES, find_separator, is_prose, parse_separator
from odga.read.source import Source
from odga.read.table import Piece, ReadOptions, Table, counted
from odga.read.text import Block, Text, open_text

_LINE_END = re.compile(r"\r\n?|\n")
_LONE_CR = re.compile(rb"\r(?!\n)")
_COMMENT = re.compile(r"#+(?:\s|$)")
_COMMENT_LINE = re.compile(rb"\n#+\s")
_SKIPPED_COMMENTS = "Skipped lines of comments among the rows; --header LINE keeps every row."
_EXCEL_HINT = re.compile(r'"?sep=(.)"?[,;\t]*(?=[\r\n])', re.IGNORECASE)
_MARKUP = re.compile(r"\s*<(?:[!?]|[a-z][\w:]*(?:\s[^<>]*)?>\s*(?:<|\n))|%PDF-|\{\\rtf", re.IGNORECASE)
_CELLS_AT_ONCE = 500_000
_BYTES_PER_CELL = 16


@dataclass(frozen=True)
class _Layout:
    """What the start of the file says about all of it."""

    name: str
    separator: str
    columns: list[str]
    n_fields: int  # More than the columns, when lines end in separators.
    data_start: int  # In bytes of UTF-8.
    names: list[str]  # As the header has them, up to the last one. Empty if there is none.
    may_skip_rows: bool
    notes: tuple[str, ...]


def pieces(source: Source, options: ReadOptions, batch_bytes: int | None) -> Iterator[Piece]:
    text = open_text(source, options.encoding)
    layout = _find_layout(text, options)
    least = 2 * layout.data_start + 8  # In any encoding, the first block then holds all that is above the data.
    for block in text.blocks(batch_bytes, partial(end_of_records, separator=layout.separator), least):
        yield Piece(partial(_read_block, layout, block), block.n_bytes, text.can_seek)


def _find_layout(text: Text, options: ReadOptions) -> _Layout:
    name = text.source.name
    sample = _sample(text, SAMPLE_ROWS + (options.header or 0))
    hint = _EXCEL_HINT.match(sample)
    if hint:
        sample = " " * hint.end() + sample[hint.end() :]
    is_guess = options.separator is None and options.header is None
    if is_guess and _MARKUP.match(sample):
        raise InputError(f"{name} is a web page or a document, not a table. Save its table as CSV or xlsx.")
    if options.separator is not None:
        separator = parse_separator(options.separator)
    else:
        separator = parse_separator(hint[1]) if hint else find_separator(sample)
    rows, starts = _first_rows(sample, separator, SAMPLE_ROWS + (options.header or 0))
    if not rows:
        raise InputError(f"{name} has no rows.")
    check_width(max(len(row.cells) for row in rows), name)
    header = find_header(rows, options.header, name)
    body = rows[header.first_data :]
    if not body:
        raise InputError(f"{name} has a header but no rows. If that line is data, use --header 0.")
    if is_guess:
        _check_is_table([list(row.cells) for row in rows[max(header.first_data - 1, 0) :]], separator, name)
    notes = text.notes
    if separator not in (",", NO_SEPARATOR):
        notes += (f"Cells are separated by {SEPARATOR_NAMES.get(separator, repr(separator))}.",)
    n_fields = median_low(len(row.cells) for row in body)
    names = _align(list(header.names), body) if header.names else [""] * n_fields
    if is_guess and separator == SPACES and all(len(row.cells) != len(names) for row in body):
        raise InputError(
            f"{name} has {len(names)} names but {n_fields} cells in a row, if spaces separate them. "
            "Save it with commas or tabs, or give its --separator or --header."
        )
    # A few long rows are faults; many are a sign of more columns.
    spans = sorted(span(row.cells) for row in body)
    usual_span = spans[-1] if spans[len(spans) * 4 // 5] > len(names) and len(spans) > 5 else 0
    named_span = span(names)
    width = max(named_span or n_fields, usual_span, min(spans[-1], len(names)), median_low(spans))
    data_start = len(sample[: starts[header.first_data]].encode())
    columns = column_names(names, width)
    n_fields, notes = max(n_fields, width), notes + header.notes
    return _Layout(name, separator, columns, n_fields, data_start, names[:named_span], options.header is None, notes)


def _check_is_table(rows: list[list[str]], separator: str, name: str) -> None:
    if is_prose(rows, separator):
        raise InputError(f"{name} looks like prose, not a table. If it is one, give its --separator or --header.")
    if all(len(cells) == 1 and cells[0].count(separator) > 1 for cells in rows):
        raise InputError(
            f"{name} has each line in quotes as one cell, as a spreadsheet saves a CSV file that it did not split. "
            "Use the original file, or split it with Text to Columns."
        )


def _sample(text: Text, n_lines: int) -> str:
    """The first whole records: `n_lines` lines if they are short, and at least a few."""
    length = 2**16
    while len(sample := text.read(length + 1)) >= length:
        encoded = sample.encode()
        whole = encoded[: min(end_of_records(encoded, mark) for mark in ",;\t")].decode()
        found = len(re.findall(r"\S[^\r\n]*", whole))
        if found >= (n_lines if length < 2**20 else n_lines - SAMPLE_ROWS + 4):
            return whole
        if length >= limits.MAX_LINE_BYTES:
            raise InputError(f"{text.source.name} has no table in its first {limits.MAX_LINE_BYTES // 2**20} MiB.")
        check_width(max(sample.count(mark) for mark in ",;\t|") // (found + 1), text.source.name)
        length *= 4
    return sample


def _first_rows(sample: str, separator: str, count: int) -> tuple[list[Row], list[int]]:
    """The first rows that are not empty, and the position of each in the sample."""
    rows: list[Row] = []
    starts = []
    line, start, follows_gap = 1, 0, False
    for cells, end in split_records(sample, separator):
        if is_filled := any(map(str.strip, cells)):
            rows.append(Row(line, cells, follows_gap))
            starts.append(start)
            if len(rows) == count:
                break
        line += len(_LINE_END.findall(sample, start, end))
        start, follows_gap = end, not is_filled
    return rows, starts


def _align(names: list[str], body: list[Row]) -> list[str]:
    """Put names over their columns in the headers that NumPy and R write."""
    widths = {len(row.cells) for row in body}
    if names[0] == "#" and widths == {len(names) - 1}:
        return names[1:]
    has_row_names = len({row.cells[0] for row in body}) == len(body) and any(
        span(row.cells) > len(names) for row in body
    )
    if widths == {len(names) + 1} and has_row_names:
        return ["", *names]
    return names


def _read_block(layout: _Layout, block: Block) -> Table:
    content = block.utf8()[layout.data_start if block.is_first else 0 :]
    _check_padding(content, layout)
    frame, notes = _parse_regular(content, layout), layout.notes
    if frame is None:
        frame, more_notes = _parse_irregular(content.decode(), layout)
        notes += more_notes
    check_cell_lengths(frame, layout.name)
    rows = _without_empty_rows(frame)
    notes += empty_row_notes(frame.height - rows.height)
    if layout.may_skip_rows and (repeats := _repeats_of_header(rows, layout.names)):
        rows, notes = rows.filter(~pl.row_index().is_in(repeats)), (*notes, REPEATED_HEADER)
    if layout.may_skip_rows and (subtotals := find_subtotals(rows)):
        rows, notes = rows.filter(~pl.row_index().is_in(subtotals)), (*notes, SKIPPED_SUBTOTALS)
    if block.is_last:
        n_footers, footer_notes = find_footer(rows, layout.may_skip_rows)
        rows, notes = rows.head(rows.height - n_footers), notes + footer_notes
    decimal = {",": ".", ";": ","}.get(layout.separator)
    roles = margin_roles(rows, len(layout.names))
    return Table(layout.name, rows, roles=roles, notes=notes, decimal=decimal, has_header=bool(layout.names))


def _check_padding(content: bytes, layout: _Layout) -> None:
    """Short lines are filled up with empty cells, so a small file with a wide header can fill the memory."""
    most_lines = (len(content) + limits.MAX_UNPACKED_BYTES // _BYTES_PER_CELL) // layout.n_fields
    if len(content) > most_lines and max(content.count(b"\n"), content.count(b"\r")) > most_lines:
        raise InputError(f"{layout.name} has too many lines that are short of its {layout.n_fields:,} columns.")


def _parse_regular(content: bytes, layout: _Layout) -> pl.DataFrame | None:
    """Parse at Polars' speed, or return None for text that it would refuse or misread."""
    separator = layout.separator
    has_lone_cr = b"\r" in content and _LONE_CR.search(content)
    if separator == SPACES or has_lone_cr or not has_regular_quotes(content, separator):
        return None
    if b'"=""' in content or (b"#" in content and _COMMENT_LINE.search(b"\n" + content)):
        return None
    # Polars takes the width, and even a compression format, from the first bytes, so it gets a line of ours.
    fields = [f'"{position}"' for position in range(layout.n_fields)]
    content = separator.join(fields).encode() + b"\n" + content
    try:
        frame = pl.read_csv(content, separator=separator, infer_schema=False, null_values="")
    except pl.exceptions.ComputeError:
        return None
    columns = frame.get_columns()
    if any(extra.null_count() < frame.height for extra in columns[len(layout.columns) :]):
        return None
    return pl.DataFrame(dict(zip(layout.columns, columns, strict=False)))


def _parse_irregular(text: str, layout: _Layout) -> tuple[pl.DataFrame, tuple[str, ...]]:
    """Parse any text, with notes on the lines that do not have their usual number of cells."""
    width = len(layout.columns)
    records = split_records(text, layout.separator)
    schema = dict.fromkeys(layout.columns, pl.String)
    frames = [pl.DataFrame(schema=schema)]
    n_long = n_comments = 0
    while lines := [cells for cells, _ in islice(records, _CELLS_AT_ONCE // width + 1)]:
        rows = [cells for cells in lines if not _is_comment(cells, layout)]
        n_comments += len(lines) - len(rows)
        for cells in rows:
            if len(cells) > width and (length := span(cells)) > width:
                cells[width - 1] = layout.separator.join(cells[width - 1 : length])
                n_long += 1
            cells += [""] * (width - len(cells))
        columns = zip(layout.columns, zip(*rows, strict=False), strict=False)
        frames.append(pl.DataFrame({name: [c or None for c in cells] for name, cells in columns} or None, schema))
    long_rows = f"Found more cells than columns in {counted(n_long, 'row')}; the extra ones are in the last column."
    return pl.concat(frames), (long_rows,) * bool(n_long) + (_SKIPPED_COMMENTS,) * bool(n_comments)


def _is_comment(cells: list[str], layout: _Layout) -> bool:
    """With as many cells as the others, "# of staff" starts a row. Where spaces separate, a count says nothing."""
    is_odd = len(cells) != layout.n_fields or layout.separator == SPACES
    return layout.may_skip_rows and is_odd and any(map(_COMMENT.match, cells[:1]))


def _repeats_of_header(rows: pl.DataFrame, names: list[str]) -> list[int]:
    """Where files were joined end to end, each perhaps with its byte-order mark."""
    if len(names) < 2:
        return []
    suspects = (rows.to_series(len(names) - 1) == names[-1]).arg_true()
    cells = rows[suspects, : len(names)].fill_null("").rows()
    return [
        place
        for place, (first, *rest) in zip(suspects, cells, strict=True)
        if rest == names[1:] and first.strip('\ufeff"') == names[0]
    ]


def _without_empty_rows(frame: pl.DataFrame) -> pl.DataFrame:
    is_empty = pl.repeat(True, frame.height, eager=True)
    for column in frame.iter_columns():
        is_empty &= column.str.strip_chars().fill_null("") == ""
        if not is_empty.any():
            return frame
    return frame.filter(~is_empty)
