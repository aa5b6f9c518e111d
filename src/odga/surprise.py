"""The scale that all scores share: the negative logarithm of a tail probability.

The median row has a surprise of 0, and each step is five times rarer: one row in ten lies above 1.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from odga.stored import stored

Floats = NDArray[np.float64]

STEP = math.log(5)
# One ordinary row in 1,250. AutoODGA's automatic threshold flags every row above it.
FENCE = 4.0

# Distances in many dimensions are nearly all equal; a difference below this share of them means nothing.
_LEAST_RELATIVE_STEP = 0.02
_FEWEST_ROWS = 10  # fewer have no 90th percentile, and get longer steps
_KNOTS = 16


def surprise_of(chance: ArrayLike) -> Floats:
    """Of something that an ordinary row shows, or exceeds, with this probability."""
    return np.asarray(np.log(0.5 / np.maximum(np.asarray(chance, np.float64), 1e-300)) / STEP)


@stored("linear scale")
@dataclass(frozen=True)
class LinearScale:
    """Surprises for a measure whose tail falls off exponentially: 0 at its median, and 1 at its 90th percentile."""

    median: float
    step: float

    @classmethod
    def fit(cls, measures: Floats, least_step: float) -> "LinearScale":
        """`least_step` keeps the scale sane where most rows are alike."""
        median, high = np.quantile(measures, [0.5, 0.9], method="lower").tolist()
        step = max(high - median, least_step, _LEAST_RELATIVE_STEP * median)
        return cls(median, step * max(1, _FEWEST_ROWS / len(measures)) ** 2)

    def __call__(self, measures: Floats) -> Floats:
        return (np.asarray(measures, np.float64) - self.median) / self.step


@stored("rank scale")
@dataclass(frozen=True)
class RankScale:
    """Surprises for a measure of any shape, from the share of the fitted rows that reach it."""

    knots: Floats
    surprises: Floats

    @classmethod
    def fit(cls, measures: Floats) -> "RankScale":
        ordered, n = np.sort(measures).astype(np.float64), len(measures)
        knots = np.unique(ordered[n - np.geomspace(1, n, _KNOTS).round().astype(np.int64)])
        ranks = (np.searchsorted(ordered, knots) + np.searchsorted(ordered, knots, "right") + 1) / 2
        return cls(knots, surprise_of(1 - ranks / (n + 1)))

    def __call__(self, measures: Floats) -> Floats:
        return np.asarray(np.interp(measures, self.knots, self.surprises))


def softened(steps: Floats, knee: float) -> Floats:
    """For a measure whose tail falls off as a power: beyond the knee, it counts by its logarithm."""
    return np.asarray(knee * np.arcsinh((steps / knee).astype(np.float32)))


def normal_deviates(shares: ArrayLike) -> Floats:
    """The normal quantiles, by Tukey's approximation. It is within 0.01 up to 3, and spares SciPy's slow import."""
    below = np.asarray(shares, np.float64)
    return np.asarray(4.91 * (below**0.14 - (1 - below) ** 0.14))
