"""Delimited text, copied line by line. Its encoding, quotes, line ends, titles and totals all stay as they are."""

import codecs
import io
import re
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import islice
from pathlib import Path

from odga.errors import InputError
from odga.pipeline.repaired.repairs import Repair, cannot_copy
from odga.read.records import SPACES, cell_pattern, split_records
from odga.read.source import Source
from odga.read.table import Dialect
from odga.write.streams import STANDARD_OUTPUT, byte_output

_LINE_END = re.compile(r"\r\n?|\n")
_SEPARATORS = {"csv": ",;", "tsv": "\t"}


def suits(path: str, source: Source, dialect: Dialect) -> bool:
    """Whether the output's name asks for text like the input's, and not for another format."""
    extension = "csv" if path in STANDARD_OUTPUT else Path(path.lower().removesuffix(".gz")).suffix[1:]
    return extension == source.extension or dialect.separator in _SEPARATORS.get(extension, ())


@contextmanager
def text_copy(path: str, source: Source, dialect: Dialect) -> Iterator[Callable[[Sequence[Repair]], None]]:
    """Yield a function that takes the repairs, in the order of their lines."""
    encoding = dialect.encoding
    if encoding == "utf-16":  # With the byte order named, its mark is copied like any other character.
        encoding = "utf-16-be" if source.head(2) == codecs.BOM_UTF16_BE else "utf-16-le"
    with ExitStack() as stack:
        target = stack.enter_context(byte_output(path))
        old = stack.enter_context(io.TextIOWrapper(source.open(), encoding, "surrogateescape", newline=""))
        new = io.TextIOWrapper(target, encoding, "surrogateescape", newline="")
        stack.callback(new.detach)
        next_line = 1

        def copy(repairs: Sequence[Repair]) -> None:
            nonlocal next_line
            for repair in repairs:
                new.writelines(islice(old, repair.line - next_line))
                n_lines = 1 + sum(len(_LINE_END.findall(str(cell))) for cell in repair.old)
                record = _repaired("".join(islice(old, n_lines)), repair, dialect.separator)
                if record is None:
                    raise cannot_copy(source.name, f"line {repair.line}")
                try:
                    new.write(record)
                except UnicodeEncodeError as error:
                    raise InputError(
                        f"Cannot write {path}: the repair of line {repair.line} has a character that {encoding} lacks. "
                        f"Save {source.name} as UTF-8."
                    ) from error
                next_line = repair.line + n_lines

        yield copy
        shutil.copyfileobj(old, new)


def _repaired(record: str, repair: Repair, separator: str) -> str | None:
    """None if a cell is not where it was read."""
    if record.startswith("\ufeff"):
        rest = _repaired(record[1:], repair, separator)
        return rest and f"\ufeff{rest}"
    cells, _ = next(split_records(record, separator), ([], 0))
    if not cells:
        return None
    body = record.rstrip("\r\n")
    n_short = max(max(repair.new) + 1 - len(cells), 0)
    record, cells = body + separator * n_short + record[len(body) :], cells + [""] * n_short
    fields = list(islice(cell_pattern(separator).finditer(record), len(cells)))
    for place, value in sorted(repair.new.items(), reverse=True):
        if place >= len(fields) or cells[place] != (repair.old[place] or ""):
            return None
        text, field = str(value or ""), fields[place]
        is_quoted = field[1] is not None
        # An empty line is no row, and between spaces there are no empty cells.
        would_vanish = not text and (len(cells) == 1 or separator == SPACES)
        if is_quoted:
            text = text.replace('"', '""')
        elif would_vanish or any(mark in text for mark in f'{separator}"\r\n'):
            text = '"' + text.replace('"', '""') + '"'
        start, end = field.span(1 if is_quoted else 2)
        record = record[:start] + text + record[end:]
    return record
