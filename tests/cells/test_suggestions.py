"""What is suggested for a wrong cell, when that is put in unasked, and how it is worded."""

import re

import numpy as np
import polars as pl
import pytest
from context_cases import labels

from odga import AutoODGA
from odga.cells.edits import is_misspelling
from odga.cells.quantities import Ratio
from odga.cells.slips import TEXT_SLIPS, Cell
from odga.cells.style import Style
from odga.encode.columns import Column

N, ROW = 900, 7


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def fitted(table, column, text):
    table = table.cast(pl.String)
    table[ROW, column] = text
    return AutoODGA().fit(table), table


def suggested(table, column, text):
    """The suggestion for the cell with that text, and whether it is put in."""
    model, table = fitted(table, column, text)
    [(suggestion, apply)] = model.suspect_cells(table).filter(row=ROW, column=column)["suggestion", "apply"].rows()
    return suggestion, apply == "yes"


def reason(table, column, text):
    model, table = fitted(table, column, text)
    return model.reasons(table[ROW])[0]


def test_a_moved_point_keeps_the_digits_that_single_precision_left(rng):
    sites = rng.integers(12, size=N)
    levels = (600 + 8 * sites + rng.normal(0, 1, N)).round(1).astype(np.float32).tolist()
    table = pl.DataFrame({"site": labels("S", sites), "level": [f"{level:.15g}" for level in levels]})
    assert len(table[ROW, "level"]) > 12
    assert suggested(table, "level", f"{levels[ROW] / 10:.15g}")[0] == table[ROW, "level"]


def test_any_digit_is_one_slip_from_any_other(rng):
    people = np.arange(N) // 10
    union = (people % 3 == 1) ^ (rng.random(N) < 0.03)
    table = pl.DataFrame({"person": labels("P", people), "union": union.astype(int), "age": rng.integers(20, 60, N)})
    assert suggested(table, "union", "8") == ("0", False)


@pytest.mark.parametrize(("typed", "is_repaired"), [("emale", False), ("mlae", True)])
def test_a_slip_between_two_spellings_is_not_repaired(rng, typed, is_repaired):
    is_male = (rng.random(N) < 0.75) | (np.arange(N) == ROW)
    height = np.where(is_male, 180, 166) + rng.normal(0, 5, N)
    height[ROW] = 185
    table = pl.DataFrame({"sex": np.where(is_male, "male", "female"), "height": height.round(1)})
    assert suggested(table, "sex", typed) == ("male", is_repaired)


@pytest.mark.parametrize("ticks", [1, 1000])
def test_unix_times_from_before_2001_are_written_like_the_others(rng, ticks):
    table = pl.DataFrame({"timestamp": rng.integers(850_000_000, 1_450_000_000, N) * ticks, "x": rng.normal(size=N)})
    model = AutoODGA(roles={"timestamp": "date"}).fit(table := table.cast(pl.String))
    assert model.suspect_cells(table).is_empty()


@pytest.mark.parametrize("typed", ["Unauthorized access ", " Unauthorized access", "Unauthorized  access"])
def test_a_stray_space_can_be_seen_in_the_reason(rng, typed):
    table = pl.DataFrame({"kind": rng.choice(["Unauthorized access", "Theft", "Loss"], N), "x": rng.normal(size=N)})
    assert reason(table, "kind", typed).startswith(f'kind is "{typed}"; ')


def test_the_reason_names_the_misspelt_word(rng):
    items = rng.choice(["Seagate drive ", "Toshiba drive ", "Lenovo laptop "], N) + rng.integers(300, size=N).astype(
        str
    )
    table = pl.DataFrame({"item": items, "x": rng.normal(size=N)})
    assert '; "Segaate" is probably a typing error for "Seagate"' in reason(table, "item", "Segaate drive 700")


