"""The hour and the weekday of a moment, in the whole table or for its key."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from odga.cells.expectation import ColumnExpectation, Facts, Reading, misfit_of
from odga.cells.expectations.seasons import on_calendar
from odga.cells.plots import CyclePlot, LazyPlot
from odga.cells.rows import CellRows
from odga.cells.scale import FEW_ROWS, FEW_VALUES
from odga.cells.search import MOST_COMBINED, Search
from odga.cells.suspects import CellKind, Remark
from odga.cells.tally import Groups
from odga.kernels.matrix import Array
from odga.parsing.clocks import DAY
from odga.stored import stored

_WEEKDAYS = "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"
_BINS = {"hour": 2 * 24, "weekday": 7}
_REACH = 3  # half hours
_MOST_WEEKS = 104  # Days further apart may count as one, which bounds the tally.


@stored("cycle")
@dataclass(frozen=True)
class Cycle(ColumnExpectation):
    family, kind = "cycle", CellKind.TIME

    column: str
    period: str  # "hour" or "weekday"
    groups: Groups
    counts: Array  # groups by bins: rows
    occasions: Array  # likewise. A hundred invoices of one Monday are one occasion, and no habit of Mondays.

    @property
    def context(self) -> tuple[str, ...]:
        return self.groups.columns

    @property
    def keys(self) -> tuple[str, ...]:
        return self.groups.columns

    @property
    def lesson(self) -> tuple[str, str] | None:
        return f"the {self.period} of {self.column}", f"judged within {self.groups.name}" if self.keys else "checked"

    def read(self, rows: CellRows, column: str) -> Reading:
        groups, bins = self.groups.places(rows), _bins(rows, column, self.period)
        at = groups, np.nan_to_num(bins).astype(np.int64)
        rates = np.where((groups < 0) | np.isnan(bins), np.nan, self._rates[at])

        def facts() -> Facts:
            rarer = np.searchsorted(*self._ranked[:1], rates, "right")
            return {
                "rate": rates,
                "distance": self._distances[at],
                "distance in widths": self._distances[at] / np.sum(self._distances == 0, axis=1)[groups],
                "own": self.occasions[at],
                "near": self._near[at],
                "support": self.occasions.sum(axis=1)[groups],
                "share as rare": np.append(0, self._ranked[1])[rarer],
                "is hour": self.period == "hour",
                "keyed": len(self.keys),
            }

        def remark(row: int) -> Remark:
            name, zone = rows.group_name(self.keys, row), rows.column(column).zone_label
            return self._remark(int(groups[row]), int(bins[row]), name, zone)

        # Other views take 23:59 for the far end of a line.
        return Reading(misfit_of(rates**2), facts, remark, can_excuse=np.full(len(rows), rows.column(column).clock))

    def _remark(self, group: int, place: int, name: str, zone: str) -> Remark:
        counts, n_bins = self.counts[group], _BINS[self.period]
        is_usual = (counts > 0) & (self._distances[group] == 0)
        if self.period == "hour":
            onward = (place + np.arange(n_bins)) % n_bins
            first, last = np.flatnonzero(is_usual[onward])[[0, -1]]
            start, n_usual = "", counts[onward[first : last + 1]].sum()
            usual = f"between {_clock(onward[first])} and {_clock(onward[last] + 1)}{zone}"
            labels = tuple("" if each % 12 else _clock(each) for each in range(n_bins))
        else:
            days = np.flatnonzero(is_usual)
            start, n_usual, names = (
                f"that is a {_WEEKDAYS[place]}{zone and f' in{zone}'}, and ",
                counts[days].sum(),
                [_WEEKDAYS[day] for day in days],
            )
            is_run = len(days) > 2 and days[-1] - days[0] == len(days) - 1
            usual, labels = (
                f"on {f'{names[0]} to {names[-1]}' if is_run else ' or '.join(names)}",
                tuple(day[:3] for day in _WEEKDAYS),
            )
        words = f"{start}{n_usual:,} of {counts.sum():,} rows{name and f' of {name}'} fall {usual}"
        title = f"{'on' if start else 'at'} an unusual {self.period}{name and f' for its {self.groups.name}'}"
        plot = CyclePlot(
            f"{self.column}{name and f' of {name}'} by {self.period}{zone}", place, tuple(counts.tolist()), labels
        )
        return Remark(words, title, usual, self.period).plotted(LazyPlot(plot))

    @cached_property
    def _near(self) -> Array:
        """The occasions within an hour and a half of each bin, or on its weekday."""
        steps = range(-_REACH, _REACH + 1) if self.period == "hour" else [0]
        return np.asarray(sum(np.roll(self.occasions, step, axis=1) for step in steps), np.float64)

    @cached_property
    def _rates(self) -> Array:
        """Of each bin without the row itself, beside the bin of a usual row."""
        usual = np.sum(self._near * self.occasions, axis=1, keepdims=True) / self.occasions.sum(axis=1, keepdims=True)
        return np.asarray((np.maximum(self._near, 1) - 1 / 2) / usual)

    @cached_property
    def _distances(self) -> Array:
        """Of each bin from the nearest usual one, round the clock."""
        is_usual = self._rates >= self._rates.max(axis=1, keepdims=True) / FEW_ROWS
        steps = np.arange(is_usual.shape[1] // 2 + 1)
        return np.asarray(
            np.argmax([np.roll(is_usual, step, 1) | np.roll(is_usual, -step, 1) for step in steps], axis=0)
        )

    @cached_property
    def _ranked(self) -> tuple[Array, Array]:
        order = np.argsort(self._rates, axis=None)
        return self._rates.ravel()[order], np.cumsum(self.counts.ravel()[order]) / self.counts.sum()


@dataclass(frozen=True)
class CyclePlan:
    column: str
    period: str
    keys: tuple[str, ...]

    @property
    def columns(self) -> tuple[str, ...]:
        return self.column, *self.keys

    def entries(self, rows: CellRows) -> pl.DataFrame:
        weeks = rows.numbers(self.column) // 7 % _MOST_WEEKS if self.period == "weekday" else 0.0
        return pl.DataFrame(
            {"key": rows.joint_keys(self.keys), "bin": _bins(rows, self.column, self.period), "week": weeks}
        )

    def fitted(self, tally: pl.DataFrame, sample: CellRows) -> Iterator[Cycle]:
        groups, tally = Groups.of(self.keys, tally, 2 * FEW_ROWS)
        counts, days = np.zeros((2, len(groups), _BINS[self.period]), np.uint32)
        at = tally["key"].to_numpy(), tally["bin"].to_numpy().astype(np.int64)
        np.add.at(counts, at, tally["n"].to_numpy().astype(np.uint32))
        np.add.at(days, at, np.uint32(1))
        if len(groups):
            yield Cycle(self.column, self.period, groups, counts, days if self.period == "weekday" else counts)


def plan(search: Search) -> Iterator[CyclePlan]:
    sample = search.sample
    columns = map(sample.column, search.scales)
    moments = [column.name for column in columns if column.role == "date" or (column.clock and not column.in_minutes)]
    for name in moments[:MOST_COMBINED]:
        for period, n_bins in _BINS.items():
            bins = _bins(sample, name, period)
            if (period == "weekday" and sample.column(name).clock) or search.codes[name].max() < 2 * FEW_VALUES:
                continue
            counts = np.bincount(bins[~np.isnan(bins)].astype(np.int64), minlength=n_bins)
            if period == "hour" and (
                2 * counts[0] > counts.sum() or (sample.column(name).clock and np.nanmax(sample.numbers(name)) > DAY)
            ):
                continue
            if counts.min() * FEW_ROWS < counts.mean() or sample.column(name).clock:
                yield CyclePlan(name, period, ())
            if key := search.key_of(np.exp(2j * np.pi * bins / n_bins), name):
                yield CyclePlan(name, period, (key,))


def _bins(rows: CellRows, column: str, period: str) -> Array:
    _, positions = on_calendar(period, rows.numbers(column) / (DAY if rows.column(column).clock else 1))
    return np.asarray(np.floor(positions * (2 if period == "hour" else 1)) % _BINS[period])


def _clock(half_hours: int) -> str:
    return f"{half_hours // 2}:{'30' if half_hours % 2 else '00'}"
