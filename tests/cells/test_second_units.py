"""Many numbers that are off by one factor, beside the proper minorities that they resemble."""

import numpy as np
import polars as pl
import pytest
from context_cases import labels

import odga
from odga import AutoODGA

N = 2000


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def people(rng, factors):
    return pl.DataFrame({"weight": (rng.normal(72, 8, N) * factors).round(4), "age": rng.integers(20, 60, N)})


def listed_rows(table, column):
    return AutoODGA().fit(table).suspect_cells(table).filter(column=column)["row"].to_numpy()


@pytest.mark.parametrize(
    ("factor", "share", "words"),
    [(1000, 0.03, "1,000 times too large"), (0.01, 0.1, "100 times too small"), (2.54, 0.1, "2.5 times too large")],
)
def test_they_are_listed_and_flagged_with_their_factor(rng, factor, share, words, tmp_path):
    is_wrong = rng.random(N) < share
    table = people(rng, np.where(is_wrong, factor, 1))
    AutoODGA().fit(table).save(tmp_path / "model.odga")
    model = odga.load(tmp_path / "model.odga")
    found = np.isin(np.arange(N), model.suspect_cells(table)["row"])
    assert np.sum(found != is_wrong) <= 0.02 * is_wrong.sum()
    assert np.mean(model.predict(table.filter(is_wrong)) == -1) > 0.98
    assert words in model.reasons(table.filter(is_wrong))[0]


def test_a_quarter_of_the_column_is_listed_but_flags_no_row(rng):
    is_wrong = rng.random(N) < 0.25
    table = people(rng, np.where(is_wrong, 1000, 1))
    assert listed_rows(table, "weight").tolist() == np.flatnonzero(is_wrong).tolist()
    assert np.mean(AutoODGA().fit_predict(table) == -1) < 0.01


def test_they_are_found_within_their_keys_though_the_column_hides_them(rng):
    vendors, is_wrong = rng.integers(60, size=N), rng.random(N) < 0.08
    amounts = rng.lognormal(6, 1.5, 60)[vendors] * rng.lognormal(0, 0.15, N) * np.where(is_wrong, 10, 1)
    found = listed_rows(pl.DataFrame({"vendor": labels("V", vendors), "amount": amounts.round(2)}), "amount")
    assert np.sum(np.isin(np.arange(N), found) != is_wrong) <= 3


@pytest.mark.parametrize("told_by", ["kind", "length"])
def test_a_minority_that_another_column_sets_apart_is_proper(rng, told_by):
    is_horse = rng.random(N) < 0.1
    signs = {"kind": np.where(is_horse, "horse", "rider"), "length": rng.normal(170 + 70 * is_horse, 9).round()}
    assert len(listed_rows(people(rng, np.where(is_horse, 10, 1)).with_columns(x=signs[told_by]), "weight")) <= 2


def test_a_minority_at_no_units_distance_is_proper(rng):
    assert len(listed_rows(people(rng, np.where(rng.random(N) < 0.1, 25, 1)), "weight")) <= 2
