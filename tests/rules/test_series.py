"""Gaps, stuck values and runs of flagged rows."""

import numpy as np
import polars as pl
import pytest

from odga import AutoODGA
from odga.encode.schema import Schema
from odga.encode.table_cells import FrameScan
from odga.rules.events import events_in


def readings(days, seed=0):
    rng, shops = np.random.default_rng(seed), ["Lyon", "Nice"]
    level = rng.normal(20, 1, 2 * len(days)).round(2)
    rain = np.where(np.arange(len(level)) // 40 % 2, rng.random(len(level)), 0)
    return pl.DataFrame({"day": np.repeat(days, 2), "shop": shops * len(days), "level": level, "rain": rain})


def events(table):
    found = events_in(Schema.infer(table), FrameScan(table), np.zeros(len(table), bool))
    return dict(found.group_by("title").len().rows())


DAYS = np.datetime64("2024-01-01") + np.arange(400)


@pytest.mark.parametrize(
    "days", [DAYS, DAYS[np.is_busday(DAYS, holidays=DAYS[[95, 140]])], np.arange(300).astype("M8[M]").astype("M8[D]")]
)
def test_a_whole_series_has_no_event(days):
    assert events(readings(days)) == {}


@pytest.mark.parametrize(("order", "batch_rows"), [("day", 10**6), ("day", 110), ("shop", 110), ("level", 10**6)])
def test_a_gap_and_a_stuck_value_in_any_order_and_batches(monkeypatch, order, batch_rows):
    monkeypatch.setattr("odga.encode.table_cells._SCAN_ROWS", batch_rows)
    is_stuck = pl.col("day").is_between(DAYS[100], DAYS[119]) & (pl.col("shop") == "Nice")
    table = readings(np.delete(DAYS, range(200, 210))).with_columns(
        level=pl.when(is_stuck).then(20.5).otherwise("level")
    )
    assert events(table.sort(order, maintain_order=True)) == {
        "day has a gap between 2024-07-18 and 2024-07-29 for 2 values of shop": 2,
        "level is stuck at 20.5 from 2024-04-10 to 2024-04-29 for shop Nice": 20,
    }


def test_flagged_rows_in_a_row_are_one_finding():
    table = readings(DAYS).drop("rain")
    table[[300, 302, 304, 306], "level"] = [61.3, 57.9, 66.4, 59.2]
    findings = AutoODGA().fit(table).findings(table)
    assert findings["finding", "rows"].row(0) == (
        "level is strange from 2024-05-30 to 2024-06-02 for shop Lyon",
        [300, 302, 304, 306],
    )
    assert not {300, 302, 304, 306} & set(findings[1:]["rows"].explode())
