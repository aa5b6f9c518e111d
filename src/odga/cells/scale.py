"""The one robust scale: numbers bent until they scatter evenly, and how far right cells lie from what is expected."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from odga.cells.expectation import Facts
from odga.cells.rows import CellRows
from odga.kernels.matrix import Array
from odga.stored import stored

TAIL = 0.02  # of the rows at each end may be wrong without bending anything
FEW_ROWS = 4  # that may be wrong in the same way, and so vouch for nothing
FEW_VALUES = 12  # So many distinct numbers may be levels or counts. More are a measurement.
MOST_DECIMALS = 9
SINGLE_PRECISION = 1e-7  # its relative error
_MEDIAN_DEVIATE, _SHOULDER, _SHOULDER_DEVIATE = 0.6745, 0.1, 1.645  # of the normal distribution
_MOST_KNOTS = 24
_MOST_PROBED = 500


@stored("scale")
@dataclass(frozen=True)
class Scale:
    power: float = 1.0  # 1, a half, or 0 for the logarithm
    unit: float = 1.0  # Nearer to zero than this, the scale is straight.
    centre: float = 0.0
    spread: float = 1.0
    grain: float = 0.0  # the least step between two values
    drops_sign: bool = False  # Credits are judged by their size.
    drops_zero: bool = False  # Days without sales are not judged.

    @classmethod
    def fit(cls, values: Array, may_bend: bool = True) -> "Scale":
        """Of a column alone. `values` are finite, and in random order."""
        scale = cls(grain=_grain_of(values))
        return (scale.bent_for(values, np.roll(values, 1)) if may_bend else scale).centred_on(values)

    @classmethod
    def within(cls, values: Array, firsts: Array, seconds: Array, may_bend: bool) -> "Scale":
        """Within a context, of which `firsts` and `seconds` are pairs of like rows."""
        first, second, scale = values[firsts], values[seconds], cls(grain=_grain_of(values))
        scale = scale.bent_for(first, second) if may_bend else scale
        # If like rows often differ in sign, or in being zero, that is no error.
        beside_zero = np.abs(first + second)[((first == 0) != (second == 0)) & ~np.isnan(first + second)]
        drops_zero = (
            len(beside_zero) > 2 * TAIL * len(first) + FEW_ROWS
            and np.median(beside_zero) > FEW_VALUES / 2 * scale.grain
        )
        drops_sign = scale.power < 1 and np.mean(first * second < 0) > 2 * TAIL
        return replace(scale, drops_sign=bool(drops_sign), drops_zero=bool(drops_zero)).centred_on(values)

    def centred_on(self, values: Array) -> "Scale":
        scaled = self.forward(values)
        centre = float(np.nanmedian(scaled)) if not np.isnan(scaled).all() else 0.0
        return replace(self, centre=centre, spread=spread_of(scaled - centre) or max(abs(centre), 1.0) * TAIL)

    def bent_for(self, first: Array, second: Array) -> "Scale":
        """The power under which pairs of like rows are likeliest, as Box and Cox choose it."""
        is_sized = (first * second > 0).nonzero()[0][:_MOST_PROBED]
        first, second, plain = first[is_sized], second[is_sized], Scale(grain=self.grain)
        if (first != second).sum() <= FEW_ROWS:
            return plain
        small, middle, _ = np.quantile(np.abs(first), [TAIL, 1 / 2, 1]).tolist()

        def cost(scale: Scale) -> float:
            gaps = np.abs(scale.forward(first) - scale.forward(second))
            usual = np.minimum(gaps, np.quantile(gaps[first != second], 1 - 2 * TAIL)).mean()
            return float(np.log(usual) - np.log(scale.slopes(first)).mean()) + TAIL * (scale != plain)

        bends = (0.0, small), (0.0, middle), (1 / 2, small)
        return min([plain, *(Scale(power, unit, grain=self.grain) for power, unit in bends)], key=cost)

    def forward(self, values: Array) -> Array:
        values = np.where(values == 0, np.nan, values) if self.drops_zero else values
        values = np.abs(values) if self.drops_sign else values
        if self.power == 0:
            values = np.arcsinh(values / self.unit)
        elif self.power < 1:
            values = np.sign(values) * (np.sqrt(np.abs(values) + self.unit) - np.sqrt(self.unit))
        return (values - self.centre) / self.spread

    def of(self, rows: CellRows, column: str) -> Array:
        """A column's numbers, put `forward` only once for a batch."""
        return rows.shared((self, column), [column], lambda some: self.forward(some.numbers(column)))

    def backward(self, scaled: ArrayLike) -> Array:
        bent = np.asarray(scaled, np.float64) * self.spread + self.centre
        if self.power == 0:
            return np.asarray(np.sinh(np.clip(bent, np.log(1e-100), np.log(1e100))) * self.unit)
        return np.asarray(bent * (np.abs(bent) + 2 * np.sqrt(self.unit)) if self.power < 1 else bent)

    def slopes(self, values: Array) -> Array:
        if self.power == 0:
            return np.asarray(1 / np.hypot(values, self.unit) / self.spread)
        return np.asarray(self.power * (np.abs(values) + self.unit) ** (self.power - 1) / self.spread)

    def possible(self, ends: Array) -> Array:
        """A range in the column's own units, drawn in to whole numbers if it has only those: a count has no 1.21."""
        is_count = self.grain == 1 and np.ceil(ends[0]) <= ends[1]
        return np.array([np.ceil(ends[0]), np.floor(ends[1])]) + 0.0 if is_count else ends

    def rounding(self, scaled: Array) -> Array:
        """Half a grain, on this scale and at these places: no spread is smaller."""
        return np.asarray(self.slopes(np.abs(self.backward(scaled)) + self.grain) * self.grain / 2)


