"""How values get damaged. Each slip runs forward, to train the judge, and backward, to propose the right value.

To add one, list it in `NUMBER_SLIPS` or `TEXT_SLIPS`, and train the judge again.
"""

import re
from collections.abc import Callable, Iterable
from decimal import Decimal
from string import ascii_lowercase
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.random import Generator
from rapidfuzz.distance import OSA

from odga.cells.scale import SINGLE_PRECISION
from odga.cells.style import NUMBER_CELL, Style, unit_in
from odga.cells.suspects import CellKind
from odga.encode.columns import Column
from odga.kernels.matrix import Array
from odga.parsing.dates import has_one_reading
from odga.parsing.text import fold
from odga.parsing.units import UNIT_FACTORS, conversions, is_loose, names_of, unit_named

_NINES = [float("9" * digits + fraction) for digits in range(1, 12) for fraction in ("", ".9", ".99")]
_OTHER_CODES = [-1, 0, -888, -8888, 8888, -(2**15), 2**15 - 1, 2**16 - 1, 2**31 - 1]
NUMBER_CODES = np.unique([*_NINES[2:], *np.negative(_NINES), *_OTHER_CODES])
_EARLY = "0001-01-01 1753-01-01 1800-01-01 1899-12-30 1899-12-31 1900-01-01 1901-01-01 1904-01-01 1970-01-01"
_LATE = "2099-01-01 2099-12-31 2999-01-01 2999-12-31 9999-01-01 9999-09-09 9999-12-31"
DATE_CODES = np.array(f"{_EARLY} {_LATE}".split(), "M8[D]").astype(float)
GARBLED = "\ufffd|Ã[\u0080-¿Ÿœ–„]|Â[\u00a0-¿]|â€"
POINT_FACTORS = [10.0 ** (sign * places) for places in (1, 2, 3) for sign in (1, -1)]
_LONGEST_SYMBOL = 4  # of a unit, such as mmol. Symbols are all an edit or two apart.
_LOOK_ALIKES = {"0": "Oo", "1": "lI"}
_MOST_DIGITS, _LONGEST = 3, 40  # that are tried, from the first; and of a text whose characters are


def is_code(numbers: Array, is_date: bool) -> Array:
    """Whether each is one that often stands for "unknown"."""
    return np.isin(numbers, DATE_CODES if is_date else NUMBER_CODES)


def with_point_moved(numbers: Array, wanted: Array) -> Array:
    """Each number with all its digits, at the size and sign of the wanted one; NaN if that one has other digits."""
    signed, places = np.copysign(numbers, wanted), np.rint(np.log10(np.abs(wanted / numbers)))
    has_its_digits = np.abs(signed * 10**places - wanted) < SINGLE_PRECISION * np.abs(wanted)
    moved = np.full(len(wanted), np.nan)
    for at in np.flatnonzero(has_its_digits):  # in decimal, since a product of floats would change the last digits
        moved[at] = Decimal(str(signed[at])).scaleb(int(places[at]))
    return moved


class NumberSlip(NamedTuple):
    """Its variants of a number are what the number may become, and so also what it may have been."""

    role: str
    kind: CellKind | None
    variants: Callable[[Array, Style], Iterable[Array]]


def _powers(numbers: Array, style: Style) -> Iterable[Array]:
    """Of ten, for a number's first digits."""
    first = np.floor(np.log10(np.abs(numbers) + (numbers == 0)))
    return (np.where(first - place >= -style.decimals, 10 ** (first - place), np.nan) for place in range(_MOST_DIGITS))


def _digit_at(numbers: Array, power: Array) -> Array:
    return np.asarray(np.fix(numbers / power * (1 + 1e-12)) - 10 * np.fix(numbers / power / 10 * (1 + 1e-12)))


def _other_digits(numbers: Array, style: Style) -> Iterable[Array]:
    for power in _powers(numbers, style):
        yield from (numbers + (np.copysign(digit, numbers) - _digit_at(numbers, power)) * power for digit in range(10))


def _swapped_digits(numbers: Array, style: Style) -> Iterable[Array]:
    for power in list(_powers(numbers, style))[1:]:
        yield numbers + (_digit_at(numbers, power) - _digit_at(numbers, 10 * power)) * (10 * power - power)


def _doubled_digits(numbers: Array, style: Style) -> Iterable[Array]:
    """A digit of a whole number is typed twice, or one is lost."""
    for power in _powers(numbers, style):
        head, rest = np.fix(numbers / power), np.fmod(numbers, np.where(power >= 1, power, np.nan))
        yield from ((head * 10 + _digit_at(numbers, power)) * power + rest, np.fix(head / 10) * power + rest)


def _months_on(days: Array, months: int) -> Array:
    start = np.floor(days).astype("M8[D]").astype("M8[M]")
    return np.asarray(days + ((start + months).astype("M8[D]") - start.astype("M8[D]")).astype(np.float64))


