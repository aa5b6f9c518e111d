"""What `review` promises."""

import zipfile

import numpy as np
import polars as pl
import pytest
import scipy.sparse as sp
from samples import correlated, gaussian, orders, with_cell, word_counts

import odga
from odga import AutoODGA
from odga.cells.suspects import Remark
from odga.cli.demo_orders import orders_with_errors
from odga.errors import InputError
from odga.verdicts import MOST_VERDICTS


def strange(count, seed, columns=5, **cells):
    """Ordinary rows, but for cells such as c0=12."""
    rows = gaussian(count, columns, seed).clip(-2, 2)
    for name, value in cells.items():
        rows[:, int(name[1:])] = value * (1 + 0.03 * rows[:, int(name[1:])])
    return rows


def flags(model, X):
    return (model.predict(X) == -1).tolist()


@pytest.mark.parametrize("columns", [2, 5, 30])
@pytest.mark.parametrize("count", [1, 20])
def test_a_dismissal_hides_only_its_own_kind(columns, count):
    model = AutoODGA().fit(gaussian(2000, columns))
    alike = strange(20, 2, columns, c0=14)
    others = {
        "far stranger": {"c0": 140},
        "opposite": {"c0": -14},
        "elsewhere": {"c1": 14},
        "both": {"c0": 14, "c1": 12},
    }
    assert all(flags(model, alike))
    model.review(strange(count, 1, columns, c0=14), [False] * count)
    assert not any(flags(model, alike))
    for name, cells in others.items():
        assert all(flags(model, strange(5, 3, columns, **cells))), name
        assert "marked as fine" not in model.reasons(strange(1, 3, columns, **cells))[0], name


def test_a_narrow_flag_yields_to_dismissals_of_several_kinds_but_not_of_one():
    X = gaussian(2000)
    model = AutoODGA().fit(X)
    ramp = np.outer(np.linspace(3, 14, 200), [0, 0, 0, 0, 1])
    rows = ramp[[np.argmax(model.predict(ramp) == -1), -1]]
    assert flags(model.review(strange(30, 1, c0=7), [False] * 30), rows) == [True, True]
    others = np.vstack([strange(10, 2, c1=7), strange(10, 3, c2=-7), strange(10, 4, c3=7)])
    assert flags(model.review(others, [False] * 30), rows) == [False, True]


def test_an_excused_cell_does_not_hide_a_misfit_beside_it():
    X = np.column_stack([gaussian(2000, 1, 9), correlated(2000)])
    alike, misfit = X[:2].copy(), X[np.abs(X[:, 1]) < 0.2][:1].copy()
    alike[:, 0] = misfit[:, 0] = 30
    misfit[:, 1:3] = 2, -2
    model = AutoODGA().fit(X).review(alike[:1], [False])
    assert flags(model, np.vstack([alike, misfit])) == [False, False, True]


@pytest.mark.parametrize("columns", [3, 50])
def test_a_dismissed_cluster_stays_quiet_when_another_is_confirmed(columns):
    directions = np.array([np.ones(columns), np.resize([1, -1], columns)]) * (1 + 9 / np.sqrt(columns))
    fine, real = (direction + 0.5 * gaussian(15, columns, 1) for direction in directions)
    model = AutoODGA().fit(gaussian(2000, columns)).review(fine[:3], [False] * 3).review(real[:3], [True] * 3)
    assert flags(model, np.vstack([fine, real])) == [False] * 15 + [True] * 15


def test_confirming_unrelated_errors_flags_no_clean_rows():
    table = pl.read_csv(orders_with_errors()[0].encode())
    model = AutoODGA().fit(table)
    before = flags(model, table)
    for row in np.flatnonzero(before).tolist():
        assert flags(model.review(table[[row]], [True]), table) == before


def test_dismissals_flag_no_new_rows():
    X = gaussian(2000)
    model = AutoODGA().fit(X)
    before = model.predict(X)
    model.review(X[np.argsort(-model.outlier_score(X))[:60]], np.zeros(60))
    assert (model.predict(X) >= before).all()


