"""How many rows are flagged."""

import numpy as np
import polars as pl
import pytest
import scipy.sparse as sp
from samples import gaussian, sales, word_counts

from odga import AutoODGA
from odga.detectors.threshold import automatic_threshold, share_threshold


def blobs(rng, rows, columns):
    centres = np.random.default_rng(columns).uniform(-10, 10, (3, columns))
    home = rng.choice(3, rows, p=[0.7, 0.25, 0.05])
    return centres[home] + rng.normal(size=(rows, columns)) * np.array([0.5, 1, 2.5])[home, None]


def scattered_counts(rng, rows):
    X = sp.random_array((rows, 1000), density=0.01, format="csr", rng=rng)
    X.data = rng.poisson(1.5, X.nnz) + 1.0
    return X


CLEAN = {
    "gaussian, 1 column": (lambda rng, n: rng.normal(size=(n, 1)), 0.005),
    "gaussian, 10 columns": (lambda rng, n: rng.normal(size=(n, 10)), 0.005),
    "uniform": (lambda rng, n: rng.random((n, 3)), 0.005),
    "blobs, 2 columns": (lambda rng, n: blobs(rng, n, 2), 0.005),
    "blobs, 10 columns": (lambda rng, n: blobs(rng, n, 10), 0.005),
    "word counts": (lambda rng, n: word_counts(n, seed=rng.integers(1000)), 0.005),
    "scattered counts": (scattered_counts, 0.005),
    "log-normal": (lambda rng, n: rng.lognormal(size=(n, 5)), 0.01),
    "a line": (lambda rng, n: np.outer(rng.random(n), [1, -2, 3]), 0),
    "constant": (lambda rng, n: np.ones((n, 3)), 0),
}


def flagged(X, model=None):
    return np.flatnonzero((model or AutoODGA().fit(X)).predict(X) == -1)


@pytest.mark.parametrize("rows", [1000, 100_000])
@pytest.mark.parametrize("source", CLEAN)
def test_clean_data_has_next_to_no_outliers_among_fitted_or_new_rows(source, rows):
    make, most = CLEAN[source]
    rng = np.random.default_rng(0)
    X, new = make(rng, rows), make(rng, 5000)
    model = AutoODGA().fit(X)
    assert len(flagged(X, model)) <= most * rows
    assert len(flagged(new, model)) <= most * 5000


@pytest.mark.parametrize("columns", [1, 2, 10, 50])
@pytest.mark.parametrize("planted", [10, 50])
def test_planted_outliers_are_counted(planted, columns):
    X = gaussian(1000, columns)
    X[:planted] *= (9 + np.sqrt(columns)) / np.linalg.norm(X[:planted], axis=1, keepdims=True)
    X[:planted] *= np.random.default_rng(1).uniform(1, 1.5, (planted, 1))
    found = flagged(X)
    assert set(range(planted)) <= set(found)
    assert len(found) <= 1.2 * planted


@pytest.mark.parametrize(("populations", "columns"), [(3, 100), (5, 20)])
def test_several_populations_are_no_sign_of_misfit_cells(populations, columns):
    rng = np.random.default_rng(0)
    centres = rng.uniform(-10, 10, (populations, columns))
    X = rng.normal(size=(10_000, columns)) + centres[rng.integers(populations, size=10_000)]
    assert len(flagged(X)) <= 5


def test_rows_that_are_a_little_off_in_every_cell_are_flagged():
    rng = np.random.default_rng(0)
    noise = rng.normal(size=(10_000, 100))
    noise[:20] *= 2
    X = noise + rng.uniform(-10, 10, (10, 100))[rng.integers(10, size=10_000)]
    assert np.sum(flagged(X) < 20) >= 18


def test_outliers_do_not_hide_among_the_rows_that_are_not_zero():
    X = np.random.default_rng(0).poisson(0.1, (1000, 50)).astype(float)
    X[:50] += 8 * X.std(axis=0)
    assert flagged(X).tolist() == list(range(50))


