import numpy as np
import pytest
import scipy.sparse as sp

from odga import AutoODGA


def test_clusters_stay_visible_and_strange_rows_lie_outside():
    X = np.random.default_rng(0).normal(size=(400, 8))
    X[200:, :4] += 8
    X[0, 5], X[1, 6] = 1e12, 30
    model = AutoODGA(random_state=0).fit(X).fitted_
    places = model.places(X, 1)
    left, right = places[2:200], places[200:]
    assert np.linalg.norm(left.mean(axis=0) - right.mean(axis=0)) > 3 * left.std(axis=0).max()
    radii = np.hypot(*places.T)
    assert radii[2:].max() < radii[:2].min()
    assert radii.max() < 6 * np.median(radii)
    np.testing.assert_array_equal(places, model.places(X, 1))


def test_sparse_rows_lie_where_dense_ones_do():
    X = sp.random_array((150, 2000), density=0.01, format="csr", rng=0)
    model = AutoODGA(random_state=0).fit(X).fitted_
    np.testing.assert_allclose(model.places(X, 1), model.places(X.toarray(), 1), atol=1e-4)


@pytest.mark.parametrize("X", [np.ones((30, 3)), np.arange(30.0)[:, None] ** 3], ids=["constant", "one column"])
def test_degenerate_data_has_a_map(X):
    model = AutoODGA(random_state=0).fit(X).fitted_
    for rows in (X, X[:2], X[:1], X[:2] + 1e9):
        places = model.places(rows, 1)
        assert places.shape == (len(rows), 2)
        assert (np.abs(places) <= 3).all()
