from dataclasses import dataclass
from unittest.mock import patch

import numpy as np
import polars as pl
import pytest
from browser import browser  # noqa: F401

import odga
from odga.cells.plots import CurvePlot
from odga.cells.suspects import CellKind
from odga.cells.table_views import TableViews
from odga.deliveries.shifts import Point, Shift, ShiftKind, Trend
from odga.findings.causes import Change, Entry, Finding
from odga.findings.clues import CellComparison, Clue, Diagnosis
from odga.write.report import report_html
from odga.write.summary import RowMap, StrangeRow, Summary, score_histogram


@dataclass(frozen=True)
class Said:
    """Evidence that says `text` wherever it can."""

    text: str

    def clause(self):
        return self.text

    pattern = expected = clause

    def plot(self):
        times = tuple(range(61))
        return CurvePlot(self.text, 7, 1e308, times, (-1e308,) * 61, times, (self.text,) * 3)


@pytest.fixture(scope="module")
def new_page(browser):  # noqa: F811
    """Pages without options share one window, which takes half a second to open."""
    shared = browser.new_page()
    return lambda **options: browser.new_page(**options) if options else shared


@pytest.fixture
def show(new_page, tmp_path):
    """Opens findings, or any HTML, from a file. The test fails if the page logs anything or asks for anything."""
    file, troubles = tmp_path / "report.html", []

    def open_page(content, **options):
        file.write_text(content if isinstance(content, str) else report_html(content), encoding="utf-8")
        page = new_page(**options)
        for event in ("console", "pageerror"):
            page.on(event, lambda trouble: troubles.append(trouble))
        page.on("request", lambda request: request.url.endswith("/report.html") or troubles.append(request))
        page.emulate_media(media="screen")
        page.goto(file.as_uri())
        return page

    yield open_page
    assert troubles == []


@pytest.fixture(scope="session")
def sales():
    """Rows 30, 5 and 120 sold too much, in that order, and row 77 has an absurd price."""
    rng = np.random.default_rng(0)
    sold, price = rng.uniform(90, 110, 300).round(), rng.uniform(4, 6, 300).round(2)
    sold[[30, 5, 120]], price[77] = [900, 500, 300], 9999
    return pl.DataFrame({"销量": sold, "price": price, "shop": rng.choice(["north", "south"], 300)})


@pytest.fixture(scope="session")
def sales_report(sales):
    with patch.object(TableViews, "fit", lambda *_: TableViews()):  # By their points alone, the rows rank by size.
        return odga.report(odga.AutoODGA(random_state=0).fit(sales), sales, title="sales.csv")


@pytest.fixture(scope="session")
def findings(sales_report):
    return sales_report.findings


@pytest.fixture(scope="session")
def many_findings():
    """Makes the findings of a million rows, of which 30,000 are flagged, with `text` wherever a user's text goes."""
    rng = np.random.default_rng(0)
    scores = np.append(np.geomspace(1e7, 5, 30_000), rng.uniform(-1, 3, 970_000))
    listed = [*range(500), *range(20_000, 20_200)]
    mapped = np.append(listed, rng.choice(np.arange(30_000, len(scores)), 2300, replace=False))

    def make(text):
        clue = Clue(text, text, 1.0, Said(text), kind=CellKind.TYPO, confidence=0.95, suggestion=text)
        diagnosis = Diagnosis(
            (clue,), (CellComparison(text, text, text, (1e308, -1e308, 2.0), 0.5),) * 40, ((text, text),)
        )
        other = text[:100] + "x" + text[100:]
        entry, change = Entry(5, text, "typo", text, text, other), Change(text, other, 9, 9, range(9))
        roles = ("number", "boolean", "date", "category", "text", "constant", "identifier", "empty", "ignore")
        return Summary(
            source=text,
            method=text,
            n_rows=len(scores),
            n_flagged=30_000,
            threshold=4.0,
            contamination="auto",
            histogram=score_histogram(scores, 4.0),
            strangest=tuple(
                StrangeRow(row, row + 1, scores[row], True, text, diagnosis, row + 2, text, [entry], text)
                for row in listed
            ),
            groups=((diagnosis.pattern, 25_000), *((f"{text}{i}", 1) for i in range(5000))),
            roles={f"{text}{i}": roles[i % len(roles)] for i in range(5000)},
            notes=(text,) * 5000,
            shifts=(Shift(text, ShiftKind.MIX, text, Trend((Point(0, "1%", text),) * 31, (Point(0, "0%"),) * 2)),)
            * 5000,
            row_map=RowMap(mapped, rng.normal(size=(3000, 2)), scores[mapped]),
            lessons=(text,) * 5000,
            causes=(
                Finding(text, "duplicate", text, 1000, examples=[entry._replace(repeats_row=3)] * 20),
                *(Finding(f"{text}{i}", "typo", text, 100, 50, 0.95, [change] * 1000, [entry]) for i in range(5000)),
            ),
            cells=pl.DataFrame({"row": range(20_000), "value": text}),
            own_cells=pl.DataFrame({f"{text}{i}": [text] * len(listed) for i in range(20)}),
        )

    return make
