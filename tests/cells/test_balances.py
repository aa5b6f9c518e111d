import numpy as np
import polars as pl
import pytest
from wrong_cells import Fitted

import odga

N_ROWS = 400


def statement(n_accounts=1):
    rng = np.random.default_rng(0)
    amounts = (rng.lognormal(3.5, 1, N_ROWS) * np.where(np.arange(N_ROWS) % 20 == 3, 20, -1)).round(2)
    days = np.datetime64("2024-01-01") + np.sort(rng.integers(200, size=N_ROWS))
    accounts = [f"account {each}" for each in rng.integers(n_accounts, size=N_ROWS)]
    frame = pl.DataFrame({"day": days, "account": accounts, "amount": amounts})
    return frame.with_columns(balance=(5000 + pl.col("amount").cum_sum().over("account")).round(2))


def with_debits(frame):
    amount = pl.col("amount")
    return frame.with_columns(debit=pl.when(amount < 0).then(-amount), credit=pl.when(amount > 0).then(amount)).drop(
        "amount"
    )


LAYOUTS = {
    "oldest first": (statement(), "amount"),
    "newest first": (statement().reverse(), "amount"),
    "three accounts": (statement(3), "amount"),
    "debits and credits": (with_debits(statement()), "debit"),
}


def balances_of(fitted):
    return [lesson for lesson in fitted.view.lessons if "expected to change" in lesson]


@pytest.mark.parametrize(("frame", "amount"), LAYOUTS.values(), ids=LAYOUTS)
def test_a_right_statement_is_left_alone_on_pay_days_too(frame, amount):
    fitted = Fitted(frame)
    change = "credit − debit" if amount == "debit" else "amount"
    assert balances_of(fitted) == [f"balance is expected to change by {change}"]
    assert not fitted.flagged()


@pytest.mark.parametrize(("frame", "amount"), LAYOUTS.values(), ids=LAYOUTS)
def test_each_break_is_blamed_on_its_own_cell_and_not_on_the_next_row(frame, amount):
    wrong = frame.clone()
    wrong[100, amount], wrong[200, "balance"], wrong[300, amount] = (
        frame[100, amount] + 7,
        frame[200, "balance"] + 90,
        None,
    )
    blamed = {(each.row, each.column): each for each in Fitted(wrong).flagging()}
    assert sorted(blamed) == [(100, amount), (200, "balance"), (300, amount)]
    for (row, column), suspect in blamed.items():
        assert float(suspect.evidence.expected()) == frame[row, column]


def test_a_missing_row_changes_no_cell():
    frame = statement().filter(~pl.int_range(pl.len()).is_in([103, 250]))
    model = odga.AutoODGA().fit(frame)
    assert model.repair(frame).equals(frame)
    assert all(reason.endswith("unless a row is missing") for reason in model.reasons(frame[[103, 249]]))


def test_a_saved_model_judges_a_row_alone_and_knows_nothing_of_later_ones(tmp_path):
    frame = statement()
    frame[100, "amount"] += 7
    odga.AutoODGA().fit(frame[:300]).save(tmp_path / "model.odga")
    model = odga.load(tmp_path / "model.odga")
    assert "balance goes from" in model.reasons(frame[100])[0]
    assert not any("goes from" in reason for reason in model.reasons(frame[300:]))


def test_a_total_that_starts_anew_each_month_keeps_its_curve():
    days = np.datetime64("2024-01-01") + np.arange(N_ROWS)
    frame = pl.DataFrame({"day": days, "sold": np.random.default_rng(0).poisson(30, N_ROWS)})
    fitted = Fitted(frame.with_columns(so_far=pl.col("sold").cum_sum().over(pl.col("day").dt.truncate("1mo"))))
    assert balances_of(fitted) == ["so_far is expected to change by sold"]
    assert any(each.family == "curve" and each.columns == ("so_far",) for each in fitted.view.expectations)
    assert not any("running" in each.evidence.pattern() for each in fitted.flagging())


def test_numbers_too_small_for_any_decimals_make_no_balance():
    assert not balances_of(
        Fitted(dict(zip("abc", np.random.default_rng(0).lognormal(-30, 1, (3, N_ROWS)), strict=True)))
    )


def test_a_few_bookings_may_be_listed_in_another_order_than_they_were_added_up():
    order = np.arange(N_ROWS)
    order[[100, 101, 200, 202]] = 101, 100, 202, 200
    fitted = Fitted(statement()[order])
    assert balances_of(fitted)
    assert not fitted.flagged()


def test_a_short_statement_has_only_a_few_credits():
    fitted = Fitted(with_debits(statement()[:60]))
    assert balances_of(fitted) == ["balance is expected to change by credit − debit"]
    assert not fitted.suspects()
