"""The time along which a curve runs."""

from dataclasses import dataclass

import numpy as np

from odga.cells.context.quantities import Numbers
from odga.encode.columns import Column
from odga.kernels.matrix import Array
from odga.parsing.dates import show_date
from odga.stored import stored


@stored("context timeline")
@dataclass(frozen=True)
class Timeline:
    column: str
    is_calendar: bool  # It is read as days since 1970, and may have seasons.
    month: str | None = None  # If so, `column` holds the year.

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.column,) if self.month is None else (self.column, self.month)

    @property
    def name(self) -> str:
        return " and ".join(self.columns)

    def read(self, numbers: Numbers) -> Array:
        if self.month is None:
            return numbers(self.column)
        years, months = numbers(self.column), numbers(self.month)
        is_proper = (years >= 1) & (years <= 9999) & (months >= 1) & (months <= 12)
        counted = np.where(is_proper, (years - 1970) * 12 + months - 1, 0).astype("m8[M]")
        return np.where(is_proper, (np.datetime64("1970-01") + counted).astype("M8[D]").astype(np.float64), np.nan)

    def show(self, time: float, column: Column) -> str:
        return column.show(time) if self.month is None else show_date(time)[:7]
