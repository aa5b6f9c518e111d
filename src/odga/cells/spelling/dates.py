"""A date in another format than its column's, and a time of day that is none.

A later file may write all its dates in another way. So a date that can be read is doubted only if fitting met its
format as a minority.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import product

import numpy as np
import polars as pl

from odga.cells.cell_checks import Doubt, Doubted, Remark, doubted_texts
from odga.cells.spelling.patterns import BrokenPattern, mended, mismatches
from odga.cells.spelling.shapes import date_regex, filled_cells, fine_shapes, shape_counts
from odga.cells.suspects import CellKind, Proof
from odga.encode.columns import Column
from odga.encode.table_cells import TableCells, WholeTable
from odga.parsing.dates import parse_dates
from odga.parsing.text import fold_all
from odga.stored import stored

_MOST_SHAPES = 200
_MOST_ROWS_FOR_A_PASS = 500_000
# Programs leave out the parts of these that are zero.
_ISO = r"\d{4}-\d\d-\d\d(?:[t ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:z| ?utc|[-+]\d\d(?::?\d\d)?)?)?"
_DAYS = ["%Y-%m-%d", "%Y/%m/%d", "%Y%m%d", "%d %b %Y", "%d-%b-%Y", "%d-%b-%y", "%b %-d, %Y", "%B %-d, %Y", "%-d %B %Y"]
_DAYS += [
    mark.join([f"%{pad}{first}", f"%{pad}{second}", year])
    for mark, pad, (first, second), year in product("/.-", ("", "-"), (("d", "m"), ("m", "d")), ("%Y", "%y"))
]
_FORMATS = [day + time for day in _DAYS for time in ("", " %H:%M", " %H:%M:%S", "T%H:%M:%S")]


@stored("date format")
@dataclass(frozen=True)
class DateFormat:
    column: str
    regex: str  # of the folded text
    usual: str  # for a reader
    share: float  # of the cells that match
    format: str | None  # for `strftime`
    minorities: tuple[str, ...] = ()  # the fine shapes of the other cells at fitting
    confidence: float = 0.8
    sure_confidence: float = 0.95

    def doubts(self, rows: TableCells) -> Iterator[Doubted]:
        if not rows.series(self.column).dtype.is_temporal():
            days = rows.numbers(self.column)
            is_odd = np.isinf(days)
            if self.minorities:
                is_odd[mismatches(rows.text(self.column), self.regex)] = True
            judge = partial(self._doubts_of, rows.columns[self.column])
            yield from doubted_texts(rows, self.column, np.flatnonzero(is_odd & ~np.isnan(days)), judge)

    def _doubts_of(self, column: Column, cells: pl.Series) -> dict[int, Doubt]:
        folded, days = fold_all(cells), column.numbers(cells)
        fits = folded.str.contains(self.regex)
        is_other = fine_shapes(folded).is_in(self.minorities) & ~fits
        respelt = _written(days, self.format)
        keeps_value = column.numbers(respelt) == days
        # 03/04 is known only among dates that are written with the day and month in one order.
        is_plain = parse_dates(cells, "dmy").eq(parse_dates(cells, "mdy")).fill_null(False)
        is_plain &= ~cells.str.contains(r"^\s*\d\d?\D\d\d?\D\d\d\b|^\d{4}\D\d\d?\s*$|\b\d\b.*\b0\d|\b0\d.*\b\d\b|^\d+$")
        evidence, found = BrokenPattern(self.usual, self.share), {}
        for place in np.flatnonzero(is_other.to_numpy() | np.isinf(days)).tolist():
            if fits[place] or not any(map(str.isdigit, cells[place])):
                found[place] = Doubt(
                    CellKind.UNREADABLE, self.confidence, None, Remark("there is no such date", "not a date")
                )
                continue
            suggestion, is_sure = (
                (respelt[place], is_plain[place])
                if keeps_value[place]
                else mended(cells[place], re.compile(self.regex, re.IGNORECASE).match)
            )
            confidence = self.sure_confidence if is_sure else self.confidence
            proof = Proof.RESPELLING if is_sure and keeps_value[place] else Proof.NONE
            found[place] = Doubt(CellKind.FORMAT, confidence, suggestion, evidence, proof)
        return found


@stored("clock format")
@dataclass(frozen=True)
class ClockFormat:
    column: str
    confidence: float = 0.8

    def doubts(self, rows: TableCells) -> Iterator[Doubted]:
        if len(unreadable := np.flatnonzero(np.isinf(rows.numbers(self.column)))):
            evidence = Remark("the column holds times, and this is none", "not a time")
            yield Doubted(self.column, unreadable, Doubt(CellKind.UNREADABLE, self.confidence, None, evidence))


def fit_date_formats(table: WholeTable, names: Sequence[str]) -> list[DateFormat]:
    """With one pass over all rows; but not over very many, unless the sample shows a second format."""
    checks = [check for name in names if (check := _fit(table.sample, name))]
    minorities: list[set[str]] = [set() for _ in checks]
    is_needed = any(check.share < 1 or table.n_rows <= _MOST_ROWS_FOR_A_PASS for check in checks)
    for batch in table.map(partial(_other_shapes, checks)) if is_needed else ():
        minorities = [set(sorted(known | more)[:_MOST_SHAPES]) for known, more in zip(minorities, batch, strict=True)]
    return [replace(check, minorities=tuple(sorted(shapes))) for check, shapes in zip(checks, minorities, strict=True)]


def _other_shapes(checks: Sequence[DateFormat], rows: TableCells) -> list[set[str]]:
    found = []
    for check in checks:
        text = rows.text(check.column)
        folded = fold_all(text.gather(mismatches(text, check.regex)).unique())
        folded = folded.filter(folded.str.contains(r"\d") & ~folded.str.contains(check.regex))
        found.append(set(fine_shapes(folded.str.head(80)).unique().sort().head(_MOST_SHAPES)))
    return found


def _fit(sample: TableCells, name: str) -> DateFormat | None:
    if sample.series(name).dtype.is_temporal() or (cells := filled_cells(sample, name)).is_empty():
        return None
    shapes = shape_counts(cells)
    usual = [cells.filter(shape=shape) for shape in shapes.filter(pl.col("n") >= pl.max("n") / 3)["shape"].head(3)]
    probe = usual[0].gather_every(1 + len(usual[0]) // 30)
    is_iso = probe["folded"].str.contains(f"^{_ISO}$").sum() > len(probe) / 2
    regex = "^(?:{})$".format("|".join([_ISO if is_iso else date_regex(usual[0]), *map(date_regex, usual[1:])]))
    share = int(cells["n"].filter(cells["folded"].str.contains(regex)).sum()) / int(cells["n"].sum())
    if share < 0.7:
        return None
    days = sample.columns[name].numbers(probe["text"])
    written = (
        _moments(days).to_frame("moment").select(pl.col("moment").dt.to_string(own).alias(own) for own in _FORMATS)
    )
    hits = written.select((pl.all() == probe["text"]).sum()).row(0)
    own_format = _FORMATS[int(np.argmax(hits))] if max(hits) > len(probe) / 2 else None
    return DateFormat(name, regex, usual[0]["text"][0], share, own_format)


def _moments(days: np.ndarray) -> pl.Series:
    seconds = pl.Series(np.where(abs(days) < 3e6, np.rint(days * 86_400), np.nan), nan_to_null=True)
    return (seconds.cast(pl.Int64) * 1000).cast(pl.Datetime("ms"))


def _written(days: np.ndarray, own_format: str | None) -> pl.Series:
    return _moments(days).dt.to_string(own_format) if own_format else pl.Series([None] * len(days), dtype=pl.String)
