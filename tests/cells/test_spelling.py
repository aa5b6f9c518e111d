"""Each column is clean as it is made, and has wrong cells only once they are planted."""

import uuid
from datetime import date, datetime, timedelta

import numpy as np
import polars as pl
import pytest
from wrong_cells import Fitted, drawn, planted

from odga import AutoODGA
from odga.cells.suspects import Proof

RNG = np.random.default_rng(0)
LISTED = None  # with any suggestion, or none
TOWNS = ["Hamburg", "Bremen", "Dresden", "Leipzig", "Stuttgart", "München"]
DAYS = [date(2023, 1, 1) + timedelta(int(day)) for day in RNG.integers(0, 700, 500)]
WEIGHTS = RNG.normal(70, 7, 400).round(1)


def written(values, form):
    return [form.format(value) for value in values]


# The clean cells, and for each wrong cell its repair.
CASES = {
    "German towns": (drawn(TOWNS), {"Hambrug": "Hamburg", "Lepzig": "Leipzig", "Munchen": "München"}),
    "case and spaces": (drawn(TOWNS), {"HAMBURG": "Hamburg", " bremen ": "Bremen"}),
    "Russian towns": (drawn(["Москва", "Новосибирск", "Казань"], 90), {"Новосибриск": "Новосибирск"}),
    "French jobs": (drawn(["boulanger", "infirmière", "plombier"], 5000), {"PLOMBEIR": "plombier"}),
    "one value": (["approved"] * 40, {"aproved": "approved"}),
    "yes and no": (drawn(["true", "false"]), {"flase": "false"}),
    "wrong encoding": (drawn(TOWNS), {"KÃ¶ln": "Köln", "W\ufffdrzburg": LISTED}),
    "serials": (
        written(RNG.choice(90_000, 300, replace=False), "INV-{:05}"),
        {"INV-1O234": "INV-10234", "INV-123": LISTED, "IMV-12345": LISTED, "INV-12x345": "INV-12345"},
    ),
    "telephones": (
        [f"({a}) {b}-{c:04}" for a, b, c in RNG.integers(200, 999, (200, 3))],
        {"(212) 55-0134": LISTED, "212.555.0134": LISTED},
    ),
    "plates": (
        [f"{chr(a)}{chr(b)} {a * b % 9000 + 1000}" for a, b in RNG.integers(65, 91, (150, 2))],
        {"A 1234": LISTED},
    ),
    "uuids": ([str(uuid.UUID(bytes=RNG.bytes(16))) for _ in range(100)], {"6f1c-22ab": LISTED}),
    "mail": (written(range(100), "user{}@example.org"), {"ann.example.org": LISTED, "bo@example": LISTED}),
    "ISO dates": (written(DAYS, "{}"), {"25/03/2023": "2023-03-25", "03/04/2023": LISTED, "2023-02-30": LISTED}),
    "German dates": (written(DAYS, "{:%d.%m.%Y}"), {"2023-03-04": "04.03.2023", "01.01.1900": ""}),
    "open ends": (written(DAYS, "{}"), {"9999-12-31": "", "1970-01-01": ""}),
    "decimal comma": (written(WEIGHTS, "{}"), {"71,5": "71.5", "7b1.5": LISTED}),
    "kilograms": (written(WEIGHTS, "{} kg"), {"154.3 lb": "70.0 kg", "68500 g": "68.5 kg", "70 cm": LISTED}),
    "dollars": (written(WEIGHTS, "${:.2f}"), {"€70.00": LISTED, "70%": LISTED}),
    "heights": (written(RNG.normal(171, 8, 200), "{:.1f}"), {"1725": "172.5", "1.725": "172.5", "17.2": LISTED}),
    "ages": (written(RNG.integers(18, 80, 300), "{}"), {"999": "", "-1": "", "-99": ""}),
    "temperatures": (written(RNG.normal(3, 8, 300), "{:.1f}"), {"-999.9": "", "9999": ""}),
    "pulses": (written(RNG.normal(72, 9, 300), "{:.0f}"), {"0": ""}),
}


@pytest.mark.parametrize(("cells", "repairs"), CASES.values(), ids=CASES)
def test_wrong_cells_are_found_and_their_clean_twin_is_left_alone(cells, repairs):
    filler = np.random.default_rng(1).random(len(cells))
    assert Fitted({"a": cells, "b": filler}).suggestions() == {}
    views = Fitted({"a": planted(cells, dict(enumerate(repairs))), "b": filler})
    found = views.suggestions()
    assert sorted(found) == list(range(len(repairs)))
    assert all(found[row] == right for row, right in enumerate(repairs.values()) if right is not LISTED)


