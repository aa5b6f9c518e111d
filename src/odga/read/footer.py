"""Totals and footnotes below a table, and subtotals within it. A doubtful row stays: Total is also a firm."""

import re
from collections.abc import Callable

from odga.parsing import looks_like_value
from odga.parsing.text import text_of
from odga.read.notes import Note, NoteKind, note_on
from odga.read.rows import Rows
from odga.read.sums import FOOTER_ROWS, TOTAL_LABEL, Sums, label_of, subtotal_places

_JUDGED_ROWS = 20
_JUDGED_COLUMNS = 200
_STATISTIC = re.compile(r"\W*(min(imum)?|max(imum)?|median|count|st(andar)?d\.? ?(dev(iation)?)?)\W*", re.IGNORECASE)
_REMARK = re.compile(r"[*#©`\x1a]|[-+=]{4}|\(?\d+ (rows?|records?)\b|[^\W\d][^:]*(: |：)|(\S+\s+){5}", re.IGNORECASE)


def without_totals(
    rows: Rows, sums: Callable[[], Sums], may_skip: bool, is_last: bool = True
) -> tuple[Rows, tuple[Note, ...]]:
    """The rows of data, and notes on the others. `sums` is for the whole table, and is called only on suspicion."""
    notes: tuple[Note, ...] = ()
    if may_skip and (suspects := rows.lines[subtotal_places(rows.frame)].tolist()):
        subtotals = sorted(sums().subtotals.intersection(suspects))
        rows, notes = rows.without(subtotals), note_on(NoteKind.SUBTOTALS, subtotals)
    if is_last:
        kept, skipped = _find_footer(rows, sums, may_skip)
        n_rows = len(rows.lines) - len(skipped)
        rows = Rows(rows.frame.head(n_rows), rows.lines[:n_rows]) if skipped else rows
        notes += note_on(NoteKind.DOUBTFUL_FOOTER, kept[:1]) + note_on(NoteKind.FOOTER, skipped)
    return rows, notes


def _find_footer(table: Rows, sums: Callable[[], Sums], may_skip: bool) -> tuple[list[int], list[int]]:
    """The lines at the end that may not be data, and those that surely are not."""
    tail = table.frame[-(FOOTER_ROWS + _JUDGED_ROWS) :, :_JUDGED_COLUMNS]
    rows = [[text_of(cell).strip() for cell in row] for row in tail.rows()]
    start = len(rows)
    while start > max(1, len(rows) - FOOTER_ROWS) and _may_be_footer(rows[start - 1], rows[0]):
        start -= 1
    above, doubtful = rows[:start], rows[start:]
    lines = table.lines[len(table.lines) - len(doubtful) :].tolist()
    sure = (
        place
        for place, (row, line) in enumerate(zip(doubtful, lines, strict=True))
        if may_skip and (_is_remark(row, above) or _is_total(row, above, lambda: line in sums().of_all))  # noqa: B023
    )
    first = next(sure, len(doubtful))
    if first < len(doubtful) and all(_is_lone(row, rows[0]) for row in doubtful):  # A heading goes with its notes.
        first = 0
    is_suspect = first and not _STATISTIC.fullmatch(label_of(doubtful[0]))
    return lines[:first] if is_suspect else [], lines[first:]


def _may_be_footer(row: list[str], data: list[str]) -> bool:
    """A statistic goes only with a total above it: Max is also a name."""
    return bool(TOTAL_LABEL.match(label_of(row)) or _is_lone(row, data) or _STATISTIC.fullmatch(label_of(row)))


def _is_lone(row: list[str], data: list[str]) -> bool:
    """In a narrow table, a row of data may well have only its first cell."""
    is_telling = sum(map(bool, data)) > 2 or bool(
        _REMARK.match(row[0]) and (looks_like_value(data[0]) or row[0] == "```")
    )
    return bool(row[0]) and not any(row[1:]) and is_telling and not looks_like_value(row[0])


def _is_remark(row: list[str], above: list[list[str]]) -> bool:
    return bool(_REMARK.match(row[0])) and not any(row[1:]) and not any(_REMARK.match(other[0]) for other in above)


def _is_total(row: list[str], above: list[list[str]], holds_sum: Callable[[], bool]) -> bool:
    label = TOTAL_LABEL.match(label_of(row))
    if label is None:
        return False
    column = [other[row.index(label.string)] for other in above]
    if label.string in column:  # A level of its column, as in official statistics.
        return False
    is_balance = label["balance"] is not None and label[0] == label.string and "" in row
    return is_balance or all(map(looks_like_value, column)) or holds_sum()
