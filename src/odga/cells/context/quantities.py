"""What is held against a context: a cell's value, the ratio of two cells, or the gap between two moments."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from odga.cells.context.scale import spread_of
from odga.encode.columns import Column
from odga.kernels.matrix import Array
from odga.stored import stored

Numbers = Callable[[str], Array]

DAY = 86_400.0


@stored("context value")
@dataclass(frozen=True)
class Value:
    column: str

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.column,)

    @property
    def name(self) -> str:
        return self.column

    def read(self, numbers: Numbers) -> Array:
        return numbers(self.column)

    def show(self, value: float, column: Column) -> str:
        return column.show(value)


@stored("context ratio")
@dataclass(frozen=True)
class Ratio:
    column: str
    partner: str

    @property
    def columns(self) -> tuple[str, ...]:
        return self.column, self.partner

    @property
    def name(self) -> str:
        return f"{self.column} per {self.partner}"

    def read(self, numbers: Numbers) -> Array:
        above, below = numbers(self.column), numbers(self.partner)
        return np.asarray(above / np.where((above > 1e-100) & (below > 1e-100), below, np.nan))

    def show(self, value: float, column: Column) -> str:
        return f"{float(f'{value:.3g}'):,.12g}"


@stored("context gap")
@dataclass(frozen=True)
class Gap:
    """From the partner to the column. Between dates it is in days; between clock times in seconds, over midnight."""

    column: str
    partner: str
    clock_start: float | None = None  # between clock times: the least gap, which is a day short of the greatest

    @property
    def columns(self) -> tuple[str, ...]:
        return self.column, self.partner

    @property
    def name(self) -> str:
        return f"the time from {self.partner} to {self.column}"

    def read(self, numbers: Numbers) -> Array:
        gaps = numbers(self.column) - numbers(self.partner)
        start = self.clock_start
        return np.asarray(np.round(gaps * DAY) / DAY if start is None else (gaps - start) % DAY + start)

    def show(self, value: float, column: Column) -> str:
        seconds = value * DAY if self.clock_start is None else value
        units = (("day", DAY), ("hour", 3600), ("minute", 60), ("second", 1))
        unit, length = next(
            (each for each in units if abs(seconds) >= each[1]), units[0 if column.role == "date" else 2]
        )
        count = round(seconds / length, 1 if abs(seconds) < 10 * length else 0) + 0.0
        return f"{count:,.12g} {unit}{'' if abs(count) == 1 else 's'}"


Quantity = Value | Ratio | Gap


@stored("context extent")
@dataclass(frozen=True)
class Extent:
    """Where a column lies in the whole table. It tells which cell of several is the odd one."""

    is_logarithmic: bool
    centre: float
    spread: float

    @classmethod
    def fit(cls, values: Array, is_logarithmic: bool) -> "Extent":
        scaled = cls(is_logarithmic, 0.0, 1.0)._scaled(values)
        return cls(is_logarithmic, float(np.nanmedian(scaled)), spread_of(scaled) or 1.0)

    def distances(self, values: Array) -> Array:
        """Signed, and in spreads."""
        return (self._scaled(values) - self.centre) / self.spread

    def _scaled(self, values: Array) -> Array:
        return np.log(np.maximum(values, 1e-100)) if self.is_logarithmic else values


def rounded(estimate: float, width: float, grain: float) -> float:
    """With no more digits than its column has and the width of its range deserves, though a small end keeps two."""
    if grain:
        estimate = round(estimate, max(0, round(-math.log10(grain)))) + 0.0
    if not (estimate and 0 < width < math.inf):
        return float(f"{estimate:.6g}")
    digits, own = 1 - math.floor(math.log10(width)), 1 - math.floor(math.log10(abs(estimate)))
    return round(estimate, own if digits < own <= digits + 4 else digits)
