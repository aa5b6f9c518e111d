import json

import pandas as pd
import pytest

from odga.read import read_table

COLUMNS = {"city": ["Oslo", "Rome", "Bern"], "price": [1.5, None, 3.25]}


@pytest.mark.parametrize("orient", ["columns", "index", "split", "records"])
def test_the_layouts_of_pandas(save, orient):
    path = save(pd.DataFrame(COLUMNS).to_json(orient=orient), "t.json")
    assert read_table(path).data.to_dict(as_series=False) == COLUMNS


@pytest.mark.parametrize("orient", ["columns", "index"])
def test_row_labels_become_a_column(save, orient):
    path = save(pd.DataFrame(COLUMNS, index=list("abc")).to_json(orient=orient), "t.json")
    assert read_table(path).data.to_dict(as_series=False) == {"index": list("abc")} | COLUMNS


def test_an_object_of_lists(save):
    assert read_table(save(json.dumps(COLUMNS), "t.json")).data.to_dict(as_series=False) == COLUMNS


RECORDS = pd.DataFrame(COLUMNS, dtype=object).to_dict("records")
LISTS = [list(COLUMNS), *zip(*COLUMNS.values(), strict=True)]


@pytest.mark.parametrize(
    "answer",
    [
        {"result": {"count": 3, "items": RECORDS}},
        {"links": [{"rel": "next"}], "errors": ["none"], "data": RECORDS},
        LISTS,
        {"values": LISTS},
        {"range": "A1:B4", "values": LISTS},
    ],
)
def test_the_answers_of_web_services(save, answer):
    assert read_table(save(json.dumps(answer), "t.json")).data.to_dict(as_series=False) == COLUMNS


def test_lists_without_names(save):
    assert read_table(save(json.dumps(LISTS[1:]), "t.json")).data.rows() == LISTS[1:]
