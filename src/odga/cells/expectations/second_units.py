"""Many numbers of a column that are off by one factor: cents among euros, or pounds among kilograms.

So many would vouch for each other. But they form a copy of the other values, and nothing else sets their rows apart.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from odga.cells.expectation import ODD, USUAL, ColumnExpectation, Expectation, Reading
from odga.cells.expectations.levels import Levels
from odga.cells.expectations.ranges import Range
from odga.cells.rows import CellRows
from odga.cells.scale import FEW_ROWS, FEW_VALUES, spread_of
from odga.cells.search import Search
from odga.cells.slips import POINT_FACTORS
from odga.cells.suspects import CellKind, Remark
from odga.kernels.matrix import Array
from odga.parsing.units import UNIT_FACTORS
from odga.stored import stored
from odga.wording import percentage

_MOST_PROBED = 2000  # rows. A smaller share than they show is too small to vouch for itself.
# Heaps that are less than twofold apart, as miles and kilometres are, come about by chance.
_FACTORS = [*POINT_FACTORS, *(factor**power for factor in UNIT_FACTORS if factor > 2 for power in (1.0, -1.0))]


@stored("second unit")
@dataclass(frozen=True)
class SecondUnit(ColumnExpectation):
    family, kind = "second unit", CellKind.UNIT

    column: str
    usual: Range | Levels
    factor: float
    reach: float  # of the way back from the factor to 1, in logarithms
    n_moved: int  # of the sample's rows
    n_rows: int

    def consulted_for(self, column: str) -> tuple[str, ...]:
        return ()

    @property
    def context(self) -> tuple[str, ...]:
        return self.usual.context

    def read(self, rows: CellRows, column: str) -> Reading:
        is_moved = _are_moved(self.usual, rows, self.factor, self.reach)
        size = f"{round(max(self.factor, 1 / self.factor), 1):,g} times too {'large' if self.factor > 1 else 'small'}"
        words = f"it is about {size}, as {percentage(self.n_moved, self.n_rows)} of the column is: perhaps another unit"
        return Reading(2 * ODD * is_moved, lambda: {"is in it": is_moved}, lambda row: Remark(words, size))


def _are_moved(usual: Range | Levels, rows: CellRows, factor: float, reach: float) -> Array:
    return np.asarray(np.abs(_offsets(usual, rows) / np.log(factor) - 1) < reach)


def _offsets(usual: Range | Levels, rows: CellRows) -> Array:
    """In logarithms, from the median of the column or of the row's key."""
    scaled = usual.scale.of(rows, usual.columns[0])
    centre = usual.band(rows, scaled).centre if isinstance(usual, Levels) else 0
    ratios = rows.numbers(usual.columns[0]) / usual.scale.backward(centre)
    return np.asarray(np.log(np.where(np.isfinite(ratios) & (ratios > 0), ratios, np.nan)))


def fit(search: Search, expectations: Sequence[Expectation]) -> Iterator[SecondUnit]:
    """A key's median comes before the column's, and a moved point before another unit."""
    sample, taken = search.sample, {name: np.zeros(len(search.sample), bool) for name in search.scales}
    probed = sample.at(search.shuffled[:_MOST_PROBED])
    for usual in (each for each in reversed(expectations) if isinstance(each, Range | Levels)):
        column = sample.column(name := usual.columns[0])
        if len(usual.columns) > 1 or column.role != "number" or column.clock:
            continue
        offsets, values = _offsets(usual, probed), probed.numbers(name)
        for factor in _FACTORS:
            if not (reach := _reach_of_copy(offsets / np.log(factor), values)):
                continue
            is_moved = _are_moved(usual, sample, factor, reach)
            if not (taken[name][is_moved].any() or _are_set_apart(is_moved, name, search)):
                taken[name] |= is_moved
                yield SecondUnit(name, usual, factor, reach, int(is_moved.sum()), len(sample))


def _reach_of_copy(offsets: Array, values: Array) -> float:
    """How far a heap at 1 reaches toward the main one at 0, if it has the same shape and stands free. Or else 0."""
    main = offsets[2 * np.abs(offsets) < 1]
    if np.sum(2 * np.abs(offsets - 1) < 1) <= FEW_VALUES or 2 * len(main) <= np.isfinite(offsets).sum():
        return 0
    spread = spread_of(main - (centre := np.median(main)))
    if not 0 < ODD * spread < 1:
        return 0
    ordered, steps = np.sort(offsets), np.linspace(0, 1, 2 * FEW_VALUES)
    inward, outward = (
        np.diff(np.searchsorted(ordered, [middles - spread / 2, middles + spread / 2]), axis=0)[0]
        for middles in (1 - steps, 1 + steps / 2)
    )
    reach = steps[inward == inward.min()].mean()
    heap = offsets[is_moved := np.abs(offsets - 1) < reach]
    stands_free = inward[0] > FEW_ROWS * (max(inward.min(), outward.min()) + 1)
    if not stands_free or len(np.unique(values[is_moved])) <= FEW_VALUES:
        return 0
    is_centred = abs(np.median(heap) - centre - 1) < ODD * spread / np.sqrt(min(len(heap), FEW_VALUES**2))
    is_as_wide = 1 / USUAL < spread_of(heap - np.median(heap)) / spread < USUAL
    # Where as many values stray the other way, the column is just wide.
    is_one_sided = 2 * np.sum(np.abs(offsets + 1) < reach) < len(heap)
    return float(reach * (is_centred and is_as_wide and is_one_sided))


def _are_set_apart(is_moved: Array, name: str, search: Search) -> bool:
    """Whether those rows come together in the order of another column, as a kind of goods or a period does."""
    for other, codes in search.codes.items():
        places = search.sample.numbers(other) if other in search.scales else codes
        marks = is_moved[search.shuffled[np.argsort(places[search.shuffled], kind="stable")]]
        if other != name and np.mean(marks[1:][marks[:-1]]) ** 2 > np.mean(is_moved):
            return True
    return False
