"""A table's time: which column tells it, which others move on with it, and how a long file is cut into periods."""

import re
from collections.abc import Iterator

import numpy as np

from odga.encode.calendar_names import DAY, MONTH, YEAR, is_calendar
from odga.encode.identifiers import name_words
from odga.encode.table_cells import TableCells
from odga.kernels.matrix import Array
from odga.parsing.dates import show_date

PERIOD_DAYS = {"day": 1, "week": 7, "month": 30, "quarter": 91, "year": 365}
_PERIOD_MONTHS = {"month": 1, "quarter": 3, "year": 12}
_FEWEST_PERIODS, _MOST_PERIODS = 3, 12
_STRETCHES = 6


def dates_of(table: TableCells) -> Array | None:
    """Each row's time in days from 1970, if the table has a column of dates, or one each for the year and month.

    Of several, it is the one that the user chose, or else the one that spans the least, as the date of an order does.
    """
    dates = [name for name, column in table.columns.items() if column.role == "date"]
    spans = {name: days[1] - days[0] for name in dates if (days := span_of(table.numbers(name)))}
    # Dates that go together differ a little by chance, and the same one must win in every delivery.
    shortest = [name for name, span in spans.items() if span <= 2 * min(spans.values()) + 1]
    if chosen := [name for name in spans if table.schema.roles[name] == "time"] or shortest:
        return table.numbers(chosen[0])
    year, month, day = (_numbers_named(table, unit) for unit in (YEAR, MONTH, DAY))
    if year is None or month is None:
        return None
    starts = np.nan_to_num((year - 1970) * 12 + month - 1).clip(-(2**20), 2**20).astype("M8[M]").astype("M8[D]")
    days = starts.astype(float) + (0 if day is None else day - 1)
    return np.where((year >= 1000) & (month >= 1) & (month <= 12), days, np.nan)


def day_numbers_of(table: TableCells) -> Array:
    """What orders the rows of a table without dates: NaN, unless a column counts the days."""
    return np.full(len(table), np.nan) if (days := _numbers_named(table, DAY)) is None else days


def _numbers_named(table: TableCells, unit: str) -> Array | None:
    names = (name for name, column in table.columns.items() if column.role == "number" and is_calendar(name))
    return next((table.numbers(name) for name in names if re.search(rf"\b({unit})$", name_words(name))), None)


def span_of(times: Array) -> tuple[float, ...]:
    """The first and the last day, without strays. Empty unless most cells hold a date."""
    days = np.sort(np.floor(times[np.isfinite(times)]))
    if 2 * len(days) <= len(times):
        return ()
    low, high = days[[len(days) // 4, -1 - len(days) // 4]]
    days = days[np.abs(days - (low + high) / 2) <= 2 * (high - low) + 7]
    return float(days[0]), float(days[-1])


def stretches_of(times: Array) -> Array:
    """For each row, in which of a few stretches of time it lies. They hold about as many rows each."""
    return np.asarray(np.searchsorted(np.sort(times), times) * _STRETCHES // max(len(times), 1))


def follows_the_day(keys: Array, times: Array) -> bool:
    """Whether a column changes from day to day but never within one, as a holiday's flag or a rate of exchange."""
    order = np.argsort(times, kind="stable")
    is_same_day, is_same = np.diff(np.floor(times[order].clip(-1e15, 1e15))) == 0, keys[order][1:] == keys[order][:-1]
    return bool(2 * is_same_day.sum() > len(keys) and is_same[is_same_day].all() and not is_same.all())


def periods_of(times: Array) -> Iterator[tuple[str, str, Array]]:
    """The kind, the name and the rows of the latest whole periods of each kind.

    The length of later deliveries is not known yet. A file that covers one period is taken for a delivery itself.
    """
    if not (span := span_of(times)):
        return
    first, last = map(int, span)
    if any(0.7 * days <= last - first + 1 <= 1.05 * days for days in (PERIOD_DAYS["week"], PERIOD_DAYS["month"])):
        return
    for period, days in PERIOD_DAYS.items():
        edges = last + 1 - days * np.arange(_MOST_PERIODS, -1, -1)
        if months := _PERIOD_MONTHS.get(period):
            following = np.datetime64(last + 1 + days // 10, "D").astype("M8[M]").astype(int) // months * months
            edges = (following - months * np.arange(_MOST_PERIODS, -1, -1)).astype("M8[M]").astype("M8[D]").astype(int)
        edges = edges[edges >= first - days // 10]  # A period may begin and end with a holiday.
        places = np.digitize(times, edges) - 1
        found = [(edges[at], rows) for at in range(len(edges) - 1) if len(rows := np.flatnonzero(places == at))]
        if len(found) >= max(_FEWEST_PERIODS, len(edges) // 2):
            yield from ((period, f"the {period} from {show_date(float(start))}", rows) for start, rows in found)
