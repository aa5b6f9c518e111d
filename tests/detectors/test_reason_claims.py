"""Every claim of a reason is checked against the table that it speaks of."""

import re

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import with_cell

from odga import ODGA, AutoODGA
from odga.findings.evidence import UsualRange, UsualValue

CLAIM = re.compile(
    r"(?P<name>\w+) is (?P<value>[^;]*?)(?P<rare>, which is rare)?; "
    r"(?P<basis>similar rows have|similar rows most often have|its values are usually|the other cells suggest) "
    r"(?P<usual>.*)"
)


def messy_table(seed, rows):
    rng = np.random.default_rng(seed)
    kind = rng.choice(3, rows, p=[0.72, 0.19, 0.09])

    def with_blanks(cells, share):
        return [None if blank else str(cell) for cell, blank in zip(cells, rng.random(rows) < share, strict=True)]

    size = np.round(10 + 20 * kind + rng.normal(0, 2, rows), 1)
    return pl.DataFrame(
        {
            "port": with_blanks(np.array(["S", "C", "Q"])[kind], rng.choice([0, 0.02])),
            "cabin": with_blanks([f"c{number}" for number in rng.zipf(1.5, rows) % 60], rng.choice([0, 0.75])),
            "member": with_blanks(np.where(rng.random(rows) < 0.1 + 0.4 * kind, "yes", "no"), 0.01),
            "size": with_blanks(size, rng.choice([0, 0.2])),
            "cost": with_blanks(np.round(3 * size + rng.normal(0, 1, rows), 2), 0),
            "calls": with_blanks(rng.poisson(rng.choice([0.2, 4]), rows), np.where(kind == 0, 0.95, 0)),
            "fee": np.where(rng.random(rows) < 0.55, "waived", np.round(rng.lognormal(2, 0.6, rows), 2).astype(str)),
        }
    )


def check(clause, row, table):
    claim = CLAIM.fullmatch(clause)
    cells, value, usual = table[claim["name"]], claim["value"].strip('"'), claim["usual"]
    numbers, cell = cells.cast(pl.Float64, strict=False), cells[row]
    assert value == (cell or "missing") or float(value) == float(cell)
    if claim["rare"]:
        assert (cells == cell).sum() <= max(1, 0.01 * len(cells))
    if usual == "none":
        assert cell is not None
        assert cells.null_count() >= 3
    elif usual == "various values":
        assert cells.n_unique() >= 5
    elif not re.match(r"-?\d", usual):
        assert usual != cell
        assert (cells == usual).sum() >= 2
    else:
        ends = [float(end) for end in usual.split(" to ")]
        low, high, rounding = ends[0], ends[-1], 0.011 * (ends[-1] - ends[0])
        assert numbers[row] is None or not low <= numbers[row] <= high
        if claim["basis"] != "the other cells suggest":
            assert numbers.min() - rounding <= low <= high <= numbers.max() + rounding
            assert numbers.is_between(low - rounding, high + rounding).any()


@settings(max_examples=12)
@given(st.integers(0, 10**6), st.sampled_from([60, 300, 900]), st.sampled_from([AutoODGA, ODGA]))
def test_every_claim_holds_in_the_table(seed, rows, detector):
    table = with_cell(with_cell(messy_table(seed, rows), 0, "size", "n0ne"), 1, "fee", "99999")
    checked = 0
    for row, diagnosis in enumerate(detector().fit(table).diagnose(table[:300])):
        assert not re.search(r"any other value|other words|\bnan\b|\binf\b", diagnosis.reason)
        for clue in diagnosis.main_clues:
            if isinstance(clue.evidence, UsualRange | UsualValue):
                check(clue.clause, row, table)
                checked += 1
    assert checked >= 10


def two_kinds():
    """Small things are in the commonest port, and have no depth."""
    rng = np.random.default_rng(0)
    is_small = np.arange(900) % 4 > 0
    measures = {name: np.where(is_small, 10, 50) + rng.normal(size=900) for name in ("length", "width", "height")}
    depth = pl.Series(np.where(is_small, np.nan, rng.normal(7, 1, 900).round(1)), nan_to_null=True)
    return pl.DataFrame(measures | {"port": np.where(is_small, "S", "C"), "depth": depth})


@pytest.mark.parametrize(
    ("row", "column", "value", "reason"),
    [
        (0, "port", "S", "port is S; similar rows have C"),
        (1, "port", "C", "port is C; similar rows have S"),
        (1, "depth", 7.0, "depth is 7; similar rows have none"),
        (1, "depth", 900.0, r"depth is 900; its values are usually 5\.\d to 8[.\d]*"),
    ],
)
def test_the_commonest_level_and_blanks_are_called_what_they_are(row, column, value, reason):
    table = two_kinds()
    [found] = ODGA().fit(table).reasons(with_cell(table, row, column, value)[row : row + 1])
    assert any(re.fullmatch(reason, sentence) for sentence in found.split(". "))


def test_a_frequent_word_among_numbers_is_shown_as_that_word():
    table = two_kinds().with_columns(pl.col("depth").cast(pl.String).fill_null("waived"))
    strange = with_cell(with_cell(table, 0, "depth", "waived"), 1, "depth", "7")[:2]
    first, second = ODGA().fit(table).reasons(strange)
    assert re.fullmatch(r"depth is waived; similar rows have [\d.]+ to [\d.]+", first)
    assert second == "depth is 7; similar rows have waived"
