"""Each view of points against its equation in docs/method.md, worked out plainly in float64."""

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose
from samples import correlated, gaussian
from scipy.spatial.distance import cdist
from scipy.stats import norm, rankdata

from odga.detectors.auto import blend, interpolation
from odga.detectors.auto.combiner import TABLE, WIDE, WORDS
from odga.detectors.auto.count import count_discoveries, count_in_table
from odga.detectors.auto.neighbours import Neighbours
from odga.detectors.auto.rarity import Rarity
from odga.detectors.auto.tails import Tails
from odga.encode.normal_scores import NormalScores
from odga.encode.points import Points
from odga.surprise import RankScale, normal_deviates, surprise_of


def points(X):
    return Points(X.astype(np.float32), None, sp.csr_array(X.shape), None)


def unscaled(surprises, scale, knee=None):
    steps = surprises if knee is None else knee * np.sinh(surprises / knee)
    return steps * scale.step + scale.median


def test_the_scale():
    assert_allclose(surprise_of([0.5, 0.1, 1 / 1250]), [0, 1, 4], atol=1e-9)
    assert_allclose(normal_deviates([0.01, 0.5, 0.9, 0.999]), norm.ppf([0.01, 0.5, 0.9, 0.999]), atol=0.06)
    measures = np.exp(gaussian(5000, 1)[:, 0])
    assert_allclose(RankScale.fit(measures)(np.quantile(measures, [0.5, 0.9, 0.98])), [0, 1, 2], atol=0.06)


def test_normal_scores_follow_the_ranks_and_can_be_undone():
    X = np.exp(gaussian(2000, 3))
    X -= np.median(X, axis=0)
    ranks = NormalScores.of_ranks(points(X))
    expected = norm.ppf(rankdata(X, axis=0) / 2001)
    assert_allclose(ranks(points(X)).cells[np.abs(expected) < 2], expected[np.abs(expected) < 2], atol=0.05)
    scores = ranks.with_distances(X)
    assert_allclose(scores.undo(scores(points(X)).cells[None].astype(float))[0], X, rtol=0.06, atol=0.02)


def test_a_neighbourhood_stands_for_the_mean_squared_distance_to_its_rows():
    X, new = gaussian(60), gaussian(50, seed=1)
    view, _ = Neighbours.fit(points(X), np.ones(60, bool))
    members = np.argsort(cdist(X, X), axis=1)[:, :12]
    expected = np.sqrt(cdist(new, X, "sqeuclidean")[:, members].mean(axis=2).min(axis=1))
    assert_allclose(unscaled(view.surprise(points(new))[0], view.scale), expected, rtol=1e-5)


def test_interpolation_regresses_each_cell_on_the_others(monkeypatch):
    for name, value in {"_RIDGE": 0, "_SHARED_VARIANCE": 0, "_TRUSTED_SHARE": 1, "_MOST_CLUSTERS": 1}.items():
        monkeypatch.setattr(interpolation, name, value)
    X, new = 10 * correlated(600), 10 * correlated(20, seed=1)
    view, left_out = interpolation.Interpolation.fit(points(X), np.ones(600, bool))

    def distances(parents, rows):
        precision = np.linalg.inv(np.cov(parents.T, ddof=0))
        return cdist(rows, parents.mean(axis=0)[None], "mahalanobis", VI=precision)[:, 0]

    assert_allclose(unscaled(view.surprise(points(new))[0], view.scales[0], view.knee), distances(X, new), rtol=1e-3)
    expected = [distances(np.delete(X, row, 0), X[[row]])[0] for row in range(10)]
    assert_allclose(unscaled(left_out[0, :10], view.scales[0], view.knee), expected, rtol=5e-3)

    new[:, 2] += 30
    known, given = (np.column_stack([np.delete(part, 2, 1), np.ones(len(part))]) for part in (X, new))
    blame = view.blame(points(new))
    assert (blame.cells.argmax(axis=1) == 2).all()
    assert_allclose(blame.band[1, :, 2], given @ np.linalg.lstsq(known, X[:, 2])[0], atol=0.01)


def test_the_blend_is_the_closest_ridge_mixture_with_the_row_left_out():
    X, new = gaussian(30, 400), gaussian(3, 400, seed=1)
    view, left_out = blend.Blend.fit(points(X), np.ones(30, bool), is_wide=True)
    ridge = blend._WIDE_RIDGE * np.square(X - X.mean(axis=0)).sum(axis=1).mean()

    def distance(parents, row):
        centred, offset = parents - parents.mean(axis=0), row - parents.mean(axis=0)
        mixture = np.linalg.solve(centred @ centred.T + ridge * np.eye(len(parents)), centred @ offset)
        return np.sqrt(np.sum((offset - mixture @ centred) ** 2) + ridge * mixture @ mixture)

    found = unscaled(view.surprise(points(new))[0], view.scale, view.knee)
    assert_allclose(found, [distance(X, row) for row in new], rtol=1e-4)
    expected = [distance(np.delete(X, row, 0), X[row]) for row in range(30)]
    assert_allclose(unscaled(left_out[0], view.scale, view.knee), expected, rtol=1e-3)


def test_rarity_sees_a_rare_value_among_common_ones():
    X = np.random.default_rng(0).choice([-1.0, 0, 1], (1000, 4))
    X[5, 2] = 0.5
    assert Rarity.fit(points(X), points(X))[1][0].argmax() == 5


@pytest.mark.parametrize("skew", [0.4, 1.0])
@pytest.mark.parametrize("n_errors", [0, 100])
def test_tails_give_back_the_normal_deviates_whatever_errors_lie_beyond(skew, n_errors):
    cells = np.expm1(skew * gaussian(4000, 1)) / skew
    cells[:n_errors] = 1e4
    tails, probes = Tails.fit(cells, 0.01), np.expm1(skew * np.array([3.0, 4.0])) / skew
    found = tails.deviates(probes, np.zeros(2, int))
    assert (found < [3.3, 4.4]).all()
    assert (found > ([2.6, 3.5] if not n_errors else [1.5, 2.3])).all()
    assert tails.deviates(np.array([1e4]), np.zeros(1, int)) > 5


def test_the_count_finds_long_tails_but_not_skew_or_correlation():
    def count(X):
        X = X - np.median(X, axis=0)
        ranks = NormalScores.of_ranks(points(X))(points(X)).cells
        return count_in_table(X, ranks, np.zeros(len(X), int), np.zeros(len(X), bool))

    assert count_discoveries(gaussian(4000, 1)[:, 0]) <= 1
    assert count(np.exp(correlated(4000) + gaussian(4000, 6, seed=1))) < 4
    assert count(gaussian(4000, 6) / np.sqrt(np.random.default_rng(1).chisquare(3, (4000, 1)))) > 40


@pytest.mark.parametrize("combiner", [TABLE, WIDE, WORDS])
def test_more_surprise_never_lowers_a_score(combiner):
    surprises = 3 * gaussian(len(combiner.weights[0]), 200)
    for measure in np.eye(len(surprises)):
        assert (combiner(surprises + measure[:, None]) >= combiner(surprises) - 1e-6).all()
