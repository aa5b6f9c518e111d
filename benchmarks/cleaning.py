"""How many decisions on the review page it takes to clean a table. Needs Chromium on the PATH.

python benchmarks/cleaning.py DATA/pairs/classic/hospital

The reader knows the right values. They go through the findings and reject each change to a right cell, and then accept
the rest together. Last they type values, until 90% of the wrong cells are right.
"""

import shutil
import sys
import tempfile
from collections import Counter
from pathlib import Path

import polars as pl
from playwright.sync_api import Locator, Page, expect
from review_picture import PATIENCE, review_page

WANTED_SHARE = 0.9


class Reader:
    def __init__(self, page: Page, dirty: pl.DataFrame, clean: pl.DataFrame) -> None:
        self.page, self.dirty, self.clean, self.decisions = page, dirty, clean, Counter[str]()

    def click(self, button: Locator, decision: str = "") -> None:
        button.click()
        expect(self.page.locator("body")).to_have_attribute("aria-busy", "false", timeout=PATIENCE)
        self.decisions.update([decision] if decision else [])

    def rows_of(self, finding: Locator) -> list[tuple[Locator, int, str]]:
        """Of a finding about cells: each line on its first page, with its row and column."""
        self.click(finding)
        if not self.page.locator("#changes").is_visible():
            return []
        column = self.page.locator("#members thead .blamed").inner_text()
        lines = self.page.locator("#members tbody tr")
        numbers = lines.locator("th").all_inner_texts()
        return [(lines.nth(at), int(number.replace(",", "")), column) for at, number in enumerate(numbers)]

    def except_right_cells(self, rows: list[tuple[Locator, int, str]]) -> None:
        """A whole change at once, where all its cells are right."""
        wrong = {self.dirty[row, name] for _, row, name in rows if self.dirty[row, name] != self.clean[row, name]}
        changes = self.page.locator("#changes tbody tr")
        right = [
            (line, self.dirty[row, name]) for line, row, name in rows if self.dirty[row, name] == self.clean[row, name]
        ]
        for at, value in enumerate(changes.locator("td:first-child > .cell").all_text_contents()):
            if value not in wrong and any(value == own for _, own in right):
                right = [(line, own) for line, own in right if own != value]
                self.click(changes.nth(at).locator(".reject"), "exceptions")
        for line, _ in right:
            self.click(line.locator(".reject"), "exceptions")

    def corrected(self) -> pl.DataFrame:
        with self.page.expect_download() as download:
            self.click(self.page.locator("[data-file=corrected]"))
        return read(download.value.path())

    def clean_up(self, n_wanted: float) -> pl.DataFrame:
        findings = self.page.locator("#list button").all()
        for finding in findings:
            rows = self.rows_of(finding)
            has_wrong = any(self.dirty[row, name] != self.clean[row, name] for _, row, name in rows)
            if not self.page.locator("#changes .suggested").count():
                continue
            if has_wrong:
                self.except_right_cells(rows)
            else:
                self.click(self.page.locator("#keys .reject"), "findings rejected")
        self.click(self.page.locator("#rest"), "the rest together")
        table = self.corrected()
        n_missing = n_wanted - (count(self.dirty != self.clean) - count(table != self.clean))
        for finding in findings:
            for line, row, name in self.rows_of(finding) if self.decisions["typed values"] < n_missing else ():
                if self.decisions["typed values"] < n_missing and table[row, name] != self.clean[row, name]:
                    line.get_by_text("Edit").click()
                    self.page.fill("textarea", self.clean[row, name])
                    self.click(line.get_by_text("Save", exact=True), "typed values")
        return self.corrected()


def read(path: Path) -> pl.DataFrame:
    return pl.read_csv(path, infer_schema=False).fill_null("")


def count(marks: pl.DataFrame) -> int:
    return int(marks.to_numpy().sum())


def main(pair: Path) -> None:
    dirty, clean = read(pair / "dirty.csv"), read(pair / "clean.csv")
    clean.columns = dirty.columns
    is_wrong = (dirty != clean).to_numpy()
    with tempfile.TemporaryDirectory() as folder, review_page(Path(shutil.copy(pair / "dirty.csv", folder))) as page:
        reader = Reader(page, dirty, clean)
        is_left = (reader.clean_up(WANTED_SHARE * is_wrong.sum()) != clean).to_numpy()
    print(f"{(is_wrong & ~is_left).sum()} of {is_wrong.sum()} wrong cells right, {(is_left & ~is_wrong).sum()} spoilt")
    print(f"{reader.decisions.total()} decisions: {dict(reader.decisions)}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
