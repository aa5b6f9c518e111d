"""Which extreme numbers are probably wrong. In real tables most are proper: incomes and towns have long tails."""

import math

import numpy as np

from odga.findings.profile import WIDE_GAP, Profile
from odga.kernels.matrix import Array

_FEWEST_NUMBERS = 5
_FEWEST_BEYOND = 5  # numbers beyond a quantile; with fewer, the wrong cells themselves would make it
_UNKNOWN_GROWTH = 2.0  # of a tail that is too short to measure: a little more than a lognormal one's
_MORE_ROWS = 10


def is_far_out(profile: Profile, places: Array, numbers: Array) -> Array:
    """Whether each number lies far beyond the rest of its column, and beyond its end in ten times the rows.

    A tail is measured in steps that each make a value five times rarer. They are equal in an exponential tail, and
    grow by a constant factor in a longer one. The last step that can be measured is continued so.
    """
    counts, middle = profile.nonzeros[places], profile.quantile(0.5)[places]

    def reach(tail: float) -> Array:
        ends = profile.quantile(round(1 - tail, 2))[places], profile.quantile(tail)[places]
        return np.asarray(np.abs(np.where(numbers > middle, *ends) - middle))

    with np.errstate(all="ignore"):
        # Where many values are equal, a step would be 0.
        least = profile.quartile_range[places] / 2
        least = np.where(least > 0, least, np.abs(middle) / 2)
        tails = np.array([0.25, 0.05, 0.01])
        reaches = np.array([reach(tail) for tail in tails.tolist()])
        steps = np.maximum(np.diff(reaches, axis=0, prepend=0), least)
        steps[0] *= math.log2(5)  # From the median to the quartile, values become only twice as rare.
        growths = np.vstack([np.full(len(numbers), _UNKNOWN_GROWTH), np.maximum(steps[1:] / steps[:-1], 1.001)])

        last = (np.outer(tails[1:], counts) >= _FEWEST_BEYOND).sum(axis=0), np.arange(len(numbers))
        growth, further = growths[last], np.log(_MORE_ROWS * counts * tails[last[0]]) / math.log(5)
        end = reaches[last] + steps[last] * growth * (growth**further - 1) / (growth - 1)
        end = np.maximum(end, profile.reaches[places])
        return np.asarray((np.abs(numbers - middle) > WIDE_GAP * end) & (numbers != 0) & (counts >= _FEWEST_NUMBERS))
