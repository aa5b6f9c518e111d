"""The cycles of a series: by hour, weekday, day of the month, and month."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from odga.cells.ranks import medians, runs
from odga.kernels.matrix import Array
from odga.stored import stored

_WORTHWHILE, _CAP = 0.85, 0.98  # of the steps between rows that a season leaves; and of the steps that count in full


class Period(NamedTuple):
    days: float
    n_phases: int
    can_be_smooth: bool


PERIODS = {
    "hour": Period(1, 24, True),
    "weekday": Period(7, 7, False),
    "hour of the week": Period(7, 7 * 24, True),
    "day of the month": Period(365 / 12, 31, False),
    "month": Period(365, 12, True),
}


def on_calendar(period: str, days: Array) -> tuple[Array, Array]:
    """The number of each moment's turn of the cycle, and its position within that turn, in phases."""
    days = days + 1e-7  # Rounding must not put a full hour into the one before.
    length, n_phases, _ = PERIODS[period]
    if length <= 7:
        turns, part = np.divmod((days - _FIRST_MONDAY) / length, 1)
        return turns, part * n_phases
    months = np.floor(days).astype("M8[D]").astype("M8[M]")
    start, end = (month.astype("M8[D]").astype(np.int64) for month in (months, months + 1))
    if period == "month":
        return months.astype(np.int64) // 12, months.astype(np.int64) % 12 + (days - start) / (end - start)
    return months.astype(np.int64), np.where(days >= end - 1, n_phases - 1, days - start)  # The last day is one phase.


_FIRST_MONDAY = np.datetime64("1970-01-05").astype(np.int64)


@stored("season")
@dataclass(frozen=True)
class Season:
    period: str
    offsets: Array  # series by phases; a single row if all series share it
    is_smooth: bool  # the moments lie closer than the phases, so the offsets are interpolated

    def at(self, series: Array, days: Array) -> Array:
        _, positions = on_calendar(self.period, days)
        rows, n_phases = series if len(self.offsets) > 1 else 0, self.offsets.shape[1]
        phases, part = np.divmod(positions - 1 / 2, 1) if self.is_smooth else (np.floor(positions), 0.0)
        before, after = (self.offsets[rows, (phases.astype(np.int64) + step) % n_phases] for step in (0, 1))
        return np.asarray(before + (after - before) * part, np.float64)


def fit_seasons(series: Array, days: Array, values: Array) -> tuple[Season, ...]:
    """Those that make the steps from row to row smaller. The rows are in the order of series and time."""
    same, seasons = series[1:] == series[:-1], list[Season]()
    spacing, n_series = float(np.median(np.diff(days)[same])), int(series[-1]) + 1
    along = series * 2 * np.ptp(days) + days

    def roughness(rest: Array) -> float:
        steps = np.abs(np.diff(rest)[same])
        return float(np.minimum(steps, np.quantile(steps, _CAP)).mean())

    for name, period in PERIODS.items():
        if np.ptp(days) < 2 * period.days or 2 * spacing > period.days:
            continue
        turns, positions = on_calendar(name, days)
        turns, is_smooth = runs(series, turns), period.can_be_smooth and 2 * spacing < period.days / period.n_phases
        for n_rows in sorted({1, n_series}):
            phases, found = positions.astype(np.int64) + series % n_rows * period.n_phases, np.zeros(len(values))
            if 2 * (n_fitted := np.count_nonzero(np.bincount(phases))) >= len(values):
                continue
            for _ in range(2):  # as in Tukey's median polish
                middles, levels = (medians(turns, each, turns[-1] + 1) for each in (along, values - found))
                trend = np.interp(along, middles, levels)
                offsets = np.nan_to_num(medians(phases, values - trend, n_rows * period.n_phases))
                found = offsets[phases]
            season = Season(name, offsets.reshape(n_rows, -1).astype(np.float32), is_smooth)
            rest = values - season.at(series, days)
            if roughness(rest) < _WORTHWHILE * roughness(values) * (1 - n_fitted / len(values)):
                values, seasons = rest, [*seasons, season]
    return tuple(seasons)
