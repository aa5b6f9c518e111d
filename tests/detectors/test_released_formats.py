"""Models that earlier releases saved. They are never regenerated, and must give the same answers for ever."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import scipy.sparse as sp

import odga
from odga.detectors.scoring import Scoring

FOLDER = Path(__file__).parent / "format_1"
CELLS = json.loads((FOLDER.with_name("format_2") / "cells.json").read_text())  # of the models that knew of cells
MODELS = {
    f"{version}-{name}": (folder, name, expected)
    for version, folder in {1: FOLDER / "paths", 2: FOLDER.with_name("format_2")}.items()
    for name, expected in json.loads((folder / "expected.json").read_text()).items()
    if version == 1 or name not in CELLS
}


def rows_at(stem):
    if stem.with_suffix(".csv").exists():
        return pl.read_csv(stem.with_suffix(".csv"), infer_schema=False)
    return sp.load_npz(stem.with_suffix(".npz"))


@pytest.mark.parametrize("saved_again", [False, True])
@pytest.mark.parametrize("case", MODELS)
def test_every_path_keeps_its_scores_flags_and_blamed_columns(case, saved_again, tmp_path):
    folder, name, expected = MODELS[case]
    model, rows = odga.load(folder / f"{name}.odga"), rows_at(folder / expected.get("rows", name))
    if saved_again:
        model.save(tmp_path / "again.odga")
        model = odga.load(tmp_path / "again.odga")
    assert model.threshold_ == expected["threshold"]
    assert model.outlier_score(rows) == pytest.approx(expected["scores"], rel=2e-4, abs=2e-4)
    assert np.flatnonzero(model.predict(rows) == -1).tolist() == expected["flagged"]
    blamed = {str(row): column for row, column in model.explain(rows, 1).select("row", "column").iter_rows()}
    assert {row: blamed[row] for row in expected["blamed"]} == expected["blamed"]


@pytest.mark.parametrize("saved_again", [False, True])
@pytest.mark.parametrize("name", CELLS)
def test_format_2_keeps_its_scores_of_points_and_all_that_it_learnt_of_cells(name, saved_again, tmp_path):
    stem, expected = FOLDER.with_name("format_2") / name, CELLS[name]
    model, rows = odga.load(stem.with_suffix(".odga")), rows_at(stem)
    if saved_again:
        model.save(tmp_path / "again.odga")
        model = odga.load(tmp_path / "again.odga")
    [batch] = Scoring.batches(model.fitted_, rows, 1)
    assert model.threshold_ == expected["threshold"]
    assert batch.point_scores == pytest.approx(expected["points"], rel=2e-4, abs=2e-4)
    told = " ".join(model.fitted_.lessons)
    assert all(word in told for lesson in expected["lessons"] for word in set(lesson.split()) & set(rows.columns))
    # Cells are judged anew, and some of the doubtful ones fall on the other side.
    found = set(model.suspect_cells(rows)["row", "column"].rows())
    before = {(row, column): confidence for row, column, _, confidence in expected["cells"]}
    assert len({cell for cell, confidence in before.items() if confidence >= 0.9} - found) <= 1
    assert len(found - before.keys()) <= 0.1 * len(before)


FORMAT_3 = json.loads((FOLDER.with_name("format_3") / "expected.json").read_text())


@pytest.mark.parametrize("name", FORMAT_3)
def test_format_3_keeps_its_scores_and_suspect_cells(name):
    stem, expected = FOLDER.with_name("format_3") / name, FORMAT_3[name]
    model, rows = odga.load(stem.with_suffix(".odga")), rows_at(stem)
    assert model.outlier_score(rows) == pytest.approx(expected["scores"], rel=2e-4, abs=2e-4)
    assert list(map(list, model.suspect_cells(rows)["row", "column", "suggestion"].rows())) == expected["cells"]


@pytest.mark.parametrize("name", ["auto", "auto-wide", "odga"])
def test_format_1_still_opens_with_its_scores(name):
    model, expected = odga.load(FOLDER / f"{name}.odga"), json.loads((FOLDER / "expected.json").read_text())[name]
    rows = pl.read_csv(FOLDER / "rows.csv", infer_schema=False)
    assert model.threshold_ == pytest.approx(expected["threshold"], abs=1e-5)
    assert model.outlier_score(rows) == pytest.approx(expected["scores"], rel=1e-3, abs=1e-3)
    assert model.reasons(rows)[3].startswith("total is 9999")
