"""Numbers as people write them: 1,234.5, 1.234,5, 1 234, (12), 12-, 12 DR, $5, 5 %.

Most spellings can be read in one way only. The decimal mark matters for the rest, such as 1.234 and 1,234.
"""

import re
from typing import NamedTuple

import polars as pl

from odga.parsing.clocks import is_clock, parse_clocks
from odga.parsing.text import MISSING, PLAINLY_MISSING, fold, fold_all
from odga.parsing.units import CURRENCY, SIGN, signs_like

_MINUS = "[-−–]"
_PLUS_OR_MINUS = "[-+−–]"
_DIGITS = r"[.,]?\d(?:[\d.,'’ ]*\d)?[.,]?"
_EXPONENT = r"(?:e[-+−]?\d+)"


def _formatted(digits: str) -> str:
    """The pattern of the digits with their sign, brackets, exponent, currency or percent sign."""
    unit = rf"(?: ?(?:{CURRENCY}|[%‰]))?"
    amount = rf"(?:{CURRENCY} ?)?(?:{digits}){_EXPONENT}?{unit}"
    # Exporters put an apostrophe before a minus, lest a spreadsheet take it for a formula.
    signed = (
        rf"(?:{_PLUS_OR_MINUS}|'-) ?{amount}|{amount}(?:{_MINUS}| ?[cd]r)?|{CURRENCY} ?{_PLUS_OR_MINUS} ?(?:{digits})"
    )
    return rf"^(?:{signed}|(?:{CURRENCY} ?)?\( ?{amount} ?\){unit})$"


def digits_with(decimal: str) -> str:
    """The pattern of digits that are well formed under this decimal mark."""
    other = "," if decimal == "." else "."
    grouped = rf"[1-9]\d{{0,2}}(?:[{other}'’ ]\d{{3}})+|[1-9]\d?(?:[{other}]\d\d)+[{other}]\d{{3}}"
    return rf"(?:\d+|{grouped})(?:[{decimal}]\d*)?|[{decimal}]\d+"


def _proof_of(decimal: str) -> str:
    """The pattern of a number that has this decimal mark, or has the other mark twice."""
    other = "," if decimal == "." else "."
    fraction = rf"[\d\s'’{other}]*[{decimal}]\d+(?:[eE][-+]?\d+)?"
    return rf"^[^\d.,]*(?:{fraction}|\d{{1,3}}(?:[{other}]\d{{2,3}})+[{other}]\d{{3}})[^\d.,]*$"


_NUMBER = {mark: _formatted(digits_with(mark)) for mark in ".,"}
_ANY_NUMBER = re.compile("|".join(_NUMBER.values()))
_LONGEST = 400  # the largest float, written out
# Before whole numbers, letters make a code and not an amount.
_UNIT_FIRST = re.compile(r"[-(]?([^\d\s.,+(-]{1,3}\.?) ?-?\d[\d.,'’ ]*(?<=\d)[.,]\d{2,3}\)?")
_UNIT = re.compile(rf"{_PLUS_OR_MINUS}?[$€£¥]?{_DIGITS} ?((?:[°%]|[^\W\d_])(?:[^\W\d_]|/){{0,7}}[23]?)")
_CODE = re.compile(r"\d{5,}[a-z]")
_MULTIPLES = {"k": 3, "万": 4, "mn": 6, "mio": 6, "亿": 8, "bn": 9}
_BOUND = r"^(?:[<>]=?|[≤≥~≈]) ?(.+)$|^(.*\d) ?\+$"
_RANGE = r"^(\D{0,4}\d[\d.,]*\D{0,4}?) ?(?:[-–]|to) ?(\D{0,4}\d[\d.,]*\D{0,9})$"

# For cells known to be numbers: the ones that can be read in two ways, and, those apart, the ones that show the mark.
AMBIGUOUS = r"^[^\d.,]*[1-9]\d{0,2}[.,]\d{3}[^\d.,]*$"
PROOF = {mark: _proof_of(mark) for mark in ".,"}


class Notation(NamedTuple):
    """How one column writes its numbers."""

    decimal: str = "."
    unit: str = ""  # as in "12 kg"
    sign: str | None = None  # a currency or percent sign, beside which others are unreadable; None allows any
    gap_words: tuple[str, ...] = ()  # folded; they are read as missing
    reads_estimates: bool = False  # "<5" is 5, "5-10" is 7.5, and "1.2k" is 1200
    in_minutes: bool = False  # 4:20 is minutes and seconds, and 4m is minutes


def is_number(text: str) -> bool:
    folded = fold(text)
    return len(folded) <= _LONGEST and (_ANY_NUMBER.match(folded) is not None or is_clock(folded))


def unit_of(folded: str) -> str:
    """The "kg" of "12 kg", or the "rm" of "rm 12.50"; empty for a bare number and any other kind of text."""
    if len(folded) > _LONGEST or is_number(folded) or _CODE.fullmatch(folded):
        return ""
    match = _UNIT.fullmatch(folded) or _UNIT_FIRST.fullmatch(folded)
    return match[1] if match else ""


def is_bound(folded: str) -> bool:
    """Whether the text is like "<5", "5+" or "5-10"."""
    if match := re.match(_BOUND, folded):
        return is_number(match[1] or match[2])
    match = re.fullmatch(r"(\d{1,6}(?:\.\d+)?) ?(?:[-–]|to) ?([1-9]\d{0,5}(?:\.\d+)?|0\.\d+)", folded)
    return match is not None and float(match[1]) < float(match[2])


