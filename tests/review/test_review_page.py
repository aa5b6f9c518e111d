"""The page in Chromium, against the real server."""

from pathlib import Path

import polars as pl
from browser import browser  # noqa: F401
from command import run
from playwright.sync_api import expect
from samples import orders, with_cell

import odga

JOURNAL = Path("orders.csv.verdicts.csv")


class Reader:
    """Fails its test if the page logs anything, or asks another server."""

    def __init__(self, browser, served):  # noqa: F811
        self.page, self.troubles, own = browser.new_page(), [], f"http://{served.parts.netloc}/"
        self.page.on("console", lambda message: self.troubles.append(message.text))
        self.page.on("pageerror", self.troubles.append)
        self.page.on("request", lambda sent: own in sent.url or self.troubles.append(sent.url))
        self.page.goto(served.address)
        self.settle()

    def settle(self):
        expect(self.page.locator("body")).to_have_attribute("aria-busy", "false")

    def press(self, key):
        self.page.keyboard.press(key)
        self.settle()
        return self.page.inner_text("#status")

    def click(self, name, within="body", has_text=None):
        self.page.locator(within, has_text=has_text).get_by_role("button", name=name).first.click()
        self.settle()

    def download(self, name):
        self.page.locator("#more").evaluate("more => more.open = true")
        with self.page.expect_download() as download:
            self.click(name)
        download.value.save_as(path := Path(download.value.suggested_filename))
        return path


def test_a_dirty_file_is_cleaned_one_finding_at_a_time(browser, review):  # noqa: F811
    clean = orders(600).cast(pl.String).with_columns(city=pl.Series(["Hamburg", "Marseille", "Chicago"] * 200))
    dirty, typos = clean, {1: "Marseile", 4: "Marseilel", 7: "Marsielle", 10: "Marseile"}
    for row, typo in typos.items():
        dirty = with_cell(dirty, row, "city", typo)
    for row in (30, 31, 32):
        dirty = with_cell(dirty, row, "weight", "-999")
    dirty.write_csv("sales.2024.03.csv", separator=";", line_terminator="\r\n")
    served = review("sales.2024.03.csv")
    reader = Reader(browser, served)

    reader.click("city", "#list")
    expect(reader.page.locator("#changes tbody tr")).to_have_count(3)
    reader.click("Reject", "#members tbody tr:nth-child(2)")
    assert "accepted" in reader.press("a")
    reader.click("weight", "#list")
    reader.click("Edit", "#members tbody tr:nth-child(1)")
    reader.page.locator("textarea").fill("1.25")
    reader.press("Enter")
    reader.press("r")
    served.kill()

    reader = Reader(browser, review("sales.2024.03.csv"))
    expect(reader.page.locator("#list")).to_contain_text("3 accepted · 1 rejected")
    reader.click("weight", "#list")
    reader.click("Accept", "#members tbody tr:nth-child(3)")
    wanted = with_cell(with_cell(dirty, 30, "weight", "1.25"), 32, "weight", None)
    for row in (1, 7, 10):
        wanted = with_cell(wanted, row, "city", clean["city"][row])
    corrected = reader.download("Download the corrected file (5 changes)")
    assert corrected.name == "sales.2024.03-corrected.csv"
    assert corrected.read_bytes() == wanted.write_csv(separator=";", line_terminator="\r\n").encode()
    run("apply", "sales.2024.03.csv", reader.download("Download the cells"), "-o", "applied.csv")
    assert Path("applied.csv").read_bytes() == corrected.read_bytes()
    verdicts = pl.read_csv(reader.download("Download the results"))["verdict"]
    assert verdicts[[30, 31, 32, 33]].to_list() == ["outlier", "fine", "outlier", None]
    reader.page.set_viewport_size({"width": 360, "height": 700})
    assert reader.page.evaluate("document.documentElement.scrollWidth") <= 360
    assert reader.troubles == []


def test_rows_are_judged_one_by_one(browser, review):  # noqa: F811
    served = review("orders.csv", "--save", "model.odga")
    reader = Reader(browser, served)
    page, title = reader.page, reader.page.locator("#title")
    reader.click("Rows, one by one")
    expect(page.locator("#similar thead")).to_contain_text("<b>id</b>")
    expect(page.locator("#similar tbody tr")).to_have_count(6)
    first = title.inner_text()

    assert reader.press("s") == f"{first} skipped."
    expect(title).not_to_have_text(first)
    assert reader.press("u") == "Undone."
    assert reader.press("f") == f"Saved. {first}: fine."
    assert pl.read_csv(JOURNAL)["verdict"].to_list() == ["fine"]
    reader.press("u")
    expect(title).to_have_text(first)
    assert not JOURNAL.exists()

    page.get_by_role("button", name="Outlier").dblclick()
    reader.settle()
    reader.press("Space")
    page.get_by_role("button", name="Outlier").focus()
    for _ in range(3):  # The second and third are those of a held key.
        page.keyboard.down("Enter")
        reader.settle()
    expect(page.locator("#recent")).to_have_text("Real outliers: 2 of the last 2")

    reader.click("Your verdicts on rows")
    reader.click("Fine", "#members tbody tr:nth-child(1)")
    reader.click("Finish")
    expect(page.locator("#finished")).to_contain_text("saved as model.odga")
    assert served.process.wait(30) == 0
    assert odga.load("model.odga").fitted_.verdicts.judged.is_outlier.tolist() == [True, False]
    assert reader.troubles == []


def test_a_dismissal_reorders_the_queue_and_a_lost_server_confirms_nothing(browser, review):  # noqa: F811
    served = review("orders.csv")
    reader = Reader(browser, served)
    reader.click("Rows, one by one")
    expect(reader.page.locator("#title")).to_have_text("Row 200")
    reader.press("o")
    expect(reader.page.locator("#detail-reason")).to_contain_text("weight is")
    reader.press("f")
    expect(reader.page.locator("#detail-reason")).not_to_contain_text("weight is")
    title = reader.page.inner_text("#title")
    served.kill()
    reader.press("o")
    expect(reader.page.locator("#fault")).to_contain_text("odga does not answer")
    expect(reader.page.locator("#title")).to_have_text(title)
