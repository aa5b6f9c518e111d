"""Guessing a column's role from its cells. docs/columns.md gives the rules and their reasons."""

import re
from collections import Counter
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from odga.encode.column_cells import ColumnCells
from odga.encode.identifiers import (
    ADDRESS_OR_UUID,
    FEWEST_CELLS,
    Named,
    are_named_keys,
    are_rounded,
    are_serials,
    are_several_series,
    have_wild_value,
)
from odga.encode.notation import LARGE_PART, gap_words, is_error, is_no_value
from odga.encode.words import UNSPACED
from odga.parsing.booleans import NO, YES
from odga.parsing.dates import SPREADSHEET_DAYS, UNIX_TIMES, is_date
from odga.parsing.numbers import is_bound, unit_of

_MOST_FRACTIONS_IN_KEYS = 0.02
_MOSTLY = 0.5  # A key with more distinct values than this share of its cells is an identifier.
# V57.1, INV-2041, 12b, 85123w and 10021-4402.
_CODE_SHAPE = re.compile(r"[a-z]-?\d{2,}(\.\d+)?|[a-z]{2,4}-?\d{4,}|\d+[a-f]|\d{5,}([a-z]|-\d{4})")
_LIST = re.compile(r"\d+(, ?\d+){2,}")  # Beside 1,4,6 the answer 2,5 is no number either.
_QUANTITY = re.compile(r"[\d.,]+ \D{1,8}")
_PIECE_OF_TEXT = re.compile(rf"[{UNSPACED}]{{1,3}}|[^\s{UNSPACED}]+")


def guess_role(cells: ColumnCells) -> str:
    if cells.present == 0:
        return "empty"
    if not len(cells.formatted) or (len(cells.finite) and _are_most(cells.finite, cells.strays)):
        return _role_of_numbers(cells)
    if any(map(is_date, cells.probe)) and _are_most(*cells.days):
        return "date"
    return "boolean" if _are_booleans(cells) else _role_of_labels(cells)


def _are_most(values: NDArray[np.float64], others: Counter[str]) -> bool:
    """Whether the other cells are strays. Beside a few distinct values, as in 2, 3, "4+", they are levels."""
    present = len(values) + others.total()
    telling = Counter({cell: n for cell, n in others.items() if not (is_no_value(cell) or is_error(cell))})
    belonging = {*gap_words(others, present), *filter(is_bound, telling)}
    if len(values) <= sum(count for cell, count in telling.items() if cell not in belonging):
        return False
    if telling.total() <= max(1, LARGE_PART * (len(values) + telling.total())):
        return True
    # A short column cannot have many values, but measurements seldom repeat.
    return len(np.unique(values)) > min(20, max(FEWEST_CELLS, 0.7 * len(values)))


def role_of_time(cells: ColumnCells) -> str:
    if len(cells.finite) <= cells.present / 2:
        return "date"
    return "date" if _are_counted_dates(cells) or _are_compact_dates(cells) else "number"


def _role_of_numbers(cells: ColumnCells) -> str:
    finite = cells.finite
    is_amount = cells.notation.unit or (
        cells.sign != "" and len(cells.formatted) - cells.strays.total() > len(finite) / 2
    )
    if len(finite) == 0 or is_amount or cells.are_clocks:
        return "number"
    if len(cells.formatted) and sum(_LIST.fullmatch(cell) is not None for cell in cells.strays) >= FEWEST_CELLS:
        return _role_of_labels(cells)
    if finite.max() >= SPREADSHEET_DAYS[0] and cells.named is Named.MOMENT and _are_counted_dates(cells):
        return "date"
    fractions = int(np.count_nonzero(finite != np.rint(finite)))
    are_whole = fractions <= _MOST_FRACTIONS_IN_KEYS * len(finite)
    if len(cells.formatted) and cells.named is not Named.AMOUNT and _are_mixed_codes(cells, are_whole):
        return _role_of_labels(cells, _MOSTLY)
    if not are_whole:
        return "number"
    if cells.named is not Named.AMOUNT and _are_compact_dates(cells):
        return "date"
    if are_named_keys(finite, cells.name, cells.named) or (not fractions and _are_codes(cells)):
        return _role_of_labels(cells, _MOSTLY)
    return "identifier" if not fractions and are_serials(finite, cells.named) else "number"


