"""Values that look wrong and are proper, each beside the error that it resembles."""

import re

import numpy as np
import polars as pl
import pytest
from context_cases import dates, labels
from wrong_cells import Fitted

from odga import AutoODGA
from odga.cells.rows import CellRows


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def flagged(table, fitted=None):
    return np.flatnonzero(AutoODGA().fit(table if fitted is None else fitted).predict(table) == -1).tolist()


def repairs(table):
    return AutoODGA().fit(table).suspect_cells(table).filter(apply="yes")["row"].to_list()


def vehicles(rng, kinds):
    is_lorry = np.arange(3000) % 50 == 0
    weight = np.where(is_lorry, rng.normal(9000, 900, 3000), rng.normal(1400, 200, 3000)).round()
    length = np.where(is_lorry, rng.normal(11, 1, 3000), rng.normal(4.3, 0.3, 3000)).round(2)
    return pl.DataFrame({"kind": np.where(is_lorry, kinds[0], rng.choice(kinds[1:], 3000)), "kg": weight, "m": length})


def test_a_few_lorries_are_ordinary_and_a_car_of_their_weight_is_not(rng):
    table = vehicles(rng, ["lorry", "saloon", "estate"])
    table[7, "kg"] = 8900
    found = flagged(table)
    assert 7 in found
    assert len(found) <= 3


@pytest.mark.parametrize("kinds", [["lorry", "saloon", "estate"], [3, 1, 2]])
def test_a_lorry_is_no_car_with_a_slipped_decimal_mark(rng, kinds):
    assert repairs(vehicles(rng, kinds)) == []


def test_an_item_may_cost_999(rng):
    item = rng.integers(0, 12, 600)
    prices = np.array([5, 9, 12, 15, 19, 22, 25, 29, 35, 39, 45, 999])
    assert flagged(pl.DataFrame({"item": labels("", item), "price": prices[item]})) == []


def test_a_heap_of_99_beyond_the_ages_is_listed_but_not_blanked(rng):
    age = np.where(np.arange(800) < 40, 99, rng.integers(18, 66, 800))
    table = pl.DataFrame({"age": age, "height": rng.normal(170, 9, 800).round()})
    assert set(flagged(table)) >= set(range(40))
    assert repairs(table) == []


def test_a_very_common_zero_is_not_blanked(rng):
    discount = np.where(np.arange(1000) < 300, 0, rng.normal(0.24, 0.03, 1000).round(2))
    assert repairs(pl.DataFrame({"discount": discount})) == []


def test_scattered_blanks_break_no_rule(rng):
    team = rng.integers(0, 50, 2000)
    department = [None if row % 33 == 0 else name for row, name in enumerate(labels("", team % 7))]
    department[5] = labels("", np.arange(7))[(team[5] + 1) % 7]
    assert flagged(pl.DataFrame({"team": labels("T", team), "department": department})) == [5]


def test_a_rule_that_a_tidy_table_often_breaks_needs_many_rows(rng):
    family = np.arange(800) // 4
    boat = np.where(np.arange(800) % 16 == 0, rng.integers(0, 30, 800), rng.integers(0, 30, 200)[family])
    table = pl.DataFrame({"family": labels("F", family), "boat": labels("", boat)})
    assert AutoODGA().fit(table).suspect_cells(table).is_empty()


def test_people_who_move_are_not_moved_back(rng):
    person, year = np.divmod(np.arange(6000), 12)
    has_moved = (person % 50 == 0) & (year >= np.where(person % 250 == 0, 11, 9))
    region = (rng.integers(0, 8, 500)[person] + has_moved) % 8
    assert repairs(pl.DataFrame({"person": labels("P", person), "region": labels("", region)})) == []


def test_a_batch_of_invoices_is_no_habit_of_its_weekday(rng):
    def month(start):
        vendor = np.repeat(np.arange(100), 30)
        day = start + rng.integers(0, 14, 100)[vendor] + 14 * (np.arange(3000) % 2)
        return pl.DataFrame({"vendor": labels("", vendor), "day": dates(day)})

    january = month(0)
    january[3, "day"] = january[40, "day"]
    assert flagged(month(28), fitted=january) == []