def parse_numbers(text: pl.Series, decimal: str = ".", unit: str = "") -> pl.Series:
    """Floats: NaN where the cell is missing, null where it is unreadable. Times and durations give seconds."""
    return with_formatted(plain_numbers(text, decimal), text, Notation(decimal, unit))


def plain_numbers(text: pl.Series, decimal: str) -> pl.Series:
    """The quick part of `parse_numbers`: null for all but bare numbers and the usual spellings of a gap."""
    plain = text
    if decimal == ",":
        plain = text.str.replace(".", "_", literal=True).str.replace(",", ".", literal=True)
    numbers = plain.cast(pl.Float64, strict=False)
    if numbers.null_count() == text.null_count():
        return numbers.fill_null(float("nan")) if numbers.has_nulls() else numbers
    failed = numbers.is_null().arg_true()
    return numbers.scatter(failed.filter(text.gather(failed).is_in(PLAINLY_MISSING).fill_null(True)), float("nan"))


def with_formatted(plain: pl.Series, text: pl.Series, notation: Notation) -> pl.Series:
    """`plain_numbers`, with the cells that it left."""
    if not plain.has_nulls():
        return plain
    failed = plain.is_null().arg_true()
    rest = text.gather(failed)
    distinct = rest.unique()
    folded = fold_all(distinct)
    parsed = _parse_formatted(folded, notation)
    if notation.reads_estimates and parsed.has_nulls():
        unread = parsed.is_null().arg_true()
        parsed.scatter(unread, _parse_estimates(folded.gather(unread), notation))
    if parsed.null_count() == len(parsed):  # as in a column of labels
        return plain
    return plain.clone().scatter(failed, parsed.gather(rest.cast(pl.Enum(distinct)).to_physical()))


def _parse_estimates(folded: pl.Series, notation: Notation) -> pl.Series:
    low, high = (_parse_formatted(folded.str.extract(_RANGE, end), notation) for end in (1, 2))
    bounds = _parse_formatted(folded.str.extract(_BOUND, 1).fill_null(folded.str.extract(_BOUND, 2)), notation)
    if not notation.unit:
        for suffix, exponent in _MULTIPLES.items():
            folded = folded.str.replace(rf"(\d) ?{suffix}$", f"${{1}}e{exponent}")
        bounds = bounds.fill_null(_parse_formatted(folded, notation))
    return bounds.fill_null(((low + high) / 2).set(~(low < high).fill_null(False), None)).fill_nan(None)


def _parse_formatted(folded: pl.Series, notation: Notation) -> pl.Series:
    numbers = pl.Series([None], dtype=pl.Float64).new_from_index(0, len(folded))
    if numbers.is_empty():
        return numbers
    numbers.scatter(folded.is_in([*MISSING, *notation.gap_words]).arg_true(), float("nan"))
    bare = _without_unit(folded, notation).str.replace(r"(kr|rs)\.", "$1")  # The dot of "Rs.5" is no decimal mark.
    for mark in sorted(".,", key=lambda mark: mark != notation.decimal):
        if numbers.has_nulls() and len(rows := (numbers.is_null() & bare.str.contains(_NUMBER[mark])).arg_true()):
            numbers.scatter(rows, _amounts(bare.gather(rows), mark, notation))
    if numbers.has_nulls():
        numbers = numbers.fill_null(bare.str.replace("∞", "inf", literal=True).cast(pl.Float64, strict=False))
        may_be_time = notation.in_minutes or folded.str.contains(r"\d:\d|^-?pt?\d")
        if len(rows := (numbers.is_null() & may_be_time).arg_true()):
            numbers.scatter(rows, parse_clocks(folded.gather(rows), notation.in_minutes))
    return numbers


def _without_unit(folded: pl.Series, notation: Notation) -> pl.Series:
    if not notation.unit:
        return folded
    written = pl.escape_regex(notation.unit)
    if notation.reads_estimates and len(notation.unit) > 3:  # "1 year" among "2 years"
        written = f"{pl.escape_regex(notation.unit.removesuffix('s'))}s?"
    return folded.str.replace(rf"^([-(]?){written} ?(-?\d)|([\d.,]) ?{written}$", "${1}${2}${3}")


def _amounts(cells: pl.Series, mark: str, notation: Notation) -> pl.Series:
    """Of cells that are well formed under this decimal mark."""
    cell = pl.col("cell")
    digits = cell.str.extract(rf"{_DIGITS}{_EXPONENT}?", 0).str.replace("−", "-", literal=True)
    bare = digits.str.replace_all(rf"[^\de+{mark}-]", "").str.replace(",", ".", literal=True)
    negative = cell.str.contains(rf"^[^\d]*(?:{_MINUS}|\()|(?:{_MINUS}|dr)$")
    value = bare.cast(pl.Float64, strict=False) * pl.when(negative).then(-1).otherwise(1)
    if notation.sign is not None:
        allowed = signs_like(notation.sign) if notation.sign or not notation.unit else []
        value = pl.when(cell.str.extract(SIGN).is_in(allowed).fill_null(True)).then(value)
    return pl.DataFrame({"cell": cells}).select(value).to_series()
