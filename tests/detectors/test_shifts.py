import numpy as np
import polars as pl
import pytest
from samples import gaussian, orders

import odga
from odga import AutoODGA
from odga.findings.shifts import ShiftKind

ROW = pl.int_range(pl.len())


def in_rows(condition, column, value):
    return pl.when(condition).then(pl.lit(value, pl.String)).otherwise(pl.col(column).cast(pl.String)).alias(column)


def month(seed, rows=600):
    return orders(rows, seed).with_columns(remark=pl.lit(None, pl.String))


@pytest.fixture(scope="module")
def model():
    return AutoODGA().fit(month(0))


@pytest.mark.parametrize("rows", [5, 30, 600, 30_000])
def test_next_month_is_no_shift(model, rows):
    assert model.shifts(month(1, rows)) == []


def test_a_tiny_difference_in_a_huge_file_is_no_shift():
    assert AutoODGA().fit(gaussian(50_000)).shifts(gaussian(50_000, seed=1) + 0.1) == []


def test_a_few_outliers_are_no_shift():
    X = gaussian()
    broken = X.copy()
    broken[:100] *= 1000
    assert AutoODGA().fit(X).shifts(broken) == []
    assert np.all(AutoODGA().fit(X).predict(broken[:100]) == -1)


CHANGES = [
    (pl.col("weight") * 2.2, ShiftKind.MOVED, "weight has shifted as a whole: half of its values lie within 39."),
    (pl.col("total") / 100, ShiftKind.MOVED, "Is it in another unit?"),
    (pl.lit(None).alias("quantity"), ShiftKind.BLANK, "quantity has changed as a whole: all its cells are missing"),
    (pl.lit(None).alias("note"), ShiftKind.BLANK, "note has changed as a whole"),
    (pl.lit(None).alias("order id"), ShiftKind.BLANK, "order id has changed as a whole"),
    (in_rows(ROW % 2 == 0, "weight", None), ShiftKind.MISSING, "50% of its cells are missing, against 0%"),
    (in_rows(ROW % 2 == 0, "weight", "ERR"), ShiftKind.UNREADABLE, '50% of its cells cannot be read, such as "ERR"'),
    (in_rows(ROW % 2 == 0, "weight", "0"), ShiftKind.ZEROS, "50% of its cells are 0"),
    (pl.lit(20.0).alias("weight"), ShiftKind.CONSTANT, "gone constant, at 20."),
    (pl.lit("EUR").alias("currency"), ShiftKind.CONSTANT, "gone constant, at EUR."),
    (pl.lit("Mars").alias("country"), ShiftKind.NEW_LEVELS, "country has changed as a whole: 100% of its cells"),
    (pl.lit("1970-01-01").alias("day"), ShiftKind.MOVED, "lie within 1970-01-01, against 2025-01-"),
    (in_rows(ROW == 599, "remark", "x"), ShiftKind.FILLED, "remark was empty when the model was fitted"),
    (in_rows(pl.col("country") == "FR", "country", "DE"), ShiftKind.LOST_LEVELS, 'country has lost "FR", which made'),
    (in_rows(ROW % 2 == 0, "express", "true"), ShiftKind.MIX, "express has another mix of values"),
]
NAMES = [f"{change.meta.output_name()} {kind}" for change, kind, _ in CHANGES]


@pytest.mark.parametrize(("change", "kind", "words"), CHANGES, ids=NAMES)
def test_a_broken_column_is_told_once_and_not_by_every_row(model, change, kind, words):
    broken = month(1).with_columns(change)
    [shift] = model.fitted_.shifts(broken)
    assert (shift.column, shift.kind) == (change.meta.output_name(), kind)
    assert words in str(shift)
    assert model.shifts(broken) == [str(shift)]

    other = "express" if shift.column == "weight" else "weight"
    broken = broken.with_columns(in_rows(ROW == 3, other, "99999"))
    tolerant = model.fitted_.despite([shift])
    flagged = np.flatnonzero(tolerant.scores(broken, 1) > tolerant.threshold)
    assert 3 in flagged
    assert len(flagged) <= 12
    assert tolerant.reasons(broken[3:4])[0].startswith(f"{other} is ")


def test_the_sound_cells_of_a_half_blank_column_are_still_scored(model):
    broken = (
        month(1).with_columns(in_rows(ROW % 2 == 0, "weight", None)).with_columns(in_rows(ROW == 3, "weight", "900"))
    )
    tolerant = model.fitted_.despite(model.fitted_.shifts(broken))
    assert tolerant.suspect_cells(broken).select("row", "column").rows() == [(3, "weight")]


def test_a_new_level_in_a_few_rows_is_told_and_those_rows_are_left_to_be_flagged(model):
    [shift] = model.fitted_.shifts(month(1).with_columns(in_rows(ROW % 20 == 0, "country", "PL")))
    assert (shift.kind, shift.values, shift.now, shift.is_broken) == (ShiftKind.NEW_LEVELS, ('"PL"',), 0.05, False)


def test_a_long_tail_of_levels_always_brings_new_ones():
    first, second = (np.random.default_rng(seed).zipf(1.3, 1500) % 900 for seed in (0, 1))
    table = pl.DataFrame({"shop": [f"shop {number}" for number in (*first, *second)], "x": gaussian(3000, 1)[:, 0]})
    assert AutoODGA(roles={"shop": "category"}).fit(table[:1500]).shifts(table[1500:]) == []


def test_a_column_that_is_mostly_zero_can_change_its_unit():
    X = np.abs(gaussian(2000, 2)) * (np.arange(2000) % 10 == 0)[:, None]
    [sentence] = AutoODGA().fit(X[:1000]).shifts(X[1000:] * [1, 1000])
    assert sentence.startswith("column 1 has shifted as a whole: half of its values other than 0 lie within")


def test_a_model_of_format_1_tells_gross_changes(request):
    folder = request.path.parent / "format_1" / "paths"
    rows = pl.read_csv(folder / "mixed.csv", infer_schema=False)
    model = odga.load(next(folder.glob("*mixed*.odga")))
    column = next(name for name, role in model.roles_.items() if role == "number")
    assert model.shifts(rows) == []
    [sentence] = model.shifts(rows.with_columns(pl.col(column).cast(pl.Float64, strict=False) * 1000))
    assert sentence.startswith(f"{column} has shifted as a whole")
