"""Made-up tables with a structure that only context can see. Each gives its clean columns and a way to spoil them."""

from typing import NamedTuple

import numpy as np
import polars as pl

CASES = {}


class Case(NamedTuple):
    columns: dict
    column: str  # that is spoilt
    spoil: object  # from the column's clean values at the wrong rows to the wrong ones
    rows: list | None = None

    @property
    def wrong_rows(self):
        n_rows = len(self.columns[self.column])
        return [n_rows // 7, n_rows // 2 + 1, 5 * n_rows // 6] if self.rows is None else list(self.rows)

    def clean(self):
        return pl.DataFrame(self.columns, nan_to_null=True)

    def dirty(self):
        values = self.columns[self.column].copy()
        values[self.wrong_rows] = self.spoil(values[self.wrong_rows])
        return pl.DataFrame(self.columns | {self.column: values}, nan_to_null=True)


def case(make):
    CASES[make.__name__] = make
    return make


def labels(prefix, numbers):
    """Words that are far apart in spelling."""
    letters = np.random.default_rng(1).choice(list("abcdefghiklmnoprstuvz"), (numbers.max() + 1, 7))
    return np.array([prefix + "".join(word) for word in letters])[numbers]


def dates(days):
    return np.datetime64("2021-01-04") + np.asarray(days).astype("m8[D]")


def moments(hours):
    return np.datetime64("2021-01-04", "ms") + (np.asarray(hours) * 60).round().astype("m8[m]")


def clocks(minutes):
    return np.array([f"{minute // 60 % 24:02}:{minute % 60:02}" for minute in minutes.astype(int)])


def panel(n_series, n_times):
    return np.repeat(np.arange(n_series), n_times), np.tile(np.arange(n_times), n_series)


@case
def five_keys(rng):
    which = rng.integers(0, 5, 150)
    weight = np.array([4, 30, 70, 450, 650])[which] * rng.normal(1, 0.05, 150)
    return Case({"Tier": labels("T", which), "Gewicht": weight.round(1)}, "Gewicht", lambda kg: kg * 2.2)


@case
def tiny_groups(rng):
    who, _ = panel(400, 3)
    length = rng.normal(170, 10, 400)[who] + rng.normal(0, 0.5, 1200)
    return Case({"a": labels("P", who), "b": length.round(1)}, "b", lambda cm: cm - 12)


@case
def keys_that_look_like_amounts(rng):
    which = rng.integers(0, 300, 5000)
    use = rng.lognormal(5, 1, 300)[which] * rng.lognormal(0, 0.1, 5000)
    return Case({"x": rng.choice(9000, 300, replace=False)[which], "y": use.round(1)}, "y", lambda kwh: kwh / 5)


@case
def skewed_sizes_spreads_and_missing_cells(rng):
    which = np.minimum(rng.zipf(1.3, 6000), 500)
    which[:3] = 1, 2, 3
    amount = rng.lognormal(5, 1.5, 501)[which] * rng.lognormal(0, rng.uniform(0.05, 0.4, 501)[which])
    amount[3:][rng.random(5997) < 0.1] = np.nan
    return Case({"供应商": labels("V", which), "金额": amount.round(2)}, "金额", lambda value: value * 40, [0, 1, 2])


@case
def zeros_and_credits(rng):
    which = rng.integers(0, 80, 4000)
    factor = np.r_[1, 1, 1, rng.choice([1, 0, -1], 3997, p=[0.75, 0.15, 0.1])]
    amount = factor * rng.lognormal(5, 1.5, 80)[which] * rng.lognormal(0, 0.2, 4000)
    return Case({"account": labels("A", which), "sum": amount.round(2)}, "sum", lambda value: value * 20, [0, 1, 2])


@case
def signs_that_follow_the_key(rng):
    which = rng.integers(0, 12, 900)
    amount = np.array([3200, -950, -60, -210, 140, -35, -480, 75, -18, -1300, 600, -95])[which] * rng.normal(
        1, 0.05, 900
    )
    return Case({"item": labels("I", which), "sum": amount.round(2)}, "sum", lambda value: -value)


@case
def counts(rng):
    which = rng.integers(0, 40, 3000)
    which[:3] = 0, 5, 10
    calls = rng.poisson(np.geomspace(0.5, 200, 40)[which])
    return Case({"desk": labels("D", which), "calls": calls}, "calls", lambda count: count + 60, [0, 1, 2])


@case
def two_keys_together(rng):
    product, size = rng.integers(0, 30, 3000), rng.integers(0, 3, 3000)
    size[:3] = 0
    price = rng.lognormal(2, 1, 30)[product] * np.array([1, 2.5, 6])[size] * rng.normal(1, 0.03, 3000)
    columns = {"product": labels("P", product), "pack": labels("S", size), "price": price.round(2)}
    return Case(columns, "price", lambda price: price * 2.5, [0, 1, 2])


@case
def discounts_in_a_tenth_of_the_rows(rng):
    which, share = rng.integers(0, 40, 2000), rng.choice([1, 0.7], 2000, p=[0.9, 0.1])
    price = rng.lognormal(3, 1.5, 40)[which] * share * rng.normal(1, 0.01, 2000)
    return Case({"item": labels("I", which), "paid": price.round(2)}, "paid", lambda price: price * 5)


@case
def one_giant_among_equals(rng):
    who, _ = panel(50, 20)
    people = np.where(who == 3, 1300, 20) * rng.normal(1, 0.05, 1000)
    return Case({"land": labels("L", who), "people": people.round(2)}, "people", lambda _: 20.0, [65])


@case
def ratio_for_its_key(rng):
    which, km = rng.integers(0, 25, 1500), rng.uniform(80, 900, 1500)
    litres = km * np.geomspace(0.05, 0.35, 25)[which] * rng.normal(1, 0.04, 1500)
    columns = {"vehicle": labels("V", which), "km": km.round(), "litres": litres.round(1)}
    return Case(columns, "litres", lambda litres: litres * 1.7)


@case
def product_of_columns(rng):
    price, quantity = rng.lognormal(3, 0.7, 800).round(2), rng.integers(2, 30, 800)
    columns = {"price": price, "quantity": quantity, "total": (price * quantity).round(2)}
    return Case(columns, "total", lambda total: (total + 9.01).round(2))


@case
def sum_of_five_columns(rng):
    parts = {f"q{place}": rng.poisson(60, 500) for place in range(5)}
    return Case(parts | {"all": sum(parts.values())}, "all", lambda total: total + 9)


@case
def gap_far_from_the_usual(rng):
    sent = rng.integers(0, 900, 1000)
    columns = {"envoi": dates(sent), "livraison": dates(sent + 1 + rng.poisson(3, 1000))}
    return Case(columns, "livraison", lambda day: day + 45)


@case
def end_a_day_before_a_loose_start(rng):
    start = rng.integers(0, 1500, 600)
    columns = {"from": dates(start), "to": dates(start + rng.exponential(500, 600))}
    return Case(columns, "to", lambda _: columns["from"][[5, 6, 7]] - 1, [5, 6, 7])


@case
def gap_for_its_key(rng):
    sent, which = rng.integers(0, 900, 1200), rng.integers(0, 3, 1200)
    which[:3] = 0
    days = rng.normal(np.array([2, 12, 40])[which], np.array([0.4, 1.5, 4])[which]).round()
    columns = {"by": labels("C", which), "sent": dates(sent), "came": dates(sent + days)}
    return Case(columns, "came", lambda day: day + 25, [0, 1, 2])


@case
def shifts_over_midnight(rng):
    start = rng.uniform(0, 1440, 700)
    columns = {"on": clocks(start), "off": clocks(start + rng.normal(480, 15, 700))}
    return Case(columns, "off", lambda _: clocks(start[:3] + 900), [0, 1, 2])


@case
def night_in_a_small_office(rng):
    hours = rng.integers(0, 60, 150) * 24 + rng.uniform(9, 17, 150)
    columns = {"at": moments(hours), "pages": rng.poisson(20, 150)}
    return Case(columns, "at", lambda at: at.astype("M8[D]") + np.timedelta64(130, "m"))


@case
def noon_at_a_night_club(rng):
    columns = {"entry": clocks(rng.normal(1470, 80, 2000)), "age": rng.integers(18, 50, 2000)}
    return Case(columns, "entry", lambda _: "13:10")


@case
def hour_for_its_key(rng):
    who = rng.integers(0, 30, 1500)
    hours = rng.integers(0, 300, 1500) * 24 + 8 * (who % 3) + rng.normal(6, 0.4, 1500)
    return Case({"who": labels("W", who), "at": moments(hours)}, "at", lambda at: at + np.timedelta64(8, "h"))


@case
def sunday_among_working_days(rng):
    columns = {
        "day": dates(7 * rng.integers(0, 50, 600) + rng.integers(0, 5, 600)),
        "sum": rng.gamma(9, 9, 600).round(2),
    }
    return Case(columns, "day", lambda _: dates([76, 139, 202]))


@case
def weekly_cycle_with_growth(rng):
    day = rng.permutation(600)
    sales = 200 * 1.002**day * np.array([1, 1, 1, 1.1, 1.4, 2.2, 0.4])[day % 7] * rng.normal(1, 0.04, 600)
    return Case({"day": dates(day), "sales": sales.round()}, "sales", lambda sales: sales * 0.55)


@case
def office_hours_on_weekdays(rng):
    hour = np.arange(24 * 70)
    load = 20 + 60 * ((hour % 24 >= 8) & (hour % 24 < 18) & (hour // 24 % 7 < 5)) + rng.normal(0, 2, len(hour))
    return Case({"at": moments(hour), "kW": load.round(1)}, "kW", lambda _: 80.0, [99, 24 * 12 + 11, 24 * 30 + 2])


@case
def months_with_a_december_peak(rng):
    month = np.arange(60)
    sales = (1000 + 12 * month) * np.where(month % 12 == 11, 1.8, 1 + 0.1 * np.sin(month * np.pi / 6))
    columns = {"month": (np.datetime64("2019-01") + month).astype("M8[D]"), "sales": rng.normal(sales, 20).round()}
    return Case(columns, "sales", lambda sales: sales * 0.6, [35])


@case
def year_and_month_in_two_columns(rng):
    month = np.arange(96)
    guests = 100 + 2 * month + 30 * np.sin(month * np.pi / 6) + rng.normal(0, 2, 96)
    columns = {"y": 2010 + month // 12, "m": month % 12 + 1, "guests": guests.round(1)}
    return Case(columns, "guests", lambda guests: guests - 45, [27, 80])


@case
def value_for_its_time_of_day(rng):
    minute = rng.integers(0, 1440, 1000)
    flow = 50 + 40 * np.sin(minute * np.pi / 720) + rng.normal(0, 2, 1000)
    return Case({"at": clocks(minute), "flow": flow.round(1)}, "flow", lambda flow: flow + np.where(flow > 50, -35, 35))


@case
def level_shifts(rng):
    level = 50 + 30 * (np.arange(800) > 250) - 45 * (np.arange(800) > 600) + rng.normal(0, 1, 800)
    return Case({"day": dates(np.arange(800)), "level": level.round(1)}, "level", lambda level: level + 15)


@case
def random_walk_at_irregular_times(rng):
    waits = rng.exponential(30, 900) + 0.1
    rate = 100 + (rng.normal(0, 0.1, 900) * np.sqrt(waits)).cumsum()
    return Case({"at": moments(waits.cumsum()), "rate": rate.round(2)}, "rate", lambda rate: rate - 14)


@case
def a_run_of_wrong_days(rng):
    day = np.arange(730)
    depth = 300 + 100 * np.sin(day / 58.1) + rng.normal(0, 3, 730)
    return Case({"day": dates(day), "depth": depth.round()}, "depth", lambda depth: depth - 90, range(450, 455))


@case
def many_rows_a_day(rng):
    day = rng.integers(0, 300, 6000)
    price = 40 * np.exp(rng.normal(0, 0.03, 300).cumsum() + np.arange(300) / 200)[day] * rng.normal(1, 0.02, 6000)
    return Case({"day": dates(day), "price": price.round(2)}, "price", lambda price: price * 1.5)


@case
def unbalanced_panel_with_a_common_crisis(rng):
    who, year = panel(80, 30)
    kept = rng.permutation(np.flatnonzero((year >= rng.integers(0, 20, 80)[who]) & (rng.random(2400) < 0.9)))
    who, year = who[kept], year[kept]
    output = rng.lognormal(6, 2, 80)[who] * rng.uniform(1, 1.08, 80)[who] ** year * rng.normal(1, 0.015, len(who))
    output *= np.where(year == 25, 0.85, 1)
    columns = {"pays": labels("P", who), "an": 1995 + year, "pib": output.round(2)}
    return Case(columns, "pib", lambda output: output * 0.6, np.flatnonzero(year == 22)[:3])


@case
def short_panel_by_visit(rng):
    who, visit = panel(150, 6)
    weight = rng.normal(9, 1.5, 150)[who] + rng.normal(1.5, 0.2, 150)[who] * visit + rng.normal(0, 0.1, 900)
    return Case({"child": labels("C", who), "visit": visit + 1, "kg": weight.round(1)}, "kg", lambda kg: kg - 3)


@case
def shops_with_weeks_of_their_own(rng):
    shop, day = panel(12, 200)
    sales = rng.lognormal(7, 0.7, 12)[shop] * rng.lognormal(0, 0.4, (12, 7))[shop, day % 7] * rng.normal(1, 0.04, 2400)
    return Case(
        {"shop": labels("S", shop), "day": dates(day), "sales": sales.round()}, "sales", lambda sales: sales / 2
    )
