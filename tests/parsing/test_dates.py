import math
from datetime import datetime

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from odga.parsing import looks_like_value
from odga.parsing.dates import date_order_of, has_one_reading, is_date, parse_dates, show_date

DAYS = [
    *("2024-01-31", "2024/1/31", "2024.01.31", "31/01/2024", "1/31/2024", "31.01.24", "31-01-2024", "20240131"),
    *("31 Jan 2024", "January 31st, 2024", "31-JAN-24", "31JAN2024", "Wednesday, 31 January 2024", "31. Januar 2024"),
    *("31 de enero de 2024", "2024年1月31日", "2024-01-31 00:00:00", " 2024-01-31 "),
]
MOMENTS = [
    *("2024-01-31 14:30", "2024-01-31T14:30:00Z", "2024-01-31T20:00:00+05:30", "2024-01-31 09:30:00.000-0500"),
    *("1/31/2024 2:30 PM", "Wed, 31 Jan 2024 14:30:00 GMT", "Wed Jan 31 14:30:00 2024", "20240131T143000Z"),
    *("31-JAN-24 02.30.00.000000 PM", "31JAN2024:14:30:00", "31/Jan/2024:15:30:00 +0100", "2024-01-31_14-30-00"),
    *("20240131143000", "20240131 143000", "31/01/2024 - 14:30", "2024-01-31T15:30:00+01:00[Europe/Paris]"),
    "Wed Jan 31 2024 15:30:00 GMT+0100 (Central European Standard Time)",
]


def shown(cells, order=None):
    return [show_date(days) for days in parse_dates(pl.Series(cells), order)]


@pytest.mark.parametrize("order", [None, "dmy", "mdy"])
def test_spellings_mix_in_one_column(order):
    assert shown(DAYS + MOMENTS, order) == ["2024-01-31"] * len(DAYS) + ["2024-01-31 14:30"] * len(MOMENTS)
    assert all(map(looks_like_value, DAYS + MOMENTS))


def test_order_of_day_and_month():
    assert shown(["1/2/2024"], "dmy") + shown(["1/2/2024"], "mdy") == ["2024-02-01", "2024-01-02"]
    orders = [date_order_of(pl.Series(["1/2/2024", cell])) for cell in ("13/2/2024", "2/13/2024", "x", None)]
    assert orders == ["dmy", "mdy", None, None]


def test_months_and_counted_days():
    unix_times = [str(1709251200 * 1000**power) for power in range(4)]
    assert shown(["2024-03", "Mar 2024", "2024年3月", "45352", *unix_times]) == ["2024-03-01"] * 8


def test_periods_begin_on_their_first_day():
    assert shown(["04/2024", "4-2024", "Apr-24", "2024-Q2", "2024Q2", "Q2 2024"]) == ["2024-04-01"] * 6


def test_missing_and_unreadable_cells():
    unreadable = ["soon", "2024-02-30", "1.2.3", "May", "24-May", "13/2024", "13/13/2024"]
    blank, null, *rest = parse_dates(pl.Series(["n/a", None, *unreadable]))
    assert math.isnan(blank)
    assert math.isnan(null)
    assert rest == [None] * len(unreadable)
    assert not any(map(is_date, unreadable))


@given(st.datetimes(datetime(1700, 1, 1), datetime(2200, 1, 1)))
def test_every_spelling_of_a_moment_gives_the_same_float(moment):
    forms = ["%Y-%m-%d %H:%M:%S.%f", "%Y-%m-%dT%H:%M:%S.%fZ", "%d/%m/%Y %I:%M:%S.%f %p", "%b %d, %Y %H:%M:%S.%f"]
    [days] = parse_dates(pl.Series([moment.strftime(form) for form in forms]), "dmy").unique()
    assert days == pytest.approx((moment - datetime(1970, 1, 1)).total_seconds() / 86_400, abs=1e-9)


PIECES = st.sampled_from(
    ["2024", "0000", "1", "12", "31", "99", "-", "/", ".", " ", "T", ":", "10:00", "may", "年", "²"]
)


@given(st.lists(st.lists(PIECES, max_size=8).map("".join) | st.text(max_size=12), max_size=30))
def test_any_text_gives_a_date_or_a_mark(cells):
    for cell, days in zip(cells, parse_dates(pl.Series(cells, dtype=pl.String)), strict=True):
        if days is not None and not math.isnan(days):
            assert is_date(show_date(days)), cell


@pytest.mark.parametrize("ending", ["", " 03:04", "T03:04:05", " 03:04:05.25", "T03:04:05.250Z", "T03:04:05+05:30"])
def test_a_cell_is_read_alike_whichever_iso_form_comes_first(ending):
    cells = ["24-01-02", "2024-1-2", "2024-02-30", "2024-01-02", "2024-01-02 03:04", "2024-01-02T03:04:05", "NA", None]
    cells += ["2024-01-02 03:04:05.5", "2024-01-02T03:04:05.250Z", "2024-01-02T03:04:05-08:00", f"2023-05-06{ending}"]
    after_iso = parse_dates(pl.Series([f"2024-01-02{ending}", *cells]))[1:]
    assert after_iso.equals(parse_dates(pl.Series(["x"] * 20 + cells))[20:])


@pytest.mark.parametrize(
    ("text", "has_one"),
    [
        *((text, True) for text in ("13/04/2023", "04/04/2023", "March 3rd, 2021", "2023-06-14 5:45 pm")),
        *((text, False) for text in ("03/04/2023", "13/04/23", "2023-Q2", "2023-05", "45000", "20230614")),
        *((text, False) for text in ("2023-06-14T17:45:00+02:00", "2023-06-14T17:45:00Z", "2023-06-14 17:45 CET")),
    ],
)
def test_one_reading_takes_a_whole_date_and_no_other_zone(text, has_one):
    assert has_one_reading(text) == has_one


@pytest.mark.parametrize("cell", ["2025-03-04 00:00 UTC", "2025-03-04 09:30 UTC", "2025-03-04 00:00:07 UTC"])
def test_a_moment_with_its_zone_is_shown_as_it_can_be_read(cell):
    assert show_date(parse_dates(pl.Series([cell]))[0], " UTC") == cell
