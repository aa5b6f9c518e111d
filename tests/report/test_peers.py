"""Where a column is judged within a key, the pages compare a row with that key's rows."""

import numpy as np
import polars as pl
from playwright.sync_api import expect

import odga


def test_a_payment_is_shown_among_all_its_vendors_payments_with_their_signs(show):
    rng = np.random.default_rng(0)
    vendors = np.arange(3000) % 60
    amounts = (np.geomspace(5, 5000, 60)[vendors] * rng.uniform(0.9, 1.1, 3000)).round(2)
    amounts[[7, 67, 127]] = -12_580.5, 4000, -3
    ledger = pl.DataFrame({"vendor": [f"V{vendor}" for vendor in vendors], "amount": amounts})
    report = odga.report(odga.AutoODGA(random_state=0).fit(ledger), ledger)
    diagnosis = next(row.diagnosis for row in report.findings.strangest if row.row == 7)
    [strip], others = diagnosis.strips, np.sort(amounts[67::60])
    assert strip.value == 0 < strip.others[0] < strip.zero < strip.others[1] < strip.others[-2] < strip.others[-1] == 1
    _, low, high = next(line.numbers for line in diagnosis.comparisons if line.column == "amount")
    assert np.mean((low <= others) & (others <= high)) >= 0.9

    page = show(report.findings)
    page.locator("#rows").get_by_role("button", name="Row 7", exact=True).click()
    expect(page.locator("#peers")).to_have_text("the 49 other rows of vendor V7")
    expect(page.locator("#plots text")).to_have_text(["-12580.5", "others: -3 to 4000"])