def test_the_usual_range_of_a_count_has_whole_ends(rng):
    links = np.rint(12 - 10 * np.cos(np.arange(N) / 90) + rng.normal(0, 0.6, N)).astype(int)
    table = pl.DataFrame({"day": np.datetime64("2020-01-01") + np.arange(N), "links": links})
    assert re.search(r"rows usually have \d to \d around 2020-01-08$", reason(table, "links", "17"))


def test_two_amounts_that_never_come_near_each_other_have_no_order(rng):
    price = rng.lognormal(3, 1.3, N)
    paid = np.where(rng.random(N) < 0.3, price, price * rng.random(N))
    table = pl.DataFrame({"price": price, "paid": paid, "kg": price * rng.uniform(0.01, 0.2, N)})
    orders = [each.columns for each in AutoODGA().fit(table).fitted_.table_views.relations if each.kind == "order"]
    assert orders == [("price", "paid")]


def sales(rng, usual):
    """Each name has a region of its own, so that a row's region names it."""
    which = np.where(np.arange(N) == ROW, 0, rng.integers(4, size=N))
    names = np.array([usual, "Christian Weber", "Laura Klein", "Jonas Meyer"])
    return pl.DataFrame({"name": names[which], "region": labels("R", which), "amount": rng.normal(90, 9, N).round(2)})


@pytest.mark.parametrize(
    ("usual", "rare", "is_repaired"),
    [
        ("Daniel Fischer", "Daniela Fischer", False),
        ("Zambia", "Gambia", False),
        ("Ireland", "Iceland", False),
        ("Alfisol", "Alisol", False),
        ("Running Shoes Men", "Running Shoes Women", False),
        ("Battery Pack AA", "Battery Pack AAA", False),
        ("Clear*white", "Clear?*white", False),
        ("Michelle", "Michele", False),
        ("X-Large", "XX-Large", False),
        ("Daniel Fischer", "Daneil Fischer", True),
        ("Morgan-Monroe", "Morgan Monroe", True),
    ],
)
def test_a_lone_name_that_may_be_a_sibling_is_suggested_but_not_repaired(rng, usual, rare, is_repaired):
    assert suggested(sales(rng, usual), "name", rare) == (usual, is_repaired)


def test_a_column_of_many_siblings_is_repaired_only_where_a_key_names_the_value(rng):
    """As one of translations is. That the row's numbers suit the usual word shows nothing."""
    is_usual = rng.random(N) < 0.6
    words = np.where(is_usual, "Pagina", "Stranica").astype(object)
    siblings = [f"Pag{vowel}na" for vowel in "aeouy"] + [f"Pagin{ending}" for ending in "eiouybcdfghklmns"]
    words[np.flatnonzero(is_usual)[: len(siblings)]] = siblings
    table = pl.DataFrame({"word": words.tolist(), "width": rng.normal(np.where(is_usual, 40, 60), 2).round(2)})
    cells = AutoODGA().fit(table).suspect_cells(table)
    assert set(cells["value"]) >= set(siblings)
    assert cells["apply"].count() == 0
    keyed = table.with_columns(book=labels("B", rng.integers(10, size=N) + 10 * is_usual))
    assert AutoODGA().fit(keyed).suspect_cells(keyed)["apply"].count() > len(siblings) / 2


def test_a_suggestion_that_a_key_names_is_explained_by_that_key(rng):
    table = sales(rng, "Daniel Fischer")
    assert suggested(table, "name", "Laura Kleni")[0] == "Daniel Fischer"
    assert reason(table, "name", "Laura Kleni").endswith(" have Daniel Fischer")


def test_a_spelling_that_many_rows_share_is_no_typing_error(rng):
    groups = rng.choice(["A+", "A-", "O+", "O-"], 2 * N, p=[0.42, 0.07, 0.43, 0.08])
    table = pl.DataFrame({"blood": groups, "age": rng.integers(18, 90, 2 * N)})
    assert AutoODGA().fit(table).suspect_cells(table).is_empty()


