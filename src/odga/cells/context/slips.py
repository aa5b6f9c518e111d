"""Numbers whose decimal mark or sign has slipped."""

import math
from typing import NamedTuple

import numpy as np

from odga.cells.context.levels import Expectation
from odga.cells.context.scale import Scale, has_digits
from odga.kernels.matrix import Array

_FACTORS = np.array([-1, 1e-3, 1e-2, 1e-1, 1e1, 1e2, 1e3])
_LANDING = 3.0  # spreads
_MOST_CHANCE = 0.25


class Slips(NamedTuple):
    repaired: Array  # NaN where no slip explains the value
    chances: Array  # that a value which is wrong for another reason would land in the range too

    def confidences(self, slip_share: float) -> Array:
        """Bayes' rule, given the share of the table's wrong values that are slips."""
        return np.where(np.isnan(self.repaired), 0, slip_share / (slip_share + (1 - slip_share) * self.chances))


def find_slips(values: Array, expected: Expectation, scale: Scale, digits: int) -> Slips:
    low, high = (scale.backward(expected.centre + side * _LANDING * expected.spread) for side in (-1, 1))
    is_tight = low * high > 0
    chances = np.abs(np.log(np.where(is_tight, high, math.e) / np.where(is_tight, low, 1))) / math.log(10)
    tried = values[:, None] * _FACTORS
    lands = (np.abs(scale.forward(tried) - expected.centre[:, None]) <= _LANDING * expected.spread[:, None]) & (
        has_digits(tried, digits)
    )
    # A value that was divided, and has no more decimals than its column, may have lost its last digits.
    lands[:, _FACTORS > 1] &= ~has_digits(values, digits)[:, None]
    found = (lands.sum(axis=1) == 1) & is_tight & (chances <= _MOST_CHANCE)
    return Slips(np.where(found, np.round((tried * lands).sum(axis=1), digits), np.nan), chances)
