"""From the tallies of a quantity to its rules."""

from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from odga.cells.context.curves import Curves, Knots
from odga.cells.context.levels import Levels
from odga.cells.context.local_lines import FEWEST_POINTS
from odga.cells.context.number_rule import NumberRule
from odga.cells.context.number_style import NumberStyle
from odga.cells.context.quantities import Extent, Quantity, Ratio, Value
from odga.cells.context.ranks import Ranked
from odga.cells.context.rule import GroupedRows, Rule, finite_numbers
from odga.cells.context.scale import Scale
from odga.cells.context.tail import Tail
from odga.cells.context.tally import N_BINS, Tally
from odga.cells.context.timeline import Timeline
from odga.encode.table_cells import TableCells
from odga.kernels.matrix import Array
from odga.surprise import FENCE

_FEWEST_JUDGED = 8
_EVEN_BINS = 2**15  # further from the centre, bins widen, which bounds their number
_FEW_KNOTS = 1000
_PARTS = 1024  # of the least spread: the unit in which values are summed as whole numbers


@dataclass(frozen=True)
class LevelPlan:
    keys: tuple[str, ...]
    quantity: Quantity
    scale: Scale
    least_spread: float
    bin_width: float
    is_code: bool  # If so, an odd one says no more than that it or its key is wrong.

    def scaled(self, cells: TableCells) -> Array:
        return np.clip(self.scale.forward(self.quantity.read(partial(finite_numbers, cells))), -1e30, 1e30)

    def with_power(self, power: float) -> "LevelPlan":
        middle = self.scale.backward([0.0])
        scale = replace(self.scale, power=power, unit=float(middle[0]) / 100, centre=0.0)
        least_spread = self.least_spread * (scale.slopes(middle) / self.scale.slopes(middle)).item()
        return replace(self, scale=replace(scale, centre=scale.forward(middle).item()), least_spread=least_spread)

    def entries(self, cells: TableCells) -> tuple[Array, dict[str, Array]]:
        return np.rint(_EVEN_BINS * np.arcsinh(self.scaled(cells) / self.bin_width / _EVEN_BINS)) + N_BINS // 2, {}

    def rules(self, tally: Tally, n_groups: int, sample: GroupedRows, n_plans: int) -> list[Rule]:
        values = np.sinh((tally.bins - N_BINS // 2) / _EVEN_BINS) * _EVEN_BINS * self.bin_width
        rows = tally.figures["rows"]
        ranked = Ranked(values, np.bincount(tally.keys, rows, n_groups).astype(np.int64), np.cumsum(rows))
        return self.calibrated(Levels.fit(ranked, self.scale, self.least_spread, self.bin_width / 2), sample, n_plans)

    def calibrated(self, baseline: Levels | Curves | None, sample: GroupedRows, n_plans: int) -> list[Rule]:
        if baseline is None:
            return []
        quantity, is_ratio = self.quantity, isinstance(self.quantity, Ratio)
        extents = tuple(Extent.fit(sample.numbers(name), is_ratio) for name in quantity.columns)
        is_plain = isinstance(quantity, Value) and not sample.cells.columns[quantity.column].clock
        style = NumberStyle.fit(sample.cells, quantity.column) if is_plain else None
        rule = NumberRule(quantity, self.scale, baseline, Tail(1.0, 1.0), extents, style)
        scores = rule.scores(sample)
        if np.sum(~np.isnan(scores)) < _FEWEST_JUDGED:
            return []
        tail = Tail.fit(scores[~np.isnan(scores)], n_plans)
        rule = replace(rule, tail=replace(tail, is_light=tail.is_light and not self.is_code))
        slips = rule.slips(sample, np.flatnonzero(rule.tail.surprise(scores) > FENCE))
        return [replace(rule, slip_share=float(np.sum(~np.isnan(slips.repaired)) + 1) / (len(slips.repaired) + 2))]


class _Fit(NamedTuple):
    cost: float
    level: LevelPlan
    curves: Curves


@dataclass(frozen=True)
class CurvePlan:
    level: LevelPlan  # for the series that are too short for a curve
    time: Timeline
    step: float
    period: tuple[float, float]  # Dates outside it are strays, which must not stretch the curves.
    most_knots: int

    @property
    def keys(self) -> tuple[str, ...]:
        return self.level.keys

    def entries(self, cells: TableCells) -> tuple[Array, dict[str, Array]]:
        values, times, (start, end) = (
            self.level.scaled(cells),
            self.time.read(partial(finite_numbers, cells)),
            self.period,
        )
        kept = (times >= start) & (times <= end) & ~np.isnan(values)
        whole = np.clip(np.nan_to_num(values) / self._unit, -(2**36), 2**36).round().astype(np.int64)
        bins = np.where(kept, np.floor(times / self.step + 1e-3) - start // self.step, np.nan)
        return bins, {"total": whole, "low": whole, "high": whole, "first": times, "last": times}

    def rules(self, tally: Tally, n_groups: int, sample: GroupedRows, n_plans: int) -> list[Rule]:
        level, series = self.level, tally.keys
        lengths = np.bincount(series, minlength=n_groups)
        longest_first = np.argsort(-lengths, kind="stable")
        has_curve = lengths >= FEWEST_POINTS
        has_curve[longest_first[np.cumsum(lengths[longest_first]) > self.most_knots]] = False
        # A series without a curve gets a level, if its knots are its very rows.
        rest = tally.where((~has_curve & (np.bincount(series, tally.figures["rows"], n_groups) == lengths))[series])
        ranked = Ranked.of(rest.keys, rest.figures["low"] * self._unit, n_groups)
        rules = level.calibrated(Levels.fit(ranked, level.scale, level.least_spread), sample, n_plans)
        if not has_curve.any():
            return rules
        knots = self._knots(tally.where(has_curve[series]), n_groups)
        fits = [self._fit(knots, level)]
        is_positive = level.scale.backward(knots.values).min() > level.scale.grain / 2
        if fits[0].curves.seasons and is_positive and len(knots.values) < _FEW_KNOTS:
            # So few pairs cannot tell whether a season adds or multiplies, but the fitted curves can.
            fits += [self._fit(knots, level.with_power(power)) for power in (0.0, 1.0) if power != level.scale.power]
        _, level, curves = min(fits, key=lambda fit: fit.cost)
        return level.calibrated(curves, sample, n_plans) + rules

    def _fit(self, knots: Knots, level: LevelPlan) -> "_Fit":
        """On the scale of `level`. The cost is the mean logarithm of the spreads, in the column's own units."""
        values = self.level.scale.backward(knots.values)
        slopes = level.scale.slopes(values)
        if level is not self.level:
            scatters = knots.scatters * slopes / self.level.scale.slopes(values)
            knots = replace(knots, values=level.scale.forward(values), scatters=scatters)
        curves = Curves.fit(knots, self.time, self.step, level.scale, level.least_spread)
        return _Fit(float(np.log(curves.at(knots.series, knots.times).spread / slopes).mean()), level, curves)

    @property
    def _unit(self) -> float:
        return self.level.least_spread / _PARTS

    def _knots(self, tally: Tally, n_groups: int) -> Knots:
        """A knot's value is the mean of its rows without the lowest and the highest."""
        rows, total, low, high, first, last = map(
            tally.figures.__getitem__, ("rows", "total", "low", "high", "first", "last")
        )
        values = np.where(rows > 2, (total - low - high) / np.maximum(rows - 2, 1), total / rows)
        usual_range = 2.2 * np.log(np.maximum(rows, 2)) ** 0.55 - 0.4  # of so many normal deviates, roughly
        scatters = (high - low) / usual_range
        return Knots(tally.keys, (first + last) / 2, values * self._unit, scatters * self._unit, n_groups)