def _are_mixed_codes(cells: ColumnCells, are_whole: bool) -> bool:
    """Whether the numbers stand among codes, and so are codes themselves. Typing errors have no common shape."""
    codes = Counter({cell: count for cell, count in cells.strays.items() if _may_be_code(cell, count)})
    if len(codes) < FEWEST_CELLS or codes.total() <= 0.01 * cells.present:
        return False
    some = sorted(codes)[:: 1 + len(codes) // 200]
    units = Counter(filter(None, map(unit_of, some)))
    if max(units.values(), default=0) > 0.9 * len(some):
        return False
    is_shaped = sum(_CODE_SHAPE.fullmatch(cell) is not None for cell in some) > 0.75 * len(some)
    return is_shaped or (are_whole and codes.total() > LARGE_PART * cells.present)


def _may_be_code(cell: str, count: int) -> bool:
    is_common_word = count >= FEWEST_CELLS and not any(map(str.isdigit, cell))
    return not (is_common_word or _QUANTITY.fullmatch(cell) or is_error(cell) or is_no_value(cell) or is_bound(cell))


def _are_counted_dates(cells: ColumnCells) -> bool:
    # A "time" of 45,000 is more likely milliseconds than a spreadsheet's day.
    counts = [*UNIX_TIMES] + [SPREADSHEET_DAYS] * bool(re.search("(?i)dat|stamp|日期", cells.name))
    return any(np.mean((cells.finite >= low) & (cells.finite <= high)) >= 0.9 for low, high, _, _ in counts)


def _are_compact_dates(cells: ColumnCells) -> bool:
    """Whether the numbers are dates like 20240102, which few eight-digit numbers are by chance."""
    if np.count_nonzero(cells.finite > 18_000_000) < 0.95 * len(cells.finite):
        return False
    dates = (is_date(f"{number:.0f}") for number in cells.finite.tolist())
    return any(map(is_date, cells.probe)) and sum(dates) >= 0.95 * len(cells.finite)


def _are_codes(cells: ColumnCells) -> bool:
    """Digits of several series; or of one length, and padded with zeros or too many for an amount."""
    low, high = cells.finite.min(), cells.finite.max()
    if low < 0 or high < 10 or cells.named in (Named.AMOUNT, Named.SERIAL):
        return False
    if are_several_series(cells.finite):
        return True
    if low >= 1e9 and len(f"{low:.0f}") == len(f"{high:.0f}"):
        are_digits = all(cell.strip(" +").isdecimal() for cell in cells.probe)
        return are_digits and (low >= 1e15 or not (are_rounded(cells.finite) or have_wild_value(cells.finite)))
    if cells.series.dtype.is_numeric():
        return False
    lowest = cells.text[int(np.argmax(cells.numbers == low))].strip()
    if not (lowest.isdecimal() and lowest.startswith("0") and len(lowest) >= 3):
        return False
    highest = cells.text[int(np.argmax(cells.numbers == high))].strip()
    return len(lowest) == len(highest) and not have_wild_value(cells.finite)


def _are_booleans(cells: ColumnCells) -> bool:
    words = cells.levels.keys() & (YES | NO)
    others = [count for key, (_, count) in cells.levels.items() if key not in words]
    # Letters of both pairs, as in "f" and "n", are codes for something else.
    if not words or (words & {"t", "f"} and words & {"y", "n"}):
        return False
    return not others or (len(words) > 1 and max(others) == 1 and len(others) <= max(1, 0.05 * cells.present))


def _role_of_labels(cells: ColumnCells, most_distinct: float = 0.9) -> str:
    levels, named = cells.levels, cells.named
    distinct = len(levels) / cells.present
    if named in (Named.SERIAL, Named.KEY, Named.PERSONAL) or all(map(ADDRESS_OR_UUID.fullmatch, levels)):
        return "identifier" if distinct > _MOSTLY else "category"
    once = [key for key, (_, count) in levels.items() if count == 1]
    if len(once) >= max(2, 0.1 * cells.present) and _mean_words(list(levels)[:: 1 + len(levels) // 500]) >= 3:
        return "text"
    return "identifier" if distinct >= most_distinct and cells.present >= FEWEST_CELLS else "category"


def _mean_words(cells: Iterable[str]) -> float:
    """Groups of digits, as in a telephone number, are no words."""
    return float(
        np.mean([sum(any(map(str.isalpha, word)) for word in _PIECE_OF_TEXT.findall(cell[:200])) for cell in cells])
    )