def test_outliers_are_found_beside_several_populations():
    X = blobs(np.random.default_rng(0), 1000, 10)
    X[:10] = np.random.default_rng(1).uniform(-30, 30, (10, 10))
    assert flagged(X).tolist() == list(range(10))


@pytest.mark.parametrize("columns", [2, 20])
def test_a_small_group_beside_a_single_population_is_flagged(columns):
    X = gaussian(1000, columns)
    X[:50] += 8
    assert flagged(X).tolist() == list(range(50))


@pytest.mark.parametrize("seed", range(3))
def test_a_ring_of_outliers_is_counted(seed):
    rng = np.random.default_rng(seed)
    X, angles = gaussian(1000, 2, seed), rng.uniform(0, 2 * np.pi, 50)
    ring = np.column_stack([np.cos(angles), np.sin(angles)])
    X[:50] = rng.uniform(6, 9, (50, 1)) * ring
    assert 45 <= len(flagged(X)) <= 55


@pytest.mark.parametrize("columns", [0, 2])
@pytest.mark.parametrize("seed", range(4))
def test_a_minority_of_one_in_twenty_is_no_outlier(columns, seed):
    rng = np.random.default_rng(seed)
    table = pl.DataFrame(
        {
            "member": rng.random(1000) < 0.045,
            "plan": rng.choice(["basic", "plus", "trial"], 1000, p=[0.6, 0.355, 0.045]),
            **{f"x{column}": rng.normal(size=1000) for column in range(columns)},
        }
    )
    assert len(flagged(table)) <= 5


@pytest.mark.parametrize("columns", [("product", "price", "region"), ("product", "price", "quantity", "total")])
@pytest.mark.parametrize("seed", [3, 7, 11])
def test_no_product_of_a_price_list_is_flagged_as_a_whole(columns, seed):
    assert len(flagged(sales(seed).select(columns))) <= 10


def test_rows_with_one_fault_are_no_population():
    X = gaussian(1000, 6)
    X[:40, 2] += 15
    assert flagged(X).tolist() == list(range(40))


@pytest.mark.parametrize("shape", [(60, 2000), (200, 500), (150, 70)])
def test_new_rows_score_like_fitted_ones_when_columns_are_many(shape):
    X, new = gaussian(*shape), gaussian(1000, shape[1], seed=1)
    assert len(flagged(new, AutoODGA().fit(X))) <= 5
    assert len(flagged(new, AutoODGA(contamination=0.1).fit(X))) <= 250


@pytest.mark.parametrize(("share", "count"), [(0, 0), (0.0004, 0), (0.001, 1), (0.0333, 33), (0.5, 500)])
def test_a_share_flags_exactly_that_many(detector, share, count):
    X = gaussian()
    X[0] = 50
    assert len(flagged(X, detector(contamination=share).fit(X))) == count


@pytest.mark.parametrize(("share", "count"), [(0.1, 1), (0.2, 1), (0.3, 1), (0.4, 5), (0.5, 5)])
def test_tied_rows_are_flagged_together_if_that_comes_closer(share, count):
    scores = np.array([9, 5, 5, 5, 5, 1, 0, 0, 0, 0.0])
    assert (scores > share_threshold(scores, share)).sum() == count


def test_the_threshold_lies_after_the_first_gap():
    bulk = np.linspace(-1, 3, 1000)
    assert automatic_threshold(np.append(bulk, [20, 21])) == 4
    assert automatic_threshold(np.append(bulk, [3.6, 4.4, 20, 21])) == pytest.approx(5.5)


def test_a_tail_without_a_gap_is_cut():
    assert automatic_threshold(np.linspace(1e-4, 1, 10_000) ** -0.5 / 2) == 6


def test_a_heap_of_scores_is_flagged_whole_though_a_few_lie_in_the_valley():
    scores = np.concatenate([np.linspace(-1, 2.2, 950), [2.6, 3.0, 3.4, 3.8], np.linspace(4.2, 8, 50)])
    assert (scores > automatic_threshold(scores)).sum() == 49


def test_a_far_heap_does_not_draw_the_tail_with_it():
    tail = np.linspace(1e-3, 1, 1000) ** -0.4 / 2
    assert automatic_threshold(np.append(tail, np.linspace(30, 40, 50))) == automatic_threshold(tail)


