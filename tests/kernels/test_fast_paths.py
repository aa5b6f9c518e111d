"""The fast paths against plain float64 answers."""

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from odga.algorithms import families, grain, spans
from odga.detectors.auto.islands import Placed
from odga.detectors.auto.memory import Memory, random_probes
from odga.detectors.auto.neighbourhoods import Neighbourhoods
from samples import correlated, gaussian, word_counts
from scipy.spatial.distance import cdist

from odga.detectors.paper.genome import plain_attributes
from odga.kernels.columns import Selection
from odga.kernels.matrix import dense, product, squared_distances, squared_norms
from odga.kernels.word_index import WordIndex


def on_one_island(X):
    return Placed(X.astype(np.float32), None, np.zeros(len(X), int))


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


def test_a_crowd_stands_for_the_mean_squared_distance_to_its_rows():
    X, new = gaussian(100).astype(np.float32), gaussian(50, seed=1).astype(np.float32)
    model, _ = Neighbourhoods.fit(X, np.zeros(100, int), np.ones(100, bool), 1)
    crowds = np.argsort(cdist(X, X), axis=1)[:, :20]
    expected = np.sqrt(cdist(new, X, "sqeuclidean")[:, crowds].mean(axis=2).min(axis=1))
    assert_allclose(model.closest(new, squared_norms(new))[1], expected, rtol=1e-5)


def test_family_residuals_are_those_of_regressing_each_cell_on_the_others(monkeypatch):
    monkeypatch.setattr(families, "_MISFIT_SHARE", 0)
    monkeypatch.setattr(grain, "_RIDGE", 0)
    monkeypatch.setattr(grain, "_SCARCE_RIDGE", 0)
    X, new = correlated(300), correlated(20, seed=1)
    everyone, rng = np.ones(300, bool), np.random.default_rng(0)
    model, held_out = families.Families.fit(on_one_island(X), everyone, plain_attributes(X), 0, rng)

    def misfits(parents, rows):
        residuals = []
        for cell in range(X.shape[1]):
            known, given = (np.column_stack([np.delete(part, cell, 1), np.ones(len(part))]) for part in (parents, rows))
            weights = np.linalg.lstsq(known, parents[:, cell])[0]
            residuals.append((rows[:, cell] - given @ weights) / np.std(parents[:, cell] - known @ weights))
        return np.linalg.norm(residuals, 4, axis=0)

    assert_allclose(model.misfits(on_one_island(new)), misfits(X, new), rtol=1e-3)
    assert_allclose(held_out[:10], [misfits(np.delete(X, row, 0), X[[row]])[0] for row in range(10)], rtol=5e-3)


def test_a_span_gives_the_closest_ridge_blend_with_the_row_left_out():
    X, new = gaussian(30, 400), gaussian(3, 400, seed=1)
    model, held_out = spans.Spans.fit(on_one_island(X), np.ones(30, bool))
    ridge = spans._RIDGE * squared_norms(X - X.mean(axis=0)).mean()

    def misfit(parents, row):
        centred, offset = parents - parents.mean(axis=0), row - parents.mean(axis=0)
        blend = np.linalg.solve(centred @ centred.T + ridge * np.eye(len(parents)), centred @ offset)
        return np.sqrt(np.sum((offset - blend @ centred) ** 2) + ridge * blend @ blend)

    assert_allclose(model.misfits(on_one_island(new)), [misfit(X, row) for row in new], rtol=1e-4)
    assert_allclose(held_out, [misfit(np.delete(X, row, 0), X[row]) for row in range(30)], rtol=1e-4)


def test_memory_knows_rows_up_to_rounding():
    X = gaussian(4000).astype(np.float32)
    memory = Memory.of(X, np.arange(4000.0), random_probes(5, np.random.default_rng(0)))
    rows, values = np.vstack([np.nextafter(X, np.float32(9)), X + np.float32(0.01)]), np.full(8000, -1.0)
    memory.recall(rows, np.sqrt(squared_norms(rows)), values)
    assert_array_equal(values, np.append(np.arange(4000), [-1] * 4000))
