"""Which rows that are labelled as totals really hold a sum of the rows above them."""

import re
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
import polars as pl
from numpy.typing import NDArray

from odga.parsing import looks_like_value
from odga.parsing.numbers import PROOF, parse_numbers
from odga.parsing.text import text_of
from odga.read.header import JUDGED_COLUMNS
from odga.read.rows import Rows

FOOTER_ROWS = 8
TOTAL_LABEL = re.compile(
    r"\W*((grand |sub)?totals?( g[eé]n[eé]ral| geral)?|totale|totaal|sum|summe|gesamt(summe|ergebnis)?"
    r"|(?P<mean>average|mean)|(?P<balance>(opening|beginning|closing|ending) balance)|[合总]\s*[计計])\b\W*",
    re.IGNORECASE,
)
_SUBTOTAL_LABEL = r"(?i)total|summe|ergebnis|[小合总]\s*[计計]|汇总"
_LABEL_COLUMNS = 3
_JUDGED_CELLS = 20
_NESTED_GROUPS = 200
# Totals are summed before their terms are rounded, and a mean is shown with few digits.
_SUM_TOLERANCE, _MEAN_TOLERANCE = 0.002, 0.01
_SUM, _N_NONZERO, _N_PRESENT = range(3)


@dataclass
class Sums:
    """The lines of the rows that hold a sum."""

    of_all: set[int] = field(default_factory=set)
    subtotals: set[int] = field(default_factory=set)


def find_sums(batches: Iterable[Rows]) -> Sums:
    """Go through a whole table. A subtotal adds up the rows since some earlier total, or since the start."""
    found, n_groups = Sums(), 0
    readings: list[tuple[int, str]] | None = None
    starts: deque[NDArray[np.float64]] = deque(maxlen=_NESTED_GROUPS)
    running = np.zeros((3, 1))
    for frame, lines in batches:
        readings = readings or _readings(frame)
        if not readings or frame.is_empty():
            continue
        numbers = np.column_stack([_numbers(frame.to_series(place), mark) for place, mark in readings])
        subtotals, footers, done = set(subtotal_places(frame)), _footer_labels(frame), 0
        for place in sorted(subtotals | footers.keys()):
            running = running + _figures(numbers[done:place])
            cells, label = numbers[place], footers.get(place)
            groups = running - np.array([np.zeros_like(running), *starts])
            adds_up = abs(groups[:, _SUM] - cells) < _SUM_TOLERANCE * abs(cells)
            is_telling = (adds_up & (groups[:, _N_NONZERO] > 1)).any(axis=1)
            means = running[_SUM] / running[_N_PRESENT].clip(1)
            is_mean = bool(label and label["mean"] and (abs(means - cells) < _MEAN_TOLERANCE * abs(cells)).any())
            is_subtotal = place in subtotals and adds_up.any()
            if is_telling[0] or is_mean:
                found.of_all.add(int(lines[place]))
            if is_subtotal:
                found.subtotals.add(int(lines[place]))
                n_groups += is_telling[-1]
                starts.append(running)
            elif place in subtotals:  # It stays a row. But it may be a stale total, after which a group begins.
                starts.append(running + _figures(cells[None]))
            done = place + bool(is_subtotal or is_telling[0] or is_mean)
        running = running + _figures(numbers[done:])
    return found if n_groups > 1 else Sums(found.of_all)


def subtotal_places(frame: pl.DataFrame) -> list[int]:
    """The rows that are labelled as totals and leave blank a column that the other rows fill."""
    columns = [frame.to_series(place) for place in range(min(frame.width, JUDGED_COLUMNS))]
    labels = [column for column in columns[:_LABEL_COLUMNS] if column.dtype == pl.String]
    gapped = [column for column in columns if column.has_nulls()]
    # Most columns with gaps are ruled out by their first few, before every label is read.
    gapped = [column for column in gapped if _are_labelled(labels, column.is_null().arg_true().head(_JUDGED_CELLS))]
    gaps = [column.is_null().arg_true() for column in gapped]
    return sorted({place for places in gaps if _are_labelled(labels, places) for place in places})


def label_of(row: Iterable[str]) -> str:
    return next(filter(None, row), "")


def _are_labelled(labels: list[pl.Series], places: pl.Series) -> bool:
    is_labelled = pl.repeat(False, len(places), eager=True)
    for label in labels:
        is_labelled |= label.gather(places).str.contains(_SUBTOTAL_LABEL).fill_null(False)
    return is_labelled.all()


def _footer_labels(frame: pl.DataFrame) -> dict[int, re.Match[str]]:
    rows = enumerate(frame.tail(FOOTER_ROWS).rows(), max(frame.height - FOOTER_ROWS, 0))
    labels = {place: TOTAL_LABEL.match(label_of(text_of(cell).strip() for cell in row)) for place, row in rows}
    return {place: label for place, label in labels.items() if label}


def _readings(frame: pl.DataFrame) -> list[tuple[int, str]]:
    """The columns of numbers, each with every decimal mark that its first cells allow."""
    readings = []
    for place, column in enumerate(frame.get_columns()[:JUDGED_COLUMNS]):
        if column.dtype.is_numeric():
            readings.append((place, "."))
        elif column.dtype == pl.String and any(map(looks_like_value, cells := column.drop_nulls().head(_JUDGED_CELLS))):
            proven = [mark for mark in ".," if cells.str.contains(PROOF[mark]).any()]
            readings += [(place, mark) for mark in (proven if len(proven) == 1 else ".,")]
    return readings


def _numbers(column: pl.Series, mark: str) -> NDArray[np.float64]:
    numbers = (parse_numbers(column, mark) if column.dtype == pl.String else column.cast(pl.Float64)).to_numpy()
    return np.where(np.isfinite(numbers), numbers, np.nan)


def _figures(numbers: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.array([np.nansum(numbers, axis=0), (abs(numbers) > 0).sum(axis=0), (~np.isnan(numbers)).sum(axis=0)])
