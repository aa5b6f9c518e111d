"""Delimited text, copied line by line. Its encoding, quotes, line ends, titles and totals all stay as they are."""

import io
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import islice
from pathlib import Path

from odga.pipeline.repaired.repairs import Copy, Repair, cannot_copy, spliced, with_byte_order
from odga.read.records import SPACES, cell_pattern, split_records
from odga.read.source import Source
from odga.read.table import Dialect
from odga.read.text import LINE_END
from odga.write.streams import STANDARD_OUTPUT, byte_output

_SEPARATORS = {"csv": ",;", "tsv": "\t"}


def suits(path: str, source: Source, dialect: Dialect) -> bool:
    """Whether the output's name asks for text like the input's, and not for another format."""
    extension = "csv" if path in STANDARD_OUTPUT else Path(path.lower().removesuffix(".gz")).suffix[1:]
    return extension == source.extension or dialect.separator in _SEPARATORS.get(extension, ())


@contextmanager
def text_copy(path: str, source: Source, dialect: Dialect) -> Iterator[Copy]:
    encoding = with_byte_order(dialect.encoding, source.head(2))
    # Latin-1 hands every byte on as it is, and finds the line ends of all encodings but these.
    carrier = encoding if encoding.startswith(("utf-16", "utf-32")) else "latin-1"
    with ExitStack() as stack:
        target = stack.enter_context(byte_output(path))
        old = stack.enter_context(io.TextIOWrapper(source.open(), carrier, newline=""))
        new = io.TextIOWrapper(target, carrier, newline="")
        stack.callback(new.detach)
        next_line = 1

        def copy(batch: tuple[int, list[Repair]]) -> None:
            nonlocal next_line
            for repair in batch[1]:
                new.writelines(islice(old, repair.line - next_line))
                n_lines = 1 + sum(len(LINE_END.findall(str(cell))) for cell in repair.old)
                raw = "".join(islice(old, n_lines)).encode(carrier)
                if (record := repaired_record(raw, repair, Dialect(encoding, dialect.separator), source.name)) is None:
                    raise cannot_copy(source.name, f"line {repair.line}")
                new.write(record.decode(carrier))
                next_line = repair.line + n_lines

        yield copy
        shutil.copyfileobj(old, new)


def repaired_record(raw: bytes, repair: Repair, dialect: Dialect, name: str) -> bytes | None:
    """None unless it reads as the old cells before, and as the new ones afterwards."""
    record, separator = raw.decode(dialect.encoding), dialect.separator
    if _cells(record, separator, len(repair.old)) != [cell or "" for cell in repair.old]:
        return None
    body = record.removeprefix("\ufeff").rstrip("\r\n")
    offset, n_cells = int(record.startswith("\ufeff")), len(next(split_records(body, separator))[0])
    fields = list(islice(cell_pattern(separator).finditer(body), n_cells))
    edits, expected = [], [str(repair.new.get(place, cell) or "") for place, cell in enumerate(repair.old)]
    # An empty line is no row, and between spaces there are no empty cells.
    blank = '""' if len(expected) == 1 or separator == SPACES else ""
    for place in (place for place in repair.new if place < len(fields)):
        text, is_quoted = expected[place], fields[place][1] is not None
        start, end = fields[place].span(1 if is_quoted else 2)
        new = text.replace('"', '""') if is_quoted else _quoted(text, separator) or blank
        edits.append((offset + start, offset + end, new))
    if added := expected[len(fields) : max(repair.new) + 1]:  # The file leaves out blanks at the end of a line.
        tail = "".join(separator + (_quoted(text, separator) or blank) for text in added)
        edits.append((offset + len(body), offset + len(body), tail))
    raw = spliced(raw, dialect.encoding, edits, name)
    return raw if _cells(raw.decode(dialect.encoding), separator, len(expected)) == expected else None


def _quoted(text: str, separator: str) -> str:
    return '"' + text.replace('"', '""') + '"' if any(mark in text for mark in f'{separator}"\r\n') else text


def _cells(record: str, separator: str, width: int) -> list[str]:
    cells, _ = next(split_records(record.removeprefix("\ufeff"), separator), ([], 0))
    return [*cells, *[""] * width][:width]
