"""Where a table starts in the rows of a text or a sheet, and whether it has a header."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from itertools import pairwise, takewhile
from statistics import median_low
from typing import NamedTuple

from odga.errors import InputError
from odga.parsing import is_missing, looks_like_value
from odga.parsing.dates import YEARS
from odga.parsing.numbers import is_number
from odga.read.legends import is_legend, is_survey_code
from odga.read.notes import Note, NoteKind, note_on
from odga.read.table import ReadOptions

SAMPLE_ROWS = 120
_MOST_TITLES = 60
_MOST_LEGENDS = 3
JUDGED_COLUMNS = 40
_COMMENT = re.compile(r"#|//|```")


class Row(NamedTuple):
    """A row that is not empty, the line on which it starts, and whether an empty row comes before it."""

    line: int
    cells: Sequence[str]
    follows_gap: bool = False


@dataclass(frozen=True)
class Header:
    """The names, if any, and the index of the first row of data."""

    names: Sequence[str] | None
    first_data: int
    notes: tuple[Note, ...] = ()


class _CellType(Enum):
    MISSING = auto()
    NUMBER = auto()
    DATE = auto()
    WORD = auto()


def find_header(rows: Sequence[Row], options: ReadOptions, name: str) -> Header:
    """Find the header among the first rows of the file `name`, or take it from the line that the user gave."""
    if (line := options.header) == 0:
        return Header(None, 0)
    if line is not None:
        index = next((index for index, row in enumerate(rows) if row.line == line), None)
        if index is None:
            raise InputError(f"{name} has no header on line {line}. Give --header a line with names, or 0 for none.")
        return Header(rows[index].cells, index + 1, _title_notes(rows, index))
    body = _Body(rows)
    index = body.find_names()
    if index is None:
        start = body.count_titles()
        return Header(None, start, (*_title_notes(rows, start), Note(NoteKind.NO_HEADER)))
    if options.transpose:  # Lines of words are columns here, and neither names of groups nor units.
        index = next((place for place, row in enumerate(rows[:index]) if _filled(row) >= body.filled), index)
        return Header(rows[index].cells, index + 1, _title_notes(rows, index))
    notes = _title_notes(rows, index)
    if any(looks_like_value(cell) for cell in rows[index].cells[:JUDGED_COLUMNS]):
        notes += note_on(NoteKind.DOUBTFUL_HEADER, [rows[index].line])
    below = rows[index + 1 : -1][:_MOST_LEGENDS]
    n_questions = max((number for number, row in enumerate(below, 1) if is_survey_code(row.cells)), default=0)
    below = [*below[:n_questions], *takewhile(body.is_legend, below[n_questions:])]
    notes += note_on(NoteKind.LEGENDS, (row.line for row in below))
    return Header(rows[index].cells, index + 1 + len(below), notes)


class _Body:
    """What the rows of data look like, so that other rows stand out."""

    def __init__(self, rows: Sequence[Row]) -> None:
        self.rows = rows
        self.sample = rows[max(len(rows) // 2, min(1, len(rows) - 1)) :]
        self.width = median_low(len(row.cells) for row in self.sample)
        self.filled = median_low(_filled(row) for row in self.sample)
        self.value_columns: dict[int, _CellType] = {}
        for column in range(min(self.width, JUDGED_COLUMNS)):
            kinds = Counter(_kind(_cell(row, column)) for row in self.sample[-20:])
            kind = max((_CellType.NUMBER, _CellType.DATE), key=kinds.__getitem__)
            if kinds[kind] > kinds[_CellType.WORD]:
                self.value_columns[column] = kind

    def find_names(self) -> int | None:
        start = self._skip_export_details()
        candidates = []
        for index, row in enumerate(self.rows[start:_MOST_TITLES], start):
            if self._is_title(row):
                continue
            if self._is_names(row):
                candidates.append(index)
                if not self.value_columns:
                    break
            elif _filled(row) >= self.filled:
                break
        if not candidates:
            return None
        # Group names above the header and units below it repeat or leave gaps; names do not, but for the first.
        first = int(self.width > 2)
        best = max(candidates, key=lambda index: len(set(map(str.strip, self.rows[index].cells[first:])) - {""}))
        rows_above = (row for index, row in enumerate(self.rows[start:best], start) if index not in candidates)
        follows_data = any(len(row.cells) >= self.width and not self._is_title(row) for row in rows_above)
        return None if follows_data and _filled(self.rows[best]) < self.filled else best

    def count_titles(self) -> int:
        """The rows above a table that has no header. Only a lone text or a comment is surely not data."""
        for index, row in enumerate(self.rows):
            is_lone_text = _filled(row) == 1 and _kind(row.cells[0]) is _CellType.WORD
            if not (self._is_title(row) and (is_lone_text or _COMMENT.match(row.cells[0]))):
                return index
        return 0

    def is_legend(self, row: Row) -> bool:
        """Whether a row below the names is more of the header: units, a survey's questions, or a ruled line."""
        fitting, others = self._compare(row)
        if fitting or not self.value_columns:
            return False
        return is_legend(row.cells, others)

    def _skip_export_details(self) -> int:
        """Lines such as "Exported,2024-05-01" can pass for names or data, but a gap parts them from the table."""
        for index, row in enumerate(self.rows[:12]):
            if index and row.follows_gap and _filled(row) >= self.filled and self._is_names(row):
                widest_above = max(map(_filled, self.rows[:index]))
                is_sure = bool(self.value_columns) and index + 1 < len(self.rows)
                if widest_above < _filled(row) or (is_sure and widest_above <= 2 and row.cells != self.rows[0].cells):
                    return index
        return 0

    def _is_title(self, row: Row) -> bool:
        filled = _filled(row)
        if _COMMENT.match(row.cells[0]) and len(row.cells) not in (self.width, self.width + 1):
            return True
        if filled == 1 and row.cells[0].strip():
            return self.filled > 1
        return 2 * filled < self.filled and not (len(row.cells) >= self.width and row.cells[-1].strip())

    def _is_names(self, row: Row) -> bool:
        if not self.value_columns:
            return not self._recurs(row)
        fitting, others = self._compare(row)
        if not fitting and not others:
            return not self._recurs(row) and all(not _cell(row, column) for column in self.value_columns)
        return len(others) >= len(fitting) + self._recurs(row) or self._is_numbered(row, has_words=bool(others))

    def _compare(self, row: Row) -> tuple[list[str], list[str]]:
        """The row's cells, in columns of numbers or dates, that are of their column's kind, and those that are not."""
        cells = [(_cell(row, column), kind) for column, kind in self.value_columns.items()]
        return (
            [cell for cell, kind in cells if _kind(cell) is kind],
            [cell for cell, kind in cells if _kind(cell) not in (kind, _CellType.MISSING)],
        )

    def _recurs(self, row: Row) -> bool:
        """Whether at least half of the row's words come again in their columns, as categories do and names do not."""
        # A header comes again whole where files were joined, and a wide row of data seldom does.
        others = [other for other in self.rows if other is not row and (self.width <= 3 or other.cells != row.cells)]
        columns = [c for c in range(min(self.width, JUDGED_COLUMNS)) if c not in self.value_columns and _cell(row, c)]
        again = sum(any(_cell(other, column) == _cell(row, column) for other in others) for column in columns)
        return again > 0 and 2 * again >= len(columns)

    def _is_numbered(self, row: Row, has_words: bool) -> bool:
        """Whether the row counts, like 0, 1, 2 or 2019, 2020, over columns that hold something else."""
        numbers = self._compare(row)[0]
        if not _counts_up(numbers):
            return False
        others = [other for other in self.rows[-20:] if other is not row]
        is_unlike = [
            all(_shape(_cell(other, column)) != _shape(_cell(row, column)) for other in others)
            for column in self.value_columns
        ]
        is_common = sum(_counts_up(self._compare(other)[0]) for other in others) > len(others) / 5
        if not others or (is_common and not all(is_unlike)):
            return False
        is_years = all(YEARS[0] <= int(number) <= YEARS[1] for number in numbers)
        is_positions = numbers[:2] == ["0", "1"] or (numbers[:2] == ["1", "2"] and len(numbers) > 2)
        if is_years or is_positions:
            return (
                len(numbers) >= 5 or (is_years and len(numbers) >= 3) or has_words or 2 * sum(is_unlike) >= len(numbers)
            )
        return len(numbers) >= 3 and (has_words or all(is_unlike))


def span(cells: Sequence[str]) -> int:
    """The number of cells, without blank ones at the end."""
    return next((index for index in range(len(cells), 0, -1) if cells[index - 1].strip()), 0)


def _title_notes(rows: Sequence[Row], count: int) -> tuple[Note, ...]:
    lines = tuple(row.line for row in rows[:count])
    return (Note(NoteKind.TITLES, (str(rows[count].line),), count, lines),) if count else ()


def _cell(row: Row, column: int) -> str:
    return row.cells[column].strip() if column < len(row.cells) else ""


def _filled(row: Row) -> int:
    return sum(map(bool, map(str.strip, row.cells)))


def _kind(cell: str) -> _CellType:
    if is_missing(cell):
        return _CellType.MISSING
    if len(cell) > 64 or not looks_like_value(cell):
        return _CellType.WORD
    return _CellType.NUMBER if is_number(cell) else _CellType.DATE


def _shape(cell: str) -> str:
    return re.sub(r"\d", "9", cell)


def _counts_up(cells: Sequence[str]) -> bool:
    if not all(re.fullmatch(r"[0-9]{1,6}", cell) for cell in cells):
        return False
    steps = {int(second) - int(first) for first, second in pairwise(cells)}
    return len(steps) == 1 and steps != {0}
