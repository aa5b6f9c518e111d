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
    """For a new value with this sampling `error`. Where the user has accepted a jump, the figure starts anew."""
    current, moves = [past[0].reading], list[float]()
    for delivery, reading in past[1:]:
        (value, own_error, _), (last, last_error, _) = reading, current[-1]
        low, high = _bounds(current, moves, own_error, step, chance) if delivery.is_accepted else (value, value)
        if low <= value <= high:
            moves.append((value - last) ** 2 - own_error**2 - last_error**2)
        else:
            current = []
        current.append(reading)
    return _bounds(current, moves, error, step, chance)


def _bounds(past: list[Reading], moves: list[float], error: float, step: float, chance: float) -> tuple[float, float]:
    """Around the last value and the median, so that a trend passes, and so does the return from an odd delivery.

    A move is sampling noise, which is known, and drift, whose size is learnt and so has Student's distribution.
    `moves` are the squares of past drifts. Without any, the drift is `step` and the variation within a delivery.
    """
    values, errors, wanders = zip(*past, strict=True)
    if len(past) > _PRIOR_WEIGHT / 2:  # A figure that has hardly ever moved is held more tightly.
        step = min(step, max(step / 2, max(values) - min(values)))
    # The variation within a delivery only stands in for a history, so it fades as that grows.
    prior, freedom = step**2 + sum(each**2 for each in wanders) / len(past) ** 1.5, _PRIOR_WEIGHT + len(moves)
    drift = math.sqrt((_PRIOR_WEIGHT * prior + max(sum(moves), 0)) / freedom)
    of_drift, of_noise = _quantiles(freedom, chance)
    # A share that has always been 0 is known from all deliveries together.
    known_to = errors[-1] / (math.sqrt(len(values)) if len(set(values)) == 1 else 1)
    reach = math.hypot(of_drift * drift, of_noise * math.hypot(error, known_to))
    centres = values[-1], median(values)
    return min(centres) - reach, max(centres) + reach


@cache
def _quantiles(freedom: int, chance: float) -> tuple[float, float]:
    from scipy.special import stdtrit

    return -float(stdtrit(freedom, chance / 2)), -NormalDist().inv_cdf(chance / 2)
