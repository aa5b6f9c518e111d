import numpy as np
import polars as pl
import pytest
import scipy.sparse as sp
from sklearn.base import clone
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score
from sklearn.utils.estimator_checks import check_estimator

import odga
from odga import ODC, ODGA, ORC, FindCBLOF, InterpolatedKMeans, KMeansDistance
from odga.read import read_table

METHODS = [ODGA, KMeansDistance, ORC, ODC, FindCBLOF]
VARIANTS = [
    *(method(n_runs=2) for method in METHODS),
    ORC(n_runs=2, largest="cluster"),
    FindCBLOF(n_runs=2, clusterer="squeezer", weighted=True),
]


@pytest.fixture(params=VARIANTS, ids=repr)
def detector(request):
    return clone(request.param)


def numbers(n=200, width=5):
    return np.random.default_rng(0).normal(size=(n, width))


def counts(n=150):
    rows = sp.random_array((n, 600), density=0.02, format="csr", rng=np.random.default_rng(0))
    return sp.vstack([(3 * rows).ceil(), sp.csr_array((2, 600))], format="csr")


def table(n=120):
    rng = np.random.default_rng(0)
    return pl.DataFrame(
        {
            "price": pl.Series(np.where(rng.random(n) < 0.1, np.nan, rng.normal(1000, 10, n)), nan_to_null=True),
            "colour": rng.choice(["red", "green", "blue"], n),
            "note": [" ".join(rng.choice([f"word{letter}" for letter in "abcdefghijklmnop"], 8)) for _ in range(n)],
        }
    )


@pytest.mark.parametrize("estimator", [*METHODS, InterpolatedKMeans])
def test_scikit_learn_accepts_the_defaults(estimator):
    results = check_estimator(estimator(), on_skip=None)
    assert {result["status"] for result in results} <= {"passed", "skipped"}


def test_an_absurd_cell_is_flagged_and_named(detector):
    X = numbers()
    X[7, 2] = 1e9
    assert detector.fit(X).outlier_score(X).argmax() == 7
    assert detector.predict(X)[7] == -1
    assert detector.explain(X[7:8], top=1)["column"].to_list() == [2]


AWKWARD = {
    "constant": np.full((20, 3), 7.0),
    "zeros": np.zeros((20, 3)),
    "empty sparse": sp.csr_array((20, 500)),
    "one row": numbers(1),
    "two rows": numbers(2),
    "three rows": numbers(3),
    "one column": numbers(30, 1),
    "equal clusters of duplicates": np.repeat(np.eye(4), 10, axis=0),
    "not finite": np.vstack([numbers(30, 3), [np.nan, np.inf, -np.inf]]),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("n_clusters", [1, 4, 50])
def test_awkward_input_gives_finite_scores(detector, n_clusters):
    for name, X in AWKWARD.items():
        assert np.isfinite(detector.set_params(n_clusters=n_clusters, n_runs=1).fit(X).outlier_score(X)).all(), name


@pytest.mark.parametrize("X", [numbers(130, 40), counts(), table()], ids=["numbers", "counts", "table"])
def test_a_score_depends_on_the_row_and_the_saved_model_alone(detector, X, tmp_path):
    scores = detector.fit(X).outlier_score(X)
    detector.save(tmp_path / "model.odga")
    loaded = odga.load(tmp_path / "model.odga")
    batches = [loaded.outlier_score(X[start:end]) for start, end in [(0, 1), (1, 54), (54, None)]]
    np.testing.assert_array_equal(np.concatenate(batches), scores)
    assert loaded.centroids_.shape == detector.centroids_.shape
    assert all(loaded.reasons(X[:2]))


def test_a_single_centroid_rounds_alike_in_any_batch():
    X = numbers(101, 37)
    model = KMeansDistance(n_clusters=1, n_runs=1).fit(X)
    np.testing.assert_array_equal([model.distances(row[None])[0] for row in X], model.distances(X))


def test_dense_and_sparse_input_agree(detector):
    X = counts()
    np.testing.assert_allclose(detector.fit(X).outlier_score(X), detector.fit(X.toarray()).outlier_score(X.toarray()))


def test_distances_and_centroids_of_one_cluster():
    X = numbers() * [1, 10, 100, 1, 1] + 500
    model = KMeansDistance(n_clusters=1).fit(X)
    np.testing.assert_allclose(model.centroids_, [X.mean(axis=0)], rtol=1e-6)
    np.testing.assert_allclose(model.distances(X), np.linalg.norm((X - X.mean(0)) / X.std(0), axis=1), rtol=1e-4)
    assert model.cluster_sizes_.tolist() == [200]


def test_without_breeding_odga_is_kmeans():
    X = numbers()
    barren = ODGA(init="rows", n_generations=0).fit(X)
    np.testing.assert_allclose(barren.distances(X), KMeansDistance().fit(X).distances(X), rtol=1e-5)
    assert barren.children_.shape == (0, 5)


def test_a_loaded_model_has_its_children_in_the_users_units(tmp_path):
    X = table()
    ODGA(n_runs=1).fit(X).save(tmp_path / "model.odga")
    model = odga.load(tmp_path / "model.odga")
    assert model.children_.columns == ["price", "colour"]
    assert set(model.children_["colour"]) == {"red", "green", "blue"}
    assert model.children_["price"].is_between(X["price"].min() - 0.01, X["price"].max() + 0.01).all()
    assert model.fitness_.shape == (4, 2)


def test_children_of_words_are_sparse_and_keep_their_columns():
    X = sp.hstack([sp.csr_array((152, 50)), counts()], format="csr")
    children = ODGA(n_runs=1).fit(X).children_
    assert children.shape[1] == 650
    assert children.indices.min() >= 50
    assert children.nnz < 20 * children.shape[0]


def test_the_kept_children_do_not_grow_with_the_rows():
    model = ODGA(n_runs=1, n_clusters=1, max_samples=None).fit(numbers(20_000, 2))
    assert model.cluster_sizes_.sum() == 20_000
    assert len(model.children_) == 4096


@pytest.mark.parametrize("container", [np.array, sp.csr_array])
def test_the_clusterer_finds_blobs(container):
    X, blobs = make_blobs(150, 4, centers=3, random_state=2)
    model = InterpolatedKMeans(3).fit(container(X))
    assert adjusted_rand_score(blobs, model.labels_) == 1
    np.testing.assert_array_equal(model.predict(container(X)), model.labels_)
    assert model.inertia_ == pytest.approx(np.square(X - model.cluster_centers_[model.labels_]).sum())
    assert 0 < model.children_.shape[0] <= 150


def test_odga_reaches_the_papers_figure_on_lymphography(public_data):
    lymph = read_table(public_data / "paper" / "lymph.arff")
    truth = lymph.data["class"].is_in(["normal", "fibrosis"]).to_numpy()
    models = (ODGA(roles=lymph.roles | {"class": "ignore"}, random_state=seed) for seed in range(30))
    flagged = [odga.metrics.flagged_at_full_recall(truth, m.fit(lymph.data).distances(lymph.data)) for m in models]
    assert np.median(flagged) <= 13
