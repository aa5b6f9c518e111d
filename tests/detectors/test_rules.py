"""The three rules: a score depends on the row and the model alone, sparse stays sparse, and a seed repeats."""

import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse as sp
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from samples import correlated, gaussian, orders, word_counts

import odga
from odga import AutoODGA

KINDS = {
    "table": lambda seed: correlated(300, seed=seed),
    "wide": lambda seed: gaussian(60, 400, seed),
    "words": lambda seed: word_counts(200, seed=seed),
    "mixed": lambda seed: orders(200, seed),
}


@st.composite
def matrices(draw):
    """From nearly all zeros to dense, with ties, gaps and absurd cells."""
    rng = np.random.default_rng(draw(st.integers(0, 2**16)))
    shape = draw(st.sampled_from([2, 3, 10, 60, 150])), draw(st.sampled_from([1, 2, 7, 90, 500]))
    values = draw(st.sampled_from([rng.normal, rng.lognormal, rng.poisson]))(size=shape).astype(float)
    X = values * (rng.random(shape) < draw(st.sampled_from([0.03, 0.3, 1])))
    for cell in draw(st.lists(st.sampled_from([np.nan, np.inf, 1e9, -1e300]), max_size=3)):
        X[rng.integers(shape[0]), rng.integers(shape[1])] = cell
    return X


@pytest.mark.parametrize("kind", KINDS)
def test_a_score_does_not_depend_on_the_batch(detector, kind):
    model = detector().fit(KINDS[kind](0))
    for X in KINDS[kind](0), KINDS[kind](1):
        whole = model.score_samples(X)
        parts = [model.score_samples(X[start:stop]) for start, stop in ((0, 1), (1, 8), (8, X.shape[0]))]
        assert_allclose(np.concatenate(parts), whole, atol=1e-5)


@pytest.mark.parametrize("X", [gaussian(20_000, 30), word_counts(3000)], ids=["dense", "sparse"])
def test_threads_change_nothing(detector, X):
    one, many = (detector(n_jobs=n_jobs).fit(X) for n_jobs in (1, 3))
    assert_array_equal(one.score_samples(X), many.score_samples(X))
    assert one.offset_ == many.offset_


@settings(max_examples=25)
@given(X=matrices())
def test_dense_and_sparse_values_score_alike(detector, X):
    from_dense, from_sparse = detector().fit(X), detector().fit(sp.csr_array(X))
    scores = from_dense.score_samples(X)
    assert np.isfinite(scores).all()
    assert_allclose(from_sparse.score_samples(sp.csr_array(X)), scores, rtol=1e-5, atol=1e-5)
    assert_allclose(from_dense.score_samples(sp.coo_matrix(X)), scores, rtol=1e-5, atol=1e-5)


@settings(max_examples=15)
@given(X=matrices(), seed=st.integers(0, 100))
def test_a_seed_repeats_in_any_row_order_and_after_loading(detector, X, seed, tmp_path):
    model = detector(random_state=seed).fit(X)
    scores = model.score_samples(X)
    assert_array_equal(detector(random_state=seed).fit_predict(X), model.predict(X))
    assert_allclose(model.score_samples(X[::-1])[::-1], scores, rtol=1e-5, atol=1e-5)
    model.save(tmp_path / "model.odga")
    assert_array_equal(odga.load(tmp_path / "model.odga").score_samples(X), scores)
    assert all(model.reasons(X[:5]))


@pytest.mark.parametrize("form", ["csc", "coo", "lil", "dok", "bsr", "dia"])
def test_every_sparse_format(form):
    X = sp.csr_matrix(word_counts(40, 60, 10))
    assert_array_equal(
        AutoODGA().fit(X.asformat(form)).score_samples(X.asformat(form)), AutoODGA().fit(X).score_samples(X)
    )


def test_memory_follows_the_non_zeros(detector):
    narrow = word_counts(2000)
    X = sp.csr_array((narrow.data, narrow.indices.astype(np.int64) * 2**24, narrow.indptr), shape=(2000, 2**36))
    tracemalloc.start()
    model = detector().fit(X)
    scores, reasons = model.score_samples(X), model.reasons(X[:3])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 200e6
    assert all(reasons)
    assert_allclose(scores, detector().fit(narrow).score_samples(narrow), atol=1e-6)


@pytest.mark.parametrize("convert", [pl.DataFrame.to_pandas, pl.DataFrame.to_arrow, lambda t: t.cast(pl.String)])
def test_every_table_library_scores_alike(convert):
    table = orders()
    assert_array_equal(
        AutoODGA().fit(convert(table)).score_samples(convert(table)), AutoODGA().fit(table).score_samples(table)
    )


@pytest.mark.parametrize("X", [gaussian(6000), word_counts(300, 900).toarray()], ids=["numbers", "counts"])
def test_a_table_of_numbers_scores_like_its_matrix(X):
    frame = pd.DataFrame(X).add_prefix("x")
    model, expected = AutoODGA().fit(frame), AutoODGA().fit(X).score_samples(X)
    assert_allclose(model.score_samples(frame), expected, atol=1e-6)
    assert_allclose(model.score_samples(X), expected, atol=1e-6)


@pytest.mark.parametrize("whole_numbers", [False, True])
def test_units_change_nothing(detector, whole_numbers):
    X = np.exp(correlated(500)) * 10
    X = np.rint(X) if whole_numbers else X
    converted = X * [1e-6, 1, 1000, 2.54, 1e12, 1.8] + [0, 1e6, 0, 0, 0, 32]
    assert_allclose(detector().fit(converted).score_samples(converted), detector().fit(X).score_samples(X), atol=1e-3)


def test_single_precision_survives_a_large_offset(detector):
    X = (gaussian(2000) + 1e5).astype(np.float32)
    exact = X.astype(np.float64) - 1e5
    assert_allclose(detector().fit(X).score_samples(X), detector().fit(exact).score_samples(exact), atol=1e-3)


@pytest.mark.parametrize("dtype", [float, pd.SparseDtype(float, 0)], ids=["dense", "sparse"])
def test_columns_are_found_by_name(dtype):
    frame = pd.DataFrame(gaussian(100, 3), columns=["price", "size", "age"]).astype(dtype)
    model = AutoODGA().fit(frame)
    assert_array_equal(model.score_samples(frame.iloc[:, ::-1].rename(columns=str.upper)), model.score_samples(frame))
    with pytest.raises(odga.InputError, match=r'no column "price", which the model needs. Did you mean "Price EUR"\?'):
        model.predict(frame.rename(columns={"price": "Price EUR"}))


@pytest.mark.parametrize("X", [gaussian(50), word_counts(50), orders(50)], ids=["dense", "sparse", "table"])
def test_no_rows_give_no_results(detector, X):
    model, none = detector().fit(X), X[:0]
    assert [len(work(none)) for work in (model.predict, model.reasons, model.explain, model.groups)] == [0] * 4


@pytest.mark.parametrize(
    ("X", "said"), [(np.ones(5), "Expected 2D"), (np.array([[1, "red"]], object), "Pass a table"), ([[]], "0 feature")]
)
def test_a_bad_array_is_an_input_error(X, said):
    with pytest.raises(odga.InputError, match=said):
        AutoODGA().fit(X)
