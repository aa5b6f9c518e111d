"""The page in Chromium, against the real server."""

from pathlib import Path

import polars as pl
from browser import browser  # noqa: F401
from playwright.sync_api import expect

import odga

JOURNAL = Path("orders.csv.verdicts.csv")


def test_a_review_from_start_to_finish(browser, review):  # noqa: F811
    served, page, troubles = review("orders.csv", "--save", "model.odga"), browser.new_page(), []
    page.on("console", lambda message: troubles.append(message.text))
    page.on("pageerror", troubles.append)
    page.on("request", lambda sent: sent.url.startswith(f"http://{served.parts.netloc}/") or troubles.append(sent.url))
    page.goto(served.address)

    def press(key, status):
        page.keyboard.press(key)
        expect(page.locator("#status")).to_contain_text(status)

    expect(page.locator("#detail-reason")).to_contain_text("weight is")
    expect(page.locator("#similar thead")).to_contain_text("<b>id</b>")
    expect(page.locator("#similar tbody tr")).to_have_count(6)
    title = page.locator("#title")
    first = title.inner_text()

    press("s", f"{first} skipped")
    expect(title).not_to_have_text(first)
    press("u", "Undone")
    press("f", f"Saved. {first}: fine")
    assert pl.read_csv(JOURNAL)["verdict"].to_list() == ["fine"]
    press("u", "Undone")
    expect(title).to_have_text(first)
    assert not JOURNAL.exists()

    press("Shift+O", "Saved. 3 rows: outlier")
    assert sorted(pl.read_csv(JOURNAL)["weight"]) == [800, 850, 900]
    page.get_by_role("button", name="Fine").first.dblclick()
    expect(page.locator("#recent")).to_have_text("Real outliers: 3 of the last 4")

    with page.expect_download() as download:
        page.get_by_text("Download the results").click()
    results = pl.read_csv(download.value.path())
    assert (results.height, results["reason"][17].endswith("Your verdict on this row: outlier")) == (600, True)

    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.get_by_text("Finish", exact=True).click()
    expect(page.locator("#end")).to_contain_text("saved as model.odga")
    assert served.process.wait(30) == 0
    assert len(odga.load("model.odga").fitted_.verdicts) == 4
    assert troubles == []


def test_a_dismissal_reorders_the_queue_and_a_lost_server_confirms_nothing(browser, review):  # noqa: F811
    served, page = review("orders.csv"), browser.new_page()
    page.goto(served.address)
    expect(page.locator("#detail-reason")).to_contain_text("weight is")
    page.keyboard.press("f")
    expect(page.locator("#title")).to_have_text("Row 200")
    served.kill()
    page.keyboard.press("o")
    expect(page.locator("#fault")).to_contain_text("odga does not answer")
    expect(page.locator("#title")).to_have_text("Row 200")
