"""The detectors among scikit-learn, joblib, threads and processes."""

import multiprocessing
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from joblib import Parallel, delayed
from numpy.testing import assert_array_equal
from samples import gaussian, orders
from sklearn.base import clone
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator
from threadpoolctl import threadpool_info

from odga import AutoODGA, report


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_scikit_learns_checks_pass():
    results = check_estimator(AutoODGA(contamination=0.05))
    assert sum(result["status"] == "passed" for result in results) > 35


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_the_automatic_count_fails_only_the_checks_that_demand_an_outlier_in_clean_data():
    demanding = dict.fromkeys(["check_outliers_train", "check_outliers_fit_predict"], "three clean blobs")
    results = check_estimator(AutoODGA(), expected_failed_checks=demanding)
    assert {result["check_name"] for result in results if result["status"] == "xfail"} == demanding.keys()


def test_pipeline_clone_and_pickle(detector):
    X = gaussian(300)
    pipeline = make_pipeline(StandardScaler(), detector(contamination=0.1)).fit(X)
    assert (pipeline.predict(X) == -1).sum() == 30
    assert_array_equal(clone(pipeline).fit(X).score_samples(X), pipeline.score_samples(X))
    assert_array_equal(pickle.loads(pickle.dumps(pipeline)).score_samples(X), pipeline.score_samples(X))


def test_grid_search(detector):
    X, y = gaussian(300), np.arange(300) % 30 == 0
    X[y] *= 10

    def ranking(model, X, y):
        return roc_auc_score(y, model.outlier_score(X))

    assert GridSearchCV(detector(), {"random_state": [0, 1]}, scoring=ranking, cv=3).fit(X, y).best_score_ > 0.95


def test_joblib_workers(detector):
    X = gaussian(300)
    for found in Parallel(2)(delayed(detector().fit)(X) for _ in range(2)):
        assert_array_equal(found.score_samples(X), detector().fit(X).score_samples(X))


def test_several_threads_agree_and_leave_blas_as_it_was(detector):
    table = orders(300)
    shared = detector().fit(table)
    before = {pool["filepath"]: pool["num_threads"] for pool in threadpool_info()}
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda own: (detector().fit(table) if own else shared).score_samples(table), [0, 1] * 3))
    assert_array_equal(found, [found[0]] * 6)
    assert before.items() <= {pool["filepath"]: pool["num_threads"] for pool in threadpool_info()}.items()


def work_in_child(models, X):
    assert "<iframe" in report(models[0], X)._repr_html_()
    return [
        (model.score_samples(X), clone(model).fit(X).score_samples(X), len(model.explain(X[:2], 1))) for model in models
    ]


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="this system cannot fork")
@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize(
    "X", [gaussian(9000), orders(300).to_pandas(), orders(300).to_arrow()], ids=["array", "pandas", "arrow"]
)
def test_use_after_fork(all_detectors, X):
    models = [detector().fit(X) for detector in all_detectors]
    with multiprocessing.get_context("fork").Pool(1) as pool:
        found = pool.apply_async(work_in_child, (models, X)).get(timeout=120)
    for model, (scored, refitted, explained) in zip(models, found, strict=True):
        assert_array_equal([scored, refitted], [model.score_samples(X)] * 2)
        assert explained == 2