def test_one_day_of_invoices_is_no_habit_of_its_weekday(rng):
    def month(start):
        vendor = np.repeat(np.arange(100), 30)
        return pl.DataFrame({"vendor": labels("", vendor), "day": dates(start + rng.integers(0, 28, 100)[vendor])})

    january = month(0)
    january[3, "day"] = january[40, "day"]
    assert not any("fall on" in reason for reason in AutoODGA().fit(january).reasons(month(28)))


def test_a_day_off_its_keys_weekly_round_is_found():
    street, week = np.divmod(np.arange(1200), 40)
    day = 7 * week + street % 5 + 2 * (np.arange(1200) == 10)
    assert flagged(pl.DataFrame({"street": labels("", street), "day": dates(day)})) == [10]


def test_two_keys_predict_what_neither_does_alone(rng):
    start, end = rng.integers(0, 6, (2, 2000))
    minutes = (20 * 1.5 ** ((start + end) % 6) * rng.normal(1, 0.03, 2000)).round(1)
    start[9], end[9], minutes[9] = 0, 0, 45
    assert flagged(pl.DataFrame({"from": labels("", start), "to": labels("", end), "minutes": minutes})) == [9]


def test_keys_may_be_numbered_in_the_order_of_their_size(rng):
    key = rng.integers(0, 80, 4000)
    amount = (np.geomspace(10, 3000, 80)[key] * rng.lognormal(0, 0.1, 4000)).round(2)
    key[9], amount[9] = 3, 110
    table = pl.DataFrame({"kreditor": 7000 + key, "betrag": amount})
    assert "kreditor 7003 usually has" in AutoODGA().fit(table).reasons(table[9])[0]


def test_a_birth_after_the_visit_is_found(rng):
    born, seen = rng.integers(-25000, -7000, 500), rng.integers(0, 700, 500)
    born[9] = seen[9] + 300
    assert flagged(pl.DataFrame({"born": dates(born), "seen": dates(seen)})) == [9]


def test_a_lone_exception_in_a_column_of_two_values_is_listed_but_not_repaired(rng):
    attempts = rng.integers(1, 4, 600)
    succeeded = np.where((attempts == 1) & (np.arange(600) != np.argmax(attempts == 1)), "yes", "no")
    table = pl.DataFrame({"attempts": labels("", attempts), "first_succeeded": succeeded})
    assert flagged(table) == [np.argmax(attempts == 1)]
    assert repairs(table) == []


def test_two_products_may_have_one_price(rng):
    product = rng.integers(0, 8, 1500)
    price = (2 * 1.5**product * rng.normal(1, 0.03, 1500)).round(2)
    product[:4], price[:4] = [0, 0, 0, 1], 2.45
    table = pl.DataFrame({"product": labels("", product), "price": price})
    assert "product" not in AutoODGA().fit(table).suspect_cells(table)["column"].to_list()


@pytest.mark.parametrize(
    ("common", "proper", "typo"), [("Томск", "Омск", "Тмоск"), ("Christian", "Christina", "Chrsitian")]
)
def test_a_name_that_differs_at_one_end_is_not_repaired(rng, common, proper, typo):
    names = rng.choice([common, "Katharina", "Wolfgang", "Самара"], 600).tolist()
    assert repairs(pl.DataFrame({"name": [proper, *names], "x": rng.normal(size=601)})) == []
    assert flagged(pl.DataFrame({"name": [typo, *names], "x": rng.normal(size=601)})) == [0]


