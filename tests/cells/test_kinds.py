"""One made-up table for each kind of error that real fixes often have, and for how causes rank."""

import numpy as np
import polars as pl
import pytest
from context_cases import dates, labels
from wrong_cells import drawn, planted

from odga import AutoODGA

N = 400


def checked(columns, **parameters):
    table = pl.DataFrame(columns, strict=False)
    model = AutoODGA(**parameters).fit(table)
    flagged = np.flatnonzero(model.predict(table) == -1).tolist()
    return model, table, flagged


def words(rng, n=N):
    return ["".join(rng.choice(list("abdeiklmnorstu"), rng.integers(4, 9))) for _ in range(n)]


def misspelt_word(rng):
    names = [
        f"{maker} {word}" for maker, word in zip(drawn(["Seagate", "Toshiba", "Lenovo"], N), words(rng), strict=True)
    ]
    return {"item": planted(names, {9: "Segaate Makara"})}, "item"


def letter_case(rng):
    return {"station": planted([word.title() for word in words(rng)], {9: "PETANGE"})}, "station"


def code_read_as_a_date(rng):
    return {"gene": planted([f"GN{number}" for number in rng.permutation(9000)[:N] + 1000], {9: "2-Sep"})}, "gene"


def spreadsheet_error(rng):
    return {"margin": planted(list(map(str, rng.normal(9, 2, N).round(2))), {9: "#VALUE!"})}, "margin"


def wrong_year(rng):
    days = np.arange(N) // 4 + 365 * (np.arange(N) == 9)
    return {"day": dates(days), "cases": 100 + 9 * np.arange(N) + rng.integers(5, size=N)}, "day"


def falling_total(rng):
    total = rng.poisson(np.geomspace(20, 900, N)).cumsum()
    total[9] = total[8] // 2
    return {"day": dates(np.arange(N)), "total": total}, "total"


def day_of_another_date(rng):
    days = pl.Series(dates(np.arange(N)))
    return {"date": days, "day": days.dt.day().to_numpy() + (np.arange(N) == 9)}, "day"


def part_above_its_whole(rng):
    whole = rng.lognormal(3, 0.8, N).round(2)
    return {"whole": whole, "part": (whole * np.where(np.arange(N) == 9, 1.5, rng.uniform(0.2, 1, N))).round(2)}, "part"


def share_above_1(rng):
    return {"share": planted(rng.beta(2, 1, N).round(3), {9: 1.37})}, "share"


@pytest.mark.parametrize(
    "make",
    [
        misspelt_word,
        letter_case,
        code_read_as_a_date,
        spreadsheet_error,
        wrong_year,
        falling_total,
        day_of_another_date,
        part_above_its_whole,
        share_above_1,
    ],
)
def test_the_row_is_flagged_and_its_reason_names_the_column(make):
    rng = np.random.default_rng(0)
    columns, column = make(rng)
    roles = {"item": "category"} if column == "item" else None
    model, table, flagged = checked(columns | {"x": rng.uniform(size=N).round(2)}, roles=roles)
    assert 9 in flagged
    assert len(flagged) <= 3
    assert f"{column} is" in model.reasons(table[9])[0]


def test_a_table_of_only_names_and_codes_is_checked():
    codes = [
        word[:3].upper() + chr(65 + row % 26)
        for row, word in enumerate(sorted(set(words(np.random.default_rng(0), 150))))
    ]
    codes = list(dict.fromkeys(codes))
    model, table, flagged = checked({"name": labels("", np.arange(len(codes))), "code": planted(codes, {9: codes[8]})})
    assert flagged == [8, 9]
    assert "it stands in 2 rows" in model.reasons(table[9])[0]


def test_an_amount_whose_name_ends_in_num_is_a_number():
    rng = np.random.default_rng(0)
    model, *_ = checked({"cases_num": rng.lognormal(8, 1, N).round(), "invoice_num": rng.integers(10**4, 10**6, N)})
    assert model.roles_ == {"cases_num": "number", "invoice_num": "identifier"}


def test_a_recurring_cause_ranks_below_a_lone_error_of_its_kind():
    rng = np.random.default_rng(0)
    depth, salt = rng.normal(60, 9, (2, N)).round(1)
    depth[:30], salt[99] = -999, -999
    model, table, flagged = checked({"depth": depth, "salt": salt})
    assert {*range(30), 99} <= set(flagged)
    assert model.outlier_score(table).argmax() == 99


def test_a_second_date_format_is_listed_and_flags_no_row():
    days = pl.Series(dates(np.random.default_rng(0).integers(700, size=N)))
    texts = [*days[:100].dt.to_string("%d %b %Y"), *days[100:].dt.to_string("%Y-%m-%d")]
    model, table, flagged = checked({"day": texts, "x": np.arange(N) % 50})
    assert flagged == []
    assert model.suspect_cells(table)["row"].to_list() == list(range(100))
    assert model.findings(table).height == 1


def test_a_tables_own_word_for_a_gap_flags_no_row():
    cells = list(map(str, np.random.default_rng(0).normal(50, 8, N).round(1)))
    assert checked({"rain": ["NAC"] * 20 + cells[20:], "x": np.arange(N) % 50})[2] == []
    assert checked({"rain": ["ERROR"] * 20 + cells[20:], "x": np.arange(N) % 50})[2] == list(range(20))


def test_without_contamination_the_fitted_rows_have_no_suspect_cells():
    columns = {"town": planted(drawn(["Hamburg", "Dresden"], N), {9: "Hambrug"}), "x": np.arange(N) % 50}
    for contamination, rows in ("auto", [9]), (0, []):
        model, table, _ = checked(columns, contamination=contamination)
        assert model.suspect_cells(table)["row"].to_list() == rows


def test_many_keys_make_no_outliers_of_noise():
    rng = np.random.default_rng(0)
    keys = {f"k{place}_id": rng.integers(1000, 1400, 3000) for place in range(12)}
    assert len(checked(keys | {f"v{place}": rng.normal(size=3000).round(3) for place in range(3)})[2]) < 30
