import json
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import odga
from odga.deliveries.shifts import Shift, ShiftKind
from odga.findings.causes import Change, Entry, Finding
from odga.write.summary_json import summary_json


@pytest.fixture(scope="module")
def findings():
    table = pl.DataFrame({"价格": np.append(np.random.default_rng(0).uniform(4, 6, 199).round(2), 9999)})
    return replace(
        odga.report(odga.AutoODGA(random_state=0).fit(table), table).findings,
        causes=(
            Finding("typos", "typo", "city", 9, 4, 0.9, [Change("Lyno", "Lyon", 9, 4, [1])]),
            Finding("copies", "duplicate", None, 2, examples=[Entry(8, "copies", "duplicate", repeats_row=3, line=10)]),
            Finding("keys", "duplicate", "id", 5),
        ),
        shifts=(Shift("city", ShiftKind.BLANK, "city is blank.", is_broken=True),),
        n_cells=9,
    )


def strictly(text):
    return json.loads(text.encode("ascii"), parse_constant=pytest.fail)


def test_the_summary_says_what_was_found(findings):
    summary = strictly(summary_json(findings, 2, ["Too many."]))
    counts = {"rows": 200, "flagged": 1, "suspect_cells": 9, "repairable_cells": 4, "duplicate_rows": 2, "shifts": 1}
    counts["set_aside"] = 0
    assert (summary["counts"], summary["passed"], summary["failures"]) == (counts, False, ["Too many."])
    first, second = summary["top_rows"]
    assert (first["row"], first["is_outlier"], second["is_outlier"]) == (199, True, False)
    assert first["score"] > summary["threshold"] >= second["score"]
    assert first["reason"].startswith("价格 is 9")
    assert summary["groups"] == [{"pattern": first["pattern"], "rows": 1}]
    assert summary["suspect_cells"] == [{"column": "city", "kind": "typo", "cells": 9, "repairable": 4}]
    assert summary["duplicates"][0]["examples"] == [{"row": 8, "line": 10, "repeats": 3}]
    assert (summary["shifts"][0]["kind"], summary["shifts"][0]["is_broken"]) == ("blank", True)


def test_an_infinite_score_and_a_name_that_is_not_text_stay_strict_json(findings):
    odd = replace(findings, source="caf\udce9.csv", strangest=(replace(findings.strangest[0], score=np.inf),))
    summary = strictly(summary_json(odd, 1))
    assert (summary["source"], summary["top_rows"][0]["score"]) == ("caf?.csv", 1e308)


def test_the_manual_names_every_field(findings):
    fields = set(re.findall(r'^ *"([a-z_]+)":', summary_json(findings, 1), re.MULTILINE))
    manual = (Path(__file__).parents[2] / "docs" / "json.md").read_text(encoding="utf-8")
    assert "confidence" in fields
    assert {field for field in fields if f"`{field}`" not in manual} == set()
