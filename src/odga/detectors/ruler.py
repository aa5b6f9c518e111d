"""The scale that all scores share."""

from dataclasses import dataclass

import numpy as np

from odga.detectors.threshold import NEAR_FENCE, automatic_threshold
from odga.kernels.matrix import Array
from odga.stored import stored

# Distances in many dimensions are nearly all equal; a difference below this share of them means nothing.
_LEAST_RELATIVE_STEP = 0.02
_FEWEST_ROWS = 10  # fewer have no 90th percentile, and get longer steps
_KNEE = 2.0
_PATIENCE = 1.4
_LONGEST_TAIL = 12.0


@stored("ruler")
@dataclass(frozen=True)
class Ruler:
    """Measures distances in steps: 0 is the median row, and one step leads to the 90th percentile."""

    median: float
    step: float

    @classmethod
    def fit(cls, distances: Array, least_step: float) -> "Ruler":
        """`least_step` keeps the scale sane where most rows are alike."""
        median, high = np.quantile(distances, [0.5, 0.9], method="lower").tolist()
        step = max(high - median, least_step, _LEAST_RELATIVE_STEP * median)
        return cls(median, step * max(1, _FEWEST_ROWS / len(distances)) ** 2)

    def __call__(self, distances: Array) -> Array:
        return (np.asarray(distances, np.float64) - self.median) / self.step


@stored("format 1 SecondOpinion")
@dataclass(frozen=True)
class SecondOpinion:
    """A ruler for a view that should decide only where it clearly sees more than the first.

    Ordinary rows lose a handicap. The view's own tail, however long, ends at the fence, so that its noise cannot
    take the top ranks; a row beyond that tail counts in full.
    """

    ruler: Ruler
    handicap: float
    tail_end: float

    @classmethod
    def fit(cls, distances: Array, least_step: float, handicap: float) -> "SecondOpinion":
        ruler = Ruler.fit(distances, least_step)
        return cls(ruler, handicap, min(_PATIENCE * automatic_threshold(ruler(distances) / _PATIENCE), _LONGEST_TAIL))

    def __call__(self, distances: Array) -> Array:
        steps = self.ruler(distances)
        tail = steps.clip(_KNEE, self.tail_end)
        return np.asarray(steps - tail + np.interp(tail, [_KNEE, self.tail_end], [_KNEE - self.handicap, NEAR_FENCE]))
