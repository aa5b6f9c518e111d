import math

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from odga.errors import InputError
from odga.parsing import Spelling, is_missing, looks_like_value
from odga.parsing.levels import level_key
from odga.parsing.numbers import is_number, parse_numbers

NUMBERS = {
    " 12 ": 12,
    "1.5E+03": 1500,
    "1,5e-1": 0.15,
    "12,5": 12.5,
    "0,125": 0.125,
    "0.125": 0.125,
    ",5": 0.5,
    "1,234.5": 1234.5,
    "1.234,5": 1234.5,
    "1.234.567": 1234567,
    "1 234,5": 1234.5,
    "1\u00a0234": 1234,
    "1\u202f234": 1234,
    "1'234.50": 1234.5,
    "12,34,567": 1234567,
    "−3": -3,
    "3-": -3,
    "'-3.5": -3.5,
    "(3.5)": -3.5,
    "$(1,200.00)": -1200,
    "($12)": -12,
    "-$5": -5,
    "$-5": -5,
    "12,50 €": 12.5,
    "CHF 7": 7,
    "Rs.5": 5,
    "￥１２": 12,
    "7.5 %": 7.5,
    "2:30 PM": 52_200,
    "12:00 am": 0,
    "25:00:01.5": 90_001.5,
    "1 days 00:00:05": 86_405,
    "-1 day, 23:59:55": -5,
}


def parse(cell, decimal="."):
    return parse_numbers(pl.Series([cell], dtype=pl.String), decimal).item()


@pytest.mark.parametrize("decimal", ".,")
def test_spellings_with_one_reading_ignore_the_mark(decimal):
    assert dict(zip(NUMBERS, parse_numbers(pl.Series(list(NUMBERS)), decimal), strict=True)) == NUMBERS
    assert all(map(looks_like_value, NUMBERS))


def test_the_mark_settles_the_rest():
    assert [parse("1,234"), parse("1.234"), parse("1,234", ","), parse("1.234", ",")] == [1234, 1.234, 1.234, 1234]


@pytest.mark.parametrize("cell", ["about 5", "1,2,3", "1.2.3", "5-6", "(5", "--5", "$", "12 34", "p", "age", "1_000"])
def test_other_text_is_unreadable(cell):
    assert parse(cell) is None
    assert not looks_like_value(cell)


@pytest.mark.parametrize("cell", ["", "  ", "?", "NA", "n/a", "NULL", "None", "nan", "-", "#DIV/0!", "#N/A", "\\N"])
def test_missing_values(cell):
    assert is_missing(cell)
    assert math.isnan(parse(cell))
    assert level_key(cell) == ""


def test_spellings_of_one_level():
    for same in (["1", "1.0", "01", "+1"], ["Café au lait", " CAFE\u0301\u00a0 AU LAIT"], ["l'eau", "l’eau"]):
        assert len(set(map(level_key, same))) == 1
    assert level_key("12345678901234567890") != level_key("12345678901234567891")


@pytest.mark.parametrize("option", [{"decimal": ";"}, {"date_order": "ymd"}])
def test_unknown_spelling_is_refused(option):
    with pytest.raises(InputError, match="must be"):
        Spelling(**option)


@given(
    st.integers(-(10**12), 10**12), st.sampled_from([",.", ".,", " ,", "'."]), st.sampled_from(["{}", "${}", "{} %"])
)
def test_written_amounts_read_back(cents, marks, form):
    cell = form.format(f"{cents / 100:,.2f}".translate(str.maketrans(",.", marks)))
    assert parse(cell, marks[1]) == cents / 100


@given(
    st.lists(st.text("0123456789.,-+()$% e:'", max_size=9) | st.text(max_size=9), max_size=30), st.sampled_from(".,")
)
def test_whatever_looks_like_a_number_is_read(cells, decimal):
    for cell, number in zip(cells, parse_numbers(pl.Series(cells, dtype=pl.String), decimal), strict=True):
        if is_number(cell) and cell.isascii() and cell.isprintable():
            assert number is not None


@pytest.mark.parametrize(("unit", "cells"), [("g", ["12.5 g", "-3g"]), ("fr.", ["Fr. 12.50", "(Fr. 3.00)"])])
def test_a_unit_is_dropped_only_beside_a_number(unit, cells):
    *numbers, blank = parse_numbers(pl.Series([*cells, "missing"]), unit=unit)
    assert numbers == [12.5, -3]
    assert math.isnan(blank)
