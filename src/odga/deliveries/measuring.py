"""From the rows of a table to the figures of its deliveries."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import polars as pl

from odga.deliveries.calendar import dates_of, day_numbers_of, periods_of, span_of, stretches_of
from odga.deliveries.columns import ReadColumn, number_keys
from odga.deliveries.delivery import Delivery
from odga.deliveries.scales import count_reading, share_reading
from odga.encode.encoder import Rows
from odga.encode.table_cells import TableCells
from odga.kernels.matrix import Array
from odga.parsing.levels import key_hashes, mixed_bits

FITTED_DATA = "the fitted data"
KEPT_HASHES = 256
_HASH_BITS = 53  # Every reader of JSON keeps so many.


class Sampled(NamedTuple):
    rows: Rows  # all of them, or a uniform sample
    places: Array  # of those among all, rising
    n_rows: int
    hashes: Array | None = None  # of all rows


class Measured:
    """`table` holds the sampled rows."""

    def __init__(self, table: TableCells, rows: Sampled, is_fitted: bool) -> None:
        _, self._sampled, self._n_rows, self._hashes = rows
        dates = dates_of(table)
        self._times, self._has_clock = day_numbers_of(table) if dates is None else dates, dates is not None
        self._columns = {name: ReadColumn.of(table, name, is_fitted) for name in table.schema.roles if name in table}
        numbers = [name for name, column in self._columns.items() if column.role == "number" and not column.moves_on]
        for left, name in pairwise(numbers):  # Neighbours that are swapped may well have similar values.
            self._columns[name].marks[f"above {left}"] = table.numbers(name) > table.numbers(left)

    def whole(self, name: str) -> Delivery:
        return self._delivery(name, np.arange(len(self._sampled)), self._n_rows, self._hashes)

    def deliveries(self, names: Sequence[str], starts: Sequence[int]) -> Iterator[Delivery]:
        """One for each file. A lone file also gives its periods."""
        for name, (start, stop) in zip(names, pairwise([*starts, self._n_rows]), strict=True):
            rows = np.arange(*np.searchsorted(self._sampled, [start, stop]))
            yield self._delivery(name, rows, stop - start, None if self._hashes is None else self._hashes[start:stop])
        scale = self._n_rows / len(self._sampled)
        for period, name, rows in periods_of(self._times) if len(names) == 1 and self._has_clock else ():
            hashes = self._hashes[rows] if self._hashes is not None and scale == 1 else None
            found = self._delivery(name, rows, scale * len(rows), hashes)
            figures = found.figures | {"sent before": share_reading(0, KEPT_HASHES)}  # Its dates are its own.
            yield replace(found, period=period, figures=figures)

    def _delivery(self, name: str, rows: Array, n_rows: float, hashes: Array | None) -> Delivery:
        times, stretches = self._times[rows], stretches_of(self._times[rows])
        columns = {name: column.figures(rows, times, stretches) for name, column in self._columns.items() if len(rows)}
        found = Delivery(name, columns, {"rows": count_reading(n_rows, len(rows))})
        if self._has_clock and (days := span_of(times)):
            found = _with_days(found, times, *days)
        return found if hashes is None else _with_rows(found, hashes)


def _with_days(delivery: Delivery, times: Array, first: float, last: float) -> Delivery:
    times = times[(times >= first) & (times < last + 1)]
    (days, counts), hours = np.unique(np.floor(times), return_counts=True), np.unique(np.floor(24 * times + 1e-6))
    gaps = days[:-1][np.diff(days) > 1] + 1
    is_daily = not len(gaps) and len(days) >= 7
    # A feed that rests on some days has holidays too. And where rows are few, some days and hours have none by chance.
    leeway = 0 if is_daily or len(days) == 1 else 1 / (4 * len(days))
    errors = [leeway + math.sqrt(math.exp(1 - len(times) / len(each)) / len(each)) for each in (days, hours)]
    figures = {
        "days": (math.log(len(days)), errors[0], 0.0),
        "hours": (math.log(len(hours)), errors[1], 0.0),
        "quietest": share_reading(is_daily * counts.min(), 2 * counts.mean()),
    }
    return replace(delivery, days=(first, last, *gaps[:1].tolist()), figures=delivery.figures | figures)


def _with_rows(delivery: Delivery, hashes: Array) -> Delivery:
    distinct = pl.Series(hashes >> np.uint64(64 - _HASH_BITS)).unique()
    return replace(
        delivery,
        figures=delivery.figures | {"repeats": share_reading(len(hashes) - len(distinct), len(hashes))},
        lowest_hashes=tuple(distinct.bottom_k(KEPT_HASHES).sort()),
        fingerprint=f"{int(hashes.sum()):016x}",
    )


def row_hashes(table: TableCells) -> Array:
    """The same for the same values in any format and order of columns, and for ever. Ignored columns have no part."""
    names, hashes = [name for name in table.schema.roles if name in table], np.zeros(len(table), np.uint64)
    for name, salt in zip(names, key_hashes(pl.Series(names)), strict=True):
        is_read = name in table.columns and table.columns[name].role in ("number", "date", "boolean")
        hashes += mixed_bits((number_keys(table.numbers(name)) if is_read else table.keys(name)) ^ salt)
    return hashes
