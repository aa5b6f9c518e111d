"""Models that the first release saved. They are never regenerated, and must give the same answers for ever."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import scipy.sparse as sp

import odga

FOLDER = Path(__file__).parent / "format_1"
PATHS = json.loads((FOLDER / "paths" / "expected.json").read_text())


def rows_of(name):
    if name == "mixed":
        return pl.read_csv(FOLDER / "paths" / "mixed.csv", infer_schema=False)
    return sp.load_npz(FOLDER / "paths" / f"{name}.npz")


@pytest.mark.parametrize("saved_again", [False, True])
@pytest.mark.parametrize("name", PATHS)
def test_every_path_keeps_its_scores_flags_and_blamed_columns(name, saved_again, tmp_path):
    model, expected = odga.load(FOLDER / "paths" / f"{name}.odga"), PATHS[name]
    if saved_again:
        model.save(tmp_path / "again.odga")
        model = odga.load(tmp_path / "again.odga")
    rows = rows_of(expected["rows"])
    assert model.threshold_ == expected["threshold"]
    assert model.outlier_score(rows) == pytest.approx(expected["scores"], rel=2e-4, abs=2e-4)
    assert np.flatnonzero(model.predict(rows) == -1).tolist() == expected["flagged"]
    blamed = {str(row): column for row, column in model.explain(rows, 1).select("row", "column").iter_rows()}
    assert {row: blamed[row] for row in expected["blamed"]} == expected["blamed"]


@pytest.mark.parametrize("name", ["auto", "auto-wide", "odga"])
def test_format_1_still_opens_with_its_scores(name):
    model, expected = odga.load(FOLDER / f"{name}.odga"), json.loads((FOLDER / "expected.json").read_text())[name]
    rows = pl.read_csv(FOLDER / "rows.csv", infer_schema=False)
    assert model.threshold_ == pytest.approx(expected["threshold"], abs=1e-5)
    assert model.outlier_score(rows) == pytest.approx(expected["scores"], rel=1e-3, abs=1e-3)
    assert model.reasons(rows)[3].startswith("total is 9999")
