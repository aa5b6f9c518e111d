"""A number beside those of its series at nearby times, or of the rows with a like value in a partner column."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import polars as pl

from odga.cells.expectation import USUAL, Expectation
from odga.cells.expectations.bands import Band, Banded, BandPlan, shrunk
from odga.cells.expectations.knots import Knots
from odga.cells.expectations.seasons import Season, fit_seasons
from odga.cells.expectations.totals import RunningTotal
from odga.cells.local_lines import FEWEST_POINTS, local_lines
from odga.cells.plots import CurvePlot, LazyPlot
from odga.cells.quantities import Axis, Quantity
from odga.cells.ranks import medians, runs
from odga.cells.rows import CellRows
from odga.cells.scale import FEW_ROWS, FEW_VALUES, TAIL, Misses, Scale, spread_of
from odga.cells.search import Found, Search
from odga.cells.suspects import CellKind, Remark
from odga.cells.tally import Groups, carried_out
from odga.encode.table_cells import FrameScan, WholeTable
from odga.kernels.matrix import Array
from odga.stored import stored
from odga.wording import rounded_outward

MOST_KNOTS = 1_000_000  # of all curves together
_STRETCHES, _LONG_SERIES = 7, 360  # over which the slopes of a series are taken; knots
_MOST_PLOTTED, _MOST_COARSE_KNOTS = 30, 60


@stored("curves")
@dataclass(frozen=True)
class Curves(Banded):
    """Each knot holds what the other knots expect of it, so that no row vouches for itself."""

    family, kind = "curve", CellKind.TIME

    axis: Axis
    knots: Knots
    seasons: tuple[Season, ...]
    # For each knot:
    centres: Array  # without the seasons
    spreads: Array
    # For each series:
    slopes: Array  # at its end
    wanders: Array  # how much its slope varies
    extremes: Array  # the lowest and the highest value of all series

    @property
    def context(self) -> tuple[str, ...]:
        return self.groups.columns + self.axis.columns

    @property
    def lesson(self) -> tuple[str, str] | None:
        within, cycles = self.groups.name, " and ".join(dict.fromkeys(season.period for season in self.seasons))
        how = f"judged over {self.axis.name}{within and f' within {within}'}{cycles and f', by {cycles}'}"
        return (self.quantity.name, how) if self.is_natural else None

    def kind_in(self, rows: CellRows, column: str) -> CellKind:
        return self.kind if self.axis.is_time else CellKind.MISFIT

    def band(self, rows: CellRows, scaled: Array) -> Band:
        return self.at(self.groups.places(rows), self.axis.read(rows))

    def at(self, series: Array, times: Array) -> Band:
        """Away from the knots the spread widens."""
        knots = self.knots
        series, after, is_known = knots.around(series, times)
        early, late = knots.times[after - 1], knots.times[after]
        times = np.where(is_known, times, early)
        part = np.clip((times - early) / (late - early), 0, 1)
        nearest = after - (2 * part < 1)
        away = np.maximum(np.abs(times - knots.times[nearest]) - knots.step, 0)
        centres = self.centres[after - 1] * (1 - part) + self.centres[after] * part
        centres += self.slopes[series] * (np.maximum(times - late, 0) + np.minimum(times - early, 0))
        centres += sum(season.at(series, times) for season in self.seasons)
        spreads = np.hypot(self.spreads[nearest], np.hypot(self.wanders, self.slopes / 2)[series] * away)
        from_end = np.minimum(nearest - knots.firsts[series], knots.lasts[series] - nearest)
        facts = {
            "from end": from_end,
            "time": self.axis.is_time,
            "keyed": len(self.groups.columns),
            "coarse": knots.step > 0,
        }
        return Band(np.where(is_known, centres, np.nan), spreads, knots.sizes[series], facts)

    def remark(self, rows: CellRows, row: int, band: Band, value: float) -> Remark:
        series, time = int(self.groups.places(rows)[row]), float(self.axis.read(rows.at(np.array([row])))[0])
        ends, shown = self._ends(band.centre[row], band.spread[row]), self.axis.show(time, rows)
        if rows.column(self.columns[0]).role == "number":
            ends = rounded_outward(*self.scale.possible(ends), *self.extremes)
        basis = f"around {shown}" if self.axis.is_moment(time, rows) else f"where {self.axis.name} is about {shown}"
        remark = self.worded(rows, row, value, ends, basis, f" at that {self.axis.name}")
        return remark.plotted(LazyPlot(partial(self._plot, rows, row, series, time, value)))

    def _ends(self, centre: Array, spread: Array) -> Array:
        width = USUAL * self.misses.unit * spread
        return self.scale.backward([centre - width, centre + width]).clip(*self.extremes)

    def _plot(self, rows: CellRows, row: int, series: int, time: float, value: float) -> CurvePlot:
        own = self.knots.times[self.knots.series == series]
        place, name = int(np.searchsorted(own, time)), rows.group_name(self.groups.columns, row)
        times = np.union1d(own[max(place - _MOST_PLOTTED, 0) : place + _MOST_PLOTTED], [time])
        lows, highs = map(tuple, self._ends(*self.at(np.full(len(times), series), times)[:2]).tolist())
        title = f"{self.quantity.name}{name and f' of {name}'} over {self.axis.name}"
        labels = (
            self.quantity.show(value, rows.column(self.columns[0])),
            *(self.axis.show(t, rows) for t in (times[0], times[-1])),
        )
        return CurvePlot(title, time, value, tuple(times.tolist()), lows, highs, labels)  # type: ignore[arg-type]


@dataclass(frozen=True)
class CurvesPlan(BandPlan):
    axis: Axis
    axis_scale: Scale  # Rows share a knot where their times, on this scale, round to one number.
    is_coarse: bool
    needs_season: bool

    @property
    def columns(self) -> tuple[str, ...]:
        return super().columns + self.axis.columns

    def entries(self, rows: CellRows) -> pl.DataFrame:
        times = self.axis.read(rows)
        if self.is_coarse:
            times = self.axis_scale.backward(np.rint(self.axis_scale.forward(times)))
        return super().entries(rows).insert_column(1, pl.Series("time", times))

    def fitted(self, tally: pl.DataFrame, sample: CellRows) -> Iterator[Expectation]:
        tally = tally.filter(pl.col("time").n_unique().over("key") >= FEWEST_POINTS)
        groups, tally = Groups.of(self.keys, tally, FEWEST_POINTS)
        if not len(groups):
            return
        keys, times, rows, highs = (tally[name].to_numpy() for name in ("key", "time", "n", "high"))
        scaled, among = self.scaled(tally), runs(keys, times)
        firsts = np.flatnonzero(np.diff(among, prepend=-1))
        series, times, sizes = keys[firsts], times[firsts], np.bincount(among, rows)
        values = medians(among, scaled, len(firsts), rows)
        knots = Knots(times, np.bincount(series), self.is_coarse * float(np.median(np.abs(np.diff(times)))))
        if self.axis.is_time and not self.is_coarse and self.is_natural:
            yield from RunningTotal.fit(self.quantity, groups, self.axis, knots, highs[firsts], sizes)
        seasons = fit_seasons(series, times, values) if self.axis.is_calendar else ()
        if self.needs_season and not seasons:
            return
        offsets = sum((season.at(series, times) for season in seasons), np.zeros(len(times)))
        centres, scatters, leverages = local_lines(series, times, values - offsets)
        # What many series do at one time, as in a crisis, is expected of each.
        _, moments, n_series = np.unique(times, return_inverse=True, return_counts=True)
        centres += (medians(moments, values - offsets - centres, len(n_series)) * (n_series > FEW_VALUES))[moments]
        centres = np.where(sizes > FEW_ROWS, values - offsets, centres)
        misses = np.abs(scaled - (centres + offsets)[among]) / leverages[among]
        own = shrunk(2 * medians(keys, misses, len(groups), rows), knots.sizes, spread_of(misses))[series]
        # Where a knot has rows enough, they show its own scatter.
        own = shrunk(2 * medians(among, misses, len(times), rows), (sizes > FEW_ROWS) * sizes, own)
        spreads = np.maximum(np.hypot(own, scatters) * leverages, self.least_spreads(values))
        curves = Curves(
            *(self.quantity, self.scale, groups, Misses.of(np.zeros(0)), self.is_natural, self.axis, knots, seasons),
            centres.astype(np.float32),
            spreads.astype(np.float32),
            *_course(knots, centres),
            np.array([tally["low"].min(), tally["high"].max()], np.float64),
        )
        yield replace(curves, misses=Misses.of(curves.missed_by(sample)))


def _course(knots: Knots, centres: Array) -> tuple[Array, Array]:
    """Each series' slope in its second half, and how far its slopes stray from that."""
    places, lags = np.arange(len(centres)) - knots.firsts[knots.series], 1 + knots.sizes[knots.series] // _STRETCHES
    later = np.flatnonzero(places >= lags)
    earlier, series = later - lags[later], knots.series[later]
    moves = (centres[later] - centres[earlier]) / (knots.times[later] - knots.times[earlier])
    recent = 2 * places[later] >= knots.sizes[series] - 1
    slopes = medians(series[recent], moves[recent], len(knots.sizes))
    return slopes, 2 * medians(series, np.abs(moves - slopes[series]), len(knots.sizes))