def test_rows_like_the_confirmed_ones_rise_and_say_so():
    X, alike = gaussian(2000), strange(20, 2, c0=2.5, c1=-2.5)
    model = AutoODGA().fit(X)
    before = model.outlier_score(alike)
    model.review(strange(8, 1, c0=2.5, c1=-2.5), np.ones(8))
    assert (model.outlier_score(alike) > before).all()
    assert np.mean(flags(model, alike)) > 0.7 > 0.06 > np.mean(flags(model, X))
    assert "Raised by your verdicts" in model.reasons(alike[flags(model, alike)])[0]


def test_verdicts_teach_which_column_matters():
    X = gaussian(2000, 20)
    model = AutoODGA().fit(X).review(np.vstack([strange(8, 1, 20, c3=2.5), X[:8]]), np.arange(16) < 8)
    factors = model.fitted_.verdicts.learner.kernel.column_factors
    assert factors[3] > 3 * np.delete(factors, 3).max()


def test_a_confirmed_typo_or_wrong_date_flags_no_ordinary_look_alikes():
    table = pl.read_csv(orders_with_errors()[0].encode())
    model = AutoODGA().fit(table)
    flagged = np.flatnonzero(model.predict(table) == -1)
    ordinary = table.filter(model.outlier_score(table) < 2)
    assert len(flagged) >= 5
    model.review(table[flagged], [True] * len(flagged))
    assert (model.predict(ordinary) == 1).all()


def test_the_later_verdict_on_a_row_wins_and_others_add_up():
    X = gaussian()
    odd, usual = strange(1, 1, c0=20), np.zeros((1, 5))
    model = AutoODGA().fit(X).review(odd, [False]).review(usual, [True])
    assert flags(model, np.vstack([odd, usual])) == [False, True]
    assert model.reasons(odd)[0].endswith("Your verdict on this row: fine")
    assert "Lowered by your verdicts" in model.reasons(odd * 1.01)[0]
    model.review(np.vstack([odd, usual, usual]), [True, True, False])
    direct = AutoODGA().fit(X).review(np.vstack([odd, usual]), [True, False])
    assert flags(model, np.vstack([odd, usual])) == [True, False]
    np.testing.assert_array_equal(model.outlier_score(X), direct.outlier_score(X))


def test_a_score_depends_on_its_row_alone_and_survives_saving(tmp_path):
    table = with_cell(with_cell(orders(), 3, "total", 9000.0), 4, "country", "Atlantis")
    model = AutoODGA().fit(table).review(table[:8], [True, False] * 2 + [False] * 4)
    model.save(tmp_path / "model.odga")
    loaded, scores = odga.load(tmp_path / "model.odga"), model.outlier_score(table)
    np.testing.assert_array_equal(loaded.outlier_score(table), scores)
    np.testing.assert_allclose([model.outlier_score(table[[row]])[0] for row in range(12)], scores[:12], 1e-5, 1e-4)
    assert flags(loaded.review(table[[3]], [True]), table[:4]) == [True, False, True, True]


def test_a_model_keeps_no_identifier(tmp_path):
    table = orders()
    AutoODGA().fit(table).review(table[:4], [0, 1, 0, 1]).save(tmp_path / "model.odga")
    with zipfile.ZipFile(tmp_path / "model.odga") as archive:
        assert not any(b"SECRET-0-0" in archive.read(name) for name in archive.namelist())


def test_rows_that_differ_only_in_identifier_or_date_have_their_own_verdicts():
    table = orders()
    rows = pl.concat(
        [
            table[:1],
            with_cell(table[:1], 0, "order id", "SECRET-0-999999"),
            with_cell(table[:1], 0, "day", table["day"].max()),
        ]
    )
    assert flags(AutoODGA().fit(table).review(rows, [True, False, False]), rows) == [True, False, False]