def _day_for_month(days: Array, style: Style) -> Iterable[Array]:
    start = np.floor(days).astype("M8[D]").astype("M8[M]")
    day, month = np.floor(days) - start.astype("M8[D]").astype(np.float64), start.astype(np.int64) % 12
    other = (start - month + np.nan_to_num(day).astype(np.int64)).astype("M8[D]").astype(np.float64)
    yield np.where(day < 12, other + month + days % 1, np.nan)


NUMBER_SLIPS = {
    "point": NumberSlip("number", CellKind.UNIT, lambda x, _: (x * factor for factor in POINT_FACTORS)),
    "sign": NumberSlip("number", None, lambda x, _: [-x]),
    "unit": NumberSlip(
        "number", CellKind.UNIT, lambda x, s: (np.round(x * f**p, s.decimals) for f in UNIT_FACTORS for p in (1, -1))
    ),
    "swapped digits": NumberSlip("number", None, _swapped_digits),
    "doubled digit": NumberSlip("number", None, _doubled_digits),
    "digit": NumberSlip("number", None, _other_digits),
    "year": NumberSlip(
        "date", None, lambda x, _: (_months_on(x, sign * 12 * 10**n) for n in (0, 1, 2) for sign in (1, -1))
    ),
    "month": NumberSlip("date", None, lambda x, _: (_months_on(x, months) for months in (1, -1))),
    "day for month": NumberSlip("date", None, _day_for_month),
}


class Cell(NamedTuple):
    text: str
    column: Column
    style: Style


class TextSlip(NamedTuple):
    kind: CellKind
    damage: Callable[[Cell, Generator], str]
    undo: Callable[[Cell], Iterable[str]]
    keeps_meaning: Callable[[Cell], bool] = lambda cell: False


def _pick(options: Iterable[str], rng: Generator) -> str:
    return options[rng.integers(len(options))] if (options := list(options)) else ""


def _mistyped(cell: Cell, rng: Generator) -> str:
    text, at = cell.text, int(rng.integers(len(cell.text)))
    start, own, rest, letter = text[:at], text[at], text[at + 1 :], _pick(ascii_lowercase, rng)
    return start + _pick([rest, own + own + rest, letter + rest, letter + own + rest, rest[:1] + own + rest[1:]], rng)


def _without_a_stray(cell: Cell) -> Iterable[str]:
    """Any other edit is undone by finding the frequent spelling."""
    text = cell.text[:_LONGEST]
    strays = re.finditer(r"(?<=\d)[^\W\d]|[^\W\d](?=\d)|^\W+|\W+$|(?<= ) +", text if text == cell.text else "")
    return (text[: stray.start()] + text[stray.end() :] for stray in strays)


def _replaced(text: str, pairs: Iterable[tuple[str, str]]) -> Iterable[str]:
    return (
        text[:at] + new + text[at + 1 :] for old, new in pairs for at, own in enumerate(text[:_LONGEST]) if own == old
    )


_FOR_DIGITS = [(digit, letter) for digit, letters in _LOOK_ALIKES.items() for letter in letters]


def _cases(cell: Cell) -> list[str]:
    return [cell.text.upper(), cell.text.lower(), cell.text.title()]


def _ungarbled(cell: Cell) -> Iterable[str]:
    text = cell.text.encode("cp1252", "replace").decode(errors="replace")
    return [text] if re.search(GARBLED, cell.text) and text.encode().decode("cp1252", "replace") == cell.text else []


def _other_mark(cell: Cell) -> Iterable[str]:
    other = "," if cell.column.decimal == "." else "."
    has_it = cell.column.role == "number" and re.search(rf"\d[{other}](\d\d?|\d{{4,}})\D*$|^\D*0[{other}]", cell.text)
    text = cell.text.translate(str.maketrans(".,", ",."))
    return [text] if has_it and np.isfinite(cell.column.numbers(pl.Series([text]))[0]) else []


def _amount(cell: Cell) -> tuple[float, str] | None:
    """The number of a cell with another label than its column's, and that label."""
    parts = NUMBER_CELL.fullmatch(cell.text) if cell.column.role == "number" or cell.style.after else None
    if not parts or (parts["before"], parts["after"]) == (cell.style.before, cell.style.after):
        return None
    number = float(
        Column("", "number", decimal=cell.column.decimal).numbers(pl.Series([parts["minus"] + parts["digits"]]))[0]
    )
    return (number, parts["before"] + parts["after"]) if np.isfinite(number) else None


def _in_another_unit(cell: Cell, rng: Generator) -> str:
    own = unit_in(cell.style.after)
    units = [
        name
        for name in ("kg", "lb", "g", "cm", "in", "m", "min", "h")
        if not own or unit_named(name) in conversions(1, own)
    ]
    number, name = float(cell.column.numbers(pl.Series([cell.text]))[0]), _pick(units, rng)
    return f"{conversions(number, own)[unit] if own and (unit := unit_named(name)) else number * 2:.4g} {name}"


