"""Which character separates the cells of a text."""

import re
from collections import Counter
from itertools import islice
from statistics import median

from odga.errors import InputError
from odga.parsing import looks_like_value
from odga.read.records import SPACES, split_records

SEPARATOR_NAMES = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars", SPACES: "spaces"}
NO_SEPARATOR = "\x1f"  # Never in a one-column file, so each line is one cell.
_SPELLINGS = {"tab": "\t", "\\t": "\t", "space": SPACES, "comma": ",", "semicolon": ";", "none": NO_SEPARATOR}
_SAMPLE_RECORDS = 100


def parse_separator(option: str) -> str:
    separator = _SPELLINGS.get(option.lower(), option)
    if len(separator) != 1 or not separator.isascii() or separator in '"\r\n':
        raise InputError(f'--separator must be one ASCII character, "tab", "space" or "none", not {option!r}.')
    return separator


def find_separator(sample: str) -> str:
    """The separator that splits the lines most evenly."""
    lines = [cells[0] for cells in _rows(sample, NO_SEPARATOR)]
    if not lines:
        return NO_SEPARATOR
    evenness = {mark: _evenness(_rows(sample, mark)) for mark in "\t;,|" if mark in sample}
    if "," not in lines[0] and all(looks_like_value(line) for line in lines if "," in line):
        evenness.pop(",", None)  # One column of numbers such as 1,5 or 1,200.
    best = max(evenness.values(), default=0)
    spaced = _rows(sample, SPACES)
    if best >= 0.6:
        tied = [mark for mark, share in evenness.items() if share == best]
        has_decimal_commas = tied == [","] and all(re.fullmatch(r"-?\d+(,\d+)?", cell) for cell in spaced[-1])
        if not (has_decimal_commas and len(spaced[-1]) > 1):
            return tied[0] if len(tied) == 1 else max(tied, key=lambda mark: _plain_share(_rows(sample, mark), tied))
    if _is_spaced_table(spaced, lines):
        return SPACES
    for mark in evenness:  # Rows of many lengths. In prose, a space would follow the mark.
        if sum(bool(re.search(re.escape(mark) + r"\S", line)) for line in lines) >= 0.6 * len(lines):
            return mark
    return next((mark for mark in evenness if mark in lines[0] and evenness[mark] >= 0.3), NO_SEPARATOR)


def is_prose(rows: list[list[str]], separator: str) -> bool:
    """Whether these are sentences, with no short first line that could name a column of them."""
    if separator not in (",", NO_SEPARATOR) or any(looks_like_value(cell) for cell in rows[-1][:20]):
        return False
    later_cells = [cell for cells in rows for cell in cells[1:]]
    if 2 * sum(cell.startswith(" ") for cell in later_cells) < len(later_cells):  # In prose, a space follows a comma.
        return False
    words = [max(len(cell.split()) for cell in cells) for cells in rows]
    return words[0] > 3 and median(words) > 3


def _rows(sample: str, separator: str) -> list[list[str]]:
    rows = (cells for cells, _ in split_records(sample, separator) if any(map(str.strip, cells)))
    return list(islice(rows, _SAMPLE_RECORDS))


def _evenness(rows: list[list[str]]) -> float:
    """The share of rows that have the usual number of cells, from the first such row on: titles do not count."""
    widths = [len(cells) for cells in rows]
    for width, count in Counter(width for width in reversed(widths) if width > 1).most_common(1):
        titles = widths.index(width)
        # A small price for each title lets the header decide between 1;2 and 1,2.
        return count / (len(widths) - titles + titles / (4 if count > 1 else 1))
    return 0


def _is_spaced_table(rows: list[list[str]], lines: list[str]) -> bool:
    """Spaces also occur within names, dates and amounts, so they separate only with evidence."""
    if _evenness(rows) < 0.8:
        return False
    width = Counter(map(len, rows)).most_common(1)[0][0]
    if len(rows[0]) == 1 and width == 2:
        return False
    body = list(zip(rows, lines, strict=False))[len(rows) // 2 :][:10]
    has_values = sum(any(map(looks_like_value, cells[:50])) and not looks_like_value(line) for cells, line in body)
    is_numbers = all(len(cells) > 1 and all(re.fullmatch(r"[-+.\deE]+", cell) for cell in cells) for cells, _ in body)
    return has_values > len(body) / 2 or (is_numbers and len(rows[0]) > 1)


def _plain_share(rows: list[list[str]], marks: list[str]) -> float:
    """The share of cells that hold no other of these marks, but as a number or a sentence does."""
    stray, cells = re.compile(f"[{''.join(marks)}](?! )"), [cell for row in rows for cell in row[:_SAMPLE_RECORDS]]
    return sum(not stray.search(cell) or looks_like_value(cell) for cell in cells) / len(cells)
