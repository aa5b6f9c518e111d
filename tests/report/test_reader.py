"""The report as its reader uses it: with a mouse, a finger, a spreadsheet and a printer."""

import csv
import io
from dataclasses import replace

import polars as pl
import pytest
from playwright.sync_api import expect

from odga.findings.causes import Change, Entry, Finding
from odga.findings.clues import CellComparison, Clue, Diagnosis
from odga.findings.evidence import UsualValue
from odga.notebook import Report
from odga.write.summary import StrangeRow

PHONE = {"viewport": {"width": 340, "height": 640}, "has_touch": True}
LONG = "The parcel was left at the depot of the northern district in the morning, {} nobody has fetched it."
NOTES = ["=1+1", 'Köln, "old"\nand\tnew', "-5", "a;=b", None]


@pytest.fixture(scope="module")
def ledger(findings):
    """Thirty flagged rows, 100 to 129, and then five others, the last of which is row 27."""
    comparisons = (CellComparison("concentration", "0.0363779123", "1,234,567.5 to 2,345,678.5", (0, 1, 2), 0.5),) * 40

    def strange(place, row):
        diagnosis = Diagnosis((Clue(place, "13", 1.0, UsualValue("127")),), comparisons)
        return StrangeRow(row, place + 1, 127.0 - place, place < 30, f"invoice INV-{row}", diagnosis, row + 10)

    rows = tuple(strange(place, row) for place, row in enumerate([*range(100, 134), 27]))
    typo = Entry(103, "city has typing errors", "typo", "city", "Lyno", "Lyon")
    rows = (*rows[:3], replace(rows[3], entries=[typo]), *rows[4:])
    changes = [Change("Lyno", "Lyon", 1, 1, [103]), Change(LONG.format("xnd"), LONG.format("and"), 1, 0, [250])]
    return replace(
        findings,
        n_flagged=30,
        strangest=rows,
        groups=((rows[3].diagnosis.pattern, 1),),
        row_map=None,
        own_cells=pl.DataFrame({"@note": NOTES * 7, "reason": "their own"}),
        source="data/sales.2024.03.csv.gz",
        causes=(
            Finding("city has typing errors", "typo", "city", 9, 1, 0.9, changes, [typo]),
            Finding(
                "Rows repeat", "duplicate", None, 1, examples=[Entry(8, "Rows repeat", "duplicate", repeats_row=3)]
            ),
        ),
        cells=pl.DataFrame({"row": [103, 250], "value": ["Lyno", "=A1"]}),
    )


def listed(page):
    return page.locator("#rows tbody tr:visible button")


def downloaded(page, scope, button="#download", name="outliers"):
    with page.expect_download() as waiting:
        scope.locator(button).click()
    content = waiting.value.path().read_bytes()
    assert (waiting.value.suggested_filename, content[:3]) == (f"sales.2024.03-{name}.csv", "\ufeff".encode())
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"), newline="")))


@pytest.mark.parametrize("in_notebook", [False, True])
def test_the_flagged_rows_can_be_downloaded_and_copied(show, ledger, in_notebook):
    page = show(f'<meta charset="utf-8">{Report(ledger)._repr_html_()}' if in_notebook else ledger)
    scope = page.locator("iframe").content_frame if in_notebook else page
    expect(scope.locator("#download")).to_have_text("Download 30 rows")
    rows = downloaded(page, scope)
    assert [(row["row"], row["line"]) for row in rows] == [(str(row), str(row + 10)) for row in range(100, 130)]
    assert [row["'@note"] for row in rows[:5]] == ["'=1+1", *NOTES[1:4], ""]
    assert (rows[0]["reason"], rows[0]["reason_2"]) == ("their own", ledger.strangest[0].diagnosis.reason)

    scope.locator("#copy").click()
    page.evaluate("document.body.append(document.createElement('textarea'))")
    page.locator("textarea").press("ControlOrMeta+V")
    assert list(csv.DictReader(io.StringIO(page.locator("textarea").input_value()), delimiter="\t")) == rows


def test_the_download_follows_the_filter(show, ledger):
    page = show(ledger)
    page.click(".finding summary b")
    page.click("[data-cause]")
    assert [row["row"] for row in downloaded(page, page)] == ["103"]


def test_print_gives_every_flagged_row(show, ledger):
    page = show(ledger)
    expect(listed(page)).to_have_count(20)
    page.emulate_media(media="print")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    expect(listed(page)).to_have_count(30)
    expect(page.locator(".finding table")).to_be_visible()
    expect(page.locator("#download")).to_be_hidden()


