"""The fast paths against plain float64 answers."""

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from samples import gaussian, word_counts
from scipy.spatial.distance import cdist

from odga.kernels.columns import Selection
from odga.kernels.fingerprints import RowLookup, random_probes
from odga.kernels.matrix import by_column, dense, product, row_maxima, squared_distances, squared_norms
from odga.kernels.word_index import WordIndex


@pytest.mark.parametrize("rows", [0, 1, 47, 48, 200])
@pytest.mark.parametrize("container", [np.asarray, sp.csr_array])
def test_products_and_distances(rows, container):
    X, others = gaussian(rows, 30), gaussian(9, 30, seed=1)
    single = container(X.astype(np.float32))
    assert_allclose(product(single, others.T.astype(np.float32)), X @ others.T, atol=1e-4)
    assert_allclose(squared_distances(single, others.astype(np.float32)), cdist(X, others, "sqeuclidean"), rtol=1e-5)


def test_the_word_index():
    stored, rows = word_counts(300), word_counts(70, seed=1)
    found = WordIndex(stored.astype(np.float32)).products(rows.astype(np.float32))
    assert_allclose(found, rows.toarray() @ stored.toarray().T)


@pytest.mark.parametrize("container", [np.asarray, sp.csr_array])
def test_a_selection_splits_the_columns(container):
    X, selection = word_counts(20, 12, 5).toarray(), Selection(np.array([0, 3, 4, 9]))
    assert_array_equal(dense(selection.inside(container(X))), X[:, selection.columns])
    assert_array_equal(dense(selection.outside(container(X))), X * ~np.isin(np.arange(12), selection.columns))


@pytest.mark.parametrize("columns", [1, 7, 200])
def test_row_maxima(columns):
    X = gaussian(30, columns)
    assert_array_equal(row_maxima(X), X.max(axis=1))


def test_a_lookup_knows_rows_up_to_rounding():
    X = gaussian(4000).astype(np.float32)
    lookup = RowLookup.of(X, np.arange(4000.0), random_probes(5, np.random.default_rng(0)))
    rows, values = np.vstack([np.nextafter(X, np.float32(9)), X + np.float32(0.01)]), np.full(8000, -1.0)
    lookup.recall(rows, np.sqrt(squared_norms(rows)), values)
    assert_array_equal(values, np.append(np.arange(4000), [-1] * 4000))


@pytest.mark.parametrize("shape", [(0, 3), (48, 0), (47, 3), (96, 3), (96, 600)])
@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("for_all", [False, True])
def test_an_operation_by_column_is_a_broadcast_one(shape, order, for_all):
    rng = np.random.default_rng(0)
    cells, values = rng.normal(size=shape).copy(order), rng.normal(size=1 if for_all else shape[1])
    differences = by_column(np.subtract, cells, values)
    np.testing.assert_array_equal(differences, cells - values)
    by_column(np.multiply, differences, values, out=differences)
    np.testing.assert_array_equal(differences, (cells - values) * values)
