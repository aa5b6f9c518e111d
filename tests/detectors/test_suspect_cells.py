from dataclasses import dataclass, replace
from datetime import UTC, date, datetime

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse as sp
from polars.testing import assert_frame_equal
from samples import gaussian, orders, with_cell, word_counts

import odga
from odga import AutoODGA
from odga.cells.suspects import CellKind, Proof, Suspect
from odga.cells.table_views import TableViews
from odga.encode.frames import as_frame
from odga.encode.series import as_text
from odga.findings.cells import cell_table
from odga.findings.evidence import UsualValue
from odga.pipeline.findings import findings_of

COLUMNS = ["row", "column", "value", "suggestion", "kind", "confidence", "apply"]


@dataclass(frozen=True)
class Doubter:
    """A view that doubts one spelling in one column."""

    column: str
    text: str
    suggestion: str | None
    kind: CellKind = CellKind.TYPO
    confidence: float = 0.95
    amount: float = 9.0
    proof: Proof = Proof.WITNESSES

    def surprise(self, rows):
        return self.amount * (rows.text(self.column) == self.text).fill_null(False).to_numpy()

    def blame(self, rows):
        facts = self.amount, self.kind, self.confidence, self.suggestion, lambda: UsualValue(str(self.kind))
        facts += (Proof.FAR_CODE if self.suggestion == "" else self.proof,)
        return [Suspect(row, self.column, *facts) for row in np.flatnonzero(self.surprise(rows))]


@dataclass(frozen=True)
class Doubters(TableViews):
    doubters: tuple = ()

    def score(self, rows, scores, shares_of):
        return np.max([scores, *(doubter.surprise(rows) for doubter in self.doubters)], axis=0)

    def blame(self, rows):
        return [suspect for doubter in self.doubters for suspect in doubter.blame(rows)]


def doubting(X, *views, **parameters):
    model = AutoODGA(views="neighbours", **parameters).fit(X)
    model.fitted_ = replace(model.fitted_, table_views=Doubters(doubters=views))
    return model


@pytest.fixture(scope="module")
def table():
    return with_cell(orders(300).drop("note"), 8, "country", "DEE")


def test_a_far_number_in_a_matrix_is_listed_and_left_alone(detector):
    X = np.rint(gaussian(300, 3) * 3 + 30)
    X[4, 1], X[9, 2] = 99999, np.inf
    model = detector().fit(X)
    assert model.suspect_cells(X).columns == COLUMNS
    found = model.suspect_cells(X).select("row", "column", "value", "kind").rows()
    assert found == [(4, 1, 99999, "extreme"), (9, 2, np.inf, "unreadable")]
    repaired = model.repair(X)
    assert repaired is not X
    np.testing.assert_array_equal(repaired, X)


@pytest.mark.parametrize("rows", [20, 300, 3000])
def test_a_long_tail_is_proper_and_an_age_of_455_is_not(rows):
    rng = np.random.default_rng(0)
    X = pl.DataFrame({"age": rng.integers(40, 55 if rows < 100 else 90, rows), "income": rng.lognormal(10, 1.3, rows)})
    X = with_cell(X, 3, "age", 455)
    cells = AutoODGA(views="neighbours").fit(X).suspect_cells(X)
    assert cells.select("row", "column", "value").rows() == [(3, "age", "455")]


def test_a_model_of_format_1_lists_cells(request):
    folder = request.path.parent / "format_1"
    rows = pl.read_csv(folder / "rows.csv", infer_schema=False)
    model = odga.load(folder / "auto.odga")
    assert (3, "total", rows["total"][3]) in model.suspect_cells(rows).select(COLUMNS[:3]).rows()
    assert_frame_equal(model.repair(rows), rows)


def test_a_sparse_matrix_stays_as_it_is():
    X = sp.csc_matrix(word_counts())
    model = AutoODGA().fit(X)
    assert model.suspect_cells(X).is_empty()
    assert type(model.repair(X)) is sp.csc_matrix
    assert (model.repair(X) != X).nnz == 0


@pytest.mark.parametrize("rows", [0, 300])
def test_the_table_is_of_the_library_of_the_input(table, rows):
    model = doubting(table, Doubter("country", "DEE", "DE"))
    expected = [dict(zip(COLUMNS, (8, "country", "DEE", "DE", "typo", 0.95, "yes"), strict=True))][:rows]
    assert model.suspect_cells(table[:rows]).to_dicts() == expected
    assert model.suspect_cells(table[:rows].to_pandas()).to_dict("records") == expected
    assert model.suspect_cells(table[:rows].to_arrow()).to_pylist() == expected