@pytest.mark.parametrize(
    ("usual", "rare", "is_repaired"),
    [
        ("Goblet", "Golbet", True),
        ("Goblet", "Goblet?", False),
        ("Grade B", "Grade B+", False),
        ("lv", "v", False),
        ("eng", "en", False),
        ("en", "eng", False),
    ],
)
def test_a_short_code_or_a_qualifying_mark_is_no_misspelling_to_repair(usual, rare, is_repaired):
    sites = np.random.default_rng(0).integers(12, size=900)
    kinds = [usual, "Tumbler", "Flask"]
    table = pl.DataFrame({"site": [f"site {at}" for at in sites], "kind": [kinds[at % 3] for at in sites]})
    table[row := int(np.argmax(sites == 0)), "kind"] = rare
    assert AutoODGA().fit(table).repair(table)["kind"][row] == (usual if is_repaired else rare)


def reason_for(rng, usual, shares, rare):
    table = pl.DataFrame({"kind": [rare, *rng.choice(usual, 3000, p=shares)], "x": rng.normal(size=3001).round(2)})
    return AutoODGA().fit(table).reasons(table[0])[0]


def test_a_rare_letter_is_not_called_a_typing_error(rng):
    assert "typing error" not in reason_for(rng, list("adfg"), [0.6, 0.2, 0.1, 0.1], "e")


def test_a_rare_name_is_not_held_to_the_pattern_of_the_commonest(rng):
    assert "written like" not in reason_for(rng, ["Manhattan", "Queens", "Bronx"], [0.8, 0.1, 0.1], "Staten Island")


def test_a_count_is_expected_in_whole_numbers(rng):
    parts = rng.normal(size=(2000, 4)).round(2)
    table = pl.DataFrame(parts).with_columns(count=np.rint(10 + parts.sum(axis=1) + rng.normal(0, 0.3, 2000)))
    fitted = Fitted(table)
    [regression] = (each for each in fitted.view.expectations if each.family == "others")
    reading = regression.read(CellRows(fitted.cells()), "count")
    assert all(re.fullmatch(r"\d+( to \d+)?", reading.remark(row).usual) for row in range(50))


def listed(table):
    return AutoODGA().fit(table).suspect_cells(table)


def test_a_place_that_starts_with_a_distance_has_no_unit(rng):
    towns = rng.choice(["The Geysers", "Cobb", "Mammoth Lakes", "Anza", "Parkfield"], 300)
    parts = zip(rng.integers(1, 30, 300), rng.choice(["N", "NW", "SSE", "W"], 300), towns, strict=True)
    table = pl.DataFrame(
        {"place": [f"{km}km {way} of {town}, CA" for km, way, town in parts], "depth": rng.random(300)}
    )
    assert listed(table).is_empty()


def test_a_level_that_starts_with_a_digit_is_no_number(rng):
    kinds = rng.choice(["1Fam", "2fmCon", "Duplex"], 300, p=[0.93, 0.03, 0.04])
    assert AutoODGA().fit(pl.DataFrame({"kind": kinds, "area": rng.random(300)})).roles_["kind"] == "category"


def test_a_short_code_in_other_capitals_is_another_code(rng):
    grades = rng.choice(["TA", "Gd"], 400, p=[0.9, 0.1]).tolist()
    table = pl.DataFrame({"grade": ["Fa", "TZ", *grades[2:]], "area": rng.random(400)})
    other, slipped = AutoODGA().fit(table).reasons(table[:2])
    assert "typing error" not in other
    assert 'typing error for "TA"' in slipped


