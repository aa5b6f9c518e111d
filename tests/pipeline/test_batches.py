from pathlib import Path

import numpy as np
import polars as pl
import pytest
from command import RESULTS, refusal, run, scored
from samples import gaussian, with_cell, word_counts
from scipy.stats import kstest
from sklearn.datasets import dump_svmlight_file

import odga
from odga.kernels.spill import Spill
from odga.pipeline import files, job
from odga.pipeline.files import FileBatches
from odga.pipeline.ranking import ranks_of
from odga.pipeline.survey import survey_of
from odga.read import ReadOptions

pytestmark = pytest.mark.usefixtures("large_input")


def surveyed(path, batch_bytes, seed=0):
    with Spill() as spill:
        return survey_of(FileBatches([path], ReadOptions(), batch_bytes, spill), seed)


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
    monkeypatch.setattr("odga.encode.sampling.SAMPLE_ROWS", 3000)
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
    share = "--contamination", "1%", "--ignore", "note"  # Rows with the same note would tie.
    result = run("detect", name, "-o", "out.parquet", "--save", "m.odga", *share, "--report", "r.html")
    rows, model = pl.read_parquet("out.parquet"), odga.load("m.odga")
    assert "Fitted on a uniform sample of 600 rows." in result.stderr
    assert rows["order id"].equals(large_input["order id"])
    np.testing.assert_allclose(rows["outlier_score"], model.outlier_score(large_input), atol=1e-4)
    np.testing.assert_array_equal(rows["is_outlier"], model.predict(large_input) == -1)
    assert rows["is_outlier"].sum() == rows["reason"].count() == 40
    assert rows["outlier_rank"][-1] == 1
    assert "SECRET-0-003999" in result.stdout
    assert scored("score", "m.odga", name)[RESULTS].equals(rows[RESULTS])


def test_a_column_that_is_filled_only_at_the_end_is_scored(large_input, monkeypatch):
    monkeypatch.setattr("odga.encode.sampling.SAMPLE_ROWS", 520)
    late = [None] * 19_940 + [*(10 + gaussian(59, 1).ravel()), 99999.0]
    pl.DataFrame(gaussian(20_000, 3)).with_columns(late=pl.Series(late)).write_csv("late.csv")
    rows = scored("detect", "late.csv")
    assert (rows["outlier_rank"][-1], rows["reason"][-1][:13]) == (1, "late is 99999")


def test_a_few_values_in_a_column_that_was_empty_are_pointed_out(large_input):
    large_input.with_columns(late=None).write_csv("before.csv")
    large_input.with_columns(late=pl.when(pl.row_index() == 3997).then(7)).write_csv("after.csv")
    run("detect", "before.csv", "--save", "m.odga")
    assert 3997 not in surveyed("after.csv", 50_000).sampled
    assert "late was empty when the model was fitted" in run("score", "m.odga", "after.csv").stderr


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
    assert surveyed("orders.csv", 50_000).all_notes(()) == ("Skipped 1,000 empty rows.",)


def test_text_is_parsed_once_unless_the_disk_is_short(monkeypatch):
    opened, read = [], files.read_batches
    monkeypatch.setattr(files, "read_batches", lambda path, *rest: opened.append(path) or read(path, *rest))
    rows = scored("detect", "orders.csv")
    assert len(opened) == 1
    monkeypatch.setattr(files, "SPARE_DISK_BYTES", 2**62)
    assert scored("detect", "orders.csv").equals(rows)
    assert len(opened) > 3


@pytest.mark.parametrize("n_levels", [1, 3, 500, 10**9])
def test_ranks_are_those_of_one_stable_sort(n_levels, monkeypatch):
    monkeypatch.setattr("odga.pipeline.ranking._CHUNK_ROWS", 7000)
    scores = np.random.default_rng(0).integers(n_levels, size=20_000) - 1.0
    assert ranks_of(scores)[np.argsort(-scores, kind="stable")].tolist() == list(range(1, 20_001))


def test_too_many_rows_for_a_workbook_are_refused_while_reading(monkeypatch):
    monkeypatch.setattr("odga.write.excel_limits.ROWS", 1000)
    monkeypatch.setattr(job, "fit_to", pytest.fail)
    for option in ("-o", "--repaired"):
        assert "Excel holds at most 1,000 rows" in refusal("detect", "orders.csv", option, "out.xlsx")


def test_cells_and_repairs_of_a_streamed_file_are_the_saved_models(large_input):
    dirty = with_cell(with_cell(large_input, 2500, "weight", -999.0), 3100, "weight", -999.0)
    dirty.write_csv("orders.csv")
    run("detect", "orders.csv", "--cells", "cells.parquet", "--repaired", "repaired.csv", "--save", "m.odga")
    model, table = odga.load("m.odga"), pl.read_csv("orders.csv", infer_schema=False)
    cells = pl.read_parquet("cells.parquet")
    assert {2500, 3100, 3999} <= set(cells["row"])
    assert cells.equals(model.suspect_cells(table))
    assert pl.read_csv("repaired.csv", infer_schema=False).equals(model.repair(table))


@pytest.mark.parametrize("rows", [3000, 5000])
def test_a_file_that_changes_between_passes(rows, large_input, monkeypatch):
    monkeypatch.setattr(files, "SPARE_DISK_BYTES", 2**62)
    fit = job.fit_to

    def fit_and_change(*arguments):
        large_input.sample(rows, with_replacement=True, seed=0).write_csv("orders.csv")
        return fit(*arguments)

    monkeypatch.setattr(job, "fit_to", fit_and_change)
    assert "orders.csv changed while it was read" in refusal("detect", "orders.csv")


def test_rules_hold_over_all_batches(large_input):
    dirty = with_cell(with_cell(large_input, 3500, "order id", large_input[3, "order id"]), 3600, "currency", "GBP")
    dirty.write_csv("orders.csv")
    large_input[:3990].write_csv("known.csv")
    Path("rules.toml").write_text(
        "[columns.total]\nmax = 1000\n[[rules]]\ncolumn = 'currency'\nfollows = 'country'\n[[rules]]\n"
        "unique = 'order id'\n[[rules]]\ncolumn = 'order id'\nfound_in = {file = 'known.csv'}"
    )
    run("detect", "orders.csv", "--rules", "rules.toml", "--cells", "cells.csv")
    assert pl.read_csv("cells.csv").filter(kind="rule")["row"].to_list() == [3500, 3600, *range(3990, 4000), 3999]
    assert "blank = false  # all 4,000 rows keep it" in run("rules", "orders.csv").stdout