@pytest.mark.parametrize(("typed", "meant"), [("1500 g", "1.5 kg"), ("1234 g", "1.234 kg"), ("9 lb", "4.08 kg")])
def test_a_conversion_is_not_rounded_away(rng, typed, meant):
    table = pl.DataFrame({"weight": [f"{kg} kg" for kg in rng.integers(1, 12, N)], "x": rng.normal(size=N)})
    assert suggested(table, "weight", typed)[0] == meant


@pytest.mark.parametrize(
    ("typed", "is_repaired"),
    [("17 March 1968", True), ("1968-03-17", True), ("17-Mar-38", False), ("Q2 1968", False), ("May 1968", False)],
)
def test_a_repair_invents_no_day_and_no_century(rng, typed, is_repaired):
    days = pl.Series(np.datetime64("1930-01-01") + rng.integers(22_000, size=N)).dt.to_string("%d/%m/%Y")
    assert suggested(pl.DataFrame({"born": days, "x": rng.normal(size=N)}), "born", typed)[1] == is_repaired


@pytest.mark.parametrize(
    ("draw", "code", "is_blanked"),
    [
        (lambda rng: rng.lognormal(4, 0.7, N).round(2), "9999", False),
        (lambda rng: rng.lognormal(4, 0.7, N).round(2), "-999", True),
        (lambda rng: 9 + 10 * rng.integers(2, 20, N), "999", False),
        (lambda rng: rng.integers(18, 90, N), "999", True),
        (lambda rng: rng.uniform(-78, -73, N).round(1), "-99", False),
    ],
)
def test_a_code_that_may_be_an_amount_is_not_blanked(rng, draw, code, is_blanked):
    table = pl.DataFrame({"amount": draw(rng), "x": rng.normal(size=N)})
    assert suggested(table, "amount", code) == ("", is_blanked)


@pytest.mark.parametrize("fee", [5, 10, -10, 100])
def test_a_fee_is_no_mistyped_digit(rng, fee):
    price, quantity = rng.choice([12.9, 14.5, 31, 49.9, 62], N), rng.integers(2, 10, N)
    total = price * quantity + fee * (np.arange(N) % 150 == 0)
    table = pl.DataFrame({"price": price, "quantity": quantity, "total": total.round(2)})
    cells = AutoODGA().fit(table).suspect_cells(table)
    assert len(cells.filter(column="total")) >= 3
    assert cells.filter(apply="yes").is_empty()


def test_a_round_number_may_be_ten_times_another(rng):
    drug = np.where(np.arange(N) == ROW, 0, rng.integers(5, size=N))
    table = pl.DataFrame({"drug": labels("D", drug), "mg": np.array([10, 25, 40, 250, 500])[drug]})
    assert suggested(table, "mg", "100") == ("10", False)


@pytest.mark.parametrize(("typed", "is_repaired"), [("2 h", True), ("1.30 h", False)])
def test_a_fraction_of_an_hour_may_be_minutes(rng, typed, is_repaired):
    table = pl.DataFrame({"took": [f"{n} min" for n in rng.integers(30, 200, N)], "x": rng.normal(size=N)})
    assert suggested(table, "took", typed)[1] == is_repaired


@pytest.mark.parametrize(
    ("typed", "is_repaired"), [("15.03.2024 13:30", True), ("2024-03-15", False), ("2024-03-15T13:30:00Z", False)]
)
def test_a_repair_invents_no_midnight_and_drops_no_zone(rng, typed, is_repaired):
    moments = pl.Series(np.datetime64("2024-01-01", "ms") + 60_000 * rng.integers(300_000, size=N))
    table = pl.DataFrame({"at": moments.dt.to_string("%F %T"), "x": rng.normal(size=N)})
    assert suggested(table, "at", typed)[1] == is_repaired


