"""A cause that recurs is listed in a long table as it is in a short one."""

import numpy as np
import polars as pl
import pytest
from wrong_cells import Fitted

CAUSES = {
    "a second date format": ("day", pl.col("day").str.to_date().dt.to_string("%d %b %Y")),
    "an error message": ("price", pl.lit("ERROR")),
    "a spreadsheet's error": ("price", pl.lit("#VALUE!")),
    "a label": ("price", pl.col("price") + " pcs"),
    "a code for unknown": ("price", pl.lit("-999")),
}


@pytest.mark.parametrize("share", [0.01, 0.25])
@pytest.mark.parametrize("n_rows", [1000, 20_000])
@pytest.mark.parametrize(("column", "damaged"), CAUSES.values(), ids=CAUSES)
def test_its_cells_are_listed(column, damaged, n_rows, share):
    rng = np.random.default_rng(0)
    days = np.datetime64("2025-01-01") + rng.integers(365, size=n_rows)
    frame = pl.DataFrame({"day": days, "price": rng.normal(50, 5, n_rows).round(2)}).cast(pl.String)
    is_wrong = pl.Series(rng.random(n_rows) < share)
    listed = Fitted(frame.with_columns(pl.when(is_wrong).then(damaged).otherwise(column).alias(column))).suspects()
    wrong = {(row, column) for row in is_wrong.arg_true()}
    assert len(wrong & listed.keys()) >= 0.95 * len(wrong)
    assert len(listed.keys() - wrong) <= 2


def test_a_level_that_names_a_failure_is_no_error_message():
    rng = np.random.default_rng(0)
    status = rng.choice(["passed", "skipped", "failed", "error"], 3000, p=[0.8, 0.1, 0.08, 0.02])
    assert not Fitted({"status": status, "seconds": rng.normal(50, 5, 3000).round(2)}).suspects()
