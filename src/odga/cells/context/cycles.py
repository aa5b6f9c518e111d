"""The hour and the weekday of a moment, in the whole table or for its key."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from odga.cells.context.evidence import OddMoment
from odga.cells.context.quantities import DAY, Numbers
from odga.cells.context.rule import GroupedRows, Objection, Rule, finite_numbers
from odga.cells.context.seasons import on_calendar
from odga.cells.context.tally import Tally
from odga.cells.plots import CyclePlot
from odga.cells.suspects import CellKind, Suspect
from odga.encode.table_cells import TableCells
from odga.kernels.matrix import Array
from odga.stored import stored
from odga.surprise import FENCE

_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_HALF_HOURS = 48
_WEEKS = 104  # Days further apart may count as one, which bounds the tally.
_MOST_GROUPS = 20_000
_FEWEST_ROWS = 8
_COMPANY_ROWS, _COMPANY_SHARE = 3, 0.015
_RARE_DAY = 1 / 12  # of a usual day's rows
_MOST_ODD_SHARE = 0.012  # If more rows fall on rare days, those days are just quiet.


@stored("context phase")
@dataclass(frozen=True)
class Phase:
    """Where in the day or the week a column's moments fall."""

    column: str
    cycle: str  # "hour" or "weekday"
    is_clock: bool = False  # The column holds seconds since midnight, and no dates.

    @property
    def n_bins(self) -> int:
        return _HALF_HOURS if self.cycle == "hour" else len(_WEEKDAYS)

    def read(self, numbers: Numbers) -> Array:
        days = numbers(self.column) / (DAY if self.is_clock else 1)
        _, positions = on_calendar(self.cycle, days)
        return np.asarray(np.floor(positions * (2 if self.cycle == "hour" else 1)) % self.n_bins)


@stored("context cycle rule")
@dataclass(frozen=True)
class CycleRule:
    phase: Phase
    counts: Array  # groups by bins
    surprises: Array  # likewise

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.phase.column,)

    def lesson(self, key: str) -> tuple[str, str] | None:
        return f"the {self.phase.cycle} of {self.phase.column}", f"judged within {key}" if key else "checked"

    def surprise(self, rows: GroupedRows) -> Array:
        bins = self.phase.read(rows.numbers)
        found = self.surprises[rows.groups, np.nan_to_num(bins).astype(np.int64)]
        return np.where((rows.groups >= 0) & ~np.isnan(bins), found, np.nan)

    def vouches(self, rows: GroupedRows) -> dict[str, Array]:
        """Other views take 23:59 for the far end of a line."""
        is_usual = self.surprise(rows) <= FENCE / 2
        return dict.fromkeys((*self.columns, *rows.keys) if self.phase.is_clock else (), is_usual)

    def suspects(self, rows: GroupedRows, odd: Array, objection: Objection) -> list[Suspect]:
        bins, surprises = self.phase.read(rows.numbers), self.surprise(rows)
        return [
            Suspect(row, self.phase.column, float(surprises[row]), CellKind.TIME, 0.2, None, evidence)
            for row in odd.tolist()
            for evidence in [self._evidence(rows, row, int(bins[row]))]
        ]

    def _evidence(self, rows: GroupedRows, row: int, place: int) -> OddMoment:
        counts, surprises = self.counts[rows.groups[row]], self.surprises[rows.groups[row]]
        is_usual = (counts > 0) & (surprises <= max(FENCE / 3, surprises[counts > 0].min()))
        cycle, name = self.phase.cycle, rows.group_name(row)
        if cycle == "hour":
            onward = (place + np.arange(_HALF_HOURS)) % _HALF_HOURS
            first, last = np.flatnonzero(is_usual[onward])[[0, -1]]
            own, n_usual = "", counts[onward[first : last + 1]].sum()
            usual = f"between {_clock(onward[first])} and {_clock(onward[last] + 1)}"
            labels = tuple("" if bin % 12 else _clock(bin) for bin in range(_HALF_HOURS))
        else:
            days = np.flatnonzero(is_usual)
            own, n_usual, names = _WEEKDAYS[place], counts[days].sum(), [_WEEKDAYS[day] for day in days]
            is_run = len(days) > 2 and days[-1] - days[0] == len(days) - 1
            usual = f"on {f'{names[0]} to {names[-1]}' if is_run else ' or '.join(names)}"
            labels = tuple(day[:3] for day in _WEEKDAYS)
        title = f"{self.phase.column}{name and f' of {name}'} by {cycle}"
        plot = CyclePlot(title, place, tuple(counts.tolist()), labels)
        return OddMoment(" and ".join(rows.keys), name, cycle, own, usual, int(n_usual), int(counts.sum()), plot)


