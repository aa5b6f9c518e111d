"""A number beside those of its key's other rows: an amount for its vendor, or a gap between dates for its carrier."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import polars as pl

from odga.cells.expectation import ODD, USUAL
from odga.cells.expectations.bands import Band, Banded, BandPlan, shrunk
from odga.cells.plots import GroupPlot, LazyPlot
from odga.cells.quantities import Gap, Quantity, Ratio
from odga.cells.ranks import Ranked
from odga.cells.rows import CellRows
from odga.cells.scale import FEW_ROWS, FEW_VALUES, Misses, spread_of
from odga.cells.search import Context, Found, Search
from odga.cells.suspects import CellKind, Remark
from odga.cells.tally import Groups
from odga.kernels.matrix import Array
from odga.stored import stored
from odga.wording import counted, rounded_beside

_OUTER, _SHOULDER = 0.05, 0.16  # shares of a group: outside its usual range, and beyond one standard deviation


@stored("levels")
@dataclass(frozen=True)
class Levels(Banded):
    """So that no row vouches for itself, a low value is held against its group without the lowest row, and a high
    value against its group without the highest. The arrays with two rows have those two sides.
    """

    family, kind = "key", CellKind.GROUP

    sizes: Array
    centres: Array
    spreads: Array
    lows: Array  # the usual range, in the column's own units
    highs: Array
    ends: Array  # the lowest and the highest value

    @property
    def lesson(self) -> tuple[str, str] | None:
        how = f"judged within {self.groups.name}" if self.groups.columns else "judged against the usual one"
        return (self.quantity.name, how) if self.is_natural else None

    def kind_in(self, rows: CellRows, column: str) -> CellKind:
        return CellKind.TIME if isinstance(self.quantity, Gap) else self.kind if self.is_natural else CellKind.MISFIT

    def band(self, rows: CellRows, scaled: Array) -> Band:
        groups = self.groups.places(rows)
        places = groups + len(self.sizes) * (2 * scaled > self.centres[0].take(groups) + self.centres[1].take(groups))
        centre, spread, facts = np.where(groups < 0, np.nan, self.centres.take(places)), self.spreads.take(places), {}
        if rows.places is not None:
            low, high = (self.scale.forward(ends.take(places)) for ends in (self.lows, self.highs))
            facts = {
                "past usual": np.maximum(low - scaled, scaled - high) / spread,
                "usual width": (high - low) / spread,
            }
        return Band(centre, spread, self.sizes.take(groups) - 1.0, facts)

    def accounts_for(self, band: Band, misfit: Array) -> Array:
        """Many rows show how wide a group really is."""
        is_far = np.abs(band.centre) > USUAL * ODD * band.spread
        return super().accounts_for(band, misfit) | (band.support >= FEW_VALUES) & (is_far | (misfit <= USUAL))

    def remark(self, rows: CellRows, row: int, band: Band, value: float) -> Remark:
        group = int(self.groups.places(rows)[row])
        side = int(value > self.highs[1, group])
        ends = np.array([self.lows[side, group], self.highs[side, group]])
        if ends[0] <= value <= ends[1]:  # Another row of the group lies as far out.
            ends = self.scale.backward(
                band.centre[row] + USUAL * self.misses.unit * band.spread[row] * np.array([-1, 1])
            ).clip(*ends)
        if not (
            isinstance(self.quantity, Gap)
            or rows.column(self.columns[0]).role == "date"
            or rows.column(self.columns[0]).clock
        ):
            ends = rounded_beside(value, *self.scale.possible(ends), *self.ends[:, group])
        size = int(self.sizes[group])
        is_one_of_few = size <= FEW_ROWS and value in self.ends[:, group]  # Its own row would be much of the count.
        basis = counted(size - 1, "other row") if is_one_of_few else counted(size, "row")
        remark = self.worded(rows, row, value, ends, f"({basis})")
        return remark.plotted(LazyPlot(partial(self._plot, rows, row, group, value, ends)))

    def _plot(self, rows: CellRows, row: int, group: int, value: float, ends: Array) -> GroupPlot:
        (low, high), (least, most), name = (
            ends.tolist(),
            self.ends[:, group].tolist(),
            rows.group_name(self.context, row),
        )
        # An end of the group may be the row itself.
        least, most = low if least == value else min(least, low), high if most == value else max(most, high)
        middle = float(np.clip(self.scale.backward(self.centres[:, group].mean()), low, high))
        title = f"{self.quantity.name}{name and f' within {name}'} ({self.sizes[group]:,} rows)"
        value_shown, low_shown, high_shown = (
            self.quantity.show(each, rows.column(self.columns[0])) for each in (value, low, high)
        )
        is_logarithmic = self.scale.power == 0 and 0 < FEW_ROWS * min(least, value) < max(most, value)
        return GroupPlot(
            title, value, (least, low, middle, high, most), (value_shown, low_shown, high_shown), is_logarithmic
        )


class LevelsPlan(BandPlan):
    def fitted(self, tally: pl.DataFrame, sample: CellRows) -> Iterator[Levels]:
        groups, tally = Groups.of(self.keys, tally, fewest=2)
        if not len(groups):
            return
        ranked, lows, highs = (
            Ranked.of(tally["key"].to_numpy(), values, len(groups), tally["n"].to_numpy())
            for values in (self.scaled(tally), tally["low"].to_numpy(), tally["high"].to_numpy())
        )
        last, firsts = ranked.sizes - 2, (1, 0)  # ranks among the other rows, which begin at one of the firsts
        centres, low, high = np.array(
            [[ranked.at(first + last * q) for first in firsts] for q in (1 / 2, _SHOULDER, 1 - _SHOULDER)]
        )
        own = np.maximum((high - low) / 2, [centres[0] - low[0], high[1] - centres[1]])
        scaled, keys = self.scaled(tally), tally["key"].to_numpy()
        usual = spread_of(scaled - centres[(scaled > centres.mean(axis=0)[keys]).astype(int), keys])
        usual = min(
            usual, float(np.median(own[:, last >= FEW_ROWS])) if 2 * np.sum(last >= FEW_ROWS) > len(last) else usual
        )
        spreads = np.maximum(shrunk(own, last, usual), self.least_spreads(centres))
        outer = np.floor(_OUTER * last)
        levels = Levels(
            *(
                self.quantity,
                self.scale,
                groups,
                Misses.of(np.zeros(0)),
                self.is_natural,
                ranked.sizes.astype(np.uint32),
            ),
            centres.astype(np.float32),
            spreads.astype(np.float32),
            np.array([lows.at(first + outer) for first in firsts]),
            np.array([highs.at(first + last - outer) for first in firsts]),
            np.array([lows.quantile(0), highs.quantile(1)]),
        )
        yield replace(levels, misses=Misses.of(levels.missed_by(sample)))


def plan(search: Search) -> Iterator[LevelsPlan]:
    sample, everyone = search.sample, search.pairs(np.ones(len(search.sample), np.int64))
    for quantity in search.quantities:
        found = search.keys_for(quantity, 1)
        if isinstance(quantity, Gap):
            found = [Found(0, Context(()), 1, everyone), *found[:1]]
        elif isinstance(quantity, Ratio):
            found = [
                each for each in found[:1] if search.is_natural(each.context) and _is_steadier(quantity, each, sample)
            ]
        yield from (LevelsPlan(*BandPlan.parts(search, quantity, each)) for each in found)


def _is_steadier(ratio: Ratio, found: Found, sample: CellRows) -> bool:
    """Whether within its key the ratio varies far less than either of its parts."""
    with np.errstate(all="ignore"):
        parts = (np.log(each.read(sample)) for each in (ratio, *(Quantity((name,)) for name in ratio.columns)))
        own, *others = (spread_of(values[found.pairs[0]] - values[found.pairs[1]]) for values in parts)
    return FEW_ROWS * own < min(others)