def test_a_dismissed_new_level_excuses_no_other():
    table = orders(2000).drop("note")
    rows = table.filter(currency="EUR")[:3].with_columns(country=pl.Series(["PL", "PL", "HU"]))
    model = AutoODGA().fit(table)
    model.offset_ = -0.9 * model.outlier_score(rows).min()
    assert flags(model.review(rows[:1], [False]), rows) == [False, False, True]


def payments(*pairs):
    return pl.DataFrame(pairs, ["vendor", "amount"], orient="row")


def model_of_vendors():
    """V000 usually gets about 20, and V149 about 5,000."""
    rng = np.random.default_rng(0)
    vendors = rng.integers(150, size=4000)
    amounts = np.round(np.geomspace(20, 5000, 150)[vendors] * rng.lognormal(0, 0.1, 4000), 2)
    return AutoODGA().fit(
        payments(*((f"V{vendor:03}", amount) for vendor, amount in zip(vendors, amounts, strict=True)))
    )


def test_a_vendors_dismissed_payment_quiets_that_vendor_alone():
    model, february = model_of_vendors(), payments(("V003", 2100.0), ("V003", 60_000.0), ("V004", 2100.0))
    assert all(flags(model, february))
    assert flags(model.review(payments(("V003", 2000.0)), [False]), february) == [False, True, True]


def test_a_dismissed_high_payment_excuses_no_low_one_however_reasons_are_worded(tmp_path, monkeypatch):
    model, february = model_of_vendors(), payments(("V075", 950.0), ("V075", 110.0))
    assert all(flags(model, february))
    model.review(payments(("V075", 1000.0)), [False]).save(tmp_path / "model.odga")
    monkeypatch.setattr(Remark, "pattern", lambda _: "in other words")
    assert flags(odga.load(tmp_path / "model.odga"), february) == [False, True]


def test_words():
    X = word_counts()

    def topic(first, seed):
        words = first + np.random.default_rng(seed).choice(25, (6, 30))
        return sp.csr_array((np.ones(180), (np.repeat(np.arange(6), 30), words.ravel())), shape=(6, 3000))

    model, rows = AutoODGA().fit(X), sp.vstack([topic(2000, 1), topic(2500, 1)])
    model.offset_ = -0.9 * model.outlier_score(rows).min()
    assert flags(model.review(topic(2000, 2), [False] * 6), rows) == [False] * 6 + [True] * 6
    np.testing.assert_allclose(model.outlier_score(rows.toarray()), model.outlier_score(rows), rtol=1e-5)


def test_a_huge_sparse_matrix_stays_sparse():
    X = word_counts()
    X = sp.csr_array((X.data, X.indices.astype(np.int64) * 500_000, X.indptr), shape=(400, 2 * 10**9))
    assert flags(AutoODGA().fit(X).review(X[:2], [True, False]), X[:2]) == [True, False]


@pytest.mark.parametrize("detector", [odga.ODGA, odga.ORC])
def test_the_papers_detectors_take_verdicts(detector):
    model = detector().fit(gaussian(300)).review(strange(3, 1, c0=14), [False] * 3)
    assert flags(model, np.vstack([strange(2, 2, c0=14), strange(2, 2, c1=14)])) == [False, False, True, True]


@pytest.mark.parametrize(
    ("verdicts", "message"),
    [
        ([True], "X has 2 rows, but is_outlier has 1"),
        ([1, 0, 1], "X has 2 rows, but is_outlier has 3"),
        ([1, -1], "labels == -1"),
        (["no", "yes"], "True or 1"),
        ([1, np.nan], "True or 1"),
        ([None, True], "True or 1"),
        (np.ones(MOST_VERDICTS + 1), "at most 5,000"),
    ],
)
def test_bad_verdicts_are_refused_and_change_nothing(verdicts, message):
    X = gaussian(200)
    model = AutoODGA().fit(X)
    before = model.outlier_score(X)
    with pytest.raises(InputError, match=message):
        model.review(X[:2], verdicts)
    np.testing.assert_array_equal(model.review(X[:0], []).outlier_score(X), before)
