"""What is held against a context: a cell's value, the ratio of two cells, or the gap between two moments."""

from dataclasses import dataclass

import numpy as np

from odga.cells.rows import CellRows
from odga.encode.columns import Column
from odga.kernels.matrix import Array
from odga.parsing.clocks import DAY, HOUR
from odga.parsing.dates import YEARS, show_date
from odga.stored import stored

_MAX_YEAR = 10_000


@stored("value")
@dataclass(frozen=True)
class Quantity:
    """A cell's own value."""

    columns: tuple[str, ...]

    @property
    def name(self) -> str:
        return self.columns[0]

    @property
    def is_derived(self) -> bool:
        return len(self.columns) > 1

    def read(self, rows: CellRows) -> Array:
        return rows.numbers(self.columns[0])

    def show(self, value: float, column: Column) -> str:
        return column.show(value)


@stored("ratio")
@dataclass(frozen=True)
class Ratio(Quantity):
    @property
    def name(self) -> str:
        return " per ".join(self.columns)

    def read(self, rows: CellRows) -> Array:
        above, below = map(rows.numbers, self.columns)
        return np.asarray(above / np.where((above > 1e-100) & (below > 1e-100), below, np.nan))

    def show(self, value: float, column: Column) -> str:
        text = f"{float(f'{value:.3g}'):,.12g}"
        return text.translate(str.maketrans(".,", ",.")) if column.decimal == "," else text


@stored("gap")
@dataclass(frozen=True)
class Gap(Quantity):
    """From the second column to the first. Between dates it is in days; between clock times in seconds."""

    clock_start: float | None = None  # between clock times: the least gap, which is a day short of the greatest

    @property
    def name(self) -> str:
        return "the time from {1} to {0}".format(*self.columns)

    def read(self, rows: CellRows) -> Array:
        gaps, start = np.subtract(*map(rows.numbers, self.columns)), self.clock_start
        return np.asarray(np.round(gaps * DAY) / DAY if start is None else (gaps - start) % DAY + start)

    def show(self, value: float, column: Column) -> str:
        seconds = value * DAY if self.clock_start is None else value
        units = ("day", DAY), ("hour", HOUR), ("minute", 60), ("second", 1)
        unit, length = next(
            (each for each in units if abs(seconds) >= each[1]), units[0 if column.role == "date" else 2]
        )
        count = round(seconds / length, 1) + 0.0
        return f"{count:,.12g} {unit}{'' if abs(count) == 1 else 's'}"


@stored("axis")
@dataclass(frozen=True)
class Axis:
    """What a curve runs along."""

    columns: tuple[str, ...]  # one, or a year and a month
    is_time: bool
    is_calendar: bool = False  # It is read as days since 1970, and may have seasons.

    @property
    def name(self) -> str:
        return " and ".join(self.columns)

    def read(self, rows: CellRows) -> Array:
        if len(self.columns) == 1:
            return rows.numbers(self.columns[0])
        years, months = map(rows.numbers, self.columns)
        is_proper = (np.abs(years) < _MAX_YEAR) & (months >= 1) & (months <= 12)
        counted = np.where(is_proper, years * 12 + months - 1, 0).astype("m8[M]")
        return np.where(is_proper, (np.datetime64("0000-01") + counted).astype("M8[D]").astype(np.float64), np.nan)

    def is_moment(self, time: float, rows: CellRows) -> bool:
        """Whether a reader knows it for a date, a year or an hour without the column's name."""
        column = rows.column(self.columns[0])
        is_year = YEARS[0] <= time <= YEARS[1]
        return self.is_time and (self.is_calendar or column.role == "date" or column.clock or is_year)

    def show(self, time: float, rows: CellRows) -> str:
        if len(self.columns) > 1:
            return show_date(time)[:7]
        column = rows.column(self.columns[0])
        return column.show(float(f"{time:.6g}") if column.role == "number" and time % 1 else time)


def are_years(low: float, high: float) -> bool:
    return bool(YEARS[0] <= low < high <= YEARS[1] and low % 1 == high % 1 == 0)
