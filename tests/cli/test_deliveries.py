"""A feed of monthly orders under the scheduled check."""

import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from command import invoke, refusal, run
from context_cases import labels

from odga.deliveries.history import History

PRICES = {"Pen": 2.5, "Lamp": 30.0, "Desk": 240.0, "Chair": 85.0, "Mouse": 19.0, "Cable": 7.0}
SUPPLIERS = ["Acme Limited", "Northwind", "Globex", "Initech"]


def month(k):
    """The season moves the temperature, and the calendar moves on."""
    rng, first = np.random.default_rng(k), np.datetime64("2024-01") + k
    n, days = int(rng.integers(900, 1100)), np.arange(first, first + 1, dtype="M8[D]")
    product = rng.choice(list(PRICES), n)
    table = {
        "order": [f"A-{100_000 + 2000 * k + row}" for row in range(n)],
        "date": np.sort(rng.choice(days, n)),
        "year": 2024 + k // 12,
        "month": first.item().strftime("%b"),
        "product": product,
        "price": [PRICES[each] for each in product],
        "supplier": rng.choice(SUPPLIERS, n),
        "weight": rng.normal(50, 5, n).round(1),
        "celsius": rng.normal(12 - 9 * np.cos(k * np.pi / 6), 2, n).round(1),
        "patient": [f"SECRET{each}" for each in rng.integers(3, size=n)],
    }
    return pl.DataFrame(table)


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    files = [folder / f"past-{k}.csv" for k in (10, 11, 4, 5, 6, 7, 8, 9)]  # as a shell sorts them
    for file in files:
        month(int(file.stem.removeprefix("past-"))).write_csv(file)
    pl.concat(map(month, range(12))).write_csv(folder / "year.csv")
    for name, inputs in (("files", files), ("year", [folder / "year.csv"]), ("one", files[1:2])):
        run("detect", *inputs, "--ignore", "patient", "--contamination", "0", "--save", folder / name)
    return folder


def check(model, table, *options, name="new.csv"):
    if table is not None:
        table.write_csv(name)
    result = invoke("score", model, name, "--fail-on-shift", "--fail-above", "5%", "--json", "-", *options)
    summary = json.loads(result.stdout)
    assert result.exit_code == (not summary["passed"])
    return summary


def told(summary):
    return {(shift["column"], shift["kind"]): shift["message"] for shift in summary["shifts"]}


@pytest.mark.parametrize("model", ["files", "year", "one"])
def test_a_healthy_month_passes_into_the_new_year(models, model):
    assert check(models / model, month(12))["failures"] == []


def test_a_month_that_comes_late_passes_and_one_of_years_ago_does_not(models):
    late = check(models / "one", month(12).with_columns(pl.col("date").dt.offset_by("-5mo")))
    assert late["failures"] == []
    for years in ("-4y", "7y"):
        summary = check(models / "files", month(12).with_columns(pl.col("date").dt.offset_by(years)))
        assert list(told(summary)) == [("date", "moved")]
        assert summary["counts"]["flagged"] < 10


def test_codes_that_lose_their_leading_zeros_are_a_shift():
    def with_zip_codes(k):
        table = month(k)
        return table.with_columns(zip=np.random.default_rng(k).choice(["01067", "04109", "20095", "80331"], len(table)))

    with_zip_codes(11).write_csv("past.csv")
    run("detect", "past.csv", "--save", "zip.odga")
    assert check("zip.odga", with_zip_codes(12))["failures"] == []
    summary = check("zip.odga", with_zip_codes(12).with_columns(pl.col("zip").cast(pl.Int64)))
    assert "leading zeros" in told(summary)["zip", "format"]


def test_a_model_of_a_year_passes_a_week_and_misses_none(models):
    day = pl.col("date").dt.day()
    assert check(models / "year", month(12).filter(day <= 7))["failures"] == []
    assert not check(models / "year", month(12).filter(~day.is_between(8, 14)))["passed"]
    assert (None, "delivered before") in told(check(models / "year", month(11)[1:]))


BREAKS = {
    "repeated rows": (pl.concat([month(12)] * 2), None, "50% of its rows as copies of another"),
    "size": (month(12).gather_every(5), None, "rows; the last 8 deliveries had 9"),
    "days covered": (month(12).filter(pl.col("date").dt.day() != 9), None, "no rows for 2025-01-09"),
    "delivered before": (month(11).reverse(), None, "the same rows as past-11.csv."),
    "absent": (month(12).drop("order"), "order", "The column order is missing."),
    "constant": (month(12).with_columns(order=pl.lit("A-124000")), "order", '100% of its values are "A-124000"'),
}


@pytest.mark.parametrize("kind", BREAKS)
def test_a_broken_delivery_fails_in_one_sentence(models, kind):
    table, column, words = BREAKS[kind]
    assert words in told(check(models / "files", table))[column, kind]


CHANGES = {
    "price": pl.when(pl.col("product") == "Lamp").then(32.0).otherwise("price"),
    "supplier": pl.col("supplier").replace("Acme Limited", "Acme Limted"),
    "order": pl.col("order").str.replace("A-", "2025/INV/"),
}