@pytest.mark.parametrize("case", ["German towns", "serials", "mail", "open ends", "kilograms", "heights", "ages"])
def test_errors_that_first_appear_later_are_found(case):
    cells, repairs = CASES[case]
    later = Fitted({"a": cells}).suspects({"a": [*repairs, cells[0]]})
    assert sorted(later) == [(row, "a") for row in range(len(repairs))]
    assert all(later[row, "a"].suggestion == right for row, right in enumerate(repairs.values()) if right is not None)


PROPER = {
    "countries": [*drawn(["Australia", "Iraq", "Niger", "Slovakia"]), "Austria", "Iran", "Nigeria", "Slovenia"],
    "Austria alone": [*drawn(["Australia", "Brazil"]), "Austria"],
    "types": [*drawn(["Type I", "Gestational"]), "Type II"],
    "plans": [*drawn(["Plan A", "Plan B"]), "Plan C"],
    "blood groups": [*drawn(["A+", "O+", "B+", "AB+"]), "AB-", "O-"],
    "Y and N": drawn([*"NNNNNY"], 2000),
    "sexes": ["female"] * 300 + ["male"] * 2,
    "first names": [*drawn(["Daniel", "Maria", "Paul", "Julian"]), "Daniela", "Mario", "Paula", "Juliana"],
    "Chinese cities": [*drawn(["南京市", "上海市", "广州市"]), "北京市"],
    "models": [*drawn(["iPhone 14", "iPhone 13", "Pixel 7"]), "iPhone 15", "Pixel 7a"],
    "a counter that grows": written(range(100, 1010), "T-{}"),
    "a counter from one": written(range(1, 2000), "order_{}"),
    "two kinds of code": written(range(100, 400), "A-{}") + written(range(1000, 1020), "{}/B"),
    "house numbers": [f"{number} {town} Road" for number, town in zip(range(1, 601), drawn(TOWNS), strict=True)],
    "whole seconds": [str(datetime(2024, 1, 1) + timedelta(seconds=n * 977.001)) for n in range(400)],
    "months by name": written(DAYS, "{0.day} {0:%B %Y}"),
    "thousands": [*written(RNG.lognormal(5, 1, 400), "${:,.2f}"), "($12.50)", "-$3.00"],
    "plurals": ["1 day", *written(RNG.integers(2, 60, 300), "{} days")],
    "limits of detection": [*written(WEIGHTS, "{}"), "<50"],
    "rain": np.where(RNG.random(900) < 0.1, RNG.gamma(1, 6, 900), 0).round(1),
    "no income": np.where(RNG.random(900) < 0.2, 0, RNG.lognormal(10, 0.7, 900)).round(),
    "counts": np.where(RNG.random(900) < 0.2, 0, RNG.poisson(12, 900)),
    "a mild winter": [*RNG.normal(12, 4, 500).round().clip(0), -1.0],
    "votes": drawn([-1, 0, 1]),
    "prices": [*RNG.lognormal(4.5, 1, 500).round(), 99.0, 999.0],
    "births": [str(date(1930, 1, 1) + timedelta(int(day))) for day in RNG.integers(0, 25_000, 400)] + ["1970-01-01"],
}


@pytest.mark.parametrize("cells", PROPER.values(), ids=PROPER)
def test_proper_values_are_left_alone(cells):
    assert Fitted({"a": cells, "b": np.random.default_rng(1).random(len(cells))}).suggestions() == {}


@pytest.mark.parametrize("cells", PROPER.values(), ids=PROPER)
def test_proper_values_are_never_changed(cells):
    table = pl.DataFrame({"a": cells, "b": np.random.default_rng(1).random(len(cells))})
    assert AutoODGA().fit(table).repair(table).equals(table)


def test_a_rare_name_with_a_code_of_its_own_is_proper():
    countries = drawn(["Columbia", "Portugal", "Thailand"])
    codes = [country[:2] for country in countries]
    assert Fitted({"land": [*countries, "Columbai"], "code": [*codes, "Co"]}).suggestions().keys() == {600}
    assert Fitted({"land": [*countries, "Columbai"], "code": [*codes, "Zz"]}).suggestions() == {}


