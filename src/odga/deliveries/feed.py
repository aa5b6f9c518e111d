"""The earlier deliveries of a feed, and which of them a new one is held to."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from statistics import median

import numpy as np

from odga.deliveries.calendar import PERIOD_DAYS
from odga.deliveries.delivery import Delivery
from odga.deliveries.measuring import KEPT_HASHES
from odga.deliveries.scales import share_reading

_MOST_COMPARED = 30


def feed_of(deliveries: Iterable[Delivery]) -> tuple[Delivery, ...]:
    """Each kind of period in its order, and each delivery with the share of its rows that came before."""
    given, found = list(deliveries), list[Delivery]()
    for period in dict.fromkeys(each.period for each in given):
        own = _in_order([each for each in given if each.period == period])
        found += [with_overlap(each, own[:at][-_MOST_COMPARED:]) for at, each in enumerate(own)]
    return tuple(found)


def comparable(new: Delivery, fitted: Sequence[Delivery], history: Sequence[Delivery]) -> list[Delivery]:
    """Of a long file, the periods that are nearest in length to the new delivery."""
    lengths = {each.period: PERIOD_DAYS.get(each.period) or _length(each) for each in fitted}
    period = min(lengths, key=lambda period: abs(math.log(lengths[period] / _length(new)))) if new.days else ""
    known = {each.fingerprint for each in fitted}
    past = [each for each in fitted if each.period == period] + [
        each for each in history if each.fingerprint not in known
    ]
    return _in_order(past)[-_MOST_COMPARED:]


def with_overlap(new: Delivery, earlier: Iterable[Delivery]) -> Delivery:
    """The largest share of its distinct rows that one earlier delivery had, among those whose hash can tell."""
    own, shares = np.array(new.lowest_hashes), []
    for hashes in (each.lowest_hashes for each in earlier if each.lowest_hashes):
        if len(told := own if len(hashes) < KEPT_HASHES else own[own <= hashes[-1]]):
            shares.append(share_reading(np.isin(told, hashes).sum(), len(told)))
    surest = max(shares, key=lambda share: share[0] - 2 * share[1], default=None)
    return new if surest is None else replace(new, figures=new.figures | {"sent before": surest})


def _in_order(deliveries: list[Delivery]) -> list[Delivery]:
    """By their dates, if those move on as the dates of orders do and those of births do not."""
    if not deliveries or not all(each.days for each in deliveries):
        return deliveries
    by_date = sorted(deliveries, key=lambda each: each.days[1])
    moves = by_date[-1].days[1] - by_date[0].days[1] >= median(map(_length, deliveries)) / 2
    return by_date if moves else deliveries


def _length(delivery: Delivery) -> float:
    return delivery.days[1] - delivery.days[0] + 1 if delivery.days else 1