def test_a_column_is_named_as_in_the_input(table):
    model, renamed = doubting(table, Doubter("country", "DEE", "DE")), table.rename({"country": "Country "})
    assert model.suspect_cells(renamed)["column"].to_list() == ["Country "]
    assert model.repair(renamed)["Country "][8] == "DE"


def test_a_sure_cell_is_the_reason_even_beside_a_larger_oddity(table):
    model, worse = doubting(table, Doubter("country", "DEE", "DE")), with_cell(table, 8, "weight", 99999.0)
    assert model.reasons(table[8:9]) == ['country is "DEE"; similar rows have typo']
    assert model.reasons(worse[8:9])[0].startswith('country is "DEE"; similar rows have typo. weight is 99999; ')
    assert model.explain(worse[8:9], 99)["share"].sum() == pytest.approx(1)


@pytest.mark.parametrize(("amount", "first"), [(4.5, "weight"), (1e9, "country")])
def test_a_reason_starts_with_what_gave_the_score(table, amount, first):
    model = doubting(table, Doubter("country", "DEE", None, CellKind.GROUP, 0.2, amount))
    assert model.reasons(with_cell(table, 8, "weight", 99999.0)[8:9])[0].startswith(first)
    assert "country" not in model.suspect_cells(table)["column"]


def test_an_unproven_suggestion_is_not_put_in(table):
    model = doubting(table, Doubter("country", "DEE", "DE", confidence=0.99, proof=Proof.NONE))
    assert model.suspect_cells(table)["suggestion"].to_list() == ["DE"]
    assert_frame_equal(model.repair(table), table)


def marked(*change):
    return pl.DataFrame([(*change, "yes")], [*COLUMNS[:4], "apply"], orient="row")


