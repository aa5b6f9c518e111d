import zipfile

import numpy as np
import polars as pl
import pytest
from wrong_cells import Fitted, drawn, planted

import odga
from odga import AutoODGA
from odga.cells import tally
from odga.cells.expectation import ODD
from odga.cells.rows import CellRows
from odga.encode.table_cells import TableCells

LANDS = ["France", "Peru", "Japan", "Kenya", "Norway"]
CITIES = ["Lyon", "Lima", "Osaka", "Nakuru", "Bergen", "Nantes", "Cusco", "Kyoto", "Mombasa", "Tromsø"]


def places(n=250):
    return {"city": (CITIES * n)[:n], "country": (LANDS * n)[:n], "spend": np.random.default_rng(0).random(n)}


def changed(table, column, changes):
    return table | {column: planted(table[column], changes)}


def customers(n_keys, n):
    keys = np.random.default_rng(0).integers(0, n_keys, n)
    return {"customer": [f"SECRET{key:06}" for key in keys], "country": [LANDS[key % 5] for key in keys]}


def test_a_level_that_is_wrong_for_its_key():
    assert Fitted(places()).suggestions() == {}
    views = Fitted(changed(places(), "country", {0: "Peru", 2: None}))
    assert views.suggestions() == {0: "France", 2: "Japan"}
    assert views.suspects()[0, "country"].evidence.clause() == "the other 24 rows of city Lyon have France"


def test_a_number_that_is_wrong_for_its_key_keeps_the_spelling_of_its_column():
    table = places() | {"fee": [f"{row % 10 * 7 + 3},50" for row in range(250)]}
    assert Fitted(changed(table, "fee", {1: "11,25"})).suggestions() == {1: "10,50"}


def test_a_key_that_is_at_odds_with_all_its_columns_is_not_obeyed():
    table = places() | {"currency": ["EUR", "PEN", "JPY", "KES", "NOK"] * 50}
    assert not any(Fitted(changed(table, "city", {0: "Lima"})).suggestions().values())


def test_two_columns_that_fix_each_other_are_repaired_only_with_a_third():
    table = {"city": CITIES * 25, "office": [f"{city[::-1]} House" for city in CITIES] * 25}
    wrong = changed(table, "office", {0: "amiL House"})
    assert Fitted(wrong).suggestions() == {0: None}
    found = Fitted(wrong | {"head": [f"Ms {city[1:] * 2}" for city in CITIES] * 25}).suspects()
    assert {cell: suspect.suggestion for cell, suspect in found.items()} == {(0, "office"): "noyL House"}


def test_a_misspelt_key_still_finds_its_group():
    table = changed(changed(places(), "city", {8: "Momabsa"}), "country", {8: "Peru"})
    assert Fitted(table).suspects()[8, "country"].suggestion == "Kenya"


def test_a_key_may_have_two_right_values():
    assert Fitted(changed(places(1000), "country", dict.fromkeys(range(0, 1000, 30), "Peru"))).suggestions() == {}


def test_exceptions_with_a_common_cause_are_right():
    table = places(1000) | {"shop": drawn(["north", "south"], 1000)}
    table = changed(table, "country", {row: LANDS[(row + 1) % 5] for row in range(12)})
    assert len(Fitted(table).suggestions()) == 12
    assert Fitted(changed(table, "shop", dict.fromkeys(range(12), "airport"))).suggestions() == {}


def test_habits_and_optional_fields_are_no_rules():
    rng, table = np.random.default_rng(1), places(2000)
    others = dict(zip(rng.choice(2000, 500), drawn(LANDS, 500), strict=True))
    assert Fitted(changed(table, "country", others)).suggestions() == {}
    assert Fitted(changed(table, "country", dict.fromkeys(others))).suggestions() == {}


def test_a_trusted_source_outvotes_several_sloppy_ones():
    rng, rows = np.random.default_rng(0), []
    for flight in range(60):
        true = [f"{hour}:{flight:02}" for hour in (6, 9, 12)]
        copied = [*true[:2], f"13:{flight:02}" if flight % 3 == 0 else true[2]]
        for source in range(9):
            times = (
                true if source < 4 else [rng.choice([time, "", f"{time}xq1"], p=[0.6, 0.25, 0.15]) for time in true[:2]]
            )
            rows.append([f"F{flight:02}", f"site {source}", *times[:2], (true if source < 4 else copied)[2]])
    table = pl.DataFrame(rows, ["flight", "source", "boards", "leaves", "lands"], orient="row")
    found = {row: s.suggestion for (row, column), s in Fitted(table).suspects().items() if column == "lands"}
    wrong = {row: f"12:{row // 9:02}" for row in range(len(rows)) if rows[row][4].startswith("13")}
    assert found.items() <= wrong.items()
    assert len(found) >= 0.95 * len(wrong)


def test_later_rows():
    views = Fitted(places(), roles={"city": "identifier"})
    later = {"city": ["lyon", "Oslo", None], "country": ["Peru"] * 3, "spend": [0.5] * 3}
    assert views.suggestions(later) == {0: "France"}
    assert views.suggestions({"country": ["Peru"], "spend": [0.5]}) == {}


def test_keys_that_the_sample_lacks_are_counted_in_one_pass_however_it_is_cut():
    table = pl.DataFrame(customers(3000, 30_000))
    row = table["customer"].is_in(table["customer"][::30].implode()).arg_min()
    table[row, "country"] = "Tuvalu"
    whole, cut = (Fitted(table, step=30, batch_rows=size) for size in (30_000, 7001))
    assert table["customer"][row] not in table["customer"][::30]
    [suspect] = cut.flagging(table[row])
    assert suspect.evidence.expected() == LANDS[int(table["customer"][row][-6:]) % 5]
    assert whole.saved() == cut.saved()
    assert cut.scan.passes == 1


