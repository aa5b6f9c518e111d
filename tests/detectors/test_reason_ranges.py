import re
from datetime import date, timedelta

import numpy as np
import polars as pl

from odga import AutoODGA


def test_a_range_stays_on_the_scale_of_a_survey():
    rng = np.random.default_rng(0)
    answers = np.clip(np.rint(3.4 + rng.normal(size=(300, 1)) + rng.normal(0, 0.7, (300, 10))), 1, 5)
    answers[7] = 5
    answers[7, 2] = 55
    (reason,) = AutoODGA().fit(answers).reasons(answers[7:8])
    assert re.fullmatch(r"column 2 is 55; similar rows have ([34] to )?5", reason)


def test_a_usual_date_where_similar_rows_have_none():
    left = [date(2023, 1, 1) + timedelta(row) if row < 30 else None for row in range(400)]
    table = pl.DataFrame({"age": np.random.default_rng(0).normal(40, 5, 400), "left": left})
    clues = AutoODGA().fit(table).diagnose(table[15:16], compare=True)[0].comparisons
    assert next(clue.similar for clue in clues if clue.column == "left") == "missing"


def test_the_small_end_of_a_wide_range_is_not_rounded_away():
    prices = np.append(np.tile([6.5, 120.5, 349.5, 1500.5], 50), 1e6)[:, None]
    assert AutoODGA().fit(prices).reasons(prices[-1:])[0] == "column 0 is 1000000; similar rows have 6.5 to 1500.5"


def test_no_reason_holds_a_value_against_itself():
    rng = np.random.default_rng(0)
    table = pl.DataFrame({"shop": rng.choice(list("abcdefgh"), 400), "rebate": rng.choice([0, 0.05, 0.1], 400)})
    reasons = AutoODGA().fit(table).reasons(table)
    assert not [reason for reason in reasons if re.search(r"is (\S+); similar rows (most often )?have \1$", reason)]
    assert any(
        re.match("no single cell stands out; (together, these count|this counts) most: ", reason) for reason in reasons
    )


def test_yes_or_no_is_not_a_range():
    table = pl.DataFrame({"age": np.random.default_rng(0).normal(40, 5, 400), "member": ["yes", "no"] * 200})
    (reason,) = AutoODGA().fit(table).reasons(table[:1].with_columns(member=pl.lit("maybe")))
    assert re.fullmatch('member is "maybe"; similar rows most often have (yes|no)', reason)


def test_the_end_of_a_rounded_range_is_not_held_against_it():
    X = np.random.default_rng(0).normal(0, 0.9, (400, 6)).clip(-1, 1)
    X[np.abs(X) == 1] *= np.random.default_rng(1).choice([1, 0.999], np.sum(np.abs(X) == 1), p=[0.1, 0.9])
    assert not [reason for reason in AutoODGA().fit(X).reasons(X) if re.search(r" -?1; [a-z ]+ -1 to 1", reason)]


def test_a_seldom_filled_column_is_held_against_its_filled_cells():
    rng = np.random.default_rng(0)
    x = np.concatenate([np.full(59_940, np.nan), rng.normal(50, 2, 59), [99999]])
    table = pl.DataFrame({"x": pl.Series(x, nan_to_null=True), "y": rng.normal(size=len(x))})
    (reason,) = AutoODGA(views="neighbours").fit(table).reasons(table[-1:])
    assert re.match(r"x is 99999; its values are usually 4\d[.\d]* to 5\d", reason)
