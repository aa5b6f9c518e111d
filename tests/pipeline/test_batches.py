from pathlib import Path

import numpy as np
import polars as pl
import pytest
from command import RESULTS, refusal, run, scored
from samples import word_counts
from scipy.stats import kstest
from sklearn.datasets import dump_svmlight_file

import odga
from odga.pipeline import job
from odga.pipeline.files import FileBatches
from odga.pipeline.survey import survey_of
from odga.read import ReadOptions

pytestmark = pytest.mark.usefixtures("large_input")


def surveyed(path, batch_bytes, seed=0):
    return survey_of(FileBatches([path], ReadOptions(), batch_bytes), seed)


def test_the_sample_is_uniform_and_in_file_order(large_input):
    survey = surveyed("orders.csv", 50_000)
    assert (survey.n_rows, len(survey.sampled)) == (4000, 600)
    assert (np.diff(survey.sampled) > 0).all()
    assert kstest(survey.sampled / 4000, "uniform").pvalue > 0.01
    assert survey.sample.data["order id"].equals(large_input["order id"][survey.sampled])


def test_the_sample_follows_the_seed_and_not_the_batches():
    rows = surveyed("orders.csv", 50_000).sampled.tolist()
    assert rows == surveyed("orders.csv", 17_000).sampled.tolist()
    assert rows != surveyed("orders.csv", 50_000, seed=1).sampled.tolist()


def test_long_rows_make_a_smaller_sample(monkeypatch):
    monkeypatch.setattr("odga.pipeline.survey.SAMPLE_ROWS", 3000)
    lengths = np.random.default_rng(0).integers(1, 700, 4000)
    pl.DataFrame({"text": ["x" * length for length in lengths], "n": lengths}).write_csv("long.csv")
    rows = surveyed("long.csv", 50_000).sampled
    assert 250_000 < lengths[rows].sum() < 300_000
    assert rows.tolist() == surveyed("long.csv", 400_000).sampled.tolist()


def test_batches_that_fit_in_memory_are_fitted_whole(large_input, monkeypatch):
    monkeypatch.setattr("odga.pipeline.survey.HELD_BYTES", 10**7)
    expected = odga.AutoODGA().fit(large_input).outlier_score(large_input)
    np.testing.assert_array_equal(scored("detect", "orders.csv")["outlier_score"], expected)


@pytest.mark.parametrize("name", ["orders.csv", "orders.csv.gz", "orders.parquet"])
def test_large_input_is_scored_and_written_in_order(name, large_input):
    large_input.write_parquet("orders.parquet")
    large_input.to_pandas().to_csv("orders.csv.gz", index=False)
    result = run("detect", name, "-o", "out.parquet", "--save", "m.odga", "--contamination", "1%", "--report", "r.html")
    rows, model = pl.read_parquet("out.parquet"), odga.load("m.odga")
    assert "Fitted on a uniform sample of 600 rows." in result.stderr
    assert rows["order id"].equals(large_input["order id"])
    np.testing.assert_allclose(rows["outlier_score"], model.outlier_score(large_input), atol=1e-4)
    np.testing.assert_array_equal(rows["is_outlier"], model.predict(large_input) == -1)
    assert rows["is_outlier"].sum() == rows["reason"].count() == 40
    assert rows["outlier_rank"][-1] == 1
    assert "SECRET-0-003999" in result.stdout
    assert scored("score", "m.odga", name)[RESULTS].equals(rows[RESULTS])


def test_many_libsvm_files_of_different_widths():
    X = word_counts(3000).toarray()
    names = [f"{start:04}.libsvm" for start in range(0, 3000, 500)]
    for name, start in zip(names, range(0, 3000, 500), strict=True):
        dump_svmlight_file(X[start : start + 500], np.zeros(500), name)
    rows = scored("detect", *names, "--save", "m.odga")
    model = odga.load("m.odga")
    assert rows["row"].to_list() == list(range(3000))
    np.testing.assert_allclose(rows["outlier_score"], model.outlier_score(X[:, : model.n_features_in_]), atol=1e-4)


def test_notes_count_the_rows_of_all_batches():
    path = Path("orders.csv")
    path.write_text(path.read_text().replace("\nSECRET-0-001", "\n,,\nSECRET-0-001"))
    assert surveyed("orders.csv", 50_000).sample.notes == ("Skipped 1,000 empty rows.",)


@pytest.mark.parametrize("rows", [3000, 5000])
def test_a_file_that_changes_between_passes(rows, large_input, monkeypatch):
    fit = job.fit_to

    def fit_and_change(*arguments):
        large_input.sample(rows, with_replacement=True, seed=0).write_csv("orders.csv")
        return fit(*arguments)

    monkeypatch.setattr(job, "fit_to", fit_and_change)
    assert "orders.csv changed while it was read" in refusal("detect", "orders.csv")
