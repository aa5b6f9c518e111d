"""Every claim of a reason is checked against the table that it speaks of."""

import re

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import with_cell

from odga import ODGA, AutoODGA
from odga.cells.suspects import Remark
from odga.findings.evidence import Basis, UsualRange, UsualValue
from odga.parsing.levels import level_key, level_keys

INDIRECT = r"does not fit|puts (?!the time)"  # titles that speak of other cells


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


def check(clue, row, table):
    """`table` holds text, as a file does."""
    evidence, cells = clue.evidence, table[clue.name].str.strip_chars()
    numbers, cell = cells.cast(pl.Float64, strict=False), cells[row]
    if "which is rare" in clue.clause:
        counts = cells.drop_nulls().value_counts(name="rows with it")["rows with it"]
        assert (cells == cell).sum() <= max(1, 0.01 * len(cells))
        assert counts.filter(counts <= (cells == cell).sum()).sum() <= 0.1 * len(cells)
    if isinstance(evidence, UsualValue):
        if evidence.usual:
            assert evidence.usual != cell
            assert cells.str.to_lowercase().str.starts_with(evidence.usual.lower().removesuffix("…")).sum() >= 2
        elif evidence.usual == "":
            assert cell not in (None, "NA")
            assert cells.null_count() + (cells == "NA").sum() >= 3
    elif evidence.column.role == "number" and not evidence.column.clock and numbers.count():
        ends = [float(end) for end in evidence.ends.split(" to ")]
        low, high, digit = ends[0], ends[-1], 1e-5 * max(map(abs, ends))
        assert numbers.min() - digit <= low <= high <= numbers.max() + digit
        held = numbers.is_between(low - digit, high + digit).sum()
        assert held >= {Basis.ESTIMATE: 0, Basis.ALL_KEYS: 0.7 * numbers.count()}.get(evidence.basis, 1)
        if numbers[row] is not None:
            assert float(clue.value) == pytest.approx(numbers[row], rel=1e-5)
            assert numbers[row] > high if "above" in clue.pattern.removeprefix(clue.name) else numbers[row] < low


def rows_of_its_key(clue, row, table):
    keys = re.search(r"(?:for|of) its (.+)", clue.evidence.title)[1].split(" and ")
    return table.filter(*(level_keys(table[key]) == level_key(table[row, key]) for key in keys))


def check_remark(clue, row, table):
    """Whether the judge's reason makes a claim that can be counted, which must then be true."""
    words, number = clue.evidence.words, r"(-?[\d.]+(?:e[-+]\d+)?)"
    ranged = re.search(rf"usually (?:has )?{number}(?: to {number})?(?: \(([\d,]+) rows\)|$| \(this)", words)
    if ranged and clue.evidence.usual:
        numbers = (rows_of_its_key(clue, row, table) if ranged[3] else table)[clue.name].cast(pl.Float64, strict=False)
        low, high, own = float(ranged[1]), float(ranged[2] or ranged[1]), float(table[row, clue.name])
        digit = 1e-5 * max(abs(low), abs(high))
        assert numbers.min() - digit <= low <= high <= numbers.max() + digit
        n_rows = int(ranged[3].replace(",", "")) if ranged[3] else numbers.count()
        assert (numbers != 0).sum() <= n_rows <= numbers.count()
        assert numbers.is_between(low - digit, high + digit).sum() >= 2 / 3 * (n_rows - 1)
        assert own >= high if "far above" in clue.evidence.title else own <= low
    elif (agreed := re.match(r"(?:the other )?([\d,]+) (?:of the other ([\d,]+) )?rows of .* have", words)) is not None:
        cells = level_keys(rows_of_its_key(clue, row, table)[clue.name])
        assert f"{len(cells) - 1:,}" == (agreed[2] or agreed[1])
        assert f"{cells.filter(cells != '').unique_counts().max():,}" == agreed[1]
    elif (typed := re.search(r'for "([^…]+)", which occurs ([\d,]+) times', words)) is not None:
        assert table[clue.name].str.contains(typed[1], literal=True).sum() >= int(typed[2].replace(",", "")) / 2
    else:
        return False
    return True


def checked_claims(table, detector, rows):
    checked = 0
    for row, diagnosis in zip(rows, detector.diagnose(table[rows]), strict=True):
        assert not re.search(r"any other value|other words|\bnan\b|\binf\b", diagnosis.reason)
        for clue in diagnosis.main_clues:
            if isinstance(clue.evidence, UsualRange | UsualValue):
                check(clue, row, table)
                checked += 1
            elif isinstance(clue.evidence, Remark) and not re.match(INDIRECT, clue.evidence.title):
                checked += check_remark(clue, row, table)
    return checked


@settings(max_examples=12)
@given(st.integers(0, 10**6), st.sampled_from([60, 300, 900]), st.sampled_from([AutoODGA, ODGA]))
def test_every_claim_holds_in_the_table(seed, rows, detector):
    table = with_cell(with_cell(messy_table(seed, rows), 0, "size", "n0ne"), 1, "fee", "99999")
    assert checked_claims(table, detector().fit(table), list(range(min(rows, 300)))) >= 10


def test_every_claim_holds_in_real_tables(public_data):
    paths, checked = sorted((public_data / "real").glob("*.csv*")), 0
    for path in np.random.default_rng(0).choice(paths, 14, replace=False):
        table = pl.read_csv(path, infer_schema=False)
        model = AutoODGA().fit(table)
        checked += checked_claims(table, model, np.argsort(-model.outlier_score(table))[:60].tolist())
    assert checked >= 300


def test_a_small_vendor_among_many_is_not_rare_and_its_payments_name_it(public_data):
    ledger = pl.read_csv(public_data / "files" / "payments.csv.gz", infer_schema=False)
    model = AutoODGA().fit(ledger)
    flagged = np.flatnonzero(model.predict(ledger) < 0).tolist()
    assert checked_claims(ledger, model, flagged) >= 200
    for vendor, reason in zip(ledger["VendorNum"][flagged], model.reasons(ledger[flagged]), strict=True):
        assert "rare" not in reason
        assert "Amount" not in reason or f"VendorNum {vendor}" in reason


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


@pytest.mark.parametrize("is_typed", [False, True])
@pytest.mark.parametrize("zone", ["", "+09:00"])
def test_hours_that_differ_from_the_cells_own_are_said_to_be_of_utc(zone, is_typed):
    rng = np.random.default_rng(0)
    days, minutes = rng.integers(300, size=600) * np.timedelta64(1, "D"), rng.integers(480, size=600)
    entered = [f"{moment}{zone}" for moment in np.datetime64("2025-01-01T09:00") + days + minutes]
    entered[7] = f"2025-05-06T01:30{zone}"
    frame = pl.DataFrame({"entered": entered, "amount": rng.normal(50, 5, 600).round(2)})
    if is_typed:
        frame = frame.with_columns(pl.col("entered").str.to_datetime("%FT%R" + "%:z" * bool(zone)))
    [reason] = AutoODGA().fit(frame).reasons(frame[7])
    assert ("between 0:00 and 8:00 UTC" if zone else "between 9:00 and 17:00") in reason
    assert reason.count("UTC") == bool(zone) * (1 + is_typed)
