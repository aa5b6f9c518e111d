"""New rows beside the fitted ones, and when a difference between them is a shift.

It must be too large for chance, which guards small files, and large enough to matter, which guards huge ones.
"""

from typing import NamedTuple

import numpy as np

from odga.findings.profile import Profile
from odga.kernels.matrix import Array

NOTABLE_SHARE = 0.02  # of the rows: what comes or goes with fewer is a matter of single rows
LARGE_CHANGE = 0.15  # in a share of the rows
BROKEN_SHARE = 0.25  # of the rows: with so many cells of a sort that was rare, the column would bury the outliers
_TIMES_AS_COMMON = 4  # a small change counts too, if it multiplies a share by this
_FALSE_ALARMS = 0.002  # the chance of one in a table, for each kind of test


class TwoSamples(NamedTuple):
    now: Profile
    then: Profile

    @property
    def least_chance(self) -> float:
        return _FALSE_ALARMS / max(len(self.then.missing) + len(self.then.blanks), 1)

    def shares(self, now: float, then: float) -> tuple[float, float]:
        """Of the rows, for two counts."""
        return float(now / self.now.n_rows), float(then / self.then.n_rows)

    def has_changed(self, now: float, then: float) -> bool:
        """The share of the rows that two counts make up."""
        low, high = sorted(self.shares(now, then))
        is_large = high - low >= (NOTABLE_SHARE if high >= _TIMES_AS_COMMON * low or high == 1 else LARGE_CHANGE)
        return is_large and self.parts_differ(now, self.now.n_rows, then, self.then.n_rows)

    def parts_differ(self, now: float, n_now: int, then: float, n_then: int) -> bool:
        return self.counts_differ(np.array([[now, n_now - now], [then, n_then - then]]))

    def counts_differ(self, counts: Array) -> bool:
        """By the G-test: whether two rows of counts are too unlike for samples of one population."""
        from scipy.special import chdtrc, xlogy

        expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
        statistic = 2 * (xlogy(counts, counts) - xlogy(counts, expected)).sum()
        return bool(chdtrc(max(counts.shape[1] - 1, 1), max(statistic, 0)) < self.least_chance)
