"""Learning how a column writes its numbers: its unit or currency, and the words that stand in for a value."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np
import polars as pl

from odga.encode.column_cells import ColumnCells
from odga.encode.identifiers import Named
from odga.encode.series import read_numbers
from odga.parsing.clocks import DAY, HOUR, MINUTES, SPELT
from odga.parsing.numbers import Notation, unit_of
from odga.parsing.text import fold, fold_all
from odga.parsing.units import SHARES, SIGN, SIGNS, signs_like, unit_named

LARGE_PART = 0.1  # of a column's filled cells
_RECURRING = 0.01
_FEWEST_CELLS = 5
_MOST_GAP_WORDS = 8  # More are the levels of a category.
_MULTIPLIERS = frozenset({"k", "m", "mn", "mio", "b", "bn", "万", "亿"})  # 45k beside 45000 is not 45

# Among numbers and dates these say that there is no value. In a category they are levels like any other.
_NO_VALUE = re.compile(
    r"unknown|unk|empty|blank|no data|suppressed|withheld|refused|don't know|n[./]?[dr]\.?|\*|< ?lo[dq]|bdl"
    r"|not (available|applicable|known|reported|recorded|measured|detected|stated|specified)"
    r"|unbekannt|keine angabe|inconnue?|desconocid[oa]|未知|不详|无"
)
_ERROR = re.compile(r"\b(err(or|eur)?|fail(ed|ure)?|fault|invalid|fehler)\b|错误")


def is_error(folded: str) -> bool:
    return _ERROR.search(folded) is not None


def is_no_value(folded: str) -> bool:
    return _NO_VALUE.fullmatch(folded) is not None


def gap_words(strays: Counter[str], present: int) -> tuple[str, ...]:
    """The words among a column's unreadable cells that belong there, such as "waived"; the commonest first."""
    few = max(_FEWEST_CELLS, _RECURRING * present)
    no_values = set(filter(is_no_value, strays))
    recurring = {word for word, count in strays.items() if count >= few and not is_error(word)} - no_values
    recurring = {word for word in recurring if not any(map(str.isdigit, word))}
    words = {word for word in recurring if strays[word] > LARGE_PART * present}
    if sum(strays[word] for word in recurring - words) > LARGE_PART * present:
        words = recurring
    if len(words) > _MOST_GAP_WORDS:
        words = set()
    return tuple(sorted(words | no_values, key=lambda word: (-strays[word], word)))


def with_notation(cells: ColumnCells) -> ColumnCells:
    """The cells read again if they have a unit or are minutes, and with the sign that they share."""
    if not len(cells.formatted):
        return cells
    if _are_spelt_durations(cells) or (
        any(re.match(MINUTES, fold(cell)) for cell in cells.probe) and _are_minutes(cells)
    ):
        return _read_with(cells, cells.notation._replace(in_minutes=True))
    if not (len(cells.finite) or any(unit_of(fold(cell)) for cell in cells.probe)):
        return cells
    if unit := _unit(cells):
        again = _read_with(cells, cells.notation._replace(unit=unit))
        if _agree(cells.finite, again.numbers[np.isinf(cells.numbers)]):
            cells = again
    return replace(cells, sign=_sign(cells))


def _read_with(cells: ColumnCells, notation: Notation) -> ColumnCells:
    [numbers] = read_numbers([cells.series], [notation]).values()
    return replace(cells, notation=notation, numbers=numbers.values)


def _are_spelt_durations(cells: ColumnCells) -> bool:
    """If most are, and some have two units, as 1h 21m does. Alone, 21m may be metres."""
    matches = filter(None, (re.match(SPELT, fold(cell)) for cell in cells.probe))
    n_units = [len(list(filter(None, match.groups()))) for match in matches]
    return 2 * len(n_units) > len(cells.probe) and max(n_units) > 1


def _are_minutes(cells: ColumnCells) -> bool:
    """If many have a fraction, as 4:20.5 does. Or if most, as hours, would be days beside a 1:02:10."""
    is_short = fold_all(cells.text).str.contains(MINUTES).fill_null(False).to_numpy()
    short, long = cells.numbers[is_short], cells.numbers[~is_short & np.isfinite(cells.numbers)]
    if np.isinf(short).mean() > LARGE_PART:
        return True
    return bool(len(long) and np.median(short) > DAY > np.median(long) >= HOUR)


def _unit(cells: ColumnCells) -> str:
    """The unit of most cells that have one, if they are a large part of the column."""
    if cells.strays.total() <= LARGE_PART * cells.present or cells.named is Named.KEY:
        return ""
    cells_with: Counter[str] = Counter()
    values_with: Counter[str] = Counter()
    for cell, count in cells.strays.items():
        if unit := unit_of(cell):
            cells_with[unit] += count
            values_with[unit] += 1
    unit = min(cells_with, key=lambda unit: (-cells_with[unit], unit), default="")
    if cells_with[unit] <= max(LARGE_PART * cells.present, cells_with.total() / 2):
        return ""
    # On a value or two, as in "5more" and "1Fam", a suffix is no unit.
    if values_with[unit] <= 2 and len(cells.strays) > values_with[unit] and not unit_named(unit):
        return ""
    is_optional = values_with[unit] >= _FEWEST_CELLS and unit not in _MULTIPLIERS
    return unit if is_optional or len(cells.finite) <= LARGE_PART * cells_with[unit] else ""


def _agree(bare: np.ndarray, with_unit: np.ndarray) -> bool:
    """Whether bare numbers may be in the others' unit. "110 lb" among weights near 50 is in a unit of its own."""
    with_unit = with_unit[np.isfinite(with_unit)]
    if len(bare) <= len(with_unit) or len(with_unit) < _FEWEST_CELLS:
        return True
    low, high = np.quantile(bare, [0.1, 0.9])
    return bool(low <= np.median(with_unit) <= high)


def _sign(cells: ColumnCells) -> str | None:
    """The sign of most cells that have one; None if they have several, and none prevails."""
    formatted: pl.Series = cells.text.gather(cells.formatted[np.isfinite(cells.numbers[cells.formatted])])
    counts = Counter(dict(fold_all(formatted).str.extract(SIGN).drop_nulls().alias("sign").value_counts().iter_rows()))
    # A few amounts may be typed with their currency. But is 5% among bare numbers 5 or 0.05, and what is $5 among kg?
    for doubtful in SIGNS if cells.notation.unit else SHARES:
        if counts[doubtful] <= LARGE_PART * len(cells.finite):
            del counts[doubtful]
    if not counts:
        return ""
    sign: str = min(counts, key=lambda sign: (-counts[sign], sign))
    return sign if sum(counts[like] for like in signs_like(sign)) > counts.total() / 2 else None
