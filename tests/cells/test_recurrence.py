from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from wrong_cells import Fitted, drawn

import odga
from odga.cells.hearing import Hearing
from odga.cells.recurrence import fit_recurrences
from odga.cells.rows import CellRows

N_ROWS, N_WRONG = 1200, 12


def pupils(wrong_rows=()):
    rng = np.random.default_rng(0)
    heights = rng.normal(150, 8, N_ROWS).round(1)
    heights[list(wrong_rows)] *= 10
    schools = [f"school {row % 40}" for row in range(N_ROWS)]
    return {"school": schools, "eyes": drawn(["blue", "brown"], N_ROWS), "marks": rng.random(N_ROWS), "height": heights}


def recurrence_at(rows):
    fitted = Fitted(pupils())
    cells, doubts = CellRows(fitted.cells()), np.full(len(rows), 0.9)
    found = fit_recurrences(cells, fitted.view.expectations, [(Hearing.of("height", cells.at(rows), []), doubts)])
    return found and (found["height"], found["height"].facts(cells.at(rows), doubts))


@pytest.mark.parametrize(
    ("rows", "column"), [(np.arange(N_WRONG) * 40, "school"), (np.argsort(pupils()["marks"])[:N_WRONG], "marks")]
)
def test_doubts_that_gather_are_told_from_scattered_ones(rows, column):
    (gathered, facts), (scattered, _) = recurrence_at(rows), recurrence_at(np.arange(N_WRONG) * 97)
    assert gathered.grouping.column == column
    assert gathered.mean_lift > scattered.mean_lift + 0.5
    assert facts["recurrence: in group"] == pytest.approx(0.9 * (N_WRONG - 1))
    assert facts["recurrence: usual doubt"] == pytest.approx(0.9)


def test_a_few_doubts_do_not_recur():
    assert not recurrence_at(np.arange(4) * 40)


@pytest.mark.parametrize("step", [40, 97], ids=["in one school", "scattered"])
def test_plain_slips_are_listed_however_they_fall(step):
    rows = range(0, N_WRONG * step, step)
    fitted = Fitted(pupils(rows))
    assert list(fitted.view.recurrences) == ["height"]
    assert sorted(fitted.suspects()) == [(row, "height") for row in rows]


def test_a_saved_model_shifts_a_row_alone_as_among_others(tmp_path):
    table = pl.DataFrame(pupils(range(0, N_WRONG * 97, 97)))
    (model := odga.AutoODGA().fit(table)).save(tmp_path / "model.odga")
    scores, loaded = model.outlier_score(table), odga.load(tmp_path / "model.odga")
    assert loaded.outlier_score(table[97]) == pytest.approx(scores[97], rel=1e-5)
    loaded.fitted_ = replace(loaded.fitted_, table_views=replace(loaded.fitted_.table_views, recurrences={}))
    assert loaded.outlier_score(table[97]) != pytest.approx(scores[97], rel=1e-5)