def test_a_surname_tells_nothing_of_its_bearer(rng):
    family = rng.permutation(np.arange(900) // 3)
    origin = np.where(rng.random(900) < 0.01, 4, family % 4)
    table = {"origin": labels("origin ", origin), "age": rng.integers(18, 80, 900)}
    keyed, named = (
        Fitted(table | {name: labels("N", family)}).view.expectations for name in ("household", "Last Name")
    )
    assert any(each.context == ("household",) for each in keyed)
    assert not any("Last Name" in each.context for each in named)


def test_a_frequent_surname_foretells_neither_a_level_nor_an_hour(rng):
    family = rng.integers(8, size=900)
    times = [f"{hour:02}:{minute:02}" for hour, minute in zip(3 * family, rng.integers(60, size=900), strict=True)]
    table = {"origin": labels("origin ", family % 4), "arrival": times, "age": rng.integers(18, 80, 900)}

    def consulting(name):
        fitted = Fitted(table | {name: labels("N", family)}).view.expectations
        others = ((each, column) for each in fitted for column in each.columns if column != name)
        return {each.family for each, column in others if name in each.consulted_for(column)}

    assert {"others", "cycle"} <= consulting("household")
    assert not consulting("surname")


def test_terms_that_go_on_may_all_end_at_the_export(rng):
    ends = [f"{day} 00:00:00" for day in np.datetime64("1950-01-01") + rng.permutation(23_000)[:800]]
    table = pl.DataFrame({"end": ends + ["2013-10-01 22:20:10.165196"] * 90, "age": rng.integers(30, 80, 890)})
    assert listed(table).is_empty()


def test_the_price_that_an_article_always_has_is_proper(rng):
    article = np.r_[rng.integers(60, size=1200), [60] * 8]
    prices = np.r_[rng.integers(50, 500, 60), 65_070][article]
    shops = np.r_[article[:1200] * 2 + rng.integers(2, size=1200), 200 + np.arange(8)]
    table = pl.DataFrame({"article": labels("A", article), "shop": labels("S", shops), "price": prices})
    fitted = Fitted(table)
    dependencies = [each for each in fitted.view.expectations if each.family == "follows" and each.column == "price"]
    assert any(each.read(CellRows(fitted.cells()), "price").can_excuse[-8:].all() for each in dependencies)
    assert not flagged(table)


def test_a_day_of_the_month_that_was_seen_once_says_nothing_of_the_next_month(rng):
    hours = (np.datetime64("2025-01-01T00") + np.arange(59 * 24)).astype("M8[ms]")
    table = pl.DataFrame(
        {"time": hours, "pressure": np.repeat(rng.normal(1015, 8, 59), 24) + rng.normal(0, 0.5, len(hours))}
    )
    table = table.with_columns(pl.col("pressure").round(1), day=pl.col("time").dt.day())
    model = AutoODGA().fit(table[: 31 * 24])
    assert np.mean(model.predict(table[31 * 24 :]) == -1) < 0.1
    table[5, "day"] = 9
    assert model.suspect_cells(table[: 31 * 24])["row", "column", "suggestion"].rows() == [(5, "day", "1")]


def test_a_rare_code_among_many_of_its_like_is_no_typing_error(rng):
    codes = [first + second for first in "ABCU" for second in "DEKLS"]
    table = pl.DataFrame({"country": ["UM", "Us", *rng.choice(codes, 2000)], "height": rng.random(2002)})
    rare, slipped = AutoODGA().fit(table).reasons(table[:2])
    assert "typing error" not in rare
    assert 'only its capitals or spaces differ from "US"' in slipped


def test_a_heap_of_minus_one_below_small_and_large_areas_is_a_code(rng):
    areas = np.r_[[-1] * 16, 0.44, 2, 6, 12, 21, 22, rng.lognormal(11, 2.5, 230).round()]
    table = pl.DataFrame({"area": areas, "height": rng.random(len(areas))})
    assert 'probably a code for "unknown"' in AutoODGA().fit(table).reasons(table[0])[0]


def test_seconds_may_repeat_in_a_rush_but_not_amid_quiet(rng):
    seconds = np.r_[rng.choice(10**7, 900, replace=False), rng.integers(20, size=100), [5_000_000] * 4]
    moments = (np.datetime64("2025-01-01T00:00:00") + seconds).astype("M8[ms]")
    fitted = Fitted(pl.DataFrame({"submitted": moments, "height": rng.normal(170, 9, len(seconds))}))
    [unique] = (each for each in fitted.view.expectations if each.family == "unique" and "submitted" in each.columns)
    misfits = unique.read(CellRows(fitted.cells()), "submitted").misfit
    assert np.mean(misfits[900:1000] > 3) < 0.1
    assert (misfits[1000:] > 3).all()
