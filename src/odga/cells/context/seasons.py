"""The cycles of a series: by hour, weekday, day of the month, and month."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from odga.cells.context.ranks import Ranked, medians, runs
from odga.kernels.matrix import Array
from odga.stored import stored

_LEAST_GAIN = 0.1
_FEWEST_TURNS = 1.9


class Period(NamedTuple):
    days: float
    n_phases: int
    can_be_smooth: bool


PERIODS = {
    "hour": Period(1.0, 24, True),
    "weekday": Period(7.0, 7, False),
    "hour of the week": Period(7.0, 168, True),
    "day of the month": Period(30.44, 31, False),
    "month": Period(365.25, 12, True),
}


def on_calendar(period: str, days: Array) -> tuple[Array, Array]:
    """The number of each moment's turn of the cycle, and its position within that turn, in phases."""
    days = days + 1e-7  # Rounding must not put a full hour into the one before.
    length, n_phases, _ = PERIODS[period]
    if length <= 7:
        turns, part = np.divmod((days + 3) / length, 1)  # Day 0 was a Thursday.
        return turns, part * n_phases
    months = np.floor(days).astype("M8[D]").astype("M8[M]")
    start, end = (month.astype("M8[D]").astype(np.int64) for month in (months, months + 1))
    if period == "month":
        return months.astype(np.int64) // 12, months.astype(np.int64) % 12 + (days - start) / (end - start)
    return months.astype(np.int64), np.where(days >= end - 1, 30, days - start)  # The last day is one phase.


@stored("context season")
@dataclass(frozen=True)
class Season:
    period: str
    offsets: Array  # series by phases; a single row if all series share it
    is_smooth: bool  # the moments lie closer than the phases, so the offsets are interpolated
    widths: Array  # for each phase: by what factor it scatters more than its neighbours, as a peak may

    def widened(self, days: Array, distances: Array) -> "Season":
        """`distances` are the rows' from their curves, in spreads."""
        ranked = Ranked.of(self._phases(days), distances, len(self.widths))
        return replace(self, widths=np.where(ranked.sizes > 2, np.fmax(ranked.quantile(0.5) / 0.8, 1), 1))

    def width_at(self, days: Array) -> Array:
        return np.asarray(self.widths[self._phases(days)])

    def _phases(self, days: Array) -> Array:
        return on_calendar(self.period, days)[1].astype(np.int64)

    def at(self, series: Array, days: Array) -> Array:
        _, positions = on_calendar(self.period, days)
        rows, n_phases = series if len(self.offsets) > 1 else 0, self.offsets.shape[1]
        phases, part = np.divmod(positions - 0.5, 1) if self.is_smooth else (np.floor(positions), 0.0)
        before, after = (self.offsets[rows, (phases.astype(np.int64) + step) % n_phases] for step in (0, 1))
        return np.asarray(before + (after - before) * part, np.float64)


def fit_seasons(series: Array, days: Array, values: Array, n_series: int) -> tuple[tuple[Season, ...], float]:
    """The seasons that help to predict rows which they have not seen; and by what factor they flatter the others.

    The rows are in the order of series and time.
    """
    same = series[1:] == series[:-1]
    spacing = float(np.median(np.diff(days)[same]))
    span = float(np.median(np.bincount(series[1:][same], np.diff(days)[same])[series]))
    seasons, flattery = [], 1.0
    for name, period in PERIODS.items():
        if span < _FEWEST_TURNS * period.days - spacing or spacing > 0.6 * period.days:
            continue
        turns, positions = on_calendar(name, days)
        is_smooth = period.can_be_smooth and spacing < 0.6 * period.days / period.n_phases
        drift = _slopes(series, days, values, n_series, period.days)[series] * (days - days[0])
        for n_rows in sorted({1, n_series}):
            phases = positions.astype(np.int64) + series % n_rows * period.n_phases
            if n_rows * period.n_phases > 2 * len(values):
                continue
            if found := _offsets(runs(series, turns), phases, values - drift, n_rows * period.n_phases):
                offsets = found[0].reshape(n_rows, -1).astype(np.float32)
                seasons.append(Season(name, offsets, is_smooth, np.ones(period.n_phases)))
                values, flattery = values - seasons[-1].at(series, days), flattery * found[1]
    return tuple(seasons), flattery


def _slopes(series: Array, days: Array, values: Array, n_series: int, period: float) -> Array:
    """Each series' growth per day, from values one period apart, which the season does not touch."""
    axis = series * (np.ptp(days) + 2 * period) + days
    within = series.take(np.searchsorted(axis, axis + period), mode="wrap") == series
    within &= axis + period <= axis[-1]
    rises = np.interp(axis + period, axis, values) - values
    return np.asarray(np.nan_to_num(medians(series[within], rises[within], n_series)) / period)


def _offsets(turns: Array, phases: Array, values: Array, n_phases: int) -> tuple[Array, float] | None:
    """Tukey's median polish of turns against phases, or None if the phases predict too little."""
    offsets = np.zeros(n_phases)
    for polish in range(2):
        rest = values - medians(turns, values - offsets[phases], turns[-1] + 1)[turns]
        ranked = Ranked.of(phases, rest, n_phases)
        middle = (ranked.sizes - 1) / 2
        # Of two middle values the smaller one counts, so one row of two cannot make a season.
        offsets = np.nan_to_num(np.clip(0, ranked.at(np.floor(middle)), ranked.at(np.ceil(middle))))
        offsets[ranked.sizes < 2] = 0
        lower, median, upper = (ranked.at(middle + step)[phases] for step in (-0.5, 0, 0.5))
        of_others = np.select([rest > median, rest < median], [lower, upper], (lower + upper) / 2)
        errors = np.abs(rest - np.where(ranked.sizes[phases] > 1, of_others, 0))
        cap = np.quantile(np.abs(rest), 0.9)  # so that a few wild rows do not hide the gain
        if not polish and np.sum(np.abs(rest) - errors) <= _LEAST_GAIN * np.minimum(np.abs(rest), cap).sum():
            return None
    honest, flattered = (np.minimum(each, cap).sum() for each in (errors, np.abs(rest - offsets[phases])))
    return offsets, float(np.clip(honest / (flattered or 1.0), 1, 2))
