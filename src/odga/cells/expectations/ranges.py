"""A number or a date among the others of its column."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from odga.cells.expectation import ODD, ColumnExpectation, Facts, Reading
from odga.cells.quantities import are_years
from odga.cells.rows import CellRows
from odga.cells.scale import FEW_ROWS, FEW_VALUES, MOST_DECIMALS, TAIL, Scale, decimals_in, has_decimals
from odga.cells.slips import is_code
from odga.cells.suspects import CellKind, Remark
from odga.encode.columns import Column
from odga.kernels.matrix import Array
from odga.parsing.units import SHARES
from odga.stored import stored
from odga.wording import rounded_beside

_MOST_KNOTS, _MOST_AT_AN_END = 200, 30
_NEAR = 0.25  # spreads
_LEAST_CODE_FACTOR = 8  # 999 among ages


@stored("range")
@dataclass(frozen=True)
class Range(ColumnExpectation):
    family, kind = "range", CellKind.EXTREME

    column: str
    scale: Scale
    values: Array  # ascending: those at the ends, the frequent ones, and some between
    counts: Array
    below: Array  # the rows with a lower value
    decimals: Array  # the share of the rows that need at least 0, 1, 2 and so on
    ends: Array  # of the values that are no codes: the lowest, the usual low, the usual high, and the highest
    distinct: float  # values for each row
    singles: float  # the share of rows whose value occurs once
    is_time: bool
    is_optional: bool  # It is blank in most rows, so to have a value is no oddity, though points take it for one.

    @classmethod
    def fit(cls, name: str, numbers: Array, is_date: bool, n_rows: int) -> "Range":
        """`numbers` are finite, and in random order."""
        real = _without_codes(numbers, is_date)
        values, counts = np.unique(numbers, return_counts=True)
        below, n, places = np.cumsum(counts) - counts, len(numbers), np.arange(len(values))
        kept = np.minimum(places, places[::-1]) < _MOST_AT_AN_END
        kept |= np.diff((below + counts) * _MOST_KNOTS // n, prepend=0) > 0
        decimals = np.bincount(decimals_in(values), counts, MOST_DECIMALS + 1)[::-1].cumsum()[::-1] / n
        ends = np.quantile(real, [0, TAIL, 1 - TAIL, 1], method="nearest")
        shares = len(values) / n, float(np.sum(counts == 1) / n)
        return cls(
            name,
            Scale.fit(real, may_bend=not is_date),
            values[kept],
            counts[kept],
            below[kept],
            decimals,
            ends,
            *shares,
            is_date or are_years(*ends[1:-1]),
            FEW_VALUES < n < n_rows / 2,
        )

    def read(self, rows: CellRows, column: str) -> Reading:
        numbers, read = rows.numbers(column), rows.column(column)
        misfit = np.abs(self.scale.of(rows, column))
        outside = np.flatnonzero((numbers < self._bounds[0]) | (numbers > self._bounds[1]))
        misfit[outside] = np.maximum(misfit[outside], ODD + 1e-9)
        if self._has_fixed_decimals and read.role == "number":
            misfit[~has_decimals(numbers, self._decimals)] += ODD
        can_excuse = np.ones(len(rows), bool) if self.is_optional else None
        if self.is_time:  # Time goes on: for as long again as the fitted period, a later date is ordinary.
            _, low, high, _ = self.ends
            last = self.values[self.values <= high + (high - low) / 2][-1]
            year = 365 if read.role == "date" else 1
            leeway = np.clip(high - low, year // 12, FEW_VALUES * year)  # Dates of birth do not move on by decades.
            is_next = (numbers > last) & (numbers <= last + leeway + 1)
            if read.role == "date":  # A file may also come years after all fitted rows.
                is_next |= (numbers > self.values[-1]) & (numbers <= last + FEW_ROWS * 365)
            misfit[is_next], can_excuse = 1, is_next | self.is_optional
        return Reading(
            misfit, lambda: self._facts(numbers, read), lambda row: self._remark(numbers[row], read), None, can_excuse
        )

    def are_codes(self, numbers: Array, column: Column) -> Array:
        """One that many rows have amid the other values, as 0 among counts, is such a value itself."""
        is_amid = (self.values >= self.ends[0]) & (self.values <= self.ends[-1])
        values = self.values[is_amid & (self.counts > FEW_ROWS)]
        return np.asarray(is_code(numbers, column.role == "date") & ~np.isin(numbers, values))

    def is_far_code(self, number: float, column: Column) -> bool:
        """Further from the real values than they are wide.

        A price may be 999. So a code with their sign must be many times any of them, and they must be no amounts:
        those have a long tail, or a currency.
        """
        lowest, *_, highest = self.ends
        is_far = max(lowest - number, number - highest) > highest - lowest
        if column.role == "number" and np.any(self.ends * number > 0):
            are_amounts = self.scale.power < 1 or column.sign not in ("", *SHARES)
            is_far = abs(number) > _LEAST_CODE_FACTOR * np.abs(self.ends).max() and not are_amounts
        return bool(is_code(np.array([number]), column.role == "date")[0] and is_far)

    def _facts(self, numbers: Array, column: Column) -> Facts:
        scaled, knots, n = self.scale.forward(numbers), self._knots, self._n_rows
        is_high, (lowest, low, high, highest) = scaled > 0, self.ends
        first, after = np.searchsorted(self.values, numbers), np.searchsorted(self.values, numbers, "right")
        copies = np.maximum(self.counts.take(first, mode="clip") * (after > first), 1)
        below = self._rank(scaled)
        beyond = np.where(is_high, np.maximum(n - below - copies, 0), below)
        inner = np.where(is_high, first - 1, after).clip(0, len(knots) - 1)
        gap = np.abs(scaled - knots[inner])
        further = np.interp(np.where(is_high, below - FEW_ROWS, below + copies + FEW_ROWS), self.below, knots)
        tail = np.abs(self.scale.forward(np.where(is_high, high, low)))
        with np.errstate(all="ignore"):
            ceiling = 10 ** np.floor(np.log10(np.abs(numbers)))
            return {
                "scaled": scaled,
                "over tail": np.abs(scaled) / (tail + _NEAR),
                "tail": tail,
                "widths out": np.maximum(low - numbers, numbers - high) / (high - low + self.scale.grain),
                "widths past end": np.maximum(lowest - numbers, numbers - highest) / (high - low + self.scale.grain),
                "times the end": np.abs(np.log(np.abs(numbers / np.where(is_high, high, low)))),
                "beyond": beyond,
                "share beyond": (beyond + copies) / n,
                "copies": copies,
                "share of copies": copies / n,
                "copies beside next": copies / self.counts[inner],
                "gap": gap,
                "gap in grains": np.abs(numbers - self.values[inner]) / self.scale.grain,
                "gap to few": np.abs(scaled - further),
                "widest gap": np.maximum(gap, self._widest_gaps[inner]),
                "gap share": np.maximum(gap, self._widest_gaps[inner]) / np.abs(scaled),
                "near": np.maximum(self._rank(scaled + _NEAR) - self._rank(scaled - _NEAR) - copies, 0),
                "code": self.are_codes(numbers, column) * (1 + np.log1p(np.abs(numbers))),
                "sign": np.sign(numbers),
                "negatives": self.counts[self.values < 0].sum() / n,
                "low in widths": low / (high - low + self.scale.grain),
                "decimals": self.decimals[decimals_in(numbers)],
                "past ceiling": n - self._rank(self.scale.forward(ceiling * (1 + 1e-9))),
                "high in ceilings": high / ceiling,
                "power": self.scale.power,
                "grains in spread": 1 / self.scale.rounding(np.zeros(1)),
                "distinct": self.distinct,
                "values": self.distinct * n,
                "singles": self.singles,
                "rows": n,
            }

    def _remark(self, number: float, column: Column) -> Remark:
        lowest, low, high, highest = self.ends
        gap = np.ptp(self.scale.forward(np.array([number, np.clip(number, lowest, highest)])))
        if is_code(np.array([number]), column.role == "date")[0] and (gap > _NEAR or number < 0 <= lowest):
            usual = f"{column.show(lowest)} to {column.show(highest)}"
            words = f'probably a code for "unknown", since the other values run from {usual}'
            return Remark(words, 'holds a code for "unknown"', usual)
        if low <= number <= high and not has_decimals(np.array(number), self._decimals):
            return Remark("nearly all other values have fewer decimals", "has more decimals than its column")
        words = "its values are usually"
        if low <= number <= high:  # The tail is long, and the value far only from the middle.
            quartiles = np.searchsorted(self.below, np.array([1, 3]) * self._n_rows / 4, "right") - [1, 0]
            words, (low, high) = "most of its values are", self.values.take(quartiles, mode="clip")
        is_plain = column.role == "number" and not column.clock
        ends = rounded_beside(number, low, high, lowest, highest) if is_plain else (low, high)
        usual, side = " to ".join(dict.fromkeys(map(column.show, ends))), "above" if number >= high else "below"
        return Remark(f"{words} {usual}", f"far {side} its usual values", usual, side)

    def _rank(self, scaled: Array) -> Array:
        """The rows below, which jump at each knot by its own."""
        knots = np.column_stack([self._knots, np.nextafter(self._knots, np.inf)]).ravel()
        return np.asarray(np.interp(scaled, knots, np.column_stack([self.below, self.below + self.counts]).ravel()))

    @cached_property
    def _bounds(self) -> tuple[float, float]:
        """Beyond these lie codes and lone values, even if a long tail or a short one keeps their misfit small."""
        lowest, low, high, highest = self.ends
        step = (high - low) * _NEAR
        low = max(lowest, low - step, 0 if low >= 0 else -np.inf)
        ceiling = 10 ** np.ceil(np.log10(high)) if high > 0 else np.inf
        return low, min(highest, high + step if self.scale.power else np.inf, ceiling if ceiling < 2 * high else np.inf)

    @cached_property
    def _decimals(self) -> int:
        return int(np.count_nonzero(self.decimals > TAIL)) - 1

    @cached_property
    def _has_fixed_decimals(self) -> bool:
        """Where numbers are rounded to so many digits instead, only the small ones need the last decimals."""
        return bool(2 * self._decimals < MOST_DECIMALS and FEW_ROWS * self.decimals[self._decimals] > 1)

    @cached_property
    def _n_rows(self) -> float:
        return float(self.below[-1] + self.counts[-1])

    @cached_property
    def _knots(self) -> Array:
        return self.scale.forward(self.values)

    @cached_property
    def _widest_gaps(self) -> Array:
        """Between each knot and the median."""
        gaps, middle = np.diff(self._knots), min(int(np.searchsorted(self._knots, 0)), len(self._knots) - 1)
        return np.asarray(
            np.r_[np.maximum.accumulate(gaps[:middle][::-1])[::-1], 0, np.maximum.accumulate(gaps[middle:])]
        )


def _without_codes(numbers: Array, is_date: bool) -> Array:
    """Without the codes that lie apart from the other values: further than a step, and than their last few."""
    are_codes = is_code(numbers, is_date)
    if not are_codes.any() or len(others := np.unique(numbers[~are_codes])) < 2:
        return numbers
    few = min(FEW_ROWS, len(others) - 1)
    step = 2 * np.diff(others).min()
    low, high = (
        others[0] - max(min(others[few] - others[0], step * few), step),
        others[-1] + max(others[-1] - others[-1 - few], step),
    )
    # As -1 may be among areas: a heap below zero, where no other value is.
    if others[0] >= 0 and np.sum(numbers < 0) > FEW_ROWS * np.sum(numbers == others[0]):
        low = max(low, 0)
    return np.asarray(numbers[~are_codes | ((numbers >= low) & (numbers <= high))])