def test_a_code_for_unknown_is_found_however_frequent():
    assert Fitted({"depth": [*WEIGHTS, *[-999.0] * 600]}).suggestions() == dict.fromkeys(range(400, 1000), "")


def test_a_column_that_names_no_unit_gets_a_guess_but_no_repair():
    views = Fitted({"weight": ["154.3 lb", *written(WEIGHTS, "{}")]})
    assert views.suggestions() == {0: "70.0"}
    assert views.suspects()[0, "weight"].proof is Proof.NONE


def test_zeros_with_a_cause_are_real():
    days = [date(2023, 1, 2) + timedelta(day) for day in range(400)]
    takings = [0 if day.weekday() == 6 else value for day, value in zip(days, WEIGHTS, strict=True)]
    assert Fitted({"day": days, "takings": takings}).suggestions() == {}
    assert len(Fitted({"day": days, "takings": RNG.permutation(takings)}).suggestions()) == takings.count(0)


def test_a_later_file_may_write_everything_in_another_way():
    views = Fitted({"day": written(DAYS[:400], "{}"), "price": written(WEIGHTS, "{}")})
    assert views.suggestions({"day": written(DAYS[:400], "{:%d %b %Y}"), "price": written(WEIGHTS, "${}")}) == {}


def test_a_date_format_that_the_sample_lacks_is_found():
    views = Fitted({"day": [*written(DAYS, "{}"), "25 March 2023"]}, step=3)
    assert views.suggestions() == {500: "2023-03-25"}


def test_copies_strays_and_words_count_only_in_a_dirty_table():
    rng = np.random.default_rng(2)
    names = ["".join(rng.choice(list("bcdfghjkl"), 9)) + " Primary School" for _ in range(600)]
    table = {
        "reading": planted(rng.random(600), {row: row % 3 + 0.123 for row in range(12)}),
        "grade": planted(drawn([1, 2, 3], seed=1), {row: row * 3 for row in range(20, 32)}),
        "school": planted(
            names, {row: names[row].replace("School", f"Sch{chr(57 + row)}ool") for row in range(40, 60)}
        ),
    }
    assert Fitted(table | {"town": drawn(TOWNS)}).suggestions() == {}
    typos = {100 + row: town[: row % 4 + 1] + "x" + town[row % 4 + 1 :] for row, town in enumerate(drawn(TOWNS, 60))}
    found = Fitted(table | {"town": planted(drawn(TOWNS), typos)}).suspects()
    assert {row for row, _ in found} == {*range(12), *range(20, 32), *range(40, 60), *typos}
    assert found[40, "school"].suggestion == names[40]


def test_a_typing_error_is_not_given_the_commonest_value_of_its_key():
    cities = {"Osaka": "Japan", "Sapporo": "Japan"} | dict.fromkeys(TOWNS[:2], "Germany") | {"Lyon": "France"}
    table = pl.DataFrame({"city": [*cities] * 60, "country": [*cities.values()] * 60})
    table[1, "city"] = "Sapproo"
    assert AutoODGA().fit(table).suspect_cells(table).select("row", "suggestion").rows() == [(1, "Sapporo")]


@pytest.mark.parametrize("mark", [" ", "\u00a0", "\u202f", "\u2009", "'", "."])
def test_a_few_amounts_with_a_thousands_mark_are_written_as_the_rest(mark):
    amounts = np.random.default_rng(0).uniform(20, 1020, 300)
    cells = [f"{amount:_.2f}".replace(".", ",").replace("_", mark) for amount in amounts]
    assert 0 < sum(mark in cell for cell in cells) < 10
    assert Fitted({"amount": cells}).suspects() == {}


def test_a_currency_sign_among_bare_numbers_is_told_in_words():
    cells = planted([f"{weight}" for weight in WEIGHTS], {7: "$70.5"})
    assert Fitted({"weight": cells}).suspects()[7, "weight"].evidence.words.endswith("written like a plain number")


@pytest.mark.parametrize("respelt", [str.upper, "{} ".format])
@pytest.mark.parametrize("every", [30, 10, 5])
def test_other_capitals_or_spaces_are_listed_however_many_cells_have_them(respelt, every):
    towns = drawn(TOWNS, 1500)
    changes = {row: respelt(towns[row]) for row in range(0, 1500, every)}
    assert Fitted({"town": planted(towns, changes)}).suggestions() == {row: towns[row] for row in changes}
