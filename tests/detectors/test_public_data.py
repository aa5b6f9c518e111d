"""The figures that the docs promise on public data."""

import numpy as np
import pytest
import scipy.sparse as sp
from sklearn.metrics import average_precision_score, f1_score, roc_auc_score

from odga import AutoODGA
from odga.read import read_table


@pytest.fixture(scope="module")
def patients(public_data):
    return read_table(public_data / "files" / "hypothyroid.arff").data.drop("Class")


@pytest.mark.parametrize("seed", range(3))
def test_the_patient_aged_455(patients, seed):
    model, row = AutoODGA(random_state=seed).fit(patients), patients["age"].arg_max()
    assert row in np.argsort(model.score_samples(patients))[:10]
    assert model.predict(patients[row]) == -1
    assert model.reasons(patients[row])[0].startswith("age is 455; similar rows have ")


def test_two_seeds_share_their_top_rows(patients):
    first, second = (np.argsort(AutoODGA(random_state=s).fit(patients).score_samples(patients))[:20] for s in (0, 1))
    assert len(np.intersect1d(first, second)) >= 18


def test_lymphography(public_data):
    table = read_table(public_data / "paper" / "lymph.arff").data
    X, rare = table.drop("class"), table["class"].is_in(["normal", "fibrosis"]).to_numpy()
    orders = [np.argsort(AutoODGA(random_state=seed).fit(X).score_samples(X)) for seed in range(10)]
    assert np.median([np.flatnonzero(rare[order])[-1] + 1 for order in orders]) <= 13


def test_catering_sales(public_data):
    table = read_table(public_data / "files" / "catering_sale.xls").data
    sales = table.filter(AutoODGA().fit_predict(table) == -1)["销量"].to_list()
    assert {22, 51, 60, 6607.4, 9106.44} <= set(sales)
    assert len(sales) <= 12


@pytest.mark.parametrize(
    ("suite", "floors"),
    [
        ("odd", (0.733, 0.200, 0.12)),
        ("classes", (0.718, 0.207, 0.12)),
        ("tables", (0.793, 0.416, 0.16)),
        ("text", (0.845, 0.478, 0.19)),
        ("binary", (0.778, 0.255, 0.08)),
        ("wide", (0.769, 0.398, 0.08)),
        ("swapped", (0.909, 0.585, 0.52)),
    ],
)
def test_ranking_and_count_on_the_suites(public_data, suite, floors):
    """The floors are for ROC-AUC, average precision and the F1 of the default flags."""
    found, paths = [], sorted((public_data / "suites" / suite).glob("*.npz"))
    for path in paths:
        stored = np.load(path)
        X = sp.load_npz(path) if "data" in stored else stored["X"]
        for seed in range(3 if len(paths) < 100 else 1):
            model, y = AutoODGA(random_state=seed).fit(X), stored["y"]
            scores = model.outlier_score(X)
            found.append(
                (roc_auc_score(y, scores), average_precision_score(y, scores), f1_score(y, scores > model.threshold_))
            )
    assert (np.mean(found, axis=0) >= floors).all(), np.mean(found, axis=0)


def test_a_diffuse_class_of_outliers_is_no_island(public_data):
    cells = np.genfromtxt(public_data / "paper" / "breast-cancer-wisconsin.data", delimiter=",")
    benign, malignant = cells[cells[:, -1] == 2, 1:-1], cells[cells[:, -1] == 4, 1:-1]
    for seed in range(10):
        X = np.vstack([np.random.default_rng(seed).permutation(malignant)[:24], benign])
        assert roc_auc_score(np.arange(len(X)) < 24, AutoODGA().fit(X).outlier_score(X)) > 0.97
