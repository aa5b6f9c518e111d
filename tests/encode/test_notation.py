from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_array_equal

from odga.encode.schema import Schema
from odga.encode.table_cells import TableCells

N = 500
WEIGHTS = np.random.default_rng(0).normal(50, 8, N).round(1)


def read(form, others):
    """The column, and its numbers, where the first cells are `others` and the rest are weights in this form."""
    frame = pl.DataFrame({"x": [*others, *map(form.format, WEIGHTS[len(others) :])]})
    schema = Schema.from_json(Schema.infer(frame).to_json())
    assert schema.roles == {"x": "number"}
    numbers = TableCells(schema, frame).numbers("x")
    assert_array_equal(numbers[len(others) :], WEIGHTS[len(others) :])
    return schema.columns[0], numbers[: len(others)]


@pytest.mark.parametrize("count", [3, 40, 150])
@pytest.mark.parametrize(
    ("form", "other"),
    [("{}", "ERROR"), ("{}", "1{} lb"), ("{} kg", "{} lb"), ("${}", "€{}"), ("{} EUR", "USD {}"), ("{}%", "${}")],
)
def test_errors_and_other_units_are_unreadable_however_many(form, other, count):
    assert np.isinf(read(form, [other.format(weight) for weight in WEIGHTS[:count]])[1]).all()


@pytest.mark.parametrize(("form", "other"), [("{}", "50%"), ("{} kg", "$50"), ("RM {:.2f}", "$50.00")])
def test_a_few_cells_with_a_foreign_sign_are_unreadable(form, other):
    assert np.isinf(read(form, [other] * 3)[1]).all()


@pytest.mark.parametrize(
    ("form", "cells", "values"),
    [
        ("${}", ["USD 5", "US$5", "5", "<$5"], [5] * 4),
        ("{}", ["$5", "<5", ">= 7", "65+", "5-10", "2 to 3", "1.2k"], [5, 5, 7, 65, 7.5, 2.5, 1200]),
        ("{} years", ["1 year", "3", "<1 year"], [1, 3, 1]),
        ("{}", ["Unknown", "not detected", "n.d."], [np.nan] * 3),
        ("{}", ["<0.5"] * 300, [0.5] * 300),
    ],
)
def test_proper_values_are_read(form, cells, values):
    assert_array_equal(read(form, cells)[1], values)


def test_a_column_of_mixed_currencies_takes_them_all():
    assert_array_equal(read("${}", ["€5", "£5"] * 160)[1], 5)


def test_a_frequent_word_is_a_gap_and_a_rare_one_is_not():
    column, numbers = read("{}", ["tbd"] * 10 + ["Waived"] * 300)
    assert_array_equal(numbers, [np.inf] * 10 + [np.nan] * 300)
    assert column.show(np.nan) == "Waived"


def test_words_that_together_fill_a_large_part_are_gaps():
    assert np.isnan(read("{}", ["pending", "exempt", "waived"] * 40)[1]).all()


def test_a_frequent_word_among_dates():
    days = [str(date(1970, 1, 1) + timedelta(day)) for day in range(100)]
    frame = pl.DataFrame({"until": [*days, *["open"] * 200, "soon"]})
    assert_array_equal(Schema.infer(frame).features(frame).ravel(), [*range(100), *[np.nan] * 200, np.inf])


def test_a_description_without_the_newer_fields_reads_as_it_did():
    schema = Schema.from_json({"roles": [["x", "number"]], "columns": [{"name": "x", "role": "number", "values": []}]})
    features = schema.features(pl.DataFrame({"x": ["€5", "5%", "<5", "unknown"]}))
    assert features.ravel().tolist() == [5, 5, np.inf, np.inf]


@pytest.mark.parametrize(
    ("cells", "seconds", "shown"),
    [
        (
            ["4:20.5", "4:21", "04:09,25", "75:00.0"],
            [260.5, 261, 249.25, 4500],
            ["4:20.5", "4:21", "4:09.25", "1:15:00"],
        ),
        (["52:10", "47:03", "1:02:10"], [3130, 2823, 3730], ["52:10", "47:03", "1:02:10"]),
        (["14:30", "9:05", "1:14:30"], [52_200, 32_700, 4470], ["14:30", "9:05", "1:14:30"]),
        (["37:30", "40:00", "38:15:30"], [135_000, 144_000, 137_730], ["37:30", "40:00", "38:15:30"]),
        (
            ["1h 21m", "45m", "2 Hours", "1d, 3 sec"],
            [4860, 2700, 7200, 86_403],
            ["1:21:00", "45:00", "2:00:00", "24:00:03"],
        ),
        (["21m", "45m", "3m"], [21, 45, 3], ["21", "45", "3"]),
    ],
    ids=["fractions", "past the hour", "times of day", "hours of work", "spelt out", "metres"],
)
def test_two_fields_are_minutes_only_where_the_column_shows_a_stopwatch(cells, seconds, shown):
    table = pl.DataFrame({"time": cells * 10})
    schema = Schema.from_json(Schema.infer(table).to_json())
    assert TableCells(schema, table).numbers("time").tolist() == seconds * 10
    assert list(map(schema.columns[0].show, seconds)) == shown
