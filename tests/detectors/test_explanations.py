import re

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse as sp
from samples import correlated, gaussian, orders, with_cell, word_counts

from odga import AutoODGA


def reason_for(table, row, detector=AutoODGA):
    return detector().fit(table).reasons(table[row : row + 1])[0]


def test_the_table_names_the_cell_and_what_was_expected(detector):
    X = gaussian() + 100
    X[3, 2] = 160
    table = detector().fit(X).explain(X[:5], top=2)
    assert table.columns == ["row", "column", "value", "expected", "share"]
    assert table["row"].unique(maintain_order=True).to_list() == [0, 1, 2, 3, 4]
    assert table["row"].unique_counts().max() == 2
    _, column, value, expected, share = table.filter(row=3).row(0)
    assert (column, value) == (2, 160)
    assert expected == pytest.approx(100, abs=2)
    assert 0.9 < share <= 1


def test_a_pandas_frame_gets_a_pandas_table():
    frame = orders().to_pandas()
    assert isinstance(AutoODGA().fit(frame).explain(frame[:2]), pd.DataFrame)


def test_repeated_column_names_are_explained():
    frame = pd.DataFrame(gaussian(100, 2), columns=["a", "a"])
    assert set(AutoODGA().fit(frame).explain(frame)["column"]) == {"a", "a_2"}


def test_a_misfit_is_held_against_the_closest_child():
    X = correlated() * 10 + 50
    X[0] = 60, 60, 40, 60, 60, 60
    low, high = re.fullmatch(r"column 2 is 40; similar rows have (.*) to (.*)", reason_for(X, 0)).groups()
    assert 56 < float(low) < 60 < float(high) < 64


def test_a_category_is_held_against_similar_rows():
    table = orders().drop("note")
    row = table["country"].index_of("US")
    reason = reason_for(with_cell(table, row, "currency", "EUR"), row)
    assert re.match("currency is EUR; .* have USD|country is US; .* have (DE|FR)", reason)


@pytest.mark.parametrize(
    ("column", "value", "start"),
    [
        ("weight", "heavy", 'weight is "heavy"; (similar rows have 1|it cannot be read as a number)'),
        ("weight", None, "weight is missing; similar rows have 1"),
        ("day", "1900-01-01", "day is 1900-01-01; .* 2025-01-"),
        (
            "country",
            "Atlantis",
            'country is "?Atlantis(, which is rare; similar rows|"; most of the column is written like AA)',
        ),
    ],
)
def test_odd_cells_are_quoted(detector, column, value, start):
    table = with_cell(orders().drop("note").cast(pl.String), 8, column, value)
    assert re.match(start, reason_for(table, 8, detector))


def test_text_is_explained_by_its_words():
    reason = reason_for(with_cell(orders(), 8, "note", "urgent wire transfer required"), 8)
    assert reason.startswith('note has "urgent", "wire", "transfer", which similar rows seldom have')


def test_sparse_features_are_named(detector):
    stranger = sp.csr_array(([9.0, 1.0], ([0, 0], [2990, 5])), shape=(1, 3000))
    assert detector().fit(word_counts()).reasons(stranger)[0].startswith("column 2990 is 9; similar rows have 0")


def test_rows_that_are_strange_alike_form_groups():
    X = gaussian(2000, 3)
    X[:14, 0] += 20
    X[14:19, 2] -= 20
    table = pl.DataFrame(X, ["TSH", "T3", "age"])
    groups = AutoODGA().fit(table).groups(table)
    assert [str(group) for group in groups] == [
        "14 rows: TSH far above similar rows",
        "5 rows: age far below similar rows",
    ]
    assert groups[1].rows == (14, 15, 16, 17, 18)


def test_the_detail_of_a_wide_row_has_no_equal_values():
    rng = np.random.default_rng(0)
    X = (rng.random((5, 120)) < 0.2)[rng.integers(5, size=500)]
    X[1:] ^= rng.random((499, 120)) < 0.002
    X[0, [70, 90, 110]] ^= True
    X = sp.csr_array(X.astype(float))
    lines = AutoODGA().fit(X).diagnose(X[[0]], compare=True)[0].comparisons
    assert {line.column for line in lines} == {"column 70", "column 90", "column 110"}


def test_the_detail_of_a_text_row_has_its_text():
    table = with_cell(orders(), 8, "note", "urgent wire transfer required")
    [diagnosis] = AutoODGA().fit(table).diagnose(table[8:9], compare=True)
    assert diagnosis.texts == (("note", "urgent wire transfer required"),)
    assert diagnosis.comparisons[0][:3] == ('"urgent", "wire", "transfer" in note', "present", "absent")


def test_similar_rows_are_alike_in_all_but_the_blamed_cell():
    X = correlated()
    row = X[:1] + np.array([0, 0, 50, 0, 0, 0])
    assert AutoODGA().fit(X).fitted_.similar_rows(row, X[::-1], 3)[0] == len(X) - 1
    words = word_counts()
    assert AutoODGA().fit(words).fitted_.similar_rows(words[[7]], words, 3)[0] == 7


def test_a_reason_does_not_depend_on_the_other_rows():
    table = orders(300)
    model = AutoODGA().fit(table)
    assert model.reasons(table)[100:110] == [model.reasons(table[row : row + 1])[0] for row in range(100, 110)]
