"""Matrices that count words or events."""

import numpy as np
import polars as pl
import pytest
import scipy.sparse as sp
from samples import word_counts
from sklearn.metrics import f1_score

import odga
from odga import AutoODGA, InputError


@pytest.mark.parametrize(("kinds", "skew"), [(40, 1), (1000, 1.5), (2000, 1)])
def test_a_row_is_not_strange_for_its_length(kinds, skew):
    rng, shares = np.random.default_rng(0), np.arange(1.0, kinds + 1) ** -skew
    lengths = rng.lognormal(2, 1, 3000).astype(int) + 1
    rows = np.repeat(np.arange(3000), lengths)
    X = sp.csr_array((np.ones(len(rows)), (rows, rng.choice(kinds, len(rows), p=shares / shares.sum()))))
    scores = AutoODGA().fit(X).outlier_score(X)
    assert np.mean(scores > 4) <= 0.005
    assert 2 < np.median(lengths[np.argsort(-scores)[:20]]) < np.quantile(lengths, 0.9)


def test_rare_kinds_of_events_are_flagged_in_a_system_log(public_data):
    events = pl.read_csv(public_data / "events" / "hdfs" / "events.csv.gz")
    y = pl.read_csv(public_data / "events" / "hdfs" / "labels.csv").sort("entity")["is_outlier"]
    X = sp.csr_array((np.ones(len(events)), [column.rank("dense").to_numpy() - 1 for column in events]))
    assert f1_score(y, AutoODGA().fit_predict(X) == -1) >= 0.85


def test_feature_names_reach_the_reasons_and_the_model_file(tmp_path):
    X, names = word_counts(600).tolil(), np.array([f"word{place}" for place in range(3000)], object)
    X[0, 7] = 1e6
    AutoODGA(feature_names=names).fit(X).save(tmp_path / "m.odga")
    assert odga.load(tmp_path / "m.odga").reasons(X[[0]])[0].startswith("word7 is 1000000")
    with pytest.raises(InputError, match="3,000 columns, but feature_names has 2 names"):
        AutoODGA(feature_names=["a", "b"]).fit(X)
    with pytest.raises(InputError, match="has names for its columns already"):
        AutoODGA(feature_names=["a"]).fit(pl.DataFrame({"b": [1.5, 2.5]}))
