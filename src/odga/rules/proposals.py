"""The rules that a column may have. A rule must be likely to hold in new rows, and not merely hold in these."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import Any

import numpy as np
import polars as pl

from odga.cells.suspects import Relation
from odga.encode.table_cells import TableCells
from odga.kernels.matrix import Array

_FEWEST_ROWS = 30
_MANY_ROWS = 300  # From here on, what has not happened in so many rows is rare enough.
_MOST_VALUES, _HEAP = 40, 8
_STRAYS = 0.002  # of a column, that may lie beyond its limits
# Limits that a column's name suggests. A scale's own top must be seen as a heap of rows.
_NAMED = {
    r"age( years?| yrs)?": (0, 120),
    r"month": (1, 12),
    r"hour": (0, 24),
    r"lat(itude)?": (-90, 90),
    r"(lon|lng|long|longitude)": (-180, 360),
    r".*(%|\bpct|\bpercent(age)?).*": (0, 100),
}
_TOPS = (1, 5, 7, 10, 12, 31, 100)
_CLASSES = {"[0-9]": "9", "[A-Z]": "A", "[a-z]": "a"}


def proposals(table: TableCells, name: str, is_doubted: Array) -> Iterator[tuple[str, Any]]:
    """Keys of the rules file, and their values. `is_doubted` marks the cells that are probably wrong."""
    role, is_filled = table.schema.roles[name], table.keys(name) != 0
    if is_filled.sum() < _FEWEST_ROWS:
        return
    if is_filled.all() and (len(table) >= _MANY_ROWS or all(table.keys(other).all() for other in table.columns)):
        yield "blank", False
    texts = table.text(name).filter(is_filled & ~is_doubted)
    if role == "number" and not table.columns[name].clock:
        numbers = table.numbers(name)[~is_doubted]
        yield from _bounds(name, np.sort(numbers[np.isfinite(numbers)]))
    elif role in ("category", "group") and (values := _values(texts)):
        yield "values", values
    elif role in ("category", "group", "identifier") and (pattern := _pattern(texts)):
        yield "pattern", pattern


def is_likely_to_last(relation: Relation, table: TableCells) -> bool:
    """A price that happens to be above a weight is no rule. A part sometimes equals its whole, or is named like it."""
    roles = [table.schema.roles[name] for name in relation.columns]
    if relation.kind == "unique":  # Measurements differ by chance, and so do moments that keep no regular step.
        return _is_regular(table.numbers(relation.columns[0])) if roles == ["date"] else "number" not in roles
    if relation.kind == "follows":  # Where a count has many values, its equal ones are mostly one row over again.
        keys = (table.keys(name) for name in relation.columns[1:] if table.schema.roles[name] == "number")
        return all(len(np.unique(own)) <= _MOST_VALUES for own in keys)
    if relation.kind != "order" or table.columns[relation.columns[0]].role == "date":
        return relation.kind != "rising"
    (upper, lower), (some, others) = map(table.numbers, relation.columns), map(_words, relation.columns)
    has_ties = np.count_nonzero((upper == lower) & (upper != 0)) >= _HEAP
    return len(table) >= _MANY_ROWS / 3 and bool(has_ties or {*some} & {*others})


def _is_regular(days: Array) -> bool:
    steps = np.diff(np.sort(days[np.isfinite(days)]))
    return bool(2 * np.quantile(steps, 1 / _HEAP) > np.median(steps))


def _words(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+|%", name)]


def _bounds(name: str, numbers: Array) -> Iterator[tuple[str, int]]:
    """Natural limits. The largest value seen is none."""
    if (n := len(numbers)) < _FEWEST_ROWS:
        return
    low, middle, high = numbers[[int(_STRAYS * n), n // 2, -1 - int(_STRAYS * n)]]
    words = " ".join(_words(name))
    for pattern, (least, most) in _NAMED.items():
        # A percentage of growth has no limits, and a long tail tells of ages in months.
        if re.fullmatch(pattern, words) and least <= low and high + (n < _MANY_ROWS) * (high - middle) / 2 <= most:
            yield from {"min": least, "max": 1 if high <= 1 < most and least == 0 else most}.items()
            return
    counts = dict(zip(*np.unique(numbers, return_counts=True), strict=True))
    # Temperatures merely have not gone below zero yet. Amounts pile up above it, or keep well away.
    if low >= 0 and (
        n >= _MANY_ROWS or counts.get(0, 0) > 1 or low > middle - low or high - middle > 2 * (middle - low)
    ):
        # Rare counts are mostly 0 or 1.
        is_scale = high in _TOPS and counts[high] >= _HEAP and sum(value <= high for value in counts) > 3
        yield "min", int(is_scale and low == 1 and counts[low] >= _HEAP)
        if is_scale or (n >= _MANY_ROWS and len(counts) > _FEWEST_ROWS and 0.9 < high <= 1):
            yield "max", int(np.ceil(high))


def _values(texts: pl.Series) -> list[str]:
    """Where some levels are seen only once or twice, others have not been seen yet."""
    counts = texts.alias("text").value_counts().sort("text")
    is_closed = counts["count"].min() >= (3 if len(texts) >= _MANY_ROWS else _HEAP) if len(counts) else False  # type: ignore[operator]
    return counts["text"].to_list() if is_closed and len(counts) <= _MOST_VALUES else []


def _pattern(texts: pl.Series) -> str | None:
    """Of codes that all have one shape. Bare numbers may grow a digit, and words have no shape."""
    shapes = texts.unique()
    for own, mark in _CLASSES.items():
        shapes = shapes.str.replace_all(own, mark)
    if len(shapes) < _FEWEST_ROWS or shapes.n_unique() > 1 or re.fullmatch("[Aa ]*a[Aa ]*", shape := shapes[0]):
        return None
    if not re.search("[9A]", shape) or (re.fullmatch(r"[-9.,]+", shape) and not texts.str.starts_with("0").any()):
        return None
    classes = {mark: own for own, mark in _CLASSES.items()}
    runs = (
        (classes.get(mark, re.sub(r"([.^$*+?()\[\]{}|\\])", r"\\\1", mark)), len(list(run)))
        for mark, run in groupby(shape)
    )
    return "".join(part if length == 1 else f"{part}{{{length}}}" for part, length in runs)
