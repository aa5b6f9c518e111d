"""No report or summary holds a cell of an ignored column."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest
from command import run

import odga

IGNORING = ("--ignore", "name", "--ignore", "EMAIL")


@pytest.fixture
def people():
    """Every private cell has "secret" in it. Some are misspelt or repeated, and row 7 is strange."""
    rng = np.random.default_rng(0)
    table = pl.DataFrame(
        {
            "name": ["secret Annn", *rng.choice(["secret Ann", "secret Bob"], 299)],
            "email": [f"secret{number}@example.org" for number in range(300)],
            "price": rng.uniform(4, 6, 300).round(2),
            "units": rng.integers(1, 90, 300),
        }
    )
    table[7, "price"] = 9999
    return pl.concat([table, table[20:24]])


def test_the_commands_files_hold_no_ignored_cell(people, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    total = f"Total,secret sum,{people['price'].sum():.2f},{people['units'].sum()}\n"
    header, rows = people.write_csv().split("\n", 1)
    Path("march.csv").write_text(f"Export by secret Ann\n\n{header}\nsecret,secret@,EUR,pcs\n{rows}{total}")
    people.with_columns(name=pl.lit("secret Eve")).write_csv("april.csv")
    run("detect", "march.csv", *IGNORING, "--save", "m.odga", "--report", "march.html", "--json", "march.json")
    run("score", "m.odga", "april.csv", "--report", "april.html", "--json", "april.json")
    for name in ("march.html", "march.json", "april.html", "april.json"):
        text = Path(name).read_text(encoding="utf-8")
        assert "9999" in text.replace(",", "")
        assert "secret" not in text.lower()


def test_a_notebooks_report_holds_the_other_cells_only(people):
    model = odga.AutoODGA(roles={"name": "ignore", "email": "ignore"}, random_state=0).fit(people)
    report = odga.report(model, people)
    assert report.findings.own_cells.columns == ["price", "units"]
    assert "secret" not in report._repr_html_()