def test_no_pass_without_a_dependency():
    table = pl.DataFrame(places(2000) | {"country": drawn(LANDS, 2000)})
    assert Fitted(table.drop("spend"), step=4).scan.passes == 0


def test_the_caps_hold_and_do_not_depend_on_the_batches(monkeypatch):
    monkeypatch.setattr(tally, "MOST_ENTRIES", 200)
    monkeypatch.setattr(tally, "MOST_KEYS", 50)
    table = pl.DataFrame(customers(500, 5000))
    whole, cut = (Fitted(table, step=5, batch_rows=size) for size in (5000, 333))
    assert whole.saved() == cut.saved()
    assert [len(each.groups) for each in cut.view.expectations if each.family == "follows"] == [50]


@pytest.mark.parametrize(("n", "n_columns", "seed"), [(150, 4, 0), (3000, 40, 1)])
def test_a_label_that_is_wrong_for_the_measurements(n, n_columns, seed):
    rng, kinds = np.random.default_rng(seed), np.arange(n) % 3
    numbers = rng.normal(size=(n, n_columns)) + 5 * kinds[:, None]
    table = pl.DataFrame(numbers).to_dict(as_series=False) | {"Sorte": [("Gala", "Boskop", "Elstar")[k] for k in kinds]}
    assert Fitted(table).suggestions() == {}
    found = Fitted(changed(table, "Sorte", {0: "Elstar", 1: "Gala"})).suspects()
    assert {cell: s.suggestion for cell, s in found.items()} == {(0, "Sorte"): "Gala", (1, "Sorte"): "Boskop"}
    assert (0, "Sorte") not in Fitted(changed(table, "column_0", {0: 14.0})).suspects()


def test_classes_that_overlap_have_no_wrong_labels():
    rng, kinds = np.random.default_rng(0), np.arange(5000) % 2
    numbers = rng.standard_t(5, size=(5000, 3)) + 2 * kinds[:, None]
    assert Fitted(pl.DataFrame(numbers).with_columns(kind=pl.Series(["cat", "dog"]).gather(kinds))).suggestions() == {}


@pytest.fixture
def saved_customers(tmp_path):
    table = pl.DataFrame(customers(40, 600) | {"spend": np.random.default_rng(0).random(600)})
    table = table.with_columns(mail=pl.col("customer") + "@example.org", note=pl.lit("PRIVATE") + pl.col("country"))
    roles = {"customer": "identifier", "mail": "identifier", "note": "ignore"}
    AutoODGA(roles=roles).fit(table).save(tmp_path / "model.odga")
    return table, tmp_path / "model.odga"


def test_a_saved_model_keeps_no_identifier(saved_customers):
    with zipfile.ZipFile(saved_customers[1]) as archive:
        content = b"".join(map(archive.read, archive.namelist())).lower()
    assert b"secret" not in content
    assert b"private" not in content


def test_a_saved_model_repairs_later_rows(saved_customers):
    table, path = saved_customers
    model, right = odga.load(path), table["country"][:2].to_list()
    later = table[:2].with_columns(country=pl.Series([right[0][0] + right[0], LANDS[LANDS.index(right[1]) - 1]]))
    assert model.suspect_cells(later)["suggestion"].to_list() == right
    assert model.predict(later).tolist() == [-1, -1]
    assert model.outlier_score(later).tolist() == pytest.approx([model.outlier_score(later[row])[0] for row in (0, 1)])


def test_many_hashes_are_placed_as_a_few_are():
    rng = np.random.default_rng(0)
    pool = rng.integers(2**64, size=600, dtype=np.uint64)
    known, hashes = np.sort(pool[:400]), rng.choice(pool, 20_000)
    places = {key: place for place, key in enumerate(known.tolist())}
    assert tally.places_among(known, hashes).tolist() == [places.get(key, -1) for key in hashes.tolist()]


def test_a_value_that_under_half_of_a_keys_rows_share_is_no_rule():
    """Each technique has one artist. But the first is anybody's, and the second has a stray."""
    techniques = np.arange(1200) // 20
    artists = techniques.copy()
    artists[7:21] = np.arange(100, 114)
    table = pl.DataFrame({"technique": [f"T{each}" for each in techniques], "artist": [f"A{each}" for each in artists]})
    model = AutoODGA().fit(table).fitted_
    [rule] = (each for each in model.table_views.expectations if each.family == "follows" and each.column == "artist")
    misfits = rule.read(CellRows(TableCells(model.encoder.schema, table)), "artist").misfit
    assert np.flatnonzero(misfits > ODD).tolist() == [20]


@pytest.mark.parametrize(("nights", "objects"), [("blank too", False), ("filled instead", False), ("unrelated", True)])
def test_blanks_that_go_with_those_of_another_column_are_meant(nights, objects):
    rows = np.arange(1000)
    has_nights = {"blank too": rows % 13 > 0, "filled instead": rows % 13 == 0, "unrelated": rows % 11 > 0}[nights]
    table = changed(places(1000), "country", dict.fromkeys(range(0, 1000, 13)))
    views = Fitted(table | {"nights": pl.Series(rows % 7).set(pl.Series(~has_nights), None)})
    [follows] = (each for each in views.view.expectations if each.family == "follows" and each.column == "country")
    assert (follows.read(CellRows(views.cells()), "country").misfit[0] > 0) == objects
