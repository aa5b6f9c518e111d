"""Which extreme numbers are probably wrong. In real tables most are proper: incomes and towns have long tails."""

import numpy as np

from odga.explain.profile import Profile
from odga.kernels.matrix import Array

_FEWEST_NUMBERS = 5
_FEWEST_FOR_PERCENTILES = 200
_MARGIN = 4.0
_TENFOLD_RARER = 2.0  # how often the tail is continued, beyond the number of rows that were seen


def is_far_out(profile: Profile, places: Array, numbers: Array) -> Array:
    """Whether each number lies far beyond where its column's tail would end, if that went on growing as it began."""
    counts = profile.nonzeros[places]
    middle = profile.quantile(0.5)[places]
    is_above, is_many = numbers > middle, counts >= _FEWEST_FOR_PERCENTILES

    def reach(tail: float) -> Array:
        ends = profile.quantile(round(1 - tail, 2))[places], profile.quantile(tail)[places]
        return np.asarray(np.abs(np.where(is_above, *ends) - middle))

    with np.errstate(all="ignore"):
        # In a short column the wrong cells themselves would make the tail.
        inner, outer = np.where(is_many, reach(0.1), reach(0.25) / 2), np.where(is_many, reach(0.01), reach(0.25))
        steps = np.log10(counts / np.where(is_many, 100, 4)) + _TENFOLD_RARER - 1
        end = _MARGIN * outer * (outer / inner) ** steps
        return np.asarray((np.abs(numbers - middle) > end) & (numbers != 0) & (counts >= _FEWEST_NUMBERS))
