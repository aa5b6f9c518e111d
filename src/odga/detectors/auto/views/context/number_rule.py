"""A value, ratio or gap that is held against its key's level, or against a curve over time."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from odga.detectors.auto.views.context.curves import Curves
from odga.detectors.auto.views.context.evidence import Usual
from odga.detectors.auto.views.context.levels import Expectation, Levels
from odga.detectors.auto.views.context.notation import Notation
from odga.detectors.auto.views.context.quantities import Extent, Gap, Quantity, Value, rounded
from odga.detectors.auto.views.context.rule import GroupedRows
from odga.detectors.auto.views.context.scale import Scale
from odga.detectors.auto.views.context.slips import Slips, find_slips
from odga.detectors.auto.views.context.tail import Tail, normal_scores
from odga.explain.blame import SUSPECT, CellKind, Suspect
from odga.explain.context_plots import ContextPlot, CurvePlot, GroupPlot
from odga.kernels.matrix import Array
from odga.stored import stored
from odga.surprise import FENCE

_PLOTTED_KNOTS = 30  # on each side of the row
_SHOWN_SPREADS = 2.0


@stored("context number rule")
@dataclass(frozen=True)
class NumberRule:
    quantity: Quantity
    scale: Scale
    baseline: Levels | Curves
    tail: Tail
    extents: tuple[Extent, ...]  # of the quantity's columns
    notation: Notation | None  # of a plain number, which may be repaired
    slip_share: float = 0.5  # of the wrong values
    fewest_witnesses: int = 4  # rows that can account for a value, or show what it should be
    ordinary_distance: float = 3.0

    @property
    def columns(self) -> tuple[str, ...]:
        return self.quantity.columns

    def lesson(self, key: str) -> tuple[str, str] | None:
        within = f" within {key}" if key else ""
        if isinstance(self.baseline, Levels):
            return self.quantity.name, f"judged{within}" if key else "checked"
        cycles = " and ".join(dict.fromkeys(season.period for season in self.baseline.seasons))
        return self.quantity.name, f"judged over {self.baseline.time}{within}{cycles and f', by {cycles}'}"

    def lowered(self, allowance: float) -> "NumberRule":
        return replace(self, tail=replace(self.tail, allowance=self.tail.allowance + allowance))

    def scores(self, rows: GroupedRows) -> Array:
        """Each row's distance from what is expected, as a normal deviate."""
        values, expected = self._held_against(rows)
        return normal_scores(np.abs(values - expected.centre) / expected.spread, expected.freedom)

    def surprise(self, rows: GroupedRows) -> Array:
        return self.tail.surprise(self.scores(rows))

    def vouches(self, rows: GroupedRows) -> dict[str, Array]:
        is_backed = self._held_against(rows)[1].n_rows >= self.fewest_witnesses
        if isinstance(self.quantity, Value):
            time = (self.baseline.time,) if isinstance(self.baseline, Curves) else ()
            return dict.fromkeys((*self.columns, *rows.keys, *time), is_backed)
        # A usual ratio does not account for two cells that are both huge.
        is_backed &= (np.abs(self._distances(rows)) < self.ordinary_distance).all(axis=0)
        return dict.fromkeys((*self.columns, *rows.keys) if rows.keys else (), is_backed)

    def slips(self, rows: GroupedRows, odd: Array) -> Slips:
        values, expected = self.quantity.read(rows.numbers)[odd], self._held_against(rows)[1]
        if self.notation is None:
            return Slips(np.full(len(odd), np.nan), np.ones(len(odd)))
        centre = np.where(expected.n_rows >= self.fewest_witnesses, expected.centre, np.nan)
        stretched = expected._replace(centre=centre, spread=expected.spread * self.tail.stretch)
        return find_slips(values, Expectation(*(each[odd] for each in stretched)), self.scale, self.notation.digits)

    def suspects(self, rows: GroupedRows, odd: Array) -> list[Suspect]:
        values, expected = self._held_against(rows)
        surprises, is_above, slips = self.surprise(rows), values > expected.centre, self.slips(rows, odd)
        # A ratio is too high because its column is, unless its partner stands out as low.
        own, *partners = np.where(is_above, 1, -1) * self._distances(rows)
        blames_partner = -partners[0] > np.maximum(own, 2) if partners else np.zeros(len(values), bool)
        is_timed = isinstance(self.baseline, Curves) or isinstance(self.quantity, Gap)
        kind, read, found = CellKind.TIME if is_timed else CellKind.GROUP, self.quantity.read(rows.numbers), []
        for row, repaired, sureness in zip(
            odd.tolist(), slips.repaired, slips.confidences(self.slip_share), strict=True
        ):
            column, surprise = self.columns[int(blames_partner[row])], float(surprises[row])
            confidence, suggestion = self._confidence(surprise), None
            if self.notation and sureness and confidence >= SUSPECT:
                suggestion = self.notation.spell(repaired, rows.text(column, row), rows.cells.columns[column].decimal)
                confidence = max(confidence, float(sureness)) if suggestion else confidence
            evidence = self._evidence(rows, row, float(read[row]), bool(is_above[row]))
            found.append(Suspect(row, column, surprise, kind, confidence, suggestion, evidence))
        return found

    def _confidence(self, surprise: float) -> float:
        """Where the tail is heavy, most surprising numbers are proper. Of two cells, either may be the wrong one."""
        if surprise > FENCE + 1 and self.tail.is_light:
            return 0.7 / len(self.columns)
        return min(0.3, 0.05 * surprise) / len(self.columns)

    def _held_against(self, rows: GroupedRows) -> tuple[Array, Expectation]:
        values = self.scale.forward(self.quantity.read(rows.numbers))
        return values, self.baseline.expect(rows, values)

    def _distances(self, rows: GroupedRows) -> Array:
        pairs = zip(self.columns, self.extents, strict=True)
        return np.array([extent.distances(rows.numbers(name)) for name, extent in pairs])

    def _evidence(self, rows: GroupedRows, row: int, value: float, is_above: bool) -> Usual:
        group, baseline = int(rows.groups[row]), self.baseline
        show = partial(self.quantity.show, column=rows.cells.columns[self.quantity.column])
        name, time = rows.group_name(row), None
        if isinstance(baseline, Curves):
            moment = rows.numbers(baseline.time)[[row]]
            (low,), (high,) = self._band(baseline, group, moment)
            time = baseline.time, rows.cells.columns[baseline.time].show(moment[0])
        else:
            low, high = self.scale.backward([baseline.lows[int(is_above), group], baseline.highs[int(is_above), group]])
        grain = self.scale.grain if isinstance(self.quantity, Value) else 0.0
        ends = show(rounded(low, high - low, grain)), show(rounded(high, high - low, grain))
        if isinstance(baseline, Curves):
            plot: ContextPlot = self._curve_plot(baseline, rows, row, value, show(value))
        else:
            plot = self._group_plot(baseline, group, name, value, (show(value), *ends), is_above)
        derived = None if isinstance(self.quantity, Value) else (self.quantity.name, show(value))
        n_rows = int(baseline.sizes[group])
        return Usual(" and ".join(rows.keys), name, *ends, is_above, n_rows, plot, time, derived)

    def _band(self, curves: Curves, group: int, times: Array) -> tuple[Array, Array]:
        expected = curves.at(np.full(len(times), group), times)
        width = _SHOWN_SPREADS * self.tail.stretch * expected.spread
        return self.scale.backward(expected.centre - width), self.scale.backward(expected.centre + width)

    def _group_plot(
        self, levels: Levels, group: int, name: str, value: float, labels: tuple[str, str, str], is_above: bool
    ) -> GroupPlot:
        inner = (figures[int(is_above), group] for figures in (levels.lows, levels.centres, levels.highs))
        least, low, middle, high, most = self.scale.backward([levels.ends[0, group], *inner, levels.ends[1, group]])
        least, most = (least, high) if is_above else (low, most)  # The other end may be the row itself.
        title = f"{self.quantity.name}{name and f' within {name}'} ({levels.sizes[group]:,} rows)"
        value = abs(value) if self.scale.drops_sign else value
        is_logarithmic = bool(self.scale.power == 0 and 0 < 5 * min(least, value) < max(most, value))
        return GroupPlot(title, value, (least, low, middle, high, most), labels, is_logarithmic)

    def _curve_plot(self, curves: Curves, rows: GroupedRows, row: int, value: float, label: str) -> CurvePlot:
        group, time, name = int(rows.groups[row]), float(rows.numbers(curves.time)[row]), rows.group_name(row)
        knots = curves.times[curves.ends[group] - curves.sizes[group] : curves.ends[group]]
        place = int(np.searchsorted(knots, time))
        times = np.union1d(knots[max(place - _PLOTTED_KNOTS, 0) : place + _PLOTTED_KNOTS], [time])
        lows, highs = (tuple(side.tolist()) for side in self._band(curves, group, times))
        show = rows.cells.columns[curves.time].show
        title = f"{self.quantity.name}{name and f' of {name}'} over {curves.time}"
        return CurvePlot(
            title, time, value, tuple(times.tolist()), lows, highs, (label, show(times[0]), show(times[-1]))
        )
