"""Numbers as people write them: 1,234.5, 1.234,5, 1 234, (12), 12-, 12 DR, $5, 5 %.

Most spellings can be read in one way only. The decimal mark matters for the rest, such as 1.234 and 1,234.
"""

import re

import polars as pl

from odga.parsing.clocks import is_clock, parse_clocks
from odga.parsing.text import MISSING, fold, fold_all

_CURRENCY = (
    r"(?:(?:us|[acrs]|hk|nz|nt)?\$|[€£¥₹₩₽₺₪₫฿¢元円]|zł|kč|kr\.?|rs\.?"
    r"|usd|eur|gbp|jpy|cny|rmb|chf|inr|cad|aud|sek|nok|dkk|pln|brl)"
)
_MINUS = "[-−–]"
_SIGN = "[-+−–]"
_DIGITS = r"[.,]?\d(?:[\d.,'’ ]*\d)?[.,]?"
_EXPONENT = r"(?:e[-+−]?\d+)"


def _dressed(digits: str) -> str:
    """The pattern of the digits with their sign, brackets, exponent, currency or percent sign."""
    unit = rf"(?: ?(?:{_CURRENCY}|[%‰]))?"
    amount = rf"(?:{_CURRENCY} ?)?(?:{digits}){_EXPONENT}?{unit}"
    # Exporters put an apostrophe before a minus, lest a spreadsheet take it for a formula.
    signed = rf"(?:{_SIGN}|'-) ?{amount}|{amount}(?:{_MINUS}| ?[cd]r)?|{_CURRENCY} ?{_SIGN} ?(?:{digits})"
    return rf"^(?:{signed}|(?:{_CURRENCY} ?)?\( ?{amount} ?\){unit})$"


def _digits_with(decimal: str) -> str:
    """The pattern of digits that are well formed under this decimal mark."""
    other = "," if decimal == "." else "."
    grouped = rf"[1-9]\d{{0,2}}(?:[{other}'’ ]\d{{3}})+|[1-9]\d?(?:[{other}]\d\d)+[{other}]\d{{3}}"
    return rf"(?:\d+|{grouped})(?:[{decimal}]\d*)?|[{decimal}]\d+"


def _proof_of(decimal: str) -> str:
    """The pattern of a number that has this decimal mark, or has the other mark twice."""
    other = "," if decimal == "." else "."
    fraction = rf"[\d\s'’{other}]*[{decimal}]\d+(?:[eE][-+]?\d+)?"
    return rf"^[^\d.,]*(?:{fraction}|\d{{1,3}}(?:[{other}]\d{{2,3}})+[{other}]\d{{3}})[^\d.,]*$"


_NUMBER = {mark: _dressed(_digits_with(mark)) for mark in ".,"}
_ANY_NUMBER = re.compile("|".join(_NUMBER.values()))
_LONGEST = 400  # the largest float, written out
# Before whole numbers, letters make a code and not an amount.
_UNIT_FIRST = re.compile(r"[-(]?([^\d\s.,+(-]{1,3}\.?) ?-?\d[\d.,'’ ]*(?<=\d)[.,]\d{2,3}\)?")
_UNIT = re.compile(rf"{_SIGN}?[$€£¥]?{_DIGITS} ?((?:[°%]|[^\W\d_])(?:[^\W\d_]|/){{0,7}}[23]?)")

# For cells known to be numbers: the ones that can be read in two ways, and, those apart, the ones that show the mark.
AMBIGUOUS = r"^[^\d.,]*[1-9]\d{0,2}[.,]\d{3}[^\d.,]*$"
PROOF = {mark: _proof_of(mark) for mark in ".,"}


def is_number(text: str) -> bool:
    folded = fold(text)
    return len(folded) <= _LONGEST and (_ANY_NUMBER.match(folded) is not None or is_clock(folded))


def unit_of(folded: str) -> str:
    """The "kg" of "12 kg", or the "rm" of "rm 12.50"; empty for a bare number and any other kind of text."""
    if len(folded) > _LONGEST or is_number(folded):
        return ""
    match = _UNIT.fullmatch(folded) or _UNIT_FIRST.fullmatch(folded)
    return match[1] if match else ""


def parse_numbers(text: pl.Series, decimal: str = ".", unit: str = "") -> pl.Series:
    """Floats: NaN where the cell is missing, null where it is unreadable. Times and durations give seconds."""
    plain = text
    if decimal == ",":
        plain = text.str.replace(".", "_", literal=True).str.replace(",", ".", literal=True)
    numbers = plain.cast(pl.Float64, strict=False)
    failed = numbers.is_null().arg_true()
    if failed.is_empty():
        return numbers
    rest = text.gather(failed).fill_null("")
    distinct = rest.unique()
    parsed = _parse_dressed(fold_all(distinct), decimal, unit)
    return numbers.scatter(failed, rest.replace_strict(distinct, parsed, return_dtype=pl.Float64))


def _parse_dressed(folded: pl.Series, decimal: str, unit: str) -> pl.Series:
    cell = pl.col("cell")
    other = "," if decimal == "." else "."
    digits = cell.str.extract(rf"{_DIGITS}{_EXPONENT}?", 0).str.replace("−", "-", literal=True)
    negative = cell.str.contains(rf"^[^\d]*(?:{_MINUS}|\()|(?:{_MINUS}|dr)$")

    def read_with(mark: str) -> pl.Expr:
        bare = digits.str.replace_all(rf"[^\de+{mark}-]", "").str.replace(",", ".", literal=True)
        return bare.cast(pl.Float64, strict=False) * pl.when(negative).then(-1).otherwise(1)

    value = (
        pl.when(cell.is_in(list(MISSING)))
        .then(float("nan"))
        .when(cell.str.contains(_NUMBER[decimal]))
        .then(read_with(decimal))
        .when(cell.str.contains(_NUMBER[other]))
        .then(read_with(other))
        .otherwise(cell.str.replace("∞", "inf", literal=True).cast(pl.Float64, strict=False))
    )
    written = pl.escape_regex(unit)
    with_unit = rf"^([-(]?){written} ?(-?\d)|([\d.,]) ?{written}$"
    bare = folded.str.replace(with_unit, "${1}${2}${3}") if unit else folded
    bare = bare.str.replace(r"(kr|rs)\.", "$1")  # The dot of "Rs.5" is no decimal mark.
    numbers = pl.DataFrame({"cell": bare}).lazy().select(value).collect().to_series()
    return numbers.fill_null(parse_clocks(folded)) if numbers.has_nulls() else numbers