def _a_season_apart(search: Search, quantity: Quantity, found: Found) -> Found:
    """Rows that lie a week, a year of months or a day of hours apart may be more alike than neighbours."""
    values, (groups, order) = search.quantities[quantity], search.grouped(found.context)
    lagged = (search.pairs(groups * ~np.isnan(values), order, lag) for lag in (1, 7, 12, 24))
    enough = [pairs for pairs in lagged if 2 * len(pairs[0]) > len(found.pairs[0])]
    best = min(enough, key=lambda pairs: np.abs(values[pairs[0]] - values[pairs[1]]).mean(), default=found.pairs)
    return found._replace(pairs=best)


def plan(search: Search, n_rows: int) -> Iterator[CurvesPlan]:
    sample = search.sample
    pairs = [(each, found) for each in search.quantities if not each.is_derived for found in search.axes_for(each)]
    for quantity, found in pairs:
        axis, keyed = found.context.axis, search.keys_for(quantity, 1)[:1]
        assert axis
        is_better = found.beats(keyed[0] if keyed and found.context.keys else None)
        if not (is_better or axis.is_time):
            continue
        times = axis.read(sample)
        scale = Scale.fit(times[~np.isnan(times)], may_bend=not axis.is_time)
        n_times, affordable = len(np.unique(times)), MOST_KNOTS // len(search.scales) // max(found.n_groups, 1)
        if n_times * 2 > len(sample):
            n_times = n_times * n_rows // len(sample)
        parts = BandPlan.parts(
            search, quantity, _a_season_apart(search, quantity, found) if axis.is_calendar else found
        )
        span = np.ptp(np.nanquantile(scale.forward(times), [TAIL / 2, 1 - TAIL / 2]))
        # Coarse knots follow a partner column, and show a run of wrong values, which would vouch for each other.
        wants_coarse = is_better and (not axis.is_time or n_times > _LONG_SERIES)
        for n_knots in [affordable] * axis.is_time + [_MOST_COARSE_KNOTS] * wants_coarse:
            stretch = replace(scale, spread=scale.spread * (span or 1) / max(n_knots, FEWEST_POINTS))
            own = CurvesPlan(*parts, axis, stretch, n_times > n_knots, not (is_better or search.given["time"]))
            # A season that a long table's sample does not show is not worth a pass over all rows.
            is_long = own.needs_season and n_rows > FEW_VALUES * len(sample)
            if not is_long or any(carried_out([own], WholeTable(sample.table, FrameScan(sample.table.frame)))):
                yield own