@dataclass(frozen=True)
class CyclePlan:
    keys: tuple[str, ...]
    phase: Phase

    def entries(self, cells: TableCells) -> tuple[Array, dict[str, Array]]:
        bins = self.phase.read(partial(finite_numbers, cells))
        if self._counts_days:
            bins = bins + self.phase.n_bins * (finite_numbers(cells, self.phase.column) // 7 % _WEEKS)
        return bins, {}

    @property
    def _counts_days(self) -> bool:
        """A key's rows come in batches, and a hundred invoices of one Monday are no habit of Mondays."""
        return bool(self.keys) and self.phase.cycle == "weekday"

    def rules(self, tally: Tally, n_groups: int, sample: GroupedRows, n_plans: int) -> list[Rule]:
        if n_groups > _MOST_GROUPS:
            return []
        counts, days = np.zeros((2, n_groups, self.phase.n_bins), np.int64)
        places = tally.keys, tally.bins % self.phase.n_bins
        np.add.at(counts, places, tally.figures["rows"])
        np.add.at(days, places, 1)
        known = counts.sum(axis=1) >= _FEWEST_ROWS
        if not known.any():
            return []
        surprises = np.full(counts.shape, np.nan, np.float32)
        oddities = (_of_hours if self.phase.cycle == "hour" else _of_weekdays)(
            (days if self._counts_days else counts)[known]
        )
        surprises[known] = np.where(oddities > 0.1, FENCE * oddities, -FENCE)  # A usual moment lifts no row's score.
        is_odd = surprises > FENCE
        if self.phase.cycle == "weekday" and counts[is_odd].sum() > max(_MOST_ODD_SHARE * counts.sum(), 4):
            return []
        return (
            [CycleRule(self.phase, counts.astype(np.uint32), surprises)] if is_odd.any() or self.phase.is_clock else []
        )


def _of_hours(counts: Array) -> Array:
    """How far round the clock each bin must reach to find company, as a share of the limit."""
    sizes = counts.sum(axis=1, keepdims=True)
    company = 1 + np.maximum(_COMPANY_ROWS, _COMPANY_SHARE * sizes)  # and the row itself
    reached, distances = counts.copy(), np.zeros(counts.shape, np.int64)
    for step in range(1, _HALF_HOURS // 2):
        distances += reached < company
        reached += np.roll(counts, step, axis=1) + np.roll(counts, -step, axis=1)
    at_most = np.cumsum(np.bincount(distances.ravel(), counts.ravel()))
    far = np.searchsorted(at_most, at_most[-1] - max(0.02 * at_most[-1], _COMPANY_ROWS + 1))
    usual = (np.minimum(distances, 8) * counts).sum(axis=1, keepdims=True) / sizes
    return np.asarray(distances / (3.5 + 2 * np.maximum(far, 2 * usual)))


def _of_weekdays(counts: Array) -> Array:
    """How rare each day is without the row itself, as a share of the limit."""
    usual = np.square(counts, dtype=np.float64).sum(axis=1, keepdims=True) / counts.sum(axis=1, keepdims=True)
    rates = (np.maximum(counts - 1, 0) + 0.5) / usual
    return np.asarray(np.log(rates) / np.log(_RARE_DAY))


def _clock(bin: int) -> str:
    return f"{bin // 2}:{30 * (bin % 2):02}"
