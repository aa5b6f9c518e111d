"""The command as a scheduled check."""

import json
from pathlib import Path

import polars as pl
import pytest
from command import invoke, run, scored
from samples import orders, with_cell


@pytest.mark.parametrize(("limit", "code"), [("2", 1), ("3", 0), ("0", 1), ("0.9%", 1), ("1%", 0), ("0.005", 1)])
def test_too_many_flagged_rows_fail_the_check_after_all_is_written(limit, code):
    arguments = (
        "--ignore",
        "note",
        "--contamination",
        "1%",
        "--fail-above",
        limit,
        "-o",
        "out.csv",
        "--json",
        "out.json",
    )
    result = invoke("detect", "orders.csv", *arguments)
    assert result.exit_code == code
    assert result.stderr.splitlines()[-1].startswith("odga: The check failed: 3 rows are flagged") == bool(code)
    assert pl.read_csv("out.csv")["is_outlier"].sum() == 3
    assert ("--fail-above allows" in Path("out.json").read_text()) == bool(code)


def test_json_takes_standard_output_alone():
    result = run("detect", "orders.csv", "--json", "-")
    assert "SECRET-0-000017" in json.dumps(json.loads(result.stdout))
    assert "of 300 rows" in result.stderr


@pytest.mark.parametrize("broken", [pl.lit(None), pl.col("weight") * 1000])
def test_a_broken_column_is_reported_once_and_hides_no_outlier(broken):
    run("detect", "orders.csv", "--save", "m.odga")
    march = with_cell(orders(300, seed=1), 5, "total", 7000.0)
    march.write_csv("march.csv")
    run("score", "m.odga", "march.csv", "--fail-on-shift")
    march.with_columns(weight=broken).write_csv("march.csv")
    result = invoke("score", "m.odga", "march.csv", "--fail-on-shift")
    assert result.exit_code == 1
    assert result.stderr.splitlines()[-1].startswith("odga: The check failed: weight has shifted as a whole: ")
    flagged = scored("score", "m.odga", "march.csv").with_row_index().filter("is_outlier")
    assert 5 in flagged["index"]
    assert flagged.height < 5
    assert not flagged["reason"].str.contains("weight is").any()


@pytest.mark.parametrize("n_broken", [30, 90, 300])
def test_a_worse_file_passes_no_sooner(n_broken):
    run("detect", "orders.csv", "--contamination", "0", "--save", "m.odga")
    new = orders(300, seed=1)
    new.with_columns(new["weight"].cast(pl.String).scatter(range(n_broken), "ERROR")).write_csv("new.csv")
    result = invoke("score", "m.odga", "new.csv", "--fail-above", "5%", "--json", "-")
    counts = json.loads(result.stdout)["counts"]
    assert result.exit_code == 1
    assert n_broken <= counts["flagged"] + counts["set_aside"] <= n_broken + 3
