"""Input that users of other detectors report as a crash or a wrong result."""

import copy

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from samples import gaussian, orders, word_counts

from odga import AutoODGA, InputError

pytestmark = pytest.mark.filterwarnings("error")

SMALL_OR_FLAT = {
    "one row": gaussian(1),
    "two rows": gaussian(2),
    "three rows": gaussian(3),
    "equal rows": np.full((50, 4), 7.5),
    "zeros": np.zeros((50, 4)),
    "sparse zeros": sp.csr_array((50, 1000)),
    "all missing": np.full((50, 2), np.nan),
    "more columns than rows": gaussian(12, 900),
    "only dates": orders(50).select("day"),
    "only a category": orders(50).select("country"),
    "only text": orders(50).select("note"),
    "no word twice": pl.DataFrame({"note": [f"a{row} b{row} c{row} d{row}" for row in range(50)]}),
}


@pytest.mark.parametrize("case", SMALL_OR_FLAT)
def test_small_or_flat_data_has_finite_scores_and_no_outliers(detector, case):
    X = SMALL_OR_FLAT[case]
    model = detector(contamination="auto").fit(X)
    assert np.isfinite(model.score_samples(X)).all()
    assert (model.predict(X) == 1).all()
    assert all(model.reasons(X[:1]))


@pytest.mark.parametrize("cell", [1e9, -1e9, 1e308, np.inf, -np.inf])
@pytest.mark.parametrize("fitted", [True, False])
def test_an_absurd_cell_is_flagged(detector, cell, fitted):
    X = gaussian(600)
    broken = X.copy()
    broken[17, 3] = cell
    model = detector(contamination="auto").fit(broken if fitted else X)
    assert model.outlier_score(broken).argmax() == 17
    assert model.predict(broken[17:18]) == -1
    assert model.reasons(broken[17:18])[0].startswith("column 3 is")


@pytest.mark.parametrize("unit", [1e300, 1e-300])
def test_values_near_the_float_limits(detector, unit):
    X = gaussian(300)
    assert_allclose(detector().fit(X * unit).score_samples(X * unit), detector().fit(X).score_samples(X), atol=1e-3)


def test_empty_sparse_rows(detector):
    X = sp.vstack([word_counts(200), sp.csr_array((5, 3000))], format="csr")
    scores = detector().fit(X).score_samples(X)
    assert np.isfinite(scores).all()
    assert len(set(scores[-5:])) == 1


def test_unsorted_and_repeated_sparse_indices_are_summed_and_left_alone(detector):
    rng = np.random.default_rng(0)
    indices, starts = rng.zipf(1.3, 200 * 20) % 2000, np.arange(201) * 20
    messy = sp.csr_matrix((rng.integers(0, 3, len(indices)).astype(float), indices, starts), shape=(200, 2000))
    before = messy.data.copy(), messy.indices.copy()
    scores = detector().fit(messy).score_samples(messy)
    assert_array_equal((messy.data, messy.indices), before)
    assert_allclose(scores, detector().fit(messy.toarray()).score_samples(messy.toarray()), atol=1e-5)


@pytest.mark.parametrize("dtype", [np.uint8, np.int64, bool, np.float16, object])
def test_other_types_of_array_score_like_floats(detector, dtype):
    X = np.random.default_rng(0).integers(0, 2 if dtype is bool else 200, (200, 6)).astype(dtype, order="F")
    X.setflags(write=False)
    assert_array_equal(
        detector().fit(X).score_samples(X), detector().fit(X.astype(float)).score_samples(X.astype(float))
    )


def test_pandas_nullable_categorical_and_sparse_columns(detector):
    plain = orders(200).drop("note").to_pandas()
    plain.loc[3, ["quantity", "country"]] = None
    fancy = plain.astype({"quantity": "Int64", "country": "category", "express": "boolean", "weight": "Sparse[float]"})
    assert_array_equal(detector().fit(fancy).score_samples(fancy), detector().fit(plain).score_samples(plain))


def test_a_sparse_pandas_frame_is_a_sparse_matrix_with_names():
    X = word_counts(200)
    frame = pd.DataFrame(X.toarray()).add_prefix("w").astype(pd.SparseDtype(float, 0))
    model = AutoODGA().fit(frame)
    assert_array_equal(model.score_samples(frame.iloc[:, ::-1]), AutoODGA().fit(X).score_samples(X))
    assert model.reasons(frame[:1])[0].startswith("w")


def test_the_callers_data_is_not_changed(detector):
    X, frame = gaussian(200).astype(np.float32), orders(100).to_pandas()
    X[0, 0] = np.nan
    originals = copy.deepcopy((X, frame))
    for data in X, frame:
        detector().fit(data).explain(data[:3])
    assert_array_equal(X, originals[0])
    pd.testing.assert_frame_equal(frame, originals[1])


@pytest.mark.parametrize(
    ("X", "roles", "message"),
    [
        (pl.DataFrame({"a": []}), None, "no rows"),
        (orders(50).select("order id"), {"order id": "ignore"}, "No column is left"),
        (orders(50), {"totl": "ignore"}, 'Did you mean "total"'),
        (gaussian(50), {"0": "ignore"}, "matrix has no column roles"),
    ],
)
def test_clear_errors(X, roles, message):
    with pytest.raises(InputError, match=message):
        AutoODGA(roles=roles).fit(X)
