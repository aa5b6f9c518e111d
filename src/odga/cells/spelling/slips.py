"""A decimal mark that slipped: a height of 1725, or of 1.725, among heights of about 170."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import partial

import numpy as np
import polars as pl

from odga.cells.cell_checks import Doubt, Doubted, doubted_texts, rows_outside
from odga.cells.spelling.causes import have_a_cause
from odga.cells.suspects import CellKind
from odga.encode.columns import Column
from odga.encode.table_cells import TableCells
from odga.kernels.matrix import Array
from odga.stored import stored

_FEWEST_VALUES = 15
_SPREADS = 3.5
_WIDEST = 4  # the range's high end over its low one. In a wider range, any wild number could be moved into it.
_MOST_PLACES = 6


@dataclass(frozen=True)
class SlippedMark:
    meant: str
    low: str
    high: str

    def clause(self) -> str:
        return f"probably {self.meant} with a slipped decimal mark, since the column runs from about {self.expected()}"

    def pattern(self) -> str:
        return "has a slipped decimal mark"

    def expected(self) -> str:
        return f"{self.low} to {self.high}"


@stored("slipped marks")
@dataclass(frozen=True)
class Slips:
    columns: tuple[str, ...]
    ranges: Array  # columns by 2
    places: Array  # the decimal places that each column keeps to
    shifts: tuple[int, ...] = (-3, -2, -1, 1, 2, 3)
    margin: float = 2.0  # A slip is at least this many times too large or too small.
    confidence: float = 0.7
    sure_confidence: float = 0.92

    @classmethod
    def fit(cls, sample: TableCells, names: Sequence[str], labels: Sequence[str]) -> "Slips":
        """`labels` are columns that may explain far numbers: a lorry is no car with a slipped mark."""
        found = {}
        for name in names:
            if narrow := _narrow_range(numbers := sample.numbers(name)):
                is_far = (numbers > 0) & ((numbers < narrow[0] / cls.margin) | (numbers > narrow[1] * cls.margin))
                if not have_a_cause(is_far, sample, [*labels, *(other for other in names if other != name)]):
                    found[name] = narrow
        figures = np.array(list(found.values())).reshape(-1, 3)
        return cls(tuple(found), figures[:, :2], figures[:, 2].astype(np.int8))

    def doubts(self, rows: TableCells) -> Iterator[Doubted]:
        for column, far in rows_outside(rows, self.columns, self.ranges * [1 / self.margin, self.margin]):
            name, (low, high) = self.columns[column], self.ranges[column].tolist()
            judge = partial(self._doubts_of, rows.columns[name], low, high, int(self.places[column]))
            yield from doubted_texts(rows, name, far[rows.numbers(name)[far] > 0], judge)

    def _doubts_of(self, column: Column, low: float, high: float, places: int, cells: pl.Series) -> dict[int, Doubt]:
        found, ends = {}, [column.show(float(f"{end:.3g}")) for end in (low, high)]
        for place in cells.str.contains(rf"^[0-9]{{1,15}}(?:[{column.decimal}][0-9]{{1,15}})?$").arg_true():
            written = Decimal(cells[place].replace(",", "."))
            digits = written.normalize().as_tuple().digits
            meant = next((moved for moved in map(written.scaleb, self.shifts) if low <= moved <= high), None)
            # Round numbers and rows of nines are made up, and so is one with more digits than the column keeps.
            if meant is None or len(digits) == 1 or set(digits) == {9} or _places(meant) > places:
                continue
            # A number that was divided, and has no more decimals than its column, may have lost its last digits.
            is_sure = len(digits) > 2 and places < _MOST_PLACES and (meant < written or _places(written) > places)
            shown = max(places % _MOST_PLACES, _places(meant), cells[place].endswith(f"{column.decimal}0"))
            text = f"{meant:.{shown:d}f}".replace(".", column.decimal)
            confidence = self.sure_confidence if is_sure else self.confidence
            found[place] = Doubt(CellKind.UNIT, confidence, text, SlippedMark(text, *ends))
        return found


def _places(number: Decimal) -> int:
    return max(-int(number.normalize().as_tuple().exponent), 0)


def _narrow_range(numbers: Array) -> tuple[float, float, int] | None:
    """The range and the decimal places of a column of positive numbers that keeps well within one power of ten."""
    numbers = np.sort(numbers[(numbers > 0) & (numbers < 1e12)])
    if (n := len(numbers)) < _FEWEST_VALUES:
        return None
    first, middle, third = numbers[[n // 4, n // 2, 3 * n // 4]]
    reach = _SPREADS * (third - first) / 1.35
    low, high = middle - reach, middle + reach
    if reach == 0 or high > _WIDEST * low:
        return None
    is_inside = (numbers >= low) & (numbers <= high)
    # A long tail, or a second population, has numbers that no shift explains.
    shifted = middle * 10 ** ((np.log10(numbers[~is_inside] / middle) + 0.5) % 1 - 0.5)
    n_slips = np.count_nonzero((shifted >= low) & (shifted <= high))
    if len(shifted) - n_slips > 0.01 * n + 1 or n_slips > 0.05 * n + 3:
        return None
    probe = numbers[is_inside][:: 1 + n // 100]
    places = next((own for own in range(_MOST_PLACES) if np.mean(probe.round(own) == probe) > 0.95), _MOST_PLACES)
    return float(low), float(high), places
