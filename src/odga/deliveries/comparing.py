"""A delivery held to the earlier ones, figure by figure, under one budget for false alarms."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from odga.deliveries.bounds import Past, bounds_of
from odga.deliveries.columns import MOST_LEVELS
from odga.deliveries.delivery import ColumnFigures, Delivery, Reading
from odga.deliveries.figures import OF_COLUMNS, OF_DELIVERIES, Figure
from odga.deliveries.scales import angle_error, share_of, share_reading, show_share
from odga.deliveries.shifts import Point, Shift, ShiftKind, Trend
from odga.parsing.dates import show_date
from odga.wording import excerpt, listed

FALSE_ALARMS = 0.01  # the chance that a healthy delivery fails, were all figures as their bounds assume
_NOTABLE_SHARE = 0.02  # A smaller level is not followed by itself.
_FEWEST_OF_A_FIXTURE = 30  # cells in every delivery, from which a level is missed
_ALL = share_reading(1, 1)[0]
_ROSTER_SHARE = 0.8  # of the rows, in levels of one size
_DAYS_BACK, _DAYS_ON = 365, 5 * 365  # of leeway for dates, besides the length of the earlier period
_ORDER = {figure.words: place for place, figure in enumerate([*OF_DELIVERIES.values(), *OF_COLUMNS.values()])}
_AT_AN_END = {
    (ShiftKind.MISSING, "100%"): ShiftKind.BLANK,
    (ShiftKind.REPEATED_VALUES, "100%"): ShiftKind.CONSTANT,
    (ShiftKind.MIX, "100%"): ShiftKind.CONSTANT,
    (ShiftKind.MIX, "0%"): ShiftKind.LOST_LEVELS,
}


Quote = Callable[[str, ShiftKind], str]  # the commonest of a column's cells that a shift is about


class Trial(NamedTuple):
    """One figure, now and before."""

    column: str | None
    figure: Figure
    now: Reading
    past: list[Past]
    level: str = ""


def shifts_of(new: Delivery, past: Sequence[Delivery], known: Sequence[Delivery], quote: Quote) -> list[Shift]:
    """At most one for the delivery as a whole, and one for each column. `past` are the comparable ones of `known`."""
    trials = {name: list(_of_column(name, new, past)) for name in new.columns}
    whole = list(_of_delivery(new, past))
    # A few figures of the whole say as much as hundreds of the columns'.
    budget, n_trials = FALSE_ALARMS / 2, max(sum(map(len, trials.values())), 1)
    found = [_sent_again(new, known) or _first_failure(whole, budget / max(len(whole), 1), quote)]
    for name, own in trials.items():
        now, earlier = new.columns[name], [each.columns[name] for each in past if name in each.columns]
        failed = {shift.column for shift in found if shift}  # A column is not held to a neighbour that has shifted.
        own = [trial for trial in own if trial.figure is not OF_COLUMNS["above"] or trial.level not in failed]
        failure = _first_failure(own, budget / n_trials, quote) or _far_dates(name, now, earlier)
        failure = failure or _lost_signs(name, now, earlier)
        is_vague = failure is None or failure.kind is ShiftKind.MIX
        found.append((_lost_levels(name, now, earlier) if is_vague else None) or failure)
    return list(filter(None, found))


def _first_failure(trials: Sequence[Trial], chance: float, quote: Quote) -> Shift | None:
    for trial in sorted(trials, key=lambda trial: _ORDER[trial.figure.words]):
        value, error, _ = trial.now
        low, high = bounds_of(trial.past, error, trial.figure.step, chance)
        if (value > high) - (value < low) in trial.figure.sides:
            return _shift(trial, low, high, quote)
    return None


def _shift(trial: Trial, low: float, high: float, quote: Quote) -> Shift:
    name, (kind, words, _, show, _), value = trial.column, trial.figure, trial.now[0]
    values, last = [each.reading[0] for each in trial.past], trial.past[-1].delivery
    noun = f"{last.period}s" if last.period else "deliveries"
    before = f"the last {len(values)} {noun}" if len(values) > 1 else last.name
    usual = " to ".join(dict.fromkeys(map(show, (min(values), max(values)))))
    usual = "no day without" if trial.figure is OF_DELIVERIES["quietest"] else usual
    example = quote(name, kind) if name and "{example}" in words else ""
    usual += " of the commonest value" * (trial.figure is OF_COLUMNS["commonest"])
    start = "The delivery has" if name is None else f"{name} has shifted as a whole:"
    sentence = f"{start} {words.format(value=show(value), level=trial.level, example=example)}; {before} had {usual}."
    if show is show_share:
        kind = (
            ShiftKind.FILLED
            if (kind, usual) == (ShiftKind.MISSING, "100%")
            else _AT_AN_END.get((kind, show(value)), kind)
        )
        low, high = max(low, 0), min(high, math.pi / 2)
    points = [Point(each.reading[0], show(each.reading[0]), each.delivery.name) for each in trial.past]
    trend = Trend((*points, Point(value, show(value))), (Point(low, show(low)), Point(high, show(high))))
    return Shift(name, kind, sentence, None if trial.figure is OF_DELIVERIES["quietest"] else trend)


def _of_delivery(new: Delivery, past: Sequence[Delivery]) -> Iterator[Trial]:
    for key, figure in OF_DELIVERIES.items():
        series = [Past(each, each.figures[key]) for each in past if key in each.figures]
        if key in new.figures and series and (key != "quietest" or new.days[2:]):
            yield Trial(None, figure, new.figures[key], series, "".join(map(show_date, new.days[2:])))


def _sent_again(new: Delivery, past: Sequence[Delivery]) -> Shift | None:
    for earlier in past:
        if new.fingerprint and earlier.fingerprint == new.fingerprint:
            return Shift(None, ShiftKind.SENT_BEFORE, f"The delivery has the same rows as {earlier.name}.")
    return None


def _of_column(name: str, new: Delivery, past: Sequence[Delivery]) -> Iterator[Trial]:
    now, earlier = new.columns[name], [(each, each.columns[name]) for each in past if name in each.columns]
    for key, reading in now.figures.items():
        if series := [Past(delivery, column.figures[key]) for delivery, column in earlier if key in column.figures]:
            kind, _, other = key.partition(" ")
            figure = OF_COLUMNS[kind]
            if kind == "middle":
                figure = figure._replace(step=figure.step * max(column.spread for _, column in earlier))
            elif kind == "values":  # A week lies in one month or in two.
                figure = figure._replace(step=figure.step + 0.2 * (min(reading[0], series[-1].reading[0]) < 1.5))
            if kind in ("size", "middle") and now.figures["zeros"][0]:
                other = " other than 0"
            if figure.step:
                yield Trial(name, figure, reading, series, other)
    if now.levels and (earlier := [each for each in earlier if each[1].levels]):
        yield from _of_levels(name, now, earlier)


def _of_levels(name: str, now: ColumnFigures, earlier: list[tuple[Delivery, ColumnFigures]]) -> Iterator[Trial]:
    seen, last = Counter(level for _, column in earlier for level in column.levels), earlier[-1][1]
    if "new" in now.figures and (new := next((level for level in now.levels if level not in seen), "")):
        # Beside the commonest level of each earlier delivery that none of the others had.
        own = (
            (each, next((level for level in column.levels if seen[level] == 1 < len(earlier)), ""), column)
            for each, column in earlier
        )
        wander = min(max(wander for *_, wander in last.levels.values()), last.figures.get("new", (0,))[0])
        series = [Past(each, (*_share(column, level)[:2], wander)) for each, level, column in own]
        yield Trial(name, OF_COLUMNS["newcomer"], now.levels[new], series, excerpt(new))
    levels = (level for level in last.levels | now.levels if level in seen or "new" not in now.figures)
    moves = {level: (_share(now, level)[0], _share(last, level)[0]) for level in levels}
    for level, angles in sorted(moves.items(), key=lambda move: (move[1][0] < _ALL, min(move[1]) - max(move[1]))):
        if share_of(max(angles)) >= _NOTABLE_SHARE:
            series = [Past(delivery, _share(column, level)) for delivery, column in earlier]
            yield Trial(name, OF_COLUMNS["level"], _share(now, level), series, excerpt(level))


def _share(column: ColumnFigures, level: str) -> Reading:
    return column.levels.get(level) or (0.0, angle_error(column.n_values), 0.0)


def _lost_levels(name: str, now: ColumnFigures, earlier: Sequence[ColumnFigures]) -> Shift | None:
    """Levels that were always there: with as many rows as all others, as in a list of branches, or with many."""
    if not earlier or not earlier[-1].levels or not 0 < len(now.levels) < MOST_LEVELS:
        return None
    counts = [
        {level: round(share_of(share) * each.n_values) for level, (share, *_) in each.levels.items()}
        for each in earlier
    ]
    always = {level: min(each.get(level, 0) for each in counts) for level in counts[-1]}
    largest_visitor = max((n for each in counts for level, n in each.items() if not always.get(level)), default=0)
    [(n_rows, n_alike)] = Counter(counts[-1].values()).most_common(1)
    fewest = max(_FEWEST_OF_A_FIXTURE, 2 * largest_visitor) if len(earlier) > 2 else math.inf
    if n_alike > 2 and n_rows * n_alike >= _ROSTER_SHARE * earlier[-1].n_values and not largest_visitor:
        fewest = 1 / 2
    scale = min(now.n_values / earlier[-1].n_values, 1)
    if not (lost := [level for level, count in always.items() if count * scale > fewest and level not in now.levels]):
        return None
    before = f"each of the last {len(earlier)} deliveries" if len(earlier) > 1 else "the one before"
    return Shift(name, ShiftKind.LOST_LEVELS, f"{name} has lost {listed(lost)}, which {before} had.")


def _lost_signs(name: str, now: ColumnFigures, earlier: Sequence[ColumnFigures]) -> Shift | None:
    """Refunds that were a steady part of every delivery. Frost comes and goes, within a delivery too."""
    past = [each.figures.get("negatives", (0, 0, 0)) for each in earlier]
    if len(past) <= 2 or now.figures.get("negatives", (1,))[0]:
        return None
    least, most = min(past)[0], max(past)[0]
    is_steady = most + 2 * max(wander for *_, wander in past) < 2 * least
    if not is_steady or share_of(least) * now.n_values * (1 - share_of(now.figures["zeros"][0])) < _FEWEST_OF_A_FIXTURE:
        return None
    before = f"each of the last {len(past)} deliveries had {show_share(least)} or more"
    return Shift(name, ShiftKind.MOVED, f"{name} has no negative values; {before}.")


def _far_dates(name: str, now: ColumnFigures, earlier: Sequence[ColumnFigures]) -> Shift | None:
    """Dates move on, and a recent period may come late. But they do not jump by years."""
    if not now.dates or not (dates := [date for each in earlier for date in each.dates]):
        return None
    first, last, (_, low, high, _) = min(dates), max(dates), now.dates
    span = last - first
    if first - span - _DAYS_BACK <= low and high <= last + span + _DAYS_ON:
        return None
    own, usual = (
        " to ".join(dict.fromkeys(show_date(day // 1) for day in ends)) for ends in ((low, high), (first, last))
    )
    return Shift(
        name,
        ShiftKind.MOVED,
        f"{name} has shifted as a whole: half of its dates lie within {own}; before, nearly all lay within {usual}.",
    )
