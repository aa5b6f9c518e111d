"""A user's rules: what they forbid, what they allow, and mistakes in the file."""

import json
import sqlite3
import tomllib
from contextlib import closing
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from command import invoke, refusal, run
from samples import orders, with_cell

import odga
from odga import AutoODGA, InputError
from odga.rules.file import with_fine_values


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def table():
    return orders(300).drop("note").with_columns(end=pl.col("day") + pl.duration(days=2))


def ruled(text, table, **parameters):
    Path("rules.toml").write_text(text)
    return AutoODGA(rules=Path("rules.toml"), **parameters).fit(table)


def check(sql):
    return f"[[rules]]\ncheck = '''{sql} '''"


@pytest.mark.parametrize(
    ("text", "column", "value"),
    [
        ("[columns.Quantity]\nmax = 39", "quantity", 40),
        ("[columns.quantity]\nmin = 1", "quantity", 0),
        ("[columns.day]\nmax = 2025-01-31", "day", np.datetime64("2025-02-01").item()),
        ("[columns.country]\nvalues = ['de', 'FR', 'US']", "country", "IT"),
        ("[columns.'order id']\npattern = 'SECRET-0-\\d+'", "order id", "SECRET-0-00005x"),
        ("[columns.weight]\nblank = false", "weight", None),
        ("[columns.weight]\nblank = false\nunknown = -1", "weight", -1.0),
        ("[[rules]]\ncolumn = 'currency'\nfollows = 'country'", "currency", "GBP"),
        (check("end - day = 2"), "end", np.datetime64("2025-02-20").item()),
        (check("day >= '2025-01-01' and extract(year from day) = 2025"), "day", np.datetime64("2024-12-31").item()),
        (check("quantity * 1.1 * 3 <= 128.7"), "quantity", 40),
        (check('length("order id") = 15'), "order id", "SECRET"),
    ],
)
def test_a_breach_flags_its_row_and_is_its_reason(table, text, column, value):
    dirty = with_cell(table, 5, column, value)
    ruled(text, dirty, views="neighbours", contamination=0).review(dirty[5], [False]).save("model.odga")
    Path("rules.toml").unlink()
    model = odga.load("model.odga")
    assert np.flatnonzero(model.outlier_score(dirty) >= 100).tolist() == [5]
    assert model.predict(dirty[5]).tolist() == [-1]
    assert model.reasons(dirty[5])[0].startswith(f"{column} is ")
    assert "it breaks the rule that" in model.reasons(dirty[5])[0].split(". ")[0]
    assert model.suspect_cells(dirty).filter(kind="rule")["row", "column", "confidence"].rows() == [(5, column, 1)]


@pytest.mark.parametrize(
    ("text", "column", "value"),
    [
        ("[columns.weight]\nmax = 500", "weight", 400.0),
        ("[columns.weight]\nunknown = [-999]", "weight", -999.0),
        ("[columns.weight]\nfine = [-999]\nmin = 0", "weight", -999.0),
        ("[columns.currency]\nvalues = ['Euros', 'Dollars', 'Dolars']", "currency", "Dolars"),
    ],
)
def test_what_a_rule_allows_is_not_doubted(table, text, column, value):
    table = table.drop("country").with_columns(pl.col("currency").replace({"EUR": "Euros", "USD": "Dollars"}))
    dirty = with_cell(table, 5, column, value)
    assert AutoODGA().fit(dirty).predict(dirty[5]).tolist() == [-1]
    model = ruled(text, dirty)
    assert model.predict(dirty[5]).tolist() == [1]
    assert 5 not in model.suspect_cells(dirty)["row"]