@pytest.mark.parametrize("form", ["%Y-%m-%d", "%d.%m.%Y"])
@pytest.mark.parametrize("others", [[], ["25/03/2019", "1900-01-01", "2109-03-04"]])
def test_a_day_that_does_not_exist_is_certainly_wrong(rng, form, others):
    days = pl.Series(np.datetime64("2010-01-01") + rng.integers(4000, size=N)).dt.to_string(form)
    table = pl.DataFrame({"hired": [*days[len(others) :], *others], "x": rng.normal(size=N)})
    model, table = fitted(table, "hired", form.replace("%Y", "2019").replace("%m", "02").replace("%d", "30"))
    assert model.suspect_cells(table).filter(row=ROW)["kind", "confidence"].rows() == [("unreadable", 1)]
    assert model.reasons(table[ROW])[0].endswith("; there is no such date")


def test_a_salary_that_recurs_among_payments_is_no_duplicate(rng):
    amounts = np.where(np.arange(300) % 30 == 0, 1500, -rng.lognormal(3.5, 0.6, 300).round(2))
    table = pl.DataFrame({"day": np.datetime64("2024-01-01") + np.arange(300), "amount": amounts})
    assert AutoODGA().fit(table).suspect_cells(table).filter(kind="duplicate").is_empty()


@pytest.mark.parametrize("detected", [0.02, 0.1, 0.3])
def test_a_measurement_is_no_odd_format_among_limits_of_detection(rng, detected):
    levels = [f"{0.05 + rng.exponential(0.1):.2f}" if rng.random() < detected else "<0.05" for _ in range(N)]
    table = pl.DataFrame({"atrazine": levels, "x": rng.normal(size=N)})
    model = AutoODGA(roles={"atrazine": "number"}).fit(table)
    assert model.suspect_cells(table).filter(kind="format").is_empty()


def test_no_change_amid_rises_and_falls_is_no_code(rng):
    changes = np.where(rng.random((4, 290)) < 0.12, 0, rng.normal(0.004, 0.005, (4, 290)))
    table = pl.DataFrame(list(changes))
    assert AutoODGA().fit(table).suspect_cells(table).filter(kind="code for unknown").is_empty()


def test_a_letter_after_a_number_is_no_misspelling():
    assert not is_misspelling("495S", "495")
    assert is_misspelling("3595x", "35957")


def listed(table):
    return AutoODGA().fit(table).suspect_cells(table)


def town_names(rng):
    syllables = [first + second for first in "bdgklmnprst" for second in "aeiou"]
    return ["".join(rng.choice(syllables, rng.integers(2, 5))).title() for _ in range(2 * N)]


def test_where_many_names_have_an_accent_a_rare_one_is_proper(rng):
    accents = list("áàâäãåāąçćčďéèêëēęěğíìîïīłńñňóòôöõøőřśşšťúùûüūůűýźżž")
    towns = [name[:2] + rng.choice(accents) + name[3:] if rng.random() < 0.2 else name for name in town_names(rng)]
    assert len(listed(pl.DataFrame({"town": towns, "height": rng.normal(300, 40, 2 * N).round()}))) <= 2


def test_a_lone_accent_among_plain_codes_is_listed(rng):
    codes = ["".join(rng.choice(list("ABCDEFGHKLMN"), 5)) for _ in range(N)]
    codes[ROW] = "ABÉDK"
    assert listed(pl.DataFrame({"code": codes, "size": rng.normal(50, 5, N).round()}))["row"].to_list() == [ROW]


def test_small_numbers_have_more_decimals_where_all_are_rounded_to_so_many_digits(rng):
    incomes = np.append(rng.uniform(500, 25_000, 2 * N - 20), rng.uniform(10, 500, 20))
    table = pl.DataFrame({"income": [f"{each:.7g}" for each in incomes], "age": rng.integers(20, 60, 2 * N)})
    assert listed(table).is_empty()


@pytest.mark.parametrize("gap", ["", " "])
def test_runners_who_take_over_an_hour_are_not_strange(rng, gap):
    times = rng.normal(3100, 400, N).astype(int).tolist()
    texts = [gap + f"{each // 3600}:{each // 60 % 60:02}:{each % 60:02}".removeprefix("0:") for each in times]
    model, table = fitted(pl.DataFrame({"time": texts, "age": rng.integers(18, 70, N)}), "time", gap + "5:12")
    assert np.flatnonzero(model.predict(table) == -1).tolist() == [ROW]
    assert re.search(r"\b[34]\d:\d\d to (5\d|1:0\d):\d\d$", model.reasons(table[ROW])[0])