def spread_of(deviations: Array) -> float:
    """A standard deviation that neither ties nor wild values move. 0 if next to none deviates."""
    sizes = np.abs(deviations[np.abs(deviations) > 1e-12])
    return float(np.median(sizes)) / _MEDIAN_DEVIATE if len(sizes) > 2 else 0.0


def has_decimals(values: Array, decimals: int) -> Array:
    """Whether so many places are enough. Single precision's own error is let pass."""
    with np.errstate(over="ignore", invalid="ignore"):
        return np.asarray(~(np.abs(values - np.round(values, decimals)) > SINGLE_PRECISION * np.abs(values)))


def decimals_in(values: Array) -> Array:
    return np.asarray(np.sum([~has_decimals(values, places) for places in range(MOST_DECIMALS)], axis=0))


def decimals_of(values: Array) -> int:
    """The places that nearly all values keep to."""
    places = decimals_in(values[(values != 0) & ~np.isnan(values)][:_MOST_PROBED])
    return int(np.quantile(places, 1 - _SHOULDER, method="lower")) if len(places) else 0


def _grain_of(values: Array) -> float:
    return float(10.0 ** -decimals_of(values))


@stored("misses")
@dataclass(frozen=True)
class Misses:
    """How far the fitted rows lie from what an expectation says, in its own spreads."""

    ranks: Array  # rising from 1, the furthest row, to the number of rows
    sizes: Array

    @classmethod
    def of(cls, misses: Array) -> "Misses":
        ordered = -np.sort(-np.append(np.abs(misses[~np.isnan(misses)]), 0))
        ranks = np.unique(np.geomspace(1, len(ordered), _MOST_KNOTS).round().astype(np.int64))
        return cls(ranks, ordered[ranks - 1])

    @property
    def unit(self) -> float:
        """The standard deviation of a normal distribution with their shoulder."""
        return self._at(max(_SHOULDER * self.ranks[-1], min(FEW_ROWS, self.ranks[-1] / 2))) / _SHOULDER_DEVIATE

    def misfit(self, misses: Array) -> Array:
        return np.asarray(np.abs(misses) / self.unit)

    def beyond(self, misses: Array) -> Array:
        """How many fitted rows miss by as much."""
        return np.asarray(np.interp(-np.abs(misses), -self.sizes, self.ranks))

    def facts(self, misses: Array) -> Facts:
        sizes, n = np.abs(misses), self.ranks[-1]
        beyond = self.beyond(sizes)
        return {
            "miss": sizes,
            "over tail": sizes / self._at(1 + TAIL * n),
            "over few": sizes / self._at(FEW_ROWS + 1),
            "over next": sizes / self._at(2 * beyond + FEW_ROWS),
            "beyond": beyond,
            "share beyond": beyond / n,
            "tail": self._at(1 + TAIL * n) / self.unit,
        }

    def _at(self, rank: float | Array) -> float:
        return np.maximum(np.interp(rank, self.ranks, self.sizes), 1)  # type: ignore[return-value]
