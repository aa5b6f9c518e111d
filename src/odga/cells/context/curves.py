"""Where each series' values lie at each time."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from odga.cells.context.levels import Expectation
from odga.cells.context.local_lines import NEIGHBOURS, local_lines
from odga.cells.context.ranks import Ranked, medians
from odga.cells.context.rule import GroupedRows
from odga.cells.context.scale import Scale
from odga.cells.context.seasons import Season, fit_seasons
from odga.cells.context.tail import prior_rows, shrunk_spreads
from odga.cells.context.timeline import Timeline
from odga.kernels.matrix import Array
from odga.stored import stored

_FEWEST_PEERS = 5  # series that can show a shock to be common to all
_STRIDES_IN_SERIES = 60  # A run of wrong values is seen if it is at most two strides long.
_LONG_SERIES = 30
_WILD_DISTANCE, _RUN_DISTANCE = 4.0, 6.0


@dataclass(frozen=True)
class Knots:
    """A series' rows at one time, or in one short stretch of time. They are in the order of series and time."""

    series: Array
    times: Array
    values: Array
    scatters: Array  # of the rows about the value; 0 for a single row
    n_series: int


@stored("context curves")
@dataclass(frozen=True)
class Curves:
    """Each knot holds what the other knots expect of it, so that no row vouches for itself."""

    time: Timeline
    step: float  # rows share a knot within a stretch of this length
    seasons: tuple[Season, ...]
    # For each knot:
    times: Array
    centres: Array  # without the seasons
    spreads: Array
    # For each series:
    sizes: Array  # in knots; 0 if it has no curve
    freedoms: Array
    slopes: Array  # at its end
    wanders: Array  # how much its slope varies, over a stretch of the length of its reach
    reaches: Array

    @classmethod
    def fit(cls, knots: Knots, time: Timeline, step: float, scale: Scale, least_spread: float) -> "Curves":
        series, times = knots.series, knots.times
        seasons, flattery = fit_seasons(series, times, knots.values, knots.n_series) if time.is_calendar else ((), 1.0)
        values = knots.values - sum(season.at(series, times) for season in seasons)
        sizes = np.bincount(series, minlength=knots.n_series)
        # Where most knots are single rows, their errors show the rows' scatter, and a second row may be the wrong one.
        among_rows = medians(series, knots.scatters, knots.n_series)
        floors = np.maximum(among_rows[series], np.maximum(least_spread, scale.rounding(knots.values)))
        centres, spreads, freedoms = _bands(knots, values, np.ones_like(sizes), floors, flattery)
        course = _course(series, times, centres, sizes)
        if sizes.max() >= _LONG_SERIES:
            # The rows of a wrong run would vouch for each other, so each is held against distant neighbours too.
            strides = np.where(sizes >= _LONG_SERIES, np.maximum(2, sizes // _STRIDES_IN_SERIES), 1)
            far_centres, far_spreads, _ = _bands(knots, values, strides, floors, flattery)
            in_run = np.abs(values - far_centres) / far_spreads > np.maximum(
                _RUN_DISTANCE, np.abs(values - centres) / spreads
            )
            centres, spreads = np.where(in_run, far_centres, centres), np.where(in_run, far_spreads, spreads)
        distances, widened = np.abs(values - centres) / spreads, []
        for season in seasons:
            widened.append(season.widened(times, distances))
            distances /= widened[-1].width_at(times)
        bands = centres.astype(np.float32), spreads.astype(np.float32)
        return cls(time, step, tuple(widened), times, *bands, sizes, freedoms, *course)

    def expect(self, rows: GroupedRows, values: Array) -> Expectation:
        return self.at(rows.groups, self.time.read(rows.numbers))

    def at(self, series: Array, times: Array) -> Expectation:
        """Away from the knots the spread widens. Further out than the table's period is long, nothing is known."""
        start, length = self._period
        known = (series >= 0) & (self.sizes[series] > 0) & (np.abs(times - start - length / 2) <= 1.5 * length)
        series, times = np.where(known, series, self.sizes.argmax()), np.where(known, times, start)
        last = self.ends[series] - 1
        after = np.clip(np.searchsorted(self._axis, self._on_axis(series, times)), last - self.sizes[series] + 2, last)
        early, late = self.times[after - 1], self.times[after]
        part = np.clip((times - early) / (late - early), 0, 1)
        centres = self.centres[after - 1] * (1 - part) + self.centres[after] * part
        centres += self.slopes[series] * np.maximum(times - late, 0)
        centres += sum(season.at(series, times) for season in self.seasons)
        nearest = after - (part < 0.5)
        away = np.maximum(np.abs(times - self.times[nearest]) - self.step / 2, 0)
        # Before the start no slope is followed, so it counts as a doubt.
        doubt = self.wanders[series] + np.abs(self.slopes[series]) * (times < early)
        spreads = np.hypot(self.spreads[nearest], doubt * np.sqrt(away * (self.reaches[series] + away)))
        for season in self.seasons:
            spreads *= season.width_at(times)
        return Expectation(np.where(known, centres, np.nan), spreads, self.freedoms[series], self.sizes[series])

    @cached_property
    def ends(self) -> Array:
        return np.cumsum(self.sizes)

    @cached_property
    def _period(self) -> tuple[float, float]:
        return float(self.times.min()), float(np.ptp(self.times))

    @cached_property
    def _axis(self) -> Array:
        return self._on_axis(np.repeat(np.arange(len(self.sizes)), self.sizes), self.times)

    def _on_axis(self, series: Array, times: Array) -> Array:
        """All series end to end, so that one search finds every row's knots."""
        start, length = self._period
        return series * (4 * length) + (times - start)


def _bands(knots: Knots, values: Array, strides: Array, floors: Array, flattery: float) -> tuple[Array, Array, Array]:
    """Each knot's centre and spread, and each series' degrees of freedom."""
    series = knots.series
    centres, scatters, leverages = local_lines(series, knots.times, values, strides)
    distances = np.abs(values - centres) / leverages
    # A wild value must not widen a short series' spread, neither itself nor by bending its neighbours' lines.
    is_wild = distances > _WILD_DISTANCE * np.maximum(np.maximum(scatters, floors), np.quantile(distances, 0.7))
    if is_wild.any() and len(values) < _LONG_SERIES * len(np.unique(series)):
        tamed = np.where(is_wild, centres, values)
        distances = np.abs(tamed - local_lines(series, knots.times, tamed, strides).centres) / leverages
    errors = Ranked.of(series, distances, knots.n_series)
    present = errors.sizes > 0
    spreads, freedoms = np.ones((2, knots.n_series))
    own, sizes = flattery * errors.quantile(0.7)[present] / 1.04, errors.sizes[present]
    # In a short series one wrong value bends the lines of all the others.
    own = np.where(sizes > NEIGHBOURS, own, np.minimum(own, np.median(own)))
    own, own_freedoms = np.maximum(own, medians(series, floors, knots.n_series)[present]), sizes - 2.0
    prior = prior_rows(own, own_freedoms)
    spreads[present], freedoms[present] = shrunk_spreads(own, own_freedoms, prior), prior + own_freedoms
    spreads = np.maximum(np.maximum(spreads[series], scatters) * leverages, floors)
    # A holiday or a crisis that throws most series off their curves is no fault of any one.
    _, moments, n_peers = np.unique(knots.times, return_inverse=True, return_counts=True)
    if n_peers.max() >= _FEWEST_PEERS:
        shocks = medians(moments, np.abs(values - centres) / spreads, len(n_peers))
        spreads *= np.where(n_peers >= _FEWEST_PEERS, np.maximum(shocks, 1), 1)[moments]
    return centres, spreads, freedoms


def _course(series: Array, times: Array, centres: Array, sizes: Array) -> tuple[Array, Array, Array]:
    """Each series' slope in its last third, how far its slopes stray from that, and the time over which they do."""
    places = np.arange(len(series)) - (np.cumsum(sizes) - sizes)[series]
    lags = np.maximum(sizes // 8, 1)[series]
    later = np.flatnonzero(places >= lags)
    earlier, series = later - lags[later], series[later]
    spans = times[later] - times[earlier]
    moves = (centres[later] - centres[earlier]) / spans
    recent = places[later] >= 2 * sizes[series] // 3
    slopes = medians(series[recent], moves[recent], len(sizes))
    wanders = Ranked.of(series, np.abs(moves - slopes[series]), len(sizes)).quantile(0.7)
    return slopes, wanders, medians(series, spans, len(sizes))