def test_no_decimal_mark_is_suggested_that_leaves_a_cell_unreadable(rng):
    table = pl.DataFrame({"weight": rng.normal(50, 5, N).round(1), "age": rng.integers(18, 70, N)})
    assert suggested(table, "weight", "4,21,5") == (None, False)
    assert suggested(table, "weight", "52,5") == ("52.5", True)


def test_a_moved_point_keeps_all_seventeen_digits(rng):
    sites = rng.integers(12, size=N)
    shares = (0.2 + sites / 20 + rng.normal(0, 0.004, N)).astype(np.float32).astype(float)
    table = pl.DataFrame({"site": labels("S", sites), "share": shares})
    right = f"{shares[ROW]!s}"
    assert len(right) > 17
    assert suggested(table, "share", f"{right[2:4]}.{right[4:]}")[0] == right


def test_of_a_broken_sum_one_cell_is_listed_so_that_approving_mends_it(rng):
    parts = {name: rng.integers(100, 900, N) for name in ("north", "south", "west")}
    table = pl.DataFrame(parts | {"total": sum(parts.values())})
    rows = np.arange(0, N, 60)
    table[rows, "total"] = table["total"][rows] + rng.choice([100, 200, 300], len(rows))
    cells = listed(table).filter(pl.col("row").is_in(rows))
    assert len(cells) == cells["row"].n_unique() > 0


def test_a_name_may_start_with_an_accented_capital(rng):
    towns = [name.replace("e", "é") if rng.random() < 0.3 else name for name in town_names(rng)]
    towns[ROW] = "Écausine"
    assert ROW not in listed(pl.DataFrame({"town": towns, "height": rng.normal(300, 40, 2 * N).round()}))["row"]


@pytest.mark.parametrize(
    ("text", "words"), [("Bado ", "end with a space"), ("`Bado", 'hold "`"'), ("Ba  Do", "hold two spaces in a row")]
)
def test_the_reason_names_the_odd_character(rng, text, words):
    towns = [f"{name} {name[::-1].title()}" if rng.random() < 0.4 else name for name in town_names(rng)]
    table = pl.DataFrame({"town": towns, "height": rng.normal(300, 40, 2 * N).round()})
    assert f"few other cells of the column {words}" in reason(table, "town", text)


def test_a_short_name_two_edits_from_another_is_no_typing_error(rng):
    table = pl.DataFrame({"city": rng.choice(["Lima", "Osaka", "Bergen", "Nantes"], N), "size": rng.normal(50, 5, N)})
    assert "typing error" not in reason(table, "city", "Ōita")


def test_zero_is_no_code_where_it_is_a_count_like_the_others(rng):
    games = rng.integers(40, size=N)
    table = pl.DataFrame({"games": games, "runs": np.maximum(3 * games + rng.integers(-6, 4, N), 0)})
    table[ROW, "games"] = 35
    model, table = fitted(table, "runs", "0")
    assert model.predict(table)[ROW] == -1
    assert "code for unknown" not in model.suspect_cells(table)["kind"]


def test_a_count_along_which_a_curve_runs_is_named(rng):
    visits, patients = np.divmod(np.arange(N), 30)
    weights = 60 + patients + 10 * np.sin(visits / 5 + patients) + rng.normal(0, 0.1, N)
    table = pl.DataFrame({"patient": labels("P", patients), "visit": visits + 1, "weight": weights.round(2)})
    assert reason(table.reverse(), "weight", "71.5").endswith("where visit is about 30")


