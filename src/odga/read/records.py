"""Where the cells and records of delimited text begin and end.

A cell is quoted only if it both opens and closes with a quote. Any other quote is an ordinary character, so an
inch mark or a forgotten closing quote swallows no rows. The `csv` module and Polars both let it.
A backslash escapes a quote only in a record that is well formed that way, and in no other.
"""

import re
from collections.abc import Iterator
from functools import cache

import numpy as np

from odga import limits
from odga.read.text import end_of_lines

SPACES = " "  # As a separator, stands for any run of spaces and tabs.
_QUOTED = r'"([^"]*+(?:""[^"]*+)*)"'
_ESCAPED = r'"((?:[^"\\]|\\[\s\S])*+)"'
_GUARDED = re.compile(r'="([^"]*)"')  # Exporters write ="007" so that a spreadsheet keeps the zeros.
_LINE = re.compile(r"([^\r\n]*)(?:\r\n?|\n|\Z)")


def split_records(text: str, separator: str) -> Iterator[tuple[list[str], int]]:
    """Yield each record's cells, and the position at which the next record starts."""
    position = 0
    while position < len(text) and (line := _LINE.match(text, position)):
        if '"' not in line[1] and (separator != SPACES or line[1].isascii()):
            position = line.end()
            yield line[1].split(None if separator == SPACES else separator), position
            continue
        is_escaped = '\\"' in line[1] and _has_escapes(text, position, separator)
        cells = []
        for match in cell_pattern(separator, _ESCAPED if is_escaped else _QUOTED).finditer(text, position):
            quoted, plain, line_end = match.groups()
            if quoted is not None:
                plain = re.sub(r'\\(["\\])', r"\1", quoted) if is_escaped else quoted.replace('""', '"')
            cells.append(guarded[1] if (guarded := _GUARDED.fullmatch(plain)) else plain)
            if line_end is not None:
                position = match.end()
                break
        yield cells, position


@cache
def cell_pattern(separator: str, quoted: str = _QUOTED) -> re.Pattern[str]:
    """Its groups are a quoted cell's content, a plain cell, and the end of the line."""
    ends = _cell_ends(separator)
    if separator == SPACES:
        return re.compile(rf"[ \t]*(?:{quoted}(?![^{ends}])|([^{ends}]*))[ \t]*(\r\n?|\n|\Z)?")
    return re.compile(rf"(?: *{quoted} *(?![^{ends}])|([^{ends}]*))(?:(\r\n?|\n|\Z)|.)")


def _has_escapes(text: str, position: int, separator: str) -> bool:
    def is_well_formed(quoted: str) -> bool:
        for match in cell_pattern(separator, quoted).finditer(text, position):
            if '"' in (match[2] or "") or match[3] is not None:
                return '"' not in (match[2] or "")
        return True

    return not is_well_formed(_QUOTED) and is_well_formed(_ESCAPED)


def end_of_records(block: bytes, separator: str) -> int:
    """The length of the whole records at the start of `block`."""
    end = end_of_lines(block)
    if has_regular_quotes(block, separator, end):
        return end
    ends = _cell_ends(separator)
    start = rf"(?:(?<![^{ends}])|(?<=\A\xef\xbb\xbf))" + ("" if separator == SPACES else " *")
    closed = _QUOTED + ("" if separator == SPACES else " *") + rf"(?![^{ends}])"
    still_open = r'(?P<open>"[^"]*+(?:""[^"]*+)*\Z)'
    cells = list(re.compile(f"{start}(?:{closed}|{still_open})".encode()).finditer(block, 0, end))
    if cells and cells[-1]["open"] and len(cells[-1]["open"]) > 4 * limits.MAX_CELL_CHARACTERS:
        return end  # No cell is that long, so the quote is a stray one.
    for cell in reversed(cells):
        if cell.end() < end:
            break
        if cell.start() < end:
            end = max(block.rfind(b"\n", 0, cell.start()), block.rfind(b"\r", 0, cell.start())) + 1
    return end


def has_regular_quotes(block: bytes, separator: str, length: int | None = None) -> bool:
    """Whether quotes in the first `length` bytes come in pairs around whole cells, as RFC 4180 has them."""
    if b'"' not in block:
        return True
    codes = np.frombuffer(block, np.uint8)[:length]
    quotes = np.flatnonzero(codes == ord('"'))
    may_adjoin = np.zeros(256, bool)
    may_adjoin[list(f'{separator}\r\n"'.encode())] = True
    # At either end of the block, clipping makes a quote its own neighbour, which is allowed.
    neighbours = codes.take(np.concatenate([quotes[::2] - 1, quotes[1::2] + 1]), mode="clip")
    return len(quotes) % 2 == 0 and bool(may_adjoin[neighbours].all())


def _cell_ends(separator: str) -> str:
    return (r" \t" if separator == SPACES else re.escape(separator)) + r"\r\n"