def test_errors_of_every_size_do_not_pass_for_a_tail():
    scores = np.append(np.linspace(-1, 3, 5000), np.geomspace(3, 300, 100))
    assert automatic_threshold(scores) == 6


@pytest.mark.parametrize("X", [gaussian(2000, 8), np.exp(gaussian(2000, 3)), word_counts(1000)], ids=range(3))
def test_the_scale_is_the_same_across_data_sets(X):
    scores = AutoODGA().fit(X).outlier_score(X)
    assert -0.1 < np.median(scores) < 0.3
    assert 0.07 < np.mean(scores > 1) < 0.17


ORDINARY_MINORITIES = {
    "wet days": lambda rng: np.where(rng.random(3000) < 0.04, rng.gamma(1, 6, 3000), 0),
    "a count that is mostly zero": lambda rng: rng.poisson(0.05, 3000),
    "a small country": lambda rng: rng.choice(["DE", "FR", "LU"], 3000, p=[0.6, 0.39, 0.01]),
}


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("kind", ORDINARY_MINORITIES)
def test_a_proper_minority_is_not_flagged(kind, seed):
    table = pl.DataFrame(gaussian(3000, 2, seed)).with_columns(
        odd=ORDINARY_MINORITIES[kind](np.random.default_rng(seed))
    )
    assert len(flagged(table)) <= 9


@pytest.mark.parametrize(("rows", "wrong"), [(5, 1), (20, 3)])
def test_huge_cells_in_a_handful_of_rows(rows, wrong):
    X = 170 + 8 * gaussian(rows, 1)
    X[:wrong] *= 10
    assert flagged(X).tolist() == list(range(wrong))


@pytest.mark.parametrize("rows", [450, 3000])
def test_one_impossible_cell_among_many_columns_of_zeros(rows):
    rng = np.random.default_rng(0)
    X = np.round(rng.lognormal(3, 1, (rows, 280)) * (rng.random((rows, 280)) < np.geomspace(0.005, 1, 280)))
    X[:, 1] = rng.normal(166, 10, rows).round()
    X[7, 1] = 608
    model = AutoODGA().fit(X)
    assert 7 in flagged(X, model)
    assert model.reasons(X[[7]])[0].startswith("column 1 is 608")


def test_cells_beyond_a_gap_rank_high_however_long_the_tail():
    X = gaussian(900, 6)
    X[:, 0] = np.minimum(14 * np.exp(1.3 * X[:, 0]), 263)
    X[:3, 0] = 512
    assert (np.argsort(np.argsort(AutoODGA().fit(X).score_samples(X)))[:3] < 10).all()


@pytest.mark.parametrize("n_errors", [5, 40, 150])
def test_an_unreadable_cell_is_flagged_however_often_it_occurs(n_errors):
    cells = [f"{weight:.1f}" for weight in 50 + 8 * gaussian(2000, 1)[:, 0]]
    assert flagged(pl.DataFrame({"weight": ["ERROR"] * n_errors + cells})).tolist() == list(range(n_errors))


def test_a_second_notation_that_is_common_floods_no_table():
    rng = np.random.default_rng(0)
    codes = [f"{code}{'b' * (place % 12 == 0)}" for place, code in enumerate(rng.integers(10, 400, 1000))]
    table = pl.DataFrame({"sample": codes, "weight": rng.normal(size=1000)})
    assert len(flagged(table, AutoODGA(views="neighbours").fit(table))) <= 5


def test_a_far_population_is_judged_on_its_own():
    X = blobs(np.random.default_rng(0), 2000, 10)
    X[0] = np.random.default_rng(10).uniform(-10, 10, (3, 10))[2] + np.eye(10)[0] * 25
    assert flagged(X).tolist() == [0]


def test_rows_with_one_fault_are_no_population_among_several():
    X = blobs(np.random.default_rng(0), 2000, 10)
    X[:100, 2] += 100
    assert set(range(100)) <= set(flagged(X))
