import numpy as np
import polars as pl
import pytest
from command import run, scored
from samples import orders, with_cell

import odga
from odga.pipeline import findings_of


def duplicates_of(table, **parameters):
    findings = findings_of(odga.AutoODGA(**parameters).fit(table), table)
    return {found.column: found.n_rows for found in findings.duplicates}


def test_copies_and_repeated_keys_across_batches(large_input):
    table = with_cell(large_input, 3000, "order id", large_input["order id"][20])
    table = with_cell(with_cell(table, 1, "order id", "N/A"), 2, "order id", "N/A")
    pl.concat([table, table[[7, 3500, 7]]]).write_csv("orders.csv")
    said = run("detect", "orders.csv", "--cells", "cells.parquet", "-o", "out.parquet").stdout
    assert "3 rows repeat an earlier row exactly. The first is row 4000, like row 7." in said
    assert "1 row repeats the order id of an earlier row" in said
    assert pl.read_parquet("cells.parquet").filter(kind="duplicate")[
        "row", "column", "value", "repeats_row"
    ].rows() == [
        (3000, "order id", "SECRET-0-000020", 20),
        (4000, None, None, 7),
        (4001, None, None, 3500),
        (4002, None, None, 7),
    ]
    scores = pl.read_parquet("out.parquet")["outlier_score"]
    assert scores[4000] == pytest.approx(scores[7], abs=1e-4)


def test_one_copy_among_measurements_and_a_file_joined_to_itself():
    table = orders(300).drop("order id")
    assert duplicates_of(table) == {}
    assert duplicates_of(pl.concat([table, table[5]])) == {None: 1}
    assert duplicates_of(pl.concat([orders(300)] * 2)) == {None: 300}


def test_an_ignored_column_does_not_tell_rows_apart():
    table = pl.concat([orders(300), orders(300)[:4]]).with_columns(loaded=pl.int_range(304))
    assert duplicates_of(table, roles={"loaded": "ignore"}) == {None: 4}


@pytest.mark.parametrize("n_levels", [3, 10, 30])
def test_repeats_by_chance_are_not_reported(n_levels):
    answers = np.random.default_rng(0).integers(n_levels, size=(2000, 4))
    table = pl.DataFrame(answers).with_columns(twice=2 * pl.nth(0), named="level " + pl.nth(1).cast(pl.String))
    assert table.is_duplicated().any()
    assert duplicates_of(table) == {}


def test_a_column_that_often_repeats_is_no_key():
    customers = pl.Series(np.random.default_rng(0).integers(3000, size=600)).cast(pl.String).str.zfill(8)
    assert duplicates_of(orders(600).with_columns(customer=customers), roles={"customer": "identifier"}) == {}


def test_codes_may_repeat_more_often_than_names():
    numbers = pl.Series([*range(580), *range(20)]).cast(pl.String)
    table = orders(600).with_columns(invoice="INV-" + numbers, street=numbers + " Mill Lane")
    assert duplicates_of(table, roles={"invoice": "identifier", "street": "identifier"}) == {"invoice": 20}


def test_an_earlier_output_has_the_duplicates_of_its_input(large_input):
    pl.concat([large_input[:300], large_input[:2]]).write_csv("small.csv")
    scored("detect", "small.csv").write_csv("scored.csv")
    assert "2 rows repeat an earlier row exactly" in run("detect", "scored.csv").stdout


def test_real_payments(public_data):
    assert "2,482 rows repeat an earlier row exactly" in run("detect", public_data / "files" / "payments.csv.gz").stdout