@pytest.mark.parametrize("column", CHANGES)
def test_a_change_is_one_shift_until_it_is_accepted(models, column):
    first, second = (month(k).with_columns(CHANGES[column].alias(column)) for k in (12, 13))
    summary = check(models / "files", first, "--history", "h.jsonl")
    assert [shift["column"] for shift in summary["shifts"]] == [column]
    assert summary["counts"]["flagged"] + summary["counts"]["suspect_cells"] < 10
    assert check(models / "files", None, "--history", "h.jsonl", "--accept")["passed"]
    summary = check(models / "files", second, "--history", "h.jsonl")
    assert (summary["failures"], summary["counts"]["suspect_cells"] < 10) == ([], True)


def test_only_what_passed_or_was_accepted_moves_the_bounds(models):
    def passes(k, factor, *options):
        table = month(k).with_columns(pl.col("weight") * factor)
        return check(models / "files", table, "--history", "h.jsonl", *options)["passed"]

    assert [passes(12, 1000), passes(13, 1000), passes(14, 1000, "--accept")] == [False, False, True]
    assert [passes(15, 1000), passes(16, 1)] == [True, False]
    assert "SECRET" not in Path("h.jsonl").read_text()


def test_a_retry_counts_once_and_a_file_that_is_sent_again_fails(models):
    model, options = models / "files", ("--history", "h.jsonl")
    assert check(model, month(12), *options)["passed"]
    history = Path("h.jsonl").read_bytes()
    assert check(model, None, *options)["passed"]
    shutil.copy("new.csv", "later.csv")
    os.utime("new.csv", (0, 0))
    for name in ("later.csv", "new.csv"):
        assert check(model, None, *options, name=name)["failures"] == ["The delivery has the same rows as new.csv."]
    assert Path("h.jsonl").read_bytes() == history


def test_jobs_at_once_and_a_killed_one_lose_nothing(models):
    check(models / "files", month(12), "--history", "h.jsonl")
    Path("h.jsonl").write_bytes((line := Path("h.jsonl").read_bytes()) + line[:500])
    history = History.read("h.jsonl", [])
    others = [replace(history.entries[0].delivery, fingerprint=str(job // 2)) for job in range(16)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda delivery: history.add(delivery, True, []), others))
    after = History.read("h.jsonl", [])
    assert (len(after.entries), after.n_damaged) == (9, 1)


def test_a_history_is_no_other_file(models):
    month(12).write_csv("new.csv")
    score, before = ("score", models / "files", "new.csv"), Path("orders.csv").read_bytes()
    assert "not a history" in refusal(*score, "--history", "orders.csv")
    assert "it is the input" in refusal(*score, "--history", "new.csv")
    assert "both name" in refusal(*score, "--history", "h", "--json", "h")
    assert "needs the --history" in refusal(*score, "--accept")
    assert Path("orders.csv").read_bytes() == before


def test_the_report_plots_a_failed_figure_over_its_history(models):
    month(12).gather_every(5).write_csv("new.csv")
    run("score", models / "files", "new.csv", "--report", "r.html")
    page = Path("r.html").read_text()
    assert all(f"<title>past-{k}.csv: {len(month(k)):,}</title>" in page for k in range(4, 12))


def shipped(k):
    rng, table = np.random.default_rng(k), month(k).select("order", "date", "weight")
    towns = rng.integers(40, size=len(table))
    later = pl.col("date") + pl.duration(days=pl.Series(rng.integers(1, 6, len(table))))
    return table.with_columns(shipped=later, town=labels("T", towns), state=labels("S", towns % 7))


def test_a_relation_that_most_rows_break_fails_unless_it_is_switched_off():
    for k in range(4):
        shipped(k).write_csv(f"past-{k}.csv")
    run("detect", *(f"past-{k}.csv" for k in range(4)), "--contamination", "0", "--save", "model")
    assert check("model", shipped(4))["failures"] == []
    swapped = shipped(4).rename({"date": "shipped", "shipped": "date"})
    assert "shipped comes before date in" in told(check("model", swapped))["shipped", "change"]
    sorted_alone = shipped(4).with_columns(pl.col("state").sort())
    assert "state no longer follows from town" in told(check("model", sorted_alone))["state", "change"]
    Path("rules.toml").write_text('[[rules]]\ncolumn = "state"\nfollows = "town"\nenabled = false\n')
    assert not told(check("model", sorted_alone, "--rules", "rules.toml"))


def test_a_slightly_higher_price_is_a_change_though_its_totals_agree():
    def sales(k, lamp):
        table = month(k).with_columns(price=pl.when(pl.col("product") == "Lamp").then(lamp).otherwise("price"))
        return table.with_columns(n=(n := pl.int_range(pl.len()) % 5 + 1), total=(n * pl.col("price")).round(2))

    pl.concat(sales(k, 14.99) for k in range(6)).write_csv("past.csv")
    run("detect", "past.csv", "--contamination", "0", "--save", "model")
    assert not check("model", sales(6, 14.99))["shifts"]
    assert [(shift["column"], shift["kind"]) for shift in check("model", sales(6, 15.49))["shifts"]] == [
        ("price", "change")
    ]
