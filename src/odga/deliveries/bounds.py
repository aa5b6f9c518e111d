"""The range in which a figure passes, learnt from its history."""

import math
from collections.abc import Sequence
from functools import cache
from statistics import NormalDist, median
from typing import NamedTuple

from odga.deliveries.delivery import Delivery, Reading

_PRIOR_WEIGHT = 8  # in deliveries


class Past(NamedTuple):
    delivery: Delivery
    reading: Reading


def bounds_of(past: Sequence[Past], error: float, step: float, chance: float) -> tuple[float, float]:
    """Around the last value and the median, so that a trend passes, and so does the return from an odd delivery.

    A move is sampling noise, which is known, and drift, whose size is learnt and so has Student's distribution.
    Without a history, the drift is `step` and as much as the figure varies within a delivery. Where the user has
    accepted a jump, the figure starts anew.
    """
    values, errors, wanders = zip(*(each.reading for each in past), strict=True)
    start, moves = 0, []
    for at in range(1, len(past)):
        if past[at].delivery.is_accepted:
            low, high = bounds_of(past[start:at], errors[at], step, chance)
            start = start if low <= values[at] <= high else at
        if start != at:
            moves.append((values[at] - values[at - 1]) ** 2 - errors[at] ** 2 - errors[at - 1] ** 2)
    # The variation within a delivery only stands in for a history, so it fades as that grows.
    prior, freedom = step**2 + sum(each**2 for each in wanders) / len(past) ** 1.5, _PRIOR_WEIGHT + len(moves)
    drift = math.sqrt((_PRIOR_WEIGHT * prior + max(sum(moves), 0)) / freedom)
    of_drift, of_noise = _quantiles(freedom, chance)
    # A share that has always been 0 is known from all deliveries together.
    known_to = errors[-1] / (math.sqrt(len(values)) if len(set(values)) == 1 else 1)
    reach = math.hypot(of_drift * drift, of_noise * math.hypot(error, known_to))
    centres = values[-1], median(values[start:])
    return min(centres) - reach, max(centres) + reach


@cache
def _quantiles(freedom: int, chance: float) -> tuple[float, float]:
    from scipy.special import stdtrit

    return -float(stdtrit(freedom, chance / 2)), -NormalDist().inv_cdf(chance / 2)
