"""A column that repeats the year, month, day or hour of a date."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from odga.cells.expectation import ODD, RULE_ODDS, ColumnExpectation, Facts, Reading, quoted
from odga.cells.rows import CellRows
from odga.cells.search import MOST_COMBINED, Search
from odga.cells.suspects import CellKind, Relation, Remark
from odga.encode.calendar_names import comes_round
from odga.kernels.matrix import Array
from odga.parsing.clocks import DAY
from odga.stored import stored

_UNITS = {"year": ("Y", None), "month": ("M", "Y"), "day": ("D", "M"), "hour": ("h", "D")}


@stored("date part")
@dataclass(frozen=True)
class DatePart(ColumnExpectation):
    family, kind = "formula", CellKind.MISFIT

    column: str
    date: str
    part: str
    n_broken: int
    n_rows: int

    @property
    def context(self) -> tuple[str, ...]:
        return (self.date,)

    @property
    def lesson(self) -> tuple[str, str] | None:
        return self.column, f"expected to be the {self.part} of {self.date}"

    @property
    def relation(self) -> Relation:
        sql = f"{quoted(self.column)} = extract({self.part} from {quoted(self.date)})"
        return Relation("formula", (self.column, self.date), sql, self.n_rows - self.n_broken, self.n_rows)

    def read(self, rows: CellRows, column: str) -> Reading:
        implied = _part(rows.numbers(self.date), self.part)
        misses = np.abs(rows.numbers(column) - implied)

        def facts() -> Facts:
            return {
                "miss in grains": misses,
                "share broken": self.n_broken / self.n_rows,
                "is result": True,
                "parts": 1,
            }

        def remark(row: int) -> Remark:
            words = f"in other rows it is the {self.part} of {self.date}, which is {rows.shown(self.date, row)}"
            return Remark(words, f"is not the {self.part} of {self.date}", f"{implied[row]:.0f}")

        misfit = np.where(misses > 0, ODD + np.log(self.n_rows / (self.n_broken + 1)), misses)
        return Reading(misfit, facts, remark, lambda: implied)


def _part(days: Array, part: str) -> Array:
    moments, (unit, within) = np.rint(days * DAY).astype("M8[s]"), _UNITS[part]
    start = np.datetime64("0000") if within is None else moments.astype(f"M8[{within}]")
    counted = moments.astype(f"M8[{unit}]") - start.astype(f"M8[{unit}]")
    return np.where(np.isnan(days), np.nan, counted.astype(np.int64) + (part in ("month", "day")))


def fit(search: Search, passing: Sequence[str]) -> Iterator[DatePart]:
    sample = search.sample
    dates = [name for name in search.scales if sample.column(name).role == "date"]
    wholes = [*passing, *(name for name in search.repeating if name in search.scales and name not in dates)]
    for date, part in product(dates[:MOST_COMBINED], _UNITS):
        implied = _part(sample.numbers(date), part)
        for name in wholes:
            misses = np.abs(sample.numbers(name) - implied)
            broken, by_chance = (
                int(np.sum(each > 0)) for each in (misses, np.abs(sample.numbers(name)[search.shuffled] - implied))
            )
            if RULE_ODDS * (broken + 1) < by_chance:
                yield DatePart(name, date, part, broken, int(np.sum(misses >= 0)))


def passing_parts(sample: CellRows, names: Sequence[str]) -> list[str]:
    """Days or months that have not come round twice. One January's 15th says nothing of the next month's."""
    roles = sample.table.schema.roles
    parts = [name for name in names if roles[name] == "number" and comes_round(name)]
    dates = [name for name in names if sample.column(name).role == "date"][:MOST_COMBINED]
    orders = [np.argsort(sample.numbers(date), kind="stable") for date in dates if parts]

    def is_passing(keys: Array) -> bool:
        return any(np.count_nonzero(np.diff(keys[order])) < 2 * len(np.unique(keys)) for order in orders)

    return [name for name in parts if is_passing(sample.keys(name))]