@pytest.mark.parametrize(("has_long_tail", "is_blanked"), [(False, True), (True, False)])
def test_9999_may_be_an_amount(rng, has_long_tail, is_blanked):
    values = rng.lognormal(3.3, 0.6, N) if has_long_tail else rng.normal(40, 5, N)
    table = pl.DataFrame({"value": values.round(2), "hour": rng.integers(8, 18, N)})
    assert suggested(table, "value", "9999") == ("", is_blanked)


@pytest.mark.parametrize(("years", "is_repaired"), [(1, False), (-1, True)])
def test_a_year_is_repaired_only_where_the_row_cannot_have_it(rng, years, is_repaired):
    starts = pl.Series(np.datetime64("2022-01-01") + rng.integers(200, size=N))
    table = pl.DataFrame({"start": starts, "end": starts.dt.offset_by("30d"), "fee": rng.normal(50, 5, N).round()})
    wrong = table["end"].dt.offset_by(f"{years}y")[ROW]
    assert suggested(table, "end", str(wrong)) == (str(table[ROW, "end"]), is_repaired)


@pytest.mark.parametrize(
    ("unit", "label", "meant"),
    [("mg/L", "mg/dL", []), ("$", "CAD", []), ("patients", "patiemts", ["7 patients"]), ("kg", "", ["7 kg"])],
)
def test_another_label_is_not_taken_for_the_columns(unit, label, meant):
    cell = Cell(f"7 {label}", Column("level", "number"), Style(after=f" {unit}"))
    assert list(TEXT_SLIPS["label"].undo(cell)) == meant


def births(rng):
    days = np.datetime64("1940-01-01") + rng.integers(20_000, size=N)
    return pl.DataFrame({"born": days, "height": rng.normal(170, 8, N).round()})


def test_a_year_of_two_digits_gets_its_columns_century(rng):
    assert suggested(births(rng), "born", "14 Mar 48") == ("1948-03-14", False)


def test_a_birth_decades_after_all_others_is_flagged(rng):
    model, table = fitted(births(rng), "born", "2025-03-14")
    assert model.predict(table)[ROW] == -1


def test_no_suggestion_breaks_a_formula_that_its_row_keeps(rng):
    items, quantities = rng.integers(3, size=N), rng.integers(1, 4, N)
    quantities[ROW], items[ROW] = 111, 0
    prices = np.array([9, 29, 49])[items]
    table = pl.DataFrame({"item": labels("", items), "n": quantities, "price": prices, "total": quantities * prices})
    assert listed(table)["suggestion"].null_count() == len(listed(table))


def test_a_rounded_product_is_told_as_it_was_worked_out(rng):
    net, rate = rng.lognormal(6, 1, N).round(2), rng.choice([5, 7, 19], N)
    model = AutoODGA().fit(pl.DataFrame({"net": net, "rate": rate, "tax": (net * rate / 100).round(2)}))
    assert "The formula tax = 0.01 × net × rate is checked" in model.fitted_.lessons


def test_a_reason_has_its_columns_decimal_mark(rng):
    table = pl.DataFrame({"level": [f"{each:.2f}".replace(".", ",") for each in rng.normal(7, 0.2, N)]})
    assert re.search(r"6,\d+ to 7,\d+$", reason(table.with_columns(x=rng.integers(9, size=N)), "level", "48,25"))


def test_an_address_is_odd_for_what_it_lacks_and_not_for_being_the_longest(rng):
    lengths = [*rng.integers(3, 14, (N - 1, 2)), (14, 14)]
    names = (".".join("".join(rng.choice(list("abdeklmo"), n)) for n in own) for own in lengths)
    mails = [f"{name}{row}@example.org" for row, name in enumerate(names, 100)]
    table = pl.DataFrame({"mail": mails, "height": rng.normal(300, 40, N).round()})
    assert not len(listed(table))
    assert reason(table, "mail", "bado.lemi107example.org").endswith('nearly all other cells of the column hold "@"')


