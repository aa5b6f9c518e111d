import pickle

import numpy as np
import polars as pl
import pytest
from context_cases import CASES, dates, labels, panel
from hypothesis import given
from hypothesis import strategies as st
from wrong_cells import Fitted

import odga
from odga import AutoODGA
from odga.cells import tally
from odga.cells.expectations import uniqueness
from odga.cells.plots import CurvePlot, GroupPlot
from odga.cells.rows import CellRows
from odga.cells.suspects import SUSPECT, Proof
from odga.store.codec import decode, encode

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def made(name, seed=0):
    return CASES[name](np.random.default_rng(seed))


def ledger(n_rows, n_keys):
    rng = np.random.default_rng(0)
    which = rng.integers(0, n_keys, n_rows)
    amount = rng.lognormal(5, 1.5, n_keys)[which] * rng.lognormal(0, 0.1, n_rows)
    return pl.DataFrame({"payee": [f"K{key:06}" for key in which], "amount": amount.round(2)})


def levels_of(fitted):
    return next(each for each in fitted.view.expectations if each.family == "key")


def with_cells(frame, column, cells):
    return frame.with_columns(frame[column].clone().scatter(list(cells), list(cells.values())))


@pytest.mark.parametrize("name", CASES)
def test_wrong_cells_are_found_and_their_clean_twins_are_not(name):
    case = made(name)
    dirty = Fitted(case.dirty())
    suspects = dirty.flagging()
    assert {(row, case.column) for row in case.wrong_rows} <= {(suspect.row, suspect.column) for suspect in suspects}
    allowed = max(1, dirty.frame.height // 1000)
    assert len(dirty.flagged()) - len(case.wrong_rows) <= allowed
    assert len(Fitted(case.clean()).flagged()) <= allowed
    evidence = [suspect.evidence for suspect in suspects]
    assert pickle.loads(pickle.dumps(evidence)) == evidence


@pytest.mark.parametrize("name", CASES)
def test_a_stored_view_scores_each_row_alone_as_among_others(name):
    fitted, arrays = Fitted(made(name).dirty()), []
    stored = decode(encode(fitted.view, arrays), arrays)
    rows = [0, int(made(name).wrong_rows[0])]
    alone = [stored.score(fitted.cells(fitted.frame[row]), np.zeros(1), None)[0] for row in rows]
    assert alone == fitted.scores()[rows].tolist()


@pytest.mark.parametrize(
    ("name", "lesson", "clause"),
    [
        ("five_keys", "Gewicht is judged within Tier", r"Tier \w+ usually has [\d.]+ to [\d.]+ \(\d\d rows\)"),
        ("two_keys_together", "price is judged within p", r"(product|pack) \w+ with (product|pack) \w+ usually has"),
        ("ratio_for_its_key", "litres per km", r"litres per km is [\d.]+, and vehicle \w+ usually has"),
        (
            "product_of_columns",
            "total = price × quantity is checked",
            "other rows have total = price × quantity, which",
        ),
        (
            "gap_far_from_the_usual",
            "The time from envoi to livraison",
            r"is \d\d days, and rows usually have . days? to",
        ),
        ("end_a_day_before_a_loose_start", "to is expected after from", r"that is before from \(20"),
        ("night_in_a_small_office", "The hour of at is checked", "147 of 150 rows fall between 9:00 and 17:00"),
        ("sunday_among_working_days", "The weekday of day", "a Sunday, and 597 of 600 rows fall on Monday to Friday"),
        ("weekly_cycle_with_growth", "sales is judged over day, by weekday", r"usually have \d+ to \d+ around 202"),
        (
            "unbalanced_panel_with_a_common_crisis",
            "pib is judged over an within pays",
            r"pays \w+ usually .* around 2017",
        ),
    ],
)
def test_what_is_learnt_and_found_is_said_in_the_users_terms(name, lesson, clause):
    case = made(name)
    fitted = Fitted(case.dirty())
    assert any(lesson in said for said in fitted.view.lessons)
    [suspect] = (each for each in fitted.flagging(fitted.frame[int(case.wrong_rows[0])]) if each.column == case.column)
    assert pl.Series([suspect.evidence.clause()]).str.contains(clause).all()


def test_plots_show_the_value_outside_its_group_and_off_its_curve():
    group = Fitted(made("five_keys").dirty()).flagging()[0].evidence.plot()
    assert isinstance(group, GroupPlot)
    assert list(group.marks) == sorted(group.marks)
    assert group.value > group.marks[-1]
    curve = Fitted(made("level_shifts").dirty()).flagging()[0].evidence.plot()
    assert isinstance(curve, CurvePlot)
    assert curve.value > curve.highs[curve.times.index(curve.time)] > curve.lows[curve.times.index(curve.time)]


@pytest.mark.parametrize("name", ["zeros_and_credits", "many_rows_a_day", "hour_for_its_key"])
def test_one_pass_gives_the_same_figures_however_the_rows_are_cut(name):
    frame = made(name).dirty()
    whole, cut = (Fitted(frame, step=3, batch_rows=size) for size in (10**6, 257))
    assert cut.scan.passes == 1
    assert set(made(name).wrong_rows) <= set(cut.flagged())
    np.testing.assert_array_equal(whole.scores(), cut.scores())


def test_a_long_table_takes_no_pass_where_no_key_predicts_anything(monkeypatch):
    monkeypatch.setattr(uniqueness, "MOST_ROWS", 0)
    rng = np.random.default_rng(0)
    columns = {"shop": labels("S", rng.integers(0, 50, 9000))}  # A date would take one, to look for seasons.
    fitted = Fitted(pl.DataFrame(columns | {"a": rng.lognormal(3, 1, 9000), "b": rng.poisson(9, 9000)}), step=3)
    assert not fitted.scan.passes
    assert not fitted.view.lessons


def test_a_correlated_count_is_no_key_and_makes_no_curve():
    rng = np.random.default_rng(0)
    count = rng.integers(10, 40, 4000)
    weight = (0.4 * count + rng.normal(0, 0.5, 4000)).round(1)
    assert not Fitted(pl.DataFrame({"day": dates(rng.integers(0, 365, 4000)), "n": count, "kg": weight})).view.lessons


def test_keys_that_the_sample_hardly_holds_get_their_figures():
    frame = ledger(120_000, 20_000)
    rows = frame.with_row_index().filter(pl.len().over("payee") >= 5)["index"][1:100:40].to_list()
    fitted = Fitted(with_cells(frame, "amount", {row: frame["amount"][row] * 8 for row in rows}), step=40)
    assert set(rows) <= set(fitted.flagged())
    assert len(fitted.flagged()) < 120


def test_the_most_frequent_keys_are_kept(monkeypatch):
    monkeypatch.setattr(tally, "MOST_KEYS", 50)
    frame = ledger(3000, 200)
    fitted = Fitted(frame)
    is_known = levels_of(fitted).groups.places(CellRows(fitted.cells())) >= 0
    sizes = frame.select(pl.len().over("payee")).to_series().to_numpy()
    assert frame["payee"].filter(is_known).n_unique() == 50
    assert sizes[is_known].min() >= sizes[~is_known].max()


def test_beyond_the_keys_that_can_be_counted_the_cut_still_plays_no_part(monkeypatch):
    monkeypatch.setattr(tally, "MOST_ENTRIES", 900)
    whole, cut = (Fitted(ledger(3000, 200), step=10, batch_rows=size) for size in (10**6, 100))
    assert 0 < len(levels_of(cut).groups) < 120
    np.testing.assert_array_equal(whole.scores(), cut.scores())


def test_a_row_does_not_vouch_for_itself():
    frame = ledger(2000, 100)
    trio = pl.DataFrame({"payee": "K000100", "amount": [50.0, 52.0, 5000.0]})
    assert [row for row in Fitted(pl.concat([trio, frame])).flagged() if row < 3] == [2]


def test_unseen_missing_and_absent_keys_say_nothing():
    frame = ledger(2000, 300).with_columns(weight=np.random.default_rng(1).normal(size=2000))
    fitted = Fitted(frame, {"payee": "identifier"})
    small = frame.filter(pl.len().over("payee") > 5).sort("amount")["payee"][0]
    later = pl.DataFrame(
        {"payee": [small.lower(), "K000300", None], "amount": frame["amount"].quantile(0.9), "weight": 0.0}
    )
    assert fitted.flagged(later) == [0]
    assert fitted.flagged(later.drop("payee")) == []


def test_a_saved_model_holds_no_key_of_an_identifier(tmp_path):
    frame = ledger(2000, 300)
    model = AutoODGA(roles={"payee": "identifier"}).fit(frame)
    model.save(tmp_path / "m.odga")
    assert "K000" not in str(encode(model.fitted_.table_views, []))
    later = frame.head(1).with_columns(pl.col("amount") * 5)
    assert odga.load(tmp_path / "m.odga").predict(later).tolist() == [-1]


def test_roles_overrule_the_guess():
    rng = np.random.default_rng(0)
    branch, day = panel(20, 50)
    sales = rng.normal(100 + 30 * branch + day / 50, 2).round(1)
    frame = pl.DataFrame(
        {"branch": labels("B", branch), "area": labels("A", branch // 5), "t": day / 4, "sales": sales}
    )
    assert Fitted(frame).view.keys_of("sales") == ("branch",)
    assert Fitted(frame, {"area": "group"}).view.keys_of("sales") == ("area",)
    assert not any("over t" in lesson for lesson in Fitted(frame).view.lessons)
    assert "sales is judged over t within branch" in Fitted(frame, {"t": "time"}).view.lessons


def test_heavy_tails_flag_few_rows_and_list_no_cells():
    rng = np.random.default_rng(0)
    which = rng.integers(0, 300, 15_000)
    columns = {name: rng.normal(0, 30, 300)[which] + rng.standard_t(2, 15_000) for name in "abcdef"}
    fitted = Fitted(pl.DataFrame(columns | {"key": labels("K", which)}))
    assert len(fitted.flagged()) < 0.005 * 15_000
    assert all(suspect.confidence < SUSPECT for suspect in fitted.view.blame(fitted.cells()))


def test_many_wrong_rows_do_not_hide_each_other():
    frame = ledger(2000, 100)
    fitted = Fitted(with_cells(frame, "amount", {row: frame["amount"][row] * 10 for row in range(60)}))
    assert len(set(fitted.flagged()) & set(range(60))) >= 55


@pytest.mark.parametrize(
    ("style", "factor"),
    [("{:.2f}", 10), ("{:.2f}", -1), ("${:,.2f}", 100), ("{:.2f} kg", 1000)],
)
def test_a_slipped_mark_or_sign_is_repaired_in_the_columns_spelling(style, factor):
    rng = np.random.default_rng(0)
    which = np.arange(600) % 20
    prices = (np.geomspace(1500, 5, 20)[which] * rng.normal(1, 0.02, 600)).round(2)
    cells = [style.format(price * (factor if row == 0 else 1)) for row, price in enumerate(prices)]
    [suspect] = Fitted(pl.DataFrame({"item": labels("I", which), "price": cells})).suspects().values()
    assert (suspect.suggestion, suspect.proof is Proof.WITNESSES) == (style.format(prices[0]), True)


def test_an_estimate_is_never_sure():
    for name in ("five_keys", "level_shifts", "zeros_and_credits", "sum_of_five_columns"):
        assert {suspect.proof for suspect in Fitted(made(name).dirty()).flagging()} == {Proof.NONE}


def test_a_broken_product_is_mended_in_the_cell_that_its_key_doubts():
    rng = np.random.default_rng(0)
    which, quantity = np.arange(900) % 30, rng.integers(2, 9, 900)
    price = (np.geomspace(4, 90, 30)[which] * rng.normal(1, 0.02, 900)).round(2)
    columns = {"item": labels("I", which), "price": price, "n": quantity, "total": (price * quantity).round(2)}
    frame = with_cells(pl.DataFrame(columns), "price", {3: 20.17})
    [suspect] = Fitted(frame).flagging()
    assert (suspect.column, float(suspect.suggestion), suspect.proof is Proof.WITNESSES) == ("price", price[3], True)
    tenfold = with_cells(with_cells(frame, "price", {3: price[3] * 10}), "total", {3: price[3] * 10 * quantity[3]})
    assert {suspect.suggestion for suspect in Fitted(tenfold).flagging()} == {None}


def test_rounding_and_a_constant_rate_do_not_break_a_product():
    rng = np.random.default_rng(0)
    price, quantity = rng.lognormal(3, 1, 500).round(2), rng.integers(1, 50, 500)
    frame = pl.DataFrame({"price": price, "n": quantity, "gross": (1.19 * price * quantity).round(2)})
    fitted = Fitted(frame)
    assert (fitted.view.lessons, fitted.flagged()) == (["The formula gross = 1.19 × price × n is checked"], [])


def test_dates_that_may_fall_on_either_side_have_no_order():
    rng = np.random.default_rng(0)
    planned = rng.integers(0, 900, 2000)
    frame = pl.DataFrame({"planned": dates(planned), "done": dates(planned + rng.normal(6, 2.8, 2000).round())})
    assert Fitted(frame).flagged() == []


def test_a_giant_that_is_large_in_every_year_is_ordinary():
    rng = np.random.default_rng(0)
    who, year = panel(60, 8)
    people = np.where(who == 0, 1400, rng.uniform(5, 60, 60)[who]) * 1.01**year * rng.normal(1, 0.003, 480)
    frame = pl.DataFrame({"land": labels("L", who), "year": 2010 + year, "people": people.round(2)})
    model = AutoODGA().fit(frame)
    scores = model.outlier_score(frame)
    assert np.quantile(scores, 0.95) < scores[:8].min() <= scores[:8].max() <= model.threshold_
    assert (AutoODGA().fit_predict(frame.drop("land").head(200).gather_every(4))[:2] == -1).all()


def test_a_curve_does_not_excuse_a_collapse_at_its_uncertain_end():
    rng = np.random.default_rng(0)
    sales = 2700 + 400 * np.sin(np.arange(200) / 9) + rng.normal(0, 150, 200)
    sales[-7:] = 3700, 3100, 3400, 3440, 2650, 2600, 900
    fitted = Fitted(pl.DataFrame({"day": dates(np.arange(200)), "sales": sales.round()}))
    is_excused = fitted.view.excused(fitted.cells())["sales"]
    assert is_excused.mean() > 0.8
    assert not is_excused[-1]


def test_the_next_month_follows_trend_and_season():
    rng = np.random.default_rng(0)
    day = np.arange(395)
    sales = (500 + 3 * day) * np.where(day % 7 == 6, 0.5, 1) * rng.normal(1, 0.02, 395)
    frame = pl.DataFrame({"day": dates(day), "sales": sales.round()})
    model = AutoODGA().fit(frame[:365])
    assert (model.predict(frame[365:]) == 1).all()
    assert model.predict(frame[[372]].with_columns(sales=pl.lit(700.0))).tolist() == [-1]


def test_midnight_is_the_middle_of_a_night_shift():
    late = made("noon_at_a_night_club").clean().filter(pl.col("entry") < "12")
    frame = pl.concat([pl.DataFrame({"entry": ["23:59", "23:57", "23:50"], "age": [30, 25, 41]}), late])
    assert (AutoODGA().fit_predict(frame)[:3] == 1).all()


NUMBERS = st.sampled_from([0.0, 1.0, -1.0, 2.5, 7.0, 1999.0, 1e-300, 1e99, -1e308, np.inf, np.nan])


@given(st.sampled_from(list(CASES)), st.integers(10, 150), NUMBERS, st.floats(0, 1), st.booleans())
def test_any_table_fits_and_scores_without_a_warning(name, n_rows, number, share, is_blank):
    frame = made(name).dirty().head(n_rows)
    spoilt = pl.int_range(frame.height).shuffle(0) < share * frame.height
    columns = pl.all().exclude(frame.columns[-1]) if is_blank else pl.selectors.numeric()
    frame = frame.with_columns(pl.when(~spoilt).then(columns).otherwise(None if is_blank else number).name.keep())
    fitted = Fitted(frame)
    if fitted.view:
        assert not np.isnan(fitted.scores()).any()
        assert all(suspect.evidence.clause() for suspect in fitted.view.blame(fitted.cells()))


def test_the_ledgers_top_payments_are_odd_for_their_vendors(public_data):
    frame = pl.read_csv(public_data / "files" / "payments.csv.gz", schema_overrides={"InvNum": pl.String})[:40_000]
    fitted = Fitted(frame, step=4)
    assert "Amount is judged within VendorNum" in fitted.view.lessons
    assert 0 < len(fitted.flagged()) < 0.005 * frame.height
    top = np.argsort(-fitted.scores())[:20]
    ratios = frame.select(pl.col("Amount") / pl.col("Amount").median().over("VendorNum")).to_series().to_numpy()[top]
    assert ((ratios > 2) | (ratios < 0.5)).all()
