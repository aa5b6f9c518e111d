"""A running total never falls."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from odga.cells.expectation import ODD, RULE_ODDS, ColumnExpectation, Facts, Reading
from odga.cells.expectations.knots import Knots
from odga.cells.quantities import Axis, Quantity
from odga.cells.rows import CellRows
from odga.cells.scale import TAIL
from odga.cells.suspects import CellKind, Relation, Remark
from odga.cells.tally import Groups
from odga.kernels.matrix import Array
from odga.stored import stored


@stored("running total")
@dataclass(frozen=True)
class RunningTotal(ColumnExpectation):
    family, kind = "total", CellKind.TIME

    column: str
    groups: Groups
    axis: Axis
    knots: Knots
    values: Array
    rises: int
    falls: int

    @classmethod
    def fit(
        cls, quantity: Quantity, groups: Groups, axis: Axis, knots: Knots, values: Array, sizes: Array
    ) -> Iterator["RunningTotal"]:
        """`sizes` are the rows of each knot."""
        steps = np.diff(values)[np.diff(knots.series) == 0]
        rises, falls = int(np.sum(steps > 0)), int(np.sum(steps < 0))
        if rises > RULE_ODDS * (falls + 1) and np.median(sizes) == 1:
            yield cls(quantity.name, groups, axis, knots, values, rises, falls)

    @property
    def context(self) -> tuple[str, ...]:
        return self.groups.columns + self.axis.columns

    @property
    def lesson(self) -> tuple[str, str] | None:
        return (self.column, f"expected never to fall over {self.axis.name}") if self.relation else None

    @property
    def relation(self) -> Relation | None:
        names, n = (self.column, *self.axis.columns, *self.groups.columns), len(self.values)
        return Relation("rising", names, None, n - self.falls, n) if self.falls <= TAIL * n + 1 else None

    def read(self, rows: CellRows, column: str) -> Reading:
        numbers, times, knots = rows.numbers(column), self.axis.read(rows), self.knots
        series, after, is_known = knots.around(self.groups.places(rows), times)
        before = after - (knots.times[after] >= times) - (knots.times[after - 1] >= times)
        after = after + (knots.times[after] <= times) - (knots.times[after - 1] > times)

        def value_at(places: Array) -> Array:
            is_there = is_known & (places >= knots.firsts[series]) & (places <= knots.lasts[series])
            return np.where(is_there, self.values.take(places, mode="clip"), np.nan)

        earlier, later = value_at(before), value_at(after)
        fall, excess = earlier - numbers, numbers - later
        breach = np.fmax(fall, excess)
        misfit = np.where(breach > 0, ODD + np.log(self.rises / (self.falls + 1)), breach * 0)

        def facts() -> Facts:
            around = np.array([value_at(before - 2), value_at(before - 1), earlier, later, value_at(after + 1)])
            step = np.fmax.reduce(np.abs([around[1] - around[0], around[2] - around[1], around[-1] - around[-2]]))
            return {
                "breach in steps": breach / (step + 1e-9),
                "share of value": breach / (np.abs(numbers) + 1e-9),
                "is fall": fall > 0,
                # The row is to blame if its neighbours are in order without it; they are if it fits the next ones.
                "neighbours' rise": (later - earlier) / (step + 1e-9),
                "breach of next": np.fmax(around[1] - numbers, numbers - around[-1]) / (step + 1e-9),
                "falls": self.falls,
                "share of falls": self.falls / self.rises,
            }

        def remark(row: int) -> Remark:
            has_fallen, show = bool(fall[row] > 0), rows.column(column).show
            other = f"{show(earlier[row])} before" if has_fallen else f"{show(later[row])} next"
            group = rows.group_name(self.groups.columns, row)
            how_often = "seldom" if self.falls > 1 else "otherwise never"
            words = f"it {how_often} falls over {self.axis.name}, but {group or 'it'} has {other}"
            return Remark(words, "breaks a running total", direction="below" if has_fallen else "above")

        return Reading(misfit, facts, remark)