@pytest.mark.parametrize(("text", "after"), [("min = 0", None), ("repair = false", -999), ("blank = false", -999)])
def test_a_repair_obeys_the_rules(table, text, after):
    dirty = with_cell(table, 5, "weight", -999.0)
    assert ruled(f"[columns.weight]\n{text}", dirty).repair(dirty)[5, "weight"] == after


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[columns.wieght]\nmin = 0", 'column "wieght": the table has no column "wieght". Did you mean "weight"?'),
        ("[columns.weight]\nmaximum = 0", 'column "weight": there is no key "maximum". Did you mean "max"?'),
        ("[columns.weight]\nblank = 'no'", "blank must be true or false"),
        ("[columns.weight]\nmin = 5\nmax = 2", "min is 5, which is above max"),
        ("[columns.day]\nmax = 2025", "must be a date"),
        ("[columns.country]\nmax = 5", "holds no numbers"),
        ("[columns.country]\npattern = '('", "no regular expression"),
        ("[columns.country]\nrole = 'ignore'\nblank = false", "is ignored"),
        ("[columns]\nweight = 5", "expected a section"),
        ("[rules]\ncheck = 'total > 0'", "written as [[rules]]"),
        ("[[rules]]\ncheck = total > 0", "line 2"),
        ("[[rules]]\nfollows = 'country'", "rule 1: it needs a column"),
        ("[[rules]]\nfollows = 'quantity'\ncolumn = 'weight'", "rule 1: few values of quantity have just one weight"),
        ("[[rules]]\nunique = ['day']\ncheck = 'total > 0'", "exactly one of"),
        ("[[rules]]\ncolumn = 'day'\nfound_in = {file = 'none.csv'}", "none.csv does not exist"),
        ("[[rules]]\ncolumn = 'day'\nfound_in = {file = 'postgresql://a:secret@b/c'}", "no address"),
        (check("totl > 0"), 'rule 1: the table has no column "totl". Did you mean "total"?'),
        (check("total >"), "cannot be worked out"),
        (check("total + 1"), "is not true or false"),
        (check("total > avg(total)"), "has no function avg"),
        (check("total in (select total from read_csv('orders.csv'))"), 'no column "select"'),
        (check("total > 0) FROM t WHERE (true"), "bracket"),
        (check("total > 0; total"), '";" has no place'),
    ],
)
def test_a_mistake_gets_one_line(table, text, message):
    with pytest.raises(InputError, match=r"^rules\.toml[^\n]*$") as error:
        ruled(text, table, views="neighbours")
    assert message in str(error.value)
    assert "secret" not in str(error.value)


def test_the_command_counts_each_rule_and_can_fail(table):
    pl.concat([with_cell(table, 5, "quantity", 50), table[9].with_columns(weight=21.5)]).write_csv("orders.csv")
    with closing(sqlite3.connect("lands.sqlite")) as database:
        database.executescript("create table lands (code); insert into lands values ('DE'), ('fr')")
    Path("rules.toml").write_text(
        "[columns.quantity]\nmin = 1\nmax = 39\n[[rules]]\ncheck = 'quantity < 45'\n"
        "[[rules]]\nunique = ['day', 'total']\n"
        "[[rules]]\ncolumn = 'country'\nfound_in = {file = 'lands.sqlite', table = 'lands', column = 'code'}"
    )
    outputs = "--json s.json --cells cells.csv --report r.html --save m.odga --fail-on-rules"
    result = invoke("detect", "orders.csv", "--rules", "rules.toml", *outputs.split())
    summary, n_us = (
        json.loads(Path("s.json").read_text()),
        len(table.filter(country="US")) + (table[9, "country"] == "US"),
    )
    assert (result.exit_code, [rule["breaches"] for rule in summary["rules"]]) == (1, [0, 1, 1, 1, n_us])
    assert f"{n_us} rows: against the rule that each country is found in lands.sqlite" in result.stdout
    assert "quantity is at least 1: kept" in Path("r.html").read_text()
    cells = pl.read_csv("cells.csv", infer_schema_length=None).filter(kind="rule")
    assert (len(cells), cells.drop_nulls("repeats_row")["row", "repeats_row"].rows()) == (n_us + 2, [(300, 9)])
    assert summary["counts"]["flagged"] < 5
    assert invoke("score", "m.odga", "orders.csv", "--fail-on-rules").exit_code == 1
    assert "it is the input" in refusal("score", "m.odga", "orders.csv", "--json", "lands.sqlite")
    Path("other.toml").write_text("[columns.quantity]\nmax = 50")
    run("score", "m.odga", "orders.csv", "--rules", "other.toml", "--fail-on-rules")
    assert "needs --rules" in refusal("detect", "orders.csv", "--fail-on-rules")


def test_a_draft_has_natural_limits_and_finds_the_errors_again(table):
    share = np.random.default_rng(0).beta(2, 1, 300).round(3)
    table = table.with_columns(share=share, change=share - 0.5, age=pl.col("quantity") + 20)
    with_cell(table, 5, "weight", -999.0).write_csv("orders.csv")
    run("rules", "orders.csv", "-o", "rules.toml")
    text = Path("rules.toml").read_text()
    columns = tomllib.loads(text)["columns"]
    bounds = [(columns[name].get("min"), columns[name].get("max")) for name in ("weight", "share", "change", "age")]
    assert bounds == [(0, None), (0, 1), (None, None), (0, 120)]
    assert columns["country"]["values"] == ["DE", "FR", "US"]
    assert "min = 0  # 299 of 300 rows keep it" in text
    assert "SECRET" not in text
    run("detect", "orders.csv", "--rules", "rules.toml", "--cells", "cells.csv")
    assert pl.read_csv("cells.csv").filter(kind="rule")["row"].to_list() == [5]
    assert "--force" in refusal("rules", "orders.csv", "-o", "rules.toml")


