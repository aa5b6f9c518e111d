"""The order of two dates, and the time that follows the fitted period."""

from dataclasses import dataclass

import numpy as np

from odga.cells.context.evidence import WrongOrder
from odga.cells.context.quantities import Extent
from odga.cells.context.rule import GroupedRows, Objection
from odga.cells.suspects import CellKind, Suspect
from odga.kernels.matrix import Array
from odga.stored import stored
from odga.surprise import FENCE

_FEWEST_ROWS = 20
_MOST_REVERSED = 0.05


@stored("context order")
@dataclass(frozen=True)
class Order:
    start: str
    end: str
    extents: tuple[Extent, Extent]
    usual_gap: float
    least_surprise: float = FENCE + 2

    @classmethod
    def fit(cls, rows: GroupedRows, start: str, end: str) -> "Order | None":
        """If the gaps stop short at zero. Gaps that merely thin out there, as between plan and fact, have no order."""
        starts, ends = rows.numbers(start), rows.numbers(end)
        gaps = (ends - starts)[~np.isnan(ends - starts)]
        if np.sum(gaps > 0) < _FEWEST_ROWS or np.sum(gaps < 0) > max(_MOST_REVERSED * len(gaps), 3):
            return None
        near = max(np.quantile(gaps[gaps >= 0], 0.1), gaps[gaps > 0].min())
        just_after, just_before = np.sum((gaps >= 0) & (gaps <= near)), np.sum((gaps < 0) & (gaps >= -near))
        # Dates of two periods that never meet are in order by accident.
        overlap = np.nanquantile(starts, 0.9) > np.nanquantile(ends, 0.1) or gaps.min() < 0
        # Where start and end were swapped, the reversed gaps mirror the proper ones, and few of them are short.
        is_thinning = just_before > max(0.05 * just_after, 0.6 * np.sum(gaps < 0), 3)
        if is_thinning or not overlap:
            return None
        return cls(start, end, (Extent.fit(starts, False), Extent.fit(ends, False)), float(np.median(gaps[gaps > 0])))

    @property
    def columns(self) -> tuple[str, ...]:
        return self.start, self.end

    def lesson(self, key: str) -> tuple[str, str] | None:
        return self.end, f"expected after {self.start}"

    def surprise(self, rows: GroupedRows) -> Array:
        starts, ends = rows.numbers(self.start), rows.numbers(self.end)
        # A bare date stands for its whole day.
        shortfalls = np.where(ends % 1 == 0, np.floor(starts), starts) - ends
        return np.where(shortfalls > 0, self.least_surprise + np.log1p(np.abs(shortfalls) / self.usual_gap), np.nan)

    def vouches(self, rows: GroupedRows) -> dict[str, Array]:
        return {}

    def suspects(self, rows: GroupedRows, odd: Array, objection: Objection) -> list[Suspect]:
        late, early = (
            extent.distances(rows.numbers(name)) for name, extent in zip(self.columns, self.extents, strict=True)
        )
        surprises, found = self.surprise(rows), []
        for row in odd.tolist():
            blames_end = bool(late[row] <= max(-early[row], 2))
            column, partner = (self.end, self.start) if blames_end else self.columns
            evidence = WrongOrder(partner, rows.text(partner, row), blames_end)
            found.append(Suspect(row, column, float(surprises[row]), CellKind.TIME, 0.5, None, evidence))
        return found


@stored("context sequel")
@dataclass(frozen=True)
class Sequel:
    """Time goes on: for as long again as the fitted period, a later date is ordinary."""

    time: str
    after: float
    until: float

    @classmethod
    def fit(cls, rows: GroupedRows, time: str) -> "Sequel":
        times = rows.numbers(time)
        low, high = period_of(times)
        first, last = np.quantile(times[(times >= low) & (times <= high)], [0, 1]).tolist()
        return cls(time, last, last + max(last - first, 31 if rows.cells.columns[time].role == "date" else 0))

    @property
    def columns(self) -> tuple[str, ...]:
        return ()

    def lesson(self, key: str) -> tuple[str, str] | None:
        return None

    def surprise(self, rows: GroupedRows) -> Array:
        return np.broadcast_to(-np.inf, len(rows.groups))

    def vouches(self, rows: GroupedRows) -> dict[str, Array]:
        times = rows.numbers(self.time)
        return {self.time: (times > self.after) & (times <= self.until)}

    def suspects(self, rows: GroupedRows, odd: Array, objection: Objection) -> list[Suspect]:
        return []


def period_of(times: Array) -> tuple[float, float]:
    """Wide enough for all proper times, but not for a stray 1900 or 2205."""
    early, late = np.nanquantile(times, [0.05, 0.95]).tolist()
    return early - (late - early) / 2, late + (late - early) / 2
