"""Numbers and dates that stand for "unknown": -999, 9999, 1900-01-01, or a zero where zero is impossible."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from odga.cells.cell_checks import Doubt, Doubted, places_in, rows_outside
from odga.cells.spelling.causes import have_a_cause
from odga.cells.suspects import CellKind, Proof
from odga.encode.table_cells import TableCells
from odga.kernels.matrix import Array
from odga.stored import stored

_NINES = [float("9" * digits + fraction) for digits in range(2, 11) for fraction in ("", ".9", ".99")]
_NUMBERS = np.unique([*_NINES, *np.negative(_NINES), -9, -1, 0, -888, -8888, 8888, -32768, 32767, 65535, 2**31 - 1])
_EARLY = "0001-01-01 1753-01-01 1800-01-01 1899-12-30 1899-12-31 1900-01-01 1901-01-01 1904-01-01 1970-01-01"
_LATE = "2099-01-01 2099-12-31 2999-01-01 2999-12-31 9999-01-01 9999-09-09 9999-12-31"
_DAYS = np.array(f"{_EARLY} {_LATE}".split(), "datetime64[D]").astype(float)
_CODES = np.union1d(_NUMBERS, _DAYS)
_ZERO = int(np.searchsorted(_NUMBERS, 0))
_FEWEST_VALUES = 10
_LARGEST_MEANT = 999.99
_SURE, _LIKELY = 97, 75  # percent


@dataclass(frozen=True)
class CodeForUnknown:
    low: str
    high: str

    def clause(self) -> str:
        return f'probably a code for "unknown", since the real values run from {self.expected()}'

    def pattern(self) -> str:
        return 'holds a code for "unknown"'

    def expected(self) -> str:
        return f"{self.low} to {self.high}"


@stored("codes for unknown")
@dataclass(frozen=True)
class Unknowns:
    """Every code is judged at fitting, whether or not the sample holds it."""

    columns: tuple[str, ...]
    ranges: Array  # columns by 2: the lowest and the highest real value
    codes: Array  # sorted
    percents: Array  # columns by codes: the confidence that the code means "unknown" there

    @classmethod
    def fit(cls, sample: TableCells, names: Sequence[str], labels: Sequence[str]) -> "Unknowns":
        """`labels` are columns that may explain zeros, or a price of 999."""
        columns: list[str] = []
        ranges, percents = [], np.zeros((len(names), len(_CODES)), np.uint8)
        for name in names:
            codes, numbers = _DAYS if sample.columns[name].role == "date" else _NUMBERS, sample.numbers(name)
            ordered = np.sort(numbers[np.isfinite(numbers)])
            counts = np.searchsorted(ordered, codes, "right") - np.searchsorted(ordered, codes)
            real = ordered[~places_in(codes[counts > 0], ordered)[1]]
            if len(real) < _FEWEST_VALUES:
                continue
            own = _of_dates(real) if codes is _DAYS else _of_numbers(real, counts)
            for place in np.flatnonzero(
                (own > 0) & (counts > 0) & (codes >= 0) & (codes <= _LARGEST_MEANT) & (codes is _NUMBERS)
            ):
                own[place] *= not have_a_cause(numbers == codes[place], sample, labels)
            # A column that holds little else may mean it.
            percents[len(columns), np.searchsorted(_CODES, codes)] = np.where(
                counts > 3 * len(real), np.minimum(own, _LIKELY), own
            )
            ends = [real[0], real[-1], *codes[(counts > 0) & (own == 0)]]
            columns.append(name)
            ranges.append((min(ends), max(ends)))
        return cls(tuple(columns), np.array(ranges).reshape(-1, 2), _CODES, percents[: len(columns)])

    def doubts(self, rows: TableCells) -> Iterator[Doubted]:
        for column, outside in rows_outside(rows, self.columns, self.ranges):
            name, (low, high), percents = self.columns[column], self.ranges[column], self.percents[column]
            places, is_code = places_in(self.codes, rows.numbers(name)[outside])
            for place in set(places[is_code & (percents[places] > 0)].tolist()):
                evidence = CodeForUnknown(rows.columns[name].show(low), rows.columns[name].show(high))
                is_far = max(low - self.codes[place], self.codes[place] - high) > high - low
                proof = Proof.FAR_CODE if is_far and percents[place] == _SURE else Proof.NONE
                doubt = Doubt(CellKind.UNKNOWN, int(percents[place]) / 100, "", evidence, proof)
                yield Doubted(name, outside[is_code & (places == place)], doubt)


def _of_dates(real: Array) -> Array:
    low, high = real[len(real) // 200], real[-1 - len(real) // 200]
    is_far = np.maximum(low - _DAYS, _DAYS - high) > max(0.2 * (high - low), 5 * 365)
    return np.where(is_far, _SURE, 0)


def _of_numbers(real: Array, counts: Array) -> Array:
    """The confidence in each of the codes, from the sorted other values and the rows that hold each code."""
    n, sizes = len(real), abs(_NUMBERS)
    low, first, middle, third, high = real[[n // 200, n // 4, n // 2, 3 * n // 4, -1 - n // 200]].clip(-1e300, 1e300)
    distinct = real[np.append(True, real[1:] != real[:-1])]
    gaps = np.maximum(real[0] - _NUMBERS, _NUMBERS - real[-1])
    is_far = (sizes >= 99) & (gaps > np.maximum(high - low, 0.3 * sizes)) & (len(distinct) > 1)
    # One price of 999 may be meant. A sign, a repeat or a wide gap says that it is not.
    percents = is_far * np.where((_NUMBERS < 0) | (counts >= 3) | (gaps > 0.8 * sizes), _SURE, _LIKELY)
    if len(distinct) < _FEWEST_VALUES:
        return np.asarray(percents)
    # A heap of 99 beyond ages that end at 65: the gap is not wide, but the values before it lie close together.
    is_apart = _NUMBERS - real[-1] > max(0.25 * (high - low), real[-1] - distinct[-_FEWEST_VALUES])
    percents[is_apart & (sizes >= 99) & (counts >= 5) & (percents == 0)] = _LIKELY
    if real[0] < 0:
        return np.asarray(percents)
    # Amounts and counts end at zero. Temperatures merely have not gone below it yet.
    is_abrupt = real[n // 10] - low < 0.14 * (high - low)
    ends_at_zero = high - middle > 2 * (middle - low) or low > (0.1 if is_abrupt else 0.5) * (high - low)
    percents[(_NUMBERS < 0) & is_abrupt & (percents == 0)] = _LIKELY
    is_heap = counts >= 5 + 3 * (np.searchsorted(real, real[0], "right") + counts[_ZERO])
    percents[(_NUMBERS < 0) & (ends_at_zero | is_heap | (gaps > high - low))] = _SURE
    # Zero is impossible where the values make a bell that ends well above it. Small counts make no such bell.
    is_bell = middle > 3.5 * (third - first) / 1.35 and low > max(0.25 * middle, middle - 2 * (high - middle))
    is_count = middle < 20 and low % 1 == first % 1 == middle % 1 == third % 1 == 0
    is_next_step = real[0] <= np.median(np.diff(distinct))  # as an age of 0 is beside one of 1
    if is_bell and not is_count and not is_next_step and counts[_ZERO] < 0.5 * n:
        # Where the bell ends near zero, or zero is very common, it may mean "none".
        percents[_ZERO] = _SURE if low > middle / 3 and counts[_ZERO] < n / 3 else _LIKELY
    return np.asarray(percents)
