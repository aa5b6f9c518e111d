"""What the start of a delimited text says about all of it: its separator, its header and its width."""

import re
from dataclasses import dataclass
from statistics import median_low

from odga import limits
from odga.errors import InputError
from odga.parsing.text import fold
from odga.read.columns import check_width, column_names
from odga.read.header import SAMPLE_ROWS, Row, find_header, span
from odga.read.notes import Note, NoteKind
from odga.read.records import SPACES, end_of_records, split_records
from odga.read.separator import NO_SEPARATOR, SEPARATOR_NAMES, find_separator, is_prose, parse_separator
from odga.read.table import ReadOptions
from odga.read.text import LINE_END, Text

_EXCEL_HINT = re.compile(r'"?sep=(.)"?[,;\t]*(?=[\r\n])', re.IGNORECASE)
_MARKUP = re.compile(r"\s*<(?:[!?]|[a-z][\w:]*(?:\s[^<>]*)?>\s*(?:<|\n))|%PDF-|\{\\rtf", re.IGNORECASE)


@dataclass(frozen=True)
class TextLayout:
    """`names` are the header's cells up to its last name, and `ignored` the places of the user's ignored columns."""

    text: Text
    separator: str
    columns: tuple[str, ...]
    n_fields: int  # More than the columns, when lines end in separators.
    fewest_cells: int  # in a row that is not too short
    data_start: int  # In bytes of UTF-8.
    data_line: int
    names: tuple[str, ...]
    may_skip_rows: bool
    may_skip_totals: bool
    ignored: tuple[int, ...]
    notes: tuple[Note, ...]

    @property
    def name(self) -> str:
        return self.text.source.name


def find_layout(text: Text, options: ReadOptions) -> TextLayout:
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
    header = find_header(rows, options, name)
    body = rows[header.first_data :]
    if not body:
        raise InputError(f"{name} has a header but no rows. If that line is data, use --header 0.")
    if is_guess:
        _check_is_table([list(row.cells) for row in rows[max(header.first_data - 1, 0) :]], separator, name)
    notes: tuple[Note, ...] = ()
    if separator not in (",", NO_SEPARATOR):
        notes += (Note(NoteKind.SEPARATOR, (SEPARATOR_NAMES.get(separator, repr(separator)),)),)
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
    columns, ignored = column_names(names, width), set(map(fold, options.ignored))
    return TextLayout(
        text,
        separator,
        tuple(columns),
        n_fields=max(n_fields, width),
        # Some programs leave out the blank cells at the end of a line.
        fewest_cells=width if sorted(len(row.cells) for row in body)[len(body) // 5] >= width or len(body) <= 5 else 0,
        data_start=len(sample[: starts[header.first_data]].encode()),
        data_line=body[0].line,
        names=tuple(names[:named_span]),
        may_skip_rows=options.header is None,
        may_skip_totals=options.may_skip_totals,
        ignored=tuple(place for place, column in enumerate(columns) if ignored and fold(column) in ignored),
        notes=notes + header.notes,
    )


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
        line += len(LINE_END.findall(sample, start, end))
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
