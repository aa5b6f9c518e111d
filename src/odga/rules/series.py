"""Whether a table is one or several series with a regular step."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from odga.encode.columns import Column
from odga.encode.schema import Schema
from odga.encode.table_cells import TableCells
from odga.parsing.clocks import DAY

_MOST_TRIED = 20  # columns of each sort
_FEWEST_STEPS = 20  # in a series, on average
_REGULAR, _USUAL = 0.7, 0.98  # the share of steps that are the commonest one; and of anything, what is usual
_SHORTEST_MONTH = 28


@dataclass(frozen=True)
class TimeSeries:
    """Times are whole ticks: months if the step is one or more, and else seconds."""

    schema: Schema
    time: Column
    key: str | None
    is_monthly: bool = False
    step: int = 1
    reach: int = 1  # the longest usual step, such as over a weekend

    @classmethod
    def find(cls, head: TableCells) -> "TimeSeries | None":
        """`head` is the start of the table. A sample would not show the step."""
        roles = head.schema.roles
        times = [column for name, column in head.columns.items() if column.role == "date" or roles[name] == "time"]
        keys = [name for name, role in roles.items() if role in ("category", "group", "identifier") and name in head]
        # A table that is sorted by its key may start with one long series.
        lone = [name for name in keys[:_MOST_TRIED] if name in head.columns and head.text(name).n_unique() == 1]
        for time in times[:_MOST_TRIED]:
            for key in (*lone[:1], None, *keys[:_MOST_TRIED]):
                if series := cls(head.schema, time, key)._with_step(head):
                    return series
        return None

    def ticks(self, table: TableCells) -> pl.DataFrame:
        """The row, key and tick of each row that has a time, in the order of the series."""
        times = table.numbers(self.time.name)
        rows = np.flatnonzero(np.abs(times) < DAY**2)
        ticks = np.rint(times[rows] * DAY).astype(np.int64)
        if self.is_monthly:
            ticks = ticks.astype("M8[s]").astype("M8[M]").astype(np.int64)
        keys = table.text(self.key).fill_null("").gather(rows) if self.key else pl.repeat("", len(rows), eager=True)
        return pl.DataFrame({"row": rows, "key": keys, "tick": ticks}).sort("key", "tick", maintain_order=True)

    def show(self, tick: int) -> str:
        return str(np.datetime64(tick, "M")) if self.is_monthly else self.time.show(tick / DAY)

    def _with_step(self, head: TableCells) -> "TimeSeries | None":
        if self.key and head.text(self.key).n_unique() * _FEWEST_STEPS > len(head):
            return None
        ticks = self.ticks(head)
        steps = (
            ticks.select(pl.col("tick").diff().filter(pl.col("key") == pl.col("key").shift())).to_series().to_numpy()
        )
        if len(steps) < _FEWEST_STEPS or np.mean(steps > 0) < _USUAL:
            return None
        step = int(np.quantile(steps, 0.5, method="lower"))
        if self.time.role == "date" and not self.is_monthly and step >= _SHORTEST_MONTH * DAY:
            return TimeSeries(self.schema, self.time, self.key, is_monthly=True)._with_step(head)
        reach = int(usual_most(steps))
        is_regular = np.mean(steps == step) >= _REGULAR
        return TimeSeries(self.schema, self.time, self.key, self.is_monthly, step, reach) if is_regular else None


def usual_most(values: np.ndarray) -> float:
    return float(np.quantile(values, _USUAL, method="lower"))
