"""A saved model on a later file, where rules, verdicts, spellings and the check of deliveries meet."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from command import invoke, refusal, run, scored
from samples import with_cell

import odga

PRICES = {"Pen": 2.5, "Lamp": 30.1, "Desk": 1240.0, "Chair": 85.25}


def sales(month, n=600):
    rng = np.random.default_rng(month)
    article, count = rng.choice(list(PRICES), n), rng.integers(1, 7, n)
    ordered = np.datetime64(f"2025-{month:02}-01") + np.sort(rng.integers(28, size=n))
    table = {"ordered": ordered, "sent": ordered + rng.integers(1, 5, n), "month": month, "article": article}
    price = np.array([PRICES[each] for each in article])
    table |= {"price": price, "count": count, "total": (price * count).round(2), "kg": rng.normal(5, 1, n).round(3)}
    return pl.DataFrame(table)


def write(table, name, mark=".", days="%Y-%m-%d"):
    table.write_csv(name, separator=";" if mark == "," else ",", decimal_comma=mark == ",", date_format=days)


def fit(*options, change=(), **spelling):
    for month in range(1, 5):
        write(sales(month).with_columns(change), f"{month}.csv", **spelling)
    run("detect", *(f"{month}.csv" for month in range(1, 5)), "--contamination", "0", "--save", "model", *options)


def cells_in(name):
    return pl.read_csv(run("score", "model", name, "--cells", "-").stdout_bytes, infer_schema=False)


@pytest.mark.parametrize(("fitted", "later"), [(",", "."), (".", ","), (",", None)])
def test_suggestions_have_the_later_files_decimal_mark(fitted, later):
    fit(mark=fitted)
    table = sales(5)
    row = table["article"].index_of("Chair")
    dirty, name = with_cell(table, row, "price", 8525.0), "new.csv" if later else "new.parquet"
    write(dirty, name, later) if later else dirty.write_parquet(name)
    assert cells_in(name)["row", "suggestion", "apply"].rows() == [(str(row), f"85{later or '.'}25", "yes")]


def test_a_suggested_date_has_the_later_files_order_of_day_and_month():
    fit(days="%m/%d/%Y")
    table = sales(5)
    sent = table["sent"][100]
    write(with_cell(table, 100, "sent", sent.replace(year=2024)), "new.csv", days="%d/%m/%Y")
    assert cells_in("new.csv")["row", "suggestion"].rows() == [("100", f"{sent:%d/%m/%Y}")]
    shifts = odga.load("model").shifts(pl.read_csv("new.csv"))
    assert shifts[0].startswith("ordered has another order of day and month")


def test_semicolons_tell_a_later_files_decimal_mark():
    sales(1)["article", "kg"].write_csv("old.csv")
    run("detect", "old.csv", "--save", "model")
    sales(2)["article", "kg"].write_csv("new.csv", separator=";", decimal_comma=True, float_precision=3)
    run("score", "model", "new.csv", "--fail-on-shift")


def test_a_rows_own_verdict_holds_though_its_month_is_set_aside():
    fit()
    write(sales(5), "new.csv")
    scored("score", "model", "new.csv")[7].with_columns(verdict=pl.lit("outlier")).write_csv("verdicts.csv")
    assert 'without the cells of "month"' in run("score", "model", "new.csv").stderr
    again = scored("score", "model", "new.csv", "--verdicts", "verdicts.csv")
    assert (again["is_outlier"][7], again["reason"][7].endswith("Your verdict on this row: outlier")) == (True, True)


def test_a_rule_that_is_given_again_keeps_its_fitted_values():
    Path("rules.toml").write_text("[[rules]]\ncolumn = 'price'\nfollows = 'article'")
    fit("--rules", "rules.toml")
    write(sales(5).with_columns(pl.col("article").replace({"Pen": "Lamp", "Lamp": "Pen"})), "new.csv")
    assert invoke("score", "model", "new.csv", "--rules", "rules.toml", "--fail-on-rules").exit_code == 1


@pytest.mark.parametrize("gap", [None, 999.9])
def test_a_delivery_may_write_its_gaps_in_any_way_that_the_rules_know(gap):
    def with_gaps(code):
        return pl.when(pl.int_range(pl.len()) % 4 == 0).then(code).otherwise("kg").alias("kg")

    Path("rules.toml").write_text("[columns.kg]\nunknown = [-1, 999.9]")
    fit("--rules", "rules.toml", change=with_gaps(-1.0))
    write(sales(5).with_columns(with_gaps(gap)), "new.csv")
    run("score", "model", "new.csv", "--fail-on-shift")


def test_an_accepted_delivery_that_breaks_a_rule_may_be_sent_again():
    Path("rules.toml").write_text("[columns.kg]\nmin = 0")
    fit("--rules", "rules.toml")
    gate = "--history", "history.jsonl", "--fail-on-rules", "--fail-on-shift"
    write(with_cell(sales(5), 3, "kg", -2.0), "new.csv")
    assert invoke("score", "model", "new.csv", *gate, "--accept").exit_code == 1
    assert not json.loads(Path("history.jsonl").read_text())["passed"]
    write(sales(5), "mended.csv")
    run("score", "model", "mended.csv", *gate)


@pytest.mark.parametrize("cells", ["cells.csv", "cells.xlsx"])
def test_a_code_that_breaks_a_rule_is_blanked_by_its_own_cells_file(cells):
    Path("rules.toml").write_text("[columns.kg]\nmin = 0")
    write(with_cell(sales(1), 3, "kg", -999.0), "in.csv")
    run("detect", "in.csv", "--rules", "rules.toml", "--cells", cells, "--repaired", "repaired.csv")
    run("apply", "in.csv", cells, "-o", "out.csv")
    assert Path("out.csv").read_text() == Path("repaired.csv").read_text() != Path("in.csv").read_text()


@pytest.mark.parametrize("total", [pl.col("total").reverse(), (pl.col("total") * 1.19).round(2)])
def test_a_formula_that_most_rows_break_is_told_once_and_fails_a_limit_on_rows(total):
    fit()
    write(sales(5).with_columns(total), "new.csv")
    result = invoke("score", "model", "new.csv", "--fail-above", "20%", "--json", "-")
    summary = json.loads(result.stdout)
    assert (result.exit_code, [shift["column"] for shift in summary["shifts"]]) == (1, ["total"])
    assert summary["counts"]["flagged"] < 120 < summary["counts"]["set_aside"]


def test_files_that_are_given_together_must_agree_on_day_and_month():
    write(sales(3), "uk.csv", days="%d/%m/%Y")
    write(sales(4), "us.csv", days="%m/%d/%Y")
    assert "uk.csv has the day before the month, but us.csv has the month" in refusal("detect", "uk.csv", "us.csv")


@pytest.mark.parametrize("files", [("de.csv", "en.csv"), ("en.csv", "de.csv")])
def test_the_order_of_files_does_not_settle_a_decimal_mark(files):
    Path("de.csv").write_text("article;amount\n" + "Pen;989\nDesk;5.662\n" * 20)
    Path("en.csv").write_text("article,amount\n" + "Pen,975\nDesk,5662\n" * 20)
    assert "Name the decimal mark" in refusal("detect", *files)


def test_an_earlier_outputs_results_describe_no_entity():
    scored("detect", "orders.csv").with_columns(shop=pl.int_range(pl.len()) % 30).write_csv("scored.csv")
    [line] = (line for line in run("detect", "scored.csv", "--per", "shop").stderr.splitlines() if "Scored:" in line)
    assert "outlier" not in line


def test_refunds_that_lose_their_sign_fail_the_delivery():
    signed = pl.col("kg") * (1 - 2 * (pl.int_range(pl.len()) % 14 == 0))
    fit(change=signed)
    write(sales(5).with_columns(signed), "healthy.csv")
    write(sales(5), "unsigned.csv")
    run("score", "model", "healthy.csv", "--fail-on-shift")
    assert "failed: kg has no negative values" in invoke("score", "model", "unsigned.csv", "--fail-on-shift").stderr


def test_a_mark_that_set_off_the_fitted_thousands_outranks_the_separator():
    def visits(seed, most):
        counts = np.random.default_rng(seed).integers(1000, most, 300)
        return "page;visits\n" + "".join(f"p{count % 7};{count:,}\n" for count in counts.tolist())

    Path("old.csv").write_text(visits(0, 1_050_000))
    Path("new.csv").write_text(visits(1, 999_000))
    run("detect", "old.csv", "--save", "model")
    run("score", "model", "new.csv", "--fail-on-shift")


def test_unknown_values_that_are_named_only_now_are_no_shift():
    gaps = pl.when(pl.int_range(pl.len()) % 4 == 0).then(999.0).otherwise("kg").alias("kg")
    fit(change=gaps)
    write(sales(5).with_columns(gaps), "new.csv")
    Path("rules.toml").write_text("[columns.kg]\nunknown = 999")
    run("score", "model", "new.csv", "--rules", "rules.toml", "--fail-on-shift")


def test_the_library_repairs_typed_numbers_by_a_model_of_decimal_commas():
    fit(mark=",")
    table = sales(1)
    assert (
        odga.load("model").repair(with_cell(table, table["article"].index_of("Chair"), "price", 8525.0)).equals(table)
    )


def test_files_of_events_must_agree_too():
    write(sales(3), "en.csv")
    write(sales(4), "de.csv", mark=",")
    assert "de.csv has decimal commas" in refusal("detect", "en.csv", "de.csv", "--per", "article")


def test_ragged_rows_beside_an_ignored_column_are_no_duplicates():
    lines = Path("orders.csv").read_text().splitlines()
    Path("orders.csv").write_text("\n".join(line + ",x" * (at % 50 == 9) for at, line in enumerate(lines)))
    assert "repeat" not in run("detect", "orders.csv", "--ignore", "order id").stdout


def test_a_new_route_that_is_as_long_as_an_old_one_is_no_change():
    def flights(seed):
        rng = np.random.default_rng(seed)
        route = rng.integers(60, size=1500)
        return pl.DataFrame({"to": [f"port {each // 2}" for each in route], "miles": 200 + 7 * route}).with_columns(
            delay=rng.normal(size=len(route)).round(1)
        )

    for seed in range(4):
        flights(seed).write_csv(f"{seed}.csv")
    run("detect", *(f"{seed}.csv" for seed in range(4)), "--save", "model")
    to = pl.when(pl.col("miles") == 200, pl.col("delay") > -0.5).then(pl.lit("port 9")).otherwise("to")
    flights(4).with_columns(to=to).write_csv("new.csv")
    run("score", "model", "new.csv", "--fail-on-shift")
