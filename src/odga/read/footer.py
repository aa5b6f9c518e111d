"""Totals and footnotes below a table, and subtotals within it."""

import re
from itertools import pairwise

import polars as pl

from odga.parsing import looks_like_value
from odga.parsing.numbers import parse_numbers
from odga.read.columns import as_text
from odga.read.table import counted, excerpt

SKIPPED_SUBTOTALS = "Skipped rows of subtotals and their total; --header LINE keeps every row."
_MOST_ROWS = 8
_LABEL_COLUMNS = 3
_JUDGED_SUBTOTALS = 10
_JUDGED_ROWS = 20
_JUDGED_COLUMNS = 40
_TOTAL = re.compile(
    r"\W*((grand |sub)?totals?( g[eé]n[eé]ral| geral)?|totale|totaal|sum|summe|gesamt(summe|ergebnis)?|average|mean"
    r"|(opening|beginning|closing|ending) balance|[合总]\s*[计計])\b\W*",
    re.IGNORECASE,
)
_SUBTOTAL = r"(?i)total|summe|ergebnis|[小合总]\s*[计計]|汇总"
_STATISTIC = re.compile(r"\W*(min(imum)?|max(imum)?|median|count|st(andar)?d\.? ?(dev(iation)?)?)\W*", re.IGNORECASE)
_REMARK = re.compile(r"[*#©`\x1a]|[-+=]{4}|\(?\d+ (rows?|records?)\b|[^\W\d][^:]*(: |：)|(\S+\s+){5}", re.IGNORECASE)


def find_footer(frame: pl.DataFrame, may_skip: bool) -> tuple[int, tuple[str, ...]]:
    """How many rows at the end are surely not data, and notes on them. A doubtful row stays: Total is also a firm."""
    rows = [[as_text(cell).strip() for cell in row] for row in frame.tail(_MOST_ROWS + _JUDGED_ROWS).rows()]
    start = len(rows)
    while start > max(1, len(rows) - _MOST_ROWS) and _may_be_footer(rows[start - 1], rows[0]):
        start -= 1
    above, doubtful = rows[:start], rows[start:]
    body = frame.head(frame.height - len(doubtful))
    sure = (index for index, row in enumerate(doubtful) if may_skip and _is_sure(row, above, body))
    first = next(sure, len(doubtful))
    if first < len(doubtful) and all(_is_lone(row, rows[0]) for row in doubtful):  # A heading goes with its notes.
        first = 0
    kept, skipped = doubtful[:first], doubtful[first:]
    notes = []
    if kept and not _STATISTIC.fullmatch(_label(kept[0])):
        label = excerpt(_label(kept[0]))
        notes.append(f"The row {label} at the end looks like a total or a footer. It was kept as data.")
    if skipped:
        notes.append(
            f"Skipped {counted(len(skipped), 'row')} of totals or notes at the end ({excerpt(_label(skipped[0]))}); "
            "--header LINE keeps every row."
        )
    return len(skipped), tuple(notes)


def find_subtotals(frame: pl.DataFrame) -> list[int]:
    """The rows that are labelled as totals and leave a full column blank, if several add up the rows before them."""
    labels = [column for column in frame.get_columns()[:_LABEL_COLUMNS] if column.dtype == pl.String]
    if not labels or not any(column.has_nulls() for column in frame.iter_columns()):
        return []
    is_labelled = pl.select(pl.any_horizontal(label.str.contains(_SUBTOTAL) for label in labels)).to_series()
    is_labelled = is_labelled.fill_null(False)
    if is_labelled.sum() < 2:
        return []
    blanks = [column.is_null() for column in frame.iter_columns() if not column.filter(~is_labelled).has_nulls()]
    places = (is_labelled & pl.select(pl.any_horizontal(False, *blanks)).to_series()).arg_true().to_list()
    groups = list(pairwise([-1, *places[:_JUDGED_SUBTOTALS]]))
    sums = sum(_holds_sum(list(map(as_text, frame.row(end))), frame[before + 1 : end]) for before, end in groups)
    return places if sums >= max(2, len(groups) / 2) else []


def _label(row: list[str]) -> str:
    return next(filter(None, row), "")


def _may_be_footer(row: list[str], data: list[str]) -> bool:
    """A statistic goes only with a total above it: Max is also a name."""
    return _is_total(row) or _is_lone(row, data) or _STATISTIC.fullmatch(_label(row)) is not None


def _is_total(row: list[str]) -> bool:
    """Whether the label starts like a total's, as "Total sales" does."""
    return _TOTAL.match(_label(row)) is not None


def _is_lone(row: list[str], data: list[str]) -> bool:
    return bool(row[0]) and not any(row[1:]) and sum(map(bool, data)) > 2 and not looks_like_value(row[0])


def _is_sure(row: list[str], above: list[list[str]], body: pl.DataFrame) -> bool:
    columns = list(zip(*above, strict=True))
    if not any(row[1:]) and _REMARK.match(row[0]):
        return not any(map(_REMARK.match, columns[0]))
    if not _is_total(row):
        return False
    place = row.index(_label(row))
    if row[place] in columns[place]:  # A level of its column, as in official statistics.
        return False
    if all(map(looks_like_value, columns[place])):
        return True
    data = [other for other in above if "total" not in _label(other).lower()]  # Subtotals have the same blanks.
    has_blank = any(not cell and all(other[column] for other in data) for column, cell in enumerate(row))
    if data and has_blank and _TOTAL.fullmatch(row[place]):
        return True
    return _holds_sum(row, body)


def _holds_sum(row: list[str], body: pl.DataFrame) -> bool:
    return any(_adds_up(cell, column) for cell, column in zip(row[:_JUDGED_COLUMNS], body, strict=False))


def _adds_up(cell: str, column: pl.Series) -> bool:
    """Whether the cell is the column's sum, up to rounding."""
    if not looks_like_value(cell) or not (column.dtype.is_numeric() or column.dtype == pl.String):
        return False
    cells = pl.concat([pl.Series([cell]), column.cast(pl.String)])
    for mark in ".,":
        numbers = parse_numbers(cells, mark).fill_nan(None).fill_null(0).to_numpy()
        if numbers[1:].nonzero()[0].size > 1 and abs(numbers[1:].sum() - numbers[0]) < 0.002 * abs(numbers[0]):
            return True
    return False
