from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from samples import gaussian, orders

import odga
from odga import AutoODGA
from odga.deliveries.shifts import ShiftKind

ROW = pl.int_range(pl.len())


def in_rows(condition, column, value):
    return pl.when(condition).then(pl.lit(value, pl.String)).otherwise(pl.col(column).cast(pl.String)).alias(column)


def month(seed, rows=600):
    return orders(rows, seed).with_columns(remark=pl.lit(None, pl.String))


def despite_shifts(model, rows):
    return replace(model.fitted_, set_aside=model.fitted_.checked(rows).set_aside)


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
    (pl.col("weight") * 2.2, ShiftKind.MOVED, "its values is 43.9; the fitted data had 19.7."),
    (pl.col("total") / 100, ShiftKind.MOVED, "the typical size of its values is 2."),
    (pl.lit(None).alias("quantity"), ShiftKind.BLANK, "100% of its cells are missing"),
    (pl.lit(None).alias("note"), ShiftKind.BLANK, "note has shifted as a whole"),
    (pl.lit(None).alias("order id"), ShiftKind.BLANK, "order id has shifted as a whole"),
    (in_rows(ROW % 2 == 0, "weight", None), ShiftKind.MISSING, "50% of its cells are missing; the fitted data had 0%"),
    (in_rows(ROW % 2 == 0, "weight", "ERR"), ShiftKind.UNREADABLE, '50% of its cells cannot be read, such as "ERR"'),
    (in_rows(ROW % 2 == 0, "weight", "0"), ShiftKind.ZEROS, "50% of its values are 0"),
    (pl.lit(20.5).alias("weight"), ShiftKind.CONSTANT, '100% of its values are "20.5"'),
    (pl.lit("EUR").alias("currency"), ShiftKind.CONSTANT, '100% of its values are "EUR"'),
    (pl.lit("A-1").alias("order id"), ShiftKind.CONSTANT, '100% of its values are "A-1"'),
    (pl.lit("Mars").alias("country"), ShiftKind.NEW_LEVELS, '100% of its values are "Mars", which is new'),
    (pl.col("country").replace("FR", "fr"), ShiftKind.FORMAT, "other capitals, spaces or leading zeros"),
    (pl.lit("1970-01-01").alias("day"), ShiftKind.MOVED, "half of its dates lie within 1970-01-01;"),
    (in_rows(ROW % 5 == 0, "remark", "x"), ShiftKind.FILLED, "80% of its cells are missing; the fitted data had 100%"),
    (in_rows(pl.col("country") == "FR", "country", "DE"), ShiftKind.LOST_LEVELS, '0% of its values are "FR"'),
    (in_rows(ROW % 2 == 0, "express", "true"), ShiftKind.MIX, "express has shifted as a whole"),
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
    tolerant = despite_shifts(model, broken)
    flagged = np.flatnonzero(tolerant.scores(broken, 1) > tolerant.threshold)
    assert 3 in flagged
    assert len(flagged) <= 12
    assert tolerant.reasons(broken[3:4])[0].startswith(f"{other} is ")


def test_the_sound_cells_of_a_half_blank_column_are_still_scored(model):
    broken = (
        month(1).with_columns(in_rows(ROW % 2 == 0, "weight", None)).with_columns(in_rows(ROW == 3, "weight", "900"))
    )
    tolerant = despite_shifts(model, broken)
    assert tolerant.suspect_cells(broken).select("row", "column").rows() == [(3, "weight")]


def test_a_new_level_is_told_once_if_its_rows_are_many_and_flagged_if_they_are_few(model):
    many, few = (month(1).with_columns(in_rows(ROW % step == 0, "country", "Poland")) for step in (20, 300))
    [shift] = model.fitted_.shifts(many)
    assert '5% of its values are "Poland", which is new' in str(shift)
    assert "country" not in despite_shifts(model, many).suspect_cells(many)["column"]
    assert (model.shifts(few), model.fitted_.checked(few).set_aside) == ([], None)


def test_a_long_tail_of_levels_always_brings_new_ones():
    first, second = (np.random.default_rng(seed).zipf(1.3, 1500) % 900 for seed in (0, 1))
    table = pl.DataFrame({"shop": [f"shop {number}" for number in (*first, *second)], "x": gaussian(3000, 1)[:, 0]})
    assert AutoODGA(roles={"shop": "category"}).fit(table[:1500]).shifts(table[1500:]) == []


def test_a_column_that_is_mostly_zero_can_change_its_unit():
    X = np.abs(gaussian(2000, 2)) * (np.arange(2000) % 10 == 0)[:, None]
    [sentence] = AutoODGA().fit(X[:1000]).shifts(X[1000:] * [1, 1000])
    assert sentence.startswith("column 1 has shifted as a whole: the typical size of its values other than 0 is")


def test_a_model_of_format_1_tells_gross_changes(request):
    folder = request.path.parent / "format_1" / "paths"
    rows = pl.read_csv(folder / "mixed.csv", infer_schema=False)
    model = odga.load(next(folder.glob("*mixed*.odga")))
    column = next(name for name, role in model.roles_.items() if role == "number")
    assert model.shifts(rows) == []
    [sentence] = model.shifts(rows.with_columns(pl.col(column).cast(pl.Float64, strict=False) * 1000))
    assert sentence.startswith(f"{column} has shifted as a whole")
