"""What AutoODGA must find."""

import numpy as np
import polars as pl
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose
from samples import correlated, gaussian, orders, sales, with_cell, word_counts

from odga import AutoODGA


def top(X, count, **parameters):
    return set(np.argsort(AutoODGA(**parameters).fit(X).score_samples(X))[:count].tolist())


def test_only_interpolation_sees_cells_that_do_not_fit_together():
    X = correlated()
    X[:5] = 0.5
    X[:5, 0] = -0.7
    assert top(X, 5) == set(range(5))
    assert not top(X, 5, views="neighbours") & set(range(5))


def test_a_product_of_skewed_columns_is_learnt():
    X = np.exp(gaussian(2000, 3))
    X[:, 2] = X[:, 0] * X[:, 1]
    X[0] = 2, 2, 0.25
    assert 0 in top(X, 5)


@pytest.mark.parametrize(("column", "factor"), [(2, 3), (1, -1), (0, 0.1)])
def test_a_product_of_even_columns_is_learnt(column, factor):
    rng = np.random.default_rng(0)
    price, quantity = rng.uniform(5, 100, 1000), rng.integers(1, 11, 1000)
    X = np.column_stack([price, quantity, price * quantity])
    X[0] = 30, 2, 60
    X[0, column] *= factor
    assert np.flatnonzero(AutoODGA().fit_predict(X) == -1).tolist() == [0]


def test_the_price_of_another_product_ranks_high():
    table = sales()
    row = table["product"].index_of("p8")
    assert row in top(with_cell(table, row, "product", "p2"), 5)


def test_two_values_in_an_empty_column_count_by_their_rarity():
    X = np.column_stack([gaussian(150, 1), [0.19, 12345] + [np.nan] * 148])
    assert AutoODGA().fit(X).outlier_score(X).max() < 10


def test_an_absurd_cell_hides_no_other_outlier():
    X = gaussian()
    X[0, 0], X[1, 0], X[2, 1] = 1e9, 12, -12
    assert np.flatnonzero(AutoODGA().fit_predict(X) == -1).tolist() == [0, 1, 2]


@pytest.mark.parametrize("usual", [0, 3.5])
@pytest.mark.parametrize("fitted", [True, False])
def test_an_absurd_cell_in_a_constant_column(usual, fitted):
    X = np.column_stack([gaussian(), np.full(1000, usual)])
    broken = X.copy()
    broken[4, -1] = 1e9
    assert np.flatnonzero(AutoODGA().fit(broken if fitted else X).predict(broken) == -1).tolist() == [4]


def test_an_absurd_count():
    X = word_counts(1000)
    X.data[0] = 1e9
    assert np.flatnonzero(AutoODGA().fit_predict(X) == -1).tolist() == [0]


def one_outlier(kind):
    if kind == "words":
        stranger = sp.random_array((1, 3000), density=0.01, format="csr", rng=0).sign()
        return sp.vstack([stranger, word_counts(600)], format="csr")
    X = gaussian(600, 5) if kind == "table" else gaussian(120, 600)
    X[0] = 3 * X[0] + 3
    return X


@pytest.mark.parametrize(("kind", "copies"), [("table", 5), ("wide", 5), ("words", 5), ("words", 10), ("words", 25)])
def test_copies_of_an_outlier_are_all_found(kind, copies):
    X = one_outlier(kind)
    X = X[np.append([0] * (copies - 1), np.arange(X.shape[0]))]
    assert np.flatnonzero(AutoODGA().fit_predict(X) == -1).tolist() == list(range(copies))


@pytest.mark.parametrize("kind", ["table", "wide", "words"])
def test_sixty_copies_of_a_normal_row_change_nothing_much(kind):
    X = one_outlier(kind)
    model = AutoODGA().fit(X[np.append(np.arange(X.shape[0]), [1] * 60)])
    assert np.flatnonzero(model.predict(X) == -1).tolist() == [0]
    assert np.corrcoef(model.score_samples(X), AutoODGA().fit(X).score_samples(X))[0, 1] > 0.9


def test_a_long_row_of_indicators_stands_out():
    X = (np.random.default_rng(0).random((1000, 800)) < 0.01).astype(float)
    X[0, :200] = 1
    assert top(X, 1) == {0}


def test_gaps_in_a_predictable_column_are_no_misfit():
    X = correlated()
    X[np.random.default_rng(0).random(X.shape) < 0.05] = np.nan
    X[0], X[1] = [2, 2, np.nan, 2, 2, 2], [0.5, 0.5, -0.7, 0.5, 0.5, 0.5]
    scores = AutoODGA().fit(X).outlier_score(X)
    assert scores.argmax() == 1
    assert scores[0] < 3


def test_a_missing_value_counts_by_its_rarity():
    X = gaussian(2000)
    X[::3, 0] = np.nan
    probes = np.array([[0, 0, 0, 0, 0], [np.nan, 0, 0, 0, 0], [0, np.nan, 0, 0, 0]])
    whole, common, rare = AutoODGA().fit(X).outlier_score(probes)
    assert max(whole, common) < 0.5 < 1.5 < rare


@pytest.mark.parametrize(
    ("column", "value"),
    [("weight", "heavy"), ("day", np.datetime64("1900-01-01").item()), ("total", 9000.0)],
)
def test_a_bad_cell_in_a_mixed_table_comes_first(column, value):
    table = with_cell(orders().cast({"weight": pl.String}), 11, column, value)
    assert top(table, 1) == {11}
    assert AutoODGA().fit_predict(table)[11] == -1


def test_an_unseen_category_is_rare_and_another_spelling_is_suspect():
    table = orders().drop("note")
    model, row = AutoODGA().fit(table), table.filter(country="DE")[:1]
    usual, unseen = (model.outlier_score(with_cell(row, 0, "country", c))[0] for c in ("DE", "JP"))
    assert model.suspect_cells(with_cell(row, 0, "country", " de "))["column"].to_list() == ["country"]
    assert unseen > max(usual, 1)


def test_next_year_is_no_outlier():
    model, later = AutoODGA().fit(orders()), orders(seed=14)
    assert (model.predict(later) == -1).mean() < 0.005


def test_next_year_scores_as_this_one():
    model, later = AutoODGA().fit(orders()), orders(seed=14)
    assert_allclose(model.score_samples(later), model.score_samples(later.with_columns(orders()["day"])), atol=1e-6)


def test_long_text_and_many_levels_do_not_drown_a_number():
    rng, X = np.random.default_rng(0), gaussian(3000, 3)
    X[5, 1] = 9
    table = pl.DataFrame(X).with_columns(
        shop=pl.Series([f"s{shop}" for shop in rng.integers(1500, size=3000)]),
        essay=pl.Series([" ".join(f"w{word}x" for word in rng.zipf(1.3, 100) % 5000) for _ in range(3000)]),
    )
    assert top(table, 1) == {5}


def test_a_broken_rule_between_categories_comes_first():
    table = orders().select("country", "currency", "express")
    row = table["country"].index_of("US")
    assert top(with_cell(table, row, "currency", "EUR"), 1) == {row}


def test_a_recurring_text_is_no_outlier_but_a_single_one_is():
    notes = orders(2000)["note"].scatter(range(0, 2000, 80), "monthly rent for warehouse")
    table = notes.scatter(7, "urgent wire transfer required").to_frame()
    assert np.flatnonzero(AutoODGA(roles={"note": "text"}).fit_predict(table) == -1).tolist() == [7]
