"""The points of many series, end to end."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from odga.kernels.matrix import Array
from odga.stored import stored


@stored("knots")
@dataclass(frozen=True)
class Knots:
    """A knot is a series' rows at one time, or in one short stretch of time. They are in order of series and time."""

    times: Array
    sizes: Array  # of each series, in knots: 0, or at least two
    step: float  # the length of a stretch, or 0

    def around(self, series: Array, times: Array) -> tuple[Array, Array, Array]:
        """For each row its series, the later of the two knots that it lies between or beyond, and whether it has any.

        Further out than the table's period is long, nothing is known.
        """
        start, length = self._period
        is_known = (series >= 0) & (self.sizes[series] > 0) & (times >= start - length) & (times <= start + 2 * length)
        series, times = np.where(is_known, series, self.sizes.argmax()), np.where(is_known, times, start)
        # Among rows in no order, Polars searches five times as fast as NumPy.
        after = self._along.search_sorted(pl.Series(self._on_one_line(series, times)), "left").to_numpy()
        return series, np.clip(after, self.firsts[series] + 1, self.lasts[series]), is_known

    @cached_property
    def series(self) -> Array:
        return np.repeat(np.arange(len(self.sizes)), self.sizes)

    @cached_property
    def firsts(self) -> Array:
        return np.asarray(np.cumsum(self.sizes) - self.sizes)

    @cached_property
    def lasts(self) -> Array:
        return np.asarray(np.cumsum(self.sizes) - 1)

    @cached_property
    def _period(self) -> tuple[float, float]:
        return float(self.times.min()), float(np.ptp(self.times))

    @cached_property
    def _along(self) -> pl.Series:
        return pl.Series(self._on_one_line(self.series, self.times))

    def _on_one_line(self, series: Array, times: Array) -> Array:
        """So that one search finds every row's knots."""
        start, length = self._period
        return series * (4 * length) + (times - start)
