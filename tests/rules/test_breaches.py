"""Which rows break a rule, where a careless reading would say otherwise."""

import polars as pl
import pytest

from odga import AutoODGA, InputError


@pytest.fixture
def breaking(tmp_path):
    def rows(rules, **columns):
        (tmp_path / "rules.toml").write_text(rules)
        (tmp_path / "zips.csv").write_text("zip\n01067\n80331\n")
        table = pl.DataFrame(columns).with_columns(x=pl.int_range(pl.len()) % 7 / 2)
        findings = AutoODGA(rules=tmp_path / "rules.toml").fit(table).findings(table)
        return sorted({row for rows in findings.filter(kind="rule")["rows"] for row in rows})

    return rows


def check(sql):
    return f"[[rules]]\ncheck = '''{sql} '''"


@pytest.mark.parametrize(
    "rules",
    ['[columns.zip]\nvalues = ["01067", "80331"]', '[[rules]]\ncolumn = "zip"\nfound_in = { file = "zips.csv" }'],
)
def test_a_code_that_has_lost_its_zero_is_another(breaking, rules):
    assert breaking(rules, zip=["1067", "80331.0", *["01067", "80331"] * 30]) == [0]


def test_a_padded_number_is_still_among_plain_values(breaking):
    assert breaking("[columns.month]\nvalues = [1, 2]", month=["03", *["01", "02"] * 30]) == [0]


def test_codes_that_differ_in_their_zeros_are_not_the_same(breaking):
    ids = ["0010000", *map(str, range(10_000, 10_060)), "10001"]
    assert breaking('[columns.id]\nrole = "identifier"\n[[rules]]\nunique = ["id"]', id=ids) == [61]


@pytest.mark.parametrize("bound", ["min = 0", "max = 100"])
def test_an_unreadable_cell_keeps_no_bound_and_a_blank_breaks_none(breaking, bound):
    assert breaking(f"[columns.kg]\n{bound}", kg=["ERROR", "", "NA", *map(str, range(60))]) == [0]


@pytest.mark.parametrize("digits", [10, 13, 15, 18])
def test_long_whole_numbers_are_compared_exactly(breaking, digits):
    sent = [10 ** (digits - 1) + 7919 * row for row in range(60)]
    got = [number + (row == 3) for row, number in enumerate(sent)]
    assert breaking(check("sent_id = got_id"), sent_id=list(map(str, sent)), got_id=list(map(str, got))) == [3]


@pytest.mark.parametrize(
    "sql", ["vat = round(net * 0.1, 2)", "ROUND(round(net, 3) / (5 + 5), 2) = vat", "round(net * 10) = vat * 100"]
)
def test_halves_are_rounded_away_from_zero(breaking, sql):
    cents = [sign * (8865 + 10 * row) for row in range(40) for sign in (1, -1)]
    vat = [(each + 5 * (1 if each > 0 else -1)) // 10 / 100 + (row == 3) for row, each in enumerate(cents)]
    assert breaking(check(sql), net=[each / 100 for each in cents], vat=vat) == [3]


@pytest.mark.parametrize("date", ["2025-06-01", "01/06/2025", "01.06.2025", "'01.06.2025'"])
def test_a_date_that_is_not_written_as_sql_wants_is_refused(breaking, date):
    with pytest.raises(InputError, match="Write a date in single quotes, as '2024-01-31'"):
        breaking(check(f"day >= {date}"), day=[f"2025-01-{day:02}" for day in range(1, 31)])
