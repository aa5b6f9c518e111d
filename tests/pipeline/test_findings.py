"""What a run keeps of its rows, for the terminal and the report."""

import json
import re
import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse as sp
from command import run, scored
from samples import gaussian, orders, with_cell
from scipy.io import mmwrite

import odga
from odga.detectors.auto.method import auto_method
from odga.findings.causes import NO_ENTRIES, Causes, Entry
from odga.parsing import Spelling
from odga.pipeline import files
from odga.pipeline.findings import as_reported
from odga.pipeline.job import Job
from odga.pipeline.outputs import Outputs

pytestmark = pytest.mark.usefixtures("large_input")
FOR_REPORT = Outputs(report="report.html")


def test_rows_and_cells_know_their_lines_in_a_streamed_file():
    path = Path("orders.csv")
    path.write_text("Orders of March\n\n" + path.read_text().replace("\nSECRET-0-002000", "\n\nSECRET-0-002000"))
    findings = Job(("orders.csv",), outputs=FOR_REPORT).detect(auto_method())
    lines = path.read_text().splitlines()
    assert (findings.strangest[0].row, findings.strangest[0].line, findings.line_noun) == (3999, 4004, "line")
    assert findings.n_suspect_cells
    for found in (*findings.strangest, *(entry for each in findings.causes for entry in each.examples)):
        assert lines[found.line - 1].startswith(f"SECRET-0-{found.row:06}")
    assert findings.own_cells["order id"].to_list() == [f"SECRET-0-{row.row:06}" for row in findings.strangest]


def test_the_terminal_the_json_the_report_and_python_give_the_same_findings(large_input):
    table = large_input
    for row in (5, 1500, 3900):
        table = with_cell(table, row, "weight", -999.0)
    pl.concat([table, table[[7, 3500]]]).write_csv("orders.csv")
    said = run("detect", "orders.csv", "--json", "s.json", "--report", "r.html", "--save", "m.odga").stdout
    in_json, page = json.loads(Path("s.json").read_text())["findings"], Path("r.html").read_text()
    for table in (pl.read_csv("orders.csv", infer_schema=False), pd.read_csv("orders.csv", dtype=str)):
        found = odga.load("m.odga").findings(table)
        assert list(found.columns) == list(in_json[0])
        for name in ("finding", "count", "rows", "changes"):
            assert found[name].to_list() == [each[name] for each in in_json]
    [unknown] = [each for each in in_json if each["kind"] == "code for unknown"]
    assert unknown["rows"] == [5, 1500, 3900]
    assert unknown["changes"] == [{"value": "-999.0", "suggestion": "", "count": 3}]
    assert said.index("3 cells: weight holds") < said.index("2 rows repeat") < said.index("Rank")
    assert [int(count) for count in re.findall(r"<summary><b>(\d+)", page)] == [each["count"] for each in in_json]


def test_a_finding_counts_all_its_cells_however_many_differ(monkeypatch):
    monkeypatch.setattr("odga.findings.causes._MOST_CHANGES", 3)
    entries = [Entry(row, "typos", "typo", "city", f"v{row % 5}", "v", 0.5, True) for row in range(100)]
    causes = Causes()
    for batch in pl.DataFrame(entries, NO_ENTRIES.schema, orient="row").iter_slices(7):
        causes.add(Causes.of(batch))
    [found] = causes.findings
    assert (found.n_rows, found.n_sure, found.confidence) == (100, 100, 0.5)
    assert [(change.value, change.n_rows) for change in found.changes] == [("v0", 20), ("v1", 20), ("v2", 20)]


def test_every_group_keeps_rows_when_many_are_flagged(monkeypatch):
    monkeypatch.setattr("odga.pipeline.findings.REPORTED_ROWS", 30)
    X = gaussian(6000, 3)
    X[:6000:100, 0], X[50, 1] = np.geomspace(1e3, 1e6, 60), -12
    pl.DataFrame(X).write_csv("many.csv")
    findings = Job(("many.csv",), outputs=replace(FOR_REPORT, top=200)).detect(auto_method())
    shown = as_reported(findings)
    assert [row.rank for row in findings.strangest] == list(range(1, 201))
    assert 50 in [row.row for row in shown.strangest]
    assert {row.diagnosis.pattern for row in shown.strangest if row.is_outlier} == set(dict(findings.groups))
    assert sum(not row.is_outlier for row in shown.strangest) == 20
    assert shown.own_cells.height == len(shown.strangest) < findings.n_flagged + 20
    assert Job(("many.csv",), outputs=FOR_REPORT).detect(auto_method()).own_cells.equals(shown.own_cells)


def test_own_cells_hold_no_column_that_is_ignored_or_unknown_to_the_model(large_input):
    run("detect", "orders.csv", "--ignore", "note", "--save", "m.odga")
    large_input[:200].rename({"note": "Note", "total": "TOTAL"}).with_columns(email=1).write_csv("new.csv")
    kept = Job(("new.csv",)).score("m.odga", Spelling()).own_cells.columns
    assert kept == [name.replace("total", "TOTAL") for name in large_input.columns if name != "note"]


def test_the_terminal_shows_a_strange_text():
    text = "wire funds urgently to offshore account"
    with_cell(orders(400), 9, "note", text).write_csv("small.csv")
    assert f'"{text}"' in run("detect", "small.csv").stdout


def test_cells_of_a_10x_folder_go_by_their_barcodes():
    counts = np.random.default_rng(0).poisson(3, (200, 20))
    counts[7, 4] = 900
    Path("10x").mkdir()
    mmwrite("10x/matrix.mtx", sp.coo_array(counts.T))
    Path("10x/barcodes.tsv").write_text("".join(f"AAAC{cell}-1\n" for cell in range(200)))
    Path("10x/features.tsv").write_text("".join(f"E{gene}\tGENE{gene}\tGene Expression\n" for gene in range(20)))
    assert "barcode AAAC7-1: GENE4 is 900" in run("detect", "10x").stdout
    assert scored("detect", "10x")["row", "barcode"].row(7) == (7, "AAAC7-1")


def test_columns_of_a_matrix_market_file_have_its_own_numbers():
    X = gaussian(300, 4)
    X[7, 2] = 900
    mmwrite("m.mtx", sp.coo_array(X))
    assert "\n8 3 9" in Path("m.mtx").read_text()
    assert "column 3 is 900" in run("detect", "m.mtx", "--save", "m.odga").stdout
    assert "column 3 is 900" in run("score", "m.odga", "m.mtx").stdout
    assert odga.load("m.odga").explain(X[7:8])["column"][0] == 2


def test_a_query_runs_once_even_if_the_disk_is_short(large_input, monkeypatch):
    with closing(sqlite3.connect("shop.sqlite")) as connection:
        large_input[-300:, :7].to_pandas().to_sql("orders", connection, index=False)
    opened, read = [], files.read_batches
    monkeypatch.setattr(files, "read_batches", lambda path, *rest: opened.append(path) or read(path, *rest))
    monkeypatch.setattr(files, "SPARE_DISK_BYTES", 2**62)
    monkeypatch.setattr(files, "HELD_BYTES", 0)
    monkeypatch.setattr("odga.pipeline.survey.HELD_BYTES", 0)
    monkeypatch.setattr("odga.encode.sampling.SAMPLE_ROWS", 200)
    said = run("detect", "shop.sqlite", "shop.sqlite", "--query", "select * from orders").stderr
    assert "Fitted on a uniform sample of 200 rows" in said
    assert len(opened) == 2