def is_applied(cells, value, suggestion, times=1, proof=Proof.WITNESSES, role=None):
    table = pl.DataFrame(
        {"x": [value] * times + cells * (600 // len(cells)), "other": gaussian(600 + times, 1).ravel()}
    )
    model = doubting(table, Doubter("x", value, suggestion, proof=proof), roles=role and {"x": role})
    marks = model.suspect_cells(table).filter(column="x", value=value)["apply"]
    assert len(marks) == times
    assert model.repair(table).equals(table) == marks.has_nulls()
    return not marks.has_nulls()


NUMBERS, DAYS = [str(number) for number in range(20, 40)], [f"2024-03-{day}" for day in range(10, 30)]


@pytest.mark.parametrize(
    ("cells", "value", "suggestion", "options", "expected"),
    [
        (["Lyon", "Nice"], "Lyno", "Lyon", {"times": 4}, True),
        (["Lyon", "Nice"], "Lyno", "Lyon", {"times": 12}, False),
        (NUMBERS, "320", "32.5", {"times": 2}, False),
        (NUMBERS, "32,5", "32.5", {"times": 30, "proof": Proof.RESPELLING}, True),
        (NUMBERS, "-999", "", {"times": 30}, True),
        (DAYS, "1900-01-01", "", {}, True),
        (DAYS, "9999-12-31", "", {}, False),
        *((NUMBERS, meant, "", {}, False) for meant in ("0", "99", "-1")),
        (NUMBERS, "-32", "32", {}, False),
        (["no"], "yes", "no", {}, False),
        (["yes", "no"], "yse", "yes", {}, True),
        (["A-1", "A-2"], "A-l", "A-1", {"role": "identifier"}, False),
    ],
)
def test_what_is_put_in_unasked(cells, value, suggestion, options, expected):
    assert is_applied(cells, value, suggestion, **options) == expected


@pytest.mark.parametrize(("every", "n_applied"), [(100, 3), (20, 0)])
def test_a_value_is_counted_over_all_batches(monkeypatch, every, n_applied):
    monkeypatch.setattr("odga.pipeline.batches._HELD_BATCH_ROWS", 20)
    table = pl.DataFrame({"x": (["Lyno"] + ["Lyon"] * (every - 1)) * (300 // every), "y": gaussian(300, 1).ravel()})
    assert findings_of(doubting(table, Doubter("x", "Lyno", "Lyon")), table).n_sure_cells == n_applied


def test_an_arrow_dictionary_keeps_its_order():
    levels = pa.array(["z", "b", "a"])
    X = pa.table({"x": pa.DictionaryArray.from_arrays([2, 1] * 20, levels, ordered=True), "y": gaussian(40, 1).ravel()})
    cells = doubting(X).repair(X, marked(0, "x", "a", "new"))["x"].chunk(0)
    assert (cells.dictionary.to_pylist(), cells.to_pylist()[:3]) == (["z", "b", "a", "new"], ["new", "b", "a"])


def moment(day):
    return datetime(2025, 1, day, tzinfo=UTC)


TYPED = {
    "whole": ([5, 6, 7], pl.Int32, "7", "6", 6),
    "whole to blank": ([5, 6, 7], pl.Int64, "7", "", None),
    "float": ([5.5, 6.5, 75.0], pl.Float32, "75", "7.5", 7.5),
    "text to blank": (["a", "b", "c"], pl.String, "c", "", None),
    "categorical": (["a", "b", "c"], pl.Categorical, "c", "a", "a"),
    "boolean": ([False, False, True], pl.Boolean, "true", "false", False),
    "date": ([date(2025, 1, day) for day in (1, 2, 3)], pl.Date, "2025-01-03", "2025-01-09", date(2025, 1, 9)),
    "zoned": ([*map(moment, (1, 2, 3))], pl.Datetime("us", "Europe/Oslo"), None, None, moment(2)),
}


@pytest.mark.parametrize("library", ["polars", "lazy", "pandas", "objects", "arrow"])
@pytest.mark.parametrize("case", TYPED)
def test_a_repair_keeps_the_types_and_all_other_cells(case, library):
    values, dtype, text, suggestion, value = TYPED[case]
    other = pl.Series("other", np.random.default_rng(0).normal(size=41))
    dirty, clean = (
        pl.DataFrame([pl.Series("x", [*values[:2] * 20, last]).cast(dtype), other]) for last in (values[2], value)
    )

    def given(frame):
        if library in ("pandas", "objects"):
            table = frame.to_pandas(date_as_object=True).set_axis(["twice"] * len(frame))
            return table.astype({"x": object}) if library == "objects" else table
        return {"polars": frame, "lazy": frame.lazy(), "arrow": frame.to_arrow()}[library]

    X = given(dirty)
    if text is None:
        spelt = as_text(as_frame(X)["x"])
        text, suggestion = spelt[40], spelt[1]
    repaired = doubting(X).repair(X, marked(40, "x", text, suggestion))
    assert type(repaired) is type(X)
    if isinstance(X, pd.DataFrame):
        pd.testing.assert_frame_equal(X, given(dirty))
        pd.testing.assert_frame_equal(repaired[:40].astype(X.dtypes), X[:40])
        assert repaired["x"].dtype == ("Int64" if (case, library) == ("whole to blank", "pandas") else X["x"].dtype)
        assert (
            pd.isna(repaired["x"].iloc[40]) if value is None else repaired["x"].iloc[40] == given(clean)["x"].iloc[40]
        )
    elif isinstance(X, pa.Table):
        assert (repaired.schema, repaired.to_pylist()) == (X.schema, given(clean).to_pylist())
    else:
        assert_frame_equal(repaired, given(clean))


@pytest.mark.parametrize("container", [np.array, sp.csr_array, sp.coo_matrix])
def test_a_matrix_is_repaired_by_the_model_of_a_table(container):
    X = np.rint(gaussian(50, 2) * 3 + 30).astype(np.int64)
    X[7, 1] = 315
    repaired = doubting(pl.DataFrame(X, ["a", "b"])).repair(container(X), marked(7, "b", "315", "31.5"))
    model = doubting(X)
    cells = model.suspect_cells(X).with_columns(suggestion=31.5, apply=True)
    assert not (model.repair(container(X), cells) != repaired).sum()
    assert type(repaired) is type(container(X))
    np.testing.assert_array_equal(sp.csr_array(repaired).toarray(), np.where(X == 315, 31.5, X))


def test_the_cells_of_a_frame_are_found_by_the_model_of_a_matrix():
    X = gaussian(300, 2)
    X[4, 1] = 99999
    frame = pl.DataFrame(X, ["a", "b"])[4:5]
    cells = cell_table(AutoODGA().fit(X).diagnose(frame), frame)
    assert cells.select("row", "column", "value").rows() == [(0, "b", "99999")]
