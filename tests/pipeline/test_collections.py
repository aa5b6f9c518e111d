import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from samples import gaussian, orders, word_counts

from odga import AutoODGA, InputError
from odga.detectors import dask_collections

FRAME = orders(900).to_pandas().set_index("order id")
INPUTS = {
    "frame": (FRAME, dd.from_pandas(FRAME, npartitions=4)),
    "array": (gaussian(900), da.from_array(gaussian(900), chunks=(200, 2))),
    "sparse": (word_counts(), da.from_array(sp.csr_matrix(word_counts()), chunks=(150, -1), asarray=False)),
}


@pytest.mark.parametrize("kind", INPUTS)
def test_a_collection_gives_the_results_of_its_rows(kind):
    X, lazy = INPUTS[kind]
    model, expected = AutoODGA(0.05).fit(lazy), AutoODGA(0.05).fit(X)
    for method in ("outlier_score", "score_samples", "decision_function", "predict"):
        with dask.config.set(scheduler=pytest.fail):  # Nothing may be computed yet.
            result = getattr(model, method)(lazy)
        np.testing.assert_allclose(result.compute(), getattr(expected, method)(X), atol=1e-4)


def test_the_sample_covers_all_partitions_however_they_are_cut(monkeypatch):
    monkeypatch.setattr(dask_collections, "SAMPLE_ROWS", 600)
    X = np.arange(10_000.0)[:, None]
    few, many = (
        dask_collections.sample_and_scan(da.from_array(X, size), np.random.default_rng(0))[0] for size in (6000, 700)
    )
    np.testing.assert_array_equal(few, many)
    assert np.histogram(few, 4, (0, 10_000))[0].min() > 120


def test_a_share_is_of_all_rows_and_not_of_the_sample(monkeypatch):
    monkeypatch.setattr(dask_collections, "SAMPLE_ROWS", 600)
    X = da.from_array(gaussian(5000), 1000)
    assert (AutoODGA(0.01).fit_predict(X) == -1).sum().compute() == 50


def test_a_dataframe_is_learnt_from_all_its_partitions(monkeypatch):
    monkeypatch.setattr(dask_collections, "SAMPLE_ROWS", 600)
    frame = pd.DataFrame(gaussian(30_000, 2), columns=["a", "b"])
    frame.loc[29_940:, "late"] = [*(10 + gaussian(59, 1).ravel()), 99999]
    lazy = dd.from_pandas(frame, npartitions=3)
    assert AutoODGA().fit(lazy).outlier_score(frame).argmax() == 29_999
    scan = dask_collections.sample_and_scan(lazy, np.random.default_rng(0)).scan
    assert list(scan.map(len)) == [10_000] * 3


def test_masked_cells_are_missing():
    X = np.ma.masked_greater(np.where(gaussian(900) > 2, 1e9, gaussian(900)), 2)
    model = AutoODGA().fit(da.from_array(X, 200, asarray=False))
    np.testing.assert_allclose(model.outlier_score(X), AutoODGA().fit(X).outlier_score(X), atol=1e-4)


def test_empty_partitions_and_unknown_sizes():
    frame, array = INPUTS["frame"][1], INPUTS["array"][1]
    frame, array = frame[frame.index.to_series() > "SECRET-0-000450"], array[da.arange(900, chunks=200) > 450]
    assert AutoODGA().fit_predict(frame).compute().index.equals(frame.compute().index)
    assert AutoODGA().fit_predict(array).compute().shape == (449,)


def test_explanations_need_rows_in_memory():
    X, lazy = INPUTS["array"]
    with pytest.raises(InputError, match="compute them"):
        AutoODGA().fit(X).explain(lazy)