def test_a_level_that_a_blank_nearly_always_tells_flags_its_row(rng):
    has_left = rng.random(N) < 0.12
    left = pl.Series(np.datetime64("2020-01-01") + rng.integers(2000, size=N)).set(pl.Series(~has_left), None)
    table = pl.DataFrame({"left": left, "status": np.where(has_left, "gone", "active"), "pay": rng.normal(50, 5, N)})
    model, table = fitted(table, "status", "active" if has_left[ROW] else "gone")
    assert model.predict(table)[ROW] == -1


def test_the_one_row_that_breaks_a_firm_order_is_flagged(rng):
    major = rng.lognormal(0.5, 0.6, 3 * N).round(2)
    table = pl.DataFrame({"major": major, "minor": (major * np.minimum(rng.uniform(0.3, 1.2, 3 * N), 1)).round(2)})
    model, table = fitted(
        table.with_columns(kind=labels("", rng.integers(3, size=3 * N))), "minor", f"{major[ROW] * 1.2:.2f}"
    )
    assert model.predict(table)[ROW] == -1
    assert "above major" in model.reasons(table[ROW])[0]


@pytest.mark.parametrize(
    ("column", "shown"),
    [(Column("a", "date"), ["1.07", "1,230"]), (Column("a", "number", decimal=","), ["1,07", "1.230"])],
)
def test_a_ratio_is_a_plain_number_with_its_columns_marks(column, shown):
    assert [Ratio(("a", "b")).show(value, column) for value in (1.0702, 1234.0)] == shown


def test_no_unit_turns_a_count_into_zero(rng):
    visits = rng.poisson(0.1, N)
    visits[ROW] = 14
    table = pl.DataFrame({"visits": visits, "age": rng.integers(20, 70, N), "sex": rng.choice(["f", "m"], N)})
    [(row, suggestion, kind)] = AutoODGA().fit(table).suspect_cells(table)["row", "suggestion", "kind"].rows()
    assert row == ROW
    assert (suggestion, kind) != ("0", "unit")


def test_long_comments_are_held_to_no_pattern(rng):
    words = ["".join(rng.choice(list("aeiolnrst"), 5)) for _ in range(200)]
    comments = [" ".join(rng.choice(words, 30)).capitalize() + "." for _ in range(N)]
    comments[ROW], comments[ROW + 1] = f"*** {comments[ROW]}", comments[ROW + 1] + " CafÃ©"
    table = pl.DataFrame({"comment": comments, "stars": rng.integers(1, 6, N)})
    assert AutoODGA().fit(table).suspect_cells(table)["row"].to_list() == [ROW + 1]


def test_a_whole_hour_is_written_like_other_durations(rng):
    minutes = [*rng.normal(100, 20, N - 1).round().astype(int), 1000]
    spelt = [" ".join(f"{n}{unit}" for n, unit in zip(divmod(each, 60), "hm", strict=True) if n) for each in minutes]
    table = pl.DataFrame({"length": spelt, "stars": rng.integers(1, 6, N)})
    assert np.flatnonzero(AutoODGA().fit_predict(table) == -1).tolist() == [N - 1]


def formulas_in(table):
    return [each.columns for each in AutoODGA().fit(table).fitted_.table_views.relations if each.kind == "formula"]


def test_a_sum_is_learnt_from_the_few_rows_that_are_not_all_zero(rng):
    parts = rng.integers(100, 9000, (2, 3000)) * (rng.random((2, 3000)) < 0.02)
    table = pl.DataFrame({"repair": parts[0], "other": parts[1], "total": parts.sum(axis=0)})
    assert formulas_in(table) == [("total", "repair", "other")]


def test_a_steady_column_does_not_stand_in_for_a_quantity_of_one(rng):
    quantity, cost = np.where(rng.random(N) < 0.07, rng.integers(2, 30, N), 1), rng.integers(100, 7000, N)
    county = np.where(cost > 2000, 31_055, rng.integers(31_001, 31_185, N))
    cost = np.where(cost > 2000, cost, cost // 20)
    table = pl.DataFrame({"fips": county, "quantity": quantity, "cost": cost, "total": quantity * cost})
    assert formulas_in(table) == [("total", "quantity", "cost")]
