"""`--per`."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from browser import browser  # noqa: F401
from command import RESULTS, refusal, run, scored
from event_logs import ratings, with_strange
from playwright.sync_api import expect

from odga import AutoODGA, EventProfiles
from odga.events import log
from odga.pipeline import job, survey

DETECT = ("detect", "ratings.csv", "--per", "user")


@pytest.fixture(autouse=True)
def events(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = pl.concat([ratings(300), with_strange("gives 1 to all")[-45:]])
    table.write_csv("ratings.csv")
    return table


def test_each_entity_gets_a_row_with_the_librarys_score(events):
    rows, profiles = scored(*DETECT), EventProfiles("user").fit_transform(events)
    assert rows.columns == ["user", "events", *RESULTS]
    assert rows.filter("is_outlier").select("user", "events").rows() == [(99_999, 45)]
    np.testing.assert_allclose(rows["outlier_score"], AutoODGA().fit(profiles).outlier_score(profiles), atol=1e-5)


def test_the_summary_speaks_of_users(events):
    result = run(*DETECT, "--json", "j.json")
    assert f"Read {len(events):,} events of 301 users" in result.stderr
    assert "1 of 301 users (0.33%) is an outlier." in result.stdout
    summary = json.loads(Path("j.json").read_text())
    assert (summary["counts"]["events"], summary["top_rows"][0]["identity"]) == (len(events), "user 99999")
    assert summary["columns"] == {"user": "entity", "film": "item", "rating": "number"}


def test_a_saved_model_knows_its_key(events):
    rows = scored(*DETECT, "--save", "m.odga")
    events.filter(user=99_999).select("rating", "film", USER="user").write_parquet("one.parquet")
    again = scored("score", "m.odga", "one.parquet")
    assert again.drop("outlier_rank").row(0) == pytest.approx(rows.drop("outlier_rank").row(-1))
    assert "fitted per user" in refusal("score", "m.odga", "ratings.csv", "--per", "film")


def test_a_compound_key(events):
    events.with_columns(site=pl.int_range(pl.len()) % 2).write_csv("ratings.csv")
    rows = scored(*DETECT, "--per", "site")
    assert rows.columns[:3] == ["user", "site", "events"]
    assert set(rows.filter(pl.col("outlier_rank") <= 2)["user"]) == {99_999}


def test_a_database_and_a_streamed_file_give_the_same(events, monkeypatch):
    whole = scored(*DETECT)
    with closing(sqlite3.connect("log.db")) as database, database:
        database.execute("create table log (user, film, rating)")
        database.executemany("insert into log values (?, ?, ?)", events.rows())
    from_database = scored("detect", "log.db", "--query", "select * from log", "--per", "user")
    for module, limit in (job, "BATCH_BYTES"), (survey, "HELD_BYTES"), (survey, "SAMPLE_BYTES"):
        monkeypatch.setattr(module, limit, 20_000)
    monkeypatch.setattr(log, "BUCKET_EVENTS", 2000)
    for rows in from_database, scored(*DETECT):
        assert rows.select("user", "events", "is_outlier").equals(whole.select("user", "events", "is_outlier"))
        np.testing.assert_allclose(rows["outlier_score"], whole["outlier_score"], atol=1e-3)


def test_events_without_a_key_are_counted():
    Path("ratings.csv").write_text(Path("ratings.csv").read_text() + ",F1,3\n7,F1,3,extra\n")
    assert "Left out 2 events with no user" in " ".join(run(*DETECT).stderr.split())


def test_a_verdict_is_found_by_its_key():
    scored(*DETECT).with_columns(verdict=pl.when("is_outlier").then(pl.lit("fine"))).write_csv("judged.csv")
    assert not scored(*DETECT, "--verdicts", "judged.csv")["is_outlier"].any()


@pytest.mark.parametrize("option", ["--cells", "--repaired"])
def test_outputs_for_cells_are_refused(option):
    assert f"{option} is for single rows" in refusal(*DETECT, option, "out.csv")


def test_the_report_shows_a_flagged_entitys_events(browser, events):  # noqa: F811
    events.with_columns(secret=pl.lit("hush")).rename({"film": "<b>film</b>"}).write_csv("ratings.csv")
    run(*DETECT, "--ignore", "secret", "--report", "r.html")
    assert "hush" not in Path("r.html").read_text()
    page = browser.new_page()
    page.goto(Path("r.html").resolve().as_uri())
    page.locator("#rows tbody button").first.click()
    expect(page.locator("#events th")).to_have_text(["<b>film</b>", "rating"])
    expect(page.locator("#events tbody tr").first).to_have_text("F01.0")
    expect(page.locator("#events .note")).to_contain_text("of its 45 events")
