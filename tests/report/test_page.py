import re
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import odga
from odga import InputError
from odga.write.charts import FRAME, score_chart
from odga.write.html import embedded_size
from odga.write.report import report_html
from odga.write.report_download import download_of
from odga.write.summary import headline, score_histogram


@pytest.mark.parametrize("character", ['"', "<", "😀"])
def test_a_million_rows_with_long_texts_stay_under_5_mb(many_findings, character):
    page = report_html(many_findings(character * 2000))
    assert "30,000 of 1,000,000 rows" in page
    assert len(page.encode()) < 5_000_000


def test_a_name_that_is_not_text_can_be_written(findings):
    assert b"caf?.csv" in report_html(replace(findings, source="caf\udce9.csv")).encode()


def test_findings_without_rows_or_map_still_give_the_answer(findings):
    page = report_html(replace(findings, strangest=(), row_map=None))
    assert headline(findings) in page
    assert '<table id="rows"' not in page


def test_saving(sales_report, tmp_path):
    sales_report.save(tmp_path / "report.html")
    assert (tmp_path / "report.html").read_text(encoding="utf-8") == report_html(sales_report.findings)
    with pytest.raises(InputError, match="folder does not exist"):
        sales_report.save(tmp_path / "absent" / "report.html")


@pytest.mark.parametrize(
    ("n_flagged", "n_rows", "contamination", "sentence"),
    [
        (0, 1, "auto", "No outliers in 1 row."),
        (1, 10**6, "auto", "1 of 1,000,000 rows (0.0001%) is an outlier."),
        (9999, 10_000, "auto", "9,999 of 10,000 rows (99.9%) are outliers."),
        (14, 200, 0.07, "14 of 200 rows are flagged, with the threshold set to flag the strangest 7%."),
        (0, 20, 0.01, "None of 20 rows is flagged, with the threshold set to flag the strangest 1%."),
        (2, 9, 0, "2 of 9 rows are flagged, with the threshold set to pass all the fitted rows."),
    ],
)
def test_headline(findings, n_flagged, n_rows, contamination, sentence):
    assert headline(replace(findings, n_flagged=n_flagged, n_rows=n_rows, contamination=contamination)) == sentence


@pytest.mark.parametrize("scores", [[], [0, 0], [-1, 4, 4, 4.000001], [9, 9], [-50, 0, 1e7], [0, np.inf]])
@pytest.mark.parametrize("threshold", [0.0, 4.0])
def test_the_histogram_counts_every_row_on_its_side_of_the_threshold(scores, threshold):
    scores = np.array(scores, float)
    edges, counts = score_histogram(scores, threshold)
    assert counts.sum() == len(scores)
    bars = score_chart(edges, counts, threshold).bars
    assert sum(bar.n_rows for bar in bars if bar.flagged) == (scores > threshold).sum()
    assert all(FRAME.left <= bar.x <= FRAME.right and FRAME.top <= bar.y < FRAME.bottom for bar in bars)


def test_an_absurd_score_leaves_room_for_the_ordinary_ones():
    edges, _ = score_histogram(np.array([-1, 3, 1e7]), 4.0)
    assert np.mean(edges < 4) > 1 / 3


def test_a_viewer_that_strips_frames_still_shows_the_answer(sales_report):
    assert re.sub(r"<[^>]*>", "", sales_report._repr_html_()).startswith("4 of ")


def test_a_table_too_wide_to_download_keeps_its_identifier_and_blamed_columns(findings):
    n = len(findings.strangest)
    wide = pl.DataFrame({f"note {i}": ["x" * 100] * n for i in range(50)} | {"price": ["1"] * n, "id": ["A"] * n})
    download = download_of(replace(findings, own_cells=wide, roles={"id": "identifier"}), budget=20_000)
    names = [column[0] for column in download.columns]
    assert {"price", "id", "row", "reason", "note 0"} <= set(names)
    assert download.n_left_out == len(set(wide.columns) - set(names)) > 40
    assert embedded_size(download.columns) <= 20_002


def test_every_group_has_rows_however_many_are_flagged():
    X = np.random.default_rng(0).normal(size=(30_000, 2))
    X[:600, 0], X[600:603, 1] = np.geomspace(1e4, 1e9, 600), [60, 70, 80]
    findings = odga.report(odga.AutoODGA(contamination=603 / len(X), random_state=0).fit(X), X).findings
    page = report_html(findings)
    offered = set(re.findall(r'data-cause="(\d+)"', page))
    assert len(offered) == len(findings.causes) > 1
    assert offered <= set(re.findall(r'data-causes="(\d+) "', page))
