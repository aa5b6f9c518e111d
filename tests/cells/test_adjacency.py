import numpy as np
import polars as pl
import pytest
from wrong_cells import Fitted

import odga
from odga.cells.expectations.adjacency import Adjacency

N_ROWS, WRONG = 600, 310
PLOTS = ["north field", "orchard", "river bank", "old quarry", "south field"]


def survey():
    """Only the order of the rows ties these columns to anything."""
    rng = np.random.default_rng(0)
    return pl.DataFrame(
        {
            "day": np.datetime64("2021-01-01") + np.sort(rng.integers(1000, size=N_ROWS)),
            "plot": [PLOTS[block] for block in rng.permutation(N_ROWS // 20).repeat(20) % 5],
            "trap": np.tile(np.arange(1, 8), N_ROWS)[:N_ROWS],
            "weight": rng.normal(40, 6, N_ROWS).round(2),
        }
    )


def changed(column, value):
    frame = survey()
    frame[WRONG, column] = value(frame[WRONG, column])
    return frame


SLIPS = {
    "a wrong year in a run of dates": (
        "day",
        lambda day: day.replace(year=day.year - 1),
        "the rows around it have 2022",
    ),
    "another block's label": ("plot", lambda plot: PLOTS[PLOTS.index(plot) - 1], "the rows around it have "),
    "a break in a pattern that repeats": ("trap", lambda trap: trap % 7 + 1, "the rows 7 before and after it have 3"),
}


def mislabelled():
    return changed(*SLIPS["another block's label"][:2])


def adjacency_of(fitted):
    return {each.column: each for each in fitted.view.expectations if isinstance(each, Adjacency)}


def test_a_right_table_has_no_row_out_of_step():
    assert not adjacency_of(Fitted(survey()))


def test_shuffled_rows_have_no_order():
    assert not adjacency_of(Fitted(mislabelled().sample(fraction=1, shuffle=True, seed=0)))


@pytest.mark.parametrize(("column", "value", "words"), SLIPS.values(), ids=SLIPS)
def test_a_cell_that_is_out_of_step_is_flagged_and_its_neighbours_are_not(column, value, words):
    anyway = Fitted(survey()).flagged()
    [suspect] = [each for each in Fitted(changed(column, value)).flagging() if each.row not in anyway]
    assert (suspect.row, suspect.column) == (WRONG, column)
    assert suspect.evidence.clause().startswith(words)


@pytest.mark.parametrize(("column", "value"), [slip[:2] for slip in SLIPS.values()], ids=SLIPS)
def test_the_order_of_the_rows_proves_no_repair(column, value):
    frame = changed(column, value)
    assert odga.AutoODGA().fit(frame).repair(frame).equals(frame)


def test_a_row_scores_the_same_alone_in_any_order_and_in_a_saved_model(tmp_path):
    frame = mislabelled()
    odga.AutoODGA().fit(frame).save(tmp_path / "model.odga")
    model = odga.load(tmp_path / "model.odga")
    scores = model.outlier_score(frame)
    assert scores[WRONG] > model.threshold_
    np.testing.assert_allclose(model.outlier_score(frame.reverse())[::-1], scores, atol=1e-4)
    np.testing.assert_allclose(model.outlier_score(frame[WRONG]), scores[WRONG], atol=1e-4)


def test_rows_that_were_not_fitted_get_no_opinion():
    assert WRONG not in Fitted(mislabelled()).flagged(mislabelled().with_columns(pl.col("weight") + 0.01))


def test_the_rows_of_a_sample_are_no_neighbours():
    assert not adjacency_of(Fitted(mislabelled(), step=2))


def test_no_identifier_is_kept():
    frame = survey().with_columns(ticket=pl.Series([f"KD-{7000 + row}" for row in range(N_ROWS)]))
    frame[WRONG, "ticket"] = "KD-9999"
    fitted = Fitted(frame)
    assert len(adjacency_of(fitted)["ticket"].hashes) == 1
    assert "KD-7" not in str(fitted.saved())


def test_a_series_over_time_is_left_to_its_curve():
    level = 50 + np.random.default_rng(0).normal(size=N_ROWS).cumsum().round(1)
    level[WRONG] += 30
    assert "level" in adjacency_of(Fitted(survey().drop("day").with_columns(level=level)))
    days = np.datetime64("2021-01-01") + np.arange(N_ROWS)
    assert "level" not in adjacency_of(Fitted(survey().with_columns(day=days, level=level)))


def test_an_order_that_many_rows_break_is_no_rule():
    """As a city's code mostly follows its airport's, by which the table is sorted."""
    frame = survey()
    frame[list(range(10, N_ROWS, 20)), "plot"] = "greenhouse"
    assert "plot" not in adjacency_of(Fitted(frame))