def _renamed_unit(cell: Cell, rng: Generator) -> str:
    if not (own := unit_in(cell.style.after)):
        return ""
    name = _pick(names_of(own), rng)
    return cell.text.replace(cell.style.after, f" {_pick([name, name.upper(), f'{name}.', f'{name} net'], rng)}")


def _converted(cell: Cell) -> Iterable[str]:
    """A column that names no unit may have any of the cell's quantity."""
    number, label = _amount(cell) or (0, "")
    given, wanted = unit_in(label), unit_in(cell.style.before + cell.style.after)
    amounts = [value for unit, value in conversions(number, given).items() if wanted in (unit, None)] if given else []
    # A moved point loses no digit. Other units keep the column's decimals, and at least three digits.
    exact = with_point_moved(np.array(number), np.array(amounts))
    rounded = [round(each, max(cell.style.decimals, 2 - Decimal(each).adjusted())) for each in amounts]
    return filter(None, cell.style.written(np.where(np.isnan(exact), rounded, exact), cell.column))


def _relabelled(cell: Cell) -> Iterable[str]:
    """A label in place of the column's, as CAD is for $, may mean another amount, unless it is that word misspelt."""
    if not (amount := _amount(cell)) or unit_in(amount[1]):
        return []
    label, own = fold(amount[1]), fold(cell.style.before + cell.style.after)
    is_misspelt = own.isalpha() and len(own) > _LONGEST_SYMBOL and OSA.distance(label, own) <= 2
    is_same = not (label and own) or own in label.split() or is_misspelt
    return filter(None, cell.style.written(np.array(amount[:1]), cell.column)) if is_same else []


def _redated(cell: Cell, style: Style) -> list[str]:
    days = cell.column.numbers(pl.Series([cell.text])) if cell.column.role == "date" else np.array([np.nan])
    texts = list(filter(None, style.written(days, cell.column))) if np.isfinite(days[0]) else []
    return texts if texts and (style != cell.style or cell.column.numbers(pl.Series(texts))[0] == days[0]) else []


def _in_its_format(cell: Cell) -> list[str]:
    """A year of two digits may lie in either century."""
    if not (texts := _redated(cell, cell.style)) or re.search(r"\d{4}", cell.text):
        return texts
    earlier = _months_on(cell.column.numbers(pl.Series(texts)), -1200)
    return [*texts, *filter(None, cell.style.written(earlier, cell.column))]


def _keeps_its_moment(cell: Cell) -> bool:
    """The column's format must add no time of day, and no zone."""
    form = cell.style.date_format or ""
    return has_one_reading(cell.text) and (":" in cell.text or ":" not in form) and not form.endswith("Z")


def _has_one_amount(cell: Cell) -> bool:
    number, label = _amount(cell) or (0, "")
    return bool(unit_in(cell.style.after)) and len(cell.text.split()) <= 2 and not is_loose(number, unit_in(label))


TEXT_SLIPS = {
    "garbled": TextSlip(
        CellKind.TYPO, lambda c, _: c.text.encode().decode("cp1252", "replace"), _ungarbled, lambda _: True
    ),
    "decimal mark": TextSlip(
        CellKind.FORMAT, lambda c, _: c.text.translate(str.maketrans(".,", ",.")), _other_mark, lambda _: True
    ),
    "date format": TextSlip(
        CellKind.FORMAT,
        lambda c, rng: _pick(
            _redated(c, Style(date_format=_pick(["%d/%m/%Y", "%m/%d/%Y", "%d %b %Y", "%Y-%m-%d"], rng))), rng
        ),
        _in_its_format,
        _keeps_its_moment,
    ),
    "stated unit": TextSlip(CellKind.UNIT, _in_another_unit, _converted, _has_one_amount),
    "unit's name": TextSlip(CellKind.FORMAT, _renamed_unit, lambda _: ()),  # Converting it changes only the name.
    "label": TextSlip(
        CellKind.FORMAT, lambda c, rng: _pick(["{}%", "€{}", "{} pcs", "ca. {}"], rng).format(c.text), _relabelled
    ),
    "typing error": TextSlip(CellKind.TYPO, _mistyped, _without_a_stray),
    "stray mark": TextSlip(CellKind.PATTERN, lambda c, rng: c.text + _pick([*".,;*? '", "***"], rng), _without_a_stray),
    "look-alike": TextSlip(
        CellKind.PATTERN,
        lambda c, rng: _pick(_replaced(c.text, _FOR_DIGITS), rng),
        lambda c: (
            _replaced(c.text, ((letter, digit) for digit, letter in _FOR_DIGITS)) if re.search(r"\d", c.text) else []
        ),
    ),
    "letter case": TextSlip(CellKind.PATTERN, lambda c, rng: _pick(_cases(c), rng), _cases),
}