def test_a_fine_value_is_added_and_the_comments_stay():
    text = "# mine\n" + with_fine_values("", "last name", ['O"Neil']) + "\n[[rules]]\nunique = ['a']  # too\n"
    for column, value in ("Last Name", "Ng"), ("last name", "Ng"), ("age", "138"):
        text = with_fine_values(text, column, [value])
    assert tomllib.loads(text)["columns"] == {"last name": {"fine": ['O"Neil', "Ng"]}, "age": {"fine": ["138"]}}
    assert text.startswith("# mine")
    assert "# too" in text


def test_a_draft_has_no_relation_that_follows_from_others_and_each_can_be_switched_off():
    rng = np.random.default_rng(0)
    town, price, count = rng.integers(24, size=600), rng.uniform(2, 90, 600).round(2), rng.integers(1, 9, 600)
    places = {
        name: [f"{name}{code // size}" for code in town] for name, size in (("town", 1), ("area", 3), ("land", 6))
    }
    table = pl.DataFrame(places | {"price": price, "count": count, "total": (price * count).round(2)})
    table[5, "total"] += 40
    table.write_csv("sales.csv")
    text = run("rules", "sales.csv").stdout
    formula, *others = tomllib.loads(text)["rules"]
    assert "price * count" in formula["check"]
    assert sorted((rule["follows"], rule["column"]) for rule in others) == [("area", "land"), ("town", "area")]
    assert ruled(text, table).suspect_cells(table).filter(kind="rule")["row"].to_list() == [5]
    assert AutoODGA().fit(table).predict(table[5]).tolist() == [-1]
    model = ruled(text.replace("\ncheck =", "\nenabled = false\ncheck ="), table)
    assert model.predict(table[5]).tolist() == [1]


@pytest.mark.parametrize("change", [pl.col("quantity") * 1000, pl.lit(None).alias("quantity")])
def test_rules_hold_beside_a_column_that_has_changed_as_a_whole(table, change):
    table.write_csv("old.csv")
    run("detect", "old.csv", "--save", "model.odga")
    with_cell(table, 5, "weight", -999.0).with_columns(change).write_csv("new.csv")
    assert "(1 cell changed)" in run("score", "model.odga", "new.csv", "--repaired", "out.csv").stderr
    Path("rules.toml").write_text("[columns.weight]\nmin = 0\nrepair = false\n[columns.day]\nblank = false")
    result = invoke(
        "score", "model.odga", "new.csv", "--rules", "rules.toml", "--fail-on-rules", "--repaired", "out.csv"
    )
    assert (result.exit_code, "Rows are scored without" in result.stderr) == (1, True)
    assert "1 cell: against the rule that weight is at least 0" in result.stdout
    assert "Rules broken: 1 of 2. Every row keeps these:\n  day is never blank" in result.stdout
    assert Path("out.csv").read_text() == Path("new.csv").read_text()


def test_a_draft_leaves_out_what_holds_by_chance():
    rng = np.random.default_rng(0)
    hours = np.datetime64("2025-01-07T00:00") + np.arange(28 * 24).astype("m8[h]")
    doses = np.repeat(rng.integers(1, 9000, len(hours) // 4).cumsum(), 4)
    table = pl.DataFrame({"hour": hours.astype("M8[ms]"), "first": doses, "second": doses * 7 % 9001}).with_columns(
        day=pl.col("hour").dt.day(),
        month=pl.col("hour").dt.month(),
        pickup=pl.Series((hours[0] + rng.choice(10**6, len(hours), replace=False).astype("m8[s]")).astype("M8[ms]")),
        cancellations=pl.Series([3, 25, *map(int, rng.random(len(hours) - 2) < 0.2)], dtype=pl.Int64, strict=False),
    )
    table.write_csv("short.csv")
    rules = tomllib.loads(run("rules", "short.csv").stdout)["rules"]
    assert [set(rule) for rule in rules] == [{"check"}] * 2  # the day and the month of the hour
    pl.concat([table, *[table[2:]] * 3]).write_csv("long.csv")
    assert "max" not in tomllib.loads(run("rules", "long.csv").stdout)["columns"]["cancellations"]


def test_a_draft_calls_moments_unique_only_if_they_keep_a_regular_step():
    start, rng = np.datetime64("2025-01-07T00:00", "ms"), np.random.default_rng(0)
    moments = {"hour": np.arange(700).astype("m8[h]"), "pickup": rng.choice(10**6, 700, replace=False).astype("m8[s]")}
    table = pl.DataFrame({name: start + steps for name, steps in moments.items()})
    pl.concat([table, table[300]]).write_csv("log.csv")
    rules = tomllib.loads(run("rules", "log.csv").stdout)["rules"]
    assert [rule["unique"] for rule in rules if "unique" in rule] == [["hour"]]
