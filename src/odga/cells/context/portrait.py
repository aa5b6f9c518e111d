"""A rule's stored figures as users see them: a usual range, and a plot."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from odga.cells.context.curves import Curves
from odga.cells.context.evidence import LazyPlot, Usual
from odga.cells.context.levels import Levels
from odga.cells.context.quantities import Quantity, Ratio, Value, rounded
from odga.cells.context.rule import GroupedRows
from odga.cells.context.scale import Scale
from odga.cells.plots import CurvePlot, GroupPlot
from odga.encode.columns import Column
from odga.kernels.matrix import Array

_PLOTTED_KNOTS = 30  # on each side of the row
_SHOWN_SPREADS = 2.0


@dataclass(frozen=True)
class Portrait:
    quantity: Quantity
    scale: Scale
    baseline: Levels | Curves
    stretch: float

    def evidence(self, rows: GroupedRows, odd: Array, is_above: Array) -> Iterator[Usual]:
        quantity, baseline, values = self.quantity, self.baseline, self.quantity.read(rows.numbers)
        if isinstance(baseline, Curves):
            times = baseline.time.read(rows.numbers)
            lows, highs = self._band(baseline, rows.groups[odd], times[odd])
        else:
            places = is_above[odd].astype(np.int64), rows.groups[odd]
            lows, highs = self.scale.backward([baseline.lows[places], baseline.highs[places]])
        show = partial(quantity.show, column=rows.cells.columns[quantity.column])
        grain = 0.0 if isinstance(quantity, Ratio) else self.scale.grain
        for row, low, high in zip(odd.tolist(), lows.tolist(), highs.tolist(), strict=True):
            group, name, value, side = int(rows.groups[row]), rows.group_name(row), values[row], bool(is_above[row])
            shown, ends = show(value), (show(rounded(low, high - low, grain)), show(rounded(high, high - low, grain)))
            time = None
            if isinstance(baseline, Curves):
                clock = rows.cells.columns[baseline.time.column]
                time = baseline.time.name, baseline.time.show(times[row], clock)
                plot = LazyPlot(partial(self._curve, baseline, group, name, clock, times[row], value, shown))
            else:
                plot = LazyPlot(partial(self._group, baseline, group, name, side, value, (shown, *ends)))
            derived = None if isinstance(quantity, Value) else (quantity.name, shown)
            yield Usual(" and ".join(rows.keys), name, *ends, side, int(baseline.sizes[group]), plot, time, derived)

    def _band(self, curves: Curves, groups: Array, times: Array) -> tuple[Array, Array]:
        expected = curves.at(groups, times)
        width = _SHOWN_SPREADS * self.stretch * expected.spread
        return self.scale.backward(expected.centre - width), self.scale.backward(expected.centre + width)

    def _group(
        self, levels: Levels, group: int, name: str, is_above: bool, value: float, labels: tuple[str, str, str]
    ) -> GroupPlot:
        inner = (figures[int(is_above), group] for figures in (levels.lows, levels.centres, levels.highs))
        low, middle, high, least, most = self.scale.backward([*inner, *levels.ends[:, group]]).tolist()
        # The end on the row's own side may be the row itself.
        least, most = (min(least, low), high) if is_above else (low, max(most, high))
        title = f"{self.quantity.name}{name and f' within {name}'} ({levels.sizes[group]:,} rows)"
        value = float(abs(value) if self.scale.drops_sign else value)
        is_logarithmic = self.scale.power == 0 and 0 < 5 * min(least, value) < max(most, value)
        return GroupPlot(title, value, (least, low, middle, high, most), labels, is_logarithmic)

    def _curve(
        self, curves: Curves, group: int, name: str, clock: Column, time: float, value: float, label: str
    ) -> CurvePlot:
        knots = curves.times[curves.ends[group] - curves.sizes[group] : curves.ends[group]]
        place = int(np.searchsorted(knots, time))
        times = np.union1d(knots[max(place - _PLOTTED_KNOTS, 0) : place + _PLOTTED_KNOTS], [time])
        lows, highs = (tuple(side.tolist()) for side in self._band(curves, np.full(len(times), group), times))
        title = f"{self.quantity.name}{name and f' of {name}'} over {curves.time.name}"
        labels = label, curves.time.show(times[0], clock), curves.time.show(times[-1], clock)
        return CurvePlot(title, float(time), float(value), tuple(times.tolist()), lows, highs, labels)
