import numpy as np
import pytest
import scipy.sparse as sp
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs

from odga.detectors.paper.centroid_model import CentroidModel, Run
from odga.detectors.paper.large_clusters import large_clusters
from odga.detectors.paper.removal import odc, orc
from odga.detectors.paper.squeezer import categorical_values, squeeze
from odga.detectors.paper.starts import random_start
from odga.encode.points import Attributes, Points
from odga.kernels.kmeans import from_labels, kmeans


def as_points(rows):
    return Points(rows, None, sp.csr_array(rows.shape), None)


def column(*values):
    return np.array(values, float)[:, None]


@pytest.mark.parametrize("container", [np.array, sp.csr_array])
def test_kmeans_agrees_with_scikit_learn_from_the_same_start(container):
    rows, _ = make_blobs(300, 4, centers=5, cluster_std=3, random_state=1)
    theirs = KMeans(5, init=rows[:5], n_init=1, tol=0).fit(rows)
    ours = kmeans(container(rows), rows[:5])
    np.testing.assert_array_equal(ours.labels, theirs.labels_)
    np.testing.assert_allclose(ours.centroids, theirs.cluster_centers_)


def test_both_kinds_of_start():
    rng = np.random.default_rng(0)
    rows = rng.uniform([0, 10], [1, 20], (500, 2))
    assert np.isin(random_start(rows, 3, "rows", rng), rows).all()
    within = random_start(rows, 3, "scope", rng)
    assert not np.isin(within, rows).any()
    assert ((rows.min(axis=0) <= within) & (within <= rows.max(axis=0))).all()


def test_a_start_in_the_void_still_fills_every_cluster():
    rng = np.random.default_rng(0)
    rows = sp.random_array((100, 2000), density=0.01, format="csr", rng=rng)
    assert kmeans(rows, random_start(rows, 4, "scope", rng)).sizes.all()


@pytest.mark.parametrize("weighted", [False, True])
def test_cblof_agrees_with_pyod_on_the_same_clusters(weighted):
    cblof = pytest.importorskip("pyod.models.cblof")
    rows, _ = make_blobs([150, 100, 40, 6, 4], 3, random_state=0)
    clusterer = KMeans(5, n_init=3, tol=0, random_state=0)
    theirs = cblof.CBLOF(5, clustering_estimator=clusterer, use_weights=weighted).fit(rows)
    clustering = from_labels(rows, theirs.cluster_labels_)
    is_large = large_clusters(clustering.sizes, 0.9, 5)
    assert set(np.flatnonzero(is_large)) == set(theirs.large_cluster_labels_)
    ours = CentroidModel.fit([Run.of(clustering, clustering.sizes if weighted else None, is_large)], as_points(rows))
    np.testing.assert_allclose(ours.distances(as_points(rows)), theirs.decision_scores_, rtol=1e-6)


@pytest.mark.parametrize(
    ("sizes", "large"),
    [([5, 60, 35], [0, 1, 1]), ([60, 12, 11, 11], [1, 0, 0, 0]), ([10, 10, 0, 10], [1, 1, 0, 1]), ([7], [1])],
)
def test_large_clusters(sizes, large):
    assert large_clusters(np.array(sizes), 0.9, 5).tolist() == large


def test_orc_by_hand():
    # The mean is 6 and 20 goes; then the mean is 2.5 and 7 goes, which leaves a mean of 1.
    rows = column(0, 1, 2, 7, 20)
    for n_rounds, centroid, left in [(0, 6, 5), (1, 2.5, 4), (2, 1, 3), (50, 1, 3)]:
        clustering, kept = orc(rows, np.zeros(5), column(0), 0.9, n_rounds, per_cluster=False)
        assert clustering.centroids.item() == pytest.approx(centroid)
        assert kept.tolist() == list(range(left))


@pytest.mark.parametrize(("per_cluster", "removed"), [(False, {5}), (True, {2, 5})])
def test_orc_measures_against_the_largest_distance_of_all_or_of_the_cluster(per_cluster, removed):
    _, kept = orc(column(0, 0, 3, 100, 100, 130), np.zeros(6), column(0, 100), 0.9, 1, per_cluster)
    assert set(range(6)) - set(kept) == removed


def test_odc_by_hand():
    # From 1, the distances are 1, 0, 1 and 10, with mean 3, so 11 goes. From 101 they are 1, 1 and 3, so all stay.
    clustering, kept = odc(column(0, 1, 2, 11, 100, 102, 104), np.zeros(7), column(1, 101), 2)
    assert kept.tolist() == [0, 1, 2, 4, 5, 6]
    np.testing.assert_allclose(clustering.centroids, column(1, 102))


def test_squeezer_by_hand():
    # The third row shares 2/3 with the first cluster. The last shares 1/3 with it, and nothing with the second.
    rows = np.array([[0, 0, 0], [5, 5, 5], [0, 0, 9], [5, 5, 9], [0, 9, 3]], np.float32)
    measurements = Attributes(np.arange(3), np.zeros(3, bool), np.zeros(3, bool))
    values = categorical_values(as_points(rows), measurements)
    assert squeeze(values, 0.5, np.arange(5)).tolist() == [0, 1, 0, 1, 2]
    assert squeeze(values, 0.3, np.arange(5)).tolist() == [0, 1, 0, 1, 0]
