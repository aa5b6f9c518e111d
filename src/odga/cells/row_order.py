"""A column in the order of its rows: whether that tells anything, and how each cell fits between its neighbours."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike

from odga.cells.expectation import misfit_of
from odga.cells.rows import CellRows
from odga.cells.scale import FEW_ROWS, Misses, Scale, spread_of
from odga.cells.search import Search
from odga.kernels.matrix import Array

_MOST_LAG = 150
NEIGHBOURS = -2, -1, 1, 2


class Fit(NamedTuple):
    """Of each cell."""

    misfits: Array
    facts: dict[str, ArrayLike]
    n_equal: Array  # of the two that are next to it


class Course(NamedTuple):
    values: Array  # numbers on their scale, ranks, or codes; NaN for a blank
    is_ordinal: bool
    lag: int = 1  # A pattern that repeats has its period.
    left: float = 1.0  # the share of the strangers' differences that neighbours have

    @classmethod
    def found(
        cls, probe: CellRows, rows: CellRows, name: str, scale: Scale | None, rng: np.random.Generator
    ) -> "Course | None":
        """If neighbours differ less than half as much as strangers. The lag is chosen on the `probe`, a run of rows."""
        lags = np.arange(1, min(len(probe) // FEW_ROWS, _MOST_LAG) + 1)
        for place, probed in enumerate(_courses(probe, name, scale)):
            shares = probed.shares_left(lags[:1] if place else lags, rng)
            best = int(np.argmax(shares <= 2 * shares.min()))
            if 2 * shares[best] < 1 or not np.any(np.diff(probed.values) > 0):  # The probe may lie within one block.
                for course in list(_courses(rows, name, scale))[place : place + 1]:
                    if 2 * (left := float(course.shares_left(lags[[best]], rng)[0])) < 1:
                        return course._replace(lag=best + 1, left=left)
        return None

    def shares_left(self, lags: Array, rng: np.random.Generator) -> Array:
        windows = sliding_window_view(self.values, lags[-1] + 1)
        like, unlike = (
            np.minimum(np.abs(gaps), FEW_ROWS if self.is_ordinal else 1)
            for gaps in (windows[:, lags] - windows[:, :1], self.values - rng.permutation(self.values))
        )
        by_chance = np.nansum(unlike) * np.sum(like >= 0, axis=0) / max(np.sum(unlike >= 0), 1)
        return np.asarray((np.nansum(like, axis=0) + 2) / (by_chance + 2))

    def shifted(self, values: Array, steps: Sequence[int] = NEIGHBOURS) -> Array:
        """Steps by rows: the values so many lags further on."""
        reach = self.lag * max(map(abs, steps))
        padded = np.pad(values, reach, constant_values=np.nan)
        return np.array([padded[reach + self.lag * step :][: len(values)] for step in steps])

    def fit(self) -> Fit:
        """A cell is astray if it lies outside its four neighbours, so that a wrong one makes no other seem wrong."""
        values, around = self.values, self.shifted(self.values)
        if self.is_ordinal:
            distances = np.maximum(np.maximum(np.fmin.reduce(around) - values, values - np.fmax.reduce(around)), 0)
        else:
            distances = np.fmin.reduce(np.sign(np.abs(around - values)))
        # Between two equal cells that may be rarer than elsewhere. At an end it is no surprise.
        is_flanked, is_astray = ~np.isnan(around[1] + around[2] + values), distances > 0
        settings = is_flanked * (1 + (around[1] == around[2]))
        rates = ((np.bincount(settings, is_astray) + 1 / 2) / (np.bincount(settings) + 1))[settings]
        misfits = is_astray * is_flanked * misfit_of(rates / FEW_ROWS)
        facts: dict[str, ArrayLike] = {
            "rate": rates,
            "agreeing": np.sum(around[1:] == around[:-1], axis=0),
            "neighbours": np.sum(~np.isnan(around), axis=0),
        }
        if self.is_ordinal:
            steps = self._usual_steps()
            misses = Misses.of(distances / steps)
            misfits = np.maximum(misfits, misses.misfit(distances / steps))
            facts |= misses.facts(distances / steps)
            facts |= {"distance": distances, "flanks apart": np.abs(around[2] - around[1]) / steps}
        return Fit(misfits, facts, np.sum(around[1:-1] == values, axis=0))

    def _usual_steps(self) -> Array:
        """In each cell's part of the column."""
        steps = np.abs(self.shifted(self.values, [1])[0] - self.values)
        usual = spread_of(steps) or 1.0
        near = np.nan_to_num(self.shifted(steps, range(-FEW_ROWS, FEW_ROWS)), nan=usual)
        return np.asarray(np.hypot(usual, np.sort(near, axis=0)[FEW_ROWS]) / 2)


def _courses(rows: CellRows, name: str, scale: Scale | None) -> Iterator[Course]:
    """Labels may stand in blocks or, if they are many, be sorted."""
    if scale:
        yield Course(scale.of(rows, name), True)
        return
    codes = Search.coded(rows.keys(name))
    yield Course(np.where(codes > 0, codes, np.nan), False)
    if FEW_ROWS * codes.max() > len(codes):
        texts = rows.texts(name).set(pl.Series(codes == 0), None)
        numbers = texts.cast(pl.Float64, strict=False)
        ranks = (numbers if 2 * numbers.count() > texts.count() else texts.str.to_lowercase()).rank("dense")
        yield Course(FEW_ROWS * ranks.cast(pl.Float64).to_numpy() / codes.max(), True)