def test_search_takes_numbers_whole_and_can_be_cleared(show, ledger):
    page = show(ledger)
    wanted = {"column 13": ["Row 113"], "Row 27": ["Row 27"], "line 110": ["Row 100"], "inv-105 (": [], "row 12": []}
    wanted |= {"lyon": ["Row 103"], "köln inv-101": ["Row 101"], "northern": []}
    for query, rows in wanted.items():
        page.fill("#search", query)
        expect(listed(page)).to_have_text(rows)
    page.click("#also button")
    page.click("[data-cause]")
    page.click("#clear")
    expect(listed(page)).to_have_count(20)
    expect(page.locator("#clear")).to_be_hidden()


def test_only_a_click_beside_the_detail_closes_it(show, ledger):
    page = show(ledger)
    dialog = page.get_by_role("dialog")
    listed(page).first.dblclick()
    expect(dialog).to_be_visible()
    page.locator("#detail-reason").hover(position={"x": 60, "y": 8})
    page.mouse.down()
    page.mouse.move(3, 3)
    page.mouse.up()
    expect(dialog).to_be_visible()
    page.mouse.click(3, 3)
    expect(dialog).to_be_hidden()


def test_an_identifier_can_be_selected(show, ledger):
    page = show(ledger)
    page.locator("#rows").get_by_text("invoice INV-101").click(click_count=3)
    assert page.evaluate("getSelection().toString()").strip() == "invoice INV-101"
    expect(page.get_by_role("dialog")).to_be_hidden()


def test_on_a_phone_numbers_stay_whole_under_their_headings_and_close_stays_in_sight(show, ledger):
    page = show(ledger, **PHONE)

    def edges(cells):
        return page.locator(cells).evaluate_all("cells => cells.map(cell => cell.getBoundingClientRect().left)")

    assert edges("#rows thead th")[:2] == edges("#rows tbody tr:first-child > *")[:2]
    listed(page).first.tap()
    assert edges("#comparisons thead th")[:3] == edges("#comparisons tbody tr:first-child > *")[:3]
    lines = "cell => { const text = new Range(); text.selectNodeContents(cell); return text.getClientRects().length }"
    assert page.locator("#comparisons td").first.evaluate(lines) == 1
    page.locator("#compared .note").scroll_into_view_if_needed()
    expect(page.locator("#close")).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth") == 340


def test_a_tap_near_a_dot_opens_its_row(show, findings):
    page = show(findings, **PHONE)
    page.locator("#map").evaluate("map => map.scrollIntoView({block: 'center'})")
    dot, area = (page.locator(name).bounding_box() for name in ("#map [data-open='1']", "#map"))
    inwards = 18 if dot["y"] < area["y"] + area["height"] / 2 else -18
    page.touchscreen.tap(dot["x"] + dot["width"] / 2, dot["y"] + dot["height"] / 2 + inwards)
    expect(page.get_by_role("dialog")).to_be_visible()


def test_findings_lead_and_list_their_changes(show, ledger):
    page = show(ledger)
    assert page.locator("#findings").bounding_box()["y"] < page.locator("#histogram").bounding_box()["y"]
    typos, duplicates = page.locator(".finding").all()
    typos.locator("summary b").click()
    expect(typos.locator("tbody tr").first.locator("td")).to_have_text(["Lyno", "Lyon", "sure 1", "Row 103"])
    expect(typos).to_contain_text("And 7 more, which --cells FILE writes.")
    expect(duplicates).to_contain_text("Row 8 repeats Row 3")
    assert [line["value"] for line in downloaded(page, page, "#download-cells", "cells")] == ["Lyno", "'=A1"]
    typos.get_by_role("button", name="Row 103").click()
    expect(page.locator("#suggestions")).to_have_text("city: Lyno → Lyon a suggestion")


def test_a_long_cell_is_cut_around_its_fault_and_can_be_opened(show, ledger):
    page = show(ledger)
    page.click(".finding summary b")
    value, suggestion = page.locator(".finding tbody tr").last.locator(".cell").all()
    assert [cell.locator("mark").inner_text() for cell in (value, suggestion)] == ["x", "a"]
    assert "xnd" in value.inner_text()
    assert "parcel" not in value.inner_text()
    value.click()
    assert value.inner_text() == LONG.format("xnd")
